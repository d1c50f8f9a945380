"""XLA's cost of one instruction: a rule for each family, and for the opcodes that differ from theirs.

A rule gets the instruction and the costs of its callees. It gives None if the cost is unknown.
XLA's mistakes are kept here, and mended in `corrections.py`. Only its formula for `ragged-dot` is not kept.
"""

from collections.abc import Callable, Sequence
from math import prod

from hlo_lsp.analysis.cost.custom_calls import custom_call_cost
from hlo_lsp.analysis.cost.figures import (
    FREE,
    Cost,
    accessed,
    elements,
    first_result,
    largest,
    shape_of,
    size,
    summed,
)
from hlo_lsp.analysis.cost.fusions import fusion_bytes
from hlo_lsp.analysis.cost.products import convolution_flops, dot_flops
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.ir.attributes import integers, window
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.syntax.shape import Shape

Callees = Sequence[Cost]
Rule = Callable[[Instruction, Callees], Cost | None]

_TRANSCENDENTAL = opcodes_with(Trait.TRANSCENDENTAL)


def _free(at: Instruction, _: Callees) -> Cost:
    return FREE


def _moves(at: Instruction, _: Callees) -> Cost:
    return Cost(0, 0, accessed(at))


def _elementwise(at: Instruction, _: Callees) -> Cost:
    if at.kind in _TRANSCENDENTAL:
        return Cost(0, elements(at), accessed(at))
    return Cost(elements(at), 0, accessed(at))


def _all_elements(at: Instruction) -> int:
    return sum(shape.element_count for _, shape in shape_of(at).leaves() if shape.is_array)


def _random(at: Instruction, _: Callees) -> Cost:
    return Cost(0, _all_elements(at), accessed(at))


def minor_to_major(shape: Shape) -> Sequence[int]:
    return shape.layout.minor_to_major if shape.layout else range(shape.rank)[::-1]


def _transpose(at: Instruction, _: Callees) -> Cost:
    """It is free if the layouts make it a bitcast."""
    result, operand = shape_of(at), shape_of(at.operands[0])
    sources = dict(enumerate(integers(at, "dimensions")))
    same_order = [sources.get(d) for d in minor_to_major(result)] == list(minor_to_major(operand))
    return FREE if same_order and result.element_type == operand.element_type else _moves(at, _)


def _slice(at: Instruction, _: Callees) -> Cost:
    """Only the part is read. Of several indices, XLA counts the first."""
    return Cost(0, 0, 2 * size(at) + sum(map(size, at.operands[1:2])))


def _update(at: Instruction, _: Callees) -> Cost:
    return Cost(0, 0, 2 * size(at.operands[1]) + sum(map(size, at.operands[2:3])))


def _scatter(at: Instruction, callees: Callees) -> Cost:
    indices, *updates = at.operands[len(at.operands) // 2 :]
    return callees[0].times(elements(updates[0]))._replace(bytes=3 * sum(map(size, updates)) + size(indices))


def _applied(at: Instruction, callee: Cost, count: int) -> Cost:
    return callee.times(max(count, 0))._replace(bytes=accessed(at))


def _reduce(at: Instruction, callees: Callees) -> Cost:
    return _applied(at, callees[0], elements(at.operands[0]) - first_result(at).element_count)


def _scan(at: Instruction, callees: Callees) -> Cost:
    return _applied(at, callees[0], elements(at.operands[:2][-1]))


def whole_dimension(reduce_window: Instruction) -> int | None:
    """The length of the dimension that every window covers whole, as a reduce and then a broadcast would."""
    dimensions, result = window(reduce_window), shape_of(reduce_window)
    wide = [(number, along) for number, along in enumerate(dimensions) if along.size != 1]
    padded = [along for along in dimensions if along.padding_low or along.padding_high]
    if len(wide) == len(padded) == 1 and result.is_array:
        number, along = wide[0]
        span = result.dims[number]
        if along.padding_low == along.padding_high == span - 1 and along.size == 2 * span - 1:
            return span
    return None


def _reduce_window(at: Instruction, callees: Callees) -> Cost:
    if span := whole_dimension(at):
        return _applied(at, callees[0], elements(at) // span + span - 1)
    count = (prod(along.size for along in window(at)) - 1) * first_result(at).element_count
    return _applied(at, callees[0], count)


def _select_and_scatter(at: Instruction, callees: Callees) -> Cost:
    select, scatter = callees
    each = summed([select.times(prod(along.size for along in window(at)) - 1), scatter])
    return _applied(at, each, elements(at.operands[1]))


def _sort(at: Instruction, _: Callees) -> Cost:
    count = elements(at.operands[0])
    return Cost(count * (count - 1).bit_length(), 0, accessed(at))


def _dot(at: Instruction, _: Callees) -> Cost:
    contracting, results = integers(at, "lhs_contracting_dims"), elements(at)
    # A ragged contraction has a result for each group, but each of its terms is in only one of them.
    if results and not set(contracting).isdisjoint(integers(at, "lhs_ragged_dims")):
        results //= abs(shape_of(at).dims[0])
    return Cost(dot_flops(shape_of(at.operands[0]), contracting, results), 0, accessed(at))


def _convolution(at: Instruction, _: Callees) -> Cost | None:
    flops = convolution_flops(at, first_result(at.operands[0]), first_result(at.operands[1]), shape_of(at))
    return None if flops is None else Cost(flops, 0, accessed(at))


def _fft(at: Instruction, _: Callees) -> Cost:
    """A complex product is four multiplications and four additions."""
    levels = prod(max(length.bit_length() - 1, 0) for length in integers(at, "fft_length"))
    return Cost(8 * levels * elements(at.operands[0]), 0, accessed(at))


def _triangular_solve(at: Instruction, _: Callees) -> Cost:
    a, b = at.operands
    return Cost(dot_flops(shape_of(a), [-1], elements(b)), 0, size(at) + size(a) // 2 + size(b))


def _cholesky(at: Instruction, _: Callees) -> Cost:
    return Cost(abs(shape_of(at).dims[-1]) * elements(at) // 3, 0, size(at.operands[0]))


def _all_reduce(at: Instruction, _: Callees) -> Cost:
    """XLA counts one addition an element, however many devices take part."""
    return Cost(_all_elements(at), 0, accessed(at))


def _fusion(at: Instruction, callees: Callees) -> Cost:
    """A custom fusion is costed as its gather or scatter, which `HloCostAnalysis` sees to."""
    return Cost(max(callees[0].flops, 0), callees[0].transcendentals, fusion_bytes(at.callees[0]))


def _calls(at: Instruction, callees: Callees) -> Cost:
    """A while counts as one iteration."""
    return summed(callees)


_OF_FAMILY: dict[Family, Rule] = {
    Family.ELEMENTWISE: _elementwise,
    Family.RANDOM: _random,
    Family.STRUCTURE: _free,
    Family.CALL: _calls,
    Family.CUSTOM: lambda at, _: custom_call_cost(at),
    Family.PRODUCT: _dot,
}
_OF_OPCODE: dict[str, Rule] = {
    "copy": _moves,
    "fma": lambda at, _: Cost(2 * elements(at), 0, accessed(at)),
    "parameter": _free,
    "constant": _free,
    "rng-get-and-update-state": _moves,
    "bitcast": _free,
    "transpose": _transpose,
    **dict.fromkeys(opcodes_with(Trait.READS_PART), _slice),
    "dynamic-update-slice": _update,
    "scatter": _scatter,
    "tuple": lambda at, _: Cost(0, 0, size(at)),
    "opt-barrier": _moves,
    "fusion": _fusion,
    "conditional": lambda _, callees: largest(callees),
    "async-start": _calls,
    "map": lambda at, callees: _applied(at, callees[0], elements(at)),
    "reduce": _reduce,
    "scan": _scan,
    "reduce-window": _reduce_window,
    "select-and-scatter": _select_and_scatter,
    "sort": _sort,
    "convolution": _convolution,
    "fft": _fft,
    "triangular-solve": _triangular_solve,
    "cholesky": _cholesky,
    "all-reduce": _all_reduce,
    "all-reduce-start": _all_reduce,
    "infeed": lambda at, _: Cost(0, 0, data_bytes(shape_of(at))),
    "outfeed": lambda at, _: Cost(0, 0, sum(data_bytes(shape_of(each)) for each in at.operands)),
}
RULES = {name: _OF_OPCODE.get(name) or _OF_FAMILY.get(row.family, _moves) for name, row in OPCODES.items()}
