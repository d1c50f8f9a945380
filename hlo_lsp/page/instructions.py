"""The one table of instructions, which `assets/shell/hlo.js` reads. Lines count from 0."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, repeat
from operator import attrgetter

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

    def having(field: str) -> Iterable[tuple[int, Instruction]]:
        return compress(enumerate(listed), map(attrgetter(field), listed))

    def ids_of(others: Iterable[Instruction]) -> list[int]:
        return list(map(ids.__getitem__, others))

    operands, opcodes = list(map(attrgetter("operands"), listed)), list(map(attrgetter("opcode"), listed))
    for number, each in having("wrapped"):
        opcodes[number] = written_opcode(each)
    return {
        "computations": [
            (each.name, len(each.instructions), ids[each.root] if each.root else -1)
            for each in paced(module.computations)
        ],
        "entry": module.entry.index if module.entry else -1,
        "names": list(map(attrgetter("name"), listed)),
        "unnamed": {n: shown_name(i) if is_shorthand(i) else i.opcode for n, i in having("anonymous")},
        "lines": list(map(attrgetter("line"), listed)),
        "numbers": list(map(attrgetter("number"), listed)),
        "opcodes": coded(opcodes, _opcode),
        "shapes": coded(map(attrgetter("shape"), listed), _shape),
        "arities": list(map(len, operands)),
        "operands": ids_of(chain.from_iterable(operands)),
        "after": {n: ids_of(each.control_predecessors) for n, each in having("control_predecessors")},
        "callees": {n: [callee.index for callee in _callees(each)] for n, each in having("callees")},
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
    found = list(map(attrgetter("text"), listed))
    for number in compress(count(), map(attrgetter("stored_parts"), listed)):
        found[number] = listed[number].whole.text  # It may share its lines with others.
    if max(map(len, found), default=0) > _LONGEST_TEXT:
        found = list(map(shortened, found, repeat(_LONGEST_TEXT)))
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
