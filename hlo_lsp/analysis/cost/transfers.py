"""Collectives as transfers. One transfer may be written as many instructions.

A start and its done are one, and so is a collective with its async wrapper. A TPU's compiler repeats a
collective in each fusion that runs while it is under way, and gives the repeats one `chain_id`.
"""

from collections import Counter

from hlo_lsp.analysis.cost.figures import MOST, first_result, shape_of
from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import flag, frontend_attributes
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

_MESSAGES = opcodes_with(Trait.MESSAGE)

_START, _DONE = opcodes_with(Trait.START), opcodes_with(Trait.DONE)
_SENDS = (opcodes_with(Family.COLLECTIVE) - _DONE) | (opcodes_with(Family.TRANSFER) & _START)
_PLACING = ("replica_groups", "source_target_pairs", "use_global_device_ids")


class Transfer(NamedTuple):
    collective: Instruction  # The first, if it is repeated.
    carriers: list[Instruction]  # It, its repeats, and whatever wraps or finishes them.
    step: Instruction  # The carrier that starts it in the schedule.
    last_step: Instruction
    bytes: int
    runs: int | None  # None if a trip count is unknown.
    counted_runs: int = 0  # With one iteration for each such loop, and only the heaviest of branches.

    @property
    def kind(self) -> str:
        return self.collective.kind.removesuffix("-start")


def transfers(module: Module) -> list[Transfer]:
    """In text order, with those that never run. Use through `Module.derived`."""
    runs = module.derived(Runs)
    chains: dict[object, list[tuple[Instruction, list[Instruction]]]] = {}
    for collective in _collectives(module):
        wrappers = _wrappers(collective, runs)
        chain = frontend_attributes(collective).get("chain_id") if wrappers else None
        key = (
            (chain, collective.attributes.get("channel_id"), wrappers[-1].computation)
            if chain
            else collective
        )
        chains.setdefault(key, []).append((collective, wrappers))
    found = [_transfer(_carriers(chain), runs) for chain in paced(list(chains.values()))]
    taken = _runs_by_costliest_branches(found, runs)
    return [each._replace(counted_runs=taken[_counted_in(each.carriers, runs)]) for each in found]


def moved_bytes(found: list[Transfer], runs: Runs) -> Counter[Computation]:
    """In one run of each computation, with all that it calls. A conditional takes its heaviest branch."""
    moved: Counter[Computation] = Counter()
    for transfer in found:
        moved[_counted_in(transfer.carriers, runs)] += transfer.bytes
    for computation in reversed(runs.callers):
        for caller in paced(runs.callers[computation]):
            inside = sum(repeats * moved[callee] for callee, repeats in _taken(caller, runs, moved))
            moved[computation] = min(moved[computation] + inside, MOST)
    return moved


def _taken(caller: Instruction, runs: Runs, moved: Counter[Computation]) -> list[tuple[Computation, int]]:
    """Each callee that counts, and how often."""
    if caller.kind == "conditional":
        return [(max(caller.callees, key=moved.__getitem__), 1)]
    return list(zip(caller.callees, runs.repeats(caller), strict=True))


def _runs_by_costliest_branches(found: list[Transfer], runs: Runs) -> Counter[Computation]:
    moved = moved_bytes(found, runs)
    counts = Counter(list(runs.callers)[:1])  # The entry comes first.
    for computation, callers in runs.callers.items():
        for caller in paced(callers):
            for callee, repeats in _taken(caller, runs, moved):
                counts[callee] = min(counts[callee] + repeats * counts[computation], MOST)
    return counts


def _counted_in(carriers: list[Instruction], runs: Runs) -> Computation:
    """Several starts may share one wrapped computation."""
    inner = carriers[0].computation
    return inner if inner in runs.callers else carriers[-1].computation


def placement_key(collective: Instruction) -> object:
    """Equal for collectives that join the same devices."""
    attributes = collective.attributes
    return collective.kind, "channel_id" in attributes, *map(attributes.get, _PLACING)


def is_collective(instruction: Instruction) -> bool:
    """A send or a recv counts, unless it is with the host. A done does not."""
    return instruction.kind in _SENDS and not flag(instruction, "is_host_transfer")


def _collectives(module: Module) -> list[Instruction]:
    found = []
    for computation in paced(module.computations):
        for each in computation.instructions:
            instruction = (each.callees[0].root if each.wrapped and each.callees else None) or each
            if is_collective(instruction):
                found.append(instruction)
    return found


def _wrappers(collective: Instruction, runs: Runs) -> list[Instruction]:
    """The fusions and async starts around it, innermost first."""
    found: list[Instruction] = []
    computation = collective.computation
    while callers := [each for each in computation.callers if each.kind not in _DONE]:
        if computation in runs.callers and callers[0].kind != "async-start":
            break
        found.append(callers[0])
        computation = callers[0].computation
    return found


def _carriers(chain: list[tuple[Instruction, list[Instruction]]]) -> list[Instruction]:
    carriers = []
    for collective, wrappers in chain:
        carriers += [collective, *wrappers]
        carriers += chain_from(carriers[-1])
    return list(dict.fromkeys(carriers))


def chain_from(start: Instruction) -> list[Instruction]:
    """It, and any updates and done that take up its work."""
    chain = [start]
    while chain[-1].kind in _START and (done := next((u for u in chain[-1].users if u.kind in _DONE), None)):
        chain.append(done)
    return chain


def _transfer(carriers: list[Instruction], runs: Runs) -> Transfer:
    collective, home = carriers[0], carriers[-1].computation
    steps = sorted((each for each in carriers if each.computation is home), key=lambda each: each.position)
    count = runs.of(_counted_in(carriers, runs))
    return Transfer(collective, carriers, steps[0], steps[-1], transferred_bytes(collective), count)


def transferred_bytes(collective: Instruction) -> int:
    """On one device: its result, or for a reduce-scatter the larger array that goes in."""
    shape = shape_of(collective)
    if collective.kind == "reduce-scatter":
        return sum(data_bytes(shape_of(operand)) for operand in collective.operands)
    if collective.kind in _MESSAGES:
        return data_bytes(first_result(collective))
    if collective.kind in ("all-gather-start", "collective-permute-start") and len(shape.elements) > 1:
        return data_bytes(shape.elements[1])
    return data_bytes(shape)
