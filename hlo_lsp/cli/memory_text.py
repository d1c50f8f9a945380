"""The memory report as text, from the data that `--format json` prints."""

from collections.abc import Callable

from hlo_lsp.base.wording import shortened, size_text
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.memory.report import Data
from hlo_lsp.ide.memory.words import space_text
from hlo_lsp.ide.python_source import line_text
from hlo_lsp.syntax.shape import index_text

_NUMERIC = ("size", "padded", "share", "line", "buffers", "parameter", "runs")
_PLURALS = {"temporary": "temporaries", "thread-local": "thread-local"}
_OP_NAME_WIDTH = 48
_NAME_WIDTH = 48

_Columns = dict[str, Callable[[Data], str]]


def report_lines(data: Data, most: int | None) -> list[str]:
    """`most` is the number of rows in each table."""
    lines = [f"{data['path']}: {shortened(data['module'])}"]
    lines += [f"Estimate: {reason}" for reason in data["estimate"]]
    for space in data["spaces"]:
        where = f" in {space_text(space['space'])}" if space["space"] or len(data["spaces"]) > 1 else ""
        lines += ["", *_summary(data, space, where), *_xla(data["xla"], space)]
        lines += _table(f"Live at the peak{where}", space["at_peak"], _buffer_columns(space), most)
        if any(group["python"] for group in space["by_python_line"]):
            lines += _table("By Python line", space["by_python_line"], _line_columns(space), most)
    title = f"Parameters that could be donated, to save up to {size_text(data['donatable_bytes'])}"
    lines += _table(title, data["donatable"], _DONATION_COLUMNS, most)
    lines += _table("Copies, most bytes moved first", data["copies"], _COPY_COLUMNS, most)
    shown = [row for space in data["spaces"] for row in space["at_peak"][:most]] + data["copies"][:most]
    if any(row["python"] and row["python"]["borrowed"] for row in shown):
        lines += ["", "~ marks a line that is borrowed from a neighbouring instruction."]
    return lines


def _summary(data: Data, space: Data, where: str) -> list[str]:
    at, peak = space["peak_instruction"], space["peak_bytes"]
    python = f", from {_python(at)}" if at["python"] else ""
    lines = [
        f"{'Estimated peak' if data['estimate'] else 'Peak'}{where}: {_exactly(peak)}",
        f"  at {_name(at)} on line {at['line']}, step {space['peak_step']:,} of {data['steps']:,}{python}",
        f"  {_split(space['split'])}",
    ]
    if space["padded_bytes"] > peak:
        lines.append(f"  with padding {size_text(space['padded_bytes'])}")
    if space["padded_peak_step"] != space["peak_step"]:
        padded, step = size_text(space["padded_peak_bytes"]), space["padded_peak_step"]
        lines.append(f"  with padding the peak is elsewhere: {padded} at step {step:,}")
    return lines


def _xla(xla: Data | None, space: Data) -> list[str]:
    if xla is None:
        return []
    if "mismatch" in xla:
        return [f"Not using {xla['report']}: {xla['mismatch']}."]
    theirs = next((other for other in xla["spaces"] if other["space"] == space["space"]), None)
    if theirs is None:
        return []
    lines = [f"XLA's buffer assignment: {_exactly(theirs['total_bytes'])}", f"  {_split(theirs['split'])}"]
    if theirs["total_bytes"] < space["peak_bytes"]:
        lines.append(
            "  less than the peak, as XLA can write a result over an operand that nothing else needs"
        )
    return lines


def _exactly(size: int) -> str:
    return f"{size_text(size)} ({size:,} bytes)" if size >= 1024 else size_text(size)


def _split(sizes: dict[str, int]) -> str:
    return ", ".join(f"{_plural(kind)} {size_text(size)}" for kind, size in sizes.items())


def _plural(kind: str) -> str:
    return _PLURALS.get(kind, f"{kind}s")


def _table(title: str, rows: list[Data], columns: _Columns, most: int | None) -> list[str]:
    """A column with nothing in it is left out."""
    if not rows:
        return []
    shown, rest = rows[:most], rows[most:] if most else []
    filled = [[heading, *map(cell, shown)] for heading, cell in columns.items()]
    lines = aligned(list(zip(*(column for column in filled if any(column[1:])), strict=True)), _NUMERIC)
    if rest:
        lines.append(f"and {len(rest):,} more, of {size_text(sum(row['bytes'] for row in rest))} together")
    return ["", f"{title}:", *(f"  {line}" for line in lines)]


def _size_columns(space: Data) -> _Columns:
    return {
        "size": _size,
        "padded": lambda row: size_text(row["padded_bytes"]) if row["padded_bytes"] > row["bytes"] else "",
        "share": lambda row: f"{row['bytes'] / (space['peak_bytes'] or 1):.1%}",
    }


def _buffer_columns(space: Data) -> _Columns:
    return {
        **_size_columns(space),
        "buffer": _name,
        "line": _line,
        "shape": lambda row: row["shape"],
        "kind": lambda row: row["kind"],
        "steps": lambda row: "{}-{}".format(*row["range"]),
        "python": _python,
        "op_name": _op_name,
    }


def _line_columns(space: Data) -> _Columns:
    return {
        **_size_columns(space),
        "buffers": lambda group: f"{group['buffers']:,}",
        "python": lambda group: _python(group) or f"({_plural(group['kind'])} without a line)",
        "function": lambda group: shortened(group["python"]["function"]) if group["python"] else "",
    }


def _size(row: Data) -> str:
    return size_text(row["bytes"])


def _line(row: Data) -> str:
    return str(row["line"])


def _name(row: Data) -> str:
    """Without its computation, which the line gives."""
    return shortened(row["name"].rpartition("/")[2].removesuffix("{}"), _NAME_WIDTH)


def _python(row: Data) -> str:
    python = row["python"]
    return "~" * python.get("borrowed", False) + line_text(python["file"], python["line"]) if python else ""


def _op_name(row: Data) -> str:
    name: str = row["op_name"]
    return name if len(name) <= _OP_NAME_WIDTH else f"…{name[1 - _OP_NAME_WIDTH :]}"


_DONATION_COLUMNS: _Columns = {
    "size": _size,
    "parameter": lambda row: str(row["parameter"]),
    "name": _name,
    "shape": lambda row: row["shape"],
    "for output": lambda row: index_text(row["output"]),
    "op_name": _op_name,
}
_COPY_COLUMNS: _Columns = {
    "size": _size,
    "runs": lambda row: {None: "?", 1: ""}.get(row["runs"], f"{row['runs'] or 0:,}"),
    "copy": _name,
    "line": _line,
    "python": _python,
    "why": lambda row: row["reason"],
}
