"""Which integer arguments are used as indices, and how large they may be."""

from collections.abc import Iterator

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.attributes import integers
from hlo_lsp.ir.element_types import INTEGERS
from hlo_lsp.ir.handoffs import Edge, Handoffs
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Index

_HANDOFFS = Handoffs(*Edge)
_READS_PART = opcodes_with(Trait.READS_PART)

_Leaf = tuple[Instruction, Index]


def index_bounds(module: Module) -> dict[_Leaf, int]:
    """For each integer that an index is made from, a number that it must stay below."""
    uses = [use for instruction in module.instructions() for use in _uses(instruction)]
    bounds: dict[_Leaf, int] = {}
    for operand, bound in sorted(uses, key=lambda use: use[1]):  # So the tightest bound gets there first.
        pending: list[_Leaf] = [(operand, ())]
        while pending:
            checkpoint()
            if (leaf := pending.pop()) not in bounds:
                bounds[leaf] = max(bound, 1)
                pending += _sources(*leaf)
    return bounds


def _dims(instruction: Instruction) -> tuple[int, ...]:
    return instruction.shape.dims if instruction.shape else ()


def _starts(
    starts: list[Instruction], whole: Instruction, window: Instruction
) -> Iterator[tuple[Instruction, int]]:
    for start, size, part in zip(starts, _dims(whole), _dims(window), strict=False):
        yield start, size - part + 1


def _uses(user: Instruction) -> Iterator[tuple[Instruction, int]]:
    operands = user.operands
    if user.kind == "conditional":
        yield operands[0], len(user.callees)
    elif user.kind == "dynamic-slice":
        yield from _starts(operands[1:], operands[0], user)
    elif user.kind == "dynamic-update-slice":
        yield from _starts(operands[2:], operands[0], operands[1])
    elif user.kind == "gather":
        for dimension in integers(user, "start_index_map"):
            yield operands[1], _dims(operands[0])[dimension] - integers(user, "slice_sizes")[dimension] + 1
    elif user.kind == "scatter":
        dims, single = (
            _dims(operands[0]),
            integers(user, "inserted_window_dims") + integers(user, "input_batching_dims"),
        )
        windowed = (each for each in range(len(dims)) if each not in single)
        sizes = dict(
            zip(
                windowed, (_dims(operands[-1])[n] for n in integers(user, "update_window_dims")), strict=False
            )
        )
        for dimension in integers(user, "scatter_dims_to_operand_dims"):
            yield operands[len(operands) // 2], dims[dimension] - sizes.get(dimension, 1) + 1


def _sources(instruction: Instruction, index: Index) -> list[_Leaf]:
    home = instruction.computation
    if instruction.kind == "parameter":
        slots = [
            (caller, n)
            for caller in home.callers
            for n, callee in enumerate(caller.callees)
            if callee is home
        ]
        found = [
            each for caller, n in slots for each in _HANDOFFS.passed(caller, n, instruction.number, index)
        ]
    else:
        found = _HANDOFFS.sources(instruction, index, instruction.callees)
    operands = instruction.operands[:1] if instruction.kind in _READS_PART else instruction.operands
    return [(each.instruction, each.path) for each in found] or [
        (each, ()) for each in operands if each.shape and each.shape.element_type in INTEGERS
    ]
