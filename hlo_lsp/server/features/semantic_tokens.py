"""Semantic tokens: of a range, of the whole document, or as a change to the last answer."""

from collections.abc import Sequence
from itertools import accumulate, compress, count
from operator import ne, sub
from weakref import WeakKeyDictionary

from lsprotocol import types

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.semantic_tokens import FLAGS, KINDS, WIDTH, Run, Tokenizer
from hlo_lsp.ir.document import Document
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_LEGEND = types.SemanticTokensLegend(list(KINDS), list(FLAGS))


class _Rows(NamedTuple):
    steps: list[int]  # How many lines each run lies below the one before.
    runs: list[Run]


def register(server: Server) -> None:
    last_answers: WeakKeyDictionary[Document, tuple[Tokenizer, str, _Rows | None]] = WeakKeyDictionary()
    numbers = count()

    @server.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
    @server.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND)
    def whole(view: View, params: types.SemanticTokensParams | types.SemanticTokensDeltaParams) -> Json:
        previous_id = getattr(params, "previous_result_id", None)
        tokenizer, sent_id, sent = last_answers.setdefault(view.document, (Tokenizer(), "", None))
        result_id, rows = str(next(numbers)), _rows(view, tokenizer, 0, len(view.document.lines))
        answer = {"edits": _edits(sent, rows)} if sent and sent_id == previous_id else {"data": _data(*rows)}
        last_answers[view.document] = tokenizer, result_id, rows
        return {"resultId": result_id, **answer}

    @server.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
    def in_range(view: View, params: types.SemanticTokensRangeParams) -> Json:
        start, end = view.range(params.range)
        last_line = end.line - (end.line > start.line and not end.column)
        return {"data": _data(*_rows(view, Tokenizer(), start.line, last_line))}


def _rows(view: View, tokenizer: Tokenizer, first_line: int, last_line: int) -> _Rows:
    lines, runs = tokenizer.runs(view.document, first_line, last_line)
    text = view.document.lines
    if not all(map(str.isascii, text[first_line : last_line + 1])):
        runs = [
            run if text[line].isascii() else _recounted(view, line, run)
            for line, run in zip(paced(lines), runs, strict=True)
        ]
    return _Rows(list(map(sub, lines, [0, *lines])), runs)


def _recounted(view: View, line: int, run: Run) -> Run:
    """In the client's encoding. Names are ASCII, so their lengths stay."""
    columns = list(accumulate(run[::WIDTH]))
    if view.character(line, columns[-1]) == columns[-1]:
        return run
    columns = [view.character(line, column) for column in paced(columns)]
    recounted = list(run)
    recounted[::WIDTH] = map(sub, columns, [0, *columns])
    return tuple(recounted)


def _data(steps: list[int], runs: list[Run]) -> list[int]:
    """Each token gains a first number: how many lines down it is."""
    flat: list[int] = []
    downs: list[int] = []
    for step, run in zip(paced(steps), runs, strict=True):
        flat += run
        downs.append(step)
        downs += (0,) * (len(run) // WIDTH - 1)
    data = [0] * (len(flat) + len(downs))
    data[:: WIDTH + 1] = downs
    for number in range(WIDTH):
        data[number + 1 :: WIDTH + 1] = flat[number::WIDTH]
    return data


def _edits(old: _Rows, new: _Rows) -> list[Json]:
    """One edit, which replaces the lines between those that are alike at both ends."""
    shorter = min(len(old.runs), len(new.runs))
    head = min(_alike(old.steps, new.steps), _alike(old.runs, new.runs))
    tail = min(
        _alike(old.steps[::-1], new.steps[::-1]), _alike(old.runs[::-1], new.runs[::-1]), shorter - head
    )
    removed, added = old.runs[head : len(old.runs) - tail], slice(head, len(new.runs) - tail)
    data = _data(new.steps[added], new.runs[added])
    edit = {"start": _size(old.runs[:head]), "deleteCount": _size(removed), "data": data}
    return [edit] if removed or data else []


def _alike(first: Sequence[object], second: Sequence[object]) -> int:
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


def _size(runs: list[Run]) -> int:
    return sum(map(len, runs)) // WIDTH * (WIDTH + 1)
