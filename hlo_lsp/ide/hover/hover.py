"""Hover: all that the analyses know about an instruction, or a few lines on anything else.

Neovim shows Markdown nearly as it is written, so this keeps to short bullets and has no tables.
"""

from collections.abc import Callable

from hlo_lsp.base import markdown
from hlo_lsp.base.text import Position, Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide.cost_notes import hover_notes
from hlo_lsp.ide.explain.explanation import Explanation, explain
from hlo_lsp.ide.hover import memory_notes
from hlo_lsp.ide.hover.instruction import InstructionHover
from hlo_lsp.ide.hover.links import Links, bullet, first_few
from hlo_lsp.ide.hover.pending import Pending
from hlo_lsp.ide.hover.source import SourceLines
from hlo_lsp.ide.navigation.mentioned import named_at
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ide.time.notes import time_note
from hlo_lsp.ide.time.times import TimesOf
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.reports.report import Subject
from hlo_lsp.verify.compatibility import brief
from hlo_lsp.workspace.file import Location
from hlo_lsp.workspace.uris import uri_path


class HoverContext(NamedTuple):
    """What a hover knows beyond the document."""

    locate: Callable[[Range], Location] | None = None  # Where links lead, if not into the dump itself.
    report: memory_notes.AssignmentFile | None = None
    history: Callable[[Instruction], str] | None = None  # Markdown about the passes that made it.
    subject: Callable[[Module], Subject] | None = None  # For its time, which needs the file.
    value: Callable[[Instruction], str] | None = None  # Plain text about its value in the last run.


_NOTHING = HoverContext()


def hover(
    document: Document,
    position: Position,
    sources: Sources,
    around: HoverContext = _NOTHING,
    pending: Pending | None = None,
) -> Explanation | None:
    """With `pending`, it leaves out what a large program has yet to work out, and lists that there."""
    named = named_at(document, position)
    if named is None:
        return explain(document, position)
    target, locate = named.target, around.locate or (lambda place: Location(sources.dump_uri, place, []))
    if isinstance(target, Computation):
        blocks = _of_computation(target, Links(locate))
    else:
        blocks = _of_instruction(
            target, sources, Links(locate, target), around, pending or Pending(waits=True)
        )
    return Explanation(named.span, "\n\n".join(filter(None, blocks)))


def _of_instruction(
    instruction: Instruction, sources: Sources, links: Links, around: HoverContext, pending: Pending
) -> list[str]:
    pending.fit(instruction.computation.module)
    source = SourceLines(instruction, sources, links, pending)
    costs = hover_notes(instruction, uri_path(sources.dump_uri))
    value = markdown.text(around.value(instruction)) if around.value else ""
    first = [*bullet("Value", value), *source.first]
    if around.subject:
        subject = around.subject(instruction.computation.module)
        wanted = TimesOf.if_profiled(subject)
        times = pending.get("its time", subject.module, wanted) if wanted else None
        first = [*first, *bullet("Time", markdown.text(time_note(subject, instruction, times)))]
    notes = [(title, markdown.text(text)) for title, text in costs]
    notes += memory_notes.notes(instruction, links, pending, around.report)
    notes.append(("History", around.history(instruction) if around.history else ""))
    last = [*(line for note in notes for line in bullet(*note)), *source.last]
    return InstructionHover(instruction, links, pending).blocks(first, last, source.operands)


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
