"""Costs as an editor shows them: in a hover, an inlay hint and a lens."""

from collections.abc import Iterator, Mapping

from hlo_lsp.analysis.cost.figures import Cost
from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts, has_own_steps
from hlo_lsp.analysis.cost.runs import Runs, Totals, runs_of, trips_of
from hlo_lsp.analysis.cost.transfers import is_collective, moved_bytes, transferred_bytes, transfers
from hlo_lsp.analysis.time.figures import Exposure
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.wording import counted, size_text
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.reports.cost.causes import cause_text, stack_text
from hlo_lsp.reports.cost.collectives import Collectives
from hlo_lsp.reports.report import has_entry
from hlo_lsp.reports.words import amount, estimate_basis, figures_text, share_text, transfer_text
from hlo_lsp.workspace.evidence import Evidence

_WRAPPERS = opcodes_with(Trait.OWNS_CALLEE)

# In a longer module, a hover leaves out what takes a pass over all of it. The lens has those figures.
_MOST_LINES = 5_000
_DONE = opcodes_with(Trait.DONE)
_MOVES_NOTHING = opcodes_with(Family.STRUCTURE)


def hover_notes(instruction: Instruction, path: str | None) -> list[tuple[str, str]]:
    """Titles with plain text."""
    module = instruction.computation.module
    is_small = has_entry(module) and module.end_line - module.first_line <= _MOST_LINES
    evidence = Evidence(path, module)
    if has_own_steps(instruction):
        cost = ", ".join(_of_control_flow(instruction, is_small))
    else:
        cost = _of_step(instruction, evidence)
    notes = [("Cost", cost), *_transfers(instruction, evidence, is_small)]
    return [(title, text) for title, text in notes if text]


def _of_control_flow(caller: Instruction, is_small: bool) -> Iterator[str]:
    module = caller.computation.module
    trips = trips_of(caller) if caller.kind == "while" else 1
    if caller.kind == "while":
        yield "an unknown trip count" if trips is None else counted(trips, "iteration")
    if is_small and caller.computation in module.derived(Runs).callers:
        is_lower_bound = trips is None or not module.derived(_with_unknown_trips).isdisjoint(caller.callees)
        figures = figures_text(*module.derived(Totals).of(caller))
        yield f"at least {figures}" if is_lower_bound else figures


def _of_step(step: Instruction, evidence: Evidence) -> str:
    home = step.computation
    cost = home.module.derived(TrueCosts).of(step)
    if cost is None:
        return ""
    if any(not has_own_steps(caller) and caller.kind not in _DONE for caller in home.callers):
        return _arithmetic(cost)  # Inside a fusion or a reducer, values do not reach memory.
    if not any(cost) or step.kind in _MOVES_NOTHING:
        return ""
    text = figures_text(*cost)
    if step.kind == "custom-call" and home.module.derived(TrueCosts).is_unknown(step):
        text = f"unknown FLOPs, {size_text(cost.bytes)} of operands and results"
    if cycles := evidence.cycles(step):
        text += f", {cycles:,} cycles by XLA's estimate"
    runs = runs_of(home) if has_entry(home.module) else 1
    if runs is None:
        return f"{text}; in a loop whose trip count is unknown"
    return f"{text}; runs {runs:,} times" if runs > 1 else text


def _transfers(instruction: Instruction, evidence: Evidence, is_small: bool) -> Iterator[tuple[str, str]]:
    module = instruction.computation.module
    inside = (each for callee in instruction.callees for each in callee.instructions)
    carries = instruction.kind in _WRAPPERS and any(map(is_collective, inside))
    collectives = Collectives(module, evidence, None if is_small else instruction)
    if is_small and (carries or is_collective(instruction) or instruction.kind in _DONE):
        for transfer in module.derived(transfers):
            if instruction in transfer.carriers:
                axes = collectives.placement(transfer.collective).axes
                overlap = _overlap_text(collectives.estimates.exposure(transfer), collectives)
                yield "Transfer", f"{transfer_text(transfer.kind, transfer.bytes, axes)}, {overlap}"
                if cause := collectives.causes.of(transfer):
                    yield "Forced" if cause.forced else "Cause", cause_text(cause)
                    yield "Asked from", stack_text(cause) if len(cause.stack) > 1 else ""
    elif is_collective(instruction):
        kind, axes = instruction.kind.removesuffix("-start"), collectives.placement(instruction).axes
        yield "Transfer", transfer_text(kind, transferred_bytes(instruction), axes)


def _overlap_text(exposure: Exposure, collectives: Collectives) -> str:
    if not exposure.hidden_share:
        return "not overlapped"
    work = amount(exposure.flops, "FLOP") if exposure.flops else "other work"
    basis = estimate_basis(collectives.device.name, collectives.is_device_assumed)
    return f"{share_text(exposure.hidden_share)} overlapped by {work} ({basis})"


def _arithmetic(cost: Cost) -> str:
    if cost.flops:
        return amount(cost.flops, "FLOP")
    return f"{amount(cost.transcendentals)} transcendentals" if cost.transcendentals > 1 else ""


def hint_label(instruction: Instruction) -> str:
    """For one run. Control flow, scalars, and what only moves data get none."""
    if has_own_steps(instruction):
        return ""
    cost = instruction.computation.module.derived(TrueCosts).of(instruction)
    return _arithmetic(cost) if cost and max(cost.flops, cost.transcendentals) > 1 else ""


def with_cost_lens(module: Module) -> list[Computation]:
    """The entry, and each loop's body. This analyses nothing."""
    if not has_entry(module) or module.bare:
        return []
    return [each for each in paced(module.computations) if each is module.entry or _loops_of(each)]


def _loops_of(body: Computation) -> list[Instruction]:
    return [caller for caller in body.callers if caller.kind == "while" and caller.callees[0] is body]


def lens_title(computation: Computation) -> str:
    """`each of 4 iterations: 86 GFLOP, 4.2 GiB accessed, 490 MiB in collectives`"""
    module = computation.module
    runs, cost = module.derived(Runs), module.derived(Totals).of_computation(computation)
    if not runs.counted(computation):
        return "never runs"
    parts = [amount(cost.flops, "FLOP"), f"{size_text(cost.bytes)} accessed"]
    if moved := module.derived(_moved)[computation]:
        parts.append(f"{size_text(moved)} in collectives")
    text = ("at least " if computation in module.derived(_with_unknown_trips) else "") + ", ".join(parts)
    if computation is module.entry:
        return text
    trips = {runs.trip_counts.get(loop) for loop in _loops_of(computation)}
    count = trips.pop() if len(trips) == 1 else None
    return f"each of {count:,} iterations: {text}" if count and count > 1 else f"each iteration: {text}"


def _moved(module: Module) -> Mapping[Computation, int]:
    return moved_bytes(module.derived(transfers), module.derived(Runs))


def _with_unknown_trips(module: Module) -> set[Computation]:
    """Those that hold a loop whose trip count is unknown, at any depth."""
    runs, found = module.derived(Runs), set[Computation]()
    for computation in reversed(runs.callers):
        for caller in paced(runs.callers[computation]):
            if runs.trip_counts.get(caller, 0) is None or not found.isdisjoint(caller.callees):
                found.add(computation)
    return found
