"""The reason for each collective of a compiled module, from the module's earlier stages.

A reshard has the metadata of the value that it moves, so only its users show what asked for it. Fusion and
simplification blur those, and so we look for the same collective just after partitioning.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from math import prod
from typing import Literal

from hlo_lsp.analysis.cost.mesh_axes import axes_along
from hlo_lsp.analysis.cost.transfers import Transfer, placement_key
from hlo_lsp.analysis.replica_groups import device_groups
from hlo_lsp.analysis.resharding.askers import (
    RESHARDS,
    Asker,
    askers,
    is_constraint,
    primitive,
    works_on_any_sharding,
)
from hlo_lsp.analysis.resharding.specs import Specs, exchange_before, exchanged_array, with_axes
from hlo_lsp.analysis.resharding.stages import Stages, stage_shape
from hlo_lsp.analysis.resharding.stated import Stated, name_endings, starts_with
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import frontend_attributes, integers
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Family
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name, stack
from hlo_lsp.syntax.values.meshes import Axes, NamedMesh, Spec

Kind = Literal["constraint", "output", "operand", "sum", "written"]

_SUMS = ("all-reduce", "reduce-scatter")
_MADE = (*_SUMS, *RESHARDS)  # By the partitioner.
# The collectives that a person writes, by how JAX's primitives for them start.
_WRITTEN = {
    "psum": _SUMS,
    "pmax": ("all-reduce",),
    "pmin": ("all-reduce",),
    "reduce_scatter": ("reduce-scatter",),
    "all_gather": ("all-gather",),
    "all_to_all": ("all-to-all",),
    "ragged_all_to_all": ("ragged-all-to-all",),
    "ppermute": ("collective-permute",),
    "pbroadcast": ("collective-broadcast",),
    "psend": ("send",),
    "precv": ("recv",),
}
_PRODUCTS = opcodes_with(Family.PRODUCT)
_SUMMING = (
    "dot_general",
    "conv_general_dilated",
    "reduce_",
    "scatter",
    "transpose",
)  # A dot may have the last.
_MOST_ALIKE = 1000  # With one origin. More are not looked at, since each must be tried for each.
_MOST_STEPS = 8  # Of one change of sharding.


class Reason(NamedTuple):
    kind: Kind
    asker: Instruction | None  # It may be in an earlier stage. None for the program's result.
    before: Spec | None = None
    after: Spec | None = None
    is_combined: bool = False  # Whether XLA sends other arrays with the one that this explains.
    setter: Instruction | None = None  # The constraint that the array has just come from.


class Reasons:
    """It reads a stage only when a collective needs it."""

    def __init__(self, stages: Stages, meshes: Callable[[], Sequence[NamedMesh]]) -> None:
        self._stages, self._meshes = stages, meshes
        self._axes: dict[object, Axes | None] = {}
        self._explained: dict[tuple[Instruction, bool], Reason | None] = {}
        self._traced: dict[object, Reason | None] = {}

    def of(self, transfer: Transfer) -> Reason | None:
        """None unless the files settle it."""
        try:
            return self._of(transfer)
        except (LookupError, TypeError, ValueError):
            return None  # A stage is damaged.

    def _of(self, transfer: Transfer) -> Reason | None:
        collective = transfer.collective
        if _is_written(collective, transfer.kind):
            return Reason("written", collective)
        if not collective.operands:
            return None
        kind, reason = transfer.kind, None
        if self.partitioned:
            reason = self._by_original(collective, kind)
        elif kind in _SUMS and primitive(collective).startswith(_SUMMING):
            reason = Reason("sum", collective)
        # XLA may drop a constraint on a result before it partitions.
        if kind in RESHARDS and (reason is None or reason.kind == "output"):
            reason = self._by_first_stage(collective, kind) or reason
        is_combined = len(collective.operands) > 1 and kind != "all-to-all"
        return reason._replace(is_combined=True) if reason and is_combined else reason

    @cached_property
    def partitioned(self) -> Module | None:
        return self._stages.partitioned_stage()

    @cached_property
    def _stated(self) -> Stated:
        return Stated(self._stages, self._meshes())

    @cached_property
    def _specs(self) -> Specs:
        assert self.partitioned
        return Specs(self.partitioned, self._stated, self._axes_of)

    @cached_property
    def _originals(self) -> dict[object, list[Instruction]]:
        assert self.partitioned
        found = (each for each in paced(list(self.partitioned.instructions())) if each.opcode in _MADE)
        return grouped(found, _origin)

    def _axes_of(self, collective: Instruction) -> Axes | None:
        key = collective.opcode, placement_key(collective)
        if key not in self._axes:
            _, count, size, devices = device_groups(collective)
            axes = axes_along(devices or (), self._meshes(), count * size)
            self._axes[key] = axes if axes and self._stated.devices_along(axes) == size else None
        return self._axes[key]

    def _by_original(self, collective: Instruction, kind: str) -> Reason | None:
        """Later passes rename and renumber a collective, and combine it with others under its metadata."""
        is_scattered, counts = kind == "reduce-scatter", set(_moved(collective))
        channel, kinds = collective.attributes.get("channel_id"), _SUMS if is_scattered else (kind,)
        alike = self._originals.get(_origin(collective), [])
        if len(alike) > _MOST_ALIKE:
            return None
        alike = [each for each in alike if each.opcode in kinds]
        same_size = [each for each in alike if _moved(each)[-1] in counts]
        # A GPU may also join the arrays of several sums into one.
        originals = same_size or (alike if kind in _SUMS else [])
        originals = [each for each in originals if each.attributes.get("channel_id") == channel] or originals
        reason = _agreed([self._explain(each, is_scattered) for each in originals])
        return reason._replace(is_combined=True) if reason and not same_size else reason

    def _explain(self, original: Instruction, is_scattered: bool) -> Reason | None:
        key = original, is_scattered
        if key not in self._explained:
            is_sum = original.opcode in _SUMS
            self._explained[key] = self._sum(original, is_scattered) if is_sum else self._reshard(original)
        return self._explained[key]

    def _sum(self, original: Instruction, is_scattered: bool) -> Reason:
        """XLA makes a reduce-scatter of an all-reduce of which each device keeps its own part."""
        partial = original.operands[0]
        maker = partial if partial.opcode in _PRODUCTS else original
        before = self._specs.of(partial)
        if not is_scattered:
            return Reason("sum", maker, before, before)
        kept = next((user for user in original.users if user.opcode == "dynamic-slice"), original)
        olds, news, along = stage_shape(partial).dims, stage_shape(kept).dims, self._axes_of(original)
        if len(olds) != len(news) or prod(olds) != prod(news) * self._stated.devices_along(along or ()):
            return Reason("sum", maker, before)
        cuts = zip(before, olds, news, strict=True)
        after = tuple(axes if old == new else with_axes(axes, along) for axes, old, new in cuts)
        return Reason("sum", maker, before, after)

    def _reshard(self, original: Instruction) -> Reason | None:
        """XLA may spread a constraint's sharding back, and then it is the next user that must undo it."""
        source = _first_source(original)
        asker = next(iter(askers(original, self._specs.by_device)), None)
        reason = asker and self._change(original, source, asker)
        return reason._replace(setter=source) if reason and is_constraint(source) else reason

    def _change(self, original: Instruction, source: Instruction, asker: Asker) -> Reason | None:
        specs = self._specs
        user = asker.instruction
        before, after = specs.of(source), specs.of(asker.resharded)
        if user and is_constraint(user):
            if asker.is_aligned:
                after = _filled(after, specs.of(user))
            if asker.resharded is original and source is original.operands[0]:
                before = _filled(before, self._ungathered(original, after))
            return Reason("constraint", user, before, after)
        if None in before or len(before) != len(after) or before == after:
            # It may move only a part, such as the halo of a window.
            before = after = ()
        if asker.reshape:
            return Reason("operand", asker.reshape, before, after)
        home = original.computation
        if user is None or (user is home.root and user.opcode == "tuple"):
            if home is home.module.entry:
                return Reason("output", None, before, after)
            user = next(iter(home.callers), None)
        elif user.opcode == "tuple":
            user = next(iter(user.users), user)
        return Reason("operand", user, before, after) if user else None

    def _ungathered(self, collective: Instruction, after: Spec) -> Spec:
        if not collective.opcode.startswith("all-gather"):
            return (None,) * len(after)
        gathered, along = integers(collective, "dimensions"), self._axes_of(collective)
        return tuple(with_axes(axes, along) if n in gathered else axes for n, axes in enumerate(after))

    @cached_property
    def _first_by_name(self) -> dict[str, list[Instruction]]:
        first = self._stages.first_stage()
        return grouped(paced(list(first.instructions())), op_name) if first else {}

    def _by_first_stage(self, collective: Instruction, kind: str) -> Reason | None:
        """It is settled if the value that it moves goes to just one place."""
        key = (
            _origin(collective),
            collective.shape,
            placement_key(collective),
            integers(collective, "dimensions"),
        )
        if key not in self._traced:
            ends = [(maker, askers(maker)) for maker in self._makers(collective, kind)]
            reasons = [self._asked(collective, maker, asker) for maker, found in ends for asker in found]
            self._traced[key] = _agreed(reasons) if all(found for _, found in ends) else None
        return self._traced[key]

    def _makers(self, collective: Instruction, kind: str) -> list[Instruction]:
        """Those of the first stage that may have made the value. Empty if that cannot be told."""
        named = [self._first_by_name.get(name, []) for name in name_endings(collective) if name]
        if sum(map(len, named)) > _MOST_ALIKE:
            return []
        frames = stack(collective)
        makers = [
            each for each in chain(*named) if each.opcode != "broadcast" and starts_with(frames, stack(each))
        ]
        # Only a newer XLA's all-gather is sure to have its producer's metadata. Others may have their user's.
        is_producers = kind == "all-gather" and _is_generated(collective)
        return makers if is_producers or all(map(_hands_sharding_on, makers)) else []

    def _asked(self, collective: Instruction, maker: Instruction, asker: Asker) -> Reason | None:
        """A constraint must ask for just what arrives."""
        user, is_gather = asker.instruction, collective.kind.startswith("all-gather")
        if user and user.opcode in _PRODUCTS and not asker.reshape and _hands_sharding_on(maker):
            return Reason("operand", user)
        piece = self._stated.piece(user) if user and is_constraint(user) else None
        if user is None or piece is None:
            return None
        after, shape = self._stated.of(user), stage_shape(collective)
        arrived = shape.elements[-1] if collective.kind == "all-gather-start" else shape
        if prod(piece) != (arrived.element_count if is_gather else _moved(collective)[-1]):
            return None
        if after and is_gather and asker.is_aligned and piece == arrived.dims:
            return Reason("constraint", user, self._ungathered(collective, after), after)
        return Reason("constraint", user, None, after)


def _is_written(collective: Instruction, kind: str) -> bool:
    """The reshard of a written collective's result has that collective's metadata."""
    return not _is_generated(collective) and primitive(collective).startswith(
        tuple(name for name, kinds in _WRITTEN.items() if kind in kinds)
    )


def _is_generated(collective: Instruction) -> bool:
    """An older partitioner does not mark what it makes."""
    return "is_spmd_generated" in frontend_attributes(collective)


def _hands_sharding_on(at: Instruction) -> bool:
    return at.opcode == "parameter" or works_on_any_sharding(at, at.operands[:1])


def _moved(collective: Instruction) -> list[int]:
    """The elements of each operand, and then of all. A CPU cuts the operand of an all-to-all into several."""
    counts = [stage_shape(each).element_count for each in collective.operands]
    return [*counts, sum(counts)]


def _origin(instruction: Instruction) -> object:
    """It is the same in each stage, unlike the numbers of the stack frames."""
    return op_name(instruction), tuple(stack(instruction))


def _agreed(reasons: list[Reason | None]) -> Reason | None:
    """What they all say."""
    first, *others = reasons or [None]
    for other in others:
        if not first or not other or _who_asks(first) != _who_asks(other):
            return None
        if _what_changes(first) != _what_changes(other):
            first = Reason(first.kind, first.asker)
    return first


def _who_asks(reason: Reason) -> object:
    return reason.kind, reason.asker and _origin(reason.asker)


def _what_changes(reason: Reason) -> object:
    return reason.before, reason.after, reason.setter and _origin(reason.setter)


def _first_source(collective: Instruction) -> Instruction:
    """The array before a change of sharding that may take several collectives."""
    at = collective
    for _ in range(_MOST_STEPS):
        source = exchanged_array(at) if at.opcode == "all-to-all" else at.operands[0]
        earlier = exchange_before(source) if source.opcode == "reshape" else source
        if not earlier or earlier.opcode not in RESHARDS or len(source.users) > 1:
            break
        at = earlier
    return source


def _filled(spec: Spec, other: Spec) -> Spec:
    if len(spec) != len(other):
        return spec
    return tuple(theirs if axes is None else axes for axes, theirs in zip(spec, other, strict=True))
