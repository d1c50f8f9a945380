"""Shows the client that work is going on, if it takes long enough to notice."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

_NOTICEABLE = 0.4  # Seconds.


@asynccontextmanager
async def shown(server: LanguageServer, title: str, cancellable: bool) -> AsyncIterator[None]:
    progress, work = server.work_done_progress, asyncio.current_task()
    token = ""

    async def begin() -> None:
        nonlocal token
        with suppress(JsonRpcException):
            await progress.create_async(created := str(uuid4()))
            token = created
            progress.begin(token, types.WorkDoneProgressBegin(title, cancellable=cancellable))
            if cancellable and work:
                progress.tokens[token].add_done_callback(lambda _: work.cancel())

    tasks: list[asyncio.Task[None]] = []
    timer = asyncio.get_running_loop().call_later(
        _NOTICEABLE, lambda: tasks.append(asyncio.create_task(begin()))
    )
    try:
        yield
    finally:
        timer.cancel()
        for task in tasks:
            task.cancel()
        if token:
            progress.end(token, types.WorkDoneProgressEnd())
            progress.tokens.pop(token, None)
