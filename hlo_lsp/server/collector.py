"""Keeps Python's garbage collector off the big graphs, which take it a tenth of a second to walk."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def tune() -> None:
    gc.set_threshold(50_000, 3, 3)
    gc.freeze()


@contextmanager
def building() -> Iterator[None]:
    """What is made inside is long-lived."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def reclaim() -> None:
    """Free graphs that were set aside by `building` and are no longer used."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
