"""How often a loop runs, where the dump says so or the counter is plain to see."""

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.handoffs import BODY, CONDITION
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.lexis import decimal

_MOST_COPIES = 4
_MOST_RUNS = 2**63


class Nest(NamedTuple):
    """The loops around a frame. A count that is not known is None."""

    innermost: Instruction
    trip_count: int | None  # Of the innermost.
    depth: int
    runs: int | None  # With all of them.


class Nests:
    """Use through `Program.derived`."""

    def __init__(self, program: Program) -> None:
        self._dataflow = program.dataflow
        self._known: dict[CallFrame, Nest | None] = {program.calls.root: None}

    def around(self, frame: CallFrame) -> Nest | None:
        unknown = []
        while frame.site and frame not in self._known:
            unknown.append((frame, frame.site))
            frame = frame.site.frame
        nest = self._known[frame]
        for inner, (outer, caller, _) in paced(unknown[::-1]):
            if caller.kind == "while":
                count, times = trip_count(self._dataflow, outer, caller), nest.runs if nest else 1
                runs = None if count is None or times is None else min(count * times, _MOST_RUNS)
                nest = Nest(caller, count, nest.depth + 1 if nest else 1, runs)
            self._known[inner] = nest
        return nest


def trip_count(dataflow: HloDataflowAnalysis, frame: CallFrame, loop: Instruction) -> int | None:
    known = config_of(loop).trip_count
    return _counted(dataflow, frame, loop) if known is None else known


def _counted(dataflow: HloDataflowAnalysis, frame: CallFrame, loop: Instruction) -> int | None:
    """`for (i = start; i < limit; i += step)` with constants, as `scan` and `fori_loop` make it."""
    condition, body = frame.children[loop][CONDITION], frame.children[loop][BODY]
    test, result = condition.computation.root, body.computation.root
    if not (test and result and _is_less_than(test)):
        return None
    counter, bound = (_origin(dataflow, condition, operand) for operand in test.operands)
    if counter is None or not counter.is_phi or counter.frame is not condition:
        return None
    if counter.instruction.kind != "parameter":
        return None
    following = _origin(dataflow, body, result, counter.path)
    if following is None or following.instruction.kind != "add":
        return None
    previous, amount = (_origin(dataflow, following.frame, term) for term in following.instruction.operands)
    if previous != HloValue(body, body.computation.parameters[0], counter.path, is_phi=True):
        return None
    start, limit, step = map(
        _integer, (_origin(dataflow, frame, loop.operands[0], counter.path), bound, amount)
    )
    if start is None or limit is None or step is None or step <= 0:
        return None
    return max(0, -(-(limit - start) // step))


def _is_less_than(test: Instruction) -> bool:
    return test.kind == "less-than" or (test.kind == "compare" and test.attributes.get("direction") == "LT")


def _origin(
    dataflow: HloDataflowAnalysis, frame: CallFrame, at: Instruction, path: tuple[int, ...] = ()
) -> HloValue | None:
    """The one value there, seen through copies."""
    for _ in range(_MOST_COPIES):
        values = dataflow.values_at(frame, at, path)
        if len(values) != 1:
            return None
        if values[0].instruction.kind != "copy":
            return values[0]
        frame, at, path = values[0].frame, values[0].instruction.operands[0], ()
    return None


def _integer(value: HloValue | None) -> int | None:
    return decimal(value.instruction.literal) if value and value.instruction.kind == "constant" else None
