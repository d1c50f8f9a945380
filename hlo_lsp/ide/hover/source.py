"""What an instruction does, and the Python that made it."""

from collections.abc import Sequence

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.memory.copies import is_copy
from hlo_lsp.analysis.scopes import Scope, scope_of
from hlo_lsp.base import markdown
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.explain.targets import TARGETS
from hlo_lsp.ide.expression import computed
from hlo_lsp.ide.formulas.notes import formula_notes
from hlo_lsp.ide.hover.links import Links, bullet, first_few, frame_link, link_label
from hlo_lsp.ide.hover.operands import NamedOperands
from hlo_lsp.ide.hover.pending import Pending
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.source_map import StackFrame, op_name, stack
from hlo_lsp.reports.source import line_text

_MOST_CALLERS = 4
_MOST_SCOPES, _MOST_OPERATIONS = 3, 6
_MOST_READ = 60  # Of a fusion's distinct metadata.
_OP_NAME_WIDTH = 100


class SourceLines:
    """`first` opens a hover, and `last` ends it."""

    def __init__(self, instruction: Instruction, sources: Sources, links: Links, pending: Pending) -> None:
        self._sources = sources
        found = computed(start := _start_of(instruction))
        inside = list({each.metadata: each for each in found.instructions}.values()) if found else []
        inside = inside[-_MOST_READ:]
        frames, lender = stack(instruction), None
        if not frames and is_copy(instruction):
            attribution = pending.get("the Python line", instruction.computation.module, Attribution)
            origin = attribution and attribution.of(instruction)
            frames, lender = ([origin.frame], origin.lender) if origin and origin.frame else ([], None)
        elif not frames:
            frames = next(filter(None, map(stack, reversed(inside))), [])
        # The user's own line comes first, even if a library's frames are inside it.
        own = next((number for number, frame in enumerate(frames) if not frame.in_library), 0)
        python = self._frame_text(frames[own]) if frames else ""
        self.operands = NamedOperands(start, found.operand_numbers) if found else None
        target = string(instruction, "custom_call_target")
        about_target = f". {TARGETS[target]}" if target in TARGETS else ""
        self.first = [
            *bullet("Computes", markdown.code(found.expression) if found else ""),
            *(line for note in formula_notes(instruction) for line in bullet(*note)),
            *bullet("Target", target and markdown.code(shortened(target)) + about_target),
            *_operations([*inside, instruction]),
            *bullet("Python", f"{python}, borrowed from {links.to(lender)}" if lender else python),
        ]
        self.last = [
            *bullet("Called from", self._stack(frames[own + 1 :])),
            *bullet("Inside", self._stack(frames[:own])),
        ]

    def _stack(self, frames: Sequence[StackFrame]) -> str:
        """Innermost first. If they are many, the user's own are the ones kept."""
        kept = sorted(sorted(range(len(frames)), key=lambda n: frames[n].in_library)[:_MOST_CALLERS])
        return first_few([frames[number] for number in kept], self._frame_text, count=len(frames))

    def _frame_text(self, frame: StackFrame) -> str:
        text = frame_link(link_label(line_text(frame.file, frame.line)), frame, self._sources)
        return f"{text} in {markdown.code(shortened(frame.function))}" if frame.function else text


def _start_of(instruction: Instruction) -> Instruction:
    """An async-done has the result of what its start began."""
    is_done = instruction.kind == "async-done" and instruction.operands[0].kind == "async-start"
    return instruction.operands[0] if is_done else instruction


def _operations(instructions: list[Instruction]) -> list[str]:
    """One `op_name` in full; several by scope, as in `dot_general, add in mlp (backward)`."""
    written = (op_name(each) for each in instructions if each.kind != "parameter" or len(instructions) == 1)
    names = list(dict.fromkeys(name for joined in written for name in joined.split(";") if name))
    # Where an instruction had no `op_name`, XLA may give it its own name as one.
    names = [name for name in names if "/" in name] or names
    if len(names) == 1:
        tail = names[0] if len(names[0]) <= _OP_NAME_WIDTH else f"…{names[0][-_OP_NAME_WIDTH:]}"
        return bullet("Operation", markdown.code(tail))
    by_scope: dict[Scope, dict[str, None]] = {}
    for name in names:
        operation = name.partition("[")[0].rpartition("/")[2]
        by_scope.setdefault(scope_of(name), {})[markdown.code(shortened(operation, 40))] = None

    def text(scope: Scope) -> str:
        where = f" in {markdown.code(shortened(scope.path, 60))}" if scope.path else ""
        phase = f" ({scope.phase})" if scope.phase != "other" else ""
        return first_few(list(by_scope[scope]), str, _MOST_OPERATIONS) + where + phase

    scopes = list(map(text, list(by_scope)[:_MOST_SCOPES]))
    return bullet("Operations", "; ".join(scopes + ["…"] * (len(by_scope) > _MOST_SCOPES)))
