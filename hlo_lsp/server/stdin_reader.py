"""Reads each message from standard input in one step.

pygls's own reader goes to a thread and back for each line of a header, and again for the body. Every
request would wait for those trips.
"""

import asyncio
import re
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

_LENGTH = re.compile(rb"Content-Length: (\d+)\r\n")


class StdinReader:
    """Hands pygls the pieces of a message in the order in which it asks for them."""

    def __init__(self, stdin: BinaryIO) -> None:
        self._stdin = stdin
        self._thread = ThreadPoolExecutor(1, "stdin")
        self._pieces: deque[bytes] = deque()

    async def readline(self) -> bytes:
        if not self._pieces:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._read_message)
        return self._pieces.popleft()

    async def readexactly(self, _: int) -> bytes:
        return self._pieces.popleft()

    def _read_message(self) -> None:
        length = 0
        while True:
            self._pieces.append(line := self._stdin.readline())
            if not length and (header := _LENGTH.fullmatch(line)):
                length = int(header[1])
            if not line or not length:
                return
            if not line.strip():
                self._pieces.append(self._stdin.read(length))
                return
