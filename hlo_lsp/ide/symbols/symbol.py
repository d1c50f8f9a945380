"""Modules, computations and instructions, as outlines and searches list them."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.base.text import Range
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide.navigation.names import name_range
from hlo_lsp.ir.nodes import Computation, ImplicitInstruction, Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.offsets import line_range
from hlo_lsp.syntax.shape import Shape


class SymbolKind(Enum):
    MODULE = auto()
    COMPUTATION = auto()
    PARAMETER = auto()
    CONSTANT = auto()
    CALLER = auto()
    INSTRUCTION = auto()


_KINDS = {
    "parameter": SymbolKind.PARAMETER,
    "constant": SymbolKind.CONSTANT,
    **dict.fromkeys(opcodes_with(Trait.PASSES_OPERANDS), SymbolKind.CALLER),
}


class Symbol(NamedTuple):
    name: str  # Never empty.
    kind: SymbolKind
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
    detail = "ROOT " * instruction.is_root + instruction_label(instruction)
    kind = _KINDS.get(instruction.opcode, SymbolKind.INSTRUCTION)
    return Symbol(instruction.name, kind, detail, line_range(instruction.whole), name_range(instruction))


def computation_label(computation: Computation) -> str:
    entry = "ENTRY, " if computation is computation.module.entry else ""
    return entry + counted(len(computation.instructions), "instruction")


def computation_symbol(computation: Computation, children: Sequence[Symbol] = ()) -> Symbol:
    name, whole = name_range(computation), computation_range(computation)
    label = computation_label(computation)
    return Symbol(computation.name or "(unnamed)", SymbolKind.COMPUTATION, label, whole, name, children)


def module_symbol(module: Module, children: Sequence[Symbol]) -> Symbol:
    edges = [child.whole for child in children] + ([module.header.whole.range] if module.header else [])
    whole = Range(min(edge.start for edge in edges), max(edge.end for edge in edges))
    name = module.header.name_span.range if module.header else Range(whole.start, whole.start)
    label = counted(len(module.computations), "computation")
    return Symbol(module.name or "(unnamed)", SymbolKind.MODULE, label, whole, name, children)


def computation_range(computation: Computation) -> Range:
    """One that is never closed ends with its last instruction."""
    instructions = computation.instructions
    first = computation.opening or next(i for i in instructions if not isinstance(i, ImplicitInstruction))
    last = computation.closing or (instructions[-1] if instructions else first)
    return Range(line_range(first.whole).start, line_range(last.whole).end)
