"""The memory report's tables, as cells of text that a terminal or a notebook lays out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from hlo_lsp.base.wording import shortened, size_text
from hlo_lsp.ide.memory.records import (
    Donatable,
    ExplainedCopy,
    LineGroup,
    LiveBuffer,
    MemoryReport,
    PaddedPeak,
    Padding,
    ScopeGroup,
)
from hlo_lsp.ide.memory.report import moved_bytes
from hlo_lsp.ide.memory.words import plural, python_line_text, short_name
from hlo_lsp.syntax.shape import index_text

NUMERIC = frozenset({"size", "share", "saved", "wasted", "line", "buffers", "parameter", "runs"})
REASON = "why"  # The heading of a column of sentences, which comes last.
BORROWED = "~ marks a line that is borrowed from a neighbouring instruction."

_USUAL_ROWS, _FEW_ROWS = 5, 2
_WORTH_A_ROW = 0.01  # Of the peak. By default, less padding or donation than this is not listed.
_TRANSFER = "memory-space"

_Row = TypeVar("_Row")
_Cells = dict[str, str]  # By heading.


class Table(NamedTuple):
    title: str
    rows: list[tuple[str, ...]]  # The headings first.
    rest: str  # What the rows leave out.


def tables(report: MemoryReport, peak: PaddedPeak, most: int | None = None) -> list[Table]:
    """`most` is the number of rows in each, and 0 means all. Without it, they are cut to fit a screen."""
    usual, few = (_USUAL_ROWS, _FEW_ROWS) if most is None else (most, most)
    least = peak.bytes * _WORTH_A_ROW if most is None else 0
    found = [_table("Live at the peak", peak.buffers, partial(_buffer_cells, peak), _padded, usual)]
    if any(group.scope or group.phase != "other" for group in peak.by_scope):
        found.append(_table("By scope and phase", peak.by_scope, partial(_scope_cells, peak), _padded, usual))
    if any(group.python for group in peak.by_python_line):
        found.append(
            _table("By Python line", peak.by_python_line, partial(_line_cells, peak), _padded, usual)
        )
    if peak.bytes - peak.data_bytes >= least:
        found.append(_table("Worst padding", peak.padding, _padding_cells, lambda row: row.wasted_bytes, few))
    if report.donatable_bytes >= least:
        title = f"Parameters that could be donated, to save up to {size_text(report.donatable_bytes)}"
        found.append(_table(title, report.donatable, _donation_cells, lambda row: row.bytes, few))
    copies = [copy for copy in report.copies if copy.why != _TRANSFER]
    found.append(_table("Copies, most bytes moved first", copies, _copy_cells, moved_bytes, few))
    if most is not None:
        found.append(_table("Transfers between spaces", transfers(report), _copy_cells, moved_bytes, most))
    return [table for table in found if table.rows]


def transfers(report: MemoryReport) -> list[ExplainedCopy]:
    return [copy for copy in report.copies if copy.why == _TRANSFER]


def has_borrowed_lines(shown: list[Table]) -> bool:
    columns = (column for table in shown for column in zip(*table.rows, strict=True))
    return any("~" in cell for column in columns if column[0] == "python" for cell in column)


def _table(
    title: str, rows: Sequence[_Row], cells: Callable[[_Row], _Cells], size: Callable[[_Row], int], most: int
) -> Table:
    """A column with nothing in it is left out."""
    shown = [cells(row) for row in rows[: most or None]]
    if not shown:
        return Table(title, [], "")
    headings = tuple(heading for heading in shown[0] if any(row[heading] for row in shown))
    rest = rows[len(shown) :]
    more = f"and {len(rest):,} more, of {size_text(sum(map(size, rest)))} together" if rest else ""
    return Table(title, [headings, *(tuple(row[heading] for heading in headings) for row in shown)], more)


def _padded(row: LiveBuffer | LineGroup | ScopeGroup) -> int:
    return row.padded_bytes


def _share_cells(peak: PaddedPeak, row: LiveBuffer | LineGroup | ScopeGroup) -> _Cells:
    return {"size": size_text(row.padded_bytes), "share": f"{row.padded_bytes / (peak.bytes or 1):.1%}"}


def _buffer_cells(peak: PaddedPeak, buffer: LiveBuffer) -> _Cells:
    growth = buffer.padded_bytes / (buffer.bytes or 1)
    notes = {
        buffer.kind.value: buffer.kind != "temporary",
        "saved": buffer.saved_for_backward,
        "stacked": buffer.written_by,
        f"padded {f'{growth:,.1f}'.removesuffix('.0')}x": growth >= 1.05,
    }
    named = buffer.written_by or buffer
    operation = buffer.op_name if buffer.kind == "parameter" else buffer.op_name.rpartition("/")[2]
    return _share_cells(peak, buffer) | {
        "buffer": short_name(named.name),
        "line": str(named.line),
        "shape": buffer.shape.partition("{")[0],
        "python": python_line_text(buffer.python),
        "operation": _tail(operation, 24),
        "notes": ", ".join(note for note, applies in notes.items() if applies),
    }


def _scope_cells(peak: PaddedPeak, group: ScopeGroup) -> _Cells:
    return _share_cells(peak, group) | {
        "buffers": f"{group.buffers:,}",
        "scope": f"({plural(group.kind)})" if group.kind else _tail(group.scope, 72) or "(no scope)",
        "phase": "" if group.kind else group.phase,
        "saved": size_text(group.saved_bytes) if group.saved_bytes else "",
    }


def _line_cells(peak: PaddedPeak, group: LineGroup) -> _Cells:
    python = python_line_text(group.python)
    if group.borrowed_bytes > group.padded_bytes / 2:
        python = f"~{python}"
    return _share_cells(peak, group) | {
        "buffers": f"{group.buffers:,}",
        "python": f"({plural(group.kind)} without a line)" if group.kind else python,
        "function": shortened(group.python.function) if group.python else "",
    }


def _padding_cells(padding: Padding) -> _Cells:
    return {
        "wasted": size_text(padding.wasted_bytes),
        "buffers": f"{padding.buffers:,}",
        "shape": padding.shape,
        "first": short_name(padding.name),
        "line": str(padding.line),
        REASON: f"{padding.reason[:1].upper()}{padding.reason[1:]}.",
    }


def _donation_cells(parameter: Donatable) -> _Cells:
    return {
        "size": size_text(parameter.bytes),
        "parameter": str(parameter.parameter),
        "name": short_name(parameter.name),
        "shape": parameter.shape.partition("{")[0],
        "for output": index_text(parameter.output),
        "op_name": _tail(parameter.op_name, 48),
    }


def _copy_cells(copy: ExplainedCopy) -> _Cells:
    return {
        "size": size_text(copy.bytes),
        "runs": {None: "?", 1: ""}.get(copy.runs, f"{copy.runs or 0:,}"),
        "copy": short_name(copy.name),
        "line": str(copy.line),
        "python": python_line_text(copy.python),
        REASON: copy.reason,
    }


def _tail(text: str, width: int) -> str:
    """The end of a path says most."""
    return text if len(text) <= width else f"…{text[1 - width :]}"
