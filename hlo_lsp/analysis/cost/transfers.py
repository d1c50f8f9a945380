"""Collectives as transfers. One transfer may be written as many instructions.

A start and its done are one, and so is a collective with its async wrapper. A TPU's compiler repeats a
collective in each fusion that runs while it is under way, and gives the repeats one `chain_id`.
"""

import re
from itertools import accumulate
from typing import NamedTuple

from hlo_lsp.analysis.cost.custom_calls import is_marker
from hlo_lsp.analysis.cost.figures import first_result, shape_of
from hlo_lsp.analysis.cost.hlo_cost_analysis import HloCostAnalysis
from hlo_lsp.analysis.cost.runs import Runs, Totals
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import backend_config, flag, frontend_attributes
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

_START, _DONE = opcodes_with(Trait.START), opcodes_with(Trait.DONE)
_SENDS = (opcodes_with(Family.COLLECTIVE) - _DONE) | (opcodes_with(Family.TRANSFER) & _START)
_SYNCHRONOUS = re.compile(r'"is_sync"\s*+:\s*+true')


class Transfer(NamedTuple):
    collective: Instruction  # The first, if it is repeated.
    carriers: list[Instruction]  # It, its repeats, and whatever wraps or finishes them.
    step: Instruction  # The carrier that starts it in the schedule.
    bytes: int
    runs: int | None  # None if a trip count is unknown.
    counted_runs: int  # With one iteration for each such loop.
    overlapped: bool
    overlapped_flops: int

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
    carried = [_carriers(chain) for chain in chains.values()]
    work = _Work(module, {carrier for carriers in carried for carrier in carriers})
    return [_transfer(carriers, runs, work) for carriers in paced(carried)]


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
        last = carriers[-1]
        while last.kind in _START and (done := next((u for u in last.users if u.kind in _DONE), None)):
            carriers.append(last := done)
    return list(dict.fromkeys(carriers))


def _transfer(carriers: list[Instruction], runs: Runs, work: "_Work") -> Transfer:
    collective, home = carriers[0], carriers[-1].computation
    steps = sorted((each for each in carriers if each.computation is home), key=lambda each: each.position)
    first, last = steps[0], steps[-1]
    # A start without its done is still under way when the computation ends.
    end = len(home.instructions) if last.kind in _START else last.position
    if end == first.position or _SYNCHRONOUS.search(backend_config(first)):
        kernels = flops = 0
    else:
        kernels, flops = work.between(home, first.position + 1, end, steps[1:-1])
    # Several starts may share one wrapped computation.
    counted = collective.computation if collective.computation in runs.callers else home
    counts = runs.of(counted), runs.counted(counted)
    return Transfer(collective, carriers, first, transferred_bytes(collective), *counts, kernels > 0, flops)


def transferred_bytes(collective: Instruction) -> int:
    """On one device: its result, or for a reduce-scatter the larger array that goes in."""
    shape = shape_of(collective)
    if collective.kind == "reduce-scatter":
        return sum(data_bytes(shape_of(operand)) for operand in collective.operands)
    if collective.kind in ("send", "recv"):
        return data_bytes(first_result(collective))
    if collective.kind in ("all-gather-start", "collective-permute-start") and len(shape.elements) > 1:
        return data_bytes(shape.elements[1])
    return data_bytes(shape)


class _Work:
    """The compute in a stretch of a schedule, from running sums."""

    def __init__(self, module: Module, carriers: set[Instruction]) -> None:
        self._module, self._carriers = module, carriers
        self._sums: dict[Computation, tuple[list[int], list[int]]] = {}

    def between(self, home: Computation, start: int, end: int, own: list[Instruction]) -> tuple[int, int]:
        """How many kernels, and their FLOPs. A fusion in the middle of a chain is there to do other work."""
        totals = self._module.derived(Totals)
        if home not in self._sums:
            steps = [totals.of(each).flops if self._computes(each) else None for each in home.instructions]
            kernels = accumulate((flops is not None for flops in steps), initial=0)
            self._sums[home] = list(kernels), list(accumulate((flops or 0 for flops in steps), initial=0))
        count, flops = (sums[end] - sums[start] for sums in self._sums[home])
        fused = [totals.of(each).flops for each in own if each.kind == "fusion"]
        return count + len(fused), flops + sum(fused)

    def _computes(self, step: Instruction) -> bool:
        if step in self._carriers or is_marker(step):
            return False
        cost = self._module.derived(HloCostAnalysis).of(step)
        return cost is None or step.kind == "fusion" or cost.flops + cost.transcendentals > 0
