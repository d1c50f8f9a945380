"""The memory report as text, from the records that `--format json` prints."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from hlo_lsp.base.wording import shortened, size_text
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.memory import report as records
from hlo_lsp.ide.memory.words import space_text
from hlo_lsp.ide.python_source import line_text
from hlo_lsp.syntax.shape import index_text

_NUMERIC = ("size", "padded", "share", "line", "buffers", "parameter", "runs")
_PLURALS = {"temporary": "temporaries", "thread-local": "thread-local"}
_WIDTH = 48  # Of a name or an `op_name`.

_Sized = records.LiveBuffer | records.LineGroup | records.Donatable | records.ExplainedCopy
_Row = TypeVar("_Row", bound=_Sized)
_Cells = dict[str, str]  # By heading.


def report_lines(path: str, report: records.MemoryReport, most: int | None) -> list[str]:
    """`most` is the number of rows in each table."""
    lines = [f"{path}: {shortened(report.module)}", *(f"Estimate: {reason}" for reason in report.estimate)]
    for space in report.spaces:
        where = f" in {space_text(space.space)}" if space.space or len(report.spaces) > 1 else ""
        lines += ["", *_summary(report, space, where), *_xla(report, space)]
        lines += _table(f"Live at the peak{where}", space.at_peak, partial(_buffer_cells, space), most)
        if any(group.python for group in space.by_python_line):
            lines += _table("By Python line", space.by_python_line, partial(_line_cells, space), most)
    title = f"Parameters that could be donated, to save up to {size_text(report.donatable_bytes)}"
    lines += _table(title, report.donatable, _donation_cells, most)
    lines += _table("Copies, most bytes moved first", report.copies, _copy_cells, most)
    origins = [buffer.python for space in report.spaces for buffer in space.at_peak[:most]]
    if any(python and python.borrowed for python in origins + [copy.python for copy in report.copies[:most]]):
        lines += ["", "~ marks a line that is borrowed from a neighbouring instruction."]
    return lines


def _summary(report: records.MemoryReport, space: records.SpacePeak, where: str) -> list[str]:
    at = space.peak_instruction
    python = f", from {_python(at.python)}" if at.python else ""
    lines = [
        f"{'Estimated peak' if report.estimate else 'Peak'}{where}: {_exactly(space.peak_bytes)}",
        f"  at {_name(at.name)} on line {at.line}, step {space.peak_step:,} of {report.steps:,}{python}",
        f"  {_split(space.split)}",
    ]
    if space.padded_bytes > space.peak_bytes:
        lines.append(f"  with padding {size_text(space.padded_bytes)}")
    if space.padded_peak_step != space.peak_step:
        padded, step = size_text(space.padded_peak_bytes), space.padded_peak_step
        lines.append(f"  with padding the peak is elsewhere: {padded} at step {step:,}")
    return lines


def _xla(report: records.MemoryReport, space: records.SpacePeak) -> list[str]:
    xla = report.xla
    if isinstance(xla, records.XlaMismatch):
        return [f"Not using {xla.report}: {xla.mismatch}."]
    theirs = next((other for other in xla.spaces if other.space == space.space), None) if xla else None
    if theirs is None:
        return []
    lines = [f"XLA's buffer assignment: {_exactly(theirs.total_bytes)}", f"  {_split(theirs.split)}"]
    reason = "  less than the peak, as XLA can write a result over an operand that nothing else needs"
    return [*lines, reason] if theirs.total_bytes < space.peak_bytes else lines


def _exactly(size: int) -> str:
    return f"{size_text(size)} ({size:,} bytes)" if size >= 1024 else size_text(size)


def _split(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{_plural(kind)} {size_text(size)}" for kind, size in sizes.items())


def _plural(kind: str) -> str:
    return _PLURALS.get(kind, f"{kind}s")


def _table(title: str, rows: Sequence[_Row], cells: Callable[[_Row], _Cells], most: int | None) -> list[str]:
    """A column with nothing in it is left out."""
    if not rows:
        return []
    shown = [{"size": size_text(row.bytes), **cells(row)} for row in rows[:most]]
    headings = [heading for heading in shown[0] if any(row[heading] for row in shown)]
    lines = aligned([headings, *([row[heading] for heading in headings] for row in shown)], _NUMERIC)
    if rest := rows[len(shown) :]:
        lines.append(f"and {len(rest):,} more, of {size_text(sum(row.bytes for row in rest))} together")
    return ["", f"{title}:", *(f"  {line}" for line in lines)]


def _share_cells(peak: records.Peak, row: records.LiveBuffer | records.LineGroup) -> _Cells:
    padded = size_text(row.padded_bytes) if row.padded_bytes > row.bytes else ""
    return {"padded": padded, "share": f"{row.bytes / (peak.peak_bytes or 1):.1%}"}


def _buffer_cells(peak: records.Peak, buffer: records.LiveBuffer) -> _Cells:
    return _share_cells(peak, buffer) | {
        "buffer": _name(buffer.name),
        "line": str(buffer.line),
        "shape": buffer.shape,
        "kind": buffer.kind,
        "steps": "{}-{}".format(*buffer.range),
        "python": _python(buffer.python),
        "op_name": _op_name(buffer.op_name),
    }


def _line_cells(peak: records.Peak, group: records.LineGroup) -> _Cells:
    return _share_cells(peak, group) | {
        "buffers": f"{group.buffers:,}",
        "python": f"({_plural(group.kind)} without a line)" if group.kind else _python(group.python),
        "function": shortened(group.python.function) if group.python else "",
    }


def _donation_cells(parameter: records.Donatable) -> _Cells:
    return {
        "parameter": str(parameter.parameter),
        "name": _name(parameter.name),
        "shape": parameter.shape,
        "for output": index_text(parameter.output),
        "op_name": _op_name(parameter.op_name),
    }


def _copy_cells(copy: records.ExplainedCopy) -> _Cells:
    return {
        "runs": {None: "?", 1: ""}.get(copy.runs, f"{copy.runs or 0:,}"),
        "copy": _name(copy.name),
        "line": str(copy.line),
        "python": _python(copy.python),
        "why": copy.reason,
    }


def _name(name: str) -> str:
    """Leaves out the computation, which the line number gives."""
    return shortened(name.rpartition("/")[2].removesuffix("{}"), _WIDTH)


def _python(python: records.PythonLine | None) -> str:
    borrowed = isinstance(python, records.PythonOrigin) and python.borrowed
    return "~" * borrowed + line_text(python.file, python.line) if python else ""


def _op_name(name: str) -> str:
    return name if len(name) <= _WIDTH else f"…{name[1 - _WIDTH :]}"
