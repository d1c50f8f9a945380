"""The report's collectives, one by one and summed by kind and loop."""

from functools import cached_property
from math import floor, prod

from hlo_lsp.analysis.cost.mesh_axes import axes_along
from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.cost.transfers import Transfer, placement_key, transfers
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.replica_groups import device_groups, device_pairs, written_groups
from hlo_lsp.analysis.scopes import Phase
from hlo_lsp.analysis.time.estimates import Estimates, assumed_device, estimates_for
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.reports.cost.causes import Causes
from hlo_lsp.reports.cost.records import Collective, Groups, Traffic
from hlo_lsp.reports.source import Provenances
from hlo_lsp.reports.words import written_name
from hlo_lsp.syntax.values.meshes import NamedMesh
from hlo_lsp.verify.rules.groups import device_counts
from hlo_lsp.workspace.evidence import Evidence

_MESSAGES = opcodes_with(Trait.MESSAGE)


class Placement(NamedTuple):
    replica_groups: Groups | None
    devices: Groups | None
    axes: tuple[str, ...]


class Collectives:
    def __init__(self, module: Module, evidence: Evidence, near: Instruction | None = None) -> None:
        """`near` is as for `Evidence.meshes`."""
        self._module, self._evidence, self._near = module, evidence, near
        self._placements: dict[object, Placement] = {}

    def of(self, transfer: Transfer) -> Collective:
        source = self._sources.of(transfer.collective)
        if not source.python or source.python.borrowed:
            source = self._sources.of(transfer.step)
        exposure = self.estimates.exposure(transfer)
        return Collective(
            tuple(dict.fromkeys(map(written_name, transfer.carriers))),
            transfer.kind,
            transfer.bytes,
            transfer.runs,
            *self.placement(transfer.collective),
            exposure.is_hidden,
            floor(1000 * exposure.hidden_share) / 1000,
            exposure.flops,
            transfer.bytes * transfer.counted_runs,
            transfer.step.line + 1,
            source.scope,
            source.phase,
            source.python,
            self.causes.of(transfer),
        )

    def listed(self) -> tuple[tuple[Collective, ...], tuple[Traffic, ...]]:
        """Both with the most bytes first."""
        runs, found = self._module.derived(Runs), self._module.derived(transfers)
        collectives = list(map(self.of, paced(found)))
        groups: dict[tuple[str, str | None, Phase, int | None], list[Collective]] = {}
        for transfer, collective in zip(found, collectives, strict=True):
            loop = runs.loops.get(transfer.step.computation)
            phase = self._sources.of(loop).phase if loop else collective.phase
            key = collective.kind, written_name(loop) if loop else None, phase, collective.runs
            groups.setdefault(key, []).append(collective)
        traffic = [_traffic(*key, members) for key, members in groups.items() if members[0].runs != 0]
        return (
            tuple(sorted(collectives, key=lambda each: -each.total_bytes)),
            tuple(sorted(traffic, key=lambda each: -each.total_bytes)),
        )

    @cached_property
    def device(self) -> Device:
        """What overlap is estimated for."""
        return self._evidence.device() or assumed_device(self._module)

    @cached_property
    def is_device_assumed(self) -> bool:
        return self._evidence.device() is None

    @cached_property
    def estimates(self) -> Estimates:
        return estimates_for(self._module, self.device, self._evidence.cycles)

    @cached_property
    def causes(self) -> Causes:
        return Causes(self._evidence, lambda: self._meshes)

    @property
    def _sources(self) -> Provenances:
        return self._module.derived(Provenances)

    @cached_property
    def _meshes(self) -> list[NamedMesh]:
        return self._evidence.meshes(self._near)

    def placement(self, collective: Instruction) -> Placement:
        key = placement_key(collective)
        if collective.kind in _MESSAGES:
            return Placement((), None, ())
        if key not in self._placements:
            self._placements[key] = self._placed(collective)
        return self._placements[key]

    def _placed(self, collective: Instruction) -> Placement:
        written = written_groups(collective)
        is_permute = "source_target_pairs" in collective.attributes
        devices = device_pairs(collective) if is_permute else device_groups(collective).devices
        if written is None or devices is None:
            return Placement(None if written is None else tuple(written), None, ())
        count = prod(device_counts(collective))
        if count == 1:  # The header leaves the counts out.
            count = 1 + max((device for group in devices for device in group), default=0)
        return Placement(tuple(written), tuple(devices), axes_along(devices, self._meshes, count))


def _traffic(
    kind: str, loop: str | None, phase: Phase, runs: int | None, members: list[Collective]
) -> Traffic:
    return Traffic(
        kind,
        loop,
        phase,
        transfers=len(members),
        bytes=sum(each.bytes for each in members),
        overlapped_bytes=sum(int(each.bytes * each.overlapped_share) for each in members),
        runs=runs,
        total_bytes=sum(each.total_bytes for each in members),
        axes=tuple(dict.fromkeys(axis for each in members for axis in each.axes)),
    )
