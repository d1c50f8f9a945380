"""Makes another instruction the root of its computation."""

from collections.abc import Sequence

from hlo_lsp.ir.handoffs import BODY
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.refactor.entry import OUTPUT_FLAGS, result_spans
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.verify.async_trace import carriers_of
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.rules.custom_call import buffer_indices
from hlo_lsp.verify.rules.operation import own_shape
from hlo_lsp.verify.shardings import same_sharding

_WRAPPERS = opcodes_with(Trait.OWNS_CALLEE)

_STARTS = opcodes_with(Trait.START)
_OF_OUTPUTS = ("input_output_alias", OUTPUT_FLAGS)


def are_plain_values(instructions: Sequence[Instruction]) -> bool:
    """Whether these, of one computation, may be passed around: none holds a buffer or unfinished work."""
    if any(each.kind == UNKNOWN or each.kind in _STARTS for each in instructions):
        return False
    others = [each for each in instructions if not own_shape(each).is_array]
    if not others:
        return True
    starts = [each for each in others[0].computation.instructions if each.opcode in _STARTS]
    carriers = set(carriers_of(starts, set()))
    return not any(each in carriers or buffer_indices(own_shape(each)) for each in others)


def can_make_root(instruction: Instruction) -> bool:
    """Callers rely on the result's shape and sharding. A fused computation may have nothing unused."""
    home, old = instruction.computation, instruction.computation.root
    if not old or old is instruction or not are_plain_values([instruction, old]):
        return False
    if any(caller.kind in _WRAPPERS or caller.kind == UNKNOWN for caller in home.callers):
        return False
    if not home.callers:
        return True
    # A loop or a conditional has one sharding for all that holds its result.
    holders: list[Instruction | None] = []
    for caller in home.callers:
        if caller.kind == "conditional":
            holders += [caller, *(branch.root for branch in caller.callees)]
        elif caller.kind == "while" and caller.callees[BODY] is home:
            holders += [caller, *(callee.parameters[0] for callee in caller.callees)]
    is_alike = all(same_sharding(instruction, each) for each in holders if each and each is not old)
    return is_alike and compatible(own_shape(instruction), own_shape(old))


def make_root(editor: Editor, instruction: Instruction) -> None:
    home, shape, whole = instruction.computation, own_shape(instruction), instruction.parts.whole
    assert home.root
    if keyword := home.root.root_span:
        editor.replace(keyword, "")
    editor.replace(whole._replace(end=whole.start), "ROOT ")
    if shape is home.root.shape:
        return
    for span in result_spans(home):
        written = parse_shape(span.text)
        is_signature = span.anchor is not home.module.header
        editor.replace(
            span, str(shape.bare if is_signature and written and written.bare is written else shape)
        )
    _forget_outputs(editor, home)


def _forget_outputs(editor: Editor, home: Computation) -> None:
    """What the header says of each output was about the old result."""
    header = home.module.header
    if header and home is home.module.entry:
        before = header.name_span.end
        for name, value in header.attribute_parts:
            if name.text in _OF_OUTPUTS:
                editor.replace(value._replace(start=before), "")
            before = value.end
