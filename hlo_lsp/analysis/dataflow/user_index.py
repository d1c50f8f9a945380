"""Finds the users of one element of a wide tuple, and one operand in a long list, in constant time."""

from collections.abc import Sequence
from functools import cache

from hlo_lsp.base.grouping import grouped
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

_FEW = 8  # Shorter lists are searched, not indexed.


class UserIndex:
    def __init__(self) -> None:
        self._by_element, self._numbers = cache(_users_by_element), cache(_numbers_by_operand)

    def of(self, instruction: Instruction, index: Index) -> list[Instruction]:
        """The users. For a wide tuple, most of those that take another element are left out."""
        if not index or len(instruction.users) <= _FEW:
            return instruction.users
        by_element = self._by_element(instruction)
        return by_element.get(index[0], []) + by_element.get(-1, [])

    def operand_numbers(self, user: Instruction, operand: Instruction) -> Sequence[int]:
        """`user` must have the operand."""
        operands = user.operands
        if len(operands) <= 2:
            return (1,) if operands[0] is not operand else (0, 1) if operands[1:] == [operand] else (0,)
        if len(operands) > _FEW:
            return self._numbers(user).get(operand, [])
        if operands.count(operand) == 1:
            return [operands.index(operand)]
        return [number for number, other in enumerate(operands) if other is operand]


def _users_by_element(holder: Instruction) -> dict[int, list[Instruction]]:
    root = holder.computation.root
    return grouped(
        holder.users, lambda u: u.number if u.kind == "get-tuple-element" and u is not root else -1
    )


def _numbers_by_operand(user: Instruction) -> dict[Instruction, list[int]]:
    return grouped(range(len(user.operands)), user.operands.__getitem__)
