"""Reads a proto's printed text while it is on its way to the editor, which will send it back to be opened."""

import asyncio
from collections.abc import Callable
from functools import partial

from hlo_lsp.base import collector
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.server.jobs import Jobs
from hlo_lsp.workspace.file import File, Reader
from hlo_lsp.workspace.uris import disk_path

_KEPT_SECONDS = 10


class _Expected(NamedTuple):
    uri: str
    text: str
    file: asyncio.Task[File]
    timer: asyncio.TimerHandle


class ReadAhead:
    """It holds only the last text. `discarded` hears of the lines of one that was never opened."""

    def __init__(self, reader: Reader, discarded: Callable[[int], None]) -> None:
        self._reader, self._discarded = reader, discarded
        self._jobs = Jobs()
        self._expected: _Expected | None = None

    def start(self, uri: str, text: str) -> None:
        self._drop()
        file = asyncio.create_task(self._jobs.run(partial(self._read, uri, text)))
        timer = asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._drop)
        self._expected = _Expected(uri, text, file, timer)

    def take(self, uri: str, text: str) -> asyncio.Task[File] | None:
        """None unless that very text was expected."""
        expected = self._expected
        if not expected or (expected.uri, expected.text) != (uri, text):
            return None
        self._expected = None
        expected.timer.cancel()
        return expected.file

    def _drop(self) -> None:
        if expected := self._expected:
            self._expected = None
            expected.timer.cancel()
            expected.file.cancel()
            self._discarded(expected.text.count("\n"))

    def _read(self, uri: str, text: str) -> File:
        file = File.parse(uri, disk_path(uri), text, self._reader)
        collector.set_aside()
        return file
