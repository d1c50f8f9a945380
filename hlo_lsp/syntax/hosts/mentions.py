"""Finds where the code of a test names what its module defines: look-ups, CHECK strings and other strings."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import compress, count
from string import ascii_letters, digits

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.text import Position, Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.hosts.languages import Literal
from hlo_lsp.syntax.hosts.regions import Region
from hlo_lsp.syntax.hosts.surroundings import Surroundings
from hlo_lsp.syntax.lexis import NAMES

_DIRECTIVE = regex(r"CHECK[\w-]*+(?:\{\w++\})?:")
_ESCAPE = regex(r"\\[nt]")
_QUOTE = regex("[\"'`~]")
_IN_NAME = f"{ascii_letters}{digits}_.-"
_CHECKED_NAME = regex(rf"{_DIRECTIVE.pattern}.*?%[A-Za-z_]")
_IN_LOOK_UPS = ("nstruction", "omputation", "name()", "WithName")
_LIKE_LOOK_UP = regex(r"""[(,=]\s*+["'][\w.-]++["']\s*+[);&|]""")
_LOOK_UP = regex(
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
    """Those of one version of a source file. Each test is read when it is first asked about."""

    def __init__(self, code: Surroundings, region_at: Callable[[Position], Region | None]) -> None:
        self._code, self._region_at = code, region_at
        self._by_test: dict[range | None, list[Mention]] = {}
        self._in_modules: dict[Mention, Region] = {}  # A module's CHECK lines may be meant for another one.

    def in_test(self, test: range | None) -> list[Mention]:
        """With None, in the code that tests share."""
        if test not in self._by_test:
            checkpoint()
            stretches = [test] if test else self._code.between_tests()
            self._by_test[test] = [each for lines in stretches for each in self._read(lines, test)]
        return self._by_test[test]

    def at(self, position: Position) -> Mention | None:
        found = self.in_test(self._code.test_around(position.line))
        return next((each for each in found if each.range.start <= position <= each.range.end), None)

    def of(self, region: Region) -> list[Mention]:
        """In the string's own test and in the code that tests share. Any test may use a shared string."""
        test = self._code.test_around(region.start.line)
        groups = map(self.in_test, [test, None] if test else [*self._code.tests, None])
        found = (mention for group in groups for mention in group)
        return [
            each
            for each in found
            if (home := self._in_modules.get(each)) is None or (home is not region and test and each.test)
        ]

    def _read(self, numbers: range, test: range | None) -> Iterator[Mention]:
        lines = self._code.lines
        likely = (number for number in numbers if "CHECK" in lines[number])
        directives = {number: found for number in likely if (found := _DIRECTIVE.search(lines[number]))}
        quoted: set[int] = set()  # The lines whose directive is in a string, and so not in a comment.
        for literal in self._literals(numbers):
            (first, start), (last, end) = literal.start, literal.end
            region, role = self._region_at(literal.start), _role(lines, literal)
            for number in range(first, last + 1) if not lines[first].startswith("#include") else ():
                low, high = start if number == first else 0, end if number == last else len(lines[number])
                if number in directives and (directive := _DIRECTIVE.search(lines[number], low, high)):
                    quoted.add(number)
                    checked = self._words(number, directive.end(), high, test, Role.CHECK)
                    self._in_modules |= dict.fromkeys(checked, region) if region else {}
                    yield from checked
                    high = directive.start()
                if not region:
                    yield from self._words(number, low, high, test, role)
        for number in directives.keys() - quoted:
            yield from self._words(number, directives[number].end(), len(lines[number]), test, Role.CHECK)

    def _literals(self, numbers: range) -> Iterator[Literal]:
        code = self._code
        first = next(filter(code.starts_in_code, numbers), numbers.stop)
        quoted = map(_QUOTE.search, code.lines[first : numbers.stop])
        return code.literals_on(compress(count(first), quoted))

    def _words(self, number: int, start: int, end: int, test: range | None, role: Role) -> list[Mention]:
        found = []
        for word in NAMES.finditer(_ESCAPE.sub("  ", self._code.lines[number][start:end])):
            text = word[0].rstrip(".")
            first = Position(number, start + word.start())
            found.append(Mention(text, test, Range(first, first.after(text)), role))
        return found


def may_name(text: str) -> bool:
    """A quick test of whether this code can have a look-up, or a name in a CHECK line."""
    may_look_up = any(word in text for word in _IN_LOOK_UPS) and _LIKE_LOOK_UP.search(text)
    return bool(may_look_up or _CHECKED_NAME.search(text))


def begun_at(lines: list[str], position: Position) -> tuple[str, Role]:
    """The part of a name before the position, which may be empty, and its role."""
    line, column = position
    if line >= len(lines):
        return "", Role.OTHER
    before = lines[line][:column]
    start = len(before.rstrip(_IN_NAME))
    return before[start:], _role_at(lines, Position(line, start))


def _role_at(lines: list[str], start: Position) -> Role:
    """That of a name that starts there, going by the code before it."""
    line, column = start
    if _DIRECTIVE.search(lines[line], 0, column):
        return Role.CHECK
    before = "".join(lines[max(line - 2, 0) : line]) + lines[line][:column]
    look_up = _LOOK_UP.search(before[-200:]) if before.endswith(("'", '"')) else None
    if not look_up:
        return Role.OTHER
    return Role[look_up[1].upper()] if look_up[1] else Role.NAME


def _role(lines: list[str], literal: Literal) -> Role:
    (line, start), end = literal.start, literal.end
    if end.line != line or not NAMES.fullmatch(lines[line][start : end.column]):
        return Role.OTHER
    is_whole = lines[line][end.column + 1 :].lstrip().startswith((")", ";", "&", "|"))
    return _role_at(lines, literal.start) if is_whole else Role.OTHER
