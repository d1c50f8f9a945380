"""The names of a test's module, where its code looks one up or a CHECK string has one."""

from hlo_lsp.base.text import Position
from hlo_lsp.ide.completion.tables import CompletionKind, Item
from hlo_lsp.ide.navigation.mentioned import ModulesOfTests, nameable
from hlo_lsp.ide.symbols.symbol import instruction_label
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.hosts.host import Host
from hlo_lsp.syntax.hosts.mentions import Role, begun_at


def names_for_code(document: Document, host: Host, position: Position) -> tuple[str, list[Item]]:
    """The word before the cursor, and the names that hold it."""
    word, role = begun_at(host.lines, position)
    follows_percent = host.lines[position.line].endswith("%", 0, position.column)
    if role is Role.OTHER or (role is Role.CHECK and not word and not follows_percent):
        return word, []
    items: dict[str, Item] = {}
    for module in ModulesOfTests(document, host).at(position.line):
        for each in nameable(module, role):
            if word not in each.name or each.name in items:
                continue
            if isinstance(each, Instruction):
                items[each.name] = Item(each.name, CompletionKind.INSTRUCTION, instruction_label(each))
            else:
                items[each.name] = Item(each.name, CompletionKind.COMPUTATION)
    return word, list(items.values())
