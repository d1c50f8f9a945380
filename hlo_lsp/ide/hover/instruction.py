"""Lays out the hover of an instruction. In a shared callee it is about the first call site."""

from heapq import nlargest

from hlo_lsp.analysis.hlo_value import HloPosition
from hlo_lsp.analysis.program import program_around
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.ide import markdown
from hlo_lsp.ide.hover.links import Links, bullet, first_few
from hlo_lsp.ide.hover.values import ValueFacts
from hlo_lsp.ide.liveness_notes import liveness_note
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import Index, Shape, index_text
from hlo_lsp.verify.compatibility import brief

_MOST_ROWS = 10
_CONTROL_FLOW = opcodes_with(Trait.CONTROL_FLOW)


class InstructionHover:
    def __init__(self, instruction: Instruction, links: Links) -> None:
        self._instruction = instruction
        self._links = links
        self._program = program_around(instruction.computation)
        self._frames = self._program.frames(instruction.computation)
        self._leaves = list(instruction.shape.leaves()) if instruction.shape else []
        # These run the fusion or reducer that it is in. Such a computation has no buffers.
        callers = [] if self._program.is_entry else self._program.calls.root.computation.callers
        self._hosts = [caller for caller in callers if caller.opcode not in _CONTROL_FLOW]

    def blocks(self, more: list[str]) -> list[str]:
        """`more` are further bullets."""
        instruction, shape = self._instruction, self._instruction.shape
        head = f"{shortened(instruction.name)} = {_shape_text(shape)} {shortened(instruction.opcode)}"
        if instruction.computation.module.fragment:
            users = bullet("Users shown", self._largest_first(instruction.users))
            caveat = "Part of the module is missing, so its live range and buffer are not known."
            return [markdown.code_block(head), self._summary(), "\n".join([*users, *more]), caveat]
        lines = self._of_tuple() if shape and shape.is_tuple else self._of_array()
        lines += bullet("Status", self._status())
        return [markdown.code_block(head), self._summary(), "\n".join([*lines, *more]), self._caveats()]

    def _summary(self) -> str:
        shape = self._instruction.shape
        size = f"**{size_text(data_bytes(shape))}**" if shape else "Unknown size"
        if shape and shape.is_tuple:
            size += f" in {counted(len(shape.elements), 'element')}"
        return f"{size} \N{MIDDLE DOT} in {self._links.to(self._instruction.computation)}"

    def _facts(self, index: Index) -> list[ValueFacts]:
        place = HloPosition(self._frames[0], self._instruction, index)
        values = self._program.dataflow.values_at(*place)
        return [ValueFacts(self._program, place, value, self._links) for value in values]

    def _of_array(self) -> list[str]:
        everything = self._facts(())
        if len(everything) != 1:  # Behind a tuple-select.
            rows = [f"  - {facts.definition()}: live {facts.lifetime()}" for facts in everything[:_MOST_ROWS]]
            return [*bullet("Value", f"one of {len(everything):,}"), *rows, *self._users()]
        (facts,), has_buffer = everything, not self._hosts
        readers = facts.readers()
        return [
            *bullet("Value", facts.definition() + self._operand_passed()),
            *bullet("Live", facts.lifetime()),
            *bullet("Buffer", facts.held_longer() if self._program.is_entry else ""),
            *bullet("Aliases", facts.aliases()),
            *bullet("Shares its buffer with", facts.buffer_sharers() if has_buffer else ""),
            *self._users(),
            *bullet("Read by", self._largest_first(readers) if readers != self._instruction.users else ""),
            *bullet("Interferes with", facts.interference() if has_buffer else ""),
        ]

    def _operand_passed(self) -> str:
        instruction = self._instruction
        fusion = next((host for host in self._hosts if host.kind == "fusion"), None)
        if instruction.kind != "parameter" or not fusion or instruction.computation not in fusion.callees:
            return ""
        operands = fusion.operands[instruction.number : instruction.number + 1]
        return "".join(f"; the fusion passes {self._links.to(operand)}" for operand in operands)

    def _of_tuple(self) -> list[str]:
        shown, left_out = self._leaves, len(self._leaves) - _MOST_ROWS
        if left_out > 0:
            shown = nlargest(_MOST_ROWS, shown, key=lambda leaf: leaf[1].byte_size)
        rows = [line for index, leaf in shown for line in self._row(index, leaf)]
        if left_out > 0:
            rows.append(f"- and {counted(left_out, 'more element')}, none larger")
        return [*rows, *self._users()]

    def _row(self, index: Index, shape: Shape) -> list[str]:
        """Two lines, as VS Code shows only a dozen before it scrolls."""
        everything = self._facts(index)
        title = f"**{shortened(index_text(index), 40)}** {markdown.code(_shape_text(shape))}"
        what = first_few(everything, ValueFacts.definition).replace("defined here, ", "")
        note = liveness_note(self._instruction, index)
        if note == liveness_note(self._instruction):
            note = ""
        details = [f"Live: {facts.lifetime(say_if_unread=not note)}." for facts in everything[:1]]
        if len(everything) == 1 and not self._hosts and not everything[0].value.is_phi:
            sharers = everything[0].buffer_sharers(2)
            details += [f"Shares its buffer with {sharers}."] if sharers else []
        second = " ".join([*details, markdown.text(note)]).strip()
        first = f"- {title} {size_text(shape.byte_size)} \N{MIDDLE DOT} {what}"
        return [first, f"  - {second}"] if second else [first]

    def _users(self) -> list[str]:
        return bullet("Users", self._largest_first(self._instruction.users) or "none")

    def _largest_first(self, instructions: list[Instruction]) -> str:
        sized = sorted(instructions, key=lambda other: -(other.shape.byte_size if other.shape else 0))
        return first_few(sized, self._links.to)

    def _status(self) -> str:
        instruction, notes = self._instruction, []
        if self._program.is_entry and any(
            self._program.dataflow.is_live_out(f.value) for f in self._facts(())
        ):
            notes.append("Live out: it is part of the program's result.")
        if instruction.kind == UNKNOWN:
            notes.append("It could not be checked, so it is taken to read all its operands.")
        return markdown.text(" ".join([*notes, liveness_note(instruction)]).strip())

    def _caveats(self) -> str:
        """The assumptions behind the figures."""
        program, notes = self._program, [self._call_sites()]
        if self._hosts:
            hosts = first_few(self._hosts, self._links.to, 3)
            notes.append(f"Runs inside {hosts}, so it has no buffer, and its steps count from 0.")
        elif not program.is_entry:
            notes.append("The entry does not reach this computation, so its steps count from 0.")
        elif not program.module.scheduled:
            notes.append("No schedule: live ranges are estimates, in text order.")
        if program.calls.merged:
            notes.append("The calls are too many to count separately, so call sites are merged.")
        return " ".join(filter(None, notes))

    def _call_sites(self) -> str:
        callers = [site.caller for frame in self._frames for site in frame.sites]
        if len(callers) < 2:
            return ""
        first, *others = dict.fromkeys(callers)
        link = self._links.to
        if self._program.calls.merged:
            return f"Called by {first_few([first, *others], link)}."
        also = f"; also called by {first_few(others, link)}" if others else ""
        return f"Shown for the first of {len(callers):,} calls, from {link(first)}{also}."


def _shape_text(shape: Shape | None) -> str:
    return "?" if shape is None else brief(shape) if shape.is_tuple else shortened(str(shape))
