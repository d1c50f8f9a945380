"""A program's buffers, to which the other files here make their changes."""

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.buffer_assignment import BufferAssignment, buffer_assignment
from hlo_lsp.analysis.memory.buffers import Buffer, BufferKind, Stay, buffers_of
from hlo_lsp.analysis.memory.copies import Why, copies_by
from hlo_lsp.analysis.peak import Sweep
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced

_ERROR_OF_LAYER = 0.6  # About the largest share that was measured.


class ChangedBuffers:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.by_first = program.derived(_by_first).copy()
        self.copied_bytes = 0  # By the copies that XLA would add.
        self.error_bytes = (
            0  # How far off the saving may be, since XLA would compile the changed program anew.
        )

    def saved_bytes(self) -> int:
        after = BufferAssignment(self.program, list(self.by_first.values()))
        return self.program.derived(buffer_assignment).device_bytes() - after.device_bytes()

    def allow_for_layer(self, temporaries: int) -> None:
        """We cannot foresee how XLA fuses and orders a recomputed layer that has so many bytes of its own."""
        self.error_bytes += int(temporaries * _ERROR_OF_LAYER)

    def most_bytes_within(self, frame: CallFrame) -> int:
        """The peak of what is both made and done with inside the frame."""
        inside = [
            (buffer.size, start, end)
            for buffer in paced(list(self.by_first.values()))
            if buffer.stays[-1].end < frame.end
            for start, end, _ in buffer.stays
            if start >= frame.start
        ]
        sizes, starts, ends = ([each[column] for each in inside] for column in range(3))
        return Sweep(sizes, starts, ends, frame.end).peak_bytes

    def holding(self, value: HloValue) -> Buffer | None:
        """None if the buffer has been removed."""
        return self.by_first.get(self.program.aliasing.first_of(value))

    def put(self, buffer: Buffer) -> None:
        self.by_first[buffer.first] = buffer

    def remove(self, buffer: Buffer) -> None:
        self.by_first.pop(buffer.first, None)

    def put_temporary(self, like: Buffer, stays: list[Stay]) -> None:
        self.put(like._replace(kind=BufferKind.TEMPORARY, stays=stays, lives_out=False, is_reusable=False))

    def keep_until(self, value: HloValue, step: int) -> None:
        if buffer := self.holding(value):
            stays = [s._replace(end=max(s.end, step)) if s.value == value else s for s in buffer.stays]
            self.put(buffer._replace(stays=stays))


def buffer_of(program: Program, value: HloValue) -> Buffer | None:
    """Before any change. A value of no size may have none."""
    return program.derived(_by_first).get(program.aliasing.first_of(value))


def copied_value(program: Program, value: HloValue) -> HloValue | None:
    """The value of which this is a plain copy."""
    for copy in copies_by(value.instruction):
        if copy.result.path == value.path and copy.why not in (Why.SPACE, Why.LAYOUT):
            sources = program.dataflow.values_at(value.frame, copy.source.instruction)
            return sources[0] if len(sources) == 1 else None
    return None


def _by_first(program: Program) -> dict[HloValue, Buffer]:
    return {buffer.first: buffer for buffer in paced(program.derived(buffers_of))}
