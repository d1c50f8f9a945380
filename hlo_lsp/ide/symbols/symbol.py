"""Modules, computations and instructions, as outlines and searches list them."""

from collections.abc import Sequence
from functools import lru_cache

from hlo_lsp.base.text import Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide.navigation.names import name_range
from hlo_lsp.ir.nodes import Computation, ImplicitInstruction, Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.offsets import line_range
from hlo_lsp.syntax.shape import Shape

_KINDS = {
    "parameter": "Field",
    "constant": "Constant",
    **dict.fromkeys(opcodes_with(Trait.PASSES_OPERANDS), "Method"),
}


class Symbol(NamedTuple):
    name: str  # Never empty.
    kind: str  # The nearest of the kinds that editors have icons for.
    detail: str
    whole: Range
    name_range: Range  # Inside `whole`.
    children: Sequence["Symbol"] = ()


@lru_cache(maxsize=1024)
def shape_label(shape: Shape | None) -> str:
    """Short, and without layouts."""
    if shape and len(shape.elements) > 4:
        return f"tuple of {len(shape.elements):,}"
    return shortened(str(shape.bare), 60) if shape else ""


def instruction_label(instruction: Instruction) -> str:
    opcode = instruction.parts.opcode.text if instruction.wrapped else instruction.opcode
    return f"{shape_label(instruction.shape)} {opcode}".strip()


def instruction_symbol(instruction: Instruction) -> Symbol:
    detail = ("ROOT " if instruction.is_root else "") + instruction_label(instruction)
    kind = _KINDS.get(instruction.opcode, "Variable")
    return Symbol(instruction.name, kind, detail, line_range(instruction.whole), name_range(instruction))


def computation_symbol(computation: Computation, children: Sequence[Symbol] = ()) -> Symbol:
    name, whole = name_range(computation), computation_range(computation)
    label = "ENTRY, " if computation is computation.module.entry else ""
    label += counted(len(computation.instructions), "instruction")
    return Symbol(computation.name or "(unnamed)", "Function", label, whole, name, children)


def module_symbol(module: Module, children: Sequence[Symbol]) -> Symbol:
    edges = [child.whole for child in children] + ([module.header.whole.range] if module.header else [])
    whole = Range(min(edge.start for edge in edges), max(edge.end for edge in edges))
    name = module.header.name_span.range if module.header else Range(whole.start, whole.start)
    label = counted(len(module.computations), "computation")
    return Symbol(module.name or "(unnamed)", "Module", label, whole, name, children)


def computation_range(computation: Computation) -> Range:
    """One that is never closed ends with its last instruction."""
    instructions = computation.instructions
    first = computation.opening or next(i for i in instructions if not isinstance(i, ImplicitInstruction))
    last = computation.closing or (instructions[-1] if instructions else first)
    return Range(line_range(first.whole).start, line_range(last.whole).end)
