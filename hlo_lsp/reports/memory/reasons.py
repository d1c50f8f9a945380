"""Why a copy is there and why a layout pads, as plain text for reports or as Markdown for hovers."""

from collections.abc import Callable

from hlo_lsp.analysis.buffer_liveness import InterferenceReason, Verdict
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.memory.copies import Copy, Why, loops_around
from hlo_lsp.analysis.memory.spaces import space_name
from hlo_lsp.analysis.sizes import TiledDimension, capped, memory_space, padded_bytes, padded_dimensions
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.reports.words import quoted, result_text
from hlo_lsp.syntax.shape import COMBINED, Shape
from hlo_lsp.verify.layouts import layout_of


class Style(NamedTuple):
    name: Callable[[HloValue | HloPosition], str]
    code: Callable[[str], str]


PLAIN = Style(quoted, str)


def copy_reason(copy: Copy, style: Style) -> str:
    source = style.name(copy.source)
    match copy.why:
        case Why.SPACE:
            module = copy.result.instruction.computation.module
            before, after = (space_name(memory_space(s), module, s) for s in (copy.before, copy.after))
            return f"It moves {source} from {before} to {after}."
        case Why.LAYOUT:
            return _relayout(copy, style)
        case Why.READ_ONLY:
            return _read_only(copy, style)
        case Why.OUTPUTS:
            return f"Without it, two outputs would share the buffer of {source}, and each needs its own."
        case Why.COLLISION | Why.UNORDERED if copy.verdict:
            return _collision(copy, copy.verdict, style)
        case Why.CONDITIONAL if copy.original and copy.writer:
            return (
                f"Without it, the conditional's result {style.name(copy.writer)} would be written over its"
                f" operand {style.name(copy.original)}. XLA copies what branches return to avoid that."
            )
        case Why.SHARDING:
            return (
                "It marks a sharding constraint. Nothing would collide without it, so XLA can drop it later."
            )
        case Why.FUSED:
            return "Inside a fusion it moves nothing by itself: the fusion's result is written once."
    return "No reason found: the layout stays, and no two values would collide without it."


def copied_bytes(copy: Copy) -> int:
    """With padding. A copy that changes the layout reads or writes the more padded side in full."""
    return capped(max(padded_bytes(copy.before), padded_bytes(copy.after)))


def run_count(copy: Copy) -> int | None:
    """How often the loops around it run it: 1 outside loops, None if a trip count is unknown."""
    nest = loops_around(copy)
    return nest.runs if nest else 1


def loop_cost(copy: Copy, style: Style) -> str:
    """Empty outside loops."""
    nest = loops_around(copy)
    if not nest:
        return ""
    (loop, count, depth, runs), size = nest, copied_bytes(copy)
    name = style.name(HloPosition(copy.result.frame, loop, ()))
    text = f"{size_text(size)} each iteration of {name}"
    if count is None:
        return f"{text}, whose trip count is not known."
    text += f", which runs {counted(count, 'time')}"
    if runs is None:
        return f"{text} each time round an outer loop whose trip count is not known."
    if depth > 1:
        text += f", or {runs:,} with the {'loop' if depth == 2 else 'loops'} around it"
    return f"{text}: {size_text(size * runs)} in all."


def _relayout(copy: Copy, style: Style) -> str:
    source = style.name(copy.source)
    before, after = (style.code(shortened(str(layout_of(shape)))) for shape in (copy.before, copy.after))
    if copy.before.bare is copy.after.bare and before != after:
        return f"It changes the layout of {source} from {before} to {after}."
    before, after = (style.code(shortened(str(shape))) for shape in (copy.before, copy.after))
    shapes = f", from {before} to {after}" if before != after else ""
    return f"It lays the elements of {source} out in another order{shapes}."


def _read_only(copy: Copy, style: Style) -> str:
    original = copy.original or copy.source
    is_constant = original.instruction.kind == "constant"
    what = f"{style.name(original)} is a {'constant' if is_constant else 'read-only parameter'}"
    if copy.writer is None:
        why = "an output needs a buffer of its own"
    elif copy.writer.is_phi:
        why = f"{style.name(copy.writer)} needs a buffer that can be written"
    else:
        why = f"{style.name(copy.writer)} is written into this buffer"
    return f"{what}, and {why}."


def _collision(copy: Copy, verdict: Verdict, style: Style) -> str:
    def name(value: HloValue) -> str:
        """Without the copy, its result would be its source."""
        return style.name(copy.source if value.place == copy.result or value == copy.original else value)

    first, second = name(verdict.first), name(verdict.second)
    opening = f"Without it, {first} and {second} would share a buffer"
    reader = style.name(HloPosition(verdict.use.frame, verdict.use.instruction, ())) if verdict.use else ""
    if copy.why is Why.UNORDERED:
        order = f"{reader} read {first} before {second} is written" if reader else "them take turns"
        return f"{opening}. Only the schedule has {order}, and XLA adds copies before it picks one."
    if verdict.reason is InterferenceReason.RESULT and verdict.frame:
        return f"{opening}, but {first} is {result_text(verdict.frame)}."
    if verdict.reason is InterferenceReason.CANNOT_SHARE:
        return f"{opening}, but {second} cannot be written over {first} while reading it."
    if not verdict.use:
        return f"{opening}, but neither is sure to be finished with before the other is written."
    return f"{opening}, but {reader} still needs {first} once {second} is written."


def padding_reason(shape: Shape | None) -> str:
    """`dimension 3 is padded from 32 to 128 to fill tiles of 8x128`. It is empty if nothing is padded."""
    if not shape or not shape.layout or padded_bytes(shape) <= shape.byte_size:
        return ""
    layout, reasons = shape.layout, []
    if grown := [each for each in padded_dimensions(shape) if each.padded_size > each.size]:
        changes = [_change(each, "" if number else " is padded") for number, each in enumerate(grown)]
        tile = "x".join("*" if size == COMBINED else str(size) for size in layout.tiles[0])
        reasons.append(f"{listed(changes)} to fill tiles of {shortened(tile, 30)}")
    if layout.tail_padding > 1:
        reasons.append(f"the length is rounded up to a multiple of {layout.tail_padding:,} elements")
    return ", and ".join(reasons)


def _change(tiled: TiledDimension, verb: str) -> str:
    return f"{_subject(tiled.dimensions)}{verb} from {tiled.size:,} to {tiled.padded_size:,}"


def _subject(dimensions: tuple[int, ...]) -> str:
    if len(dimensions) > 1:
        return f"the product of dimensions {listed([str(each) for each in sorted(dimensions)])}"
    return f"dimension {dimensions[0]}" if dimensions else "an implied dimension"
