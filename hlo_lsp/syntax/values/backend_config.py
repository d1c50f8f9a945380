"""Reads the JSON in a loop's `backend_config`."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.syntax.lexis import decimal

# `json` gives no offsets, so these find the indices to edit. The JSON may be inside a string.
_TUPLE_INDEX = re.compile(r'tuple_index\\?"\s*+:\s*+(?:\\?")?([0-9]{1,9})')
_VARIABLES = re.compile(r'dynamic_variable(?:s|_tuple_indices)\\?"\s*+:\s*+(\[[^\[\]]*+\])')
_VARIABLE = re.compile(r'\{[^{}]*+\}|(?:\\?")?([0-9]{1,9})(?:\\?")?')


class LoopConfig(NamedTuple):
    keys: list[str]  # Those whose value is not empty.
    trip_count: int | None
    induction_variable: int | None  # Its index in the loop's tuple.


def read_loop_config(text: str) -> LoopConfig | None:
    """None if the text is not a JSON object."""
    try:
        config = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    if not isinstance(config, dict):
        return None
    return LoopConfig(
        [key for key in config if config[key]],
        _count(config.get("known_trip_count"), "n"),
        _count(config.get("known_induction_variable"), "tuple_index"),
    )


def _count(message: object, field: str) -> int | None:
    """Protocol buffers leave out a zero, and may quote a number."""
    number = decimal(str(message.get(field, 0))) if isinstance(message, dict) else None
    return None if number is None or number < 0 else number


def tuple_indices(config: Span) -> list[Span]:
    """The digits of every index into the loop's tuple."""
    found = _matches(_TUPLE_INDEX, config, 1)
    for listed in _matches(_VARIABLES, config, 1):
        found += _matches(_VARIABLE, listed, 1)
    return found


def variable_lists(config: Span) -> Iterator[tuple[Span, dict[Span, int]]]:
    """Each list of dynamic variables, with the tuple index that each of its items names."""
    for listed in _matches(_VARIABLES, config, 1):
        items = _matches(_VARIABLE, listed, 0)
        digits = [_matches(_VARIABLE, item, 1) or _matches(_TUPLE_INDEX, item, 1) for item in items]
        yield listed, {item: int(d[0].text) if d else 0 for item, d in zip(items, digits, strict=True)}


def _matches(pattern: re.Pattern[str], span: Span, group: int) -> list[Span]:
    found = pattern.finditer(span.anchor.text, span.start, span.end)
    return [Span(span.anchor, *match.span(group)) for match in found if match[group]]
