"""The operands that the instruction at the cursor takes, and which of them is being typed."""

from hlo_lsp.base.text import Position
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.completion.completer import context_at
from hlo_lsp.ide.vocabulary import opcode_named
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Opcode, Trait
from hlo_lsp.syntax.cursor_context import CursorSlot
from hlo_lsp.verify.compatibility import brief

_MOST_SHOWN = 12  # A fusion may have hundreds of parameters. Those around the cursor's are shown.


class Signature(NamedTuple):
    opcode: str
    operands: list[str]
    active: int  # Past the end if there are too many.
    doc: str


def signature_at(document: Document, position: Position) -> Signature | None:
    context, above = context_at(document, position)
    opcode = opcode_named(context.opcode) if context.slot is CursorSlot.OPERAND else None
    if not opcode or not opcode.operands:
        return None
    user = above[-1] if above and isinstance(above[-1], Instruction) else None
    number = context.operand
    if user and Trait.PASSES_OPERANDS in opcode.traits and (parameters := _parameters(user, opcode)):
        first = max(min(number - _MOST_SHOWN // 2, len(parameters) - _MOST_SHOWN), 0)
        shown = [
            each if isinstance(each, str) else _label(each)
            for each in parameters[first : first + _MOST_SHOWN]
        ]
        before = [f"…{first:,} more"] * (first > 0)
        after = [f"…{len(parameters) - first - len(shown):,} more"] * (first + len(shown) < len(parameters))
        return Signature(opcode.name, [*before, *shown, *after], number - first + len(before), opcode.doc)
    count = max(len(user.operands) if user else 0, number + 1)
    return Signature(opcode.name, list(opcode.operands), _active(opcode.operands, number, count), opcode.doc)


def _parameters(user: Instruction, opcode: Opcode) -> list[Instruction | str]:
    """Of its callees, in the order of its operands."""
    callees = _callees(user)
    if not callees:
        return []
    if opcode.name == "conditional":
        return [
            opcode.operands[0],
            *(branch.parameters[0] if branch.parameters else "?" for branch in callees),
        ]
    return list(callees[0].parameters)


def _callees(user: Instruction) -> list[Computation]:
    """Half-typed text has no attributes yet, but its callees are among the names in it."""
    module = user.computation.module
    names = user.attributes.callees or [
        name for name in user.operand_names if name not in user.computation.names
    ]
    written = [callee for callee in user.callees if not callee.implicit]
    return written or [module.names[name] for name in names if name in module.names]


def _label(parameter: Instruction) -> str:
    name = shortened(parameter.name, 40) if parameter.has_written_name else f"parameter {parameter.number}"
    return f"{name}: {brief(parameter.shape)}" if parameter.shape else name


def _active(names: tuple[str, ...], number: int, count: int) -> int:
    """Of `count` operands, the lists take equal shares: a reduce has as many initial values as inputs."""
    lists = sum(name.endswith("...") for name in names)
    share = max(-(-(count - len(names) + lists) // lists), 1) if lists else 1
    for place, name in enumerate(names):
        number -= share if name.endswith("...") else 1
        if number < 0:
            return place
    return len(names)
