"""Edits as replacements of whole lines, which is how a part of a document takes them."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.rewrite.splices import clusters


class Change(NamedTuple):
    first: int
    end: int  # One past the last line, so it equals `first` where lines are only inserted.
    text: str


def changed_lines(lines: list[str], edits: list[Edit]) -> Iterator[Change]:
    for first, last, group in clusters((edit.range.start.line, edit.range.end.line, edit) for edit in edits):
        text = apply_edits(lines[first : last + 1], shifted(group, -first))
        above = text.removesuffix(lines[last])
        if max(edit.range.end for edit in group) == (last, 0) and above[-1:] in ("", "\n", "\r"):
            yield Change(first, last, above)
        else:
            yield Change(first, last + 1, text)


def shifted(edits: list[Edit], lines: int) -> list[Edit]:
    return [
        Edit(Range(*(Position(line + lines, column) for line, column in place)), text)
        for place, text in edits
    ]


def may_run_on(lines: list[str], change: Change) -> bool:
    """Whether it may open or close a comment or a string, and so change how any later line is read."""
    old, new = (
        (text.count("/*") - text.count("*/"), text.count('"') % 2)
        for text in ("".join(lines[change.first : change.end]), change.text)
    )
    return old != new
