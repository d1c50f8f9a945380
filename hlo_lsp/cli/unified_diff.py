"""A unified diff made from the changes themselves. `difflib` would search for them, in quadratic time."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from operator import gt

from hlo_lsp.rewrite.splices import Splice, clusters, line_starts, spliced

_CONTEXT = 3


def unified_diff(path: str, mark: str, text: str, splices: list[Splice]) -> str:
    """`mark` is a byte-order mark, which comes before `text` in the file."""
    text = mark + text
    splices = [Splice(start + len(mark), end + len(mark), new) for start, end, new in splices]
    lines = _lines(text)
    changes = ((change[0], change[1], change) for change in _changes(text, lines, splices))
    hunks = clusters(changes, lambda end, start: start - end <= 2 * _CONTEXT)
    rows, growth = [f"{sign} {_quoted(path)}\n" for sign in ("---", "+++")] if hunks else [], 0
    for first, end, hunk in hunks:
        first, end = max(first - _CONTEXT, 0), min(end + _CONTEXT, len(lines))
        added = sum(len(new) - (stop - start) for start, stop, new in hunk)
        rows.append(f"@@ -{first + 1},{end - first} +{first + 1 + growth},{end - first + added} @@\n")
        growth += added
        for start, stop, new in hunk:
            rows += _marked(" ", lines[first:start]) + _marked("-", lines[start:stop]) + _marked("+", new)
            first = stop
        rows += _marked(" ", lines[first:end])
    return "".join(rows)


def _quoted(path: str) -> str:
    """A name with control characters is written as a C string, which `patch` and `git apply` read."""
    if path.isprintable():
        return path
    plain = set(range(ord(" "), ord("~") + 1)) - set(b'"\\')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


def _lines(text: str) -> list[str]:
    """As `patch` sees them: only a line feed ends one."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def _changes(text: str, lines: list[str], splices: list[Splice]) -> Iterator[tuple[int, int, list[str]]]:
    """Ranges of lines, and what replaces each."""
    starts = line_starts(lines)
    ranges = ((bisect_right(starts, s.start) - 1, bisect_right(starts, s.end), s) for s in splices)
    for first, end, inside in clusters(ranges, gt):
        new = _lines(spliced(text, inside, starts[first], starts[end - 1] + len(lines[end - 1])))
        if new and new[-1] == lines[end - 1]:  # The change ended where this line starts.
            new.pop()
            end -= 1
        yield first, end, new


def _marked(sign: str, lines: list[str]) -> list[str]:
    return [
        sign + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n") for line in lines
    ]
