"""`legacy-syntax` for whole operations: those that older XLA or a vendor's printed, and today's refuses."""

from hlo_lsp.base.diagnostic import Diagnostic, Replacement
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_table import OLD_COMPARISONS
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import XLA_VERSION, opcodes_with
from hlo_lsp.syntax.shape import TOKEN, Shape
from hlo_lsp.verify.findings import finding
from hlo_lsp.verify.rules.collectives import ordering_operands
from hlo_lsp.verify.rules.operation import U32, Operation

_MESSAGES = opcodes_with(Trait.MESSAGE)
_RENAMED_OPCODES = {
    "cross-replica-sum": "all-reduce",
    "all-reduce-scatter": "reduce-scatter",
    "generate-token": "after-all",
}
_TRANSFERS = opcodes_with(Family.TRANSFER)
_DROPPED_OPCODES = ("host-compute", "trace")
_GATHER_ATTRIBUTES = {
    "output_window_dims": "offset_dims",
    "elided_window_dims": "collapsed_slice_dims",
    "gather_dims_to_operand_dims": "start_index_map",
    "window_bounds": "slice_sizes",
}


def _warning(instruction: Instruction, message: str, *fixes: Replacement) -> list[Diagnostic]:
    return [finding("legacy-syntax", instruction.parts.opcode, message, replacements=fixes)]


def _gone(opcode: str) -> str:
    return f"'{opcode}' is not in {XLA_VERSION}"


def checked_form(op: Operation) -> list[Diagnostic]:
    """A warning if it is an old form that has a shape rule, and is analysed like any other."""
    if op.opcode == "tuple-select":
        return _warning(
            op.instruction, f"{_gone(op.opcode)}; use a conditional, or a select for each element"
        )
    if op.opcode in ("all-gather", "reduce-scatter") and ordering_operands(op):
        passes = f"PyTorch/XLA passes {op.name(len(op.shapes) - 1)} through this {op.opcode} to order its"
        return _warning(op.instruction, f"{passes} collectives; {XLA_VERSION} refuses such an operand")
    if op.opcode not in OLD_COMPARISONS:
        return []
    parts, direction = op.instruction.parts, f"direction={OLD_COMPARISONS[op.opcode]}"
    call = parts.opcode._replace(end=parts.arguments.end + 1)
    text = f"compare{call.text[len(parts.opcode.text) :]}, {direction}"
    # A nested instruction cannot have attributes, and async shorthand has another opcode.
    has_room = not op.instruction.anonymous and op.opcode == op.instruction.opcode
    fixes = [Replacement(f"Change to compare with {direction}", call, text)] if has_room else []
    return _warning(op.instruction, f"{_gone(op.opcode)}; write compare with {direction}", *fixes)


def unchecked_form(instruction: Instruction) -> list[Diagnostic]:
    """A warning if it is an old form that no rule covers. Its declared shape is then not checked."""
    opcode = instruction.opcode
    if not instruction.declared:
        return []
    if modern := _RENAMED_OPCODES.get(opcode):
        fix = Replacement(f"Change to '{modern}'", instruction.parts.opcode, modern)
        return _warning(instruction, f"{_gone(opcode)}, which calls it '{modern}'", fix)
    if opcode in _DROPPED_OPCODES:
        return _warning(instruction, _gone(opcode))
    if opcode == "gather" and instruction.attributes.keys() >= _GATHER_ATTRIBUTES.keys():
        message = f"This gather has the attribute names of 2018, which {XLA_VERSION} refuses"
        return _warning(instruction, message, _renamed_attributes(instruction))
    if how := _old_signature(instruction, instruction.declared):
        return _warning(instruction, f"Only older XLA reads '{opcode}' {how}; {XLA_VERSION} refuses it")
    return []


def _renamed_attributes(gather: Instruction) -> Replacement:
    names = [part.name for part in gather.parts.attributes if part.name.text in _GATHER_ATTRIBUTES]
    text, position = "", names[0].start
    for name in names:
        text += name.anchor.text[position : name.start] + _GATHER_ATTRIBUTES[name.text]
        position = name.end
    return Replacement("Use today's attribute names", names[0]._replace(end=position), text)


def _lacks_token(transfer: Instruction) -> bool:
    """Whether neither its operands nor its result have a token. If just one lacks it, that is a mistake."""
    if transfer.opcode.endswith("-done"):
        starts = transfer.operands
        return len(starts) == 1 and f"{starts[0].opcode}-done" == transfer.opcode and _lacks_token(starts[0])
    shape = transfer.declared
    if not shape or len(transfer.operands) != (transfer.opcode in ("send", "outfeed")):
        return False
    if transfer.opcode in _MESSAGES and [part.bare for part in shape.elements[1:]] != [U32]:
        return False
    return all(leaf is not TOKEN for _, leaf in shape.leaves())


def _is_printed_the_old_way(instruction: Instruction) -> bool:
    """Old XLA wrote each operand's shape and no entry layout, which tells an old form from a mistake."""
    module, written = instruction.computation.module, instruction.operand_shapes
    has_old_header = module.header is not None and "entry_computation_layout" not in module.attributes
    return bool(written and all(written)) and has_old_header


def _old_signature(instruction: Instruction, result: Shape) -> str:
    """How its operands or result are those of an older XLA, if they are."""
    match instruction.opcode:
        case opcode if opcode in _TRANSFERS and _lacks_token(instruction):
            return "without a token"
        case "get-dimension-size" if result is U32 and _is_printed_the_old_way(instruction):
            return "with a u32 result"
        case "select" if result.is_tuple:
            choices = [operand.shape and operand.shape.bare for operand in instruction.operands[1:]]
            return "of tuples" if choices == [result.bare, result.bare] else ""
        case "convolution" if "sparsity_config" in instruction.attributes:
            shapes = [operand.shape for operand in instruction.operands]
            return "with a tuple of values and indices" if any(s and s.is_tuple for s in shapes) else ""
        case "sort" if instruction.attributes.keys() <= {"dimensions", "sharding"}:
            return "without a comparator in 'to_apply'" if _is_printed_the_old_way(instruction) else ""
    return ""
