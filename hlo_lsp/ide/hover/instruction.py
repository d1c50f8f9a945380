"""Lays out the hover of an instruction. In a shared callee it is about the first call site."""

from collections.abc import Sequence
from heapq import nlargest

from hlo_lsp.analysis.hlo_value import HloPosition
from hlo_lsp.analysis.interfering_values import arrays_by_size
from hlo_lsp.analysis.liveness.hlo_liveness_analysis import current_liveness
from hlo_lsp.analysis.memory.spaces import space_name
from hlo_lsp.analysis.program import alias_analysis, program_around
from hlo_lsp.analysis.sizes import data_bytes, memory_space
from hlo_lsp.base import markdown
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.hover.links import MOST_LISTED, Links, bullet, first_few
from hlo_lsp.ide.hover.operands import NamedOperands, copied_from, operands_text
from hlo_lsp.ide.hover.pending import Pending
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
    def __init__(self, instruction: Instruction, links: Links, pending: Pending) -> None:
        self._instruction = instruction
        self._links = links
        self._pending = pending
        self._program = program_around(instruction.computation)
        self._frames = self._program.frames(instruction.computation)
        self._leaves = list(instruction.shape.leaves()) if instruction.shape else []
        # These run the fusion or reducer that it is in. Such a computation has no buffers.
        callers = [] if self._program.is_entry else self._program.calls.root.computation.callers
        self._hosts = [caller for caller in callers if caller.opcode not in _CONTROL_FLOW]
        self._buffers_known = bool(self._hosts or pending.get("its buffer", self._program, alias_analysis))
        self._liveness_known = bool(pending.get("whether it is dead", self._program.module, current_liveness))

    def blocks(self, first: list[str], last: list[str], named: NamedOperands | None) -> list[str]:
        """Editors show a dozen lines, so what is asked most comes first. `first` and `last` are bullets."""
        instruction, shape = self._instruction, self._instruction.shape
        opcode = (
            instruction.parts.opcode.text if instruction.opcode.startswith("async-") else instruction.opcode
        )
        head = markdown.code_block(
            f"{shortened(instruction.name)} = {_shape_text(shape)} {shortened(opcode)}"
        )
        if instruction.computation.module.fragment:
            lines = [*first, *bullet("Users shown", self._users()), *last]
            caveat = "Part of the module is missing, so its live range and buffer are not known."
            return [head, self._summary(), "\n".join(lines), caveat]
        life, rest = self._of_tuple() if shape and shape.is_tuple else self._of_array()
        operands = operands_text(self._program, self._place(instruction), self._links, named)
        lines = [
            *first,
            *bullet("Status", self._status()),
            *life,
            *bullet("Operands", operands),
            *rest,
            *last,
        ]
        return [head, self._summary(), "\n".join([*lines, *self._interference()]), self._caveats()]

    def _summary(self) -> str:
        shape, computation = self._instruction.shape, self._instruction.computation
        size = f"**{size_text(data_bytes(shape))}**" if shape else "Unknown size"
        if shape and shape.is_tuple:
            size += f" in {counted(len(shape.elements), 'element')}"
        elif space := memory_space(shape):
            size += f" in {space_name(space, computation.module, shape)}"
        return f"{size} \N{MIDDLE DOT} in {self._links.to(computation)}"

    def _place(self, instruction: Instruction) -> HloPosition:
        return HloPosition(self._frames[0], instruction, ())

    def _facts(self, index: Index) -> list[ValueFacts]:
        place = HloPosition(self._frames[0], self._instruction, index)
        values = self._program.dataflow.values_at(*place)
        return [ValueFacts(self._program, place, value, self._links) for value in values]

    def _of_array(self) -> tuple[list[str], list[str]]:
        """The lines about its life, and those that can wait."""
        everything = self._facts(())
        if len(everything) != 1:  # Behind a tuple-select.
            rows = [f"  - {facts.definition()}: live {facts.lifetime()}" for facts in everything[:_MOST_ROWS]]
            return [
                *bullet("Value", f"one of {len(everything):,}"),
                *rows,
                *bullet("Users", self._users()),
            ], []
        (facts,) = everything
        has_buffer = not self._hosts and self._buffers_known
        held = facts.held_longer() if has_buffer and self._program.is_entry else ""
        definition = facts.definition()
        original = copied_from(self._program, facts.place, self._links) if definition else ""
        life = [
            *bullet("Value", "; ".join(filter(None, [definition, original, self._operand_passed()]))),
            *bullet("Live", facts.lifetime() + (f"; its buffer is {held}" if held else "")),
            *bullet("Aliases", facts.aliases()),
            *bullet("Users", self._users(facts.readers())),
        ]
        return life, bullet("Shares its buffer with", facts.buffer_sharers() if has_buffer else "")

    def _interference(self) -> list[str]:
        shape, everything = self._instruction.shape, self._facts(())
        if self._hosts or len(everything) != 1 or (shape and shape.is_tuple):
            return []
        is_ready = self._pending.get("interference", self._program, arrays_by_size) is not None
        return bullet("Interferes with", everything[0].interference() if is_ready else "")

    def _operand_passed(self) -> str:
        instruction = self._instruction
        fusion = next((host for host in self._hosts if host.kind == "fusion"), None)
        if instruction.kind != "parameter" or not fusion or instruction.computation not in fusion.callees:
            return ""
        operands = fusion.operands[instruction.number : instruction.number + 1]
        return "".join(f"the fusion passes {self._links.to(operand)}" for operand in operands)

    def _of_tuple(self) -> tuple[list[str], list[str]]:
        shown, left_out = self._leaves, len(self._leaves) - _MOST_ROWS
        if left_out > 0:
            shown = nlargest(_MOST_ROWS, shown, key=lambda leaf: leaf[1].byte_size)
        rows = [line for index, leaf in shown for line in self._row(index, leaf)]
        if left_out > 0:
            rows.append(f"- and {counted(left_out, 'more element')}, none larger")
        return bullet("Users", self._users()), rows

    def _row(self, index: Index, shape: Shape) -> list[str]:
        """Two lines, as VS Code shows only a dozen before it scrolls."""
        everything = self._facts(index)
        title = f"**{shortened(index_text(index), 40)}** {markdown.code(_shape_text(shape))}"
        what = first_few(everything, ValueFacts.definition)
        note = self._liveness_note(index)
        if note == self._liveness_note():
            note = ""
        details = [f"Live: {facts.lifetime(say_if_unread=not note)}." for facts in everything[:1]]
        if (
            len(everything) == 1
            and not self._hosts
            and self._buffers_known
            and not everything[0].value.is_phi
        ):
            sharers = everything[0].buffer_sharers(2)
            details += [f"Shares its buffer with {sharers}."] if sharers else []
        second = " ".join([*details, markdown.text(note)]).strip()
        first = f"- {title} {size_text(shape.byte_size)}" + (f" \N{MIDDLE DOT} {what}" if what else "")
        return [first, f"  - {second}"] if second else [first]

    def _users(self, readers: Sequence[HloPosition] = ()) -> str:
        """Those that name it, largest first, and then those that read it through tuples and calls."""
        users = dict.fromkeys(self._instruction.users)
        named = {*users, self._instruction}
        direct = sorted(map(self._place, users), key=_largest_first)
        others = sorted((place for place in readers if place.instruction not in named), key=_largest_first)
        show = self._links.among([*direct[:MOST_LISTED], *others[:MOST_LISTED]])
        text = first_few(direct, show) or (
            "" if self._instruction is self._instruction.computation.root else "none"
        )
        return "; ".join(
            filter(None, [text, f"read elsewhere by {first_few(others, show)}" if others else ""])
        )

    def _status(self) -> str:
        instruction, notes = self._instruction, []
        if self._program.is_entry and any(
            self._program.dataflow.is_live_out(f.value) for f in self._facts(())
        ):
            notes.append("Live out: it is part of the program's result.")
        if instruction.kind == UNKNOWN:
            notes.append("It could not be checked, so it is taken to read all its operands.")
        return markdown.text(" ".join([*notes, self._liveness_note()]).strip())

    def _liveness_note(self, index: Index = ()) -> str:
        return liveness_note(self._instruction, index) if self._liveness_known else ""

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
        if self._pending.subjects:
            notes.append(f"Still working out {listed(self._pending.subjects)}.")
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


def _largest_first(place: HloPosition) -> int:
    shape = place.instruction.shape
    return -shape.byte_size if shape else 0


def _shape_text(shape: Shape | None) -> str:
    return "?" if shape is None else brief(shape) if shape.is_tuple else shortened(str(shape))
