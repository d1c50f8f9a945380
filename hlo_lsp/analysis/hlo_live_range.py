"""The steps during which each value holds its buffer: XLA's HloLiveRange.

Ranges include both ends. One may end a step past its computation, which is how XLA marks a result.
For the real last use of a value, see `real_uses.py`.
"""

from functools import cache
from itertools import zip_longest

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis, stays_put
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis, HloBuffer
from hlo_lsp.analysis.hlo_value import HloValue, make
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import BODY, async_chain
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

_WITH_BODY = opcodes_with(Trait.HAS_BODY)


class TimeBound(NamedTuple):
    start: int
    end: int


class HloLiveRange:
    def __init__(self, dataflow: HloDataflowAnalysis, aliasing: HloAliasAnalysis) -> None:
        self._dataflow = dataflow
        self._aliasing = aliasing
        self.untrimmed = cache(self._untrimmed)
        self._trimmed = cache(self._trim)
        self._occupied = cache(self._merge)
        self._async_ends: dict[CallFrame, int] = {}  # Whatever an async callee makes lasts until the done.
        for frame in paced(dataflow.calls.frames):
            if frame.site and frame.site.caller.kind == "async-start":
                self._async_ends[frame] = frame.site.frame.step(async_chain(frame.site.caller)[-1])
            elif frame.site and frame.site.frame in self._async_ends:
                self._async_ends[frame] = self._async_ends[frame.site.frame]

    def of(self, value: HloValue) -> TimeBound:
        """As XLA reports it: values of one buffer are trimmed so that each ends where the next starts."""
        if not self._aliasing.is_shared(value):
            return self.untrimmed(value)
        return self._trimmed(self._aliasing.buffer_of(value))[value]

    def of_values(self, buffer: HloBuffer) -> dict[HloValue, TimeBound]:
        """`of`, for all the values of a shared buffer."""
        return self._trimmed(buffer)

    def of_buffer(self, buffer: HloBuffer) -> list[TimeBound]:
        """When the buffer is in use: ranges that do not touch, in order."""
        return [self.untrimmed(buffer.values[0])] if len(buffer.values) == 1 else self._occupied(buffer)

    def _untrimmed(self, value: HloValue) -> TimeBound:
        return make(TimeBound, self.bounds(value))

    def _merge(self, buffer: HloBuffer) -> list[TimeBound]:
        merged: list[TimeBound] = []
        for bound in sorted(self._trimmed(buffer).values()):
            if merged and bound.start <= merged[-1].end + 1:
                merged[-1] = make(TimeBound, (merged[-1].start, max(bound.end, merged[-1].end)))
            else:
                merged.append(bound)
        return merged

    def is_read_only(self, value: HloValue) -> bool:
        """A parameter that is not donated belongs to the caller, so it is kept to the end."""
        return value.is_input and value not in self._aliasing.donated

    def bounds(self, value: HloValue) -> tuple[int, int]:
        """`untrimmed` without the memo, for passes over all values."""
        frame, instruction, _, _ = value
        if instruction.kind != "parameter":
            start = frame.step(instruction)
        elif self.is_read_only(value):
            return frame.start, frame.end
        else:
            start = frame.start
        users = instruction.users
        end = frame.step(users[-1] if users else instruction) if stays_put(value) else self._last_step(value)
        return start, max(end, self._async_ends[frame]) if frame in self._async_ends else end

    def _last_step(self, value: HloValue) -> int:
        positions, uses = self._dataflow.follow(value)
        last = 0
        for frame, holder, _ in positions:
            last = max(last, frame.end if holder is frame.computation.root else frame.step(holder))
        for frame, user, _, _ in uses:
            last = max(last, _step_of_call(frame, user) if user.kind in _WITH_BODY else frame.step(user))
        return last

    def _trim(self, buffer: HloBuffer) -> dict[HloValue, TimeBound]:
        values = buffer.values
        # Among equal ranges XLA goes by the order in which it made the values, phis last.
        ordered = sorted([(*self.bounds(value), value.is_phi, n) for n, value in enumerate(paced(values))])
        trimmed, reach = {}, 0
        for (start, end, _, n), following in zip_longest(ordered, ordered[1:]):
            reach = max(reach, end)
            trimmed[values[n]] = make(TimeBound, (start, min(reach, following[0]) if following else reach))
        return trimmed


def _step_of_call(frame: CallFrame, user: Instruction) -> int:
    children = frame.children.get(user)
    if not children or any(len(child.sites) > 1 for child in children):
        return frame.step(user)
    if user.kind == "call":
        return 0  # The callee's own uses say how long.
    body = children[BODY]  # A loop is done with its initial value once the body has it.
    return max(map(body.step, body.computation.parameters), default=body.start)
