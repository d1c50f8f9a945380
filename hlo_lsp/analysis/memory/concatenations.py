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
    """`Program.spans`, but each slice ends just before the whole starts, and the whole outlasts its slices.

    Use through `Program.derived`.
    """
    spans, first_of = program.spans, program.aliasing.first_of
    wholes = {
        first_of(piece): whole
        for whole in paced(program.derived(concatenations))
        for operand in whole.instruction.operands
        for piece in program.dataflow.values_at(whole.frame, operand)
        if not piece.is_input
    }
    if not wholes:
        return spans
    ends, needed_until = dict[int, int](), dict[HloValue, int]()
    for n, whole in enumerate(map(wholes.get, spans.values())):
        if whole and spans.starts[n] < (step := whole.frame.step(whole.instruction)) <= spans.ends[n]:
            needed_until[whole] = max(spans.ends[n], needed_until.get(whole, 0))
            ends[n] = step - 1
    for n, end in enumerate(map(needed_until.get, spans.values())):
        if end:
            ends[n] = max(end, ends.get(n, spans.ends[n]))
    return spans.ending(ends)
