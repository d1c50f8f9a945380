"""The cycles that a TPU's compiler expects a fusion to take. It writes them only after code generation."""

import re

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import backend_config
from hlo_lsp.ir.nodes import Instruction, Module

_CYCLES = re.compile(r'"estimated_cycles"\s*+:\s*+"?([0-9]{1,18})(?![0-9])')

Key = tuple[str, str]


def cycles_key(instruction: Instruction) -> Key:
    """With the shape, so that a file left from another run, or an edited line, gets no figure."""
    return instruction.name, str(instruction.shape and instruction.shape.bare)


def own_cycles(instruction: Instruction) -> int | None:
    """The compiler writes 0, or the largest 64-bit number, where it has no estimate."""
    found = _CYCLES.search(backend_config(instruction))
    return (int(found[1]) or None) if found else None


def cycles_in(module: Module) -> dict[Key, int]:
    return {
        cycles_key(instruction): cycles
        for computation in paced(module.computations)
        for instruction in computation.instructions
        if (cycles := own_cycles(instruction))
    }
