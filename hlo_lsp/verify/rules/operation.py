"""What a rule sees of an instruction, and how it refuses one."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import attrgetter

from hlo_lsp.base.diagnostic import Related, Span
from hlo_lsp.base.wording import abridged, counted
from hlo_lsp.ir.attributes import integers
from hlo_lsp.ir.element_types import Types
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.references import references
from hlo_lsp.syntax.shape import Index, Layout, Shape, array, tuple_of
from hlo_lsp.syntax.shape_spans import shape_span
from hlo_lsp.verify.compatibility import brief, compatible, contents, difference, same_dims, same_type
from hlo_lsp.verify.findings import Invalid, Proposal, callee_name, defined, finding, mismatch, quoted
from hlo_lsp.verify.layouts import layout_of

ShapeOf = Callable[[Instruction], Shape]
own_shape: ShapeOf = attrgetter("shape")

PRED = array("pred")
S32 = array("s32")
U32 = array("u32")


def one_or_tuple(shapes: Sequence[Shape]) -> Shape:
    return shapes[0] if len(shapes) == 1 else tuple_of(shapes)


def retyped(shape: Shape, element_type: str) -> Shape:
    return shape if shape.element_type == element_type else array(element_type, shape.dims, shape.dynamic)


def resized(shape: Shape, dimension: int, size: int, dynamic: bool = False) -> Shape:
    dims, flags = list(shape.dims), list(shape.dynamic)
    dims[dimension], flags[dimension] = size, dynamic
    return array(shape.element_type, dims, flags)


def from_axes(element_type: str, axes: Sequence[tuple[int, bool]]) -> Shape:
    return array(element_type, [size for size, _ in axes], [dynamic for _, dynamic in axes])


def axes_of(shape: Shape) -> list[tuple[int, bool]]:
    """Each dimension's size and whether it is dynamic."""
    return list(zip(shape.dims, shape.dynamic, strict=True))


class Operation:
    """An instruction and the shapes around it. A fix passes `shape_of` to try out other shapes."""

    __slots__ = ("callees", "declared", "instruction", "opcode", "shape_of", "shapes")

    def __init__(self, instruction: Instruction, shape_of: ShapeOf = own_shape) -> None:
        self.instruction = instruction
        self.shape_of = shape_of
        self.opcode = instruction.opcode
        self.declared = instruction.declared
        self.callees = instruction.callees
        self.shapes = list(map(shape_of, instruction.operands))

    @property
    def written(self) -> Shape:
        """The declared shape, for opcodes that cannot leave it out."""
        assert self.declared
        return self.declared

    def result_span(self, index: Index = ()) -> Span:
        wrapped = self.opcode != self.instruction.opcode
        return shape_span(self.instruction, (1, *index) if wrapped else index)

    def operand_span(self, number: int) -> Span:
        parts = self.instruction.parts
        return parts.operands[number].name if number < len(parts.operands) else parts.opcode

    def name(self, number: int) -> str:
        operands = self.instruction.operands
        return quoted(operands[number]) if number < len(operands) else f"operand {number}"

    def describe(self, number: int) -> str:
        return f"{self.name(number)} is {brief(self.shapes[number])}"

    def definitions(self, *numbers: int) -> tuple[Related, ...]:
        operands = self.instruction.operands
        return tuple(defined(operands[number]) for number in numbers if number < len(operands))

    def bad_operand(self, number: int, wanted: str, *others: int) -> Invalid:
        """`wanted` completes "add needs ...". `others` are the operands that this one contradicts."""
        facts = " and ".join(self.describe(n) for n in (*others, number))
        message = f"'{self.opcode}' needs {wanted}, but {facts}"
        return mismatch(self.operand_span(number), message, *self.definitions(number, *others))

    def bad_result(self, wanted: str, *operands: int) -> Invalid:
        facts = " and ".join([f"it is declared {brief(self.written)}", *map(self.describe, operands)])
        message = f"'{self.opcode}' needs {wanted}, but {facts}"
        return mismatch(self.result_span(), message, *self.definitions(*operands))

    def bad_attribute(self, name: str, problem: str, *operands: int) -> Invalid:
        """`problem` completes "`name` ..."."""
        span = self.instruction.attribute_span(name)
        return Invalid(finding("invalid-attribute", span, f"'{name}' {problem}", self.definitions(*operands)))

    def bad_count(self, wanted: str) -> Invalid:
        parts = self.instruction.parts
        span = parts.arguments if parts.operands else parts.opcode
        return mismatch(span, f"'{self.opcode}' takes {wanted}, but has {len(self.shapes)}")

    def shape_missing(self) -> Invalid:
        message = f"XLA does not infer the shape of this {self.opcode}: write it before the opcode"
        return mismatch(self.result_span(), message)

    def at_least(self, count: int) -> None:
        if len(self.shapes) < count:
            raise self.bad_count(f"at least {counted(count, 'operand')}")

    def array(self, number: int, types: Types | None = None) -> Shape:
        shape = self.shapes[number]
        if not shape.is_array:
            raise self.bad_operand(number, "an array")
        if types and shape.element_type not in types.names:
            raise self.bad_operand(number, types.words)
        return shape

    def arrays(self) -> list[Shape]:
        return [self.array(number) for number in range(len(self.shapes))]

    def scalar(self, number: int, role: str) -> Shape:
        shape = self.shapes[number]
        if not shape.is_array or shape.dims:
            raise self.bad_operand(number, f"a scalar as its {role}")
        return shape

    def element(self, index: int, wanted: str) -> Shape:
        """An element of the first operand, which a done reads from its start's tuple."""
        if not (found := self.shapes[0].at((index,))):
            raise self.bad_operand(0, wanted)
        return found

    def array_result(self) -> Shape:
        if not self.written.is_array:
            raise self.bad_result("an array as its result")
        return self.written

    def sized_exactly(self, result: Shape, bounds_too: bool = False) -> Shape:
        """For the few opcodes where a declared `?` does not match any size."""
        if self.declared and compatible(self.declared, result, any_precision=True):
            one, other = contents(self.declared), contents(result)
            if one.dims != other.dims or (bounds_too and one.dynamic != other.dynamic):
                raise self.bad_result(f"dynamic dimensions just where {brief(result)} has them")
        return result

    def same_types(self, first: int, second: int) -> None:
        if not same_type(self.shapes[first].element_type, self.shapes[second].element_type):
            raise self.bad_operand(second, "operands of one element type", first)

    def same_dims(self, first: int, second: int) -> None:
        if not same_dims(self.shapes[first], self.shapes[second]):
            raise self.bad_operand(second, "operands with the same dimensions", first)

    def same_layouts(self, first: int, second: int) -> None:
        """A few rules compare the order of dimensions, although layouts are otherwise ignored."""
        one, other = (Layout(layout_of(self.shapes[number]).minor_to_major) for number in (first, second))
        if one != other:
            facts = f"{self.name(first)} has {one} and {self.name(second)} has {other}"
            message = f"'{self.opcode}' needs operands with one layout, but {abridged(facts)}"
            raise mismatch(self.operand_span(second), message, *self.definitions(second, first))

    def dimensions(self, name: str, operand: int, ordered: bool = False) -> Sequence[int]:
        """An attribute that lists distinct dimensions of an operand."""
        values = integers(self.instruction, name)
        for value in values:
            self.in_range(name, value, operand)
        self.distinct(name, values, ordered)
        return values

    def dimension(self, operand: int) -> int:
        """The only entry of `dimensions`."""
        return self.in_range("dimensions", self.only_dimension(), operand)

    def only_dimension(self) -> int:
        return integers(self.instruction, "dimensions")[0]

    def in_range(self, name: str, dimension: int, operand: int) -> int:
        rank = self.shapes[operand].rank
        if not 0 <= dimension < rank:
            problem = f"names dimension {dimension}, but {self.describe(operand)}, of rank {rank}"
            raise self.bad_attribute(name, problem, operand)
        return dimension

    def distinct(self, name: str, values: Sequence[int], ordered: bool = False) -> None:
        if len(set(values)) != len(values):
            twice = next(one for one, other in pairwise(sorted(values)) if one == other)
            raise self.bad_attribute(name, f"names dimension {twice} twice")
        if ordered and sorted(values) != list(values):
            raise self.bad_attribute(name, "must be in increasing order")

    def one_each(self, name: str, count: int, operand: int) -> None:
        """The attribute, of `count` entries, must have one for each dimension of the operand."""
        if count != self.shapes[operand].rank:
            problem = f"covers {counted(count, 'dimension')}, but {self.describe(operand)}"
            raise self.bad_attribute(name, f"{problem}, of rank {self.shapes[operand].rank}", operand)

    def same_length(self, first: str, second: str) -> None:
        one, other = (len(integers(self.instruction, name)) for name in (first, second))
        if one != other:
            if second not in self.instruction.attributes:
                first, second, one, other = second, first, other, one
            problem = f"lists {counted(other, 'dimension')}, but '{first}' lists {one}; they must pair up"
            raise self.bad_attribute(second, problem)

    def result_of(self, callee: Computation) -> Shape:
        assert callee.root
        return self.shape_of(callee.root)

    def callee_span(self, callee: Computation) -> Span:
        """The attribute that names the callee."""
        named = [each for each in references(self.instruction) if each.names_computation]
        return next((each.span for each in named if each.name == callee.name), self.instruction.parts.opcode)

    def takes(self, callee: Computation, count: int, why: str) -> None:
        if len(callee.parameters) != count:
            has = counted(len(callee.parameters), "parameter")
            message = f"{callee_name(callee)} has {has}, but {self.opcode} passes {count}{why}"
            related = Related(callee.name_span, f"has {has}")
            raise mismatch(self.callee_span(callee), message, related)

    def passes(self, number: int, callee: Computation, position: int) -> None:
        """An operand must have the shape of one of the callee's parameters."""
        parameter = callee.parameters[position]
        if found := difference(self.shapes[number], self.shape_of(parameter)):
            given, wanted = found.texts
            receiver = f"parameter {position} of {callee_name(callee)}"
            message = f"{self.name(number)} is {given}{found.where}, but {receiver} is {wanted}"
            related = [defined(parameter, found.at), *self.definitions(number)]
            proposal = Proposal(parameter, self.shapes[number])
            raise mismatch(self.operand_span(number), message, *related, subject=proposal)

    def bad_parameter(self, callee: Computation, position: int, wanted: str) -> Invalid:
        parameter = callee.parameters[position]
        fact = f"parameter {position} of {callee_name(callee)} is {brief(self.shape_of(parameter))}"
        message = f"{fact}, but {self.opcode} needs {wanted}"
        return mismatch(self.callee_span(callee), message, defined(parameter))

    def bad_callee_result(self, callee: Computation, wanted: str) -> Invalid:
        assert callee.root
        shape = brief(self.result_of(callee))
        message = f"{callee_name(callee)} returns {shape}, but {self.opcode} needs {wanted}"
        return mismatch(self.callee_span(callee), message, defined(callee.root))


Rule = Callable[[Operation], Shape]
"""Checks operands, attributes and callees, and gives the shape that the result must have."""

REGISTERED: dict[str, Rule] = {}


def rule(*opcodes: str) -> Callable[[Rule], Rule]:
    """Makes a function the shape rule of these opcodes."""

    def register(function: Rule) -> Rule:
        REGISTERED.update(dict.fromkeys(opcodes, function))
        return function

    return register
