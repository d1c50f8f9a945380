"""The formulas of gather, scatter, the dynamic slices and pad."""

from collections.abc import Sequence

from hlo_lsp.ide.formulas.notation import Notation
from hlo_lsp.ide.formulas.terms import (
    Applied,
    Arithmetic,
    ArrayElement,
    Formula,
    Start,
    Term,
    divided,
    plus,
    together,
)
from hlo_lsp.ir.attributes import flag, integer, integers, padding

# Gather and scatter have the same five attributes under different names.
_GATHER = "offset_dims collapsed_slice_dims start_index_map operand_batching_dims start_indices_batching_dims"
_SCATTER = """update_window_dims inserted_window_dims scatter_dims_to_operand_dims input_batching_dims
    scatter_indices_batching_dims"""


def gather(op: Notation) -> Formula:
    ranges: dict[str, Term] = {}
    at = op.indices(op.result_dims, ranges)
    place = _place_in_operand(op, _GATHER, 1, at, op.result_dims)
    return Formula(ArrayElement(op.result, at), ArrayElement(op.operands[0], place), ranges)


def scatter(op: Notation) -> Formula:
    count, callee = len(op.operands) // 2, op.instruction.callees[0]
    ranges: dict[str, Term] = {}
    at = op.indices(op.dims(-1), ranges)
    place = _place_in_operand(op, _SCATTER, count, at, op.dims(-1))
    old = [ArrayElement(name, place) for name in op.results(count)]
    new = [ArrayElement(name, at) for name in op.operands[count + 1 :]]
    reducer, signs = op.reducer(), {"sum": "+", "subtract": "-", "multiply": "*"}
    value: Term = Applied(reducer, [*old, *new])
    if reducer in signs:
        value = Arithmetic(old[0], signs[reducer], new[0])
    elif count == 1 and callee.root is callee.parameters[1]:
        value = new[0]
    if flag(op.instruction, "unique_indices"):
        remark = "It promises that no two updates hit one element."
    elif value is new[0]:
        remark = "Of two updates that hit one element, either may win."
    else:
        remark = "Updates that hit one element are all applied, in any order."
    return Formula(together(old), value, ranges, op.operands[:count], [remark])


def _place_in_operand(
    op: Notation, names: str, starts: int, at: list[Term], sizes: Sequence[int]
) -> list[Term]:
    """Where an element of the gathered array or the updates belongs. Operand `starts` has the indices."""
    window, dropped, mapped, batching, starts_batching = (
        integers(op.instruction, name) for name in names.split()
    )
    dims, vector = op.dims(0), integer(op.instruction, "index_vector_dim")
    kept = [d for d in range(len(dims)) if d not in dropped and d not in batching]
    batch = [index for d, index in enumerate(at) if d not in window]
    place: list[Term] = [0] * len(dims)
    widths = [1] * len(dims)
    for dimension, own in zip(kept, window, strict=False):
        place[dimension], widths[dimension] = at[own], sizes[own]

    def in_starts(component: int) -> list[Term]:
        return [*batch[:vector], component, *batch[vector:]]

    for component, dimension in enumerate(mapped):
        start = ArrayElement(op.operands[starts], in_starts(component)[: len(op.dims(starts))])
        fitted = Start(start, dims[dimension] - widths[dimension], is_clamped=names is _GATHER)
        place[dimension] = plus(fitted, place[dimension])
    for dimension, partner in zip(batching, starts_batching, strict=True):
        place[dimension] = in_starts(0)[partner]
    return place


def dynamic_slice(op: Notation) -> Formula:
    ranges: dict[str, Term] = {}
    at = op.indices(op.result_dims, ranges)
    place = _shifted(op, 1, at, op.result_dims)
    return Formula(ArrayElement(op.result, at), ArrayElement(op.operands[0], place), ranges)


def dynamic_update_slice(op: Notation) -> Formula:
    ranges: dict[str, Term] = {}
    at = op.indices(op.dims(1), ranges)
    place = _shifted(op, 2, at, op.dims(1))
    return Formula(ArrayElement(op.result, place), ArrayElement(op.operands[1], at), ranges, op.operands[:1])


def _shifted(op: Notation, first: int, at: list[Term], sizes: Sequence[int]) -> list[Term]:
    """`at`, moved by the starts in the operands from `first` on."""
    place = []
    for dimension, (whole, size) in enumerate(zip(op.dims(0), sizes, strict=True)):
        start = (
            ArrayElement(op.operands[first], [dimension]) if op.dims(first) else op.scalar(first + dimension)
        )
        if not (isinstance(start, int) and 0 <= start <= whole - size):
            start = Start(start, whole - size)
        place.append(plus(start, at[dimension]))
    return place


def pad(op: Notation) -> Formula:
    ranges: dict[str, Term] = {}
    at, paddings = op.indices(op.result_dims, ranges), padding(op.instruction)
    place = [
        divided(plus(index, -low), "/", inner + 1)
        for index, (low, _, inner) in zip(at, paddings, strict=True)
    ]
    is_padded = any(max(amounts) > 0 for amounts in paddings)
    value = ArrayElement(op.operands[0], place, op.scalar(1) if is_padded else None)
    return Formula(ArrayElement(op.result, at), value, ranges)
