"""Where an instruction is: in the HLO, in the model, and in the Python source."""

from typing import NamedTuple

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.scopes import Phase, Scopes
from hlo_lsp.ide.cost.records import PythonLine
from hlo_lsp.ir.nodes import Computation, ImplicitInstruction, Instruction, Module
from hlo_lsp.ir.source_map import StackFrame


class Source(NamedTuple):
    scope: str
    phase: Phase
    frame: StackFrame | None
    borrowed: bool

    @property
    def python(self) -> PythonLine | None:
        frame = self.frame
        return PythonLine(frame.file, frame.line, frame.function, self.borrowed) if frame else None


def full_name(instruction: Instruction) -> str:
    """What an async shorthand wraps has no name in the text, and goes by that of its start."""
    written = instruction.host if isinstance(instruction, ImplicitInstruction) else instruction
    return f"{written.computation.name}/{written.name}"


class Sources:
    """Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._attribution, self._scopes = module.derived(Attribution), module.derived(Scopes)
        self._known: dict[tuple[Origin, Computation], Source] = {}

    def of(self, instruction: Instruction) -> Source:
        origin = self._attribution.of(instruction)
        key = origin, instruction.computation
        source = self._known.get(key)
        if source is None:
            scope = self._scopes.of(instruction, origin.op_name)
            source = self._known[key] = Source(*scope, origin.frame, origin.lender is not None)
        return source
