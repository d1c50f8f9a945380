"""`ConcatBitcast`, whose result is its operands, lying side by side.

XLA prefetches a large array in slices, straight into the parts of one allocation. The custom call
that joins them moves nothing, though dataflow gives it a value of its own.

    whole = f32[8]{0:S(1)} custom-call(low, high), custom_call_target="ConcatBitcast"
"""

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.spans import Spans
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import string


def concatenations(program: Program) -> list[HloValue]:
    """Use through `Program.derived`."""
    return [
        HloValue(frame, instruction, ())
        for computation, frames in program.calls.frames_of.items()
        for instruction in paced(computation.instructions)
        if instruction.kind == "custom-call" and string(instruction, "custom_call_target") == "ConcatBitcast"
        for frame in frames
    ]


def spans_counted_once(program: Program) -> Spans:
    """`Usage.spans`, but each slice ends just before the whole starts, and the whole outlasts its slices."""
    buffer_of = program.aliasing.buffer_of
    wholes = {
        buffer_of(piece).values[0]: whole
        for whole in paced(program.derived(concatenations))
        for operand in whole.instruction.operands
        for piece in program.dataflow.values_at(whole.frame, operand)
        if not piece.is_input
    }
    if not wholes:
        return program.usage.spans
    spans, ends = [], dict[HloValue, int]()
    for first, size, start, end in program.usage.spans:
        whole = wholes.get(first)
        if whole and start < (step := whole.frame.step(whole.instruction)) <= end:
            ends[whole] = max(end, ends.get(whole, 0))
            end = step - 1
        spans.append((first, size, start, end))
    return Spans(
        (first, size, start, max(end, ends.get(first, 0))) for first, size, start, end in paced(spans)
    )
