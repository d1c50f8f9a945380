"""Recomputing what a Python loop over layers saves for the backward pass.

With each round under `jax.checkpoint`, only its carry is saved. Its other residuals are made again when the
backward pass comes to that round.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hlo_lsp.analysis.memory.blame import Blame
from hlo_lsp.analysis.memory.buffers import Buffer, BufferKind, Stay, buffers_of
from hlo_lsp.analysis.memory.savings.changed_buffers import ChangedBuffers
from hlo_lsp.analysis.memory.savings.rounds import (
    LEAST_ROUNDS,
    Function,
    Places,
    Rounds,
    StepBack,
    boundary_in,
)
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.source_map import StackFrame

_MOST_FUNCTIONS = 3  # Trying one takes a pass over the program.
_ELSEWHERE = 0.1  # The least share of a layer's residuals that its busiest expression leaves to others.


class Residual(NamedTuple):
    """A temporary that is made in the forward pass, and lasts into the backward pass."""

    buffer: Buffer
    forward: list[Instruction]  # Its maker, and then its readers in the forward pass.
    backward_from: int

    @property
    def end(self) -> int:
        return self.buffer.stays[-1].end


class Layers(NamedTuple):
    rounds: Rounds
    boundary: StepBack
    residuals: dict[int, list[Residual]]  # By the last round that reads them.


def repeated_layers(program: Program) -> Layers | None:
    """Those of the outermost function that has rounds, going by how much is saved under each."""
    by_frame = grouped(_residuals(program) if program.module.tables else (), lambda r: r.buffer.first.frame)
    if not by_frame:
        return None
    frame, residuals = max(by_frame.items(), key=lambda each: sum(r.buffer.size for r in each[1]))
    for function in _functions(program, residuals)[:_MOST_FUNCTIONS]:
        boundary = boundary_in(frame.computation, function)
        if boundary and (
            layers := _layers(Rounds(frame.computation, function, boundary), boundary, residuals)
        ):
            return layers
    return None


def _layers(rounds: Rounds, boundary: StepBack, residuals: list[Residual]) -> Layers | None:
    inside = [each for each in paced(residuals) if not rounds.is_outside(each.forward[0])]
    by_round = grouped(inside, lambda each: rounds.of(each.forward[-1]))
    by_round.pop(0, None)
    return Layers(rounds, boundary, by_round) if len(by_round) >= LEAST_ROUNDS else None


def checkpoint_layers(changed: ChangedBuffers, layers: Layers) -> None:
    carried = layers.rounds.carried_bytes()
    recomputed_at = busy_until = 0
    for number, residuals in sorted(layers.residuals.items(), reverse=True):
        first_read, end = min(each.backward_from for each in residuals), max(each.end for each in residuals)
        # A barrier holds the recomputation back until the backward pass is done with the next round.
        recomputed_at = max(recomputed_at, first_read, busy_until + 1 if busy_until < end else 0)
        largest = max(residuals, key=lambda each: each.buffer.size).buffer
        busy_until = max(each.end for each in residuals if 2 * each.buffer.size >= largest.size)
        for buffer, forward, _ in paced(residuals):
            *stays, last = buffer.stays
            stays.append(last._replace(end=last.value.frame.step(forward[-1])))
            # The saved carry stands in for what the round before handed on, which a CPU holds twice as wide.
            is_carry = layers.rounds.of(forward[0]) == number - 1 and buffer.size <= 2 * carried[number]
            if not is_carry:
                stays.append(last._replace(start=min(recomputed_at, last.end)))
            changed.put(buffer._replace(stays=stays))
        if carried[number]:
            carry = largest.first._replace(is_phi=True)  # It only needs a name that no buffer has.
            stay = Stay(min(each.buffer.stays[0].start for each in residuals), end, carry)
            changed.put_temporary(largest._replace(first=carry, size=carried[number]), [stay])
    changed.error_bytes += _put_off_bytes(layers)
    changed.allow_for_layer(max(sum(r.buffer.size for r in own) for own in layers.residuals.values()))


def _put_off_bytes(layers: Layers) -> int:
    """XLA may put off the weights' gradients for many rounds. Under checkpoints it puts off other things."""
    begins = {number: min(each.backward_from for each in own) for number, own in layers.residuals.items()}
    return sum(
        each.buffer.size
        for number, own in layers.residuals.items()
        for each in paced(own)
        if each.end > begins.get(number - 3, each.end) and layers.rounds.of(each.forward[0]) == number
    )


def _residuals(program: Program) -> Iterator[Residual]:
    turn = program.module.derived(Blame).turn
    for buffer in paced(program.derived(buffers_of)):
        start, end, value = buffer.stays[-1]
        if start <= turn < end and buffer.kind is BufferKind.TEMPORARY and not value.is_phi:
            reads = [(use.frame.step(use.instruction), use) for use in program.real_uses.reads(value)]
            earlier = [use.instruction for step, use in reads if step <= turn and use.frame is value.frame]
            if later := [step for step, _ in reads if step > turn]:
                yield Residual(buffer, [value.instruction, *earlier], later[0])


def _functions(program: Program, residuals: list[Residual]) -> list[Function]:
    """Those that save often from more than one expression, which a framework's wrappers do not. By bytes."""
    places = program.module.derived(Places)
    saved, counts = Counter[Function](), defaultdict[Function, Counter[StackFrame]](Counter)
    for residual in paced(residuals):
        for function, place in places.of(residual.forward[0]).items():
            saved[function] += residual.buffer.size
            counts[function][place] += 1

    def is_spread(own: Counter[StackFrame]) -> bool:
        return own.total() - max(own.values()) >= own.total() * _ELSEWHERE

    return [function for function, _ in saved.most_common() if is_spread(counts[function])]
