"""Completions inside a `backend_config`: its keys, and their values."""

from itertools import takewhile

from hlo_lsp.base.wording import camel_case
from hlo_lsp.ide.completion.tables import CompletionKind, Item
from hlo_lsp.ide.explain.config_keys import FLAG, SECTION, ConfigKey, config_keys
from hlo_lsp.syntax.cursor_context import follows_word
from hlo_lsp.syntax.values.config_outline import Expecting, config_outline


def config_items(opcode: str, typed: str, rest: str) -> list[Item]:
    """`typed` is the value up to the word at the cursor, and `rest` is the line after the cursor."""
    outline = config_outline(typed, is_whole=False)
    key = config_keys(opcode).at(outline.path)
    if outline.mistake or outline.open_string or not outline.parts or not key:
        return []
    quote = typed[-1] if typed.endswith("'") else '"'
    quote = f"\\{quote}" if outline.is_escaped and quote == '"' else quote
    is_open = outline.open_string is not None
    opening = "" if is_open else quote
    is_closed = is_open and follows_word(quote, rest)
    if outline.expecting is Expecting.KEY:
        inside = takewhile(lambda part: part.path != outline.path, reversed(outline.parts))
        written = {part.path[len(outline.path)] for part in inside}
        return [
            _key_item(each, "" if is_closed else f"{opening}{each.name}{quote}:")
            for each in key.members
            if written.isdisjoint((each.name, camel_case(each.name)))
        ]
    if outline.expecting is not Expecting.VALUE:
        return []
    if key.takes == FLAG and not is_open:
        return [Item(word, CompletionKind.VALUE) for word in ("true", "false")]
    closing = "" if is_closed else quote
    return [Item(word, CompletionKind.VALUE, text=f"{opening}{word}{closing}") for word in key.choices]


def _key_item(key: ConfigKey, text: str) -> Item:
    brackets = "[$1]" if key.is_list else "{$1}" if key.takes == SECTION else ""
    snippet = text.replace("\\", "\\\\") + brackets if text and brackets else ""
    return Item(key.name, CompletionKind.ATTRIBUTE, key.wants, text, snippet, key.doc)
