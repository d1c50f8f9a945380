"""What a change to a program saves, found by changing its buffers and assigning them again."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.buffer_assignment import BufferAssignment, buffer_assignment
from hlo_lsp.analysis.memory.buffers import Buffer, BufferKind, Stay, buffers_of, kinds_of_ends
from hlo_lsp.analysis.memory.copies import Why, copies_by
from hlo_lsp.analysis.memory.donation import Match
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced


class UnreadAlias(NamedTuple):
    """A kernel's `output` that nothing reads. It is aliased to a `copy`, which protects `source`."""

    output: HloValue
    copy: HloValue
    source: HloValue


class ChangedBuffers:
    """A program's buffers, to which changes are made."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._buffers = {buffer.first: buffer for buffer in paced(program.derived(buffers_of))}
        self._assigned = program.derived(buffer_assignment)
        self.copied_bytes = 0  # By the copies that XLA would add.

    def saved_bytes(self) -> int:
        after = BufferAssignment(self._program, list(self._buffers.values()))
        return self._assigned.device_bytes() - after.device_bytes()

    def donate(self, match: Match) -> None:
        """The output takes the parameter's memory. Where the two would collide, XLA copies one of them."""
        program, root = self._program, self._program.calls.root
        given = HloValue(root, match.parameter.instruction, match.parameter.path)
        values = program.dataflow.values_at(root, match.output.instruction, match.output.path)
        parameter = self._buffers.get(given)
        output = self._buffers.get(program.aliasing.first_of(values[0])) if values else None
        if not (parameter and output and output.kind is BufferKind.OUTPUT):
            return
        del self._buffers[output.first]
        reads = [use.frame.step(use.instruction) for use in program.dataflow.uses(given)] or [0]
        first_read, last_read, stays = min(reads), max(reads), output.stays
        start, _, made = stays[0]
        is_its_copy = _copied(program, made) == given
        if last_read > start and not (is_its_copy and last_read <= stays[0].end):
            # The readers get a copy of the parameter, unless the output began as one.
            copied_at = max(min(first_read, start) - 1, 0)
            self._add_temporary(output, [Stay(copied_at, last_read, made)], not is_its_copy)
            last_read = copied_at
        elif last_read == start and not (is_its_copy or self._assigned.hands_over(given, made)):
            # The result is made elsewhere, and then copied into place.
            self._add_temporary(output, [*stays[:-1], stays[-1]._replace(end=stays[-1].start + 1)], True)
            stays = [stays[-1]._replace(start=stays[-1].start + 1)]
        stays = [Stay(0, min(last_read, stays[0].start), given), *stays]
        self._buffers[given] = parameter._replace(stays=stays, lives_out=True, is_reusable=True)

    def drop_output(self, unread: UnreadAlias) -> None:
        """Without the output there is no copy, and the kernel reads the original."""
        del self._buffers[unread.copy]
        source = self._buffers.get(self._program.aliasing.first_of(unread.source))
        if source:
            step = unread.output.frame.step(unread.output.instruction)
            stays = [
                s._replace(end=max(s.end, step)) if s.value == unread.source else s for s in source.stays
            ]
            self._buffers[source.first] = source._replace(stays=stays)

    def _add_temporary(self, like: Buffer, stays: list[Stay], is_new_copy: bool) -> None:
        kind = BufferKind.TEMPORARY
        self._buffers[like.first] = like._replace(kind=kind, stays=stays, lives_out=False, is_reusable=False)
        self.copied_bytes += like.size if is_new_copy else 0


def unread_aliases(program: Program) -> Iterator[UnreadAlias]:
    for buffer in paced(program.aliasing.shared):
        copy, output, *others = buffer.values
        if others or output.instruction.kind != "custom-call" or copy in program.derived(kinds_of_ends):
            continue
        if not program.dataflow.uses(output) and (source := _copied(program, copy)):
            yield UnreadAlias(output, copy, source)


def _copied(program: Program, value: HloValue) -> HloValue | None:
    """The value of which this is a plain copy."""
    for copy in copies_by(value.instruction):
        if copy.result.path == value.path and copy.why not in (Why.SPACE, Why.LAYOUT):
            sources = program.dataflow.values_at(value.frame, copy.source.instruction)
            return sources[0] if len(sources) == 1 else None
    return None
