"""Builds the grammar while the server has nothing to do.

A usual dump opens without it, so neither `initialize` nor the first document waits for it. The first
mistake that a user types would, for a fifth of a second.
"""

import asyncio
import time

from hlo_lsp.server import collector
from hlo_lsp.server.protocol import Protocol

_IDLE_SECONDS = 0.5


async def when_idle(protocol: Protocol) -> None:
    while collector.is_paused() or time.monotonic() < protocol.last_heard + _IDLE_SECONDS:
        await asyncio.sleep(_IDLE_SECONDS / 2)
    await asyncio.to_thread(_build)


def _build() -> None:
    from hlo_lsp.verify.checked import Checked

    Checked("ENTRY e { p = f32[2] parameter(0) }")
