"""Reads what follows an instruction's operands on a line that is spaced as XLA prints it.

A model repeats each layer, so most lines end as an earlier one did, or differ only in a callee or a channel.
"""

from sys import intern
from typing import Final

from hlo_lsp.base.patterns import regex
from hlo_lsp.syntax.attribute_texts import CHANNEL, NO_ATTRIBUTES, USUAL_CALLEES, Attributes
from hlo_lsp.syntax.lexis import NAME, Mistake, holds_inline
from hlo_lsp.syntax.parts import attribute_offsets
from hlo_lsp.syntax.values.metadata import PLAIN_METADATA, UNESCAPED_METADATA

_LINE_END = regex(r"[ \t]*+(?://[^\r\n]*+)?[\r\n]*+\Z")
_IDENTITY = regex(
    rf", ({'|'.join(USUAL_CALLEES)}|channel_id(?==[0-9]))=((?<=d=){CHANNEL}|%?(?!mesh){NAME})(?=,|\Z)"
)
_METADATA_KEY = ", metadata="
_METADATA_TO_THE_END = regex(rf"({UNESCAPED_METADATA.pattern})\r?\n")
_new_dict: Final = dict.__new__
_MOST_KNOWN = 4096
_LONGEST_KNOWN = 2000

known_tails: Final[dict[str, tuple[Attributes, str]]] = {}
_known_metadata: Final[dict[str, str]] = {}
_known_lists: Final[dict[str, Attributes]] = {}
_known_patterns: Final[dict[tuple[str, ...], Attributes]] = {}


def read_tail(tail: str) -> tuple[Attributes, str] | None:
    """The attributes, and the text of the metadata. `tail` runs to the end of the line."""
    listed, _, rest = tail.partition(_METADATA_KEY)
    # Most new tails are a known list, or one with another callee, and then metadata that ends the line.
    metadata = _known_metadata.get(rest) or (rest and _last_metadata(rest))
    attributes = _attributes(listed) if metadata and _may_go_on(listed) else None
    read = _read_new(tail) if attributes is None or "metadata" in attributes else (attributes, metadata)
    if read and len(tail) <= _LONGEST_KNOWN and not read[0].refers and tail.isascii():
        if len(known_tails) > _MOST_KNOWN:
            known_tails.clear()
        known_tails[tail] = read
    return read


def _last_metadata(rest: str) -> str:
    if "\\" in rest or not (plain := _METADATA_TO_THE_END.match(rest)):
        return ""
    if len(_known_metadata) > _MOST_KNOWN:
        _known_metadata.clear()
    return _known_metadata.setdefault(rest, plain[1]) if len(rest) <= _LONGEST_KNOWN else plain[1]


def _read_new(tail: str) -> tuple[Attributes, str] | None:
    listed, metadata = tail.rstrip("\r\n"), ""
    before, key, after = listed.partition(_METADATA_KEY)
    if plain := key and (PLAIN_METADATA if "\\" in after else UNESCAPED_METADATA).match(after):
        rest = after[plain.end() :]
        # If the metadata is last, reading what is before it will show whether that is whole.
        if _may_go_on(before) and (not rest or (rest[0] == "," and _attributes(before) is not None)):
            listed, metadata = before + rest, plain[0]
    attributes = _attributes(listed)
    if attributes is None or (metadata and "metadata" in attributes):
        return None
    if key and not metadata:
        metadata = attributes.get("metadata", "")
        if not metadata or PLAIN_METADATA.fullmatch(metadata):
            return None
    return attributes, metadata


def offsets_in(text: str, start: int) -> list[tuple[int, int, int]] | None:
    """As `attribute_offsets`, if they are all that is left on the line."""
    if start == len(text):
        return []
    try:
        offsets = list(attribute_offsets(text, start))
    except Mistake:
        return None
    if any(value == end or holds_inline(text[name : value - 1], text, value) for name, value, end in offsets):
        return None
    return offsets if _LINE_END.match(text, offsets[-1][2] if offsets else start) else None


def _may_go_on(start_of_list: str) -> bool:
    """A comment would hide what follows, and after a space only the grammar finds it."""
    return "//" not in start_of_list and not start_of_list.endswith((" ", "\t"))


def _attributes(text: str) -> Attributes | None:
    if (attributes := _known_lists.get(text)) is not None:
        return attributes
    pieces: list[str] = _IDENTITY.split(text)  # Other text, a key, its value, other text, and so on.
    keys, values = pieces[1::3], pieces[2::3]
    pattern = (*pieces[::3], *keys)
    if keys and (model := _known_patterns.get(pattern)):
        return _like(model, keys, values)
    if (offsets := offsets_in(text, 0)) is None:
        return None
    pairs = [(intern(text[name : value - 1]), text[value:end]) for name, value, end in offsets]
    attributes = Attributes(pairs) if pairs else NO_ATTRIBUTES
    if len(text) <= _LONGEST_KNOWN and _may_go_on(text) and "metadata" not in attributes:
        if len(_known_lists) > _MOST_KNOWN:
            _known_lists.clear()
            _known_patterns.clear()
        _known_lists[text] = attributes
        # What looks like a callee may be inside a string.
        named = dict(zip(keys, values, strict=True))
        is_plain = all(attributes.get(key) == named[key] and text.count(f"{key}=") == 1 for key in named)
        if keys and is_plain and len(attributes.callees) == len(named.keys() - {"channel_id"}):
            _known_patterns[pattern] = attributes
    return attributes


def _like(model: Attributes, keys: list[str], values: list[str]) -> Attributes:
    """A copy with other callees or another channel, and so with the same pattern."""
    made = _new_dict(Attributes)
    made.update(model)
    for number, key in enumerate(keys):
        made[key] = values[number]
    made.repeated, made.refers, made.pattern = model.repeated, model.refers, model.pattern
    made.predecessors = model.predecessors
    made.callees = tuple([made[key].removeprefix("%") for key in USUAL_CALLEES if key in keys])
    return made
