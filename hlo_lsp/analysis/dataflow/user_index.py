"""Finds the users of one element of a wide tuple, and one operand in a long list, in constant time."""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

_FEW = 8  # Shorter lists are searched, not indexed.


class UserIndex:
    def __init__(self) -> None:
        self._element_users: dict[Instruction, dict[int, list[Instruction]]] = {}
        self._operand_numbers: dict[Instruction, dict[Instruction, list[int]]] = {}

    def of(self, instruction: Instruction, index: Index) -> list[Instruction]:
        """The users. For a wide tuple, most of those that take another element are left out."""
        if not index or len(instruction.users) <= _FEW:
            return instruction.users
        by_element = self._element_users.get(instruction)
        if by_element is None:
            by_element, root = {-1: []}, instruction.computation.root
            for user in paced(instruction.users):
                takes_one = user.kind == "get-tuple-element" and user is not root
                by_element.setdefault(user.number if takes_one else -1, []).append(user)
            self._element_users[instruction] = by_element
        return by_element.get(index[0], []) + by_element[-1]

    def operand_numbers(self, user: Instruction, operand: Instruction) -> list[int]:
        operands = user.operands
        if len(operands) <= _FEW:
            if operands.count(operand) == 1:
                return [operands.index(operand)]
            return [number for number, other in enumerate(operands) if other is operand]
        numbers = self._operand_numbers.get(user)
        if numbers is None:
            numbers = {}
            for number, other in enumerate(user.operands):
                numbers.setdefault(other, []).append(number)
            self._operand_numbers[user] = numbers
        return numbers.get(operand, [])
