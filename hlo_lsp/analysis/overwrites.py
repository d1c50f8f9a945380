"""Finds the writes into a shared buffer that destroy a value which is still needed.

    u = f32[4] dynamic-update-slice(a, patch, at)    // writes into the buffer of `a`
    ROOT both = f32[4] add(u, a)                     // but the old `a` is read here

With a schedule this gives a wrong result, and without one XLA must add a copy. `BufferLiveness` would say
that far more pairs interfere, since it must assume the worst. Here a phi writes nothing, an instruction that
only hands a value on reads nothing, and without a schedule an overwrite counts only if no order avoids it.

Terms:

- Values *share a buffer* if in-place updates, loops, branches or donation force them to. Each such reason
  between two values is a `SharingLink`.
- The *writer* is the value that is written (`u`), and the *victim* the one that it destroys (`a`).
- A *real use* is a moment at which a value's bytes must be intact (`real_uses.py`). The write *spoils* it if
  the write comes first.
- A *point* is an instruction in one call frame. A *time* is twice its step in the text's order.
- A *chain* is a value with the in-place updates that follow from it.

Steps, for each shared buffer:

1. Skip it if each value is finished with before the next is written, as is usual (`may_overwrite`).
2. Sweep its values in the text's order, with a list of those that are still needed (`_sweep`). That order is
   a possible one, so an overwrite that happens in every order is met without trying all pairs.
3. For each writer, look for a victim with a later real use that it spoils (`_spoils`). Without a schedule,
   the use must depend on the write, or running it first must destroy something that the writer needs.
4. Pick the link to blame. `conflicts.py` then traces that back to where a copy belongs.

After an edit, a buffer is swept again only if one of its values gained or lost a user, or if something else
that its last sweep looked at, its `_Basis`, has changed (`affected`). One that was skipped in step 1 is
skipped again, unless a new user comes after the next write.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis, HloBuffer, SharingCause, SharingLink
from hlo_lsp.analysis.hlo_value import HloPosition, HloUse, HloValue, Point, indices
from hlo_lsp.analysis.ordering.hlo_ordering import HloOrdering, Meeting, is_inside
from hlo_lsp.analysis.program import Program, changes_in
from hlo_lsp.analysis.real_uses import Purpose, RealUse, time_of_use
from hlo_lsp.analysis.sharing import backend_may_share, moves_elements
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.ir.revisions import Revision

_MOST_TRIED = 16  # A write is tried against only the latest of the values that are live in its buffer.


class Overwrite(NamedTuple):
    link: SharingLink  # What forces the sharing.
    victim: HloValue
    writer: HloValue
    real_use: RealUse  # The use of the victim that comes too late.


class _Basis(NamedTuple):
    """What the sweep of one buffer looked at, besides the uses of its own values."""

    answers: dict[tuple[Instruction, Instruction], bool]  # Whether the second depends on the first.
    points: set[Point]  # The sweep asked what is read by these, and by all that they call.


class _Sweeps(NamedTuple):
    """The results for all shared buffers. Only the few that have an overwrite or a basis are listed."""

    aliasing: HloAliasAnalysis
    found: dict[HloBuffer, list[Overwrite]]
    bases: dict[HloBuffer, _Basis]
    numbers: dict[HloBuffer, int]  # The place of each in `aliasing.shared`.
    swept: set[HloBuffer]  # Those that step 1 did not skip.
    next_writes: dict[HloValue, HloValue | None]  # For the buffers that an edit has touched.


def overwrites(program: Program) -> list[Overwrite]:
    """In the order of their buffers. Use through `Program.derived`."""
    sweeps = program.module.revisions.follow(_sweep_buffers, program)
    buffers = sorted(sweeps.found, key=sweeps.numbers.__getitem__)
    return [each for buffer in buffers for each in sweeps.found[buffer]]


def _sweep_buffers(program: Program, earlier: _Sweeps | None, revision: Revision) -> _Sweeps:
    """After an edit, only the buffers that it may bear on are swept again."""
    aliasing, search = program.aliasing, _Search(program)
    if earlier and earlier.aliasing is aliasing:
        sweeps = earlier
        buffers = list(search.affected(sweeps, revision)) if aliasing.shared else []
    else:
        buffers = aliasing.shared
        sweeps = _Sweeps(
            aliasing, {}, {}, {buffer: number for number, buffer in enumerate(buffers)}, set(), {}
        )
    for buffer in paced(buffers):
        sweeps.found.pop(buffer, None)
        sweeps.bases.pop(buffer, None)
        if not search.may_overwrite(buffer):
            sweeps.swept.discard(buffer)
            continue
        sweeps.swept.add(buffer)
        found, basis = search.judge(buffer)
        if found:
            sweeps.found[buffer] = found
        if basis.answers or basis.points:
            sweeps.bases[buffer] = basis
    return sweeps


class _NotingOrdering(HloOrdering):
    """Notes each answer that it gives in the basis of the buffer that is being swept."""

    def __init__(self, ordering: HloOrdering) -> None:
        super().__init__(ordering.scheduled)
        self.reachability = ordering.reachability
        self.basis = _Basis({}, set())

    def reaches(self, first: Instruction, second: Instruction) -> bool:
        answer = self.basis.answers[first, second] = super().reaches(first, second)
        return answer


def _time_of(value: HloValue) -> int:
    """When it is defined, on the scale of `RealUse.time`."""
    frame, instruction, _, _ = value
    return 2 * frame.start - 1 if instruction.kind == "parameter" else 2 * frame.step(instruction)


def _by_time(buffer: HloBuffer) -> list[HloValue]:
    """A buffer lists its values by step, and only a parameter's time can disagree with that."""
    values = buffer.values
    if len(values) == 2 and values[1].instruction.kind != "parameter":  # The usual buffer needs no sorting.
        return values
    return sorted(values, key=_time_of)


def _span_of(point: Point) -> tuple[int, int]:
    """The times at which it starts and ends, with all that it calls."""
    frame, instruction = point
    return 2 * frame.first_step(instruction) - 1, 2 * frame.step(instruction)


class _Search:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._aliasing = program.aliasing
        self._in_place = program.in_place
        self._real_uses = program.real_uses
        self._ordering = _NotingOrdering(program.ordering)
        # A frame that stands for several call sites mixes their values, so nothing in it is reported.
        self._merged: set[CallFrame] = set()
        for frame in program.calls.frames if program.calls.merged else ():
            if len(frame.sites) > 1 or (frame.site and frame.site.frame in self._merged):
                self._merged.add(frame)
        self._times_written = cache(self._find_times_written)
        self._buffers_written = cache(self._find_buffers_written)
        self._operand_values = cache(self._find_operand_values)
        self._takers = cache(self._find_takers)
        self._last_time = cache(program.real_uses.last_time)

    def affected(self, sweeps: _Sweeps, revision: Revision) -> set[HloBuffer]:
        """The buffers that must be swept again after an edit."""
        program, buffer_of, buffers = self._program, self._aliasing.buffer_of, set[HloBuffer]()
        changed = changes_in(program.calls, revision)
        around: set[Point] = set()  # The changed instructions, and the calls that lead to them.
        for instruction, before in changed.items():
            for frame in program.frames(instruction.computation):
                buffers.update(map(buffer_of, self._shared_at(frame, instruction)))
                for operand in {*instruction.operands, *(before.operands if before else ())}:
                    is_read = instruction not in revision.removed and operand in instruction.operands
                    for value in self._shared_at(frame, operand):
                        if buffer_of(value) in sweeps.swept or (
                            is_read and self._is_replaced_by(2 * frame.step(instruction), value, sweeps)
                        ):
                            buffers.add(buffer_of(value))
                around.add((frame, instruction))
                while frame.site:
                    around.add((frame.site.frame, frame.site.caller))
                    frame = frame.site.frame
        for buffer, (answers, points) in sweeps.bases.items():
            if buffer not in buffers and (
                not around.isdisjoint(points)
                or any(program.ordering.reaches(*pair) != answer for pair, answer in answers.items())
            ):
                buffers.add(buffer)
        return buffers

    def _is_replaced_by(self, time: int, value: HloValue, sweeps: _Sweeps) -> bool:
        """Whether the next write into its buffer comes at that time or earlier."""
        if value not in sweeps.next_writes:
            following = None
            for each in paced(_by_time(self._aliasing.buffer_of(value))[::-1]):
                sweeps.next_writes[each] = following
                following = following if each.is_phi else each
        writer = sweeps.next_writes[value]
        return writer is not None and _time_of(writer) <= time

    def may_overwrite(self, buffer: HloBuffer) -> bool:
        """False for the usual buffer, in which each value is finished with before the next is written."""
        shape = buffer.values[0].shape
        if not (shape and shape.is_array):
            return False
        earlier: list[HloValue] = []  # Those that are not yet known to be finished with.
        for value in paced(_by_time(buffer)):
            if not value.is_phi:
                now = _time_of(value)
                for other in earlier:
                    until = self._real_uses.last_time(other, sharing=True)
                    if until > now or (until == now and not self._is_updated_by(other, value)):
                        return True
                earlier = []
            earlier.append(value)
        return False

    def _is_updated_by(self, operand: HloValue, output: HloValue) -> bool:
        is_update = not output.path and (operand, output) in self._aliasing.updates
        return is_update and _time_of(operand) < _time_of(output)

    def judge(self, buffer: HloBuffer) -> tuple[list[Overwrite], _Basis]:
        self._ordering.basis = _Basis({}, set())
        return list(self._sweep(buffer)), self._ordering.basis

    def _sweep(self, buffer: HloBuffer) -> Iterator[Overwrite]:
        if not buffer.bytes:
            return
        if any(v.frame in self._merged or v.instruction.kind == UNKNOWN for v in buffer.values):
            return
        chains: dict[HloValue, HloValue] = {}  # A chain of in-place updates is named by its first value.
        live: list[HloValue] = []
        for value in paced(_by_time(buffer)):
            chains[value] = value
            if self._writes(value):
                updates = [link for link in self._aliasing.links(value) if _updates(link, value)]
                chains[value] = chains.get(updates[0].source, value) if updates else value
                now = _time_of(value)
                outlasting = [v for v in live[-_MOST_TRIED:] if self._last_time(v) >= now]
                others = [v for v in reversed(outlasting) if self._are_rivals(v, value, chains)]
                found = self._first_overwrite(value, updates, others)
                # One copy would save the victim from later writers too, so it is reported only once.
                # But each loop that starts from it needs a copy of its own.
                saved = found.victim if found and found.real_use.purpose is not Purpose.INITIAL else None
                live[-_MOST_TRIED:] = [v for v in outlasting if v != saved]
                if found:
                    yield found
            live.append(value)

    def _are_rivals(self, other: HloValue, writer: HloValue, chains: dict[HloValue, HloValue]) -> bool:
        if other.instruction is writer.instruction and other.frame is writer.frame:
            return not self._in_place.are_one_output(other, writer)
        return chains[other] != chains[writer]  # In a chain, an update is checked only against its operand.

    def _writes(self, value: HloValue) -> bool:
        """Without a schedule XLA has yet to add copies, and then it takes every alias for a write."""
        if value.is_phi:
            return False
        return not (self._ordering.scheduled and self._in_place.hands_back(value.instruction, value.path))

    def _first_overwrite(
        self, writer: HloValue, updates: list[SharingLink], others: Iterable[HloValue]
    ) -> Overwrite | None:
        for link in updates:
            if not writer.path and self._last_time(link.source) <= _time_of(writer):
                continue  # The update is its operand's last use.
            if real_use := self._spoilt_use(link.source, writer):
                return Overwrite(link, link.source, writer, real_use)
        for victim in others:
            if real_use := self._spoilt_use(victim, writer):
                return Overwrite(self._blame(victim, writer), victim, writer, real_use)
        return None

    def _spoilt_use(self, victim: HloValue, writer: HloValue) -> RealUse | None:
        real_uses = self._real_uses.of(victim)
        for number in range(bisect_left(real_uses, _time_of(writer), key=time_of_use), len(real_uses)):
            checkpoint()
            if self._spoils(victim, writer, real_uses[number]):
                return real_uses[number] if self._comes_first(victim, writer) else None
        return None

    def _spoils(self, victim: HloValue, writer: HloValue, real_use: RealUse) -> bool:
        """Whether the write must come before the use, given that it does so in the text."""
        if _is_result_around(real_use, writer):
            return True
        reader, use = (real_use.frame, real_use.instruction), real_use.use
        if use and (real_use.instruction.kind == UNKNOWN or self._is_own_async_operand(writer, use)):
            return False
        if use and reader == writer.point:
            return self._spoils_own_operand(writer, use)
        meeting = Meeting(writer.point, reader)
        if meeting.is_exclusive:
            return False
        if self._ordering.scheduled or meeting.first is meeting.second:
            return True
        reading, writing = (meeting.frame, meeting.second), (meeting.frame, meeting.first)
        self._ordering.basis.points.add(writing)
        if self._destroys(victim, reading, writing):  # The usual case of `_destroys_input`, and quicker.
            return True
        return self._destroys_input(reading, writing) or self._must_precede(writer, real_use)

    def _is_own_async_operand(self, writer: HloValue, use: HloUse) -> bool:
        """An async operation holds its operands until it is done, and may itself update them meanwhile."""
        if use.path and use.instruction.kind.endswith(("-done", "async-update")):
            state = use.frame, use.operand
            if any(place.point == state for place in self._program.dataflow.positions(writer)):
                return True
        return is_inside(writer.frame, use.point)

    def _spoils_own_operand(self, writer: HloValue, use: HloUse) -> bool:
        sharing, operand = self._program.sharing, HloPosition(use.frame, use.operand, use.path)
        if sharing.is_in_place(operand, writer):
            return False
        if self._ordering.scheduled:  # The backend has placed its copies, and may allow more than XLA.
            return moves_elements(use.instruction, use.operand_number)
        return not (sharing.can_share(operand, writer) or backend_may_share(use, writer))

    def _must_precede(self, value: HloValue, real_use: RealUse) -> bool:
        """Whether every order defines the value before the use."""
        if value.is_input or _is_result_around(real_use, value):
            return True
        meeting = Meeting(value.point, (real_use.frame, real_use.instruction))
        return self._ordering.reaches(meeting.first, meeting.second)

    def _comes_first(self, victim: HloValue, writer: HloValue) -> bool:
        """False if the victim could be put off until the writer's value is finished with."""
        if self._ordering.scheduled or victim.is_input:
            return True
        if victim.frame is writer.frame and victim.instruction in writer.instruction.operands:
            return True
        last = self._real_uses.last(writer)
        if last and _is_result_around(last, victim):
            return True
        if self._ordering.is_defined_before(victim, writer):
            return True
        return any(self._must_precede(victim, real_use) for real_use in paced(self._real_uses.of(writer)))

    def _destroys_input(self, one: Point, other: Point) -> bool:
        """Whether running `one` first overwrites a value that `other` reads.

        Two updates of one array, or `a, b = a + b, a - b` in a loop, go wrong in either order.
        """
        written = self._buffers_written(one)
        if not written:
            return False
        given = self._operand_values(other)
        return any(
            self._is_wanted_by(value, other) and self._is_ready_before(value, one)
            for buffer in written & given.keys()
            for value in given[buffer]
        )

    def _destroys(self, value: HloValue, one: Point, other: Point) -> bool:
        """Whether `one` takes over the value's buffer and writes it, although `other` reads the value."""
        if one not in self._takers(value):
            return False
        is_written = _any_between(self._times_written(self._aliasing.buffer_of(value)), *_span_of(one))
        return is_written and self._is_wanted_by(value, other) and self._is_ready_before(value, one)

    def _find_takers(self, value: HloValue) -> set[Point]:
        """The instructions that make another value share its buffer."""
        return {link.place.point for link in self._aliasing.links(value)}

    def _is_wanted_by(self, value: HloValue, point: Point) -> bool:
        real_uses, (start, end) = self._real_uses.of(value), _span_of(point)
        first = bisect_left(real_uses, start, key=time_of_use)
        return first < len(real_uses) and real_uses[first].time <= end

    def _is_ready_before(self, value: HloValue, point: Point) -> bool:
        if value.instruction.kind == "parameter" and value.frame.contains(point[0]):
            return True
        return self._ordering.runs_before(value.point, point)

    def _shared_at(self, frame: CallFrame, instruction: Instruction) -> Iterator[HloValue]:
        for index in paced(indices(instruction)):
            values = self._program.dataflow.values_at(frame, instruction, index)
            yield from (value for value in values if self._aliasing.is_shared(value))

    def _find_buffers_written(self, point: Point) -> set[HloBuffer]:
        buffers = set(map(self._aliasing.buffer_of, self._shared_at(*point)))
        if not buffers:
            return buffers
        start, end = _span_of(point)
        return {b for b in buffers if _any_between(self._times_written(b), start, end)}

    def _find_times_written(self, buffer: HloBuffer) -> list[int]:
        writers = [v for v in buffer.values if not v.is_phi and v.shape and v.shape.is_array]
        return sorted(map(_time_of, writers))

    def _find_operand_values(self, point: Point) -> dict[HloBuffer, list[HloValue]]:
        frame, instruction = point
        values = [value for operand in instruction.operands for value in self._shared_at(frame, operand)]
        return grouped(dict.fromkeys(values), self._aliasing.buffer_of)

    def _blame(self, victim: HloValue, writer: HloValue) -> SharingLink:
        """Picks a link between the two: the outermost loop around the writer, or else the nearest."""
        path = self._aliasing.path(victim, writer)
        forcing = [link for link in path if link.cause is not SharingCause.IN_PLACE] or path
        return next((link for link in forcing if is_inside(writer.frame, link.place.point)), forcing[-1])


def _updates(link: SharingLink, value: HloValue) -> bool:
    return (
        link.cause is SharingCause.IN_PLACE
        and link.target == value
        and _time_of(link.source) < _time_of(value)
    )


def _is_result_around(real_use: RealUse, value: HloValue) -> bool:
    """Such a use comes after the value's definition in any order."""
    return real_use.purpose is Purpose.RESULT and real_use.frame.contains(value.frame)


def _any_between(times: list[int], start: int, end: int) -> bool:
    first = bisect_left(times, start)
    return first < len(times) and times[first] <= end
