"""A unified diff made from the changes themselves. `difflib` would search for them, in quadratic time."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.rewrite.splices import Splice, line_starts, spliced

_CONTEXT = 3


class _Change(NamedTuple):
    first: int
    end: int  # One past the last line that it replaces.
    new: list[str]


def unified_diff(path: str, mark: str, text: str, splices: list[Splice]) -> str:
    """`mark` is a byte-order mark, which comes before `text` in the file."""
    text = mark + text
    splices = [Splice(start + len(mark), end + len(mark), new) for start, end, new in splices]
    lines = _lines(text)
    hunks: list[list[_Change]] = []
    for change in _changes(text, lines, splices):
        if not hunks or change.first - hunks[-1][-1].end > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    rows, growth = [f"--- {path}\n", f"+++ {path}\n"] if hunks else [], 0
    for hunk in hunks:
        first, end = max(hunk[0].first - _CONTEXT, 0), min(hunk[-1].end + _CONTEXT, len(lines))
        added = sum(len(change.new) - (change.end - change.first) for change in hunk)
        rows.append(f"@@ -{first + 1},{end - first} +{first + 1 + growth},{end - first + added} @@\n")
        growth += added
        for change in hunk:
            rows += _marked(" ", lines[first : change.first])
            rows += _marked("-", lines[change.first : change.end]) + _marked("+", change.new)
            first = change.end
        rows += _marked(" ", lines[first:end])
    return "".join(rows)


def _lines(text: str) -> list[str]:
    """As `patch` sees them: only a line feed ends one."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def _changes(text: str, lines: list[str], splices: list[Splice]) -> Iterator[_Change]:
    starts = line_starts([*lines, ""])
    groups: list[tuple[int, list[Splice]]] = []
    ends: list[int] = []
    for splice in splices:
        first, last = (min(bisect_right(starts, offset), len(lines)) - 1 for offset in splice[:2])
        if not ends or first >= ends[-1]:
            groups.append((first, []))
            ends.append(0)
        groups[-1][1].append(splice)
        ends[-1] = last + 1
    for (first, inside), end in zip(groups, ends, strict=True):
        origin = starts[first]
        moved = [Splice(start - origin, stop - origin, new) for start, stop, new in inside]
        new = _lines(spliced(text[origin : starts[end]], moved))
        if new and new[-1] == lines[end - 1]:  # The change ended where this line starts.
            new.pop()
            end -= 1
        yield _Change(first, end, new)


def _marked(sign: str, lines: list[str]) -> list[str]:
    return [
        sign + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n") for line in lines
    ]
