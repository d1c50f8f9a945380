"""Finds where the code of a test names what its module defines: look-ups, CHECK strings and other strings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.base.text import Position, Range
from hlo_lsp.syntax.hosts.languages import Literal, Scanner
from hlo_lsp.syntax.hosts.regions import Region
from hlo_lsp.syntax.hosts.surroundings import Surroundings
from hlo_lsp.syntax.lexis import NAMES

_DIRECTIVE = re.compile(r"CHECK[\w-]*+(?:\{\w++\})?:")
_ESCAPE = re.compile(r"\\[nt]")
_LOOK_UP = re.compile(
    r"(?:\b(?i:(?:find|get)_?(instruction|computation)(?:_?(?:with|by)_?name)?)"
    r"""\((?:(?>[^;()"']|\([^;()]*+\))*,)?\s*+"""
    r"|\bname\(\)\s*+(?:,|[=!]=)\s*+|\bWithName\(\s*+)[\"']\Z"
)


class Role(Enum):
    INSTRUCTION = auto()  # `FindInstruction(module, "name")`
    COMPUTATION = auto()  # `FindComputation(module, "name")`
    NAME = auto()  # `root->name() == "name"`
    CHECK = auto()  # A word of a FileCheck directive.
    OTHER = auto()  # A word of a string whose purpose is not known.


class Mention(NamedTuple):
    word: str
    test: range | None  # None in code that all tests may use.
    range: Range
    role: Role


class Mentions:
    """Those of one version of a source file."""

    def __init__(self, code: Surroundings, region_at: Callable[[Position], Region | None]) -> None:
        self._code = code
        self._by_test: defaultdict[range | None, list[Mention]] = defaultdict(list)
        self._in_modules: dict[Mention, Region] = {}  # A module's CHECK lines may be meant for another one.
        lines = code.lines
        directives = {n: found for n, line in enumerate(lines) if (found := _DIRECTIVE.search(line))}
        quoted: set[int] = set()  # The lines whose directive is in a string, and so not in a comment.
        for literal in _literals(lines, code.scanner):
            (first, start), (last, end) = literal.start, literal.end
            region, role = region_at(literal.start), _role(lines, literal)
            for number in range(first, last + 1) if not lines[first].startswith("#include") else ():
                low, high = start if number == first else 0, end if number == last else len(lines[number])
                if number in directives and (directive := _DIRECTIVE.search(lines[number], low, high)):
                    quoted.add(number)
                    checked = self._add(number, directive.end(), high, Role.CHECK)
                    self._in_modules |= dict.fromkeys(checked, region) if region else {}
                    high = directive.start()
                if not region:
                    self._add(number, low, high, role)
        for number in directives.keys() - quoted:
            self._add(number, directives[number].end(), len(lines[number]), Role.CHECK)

    def of(self, region: Region) -> list[Mention]:
        """In the string's own test and in the code that tests share. Any test may use a shared string."""
        test = self._code.test_around(region.start.line)
        groups = [self._by_test[test], self._by_test[None]] if test else list(self._by_test.values())
        found = (mention for group in groups for mention in group)
        return [
            each
            for each in found
            if (home := self._in_modules.get(each)) is None or (home is not region and test and each.test)
        ]

    def _add(self, number: int, start: int, end: int, role: Role) -> list[Mention]:
        line, test = _ESCAPE.sub("  ", self._code.lines[number][start:end]), self._code.test_around(number)
        found = []
        for word in NAMES.finditer(line):
            text = word[0].rstrip(".")
            first = Position(number, start + word.start())
            found.append(Mention(text, test, Range(first, first.after(text)), role))
        self._by_test[test] += found
        return found


def _literals(lines: list[str], scanner: Scanner) -> Iterator[Literal]:
    number = 0
    while number < len(lines):
        found, number = scanner(lines, number)
        yield from found


def _role(lines: list[str], literal: Literal) -> Role:
    (line, start), end = literal.start, literal.end
    if end.line != line or not NAMES.fullmatch(lines[line][start : end.column]):
        return Role.OTHER
    before = "".join(lines[max(line - 2, 0) : line]) + lines[line][:start]
    look_up = _LOOK_UP.search(before[-200:])
    after = lines[line][end.column + 1 :].lstrip()
    if not look_up or not after.startswith((")", ";", "&", "|")):
        return Role.OTHER
    return Role[look_up[1].upper()] if look_up[1] else Role.NAME
