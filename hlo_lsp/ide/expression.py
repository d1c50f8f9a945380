"""What a fusion or call computes, as one short expression: `convolution(p0 * broadcast(p1), p2)`.

`p0` is its first operand. Nested fusions and calls are written out in place. Bitcasts, reshapes, copies
and conversions are left out, unless there is nothing else. What does not fit becomes `…`.
"""

from collections.abc import Callable, Container

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

_WITH_INITIAL_VALUES = opcodes_with(Trait.HAS_INITIAL_VALUES)
_INLINED = opcodes_with(Trait.CALLS_ONCE) | {"async-start"}
_REDUCTIONS = opcodes_with(Family.REDUCTION)
# The way to one of these is written out before anything else.
_MAIN_WORK = _REDUCTIONS.union(*map(opcodes_with, (Family.PRODUCT, Family.COLLECTIVE, Family.NUMERIC)))
_COMPARISONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_SUMS, _PRODUCTS = {"add": "+", "subtract": "-"}, {"multiply": "*", "divide": "/"}
_OPERATORS = _SUMS | _PRODUCTS
_BINDING = {sign: n for n, signs in enumerate((_COMPARISONS, _SUMS, _PRODUCTS), 1) for sign in signs.values()}
_QUIET = (opcodes_with(Trait.REARRANGES) - {"transpose"}) | {"convert"}
_OPERAND = regex(r"\bp([0-9]{1,9})\b")
_MOST_VISITED = 300
_DEEPEST = 60  # This bounds the recursion.
_MOST_ARGUMENTS = 4


class _Term(NamedTuple):
    head: str  # A function, an operator, or the whole of a leaf. A tuple's is empty.
    arguments: tuple["_Term", ...] = ()
    has_main_work: bool = False


_MORE = _Term("…")
_Arguments = Callable[[int, int], _Term]  # From a parameter's number and the depth so far.


class Computed(NamedTuple):
    expression: str
    instructions: list[Instruction]  # Those that it was made from, operands first.

    @property
    def operand_numbers(self) -> list[int]:
        """Those that the expression names, in its order."""
        return list(dict.fromkeys(map(int, _OPERAND.findall(self.expression))))


def _body_of(instruction: Instruction) -> Computation | None:
    """The computation whose result is the instruction's, with its operands as parameters."""
    is_call = instruction.kind in _INLINED and instruction.callees and instruction.callees[0].root
    return instruction.callees[0] if is_call else None


def computed(instruction: Instruction, width: int = 100) -> Computed | None:
    body = _body_of(instruction)
    if not body:
        return None
    for quiet in (_QUIET, ("bitcast",), ()):
        reader = _Reader(quiet)
        term = reader.result(body, lambda number, _: _Term(f"p{number}"), 0)
        if term.arguments and (term.head or any(element.arguments for element in term.arguments)):
            break
    return Computed(_fitted(term, width), list(dict.fromkeys(reader.visited)))


def gist(instruction: Instruction, width: int) -> str:
    """What the opcode leaves unsaid: an expression, a custom call's target or a constant's value."""
    if found := computed(instruction, width):
        return found.expression
    is_constant = instruction.opcode == "constant"
    return shortened(instruction.literal if is_constant else string(instruction, "custom_call_target"), width)


class _Reader:
    def __init__(self, quiet: Container[str]) -> None:
        self._quiet = quiet
        self._budget = _MOST_VISITED
        self.visited: list[Instruction] = []

    def result(self, body: Computation, arguments: _Arguments, depth: int) -> _Term:
        known: dict[Instruction, _Term] = {}

        def term(instruction: Instruction, depth: int) -> _Term:
            if instruction not in known:
                if instruction.kind == "parameter":
                    return arguments(instruction.number, depth + 1)
                self._budget -= 1
                if self._budget < 0 or depth > _DEEPEST:
                    return _MORE
                operands = instruction.operands

                def operand(number: int, depth: int) -> _Term:
                    return term(operands[number], depth + 1) if number < len(operands) else _MORE

                known[instruction] = self._term(instruction, operand, depth)
                if instruction.kind not in self._quiet:
                    self.visited.append(instruction)
            return known[instruction]

        return term(body.root, depth) if body.root else _MORE

    def _term(self, instruction: Instruction, operand: _Arguments, depth: int) -> _Term:
        kind, count = instruction.kind, len(instruction.operands)
        if kind != "async-start" and (body := _body_of(instruction)):
            return self.result(body, operand, depth + 1)
        if kind in self._quiet:
            return operand(0, depth)
        if kind == "constant":
            is_scalar = instruction.shape and instruction.shape.is_array and not instruction.shape.dims
            return _Term(shortened(instruction.literal, 14) if is_scalar else "constant")
        if kind in _WITH_INITIAL_VALUES:
            count //= 2  # The rest are initial values.
        arguments = tuple(operand(number, depth) for number in range(min(count, _MOST_ARGUMENTS)))
        arguments += (_MORE,) * (count > _MOST_ARGUMENTS)
        if kind == "broadcast" and instruction.operands[0].kind == "constant":
            return arguments[0]
        if kind == "get-tuple-element":
            (whole,), number = arguments, instruction.number
            if not whole.head:
                return whole.arguments[min(number, len(whole.arguments) - 1)]
            return whole if whole.arguments or whole is _MORE else _Term(f"{whole.head}{{{number}}}")
        has_main_work = kind in _MAIN_WORK or any(argument.has_main_work for argument in arguments)
        return _Term(_head(instruction), arguments, has_main_work)


def _head(instruction: Instruction) -> str:
    kind, name = instruction.kind, shortened(instruction.opcode, 30)
    if kind == "tuple":
        return "" if instruction.operands else "()"
    if kind == "compare":
        return _COMPARISONS.get(instruction.attributes.get("direction", ""), name)
    if kind == "custom-call":
        return shortened(string(instruction, "custom_call_target"), 40) or name
    if kind in _MAIN_WORK and len(instruction.callees) == 1 and len(instruction.callees[0].instructions) == 3:
        combiner = instruction.callees[0].root
        return f"{name}<{shortened(combiner.opcode, 30)}>" if combiner else name
    return _OPERATORS.get(kind, name)


def _fitted(term: _Term, width: int) -> str:
    """As many levels as fit."""
    for favoured in (True, False):
        best = ""
        for levels in range(1, _DEEPEST):
            text = _written(term, levels, favoured)
            if len(text) > width or text == best:
                break
            best = text
        if best:
            return best
    return shortened(text, width)


def _written(term: _Term, levels: int, favoured: bool, binding: int = 0) -> str:
    """If `favoured`, the steps toward the main work cost no level."""
    if not term.arguments:
        return term.head
    if not levels:
        return "…"
    main = next((n for n, each in enumerate(term.arguments) if each.has_main_work and favoured), None)
    own = _BINDING.get(term.head, 0)
    # Sums and products group from the left, and comparisons not at all.
    written = [
        _written(each, levels - (n != main), favoured, own and own + (n > 0 or own == 1))
        for n, each in enumerate(term.arguments)
    ]
    if not own:
        return f"{term.head}({', '.join(written)})"
    text = f" {term.head} ".join(written)
    return f"({text})" if own < binding else text
