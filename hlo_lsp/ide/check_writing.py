"""The code actions that write CHECK lines, for a module or for a selection."""

from functools import partial

from hlo_lsp.base.text import LINE_END, Edit, Range
from hlo_lsp.ide.diagnostics.rule import Action
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.rewrite import gate, guard
from hlo_lsp.rewrite.draft import Node
from hlo_lsp.rewrite.real import real
from hlo_lsp.syntax.file_check import directive_lines, words
from hlo_lsp.syntax.statements import Statement
from hlo_lsp.verify.checked import Checked


def check_actions(checked: Checked, place: Range) -> list[Action]:
    """A selection offers them if it holds a whole instruction, and a module on its header or its entry's."""
    document = checked.document
    module = document.module_at(place.start.line)
    if not module or not module.entry or module.bare:
        return []
    touched = document.statements_between(place.start.line, place.end.line)
    own = (each for each in touched if isinstance(each, Instruction) and each.line < module.end_line)
    if any(_holds(place, each) for each in own):
        return [Action("Write CHECK lines for the selection", partial(_edits, checked, module, place))]
    is_on_header = any(
        each and each.line == place.start.line for each in (module.header, module.entry.opening)
    )
    # The module's own lines say what a pass makes of it, so they are neither replaced nor added to.
    if is_on_header and not _own_directives(checked, module):
        return [Action("Write CHECK lines for the module", partial(_edits, checked, module, None))]
    return []


def _holds(place: Range, statement: Statement | None) -> bool:
    whole = statement.whole.range if statement else None
    return whole is not None and place.start <= whole.start and whole.end <= place.end


def _own_directives(checked: Checked, module: Module) -> list[int]:
    return directive_lines(checked.document.source, module.first_line, module.end_line)


def _nodes(module: Module) -> list[Node]:
    return [*module.computations, *module.instructions()]


def _statement(node: Node) -> Statement | None:
    return node.opening if isinstance(node, Computation) else node


def _edits(checked: Checked, module: Module, place: Range | None) -> gate.Verified:
    from hlo_lsp.rewrite.check_writer import check_lines

    document, lines = checked.document, checked.document.lines
    wanted = real(document, module)
    twins = dict(zip(_nodes(module), _nodes(wanted.node), strict=False))
    chosen = [node for node in twins if not place or _holds(place, _statement(node))]
    own = (word for number in _own_directives(checked, module) for word in words(lines, number))
    taken = [word.text for word in own if word.is_variable]
    checks = check_lines(wanted, {twins[node] for node in chosen} if place else None, taken)

    start = min(each.whole.range.start for each in map(_statement, chosen) if each)
    before = lines[start.line][: start.column]
    margin = " " * start.column if before.strip() else before
    found = LINE_END.search(lines[start.line])
    line_end = found[0] if found else "\n"
    text = "".join(f"// {line}{line_end}{margin}" for line in checks)
    edits = [Edit(Range(start, start), text)]
    return guard.correction(document, module, gate.preserving(checked, edits))
