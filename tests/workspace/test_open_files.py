"""A feature in the server asks for a file other than its own."""

import asyncio
import threading

import pytest
from lsprotocol import types

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Position, Range
from hlo_lsp.server.open_document import OpenDocument
from hlo_lsp.server.server import Server


def module(name):
    return f"HloModule {name}\nENTRY e {{\n  ROOT v = f32[] parameter(0)\n}}\n"


def replace(document, text):
    document.edit(document.version + 1, [types.TextDocumentContentChangeWholeDocument(text)])


@pytest.fixture
async def editor(monkeypatch):
    server = Server()
    server.loop = asyncio.get_running_loop()
    monkeypatch.setattr(server, "publish", lambda *_: None)

    def open_file(path, text):
        server.documents[path.as_uri()] = OpenDocument(server, path.as_uri(), 1, text)
        return server.documents[path.as_uri()]

    yield open_file
    for document in server.documents.values():
        document.close()


async def test_it_gets_the_editors_text_while_the_file_is_open(editor, tmp_path):
    own, path = editor(tmp_path / "own.hlo", module("own")), tmp_path / "a b.hlo"

    def name(view):
        return view.file.other(str(path)).document.modules[0].name

    with pytest.raises(Refused):
        await own.read(name)
    path.write_text(module("saved"))
    assert await own.read(name) == "saved"
    other = editor(path, module("opened"))
    replace(other, module("edited"))
    assert await own.read(name) == "edited"
    other.close()
    assert await own.read(name) == "saved"


async def test_two_files_that_wait_for_each_other_still_take_edits(editor, tmp_path):
    documents = [editor(tmp_path / name, module("old")) for name in "ab"]
    started, edited = threading.Barrier(3), threading.Event()

    def reader(other):
        def work(view):
            if view.version == 1:
                started.wait()
                edited.wait()
            return view.file.other(other.path).document.text

        return work

    reads = asyncio.gather(*(one.read(reader(other)) for one, other in (documents, documents[::-1])))
    await asyncio.to_thread(started.wait)
    for document in documents:
        replace(document, module("new"))
    edited.set()
    assert await asyncio.wait_for(reads, 30) == [module("new")] * 2


async def test_a_location_counts_columns_in_its_own_file(editor, tmp_path):
    own, path = editor(tmp_path / "own.hlo", module("own")), tmp_path / "other.hlo"
    path.write_text("// \N{GRINNING FACE} x\n", encoding="utf-8")
    place = Range(Position(0, 5), Position(0, 6))
    found = await own.read(lambda view: view.json_location(view.file.other(str(path)).location(place)))
    assert (found["uri"], found["range"]["start"]["character"]) == (path.as_uri(), 6)
