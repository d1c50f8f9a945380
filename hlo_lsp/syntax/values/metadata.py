"""Readers of the values that only annotate: metadata, frontend attributes, statistics and origins."""

import re
from collections.abc import Callable
from typing import TypeVar

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.lalr import Token, Tree
from hlo_lsp.syntax.lexis import MAX_DEPTH
from hlo_lsp.syntax.shape import Index
from hlo_lsp.syntax.values.grammar import (
    STRING,
    Extent,
    Malformed,
    expected,
    extent_of,
    group_end,
    ints_of,
    nodes_of,
    parse_value,
    skip_blank,
    string_bytes,
    tokens_of,
    unquote,
    utf8,
    whole_list,
)

T = TypeVar("T")
_TEXT, _INTEGER, _INTEGERS = "a quoted string", "an integer", "a list of integers"
_DECIMAL = "a number"
# In the order that XLA prints them.
METADATA_FIELDS = {
    **dict.fromkeys(("op_type", "op_name", "source_file"), _TEXT),
    **dict.fromkeys(("source_line", "source_end_line", "source_column", "source_end_column"), _INTEGER),
    "profile_type": _INTEGERS,
    **dict.fromkeys(("deduplicated_name", "scheduling_name"), _TEXT),
    "stack_frame_id": _INTEGER,
    "metadata_payload": _TEXT,
    "scheduler_cost_us": _DECIMAL,
    "scheduler_cost_source": _TEXT,
}
_PLAIN = {_TEXT: r'"(?>[^"\\\r\n]++|\\["\'\\nt]|\\[0-3][0-7][0-7])*+"', _INTEGER: r"[0-9]{1,9}+"}
_PLAIN_FIELDS = (f"(?>{key}={_PLAIN[kind]} ?+)?+" for key, kind in METADATA_FIELDS.items() if kind in _PLAIN)
# Metadata that matches is well formed.
PLAIN_METADATA = regex(rf"\{{{''.join(_PLAIN_FIELDS)}\}}")
# The same within one line that has no backslash, and twice as quick.
UNESCAPED_METADATA = regex(PLAIN_METADATA.pattern.replace(_PLAIN[_TEXT], '"[^"]*+"'))
_SOURCE_KEYS = ("op_name", "source_file", "source_line", "source_column", "stack_frame_id")
_SOURCE_FIELDS = (
    f"(?:{key}=({'' if key in _SOURCE_KEYS else '?:'}{_PLAIN[kind]}) ?)?"
    for key, kind in METADATA_FIELDS.items()
    if kind in _PLAIN
)
_PLAIN_SOURCE = regex(rf"\{{{''.join(_SOURCE_FIELDS)}\}}")  # It has a group for each of those keys.
_LEGACY_FIELDS = frozenset(
    {
        "preserve_layout",
        "creation_pass_id",
        "logical_creation_pass_id",
        "size_of_generated_code_in_bytes",
        "size_of_memory_working_set_in_bytes",
    }
)
_TOKEN_KINDS = {"STRING": _TEXT, "INT": _INTEGER, "DECIMAL": _DECIMAL}
_PROFILE_TYPES = range(4)

_KEY = regex(r"[A-Za-z_][A-Za-z0-9_.-]*+=")
_STRING = regex(STRING)
_NUMBER = regex(r"-?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?|nan)")
_JSON_MARK = regex(r"""(?>[^{}"]++|"(?>[^"\\]++|\\.)*+")*+[{}]""")
_FIELD = regex(r'([a-z_]++)=\s*+(?:("(?>[^"\\]++|\\.)*+")|([0-9]++))')
_UNESCAPED = regex(r"[\w./()\[\]<>=,:-]*+", re.ASCII)
_ARRAY_ORIGIN = regex(r'\{\{"[^"\\]*+"(?: \{(?>[0-9]{1,9}+,?)*+\})?\}(?:,\["[^"\\]++"\])?\}')


class Metadata(NamedTuple):
    fields: dict[str, str | int]
    legacy: tuple[Extent, ...]  # The fields that only older XLA reads.


class WrittenSource(NamedTuple):
    """The fields of metadata that say where an instruction comes from."""

    op_name: str
    file: str
    line: int
    column: int
    stack_frame_id: int


def read_metadata(text: str, skip_unknown: bool = False) -> Metadata:
    if PLAIN_METADATA.fullmatch(text):
        found = _FIELD.findall(text)
        return Metadata({key: unquote(quoted) if quoted else int(n) for key, quoted, n in found}, ())
    return metadata_of(parse_value("metadata", text), skip_unknown)


def metadata_fields(text: str) -> dict[str, str | int]:
    """Empty if the metadata is absent or malformed. The verifier reports the latter."""
    try:
        return read_metadata(text, skip_unknown=True).fields if text else {}
    except Malformed:
        return {}


def written_source(text: str) -> WrittenSource:
    """What is absent or malformed is empty or 0."""
    if plain := _PLAIN_SOURCE.fullmatch(text):
        name, file, line, column, frame = plain.groups("")
        return WrittenSource(unquote(name), unquote(file), int(line or 0), int(column or 0), int(frame or 0))
    fields = metadata_fields(text)
    name, file = (str(fields.get(key, "")) for key in _SOURCE_KEYS[:2])
    return WrittenSource(name, file, *(max(int(fields.get(key, 0)), 0) for key in _SOURCE_KEYS[2:]))


def names_a_file(text: str) -> bool:
    return "source_file" in text and bool(written_source(text).file)


def string_extent(text: str, field: str) -> Extent | None:
    """Where the value of a field of metadata is, inside its quotes."""
    found = (match for match in _FIELD.finditer(text) if match[1] == field and match[2])
    return next(((match.start(2) + 1, match.end(2) - 1) for match in found), None)


def may_hold(words: list[str]) -> Callable[[str], bool]:
    """A quick test that rules out most metadata in which no field holds these lower-case words."""
    piece = max((run for word in words for run in _UNESCAPED.findall(word)), key=len)
    return lambda text: piece in text.lower()


def metadata_of(node: Tree, skip_unknown: bool = False) -> Metadata:
    fields: dict[str, str | int] = {}
    legacy = []
    for field in nodes_of(node):
        key, value = tokens_of(field)[0], field.children[1]
        name = key[:-1]
        if name in fields:
            raise Malformed(f"'{key}' is given twice", extent_of(key))
        if name in _LEGACY_FIELDS:
            legacy.append(extent_of(field))
            continue
        if name not in METADATA_FIELDS:
            if skip_unknown:
                continue
            choices = (f"{known}=" for known in METADATA_FIELDS)
            raise Malformed(f"there is no field '{shortened(name)}'", extent_of(key), choices)
        found = _TOKEN_KINDS.get(value.type) if isinstance(value, str) else _INTEGERS
        wanted = METADATA_FIELDS[name]
        if found != wanted and (found, wanted) != (_INTEGER, _DECIMAL):
            raise Malformed(f"'{key}' takes {wanted}", extent_of(field))
        fields[name] = str(value) if wanted == _DECIMAL else _metadata_value(value)
    return Metadata(fields, tuple(legacy))


def _metadata_value(value: "Tree | Token") -> str | int:
    if not isinstance(value, str):
        if any(number not in _PROFILE_TYPES for number in ints_of(value)):
            raise Malformed("a profile type is a number from 0 to 3", extent_of(value))
        return ",".join(map(str, ints_of(value)))
    if value.type == "STRING":
        return unquote(value)
    [number] = ints_of(value)
    if not -(2**31) <= number < 2**31:
        raise Malformed("this integer does not fit in 32 bits", extent_of(value))
    return number


def string_or_json_at(text: str, start: int) -> tuple[bytes, int]:
    """The contents of a string or a JSON object, and its end. XLA only matches the braces of the JSON."""
    if quoted := _STRING.match(text, start):
        return string_bytes(quoted[0], start), quoted.end()
    if not text.startswith("{", start):
        raise expected("a quoted string or a JSON object", text, start)
    end = group_end(_JSON_MARK, text, start, "{")
    return utf8(text[start:end]), end


def read_frontend_bytes(text: str) -> dict[str, bytes]:
    return dict(_keyed(text, string_or_json_at))


def read_frontend_attributes(text: str) -> dict[str, str]:
    return {key: value.decode(errors="replace") for key, value in read_frontend_bytes(text).items()}


def read_statistics(text: str) -> dict[str, str]:
    pairs = _keyed(text, _number_at)
    if pairs and not pairs[0][1].lstrip("-").isdigit():
        raise Malformed("the first field is the index of the statistic to show: an integer", (0, len(text)))
    return dict(pairs)


def _number_at(text: str, start: int) -> tuple[str, int]:
    if number := _NUMBER.match(text, start):
        return number[0], number.end()
    raise expected("a number", text, start)


def _keyed(text: str, value_at: Callable[[str, int], tuple[T, int]]) -> list[tuple[str, T]]:
    """`{key=value, ...}` with any keys, which the grammar's own keywords would get in the way of."""

    def pair_at(text: str, start: int) -> tuple[tuple[str, T], int]:
        key = _KEY.match(text, start)
        if not key:
            raise expected("a field such as 'name='", text, start)
        value, end = value_at(text, skip_blank(text, key.end()))
        return (key[0][:-1], value), end

    return whole_list(text, pair_at)


def read_origin(text: str) -> tuple[Index, ...] | None:
    """The tuple indices that it gives an origin for; None for a synthetic call."""
    if _ARRAY_ORIGIN.fullmatch(text):
        return ((),)
    tree = _with_sound_strings("origin", text)
    calls = nodes_of(tree, "hierarchy")
    if len(calls) > 1:
        raise Malformed("an origin has only one call hierarchy", extent_of(calls[1]))
    leaves = []
    index: list[int] = []
    for item in tree.children[1:-1]:
        if item == "[" or (calls and item is calls[0] and len(tokens_of(calls[0])[0]) == len('""')):
            return None
        if len(index) > MAX_DEPTH:
            raise Malformed(f"no shape nests more than {MAX_DEPTH:,} deep", extent_of(item))
        if item == "(":
            index.append(0)
        elif item == ")":
            del index[-1:]
        elif item == "," and index:
            index[-1] += 1
        elif not isinstance(item, str) and item.rule == "original_array":
            leaves.append(tuple(index))
    return tuple(leaves)


def read_recovery_table(text: str) -> None:
    _with_sound_strings("recovery_table", text)


def read_debug_table(text: str) -> None:
    modes = ("default", "fusion_debugger")
    for mode in tokens_of(_with_sound_strings("debug_table", text), "WORD"):
        if mode not in modes:
            raise Malformed("expected 'default' or 'fusion_debugger'", extent_of(mode), modes)


def _with_sound_strings(rule: str, text: str) -> Tree:
    tree = parse_value(rule, text)
    for token in tokens_of(tree, "STRING"):
        unquote(token)
    return tree
