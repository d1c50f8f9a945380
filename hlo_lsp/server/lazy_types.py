"""Imports lsprotocol's types, but leaves each class unfinished until it is first used.

attrs writes and compiles methods for each of the 550 classes, which would be half of the server's start and
a third of its idle memory. A session uses a few dozen. Nothing else depends on this having been done.
"""

import sys
from importlib import import_module
from threading import RLock
from typing import Any, get_type_hints

import attrs

_define = attrs.define
_finishing = RLock()


def load() -> None:
    if "lsprotocol.types" in sys.modules:
        return
    attrs.define = _unfinished  # type: ignore[assignment]
    try:
        import_module("lsprotocol.types")
    finally:
        attrs.define = _define
    # Otherwise the first converter asks every class for its fields.
    vars(import_module("lsprotocol._hooks"))["_resolved_forward_references"] = True


class _Fields:
    """Stands in for the list of fields, by which attrs and cattrs know a class of theirs."""

    def __get__(self, _: object, kind: type) -> object:
        return attrs.fields(_finished(kind))


def _unfinished(kind: Any) -> Any:
    def first_init(self: object, *arguments: object, **keywords: object) -> None:
        _finished(kind).__init__(self, *arguments, **keywords)

    kind.__init__, kind.__attrs_attrs__ = first_init, _Fields()
    return kind


def _finished(kind: Any) -> Any:
    with _finishing:
        if isinstance(vars(kind)["__attrs_attrs__"], _Fields):
            kind.__annotations__ = get_type_hints(kind)
            _define(kind, slots=False, init=True)  # With slots, attrs would make another class.
    return kind
