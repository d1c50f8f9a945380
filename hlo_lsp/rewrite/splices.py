"""Two other forms of an `Edit`, and the conversions between them.

A `Splice` goes by offset, so that several rounds of changes can be chained and still refer to the first text.
A `LineEdit` replaces whole lines, which is how a part of a document takes its changes.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from operator import ge
from typing import TypeVar

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.base.tuples import NamedTuple

T = TypeVar("T")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class LineEdit(NamedTuple):
    first: int
    end: int  # One past the last line, so it equals `first` where lines are only inserted.
    text: str


def clusters(
    extents: Iterable[tuple[int, int, T]], joins: Callable[[int, int], bool] = ge
) -> list[tuple[int, int, list[T]]]:
    """Sorts them, and gathers those for which `joins(end, next start)`: by default, those that touch."""
    found: list[tuple[int, int, list[T]]] = []
    for start, end, item in paced(sorted(extents, key=lambda extent: extent[:2])):
        first, last, items = found.pop() if found and joins(found[-1][1], start) else (start, end, [])
        items.append(item)
        found.append((first, max(last, end), items))
    return found


def spliced(text: str, splices: Iterable[Splice], first: int = 0, last: int | None = None) -> str:
    """What becomes of `text[first:last]`, which holds all the splices."""
    pieces = []
    for start, end, new in splices:
        pieces += [text[first:start], new]
        first = end
    return "".join(pieces) + text[first:last]


def chained(first: list[Splice], second: list[Splice], between: str) -> list[Splice]:
    """The effect of both. `first` made the text `between`, and `second` refers to that."""
    # Where the text between differs from either: a later splice, or by how much an earlier one grew it.
    changes: list[tuple[int, int, Splice | int]] = [(each.start, each.end, each) for each in second]
    shift = 0
    for start, end, text in first:
        changes.append((start + shift, start + shift + len(text), growth := len(text) - (end - start)))
        shift += growth
    result, shift = [], 0
    for start, end, inside in clusters(changes):
        growth = sum(each for each in inside if isinstance(each, int))
        text = spliced(between, [each for each in inside if isinstance(each, Splice)], start, end)
        result.append(Splice(start - shift, end - shift - growth, text))
        shift += growth
    return [splice for splice in result if splice.text or splice.start < splice.end]


def line_starts(lines: list[str]) -> list[int]:
    return list(accumulate(map(len, lines[:-1]), initial=0))


def as_edits(lines: list[str], splices: list[Splice]) -> list[Edit]:
    starts = line_starts(lines) if splices else []

    def position(offset: int) -> Position:
        line = bisect_right(starts, offset) - 1
        return Position(line, offset - starts[line])

    return [Edit(Range(position(start), position(end)), text) for start, end, text in paced(splices)]


def as_splices(lines: list[str], edits: list[Edit]) -> list[Splice]:
    starts = line_starts(lines)
    return [Splice(starts[a.line] + a.column, starts[b.line] + b.column, text) for (a, b), text in edits]


def as_line_edits(lines: list[str], edits: list[Edit]) -> Iterator[LineEdit]:
    for first, last, group in clusters((edit.range.start.line, edit.range.end.line, edit) for edit in edits):
        text = apply_edits(lines[first : last + 1], shifted(group, -first))
        above = text.removesuffix(lines[last])
        if max(edit.range.end for edit in group) == (last, 0) and above[-1:] in ("", "\n", "\r"):
            yield LineEdit(first, last, above)
        else:
            yield LineEdit(first, last + 1, text)


def shifted(edits: list[Edit], lines: int) -> list[Edit]:
    return [
        Edit(Range(*(Position(line + lines, column) for line, column in place)), text)
        for place, text in edits
    ]
