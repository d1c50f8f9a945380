"""What the code around a string does with it."""

import re
from typing import NamedTuple

from hlo_lsp.syntax.hosts.placeholders import Placeholders
from hlo_lsp.syntax.hosts.regions import Region
from hlo_lsp.syntax.ignores import ignored_at

NEAR = 60  # Lines.
_JOINS = re.compile(r"\b(?:StrCat|StrAppend|join)\([^;]*+\Z|(?:\+=?|<<)\s*+\w*+\W{1,3}\w*+\(?\Z")
_ASSIGNED = re.compile(r"(\w++)(?:\[\])?\s*+=\s*+[^=;]{0,40}\Z")
_KEY = re.compile(r"""(?:\{|\[|\.replace\()\s*+["']([^"'\s\\]{1,40})["']\s*+(?:,|\]\s*+=)""")
_PLAIN_WORD = re.compile(r"[a-z0-9_.-]*+")
_REPLACES = re.compile(r"StrReplace|\.replace\(|[rR]eplacements")


class Usage(NamedTuple):
    placeholders: Placeholders
    is_piece: bool  # It is only a part of its module.
    ignored: set[str]  # The codes that a comment above the string silences.

    @property
    def is_open(self) -> bool:
        """Whether statements may be added to it, which may read or define anything."""
        return self.is_piece or self.placeholders.has_whole_lines


def usage(lines: list[str], region: Region) -> Usage:
    """It depends on no line that is further than `NEAR` from the string."""
    text, is_fence = "\n".join(region.lines), region.quote[0] in "`~"
    is_piece = ("HloModule" not in text and "ENTRY" not in text) or (
        not is_fence and _is_joined(lines, region)
    )
    ignored = ignored_at(lines, region.start.line - is_fence, is_itself=False, past_code=True)
    return Usage(Placeholders(text, _replaced_keys(lines, region)), is_piece, ignored)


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
    before_name = r"(?:\+\s*+(?:std::string\()?|\b(?:StrCat|StrAppend)\([^;]*?\b)"
    return bool(re.search(rf"\b{name}\)?\s*+(?:\+|\.append\()|{before_name}{name}\b", after))


def _replaced_keys(lines: list[str], region: Region) -> list[str]:
    """As `DTYPE` in `StrReplaceAll(text, {{"DTYPE", "f32"}})`. HLO's own words are in lower case."""
    near = "".join(_around(lines, region, NEAR // 3))
    keys = set(_KEY.findall(near)) if _REPLACES.search(near) else set()
    return sorted((key for key in keys if not _PLAIN_WORD.fullmatch(key)), key=lambda key: (-len(key), key))
