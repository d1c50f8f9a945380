"""The one table of instructions, which `assets/shell/hlo.js` reads. Lines count from 0."""

from collections.abc import Sequence

from hlo_lsp.analysis.matching.fingerprints import is_shorthand, written_opcode
from hlo_lsp.analysis.sizes import capped, data_bytes, padded_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import shortened
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.page.columns import coded
from hlo_lsp.page.explored import Explored
from hlo_lsp.reports.comparison.changes import shown_name
from hlo_lsp.rewrite.real import real
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.compatibility import brief

_LONGEST_TEXT, _LONGEST_LABEL = 10_000, 400


def instructions(explored: Explored) -> object:
    listed, ids, module = explored.instructions, explored.ids, explored.module
    return {
        "computations": [
            (each.name, len(each.instructions), ids[each.root] if each.root else -1)
            for each in paced(module.computations)
        ],
        "entry": module.entry.index if module.entry else -1,
        "names": [each.name for each in listed],
        "unnamed": {ids[i]: shown_name(i) if is_shorthand(i) else i.opcode for i in listed if i.anonymous},
        "lines": [each.line for each in listed],
        "numbers": [each.number for each in listed],
        "opcodes": coded([written_opcode(each) for each in listed], _opcode),
        "shapes": coded([each.shape for each in listed], _shape),
        "arities": [len(each.operands) for each in listed],
        "operands": [ids[operand] for each in paced(listed) for operand in each.operands],
        "after": {
            ids[each]: [ids[other] for other in each.control_predecessors]
            for each in listed
            if each.control_predecessors
        },
        "callees": {ids[i]: [callee.index for callee in _callees(i)] for i in listed if i.callees},
    }


def texts(explored: Explored) -> bytes | None:
    """Only the instructions are sent, and nothing else of the log or source file that holds them.

    They are joined by NUL, since JSON would take long to write and to read.
    """
    try:
        module = real(explored.subject.file.document, explored.module).node
    except Refused:
        return None
    listed = explored.instructions if module is explored.module else list(module.instructions())
    if len(listed) != len(explored.instructions):
        return None
    # One that the grammar has read may share its lines with others.
    found = [each.text if each.fills_line else each.whole.text for each in listed]
    found = [shortened(text, _LONGEST_TEXT) if len(text) > _LONGEST_TEXT else text for text in found]
    # One wide character would double the size of all the text, if that were joined first.
    return b"\0".join([text.replace("\0", "\ufffd").encode("utf-8", "replace") for text in found])


def _opcode(name: str) -> tuple[str, str, str]:
    known = OPCODES.get(name)
    return shortened(name), known.family.name.lower() if known else "custom", known.doc if known else ""


def _shape(shape: Shape | None) -> tuple[str, int, int]:
    if shape is None:
        return "?", 0, 0
    text = brief(shape) if shape.is_tuple else shortened(str(shape), _LONGEST_LABEL)
    return text, capped(data_bytes(shape, padded_bytes)), capped(data_bytes(shape))


def _callees(instruction: Instruction) -> Sequence[Computation]:
    """Async shorthand stands for the call that XLA wraps."""
    if not instruction.callees[0].implicit:
        return instruction.callees
    wrapped = instruction.callees[0].root
    return wrapped.callees if wrapped else ()
