"""The value that a quick fix gives a missing attribute: the one that the shapes imply, if they imply one."""

from hlo_lsp.ir.attribute_table import Attribute
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Shape, index_text


def likely_value(instruction: Instruction, attribute: Attribute) -> str:
    result = instruction.declared
    operand = instruction.operands[0].shape if instruction.operands else None
    implied = result and operand and _implied(instruction.opcode, attribute.name, result, operand)
    return implied or attribute.kind.example


def _implied(opcode: str, name: str, result: Shape, operand: Shape) -> str | None:
    if name == "index":
        return next((str(n) for n, e in enumerate(operand.elements) if e.bare is result.bare), None)
    if name == "dynamic_slice_sizes":
        return index_text(result.dims)
    if name == "slice":
        return "{" + ", ".join(f"[0:{size}]" for size in result.dims) + "}"
    sizes = list(zip(operand.dims, result.dims, strict=False))
    if name == "padding":
        return "x".join(f"0_{after - before}" for before, after in sizes)
    if name != "dimensions":
        return None
    if opcode == "transpose":
        return index_text(_matching(result.dims, operand.dims))
    if opcode == "reduce":
        kept = set(_matching((result.elements[0] if result.elements else result).dims, operand.dims))
        return index_text(tuple(n for n in range(operand.rank) if n not in kept))
    changed = tuple(n for n, (before, after) in enumerate(sizes) if before != after)
    return index_text(changed[:1] or (max(operand.rank - 1, 0),))


def _matching(sizes: tuple[int, ...], among: tuple[int, ...]) -> tuple[int, ...]:
    """For each of `sizes`, the first dimension of that size that is not yet taken."""
    free: dict[int, list[int]] = {}
    for number in reversed(range(len(among))):
        free.setdefault(among[number], []).append(number)
    return tuple(free[size].pop() for size in sizes if free.get(size))
