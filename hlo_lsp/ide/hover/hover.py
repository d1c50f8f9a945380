"""Hover: all that the analyses know about an instruction, or a few lines on anything else.

Neovim shows Markdown nearly as it is written, so this keeps to short bullets and has no tables.
"""

from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.base.text import Position
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide import markdown
from hlo_lsp.ide.cursor import name_at
from hlo_lsp.ide.explain.explanation import Explanation, explain
from hlo_lsp.ide.hover import memory_notes
from hlo_lsp.ide.hover.instruction import InstructionHover
from hlo_lsp.ide.hover.links import Links, bullet, first_few
from hlo_lsp.ide.hover.source import source_lines
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.verify.compatibility import brief


def hover(
    document: Document, position: Position, sources: Sources, assignment: Assignment | None = None
) -> Explanation | None:
    """Links lead into `sources.dump_uri`. `assignment` is XLA's report, if one lies beside the dump."""
    named = name_at(document, position)
    if named is None:
        return explain(document, position)
    links = Links(sources.dump_uri)
    if isinstance(named.target, Computation):
        blocks = _of_computation(named.target, links)
    else:
        notes = memory_notes.notes(named.target, sources, assignment)
        more = [*(line for note in notes for line in bullet(*note)), *source_lines(named.target, sources)]
        blocks = InstructionHover(named.target, links).blocks(more)
    return Explanation(named.span, "\n\n".join(filter(None, blocks)))


def _of_computation(computation: Computation, links: Links) -> list[str]:
    def shape_of(instruction: Instruction | None) -> str:
        return brief(instruction.shape) if instruction and instruction.shape else "?"

    def caller_text(caller: Instruction) -> str:
        return f"{links.to(caller)} ({markdown.text(shortened(caller.opcode))})"

    is_entry, root = computation is computation.module.entry, computation.root
    signature = f"({first_few(computation.parameters, shape_of)}) -> {shape_of(root)}"
    lines = bullet("Root", links.to(root) if root else "")
    lines += bullet(
        "Called by", first_few(computation.callers, caller_text) or ("" if is_entry else "nothing")
    )
    return [
        markdown.code_block(f"{'ENTRY ' if is_entry else ''}{shortened(computation.name)} {signature}"),
        counted(len(computation.instructions), "instruction"),
        "\n".join(lines),
    ]
