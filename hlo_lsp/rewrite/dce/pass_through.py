"""Makes a loop hand dead elements on unchanged, which leaves every shape as it is."""

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.liveness.masks import full, part, starts
from hlo_lsp.ir.handoffs import TUPLES, Handoff
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.dce.pruning import prune
from hlo_lsp.rewrite.dce.removal import dead_graph
from hlo_lsp.rewrite.dce.tuple_builder import TupleBuilder
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.verify.rules.operation import own_shape


def passable(loop: Instruction) -> list[int]:
    """The dead elements that the body still computes."""
    liveness, body = liveness_of(loop.computation.module), loop.callees[0]
    root, state = body.root, body.parameters[0]
    if not root or root.kind != "tuple" or root.position < state.position or state.anonymous:
        return []
    mask = liveness.mask(root)
    return [
        number
        for number, operand in enumerate(root.operands)
        if not part(own_shape(root), mask, number) and not _reads(operand, state, number)
    ]


def pass_through(editor: Editor, loop: Instruction, numbers: list[int]) -> None:
    module, body = loop.computation.module, loop.callees[0]
    root, state, builder = body.root, body.parameters[0], TupleBuilder(editor, body)
    assert root and root.shape
    named = [user for user in state.users if user.position < root.position and not user.anonymous]
    readers = {user.number: user for user in reversed(named) if _reads(user, state, user.number)}
    places, bits = root.parts.operands, 0
    for number in numbers:
        reader = readers.get(number)
        value = builder.value(reader) if reader else builder.read(builder.value(state), number)
        editor.redirect(places[number], value.name)
        bits |= full(root.shape.elements[number]) << starts(root.shape)[number]
    editor.insert_before(root.parts.whole, builder.take_lines())
    reused = [readers[number] for number in numbers if number in readers]
    prune(editor, liveness_of(module), dead_graph(module).feeding_only(root, bits, reused))


def _reads(instruction: Instruction, state: Instruction, number: int) -> bool:
    return TUPLES.sources(instruction, ()) == [Handoff(state, (number,))]
