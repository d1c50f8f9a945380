"""What the code around a string does with it."""

import re
from typing import NamedTuple

from hlo_lsp.syntax.hosts.placeholders import Placeholders
from hlo_lsp.syntax.hosts.regions import Region
from hlo_lsp.syntax.ignores import ignored_at

NEAR = 60  # Lines.
_JOINS = re.compile(r"\b(?:StrCat|StrAppend\w*+|join)\([^;]*+\Z|(?:\+=?|<<)\s*+\w*+\W{1,3}\w*+\(?\Z")
_ASSIGNED = re.compile(r"(\w++)(?:\[\])?\s*+=\s*+[^=;]{0,40}\Z")
_KEY = re.compile(r"""(?:\{|\[|^\()\s*+["']([^"'\s\\]{1,40})["']\s*+(?:,|\]\s*+=)""")
_PLAIN_WORD = re.compile(r"[a-z0-9_.-]*+")
_CALL_LENGTH = 600  # Characters.


class Usage(NamedTuple):
    placeholders: Placeholders
    is_piece: bool  # It is only a part of its module.
    ignored: set[str]  # The codes that a comment above the string silences.

    @property
    def is_open(self) -> bool:
        """Whether statements may be added to it, which may read or define anything."""
        return self.is_piece or self.placeholders.has_whole_lines


def usage(lines: list[str], region: Region, keys: list[str]) -> Usage:
    """But for `keys`, it depends on no line that is further than `NEAR` from the string."""
    text, is_fence = "\n".join(region.lines), region.quote[0] in "`~"
    is_piece = ("HloModule" not in text and "ENTRY" not in text) or (
        not is_fence and _is_joined(lines, region)
    )
    ignored = ignored_at(lines, region.start.line - is_fence, is_itself=False, past_code=True)
    return Usage(Placeholders(text, keys), is_piece, ignored)


def _around(lines: list[str], region: Region, above: int) -> tuple[str, str]:
    start, end = region.start, region.end
    before = "".join(lines[max(start.line - above, 0) : start.line]) + lines[start.line][: start.column]
    after = lines[end.line][end.column + len(region.quote) :]
    return before, after + "".join(lines[end.line + 1 : end.line + NEAR])


def _is_joined(lines: list[str], region: Region) -> bool:
    """Whether it is joined to other text, at once or through its variable."""
    before, after = _around(lines, region, 2)
    if re.match(r"""\s*+(?:\+|<<|R"\w*+\()""", after) or _JOINS.search(before[-300:]):
        return True
    if not (assigned := _ASSIGNED.search(before[-200:])):
        return False
    name = assigned[1]
    after = re.split(rf"\b{name}(?:\[\])?\s*+=[^=]", after, maxsplit=1)[0]
    before_name = r"(?:\+\s*+(?:std::string\()?|\b(?:StrCat|StrAppend\w*+)\([^;]*?\b)"
    return bool(re.search(rf"\b{name}\)?\s*+(?:\+|\.append\()|{before_name}{name}\b", after))


def replaced_keys(text: str) -> list[str]:
    """As `DTYPE` in `StrReplaceAll(text, {{"DTYPE", "f32"}})`. HLO's own words are in lower case."""
    calls = (piece[:_CALL_LENGTH] for piece in text.split("eplace")[1:])  # With either case of R.
    keys = {key for call in calls for key in _KEY.findall(call) if not _PLAIN_WORD.fullmatch(key)}
    return sorted(keys, key=lambda key: (-len(key), key))
