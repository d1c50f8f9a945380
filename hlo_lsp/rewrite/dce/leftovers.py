"""Tells, without making a removal, whether something may be dead after it.

That is only so if the removal touches what a rule of liveness has noted in its `DeadCodeReach`.
"""

from itertools import islice

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.rewrite.dce.removal import Removal


def may_leave_dead_code(liveness: HloLivenessAnalysis, removal: Removal) -> bool:
    """For the removal of `everything_dead`. It errs toward yes."""
    if not (removal.instructions or removal.computations or removal.masks):
        return False
    reach, loss = liveness.kept.reach, _Loss(removal)
    if reach.everything or (reach.tuples and (loss.rebuilt or loss.called_less)):
        return True
    return any(map(loss.touches, reach.instructions))


class _Loss:
    def __init__(self, removal: Removal) -> None:
        self._gone: set[Instruction | Computation] = {*removal.instructions, *removal.computations}
        # An instruction that stays is rebuilt if it loses an element, or reads one that does.
        # So is one that reads a removed loop: it will read the loop's initial state.
        self.rebuilt = {each for each in removal.masks if isinstance(each, Instruction)}
        loops = [each for each in removal.instructions if each.kind == "while"]
        self.rebuilt.update(user for each in (*self.rebuilt, *loops) for user in each.users)
        parameters = [each for each in (*removal.instructions, *self.rebuilt) if each.kind == "parameter"]
        for computation in {each.computation for each in parameters}:
            self.rebuilt.update(computation.callers)
        removed = [*removal.instructions, *(i for each in removal.computations for i in each.instructions)]
        self.called_less = {callee for each in removed for callee in each.callees} - self._gone

    def touches(self, value: Instruction) -> bool:
        if value in self._gone or value in self.rebuilt:
            return True
        if value.computation in self._gone or value.computation in self.called_less:
            return True
        staying = (user for user in value.users if user not in self._gone and user not in self.rebuilt)
        return len(value.users) > 1 and len(list(islice(staying, 2))) < 2
