"""Tells, without making a removal, whether something may be dead after it.

What is live needs only what is live, so it stays live when the rest goes. But a few rules of liveness look
at dead code too, and may answer otherwise once that is gone. Each of those has a test here, and a new one
needs one.
"""

from collections.abc import Iterator
from itertools import islice

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis
from hlo_lsp.analysis.liveness.keep_rules import KeepReason
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.rewrite.dce.removal import Removal


def may_leave_dead_code(liveness: HloLivenessAnalysis, removal: Removal) -> bool:
    """For the removal of `everything_dead`. It errs toward yes."""
    if not (removal.instructions or removal.computations or removal.masks):
        return False
    kept, loss = liveness.kept, _Loss(removal)
    # Text that is not understood keeps whatever it may name.
    if kept.broken or any(map(loss.is_gone, kept.newer)):
        return True
    # A loop passes a nested tuple through only as a whole, and what is left of one may qualify.
    reshaped = [each for each in (*removal.masks, *loss.loops) if isinstance(each, Instruction)]
    if reshaped and any(map(_is_nested, (*reshaped, *kept.loops))):
        return True
    # An unread element stays if it only comes from a tuple that keeps it, and tuples may be built anew.
    if liveness.is_widened and (loss.rewired or loss.called_less):
        return True
    # An unread Sharding call stays, and so does an input of a barrier, if another reads the same value.
    reasons = (pair for own in kept.reasons.values() for pair in own.items())
    annotations = [call for call, reason in reasons if reason is KeepReason.SHARDING]
    if any(not loss.is_gone(call) and loss.may_isolate(call.operands[0]) for call in annotations):
        return True
    barriers = [i for i in liveness.masks if isinstance(i, Instruction) and i.kind == "opt-barrier"]
    return any(
        each.computation in loss.called_less or any(map(loss.may_isolate, _inputs(each))) for each in barriers
    )


class _Loss:
    def __init__(self, removal: Removal) -> None:
        self._gone: set[Instruction | Computation] = {*removal.instructions, *removal.computations}
        # The readers of a dead loop may stay, and read its initial state.
        self.loops = [each for each in removal.instructions if each.kind == "while"]
        # Those that stay, but may get other operands or be replaced.
        self.rewired = {each for each in removal.masks if isinstance(each, Instruction)}
        self.rewired.update(user for each in (*self.rewired, *self.loops) for user in each.users)
        parameters = [each for each in (*removal.instructions, *self.rewired) if each.kind == "parameter"]
        for computation in {each.computation for each in parameters}:
            self.rewired.update(computation.callers)
        removed = [*removal.instructions, *(i for each in removal.computations for i in each.instructions)]
        self.called_less = {callee for each in removed for callee in each.callees} - self._gone

    def is_gone(self, instruction: Instruction) -> bool:
        return instruction in self._gone or instruction.computation in self._gone

    def may_isolate(self, value: Instruction) -> bool:
        """Whether it may be replaced, or be left with one user of several."""
        if value in self.rewired or value in self._gone:
            return True
        staying = (user for user in value.users if user not in self._gone and user not in self.rewired)
        return len(value.users) > 1 and len(list(islice(staying, 2))) < 2


def _is_nested(holder: Instruction) -> bool:
    return bool(holder.shape and holder.shape.depth > 1)


def _inputs(barrier: Instruction) -> Iterator[Instruction]:
    """Its operand, and what is in that, through any tuples."""
    pending, seen = [barrier.operands[0]], set()
    while pending:
        checkpoint()
        if (value := pending.pop()) not in seen:
            seen.add(value)
            yield value
            pending += value.operands if value.kind == "tuple" else ()
