"""What the code around a string does with it: which test it is in, and what it is joined to."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.hosts.languages import Literal, Scanner
from hlo_lsp.syntax.hosts.placeholders import Placeholders
from hlo_lsp.syntax.hosts.regions import Region
from hlo_lsp.syntax.ignores import ignored_at

NEAR = 10  # A statement of the code is taken to reach at most this many lines from a string or a name.
_STATEMENT = 400  # The same in characters.
_TEST_START = regex(r"[ \t]*+(?:\w*TEST(?:_[FP])?\(|(?:async )?def test)")

_OPENING = regex(r"""(?:\w{0,3}R"[^\s()\\]*+\(|(?<!\w)\w{0,2}(?:"{3}|'{3}|["']))\Z""")
_OWNER = regex(
    r"(?<!\w)(\w++)(?:\[\])?(?:\s*+:\s*+\w++)?\s*+=\s*+[^=;]{0,40}\Z"  # `hlo = `
    r"|\bstring(?:_view)?\s++(\w++)\s*+[({]\s*+\Z"  # `std::string hlo(`
    r"|(?<!\w)(\w++)\([^()]*+\)[^(){:;]{0,20}[{:]\s*+return\b[^=;]{0,40}\Z"  # `Hlo() { return `
)
_ARGUMENTS = r"(?>[^;()]|\([^;()]*+\))*+"
_WRAPPER = r"(?:[\w:.]*+\(\s*+)?\Z"  # As in `std::string(`.
_JOINED_BEFORE = regex(
    rf"""(?:\+=?|<<|["']\s*+%)\s*+{_WRAPPER}|["']\s*+(?:[A-Z_]++\s*+)?\Z"""
    rf"|\b(?:StrCat|StrAppend\w*+|StrJoin|join|append)\({_ARGUMENTS}(?:\({_ARGUMENTS})?\Z"
    rf"|(?:\b(?:Substitute|StrFormat|StrReplaceAll)\((?>[^;(),]|\([^;()]*+\))*+,|\.format\(){_ARGUMENTS}\Z"
)
_JOINED_AFTER = regex(r"""(?:\([^()]*+\))?\)?\s*+(?:\+|<<|\.append\(|(?:[A-Z_]++\s++)?\w{0,3}["'])""")
_LOGS = regex(r"\b(?:V?LOG|EXPECT_\w++|ASSERT_\w++)\([^;]*<<\s*+\Z")
_COMMENT = regex(r"(?://|#\s).*")
_FIELD_OR_TEXT = regex(r"\{\{|(\{[^{}]*+\})|[^{]++")
_FORMATTED_BEFORE = regex(rf"\bStrFormat\(\s*+{_WRAPPER}")
_FORMATTED_AFTER = regex(r"\)?\s*+%")
_ASSIGNS = regex(r"(?:\[\])?\s*+=(?!=)")
_KEY = regex(r"""(?:\{|\[|^\()\s*+["']([^"'\s\\]{1,40})["']\s*+(?:,|\]\s*+=)""")
_PLAIN_WORD = regex(r"[a-z0-9_.-]*+")
_WORD = regex(r"\w++")
_MOST_SEARCHES, _MOST_USES = 20, 20  # Uses are counted on one line.
_FUNCTION = regex(r"[^=(]*?(?<![\w.])(?!(?:if|for|while|switch|with|elif|return)\b)(\w++)\(")
_RETURNS = regex(r"\breturn\s++\Z")
_LONGEST_FUNCTION = 500  # Lines.
_CALL_LENGTH = 600  # Characters.


class Use(NamedTuple):
    """A place in the code that has a string, or a name for it."""

    line: int
    before: str  # From the start of its statement.
    after: str


class Usage(NamedTuple):
    placeholders: Placeholders
    is_piece: bool  # It is only a part of its module.
    ignored: set[str]  # The codes that a comment above the string silences.
    names: list[str]  # Its variable, and the function that returns it.
    is_shared: bool  # It is in no test, so any code of the file may use it.
    is_formatted: bool  # The code hands it to `absl::StrFormat` or Python's `%`.

    @property
    def is_open(self) -> bool:
        """Whether statements may be added to it, which may read or define anything."""
        return self.is_piece or self.placeholders.has_whole_lines


class Surroundings:
    """The code of one version of a source file. Each fact is worked out when it is first wanted."""

    def __init__(
        self, lines: list[str], scanner: Scanner, scan_start: Callable[[int], int], test_lines: list[int]
    ) -> None:
        """`scan_start` gives the last line, up to a given one, that starts in code."""
        self.lines, self.scanner = lines, scanner
        self._scan_start, self._test_lines = scan_start, test_lines
        self._tests: dict[int, range] = {}
        self._code: dict[int, str] = {}
        self._plain_keys: dict[range, list[str]] = {}
        self._searches = 0  # Of the whole file.

    def test_around(self, line: int) -> range | None:
        """The lines of a `TEST` or a `def test...`. None for code that all tests may use."""
        starts, index = self._test_lines, bisect_right(self._test_lines, line)
        while index and not self.starts_in_code(starts[index - 1]):
            index -= 1
        if not index:
            return None
        first = starts[index - 1]
        if first not in self._tests:
            self._tests[first] = range(first, self._end_of_block(first))
        return self._tests[first] if line in self._tests[first] else None

    def keep_tests(self, earlier: "Surroundings", first: int, end: int, shift: int) -> None:
        """Spares finding again where the tests end that lie above `first`, or that start from `end` on."""
        for test in earlier._tests.values():
            if test.stop < first:
                self._tests[test.start] = test
            elif test.start + shift >= end:
                self._tests[test.start + shift] = range(test.start + shift, test.stop + shift)

    def literals_on(self, numbers: Iterable[int]) -> Iterator[Literal]:
        """The strings that touch these lines, which must ascend, and any that share a line with those."""
        end = 0
        for number in numbers:
            if number >= end:
                literals, end = self.scanner(self.lines, self._scan_start(number))
                yield from literals

    def usage(self, region: Region, keys: list[str]) -> Usage:
        """It depends on the lines `NEAR` the string, on those `NEAR` its variable, and on `keys`."""
        text = "\n".join(region.lines)
        names, uses = ([], []) if region.is_fence else self._followed(region)
        is_piece = ("HloModule" not in text and "ENTRY" not in text) or any(map(_joins, uses))
        return Usage(
            Placeholders(text, keys, may_have_formats=not region.escapes.has_formats),
            is_piece,
            ignored_at(self.lines, region.start.line - region.is_fence, is_itself=False, past_code=True),
            names,
            not self.test_around(region.start.line),
            any(_FORMATTED_AFTER.match(use.after) or _is_format_call(use.before) for use in uses),
        )

    def uses_of(self, region: Region) -> list[Use]:
        """The string itself, and then each use of a name for it."""
        return self._followed(region)[1]

    def block_around(self, line: int) -> range:
        """The lines of the test or function, or else those nearby."""
        near = range(max(line - NEAR, 0), min(line + NEAR, len(self.lines)))
        return self.test_around(line) or self._function_around(line)[1] or near

    def code_around(self, line: int) -> str:
        """The code of that block. Strings and comments are blank."""
        return "".join(map(self._code_of, self.block_around(line)))

    def body_of(self, function: str) -> str:
        """The code of a helper that the file defines, or ""."""
        call = f"{function}("
        for number in (n for n, line in enumerate(self.lines) if call in line) if function else ():
            found = _FUNCTION.match(self._code_of(number))
            if found and found[1] == function:
                # A function is defined before it is called, so if this is a call, the file has no body.
                is_call = self.test_around(number) or self._function_around(number)[0]
                lines = range(0) if is_call else range(number, self._end_of_block(number))
                return "".join(map(self._code_of, lines[:_LONGEST_FUNCTION]))
        return ""

    @cached_property
    def tests(self) -> list[range]:
        return list(dict.fromkeys(filter(None, map(self.test_around, self._test_lines))))

    def between_tests(self) -> list[range]:
        starts, ends = [0, *(test.stop for test in self.tests)], [test.start for test in self.tests]
        return list(map(range, starts, [*ends, len(self.lines)]))

    def _followed(self, region: Region) -> tuple[list[str], list[Use]]:
        own = self._around(region.start, region.end)
        own = Use(own.line, _OPENING.sub("", own.before), own.after[len(region.escapes.quote) :])
        owner = _OWNER.search(own.before[-200:])
        if not owner:
            return [], [own]
        names = [owner[owner.lastindex or 0]]
        uses = [own, *self._uses(names[0], range(region.start.line, region.end.line + 1))]
        returned = next((use for use in uses[1:] if _RETURNS.search(use.before)), None)
        if returned and not self.test_around(returned.line):
            function, lines = self._function_around(region.start.line)
            if function:
                names.append(function)
                uses += self._uses(function, lines)
        return names, uses

    def _function_around(self, line: int) -> tuple[str, range]:
        """Its name and lines, going by indentation."""
        margin = _margin(self.lines[line]) if self.starts_in_code(line) else _STATEMENT
        for number in reversed(range(max(line - _LONGEST_FUNCTION, 0), line)):
            text = self.lines[number]
            if _margin(text) < margin and self.starts_in_code(number) and text.strip()[:1] not in "#/":
                margin = _margin(text)
                if found := _FUNCTION.match(text[:_STATEMENT]):
                    return found[1], range(number, self._end_of_block(number))
                if not margin:
                    break
        return "", range(0)

    def plain_keys(self, region: Region) -> list[str]:
        """The lower-case words that its test replaces. HLO has such words too, so they only stop edits."""
        test = self.test_around(region.start.line) or range(len(self.lines))
        if test not in self._plain_keys:
            keys = _keys("".join(self.lines[test.start : test.stop]))
            self._plain_keys[test] = list(filter(_PLAIN_WORD.fullmatch, keys))
        return self._plain_keys[test]

    def _end_of_block(self, first: int) -> int:
        """At the margin of its first line, a brace ends a function of C++, and a statement one of Python."""
        start = self.lines[first]
        margin, is_python = _margin(start), start.lstrip().startswith(("def ", "async def "))
        if start.rstrip().endswith("}"):
            return first + 1
        for number in range(first + 1, len(self.lines)):
            line = self.lines[number]
            if character := line[: margin + 1].lstrip()[:1]:
                ends = character not in ")#" if is_python else character == "}" or _TEST_START.match(line)
                if ends and self.starts_in_code(number):
                    return number
        return len(self.lines)

    def starts_in_code(self, line: int) -> bool:
        return self._scan_start(line) == line

    def _code_of(self, number: int) -> str:
        """The line with spaces for what its strings hold, but for an f-string's fields. It has no comment."""
        if number not in self._code:
            first = self._scan_start(number)
            literals, end = self.scanner(self.lines, first)
            own = self.lines[first:end]
            for (row, low), (last, high), quote, prefix, _ in literals:
                blank = _without_text if "f" in prefix else lambda text: " " * len(text)
                for at in range(row, last + 1):
                    line = own[at - first]
                    start, stop = low if at == row else 0, high if at == last else len(line) - 1
                    closer = '"'.rjust(len(quote)) if at == last else ""
                    own[at - first] = (
                        line[:start] + blank(line[start:stop]) + closer + line[stop + len(closer) :]
                    )
            self._code |= {at: _COMMENT.sub("", line) for at, line in enumerate(own, first)}
        return self._code[number]

    def _around(self, start: tuple[int, int], end: tuple[int, int]) -> Use:
        above = map(self._code_of, range(max(start[0] - NEAR, 0), start[0]))
        below = map(self._code_of, range(end[0] + 1, min(end[0] + 3, len(self.lines))))
        before = "".join([*above, self._code_of(start[0])[max(start[1] - _STATEMENT, 0) : start[1]]])
        after = self._code_of(end[0])[end[1] : end[1] + _STATEMENT] + "".join(below)
        return Use(start[0], before[-_STATEMENT:].rpartition(";")[2], after)

    def _uses(self, variable: str, definition: range) -> Iterator[Use]:
        """Each use of what is defined on those lines, however far away."""
        first, last = definition[0], definition[-1]
        test = self.test_around(first)
        numbers = self._lines_with(variable, test)
        is_global = not test and not self.lines[first][:1].isspace()
        below = range(bisect_left(numbers, last), len(numbers))
        # A function above a global may use it too.
        above = range(bisect_left(numbers, first - 1) - 1, -1, -1) if is_global else ()
        word = re.compile(rf'(?<![\w"]){variable}\b')
        for indices in (below, above):
            hidden = range(0)
            for number in (numbers[index] for index in indices if numbers[index] not in hidden):
                places = [found.span() for found in word.finditer(self._code_of(number))]
                uses = [self._around((number, start), (number, end)) for start, end in places[:_MOST_USES]]
                if len(uses) != 1 or not _ASSIGNS.match(uses[0].after):
                    yield from uses
                elif not test and (other := self.test_around(number)):
                    hidden = other  # That test has a variable of its own with this name.
                elif number != last and not (is_global and self.lines[number][:1].isspace()):
                    break

    def _lines_with(self, variable: str, test: range | None) -> list[int]:
        """A search is quicker for the few strings that an edit affects, and an index for many."""
        self._searches += not test
        if test or self._searches <= _MOST_SEARCHES:
            return [number for number in test or range(len(self.lines)) if variable in self.lines[number]]
        return self._lines_by_word.get(variable, [])

    @cached_property
    def _lines_by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, line in enumerate(self.lines):
            for word in set(_WORD.findall(line)):
                found[word].append(number)
        return found


def find_tests(lines: list[str]) -> list[int]:
    """The lines that start a test, unless they are in a string or a comment."""
    likely = (number for number, line in enumerate(lines) if "TEST" in line or "def test" in line)
    return [number for number in likely if _TEST_START.match(lines[number])]


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip())


def _joins(use: Use) -> bool:
    _, before, after = use
    if after.startswith("->") or _LOGS.search(before):
        return False
    is_field = before.endswith("{") and after.startswith("}") and after[1:2] not in ");,"
    return is_field or bool(_JOINED_AFTER.match(after) or _JOINED_BEFORE.search(before))


def _without_text(f_string: str) -> str:
    return _FIELD_OR_TEXT.sub(lambda found: found[1] or " " * len(found[0]), f_string)


def _is_format_call(before: str) -> bool:
    return "StrFormat" in before and bool(_FORMATTED_BEFORE.search(before))


def replaced_keys(text: str) -> list[str]:
    """As `DTYPE` in `StrReplaceAll(text, {{"DTYPE", "f32"}})`. HLO's own words are in lower case."""
    keys = {key for key in _keys(text) if not _PLAIN_WORD.fullmatch(key)}
    return sorted(keys, key=lambda key: (-len(key), key))


def _keys(text: str) -> list[str]:
    calls = (piece[:_CALL_LENGTH] for piece in text.split("eplace")[1:])  # With either case of R.
    return [key for call in calls for key in _KEY.findall(call)]
