"""Edits, requests and analyses on their threads, without a process around them."""

import asyncio
import json
import threading
from contextlib import nullcontext

import pytest
from lsprotocol import types

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.server.open_document import Closed, OpenDocument
from hlo_lsp.server.view import Client

TEXT = "ENTRY e {\n  v = f32[] parameter(0)\n  spare = f32[] abs(v)\n  ROOT r = f32[] negate(v)\n}\n"
NEW_LINE = types.TextDocumentContentChangePartial(
    types.Range(types.Position(0, 0), types.Position(0, 0)), "\n"
)


class Host:
    def __init__(self):
        self.client = Client()
        self.published = []

    def publish(self, uri, version, batches):
        self.published.append((version, [i["code"] for b in batches for i in json.loads(f"[{b.encoded}]")]))

    def report_bug(self, what, error):
        raise error

    def working_on(self, title):
        return nullcontext()

    def reclaim_soon(self):
        pass


@pytest.fixture
async def opened():
    host = Host()
    document = OpenDocument(host, "file:///a.hlo", 1, TEXT)
    yield host, document
    document.close()


async def endless_on_first_version(document, analysis=False):
    """A request that has started, and ends only if it is stopped or sees a later version."""
    started = threading.Event()

    def work(view):
        started.set()
        while view.version == 1:
            checkpoint()
        return view.document.text

    request = asyncio.create_task(document.read(work, analysis))
    await asyncio.to_thread(started.wait)
    return request


async def test_local_diagnostics_come_before_the_analyses(opened):
    host, document = opened
    await document.read_settled(lambda *_: None)
    assert host.published == [(1, []), (1, ["dead-instruction"])]


async def test_an_edit_stops_a_request_which_then_answers_from_the_new_text(opened):
    _, document = opened
    request = await endless_on_first_version(document)
    document.edit(2, [NEW_LINE])
    assert await request == "\n" + TEXT


async def test_a_long_analysis_blocks_no_other_request_and_can_be_cancelled(opened):
    _, document = opened
    request = await endless_on_first_version(document, analysis=True)
    assert await document.read(lambda view: view.version) == 1
    request.cancel()
    assert await document.read(lambda view: view.version, analysis=True) == 1


async def test_closing_ends_a_request(opened):
    _, document = opened
    request = await endless_on_first_version(document)
    document.close()
    with pytest.raises(Closed):
        await request
