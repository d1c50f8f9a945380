"""Drops items from the comma-separated lists of a statement: operands, tuple shapes, shardings."""

from collections.abc import Sequence
from itertools import groupby

from hlo_lsp.analysis.liveness.masks import full, parts
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import LINE_END
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.syntax.lists import IndexComment, index_comment, lists_in, separator_in
from hlo_lsp.syntax.shape import Shape

_COMMENT_EVERY = 5  # XLA numbers every fifth item.


def narrow_tuple(editor: Editor, whole: Span, shape: Shape, mask: int) -> None:
    """Leave only the elements of `mask` in text that nests as `shape` does."""
    if mask == full(shape):
        return
    checkpoint()
    lists = lists_in(whole)
    pending = [(whole.start, shape, mask)]
    while pending:
        start, shape, mask = pending.pop()
        items = lists.get(start, [])
        if len(items) == len(shape.elements):  # XLA does not check a signature's parameters.
            kept = dict(parts(shape, mask))
            drop_items(editor, start + 1, items, [number in kept for number in range(len(items))])
            for number, bits in kept.items():
                if bits != full(shape.elements[number]):
                    pending.append((items[number].start, shape.elements[number], bits))


def drop_items(editor: Editor, start: int, items: Sequence[Span], keep: Sequence[bool]) -> None:
    """`start` is where the list begins, after its bracket. Comments between the items stay."""
    if all(keep):
        return
    anchor = items[0].anchor
    ends = [start, *(item.end for item in items)]
    comments = [index_comment(Span(anchor, end, item.start)) for end, item in zip(ends, items, strict=False)]
    starts = [(found.whole if found else item).start for found, item in zip(comments, items, strict=True)]
    for is_kept, numbers in groupby(range(len(items)), keep.__getitem__):
        if is_kept:
            continue
        run = list(numbers)
        for number in run:
            editor.replace(Span(anchor, starts[number], items[number].end), "")
        around = range(max(run[0], 1), min(run[-1] + 2, len(items)))
        gaps = [Span(anchor, ends[number], starts[number]) for number in around]
        if len(gaps) > len(run):  # There are items on both sides, so one comma stays.
            gaps.remove(next((gap for gap in gaps if LINE_END.search(gap.text)), gaps[0]))
        for gap in gaps:
            editor.replace(separator_in(gap), "")
    _renumber(editor, items, comments, keep)


def _renumber(
    editor: Editor, items: Sequence[Span], comments: Sequence[IndexComment | None], keep: Sequence[bool]
) -> None:
    """Comments placed as XLA prints them are placed so again. Others stay on their items."""
    numbered = [number for number, comment in enumerate(comments) if comment]
    as_printed = numbered and numbered == list(range(_COMMENT_EVERY, len(items), _COMMENT_EVERY))
    kept = [(item, comment) for item, comment, is_kept in zip(items, comments, keep, strict=True) if is_kept]
    for number, (item, comment) in enumerate(kept):
        wanted = number and not number % _COMMENT_EVERY if as_printed else comment
        if comment and wanted:
            editor.replace(comment.number, str(number))
        elif comment:
            editor.replace(comment.whole, "")
        elif wanted:
            editor.replace(item._replace(end=item.start), f"/*index={number}*/")
