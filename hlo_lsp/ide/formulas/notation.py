"""The names and variables that one instruction's formula is written with."""

from collections.abc import Iterable, Sequence
from string import ascii_letters

from hlo_lsp.ide.formulas.terms import Term
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Family
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.lexis import decimal
from hlo_lsp.syntax.literal_values import literal_words

_LONGEST_NAME = 60
_SAID_BY_NAME = opcodes_with(Family.ELEMENTWISE) - {"compare"}


def _name(instruction: Instruction | None, otherwise: str) -> str:
    if instruction and not instruction.anonymous and len(instruction.name) <= _LONGEST_NAME:
        return instruction.name
    return otherwise


class Notation:
    def __init__(
        self, instruction: Instruction, result: Instruction | None, inputs: Sequence[Instruction]
    ) -> None:
        """`instruction` has passed the verifier. An asynchronous one's result and inputs are outside it."""
        self.instruction, self._inputs = instruction, inputs
        self.result = _name(result, "result")
        self.operands = [_name(each, f"operand{number}") for number, each in enumerate(inputs)]
        self._taken = {self.result, *self.operands}

    def scalar(self, operand: int) -> Term:
        """A constant's value, or else the operand's name."""
        given = self._inputs[operand]
        words = literal_words(given.literal) if given.kind == "constant" else []
        if len(words) != 1 or len(words[0]) > _LONGEST_NAME or given.is_elided:
            return self.operands[operand]
        return words[0] if (whole := decimal(words[0])) is None else whole

    def dims(self, operand: int) -> tuple[int, ...]:
        shape = self.instruction.operands[operand].shape
        assert shape
        return shape.dims

    @property
    def result_dims(self) -> tuple[int, ...]:
        """Of its first array."""
        assert self.instruction.shape
        return next(iter(self.instruction.shape.leaves()))[1].dims

    def results(self, count: int) -> list[str]:
        return [self.result] if count == 1 else [f"{self.result}{{{number}}}" for number in range(count)]

    def letter(self, preferred: str) -> str:
        """One that nothing else in the formula is called."""
        letter = next(each for each in preferred + ascii_letters if each not in self._taken)
        self._taken.add(letter)
        return letter

    def indices(
        self, sizes: Iterable[int], ranges: dict[str, Term], preferred: str = "ijklmnpq"
    ) -> list[Term]:
        """A variable for each size, which is added to `ranges`. A size of 1 only has the index 0."""
        made: list[Term] = []
        for size in sizes:
            made.append(0 if size == 1 else (letter := self.letter(preferred)))
            if size != 1:
                ranges[letter] = size
        return made

    def reducer(self) -> str:
        """`sum`, `maximum` and so on if the callee is just that, and otherwise the callee's name."""
        callee = self.instruction.callees[0]
        root, parameters = callee.root, callee.parameters
        if root and len(parameters) == 2:
            if root.kind == "add" and set(root.operands) == set(parameters):
                return "sum"
            if root.kind in _SAID_BY_NAME and root.operands == parameters:
                return root.kind
        # The sigil tells a computation called `sum` from a real sum.
        return f"%{callee.name}" if callee.has_written_name else "to_apply"
