"""Operations that apply a computation to elements: reductions, windows, map, sort and scan."""

from collections.abc import Sequence

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import integer, window
from hlo_lsp.ir.nodes import Computation
from hlo_lsp.syntax.shape import UNBOUNDED, Shape, array, tuple_of
from hlo_lsp.verify.compatibility import brief, compatible, same_type
from hlo_lsp.verify.rules.operation import (
    PRED,
    Operation,
    axes_of,
    from_axes,
    one_or_tuple,
    resized,
    retyped,
    rule,
)


def _receives_element(op: Operation, callee: Computation, position: int, operand: int) -> None:
    element = array(op.shapes[operand].element_type)
    if not compatible(op.shape_of(callee.parameters[position]), element, any_precision=True):
        raise op.bad_parameter(callee, position, f"{element} there, for an element of {op.name(operand)}")


def check_reducer(
    op: Operation,
    callee: Computation,
    inputs: Sequence[int],
    starts: Sequence[int],
    scalar_starts: bool = True,
) -> Sequence[Shape]:
    """A reducer takes every accumulator, then an element of every input. Gives the accumulators."""
    count, result = len(inputs), op.result_of(callee)
    op.takes(callee, 2 * count, ", an accumulator and an element for each input")
    accumulators = result.elements if result.is_tuple else (result,)
    if len(accumulators) != count or not all(shape.is_array and not shape.dims for shape in accumulators):
        raise op.bad_callee_result(callee, "a scalar" if count == 1 else f"a tuple of {count} scalars")
    for position, (accumulator, source, start) in enumerate(zip(accumulators, inputs, starts, strict=True)):
        if not compatible(op.shape_of(callee.parameters[position]), accumulator):
            raise op.bad_parameter(callee, position, f"it to be {brief(accumulator)}, like its result")
        _receives_element(op, callee, count + position, source)
        if not same_type(op.shapes[source].element_type, accumulator.element_type):
            raise op.bad_callee_result(callee, f"the element type of its input: {op.describe(source)}")
        if scalar_starts:
            op.scalar(start, "initial value")
        op.same_types(source, start)
    return accumulators


def _check_reduction(op: Operation) -> Sequence[Shape]:
    count, odd = divmod(len(op.shapes), 2)
    if odd or not count:
        raise op.bad_count("an even number of operands: inputs, then an initial value for each")
    for number in range(count):
        op.array(number)
        op.same_dims(0, number)
    return check_reducer(op, op.callees[0], range(count), range(count, 2 * count))


def _like_reducer(op: Operation, results: list[Shape]) -> Shape:
    return tuple_of(results) if op.result_of(op.callees[0]).is_tuple else results[0]


@rule("reduce")
def reduce(op: Operation) -> Shape:
    accumulators = _check_reduction(op)
    reduced = set(op.dimensions("dimensions", 0))
    axes = [axis for dimension, axis in enumerate(axes_of(op.shapes[0])) if dimension not in reduced]
    return _like_reducer(op, [from_axes(shape.element_type, axes) for shape in accumulators])


def window_sizes(op: Operation, sizes: Sequence[int]) -> list[int]:
    """How many places the window takes along dimensions of these sizes."""
    places = []
    for dimension, (size, span) in enumerate(zip(sizes, window(op.instruction), strict=True)):
        if min(span.size, span.stride, span.base_dilation, span.window_dilation) < 1:
            problem = f"needs a positive size, stride and dilation in dimension {dimension}"
            raise op.bad_attribute("window", problem)
        room = _dilated(size, span.base_dilation) + span.padding_low + span.padding_high
        room -= _dilated(span.size, span.window_dilation)
        places.append(UNBOUNDED if size == UNBOUNDED else max(room // span.stride + 1, 0))
    return places


def _dilated(size: int, dilation: int) -> int:
    return (size - 1) * dilation + 1 if size else 0


def _windowed(op: Operation, number: int, element_type: str) -> Shape:
    shape = op.shapes[number]
    op.one_each("window", len(window(op.instruction)), number)
    return array(element_type, window_sizes(op, shape.dims), shape.dynamic)


@rule("reduce-window")
def reduce_window(op: Operation) -> Shape:
    count = len(_check_reduction(op))
    if count > 1 and not op.declared:
        raise op.shape_missing()
    return _like_reducer(op, [_windowed(op, n, op.shapes[count + n].element_type) for n in range(count)])


def _check_comparator(op: Operation, callee: Computation, count: int) -> None:
    op.takes(callee, 2 * count, ", two elements of each array that it compares")
    if not compatible(op.result_of(callee), PRED):
        raise op.bad_callee_result(callee, "pred[]")
    for position in range(2 * count):
        _receives_element(op, callee, position, position // 2)


@rule("select-and-scatter")
def select_and_scatter(op: Operation) -> Shape:
    operand, source = op.array(0), op.array(1)
    choose, combine = op.callees
    _check_comparator(op, choose, 1)
    check_reducer(op, combine, [1], [2])
    expected = _windowed(op, 0, operand.element_type)
    if not compatible(source, expected, any_precision=True):
        raise op.bad_operand(1, f"a source of {brief(expected)}, an element for each place of the window")
    return operand


@rule("map")
def map_elements(op: Operation) -> Shape:
    op.at_least(1)
    shapes, callee = op.arrays(), op.callees[0]
    fullest = next((number for number, shape in enumerate(shapes) if shape.dims), 0)
    for number, shape in enumerate(shapes):
        if shape.dims:
            op.same_dims(fullest, number)
        elif shapes[fullest].dims:
            op.same_types(fullest, number)
    op.takes(callee, len(shapes), ", an element of each operand")
    result = op.result_of(callee)
    if not result.is_array or result.dims:
        raise op.bad_callee_result(callee, "a scalar")
    for number in range(len(shapes)):
        _receives_element(op, callee, number, number)
    return retyped(shapes[fullest], result.element_type)


@rule("sort")
def sort(op: Operation) -> Shape:
    op.at_least(1)
    shapes = op.arrays()
    for number in range(len(shapes)):
        op.same_dims(0, number)
    # XLA lets a negative dimension through.
    if op.only_dimension() >= 0:
        op.dimension(0)
    _check_comparator(op, op.callees[0], len(shapes))
    return one_or_tuple(shapes)


@rule("topk")
def top_k(op: Operation) -> Shape:
    operand, k = op.array(0), integer(op.instruction, "k", 0)
    if not operand.dims:
        raise op.bad_operand(0, "at least one dimension")
    if not 0 <= k <= operand.dims[-1]:
        raise op.bad_attribute("k", f"is {k}, but must be within the last dimension: {op.describe(0)}", 0)
    values = resized(operand, -1, k)
    return tuple_of([values, retyped(values, "s32")])


@rule("scan")
def scan(op: Operation) -> Shape:
    """Inputs and outputs come first, and have the scanned dimension; carries come last."""
    callee, dimension = op.callees[0], op.only_dimension()
    op.takes(callee, len(op.shapes), ", one for each operand")
    carries, root = integer(op.instruction, "num_carries", 0), op.result_of(callee)
    steps = root.elements if root.is_tuple else (root,)
    inputs, outputs = len(op.shapes) - carries, len(steps) - carries
    if min(carries, inputs, outputs) < 0 or inputs == outputs == 0:
        has = f"{counted(len(op.shapes), 'operand')} and {counted(len(steps), 'result')}"
        raise op.bad_attribute(
            "num_carries", f"is {carries}, but there are {has}, which cannot all be carries"
        )
    length = _scan_length(op, dimension, inputs)
    for number, shape in enumerate(op.shapes):
        if number < inputs:
            axes = axes_of(shape)
            shape = from_axes(shape.element_type, axes[:dimension] + axes[dimension + 1 :])
        if not compatible(op.shape_of(callee.parameters[number]), shape):
            raise op.bad_parameter(callee, number, f"{brief(shape)} there, for {op.name(number)}")
    for carry in range(carries):
        if not compatible(op.shapes[inputs + carry], steps[outputs + carry]):
            need = f"result {outputs + carry} to be like the carry: {op.describe(inputs + carry)}"
            raise op.bad_callee_result(callee, need)
    results = list(steps)
    for number, step in enumerate(steps[:outputs]):
        if not step.is_array or dimension > step.rank:
            raise op.bad_callee_result(callee, f"outputs that can be stacked along dimension {dimension}")
        written = op.declared and (op.declared.at((number,)) or op.declared)
        if written and (UNBOUNDED in written.dims[dimension : dimension + 1]) != (length[0] == UNBOUNDED):
            raise op.bad_result(f"dimension {dimension} to be '?' in every input and output, or in none")
        axes = axes_of(step)
        results[number] = from_axes(step.element_type, [*axes[:dimension], length, *axes[dimension:]])
    # XLA takes a lone result with or without a tuple around it.
    return tuple_of(results) if (op.declared or root).is_tuple else one_or_tuple(results)


def _scan_length(op: Operation, dimension: int, inputs: int) -> tuple[int, bool]:
    for number in range(inputs):
        op.array(number)
        op.in_range("dimensions", dimension, number)
        if op.shapes[number].dims[dimension] != op.shapes[0].dims[dimension]:
            raise op.bad_operand(number, f"inputs of one length in dimension {dimension}", 0)
    stacked = op.shapes[0] if inputs else op.declared and (op.declared.at((0,)) or op.declared)
    if not stacked or not 0 <= dimension < stacked.rank:
        raise op.bad_attribute(
            "dimensions", "must name a dimension of the first output, as there is no input"
        )
    return axes_of(stacked)[dimension]
