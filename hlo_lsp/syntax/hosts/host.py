"""A source file, and the HLO document that is left when all but its modules is masked.

The masked text has the file's lines, and each module keeps its columns, so positions need no mapping.
Lines of code are empty in it, but for a `// -----` above each module, which parts it from the last.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from weakref import WeakKeyDictionary

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range, apply_edits, replace_lines, split_lines, text_between
from hlo_lsp.syntax.hosts import languages
from hlo_lsp.syntax.hosts.notebooks import cells_as_python
from hlo_lsp.syntax.hosts.placeholders import has_placeholder
from hlo_lsp.syntax.hosts.regions import Region, region_of
from hlo_lsp.syntax.hosts.surroundings import NEAR, Usage, replaced_keys, usage

_SEPARATOR = "// -----"
_first, _start_line = attrgetter("first"), attrgetter("start.line")


@dataclass(slots=True)
class _Stretch:
    """Lines that a string or a comment ties together, so that scanning cannot start among them."""

    first: int
    end: int


class Host:
    def __init__(self, text: str, scanner: languages.Scanner) -> None:
        self.lines = split_lines(text)
        self.regions: list[Region] = []  # No two have HLO on one line.
        self._scanner = scanner
        self._stretches: list[_Stretch] = []
        self._usages: WeakKeyDictionary[Region, Usage] = WeakKeyDictionary()
        self._keys = replaced_keys(text)
        self._scan(0, len(self.lines))
        self.masked = self._mask(0, len(self.lines))

    def region_at(self, position: Position) -> Region | None:
        index = bisect_right(self.regions, position, key=attrgetter("start"))
        return self.regions[index - 1] if index and position <= self.regions[index - 1].end else None

    def usage_on(self, line: int) -> Usage | None:
        """Of the string that has HLO on this line, or else of the last one above."""
        index = bisect_right(self.regions, line, key=lambda region: _own_lines(region).start)
        return self.usage_of(self.regions[index - 1]) if index else None

    def usage_of(self, region: Region) -> Usage:
        return self._usages.get(region) or self._usages.setdefault(
            region, usage(self.lines, region, self._keys)
        )

    def apply(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        """Applies edits of the file in turn, and yields those that the masked text needs."""
        for edit in edits:
            line_count = len(self.lines)
            first, last, new = replace_lines(self.lines, edit)
            shift, end = len(self.lines) - line_count, first + len(new)
            if self._scanner is languages.notebook:
                first, end, self.regions, self._stretches = 0, len(self.lines), [], []
            else:
                first, end = self._make_room(first, last, shift)
            end = min(self._scan(first, end) + 1, len(self.lines))
            first = max(first - 1, 0)
            low = bisect_left(self.regions, first - NEAR, key=attrgetter("end.line"))
            for region in self.regions[low : bisect_right(self.regions, end + NEAR, key=_start_line)]:
                self._usages.pop(region, None)
            yield from self._replace_masked(first, end - shift, self._mask(first, end))
        if (keys := replaced_keys("".join(self.lines))) != self._keys:
            self._keys = keys
            self._usages.clear()

    def confined(self, edits: list[Edit]) -> list[Edit]:
        """Edits of the masked text as edits of the file. Every edit of a source file passes here.

        Raises `Refused` unless they stay in their strings, spare the placeholders, and read back as meant.
        """
        if edits and self._scanner is languages.notebook:
            raise Refused("A saved notebook is only read. Open it in an editor to change its cells.")
        made = [self._confined(edit) for edit in edits]
        after = Host(apply_edits(self.lines, made), self._scanner)
        if "".join("".join(after.masked).split()) != "".join(apply_edits(self.masked, edits).split()):
            raise Refused("The change was withheld: its string cannot hold the new text as it is.")
        return made

    def _confined(self, edit: Edit) -> Edit:
        start, end = edit.range
        region = self.region_at(start) or self.region_at(end)
        if region:
            inside = Range(max(start, region.start), min(end, region.end))
            old = text_between(self.masked, *inside)
        if not region or old.split() != text_between(self.masked, start, end).split():
            raise Refused("The change was withheld, as it would leave its string.")
        if any(
            has_placeholder(text) or self.usage_of(region).placeholders.are_in(text)
            for text in (old, edit.text)
        ):
            raise Refused("The change was withheld, as it involves a placeholder.")
        return Edit(inside, region.escaped(edit.text))

    def _make_room(self, first: int, last: int, shift: int) -> tuple[int, int]:
        """Forgets what was on the old lines `first` to `last`, and returns the new lines to scan."""
        stretches, end = self._stretches, last + 1
        low = bisect_right(stretches, first, key=attrgetter("end"))
        high = bisect_right(stretches, last, key=_first)
        if low < high:
            first, end = min(first, stretches[low].first), max(end, stretches[high - 1].end)
        del stretches[low:high]
        later = self._forget_regions(first, end)
        if shift:
            for stretch in stretches[low:]:
                stretch.first += shift
                stretch.end += shift
            for region in self.regions[later:]:
                region.move(shift)
        return first, end + shift

    def _forget_regions(self, first: int, end: int) -> int:
        low, high = (bisect_left(self.regions, line, key=_start_line) for line in (first, end))
        del self.regions[low:high]
        return low

    def _scan(self, first: int, at_least: int) -> int:
        """Scans from `first` to a line, not before `at_least`, that began in code before too."""
        lines = cells_as_python(self.lines) if self._scanner is languages.notebook else self.lines
        old, number = self._stretches, first
        low = high = bisect_left(old, first, key=_first)
        stretches: list[_Stretch] = []
        regions: list[Region] = []
        while number < at_least:
            literals, end = self._scanner(lines, number)
            if end > number + 1:
                checkpoint()
                stretches.append(_Stretch(number, end))
            for region in filter(None, (region_of(lines, literal) for literal in literals)):
                if not regions or _own_lines(regions[-1]).stop <= _own_lines(region).start:
                    regions.append(region)
            number = end
            while high < len(old) and old[high].first < number:
                at_least, high = max(at_least, old[high].end), high + 1
        old[low:high] = stretches
        index = self._forget_regions(first, number)
        self.regions[index:index] = regions
        return number

    def _mask(self, first: int, end: int) -> list[str]:
        texts: dict[int, str] = {}
        low = max(bisect_left(self.regions, first, key=_start_line) - 2, 0)
        for region in self.regions[low : bisect_right(self.regions, end, key=_start_line)]:
            own = _own_lines(region)
            texts.setdefault(own.start - 1, _SEPARATOR)
            for number in own:
                margin = region.start.column if number == region.start.line else 0
                texts[number] = " " * margin + region.lines[number - region.start.line]
        return [texts.get(number, "") + _line_end(self.lines[number]) for number in range(first, end)]

    def _replace_masked(self, first: int, end: int, new: list[str]) -> Iterator[Edit]:
        """The edit touches as few lines as it can, since the parser reads those again."""
        old, self.masked[first:end] = self.masked[first:end], new
        if old == new:
            return
        shorter = min(len(old), len(new))
        tail = next((n for n in range(shorter) if old[-1 - n] != new[-1 - n]), shorter)
        head = next((n for n in range(shorter - tail) if old[n] != new[n]), shorter - tail)
        if head + tail == shorter:  # Lines were only added or removed, which takes in a neighbour.
            head, tail = (head, tail - 1) if tail else (head - 1, tail)
        before, after = "".join(old[head : len(old) - tail]), "".join(new[head : len(new) - tail])
        if _line_end(before) == _line_end(after):
            before, after = before.removesuffix(_line_end(before)), after.removesuffix(_line_end(after))
        start = Position(first + head, 0)
        yield Edit(Range(start, start.after(before)), after)


def _own_lines(region: Region) -> range:
    """Its lines, less a first and a last that hold only a quote."""
    lines = region.lines
    return range(region.start.line + (not lines[0].strip()), region.end.line + bool(lines[-1].strip()))


def _line_end(line: str) -> str:
    """A lone CR becomes LF, or it would join the LF of an emptied line after it."""
    return "\r\n" if line.endswith("\r\n") else "\n" * line.endswith(("\n", "\r"))
