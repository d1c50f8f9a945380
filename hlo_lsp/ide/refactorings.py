"""The refactorings that an instruction offers. Listing them drafts no edit."""

from collections.abc import Callable, Iterator
from functools import partial

from hlo_lsp.base.text import Edit, Position
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.cursor import instruction_at, touches
from hlo_lsp.ide.diagnostics import wrapped_text
from hlo_lsp.ide.diagnostics.rule import Action
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.rewrite import gate, guard
from hlo_lsp.rewrite.dce.tuple_builder import host_of
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.refactor.inline import can_inline, inline
from hlo_lsp.rewrite.refactor.loop_element import add_element, can_add_element
from hlo_lsp.rewrite.refactor.parameter import can_replace_with_parameter, replace_with_parameter
from hlo_lsp.rewrite.refactor.root import can_make_root, make_root
from hlo_lsp.rewrite.refactor.shapes import has_inferred_shape, write_shapes
from hlo_lsp.verify.checked import Checked


class Refactoring(NamedTuple):
    action: Action
    is_inlining: bool = False


def refactorings_at(checked: Checked, position: Position, anywhere: bool) -> list[Refactoring]:
    """Unless `anywhere` will do, only its name offers them: else every line would get a light bulb."""
    instruction = instruction_at(checked.document, position)
    instruction = instruction and host_of(instruction)
    if not instruction or not instruction.has_written_name or instruction.kind == UNKNOWN:
        return []
    if not anywhere and not touches(instruction.name_span, position):
        return []
    return list(refactorings(checked, instruction))


def refactorings(checked: Checked, instruction: Instruction) -> Iterator[Refactoring]:
    def offer(
        title: str,
        rewrite: Callable[[Editor], None],
        verify: Callable[[Checked, list[Edit]], gate.Verified],
        is_inlining: bool = False,
    ) -> Refactoring:
        def edits() -> gate.Verified:
            document = checked.document
            verified = verify(checked, wrapped_text.in_place(document, gate.drafted(checked, rewrite)))
            return guard.restructuring(document, home.module, verified, keeps_shapes=False)

        return Refactoring(Action(title, edits), is_inlining)

    home, name = instruction.computation, f"'{shortened(instruction.name, 40)}'"
    if has_inferred_shape(instruction):
        yield offer(
            f"Write the shape of {name}", partial(write_shapes, instructions=[instruction]), gate.preserving
        )
        if len(inferred := list(filter(has_inferred_shape, home.instructions))) > 1:
            title = f"Write all {len(inferred):,} inferred shapes in '{shortened(home.name, 40)}'"
            yield offer(title, partial(write_shapes, instructions=inferred), gate.preserving)
    # Broken text may hide a user, a parameter or the root, and a lone instruction has none of them.
    if home.module.bare or any(map(checked.document.is_troubled, (home, *instruction.callees))):
        return
    if can_inline(instruction):
        rewrite = partial(inline, call=instruction, lines=checked.document.lines)
        yield offer(f"Inline the {instruction.opcode} {name}", rewrite, gate.preserving, is_inlining=True)
    if can_add_element(instruction):
        yield offer(f"Add a loop element to {name}", partial(add_element, loop=instruction), gate.changing)
    if can_make_root(instruction):
        yield offer(f"Make {name} the root", partial(make_root, instruction=instruction), gate.changing)
    if can_replace_with_parameter(instruction):
        rewrite = partial(replace_with_parameter, instruction=instruction)
        yield offer(f"Replace {name} with a parameter", rewrite, gate.changing)
