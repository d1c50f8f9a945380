"""The formulas of dot, convolution and reduce-window."""

from collections.abc import Iterable, Sequence
from math import prod

from hlo_lsp.base import markdown
from hlo_lsp.ide.formulas.notation import Notation
from hlo_lsp.ide.formulas.terms import (
    Arithmetic,
    ArrayElement,
    Formula,
    Reduction,
    Term,
    divided,
    plus,
    times,
    together,
)
from hlo_lsp.ir.attributes import dim_labels, integer, integers, window
from hlo_lsp.syntax.values.basics import WindowDimension

_IN_WINDOW = "uvwrst"


def dot(op: Notation) -> Formula:
    sizes: dict[str, int] = {}
    sides: list[dict[int, str]] = [{}, {}]  # The letter of each dimension of each operand.

    def letters(side: int, dimensions: Iterable[int], preferred: str) -> list[str]:
        made = {dimension: op.letter(preferred) for dimension in dimensions}
        sides[side] |= made
        sizes.update({letter: op.dims(side)[dimension] for dimension, letter in made.items()})
        return list(made.values())

    def paired(role: str, preferred: str) -> list[str]:
        made = letters(0, integers(op.instruction, f"lhs_{role}_dims"), preferred)
        sides[1].update(zip(integers(op.instruction, f"rhs_{role}_dims"), made, strict=True))
        return made

    batch, summed = paired("batch", "bcde"), paired("contracting", "klrs")
    rows, columns = (
        letters(side, [d for d in range(len(op.dims(side))) if d not in sides[side]], preferred)
        for side, preferred in enumerate(("imfg", "jnpq"))
    )
    lhs, rhs = ([side[dimension] for dimension in sorted(side)] for side in sides)
    at = batch + rows + columns
    einsum = markdown.code(f"{''.join(lhs)},{''.join(rhs)}->{''.join(at)}")
    m, n, k, count = (prod(sizes[letter] for letter in group) for group in (rows, columns, summed, batch))
    remark = f"As an einsum {einsum}, with M = {m:,}, N = {n:,}, K = {k:,}"
    remark += f" and a batch of {count:,}." if batch else "."
    value = _sum_of_products(
        ArrayElement(op.operands[0], lhs),
        ArrayElement(op.operands[1], rhs),
        {each: sizes[each] for each in summed},
    )
    return Formula(ArrayElement(op.result, at), value, {each: sizes[each] for each in at}, remarks=[remark])


def _sum_of_products(lhs: Term, rhs: Term, ranges: dict[str, Term]) -> Term:
    product = Arithmetic(lhs, "*", rhs)
    return Reduction("sum", product, ranges) if ranges else product


def convolution(op: Notation) -> Formula:
    labels, spans, sizes = dim_labels(op.instruction), window(op.instruction), op.result_dims
    assert labels
    ranges: dict[str, Term] = {}
    summed: dict[str, Term] = {}
    batches, outputs = sizes[labels.output_batch], sizes[labels.output_feature]
    inputs = op.dims(1)[labels.kernel_input_feature]
    [batch], [output] = op.indices([batches], ranges, "bn"), op.indices([outputs], ranges, "of")
    places = op.indices([sizes[dimension] for dimension in labels.output_spatial], ranges)
    offsets = op.indices([span.size for span in spans], summed, _IN_WINDOW)
    [feature] = op.indices([inputs], summed, "c")

    def in_group(attribute: str, width: int, index: Term) -> Term:
        """Each group of output features reads its own `width` features, or its own part of the batch."""
        groups = integer(op.instruction, attribute, 1)
        return plus(times(width, divided(output, "//", outputs // groups)), index) if groups > 1 else index

    image = _in_order(
        (labels.input_batch, labels.input_feature, *labels.input_spatial),
        in_group("batch_group_count", batches, batch),
        in_group("feature_group_count", inputs, feature),
        *map(_under_window, spans, places, offsets),
    )
    kernel = _in_order(
        (labels.kernel_output_feature, labels.kernel_input_feature, *labels.kernel_spatial),
        output,
        feature,
        *(
            Arithmetic(span.size - 1, "-", offset) if span.reversed and offset else offset
            for span, offset in zip(spans, offsets, strict=True)
        ),
    )
    at = _in_order(
        (labels.output_batch, labels.output_feature, *labels.output_spatial), batch, output, *places
    )
    lhs = ArrayElement(op.operands[0], image, 0 if _has_gaps(spans) else None)
    value = _sum_of_products(lhs, ArrayElement(op.operands[1], kernel), summed)
    return Formula(ArrayElement(op.result, at), value, ranges)


def _in_order(dimensions: Sequence[int], *indices: Term) -> list[Term]:
    return [indices[dimensions.index(dimension)] for dimension in range(len(indices))]


def reduce_window(op: Notation) -> Formula:
    count, spans = len(op.operands) // 2, window(op.instruction)
    ranges: dict[str, Term] = {}
    folded: dict[str, Term] = {}
    at, offsets = (
        op.indices(op.result_dims, ranges),
        op.indices([span.size for span in spans], folded, _IN_WINDOW),
    )
    place = list(map(_under_window, spans, at, offsets))
    initial = [op.scalar(count + number) for number in range(count)]
    elements = [
        ArrayElement(name, place, start if _has_gaps(spans) else None)
        for name, start in zip(op.operands, initial, strict=False)
    ]
    target = together([ArrayElement(name, at) for name in op.results(count)])
    return Formula(target, Reduction(op.reducer(), together(elements), folded, together(initial)), ranges)


def _under_window(span: WindowDimension, place: Term, offset: Term) -> Term:
    spread = plus(times(span.stride, place), times(span.window_dilation, offset))
    return divided(plus(spread, -span.padding_low), "/", span.base_dilation)


def _has_gaps(spans: Sequence[WindowDimension]) -> bool:
    return any(span.padding_low > 0 or span.padding_high > 0 or span.base_dilation > 1 for span in spans)
