"""Changes to a text by offset, which can be chained and still refer to the first text."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Edit, Position, Range


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def merged(splices: Iterable[Splice]) -> list[Splice]:
    """Sorts them, and joins them where they touch or overlap. Insertions at one place keep their order."""
    groups: list[tuple[int, list[str]]] = []
    ends: list[int] = []
    for start, end, text in paced(sorted(splices, key=lambda splice: splice[:2])):
        if ends and start <= ends[-1]:
            groups[-1][1].append(text)
            ends[-1] = max(ends[-1], end)
        else:
            groups.append((start, [text]))
            ends.append(end)
    return [Splice(start, end, "".join(texts)) for (start, texts), end in zip(groups, ends, strict=True)]


def spliced(text: str, splices: list[Splice]) -> str:
    pieces, done = [], 0
    for start, end, new in splices:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def chained(first: list[Splice], second: list[Splice], between: str) -> list[Splice]:
    """The effect of both. `first` made the text `between`, and `second` refers to that."""
    # Where the text between differs from either, and by how much it is longer than the first text there.
    changes, shift = [], 0
    for start, end, text in first:
        growth = len(text) - (end - start)
        changes.append((start + shift, start + shift + len(text), growth))
        shift += growth
    waiting = deque(sorted([*changes, *((start, end, 0) for start, end, _ in second)]))
    later = deque(second)
    result, shift = [], 0
    while waiting:
        start, end, growth = waiting.popleft()
        while waiting and waiting[0][0] <= end:
            _, other_end, other_growth = waiting.popleft()
            end, growth = max(end, other_end), growth + other_growth
        inside = []
        while later and later[0].start <= end:
            splice = later.popleft()
            inside.append(Splice(splice.start - start, splice.end - start, splice.text))
        result.append(Splice(start - shift, end - shift - growth, spliced(between[start:end], inside)))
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
