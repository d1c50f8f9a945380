"""Where an instruction comes from: its Python line, its scope in the model, and its phase."""

from collections.abc import Callable
from functools import lru_cache

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.scopes import Phase, Scopes
from hlo_lsp.base.records import Record
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.source_map import StackFrame
from hlo_lsp.reports.blocks import Column, Row

_BORROWED = "~ marks a line that is borrowed from a neighbouring instruction."


class PythonLine(Record):
    file: str
    line: int
    function: str
    borrowed: bool  # The instruction has no line of its own, and this is a neighbour's.


class Provenance(NamedTuple):
    scope: str
    phase: Phase
    python: PythonLine | None


class Provenances:
    """Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._attribution, self._scopes = module.derived(Attribution), module.derived(Scopes)
        self._known: dict[tuple[Origin, Computation], Provenance] = {}

    def of(self, instruction: Instruction) -> Provenance:
        origin = self._attribution.of(instruction)
        key = origin, instruction.computation
        found = self._known.get(key)
        if found is None:
            scope = self._scopes.of(instruction, origin.op_name)
            found = self._known[key] = Provenance(*scope, python_line(origin))
        return found


def python_line(origin: Origin) -> PythonLine | None:
    return _python_line(origin.frame, origin.lender is not None) if origin.frame else None


@lru_cache(maxsize=4096)
def _python_line(frame: StackFrame, borrowed: bool) -> PythonLine:
    return PythonLine(frame.file, frame.line, frame.function, borrowed)


def line_text(path: str, line: int) -> str:
    """`model.py:12`"""
    file = shortened(path.replace("\\", "/").rpartition("/")[2])
    return f"{file}:{line}" if line else file


def python_text(python: PythonLine | None) -> str:
    """`model.py:12`, after a `~` if the line is borrowed."""
    if python is None:
        return ""
    text = line_text(python.file, python.line)
    return f"~{text}" if python.borrowed else text


def python_column(
    python: Callable[[Row], PythonLine | None], without: Callable[[Row], str] = lambda _: ""
) -> Column[Row]:
    """`without` gives the cell of a row that has no line."""

    def footnote(row: Row) -> str:
        line = python(row)
        return _BORROWED if line and line.borrowed else ""

    return Column("python", lambda row: python_text(python(row)) or without(row), footnote=footnote)


def function_column(python: Callable[[Row], PythonLine | None]) -> Column[Row]:
    return Column("function", lambda row: shortened(line.function, 48) if (line := python(row)) else "")
