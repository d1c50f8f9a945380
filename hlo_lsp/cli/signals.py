"""Turns the signals that end a command into an exception, so that it tidies up on its way out."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_received: list[int] = []
_holders: list[None] = []


class Signalled(BaseException):
    def __init__(self, number: int) -> None:
        self.status = 128 + number


def catch_signals() -> None:
    """A signal that is ignored, as under `nohup`, stays ignored."""
    parent = os.getpid()

    def on_signal(number: int, _: object) -> None:
        if os.getpid() != parent:  # A forked worker has nothing to tidy.
            os._exit(128 + number)
        if not _received:  # A second one must not break off the tidying.
            _received.append(number)
            if not _holders:
                raise Signalled(number)

    for number in (getattr(signal, name) for name in _ENDING if hasattr(signal, name)):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, on_signal)


@contextmanager
def held_back() -> Iterator[None]:
    """A signal waits for the end of this, so that what is started is also noted down, to be ended."""
    is_first = not _received
    _holders.append(None)
    try:
        yield
    finally:
        _holders.pop()
    if is_first and not _holders:
        stop_if_signalled()


def stop_if_signalled() -> None:
    """Python drops an exception that is raised in a finalizer, and a signal may come during one."""
    if _received:
        raise Signalled(_received[0])
