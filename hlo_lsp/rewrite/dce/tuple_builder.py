"""Builds a smaller tuple for a user whose operand does not lose the same elements.

Mostly a tuple loses the same elements as its reader. But a loop may take its state from a
parameter of the entry, which cannot change. It then gets a new tuple of the elements that stay.
"""

from functools import cache

from hlo_lsp.analysis.liveness.flow import STARTS
from hlo_lsp.analysis.liveness.masks import full, narrowed, nested, part, parts
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.tuple_attributes import new_numbers
from hlo_lsp.syntax.shape import Shape, tuple_of
from hlo_lsp.verify.rules.operation import own_shape

_LONGEST_NAME = 80  # Each level of a nested tuple adds to the name.


class NarrowedValue(NamedTuple):
    """An instruction as it is after the fix."""

    shape: Shape  # As it was.
    mask: int  # What is left of it.
    source: Instruction | None  # None if it is new.
    new_name: str = ""

    @property
    def name(self) -> str:
        if self.source is None:
            return self.new_name
        if self.source.anonymous:
            line = self.source.line + 1
            raise Refused(
                f"This fix must refer to an instruction nested in line {line}. Give it a name first."
            )
        return self.source.written_name


def host_of(instruction: Instruction) -> Instruction:
    """Itself, or the named instruction that it is nested in."""
    while instruction.anonymous and instruction.users:
        instruction = instruction.users[0]
    return instruction


class TupleBuilder:
    """Knows what is left of each value in one computation, and writes the new instructions."""

    def __init__(self, editor: Editor, computation: Computation) -> None:
        self.values: dict[Instruction, NarrowedValue] = {}  # Of the instructions that change.
        self._editor, self._computation = editor, computation
        self._lines: list[str] = []
        self._narrowed = cache(self._narrow)
        self._before_loops: dict[tuple[Instruction, int, int], NarrowedValue] = {}
        self.new_numbers = cache(new_numbers)

    def value(self, instruction: Instruction) -> NarrowedValue:
        shape = own_shape(instruction)
        return self.values.get(instruction) or NarrowedValue(shape, full(shape), instruction)

    def take_lines(self) -> list[str]:
        """The new statements that the values handed out so far depend on."""
        lines, self._lines = self._lines, []
        return lines

    def past_loops(self, holder: NarrowedValue, number: int, bits: int) -> NarrowedValue:
        """The tuple that has an element: a loop's initial state, if the loop only passed it through."""
        wanted = nested(holder.shape, number, bits)
        passed = []
        while wanted & ~holder.mask and holder.source and holder.source.kind == "while":
            passed.append((holder.source, number, bits))
            holder = self._before_loops.get(passed[-1]) or self.value(holder.source.operands[0])
        self._before_loops.update(dict.fromkeys(passed, holder))
        return holder

    def operand_of(self, holder: NarrowedValue, number: int) -> NarrowedValue | None:
        """What a `tuple` instruction was given for an element, if others may read that too."""
        if holder.source is None or holder.source.kind != "tuple":
            return None
        operand = holder.source.operands[number]
        return None if operand.anonymous or operand.kind in STARTS else self.value(operand)

    def exactly(self, value: NarrowedValue, mask: int, is_root: bool = False) -> NarrowedValue:
        return value if value.mask == mask else self._narrowed(value, mask, ("ROOT " if is_root else ""))

    def _narrow(self, value: NarrowedValue, mask: int, keyword: str) -> NarrowedValue:
        stack = [(value, mask, parts(value.shape, mask), list[str]())]
        while True:
            holder, wanted, rest, names = stack[-1]
            for number, bits in rest:
                source = self.past_loops(holder, number, bits)
                element = self.operand_of(source, number) or self.read(source, number)
                if element.mask != bits:
                    stack.append((element, bits, parts(element.shape, bits), []))
                    break
                names.append(element.name)
            else:
                stack.pop()
                operation = f"tuple({', '.join(names)})"
                made = self._add(
                    f"{holder.name}.kept", holder.shape, wanted, operation, "" if stack else keyword
                )
                if not stack:
                    return made
                stack[-1][3].append(made.name)

    def wrapped(self, value: NarrowedValue) -> NarrowedValue:
        """A tuple of that one value."""
        shape = tuple_of([value.shape])
        return self._add(f"{value.name}.tuple", shape, nested(shape, 0, value.mask), f"tuple({value.name})")

    def read(self, holder: NarrowedValue, number: int) -> NarrowedValue:
        """A new get-tuple-element."""
        shape, mask = holder.shape, holder.mask
        operation = f"get-tuple-element({holder.name}), index={self.new_numbers(shape, mask)[number]}"
        return self._add(
            f"{holder.name}.{number}", shape.elements[number], part(shape, mask, number), operation
        )

    def _add(self, stem: str, shape: Shape, mask: int, operation: str, keyword: str = "") -> NarrowedValue:
        checkpoint()
        name = self._editor.fresh_name(self._computation, stem[:_LONGEST_NAME])
        self._lines.append(f"{keyword}{name} = {narrowed(shape, mask)} {operation}")
        return NarrowedValue(shape, mask, None, name)
