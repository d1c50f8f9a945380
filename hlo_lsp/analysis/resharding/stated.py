"""The shardings that the program states, in `before_optimizations`. Partitioning drops them."""

from collections.abc import Sequence
from functools import cached_property
from math import prod

from hlo_lsp.analysis.cost.custom_calls import target_of
from hlo_lsp.analysis.resharding.stages import Stages, stage_shape
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.ir.attributes import frontend_attributes
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.source_map import op_name, stack
from hlo_lsp.syntax.values.meshes import NamedMesh, Spec, spec_in

_MOST_PARTS = 32


class Stated:
    def __init__(self, stages: Stages, meshes: Sequence[NamedMesh]) -> None:
        self._stages = stages
        self._sizes: dict[str, int] = dict(axis for mesh in meshes for axis in mesh.axes)

    @cached_property
    def _first(self) -> Module | None:
        return self._stages.stating_stage() if self._sizes else None

    @cached_property
    def _parameters(self) -> dict[int, list[Instruction]]:
        parameters = self._first.entry.parameters if self._first and self._first.entry else []
        return grouped(parameters, lambda each: each.number)

    @cached_property
    def _constraints(self) -> dict[str, list[Instruction]]:
        lines = paced(list(self._first.instructions())) if self._first else ()
        found = (each for each in lines if each.opcode == "custom-call" and target_of(each) == "Sharding")
        distinct = {(each.metadata, each.shape, id(each.attributes)): each for each in found}
        return grouped(distinct.values(), op_name)

    def devices_along(self, axes: Sequence[str]) -> int:
        return prod(self._sizes.get(axis, 0) for axis in axes)

    def of(self, stating: Instruction) -> Spec | None:
        """Of a parameter or a constraint of the first module. Axes of one device are left out."""
        text = frontend_attributes(stating).get("xla.sdy.sharding") or stating.attributes.get("sharding", "")
        spec = spec_in(text, stage_shape(stating).rank)
        return spec and tuple(axes and tuple(a for a in axes if self._sizes.get(a) != 1) for axes in spec)

    def of_parameter(self, parameter: Instruction) -> Spec | None:
        """Of the partitioned module's entry."""
        return self._fitting(self._parameters.get(parameter.number, []), parameter)

    def of_constraint(self, copy: Instruction) -> Spec | None:
        """The partitioner leaves a copy in the place of each."""
        frames = stack(copy)
        candidates = [each for name in name_endings(copy) for each in self._constraints.get(name, ())]
        return self._fitting([each for each in candidates if starts_with(frames, stack(each))], copy)

    def piece(self, stating: Instruction) -> tuple[int, ...] | None:
        """The dimensions that one device holds."""
        spec = self.of(stating)
        ways = [0 if axes is None else self.devices_along(axes) for axes in spec or ()]
        if spec is None or 0 in ways:
            return None
        return tuple(-(-size // count) for size, count in zip(stage_shape(stating).dims, ways, strict=True))

    def _fitting(self, candidates: list[Instruction], local: Instruction) -> Spec | None:
        """None unless all that leave a piece of this shape agree."""
        specs = {self.of(each) for each in candidates if self.piece(each) == stage_shape(local).dims}
        return specs.pop() if len(specs) == 1 else None


def name_endings(instruction: Instruction) -> list[str]:
    """Before XLA inlines a call, the `op_name`s inside lack the caller's part, and so do the stacks."""
    parts = op_name(instruction).split("/")[-_MOST_PARTS:]
    return list(dict.fromkeys([op_name(instruction), *("/".join(parts[at:]) for at in range(len(parts)))]))


def starts_with(whole: Sequence[object], start: Sequence[object]) -> bool:
    return whole[: len(start)] == start
