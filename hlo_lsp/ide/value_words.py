"""Values, and why they are kept or shared, in the words that diagnostics and answers use."""

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.shape import index_text


def label(value: HloValue | HloPosition) -> str:
    """`add`, or `loop{1}` for a tuple's element."""
    return shortened(value.instruction.name + (index_text(value.path) if value.path else ""))


def quoted(value: HloValue | HloPosition) -> str:
    return f"'{label(value)}'"


def result_text(frame: CallFrame) -> str:
    """What being at the frame's root makes of a value."""
    if frame.site is None:
        is_entry = frame.computation is frame.computation.module.entry
        return "an output of the program" if is_entry else "a result of its computation"
    if frame.site.caller.kind == "while":
        return (
            "needed after the loop's condition" if frame.site.is_condition else "kept for the next iteration"
        )
    return "a result of the branch" if frame.site.caller.kind == "conditional" else "a result of the call"
