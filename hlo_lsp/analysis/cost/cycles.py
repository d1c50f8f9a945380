"""The cycles that a TPU's compiler expects a fusion to take. It writes them only after code generation."""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.values.backend_config import integer_of

Key = tuple[str, str]


def cycles_key(instruction: Instruction) -> Key:
    """With the shape, so that a file left from another run, or an edited line, gets no figure."""
    return instruction.name, str(instruction.shape and instruction.shape.bare)


def own_cycles(instruction: Instruction) -> int | None:
    """The compiler writes 0, or the largest 64-bit number, where it has no estimate."""
    cycles = integer_of(config_of(instruction).find("estimated_cycles"))
    return cycles if cycles and cycles > 0 else None


def cycles_in(module: Module) -> dict[Key, int]:
    return {
        cycles_key(instruction): cycles
        for computation in paced(module.computations)
        for instruction in computation.instructions
        if (cycles := own_cycles(instruction))
    }
