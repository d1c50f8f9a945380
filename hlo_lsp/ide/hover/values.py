"""What a hover says about one value: where it is made, how long it lives, and what it shares."""

from bisect import bisect_right
from heapq import nsmallest

from hlo_lsp.analysis.hlo_alias_analysis import SharingCause
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.interfering_values import interfering_values
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.real_uses import Purpose, RealUse
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import size_text
from hlo_lsp.ide.hover.links import MOST_LISTED, Links, first_few
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.words import result_text
from hlo_lsp.syntax.shape import Index

_MOST_EXAMINED = 200  # Up to this many positions, call sites that share their text count once.
_CAUSES = {
    SharingCause.IN_PLACE: "in-place update",
    SharingCause.LOOP: "loop state",
    SharingCause.BRANCHES: "result of the branches",
    SharingCause.DONATION: "donated parameter",
}


class ValueFacts(NamedTuple):
    """Each method gives Markdown, or "" if there is nothing to say."""

    program: Program
    place: HloPosition  # What is hovered.
    value: HloValue
    links: Links

    def definition(self) -> str:
        value, links = self.value, self.links
        where = ""
        if value.place != self.place:
            where = f"{links.place(value)} on line {value.instruction.line + 1}"
            if value.frame.computation is not self.place.frame.computation:
                where += f" in {links.to(value.frame.computation)}"
        return ", ".join(filter(None, [where, self._merged() if value.is_phi else ""]))

    def _merged(self) -> str:
        value, inputs = self.value, self.program.dataflow.inputs(self.value)
        show = self.links.among([value, *inputs[:MOST_LISTED]])
        site = value.frame.site if value.instruction.kind == "parameter" else None
        caller = site.caller if site else value.instruction
        if caller.kind != "while" or (site and len(value.frame.sites) > 1) or len(inputs) != 2:
            return f"a phi of {first_few(inputs, show)}"
        return f"loop-carried: first {show(inputs[0])}, then {show(inputs[1])}"

    def lifetime(self, say_if_unread: bool = True) -> str:
        """The lines and steps from the definition to the real last use."""
        value, last = self.value, self.program.real_uses.last(self.value)
        start = self._start()
        if last is None:
            return f"line {value.instruction.line + 1}, step {start}" + (
                "; never read" if say_if_unread else ""
            )
        lines = _between("line", value.instruction.line + 1, last.instruction.line + 1)
        return f"{lines}, {_between('step', start, max(start, last.step))}; {self._last_use(last)}"

    def _start(self) -> int:
        frame, instruction = self.value.frame, self.value.instruction
        return frame.start if instruction.kind == "parameter" else frame.step(instruction)

    def _last_use(self, last: RealUse) -> str:
        user = self.links.to(last.instruction)
        if last.purpose is Purpose.RESULT:
            return f"{result_text(last.frame)}, at {user}"
        return f"last read by {user}" if last.use else f"last used to start {user}"

    def held_longer(self) -> str:
        """Why the buffer outlasts the last use, which is what the peak counts."""
        program, value, start = self.program, self.value, self._start()
        last, buffer = program.real_uses.last(value), program.aliasing.buffer_of(value)
        last_step = max(start, last.step + (last.purpose is Purpose.RESULT)) if last else start
        ranges = program.live_ranges.of_buffer(buffer)
        end = ranges[bisect_right(ranges, start, key=lambda held: held.start) - 1].end
        end = min(end, program.calls.length - 1)
        if end <= last_step:
            return ""
        if program.live_ranges.is_read_only(value):
            return "held to the end, because the parameter is not donated"
        holder = program.calls.at(end).instruction
        until = f"held until {self.links.to(holder, f'line {holder.line + 1}')}, step {end}"
        if len(buffer.values) > 1:
            return f"{until}, for the values that share it"
        return f"{until}, where XLA last sees the value handed on"

    def aliases(self) -> str:
        """The other places that hold the same value."""
        here, positions = self.place, self.program.dataflow.positions(self.value)
        near = {_in_text(place): place for place in positions[:_MOST_EXAMINED]}
        for shown in (here, self.value):  # The definition has its own line.
            near.pop(_in_text(shown), None)
        count = (
            len(near) if len(positions) <= _MOST_EXAMINED else len(positions) - len({here, self.value.place})
        )
        return self.links.listed(list(near.values()), count=count)

    def buffer_sharers(self, most: int = MOST_LISTED) -> str:
        value, aliasing = self.value, self.program.aliasing
        sharers = aliasing.buffer_of(value).values
        if len(sharers) == 1:
            return ""
        # They all have the same size, so the nearest come first.
        step, middle = value.order[0], bisect_right(sharers, value.order, key=lambda other: other.order)
        near = [other for other in sharers[max(0, middle - 1 - most) : middle + most] if other != value]
        near = nsmallest(most, near, key=lambda other: abs(other.order[0] - step))
        shown = self.links.listed(sorted(near, key=lambda other: other.order), most, len(sharers) - 1)
        causes = dict.fromkeys(_CAUSES[link.cause] for link in aliasing.links(value))
        return f"{shown} ({', '.join(causes)})"

    def readers(self) -> list[HloPosition]:
        """What reads the value, through any tuples and calls, in schedule order."""
        reads = self.program.real_uses.reads(self.value)
        return list({use.instruction: HloPosition(*use.point, ()) for use in reads}.values())

    def interference(self) -> str:
        found, complete = interfering_values(self.program, self.value, MOST_LISTED)
        found = list({(_in_text(other), other.is_phi): other for other in found}.values())
        show = self.links.among(found[:MOST_LISTED])
        shown = first_few(found, lambda other: f"{show(other)} ({size_text(other.bytes)})")
        if complete:
            return shown or "no other array"
        return f"{shown}, among others" if len(found) >= MOST_LISTED else shown or "none found nearby"


def _in_text(place: HloPosition | HloValue) -> tuple[Instruction, Index]:
    """Equal for all call sites of a computation."""
    return place.instruction, place.path


def _between(unit: str, first: int, last: int) -> str:
    if first == last:
        return f"{unit} {first}"
    return f"{unit}s {first}\N{EN DASH}{last}" if first < last else f"{unit} {first} to {unit} {last}"
