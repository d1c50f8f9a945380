"""How each array of a partitioned module is sharded, as far as that follows from the stated shardings.

Partitioning is done, so nothing here is a choice: an operation on pieces leaves each piece where it is.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate
from operator import mul
from typing import TypeAlias

from hlo_lsp.analysis.resharding.stages import stage_shape
from hlo_lsp.analysis.resharding.stated import Stated
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.attributes import integers
from hlo_lsp.ir.handoffs import BODY, arguments
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.syntax.values.meshes import Axes, Spec

AxesOf = Callable[[Instruction], Axes | None]  # The whole axes that the groups of a collective span.
_Value: TypeAlias = "Spec | list[_Value] | None"  # A list stands for a tuple.

_KEEP_DIMENSIONS = opcodes_with(Family.ELEMENTWISE) | opcodes_with(Trait.KEEPS_DIMENSIONS)
_WITH_BODY = opcodes_with(Trait.HAS_BODY)


class Specs:
    def __init__(self, module: Module, stated: Stated, axes_of: AxesOf) -> None:
        self._stated, self._axes_of = stated, axes_of
        self._values: dict[Instruction, _Value] = {}
        self.by_device: set[Instruction] = set()  # What is worked out from the device's own number.
        if module.entry:
            self._values = {each: stated.of_parameter(each) for each in module.entry.parameters}
            self._follow(module.entry)

    def of(self, instruction: Instruction) -> Spec:
        value, rank = self._values.get(instruction), stage_shape(instruction).rank
        return value if isinstance(value, tuple) and len(value) == rank else (None,) * rank

    def _follow(self, entry: Computation) -> None:
        """It enters each callee that has one caller. A loop keeps its shardings, so one round tells them."""
        pending: list[tuple[Instruction | None, Iterator[Instruction]]] = [(None, iter(entry.instructions))]
        while pending:
            checkpoint()
            caller, rest = pending[-1]
            each = next(rest, None)
            if each is None:
                pending.pop()
                if caller and (root := caller.callees[BODY].root):
                    self._values[caller] = self._values.get(root)
            elif each.opcode in _WITH_BODY and each.callees and len(each.callees[BODY].callers) == 1:
                handed = map(self._values.get, arguments(each, BODY))
                self._values.update(zip(each.callees[BODY].parameters, handed, strict=False))
                pending.append((each, iter(each.callees[BODY].instructions)))
            elif each.opcode == "partition-id":
                self.by_device.add(each)
            elif each.operands:
                if stage_shape(each).element_count == 1 and not self.by_device.isdisjoint(each.operands):
                    self.by_device.add(each)
                with suppress(LookupError, ValueError):  # The stage is not verified.
                    self._values[each] = self._value(each)

    def _value(self, at: Instruction) -> _Value:
        first = self._values.get(at.operands[0])
        if at.opcode == "tuple":
            return [self._values.get(each) for each in at.operands]
        if at.opcode == "get-tuple-element":
            return first[at.number] if isinstance(first, list) else None
        if at.opcode == "opt-barrier":
            return first
        if not stage_shape(at).is_array or not stage_shape(at).rank:
            return None
        if _is_by_hand(op_name(at)):
            return None
        if at.opcode == "copy" and op_name(at) and (stated := self._stated.of_constraint(at)):
            return stated
        return self._kept(at) if at.opcode in _KEEP_DIMENSIONS else self._moved(at, self.of(at.operands[0]))

    def _kept(self, at: Instruction) -> Spec:
        """A dimension that changes its size stays whole, unless each device takes its own part of it."""
        dims = stage_shape(at).dims
        spec: list[Axes | None] = [None] * len(dims)
        is_common = self.by_device.isdisjoint(at.operands)
        for operand in at.operands[: 1 if at.opcode == "scatter" else None]:
            sizes = stage_shape(operand).dims
            if len(sizes) == len(dims):
                for number, axes in enumerate(self.of(operand)):
                    if spec[number] is None and (sizes[number] == dims[number] or (axes == () and is_common)):
                        spec[number] = axes
                if None not in spec:
                    break
        return tuple(spec)

    def _moved(self, at: Instruction, source: Spec) -> Spec | None:
        if at.opcode == "reshape":
            exchange = exchange_before(at)
            return self._exchanged(at, exchange) if exchange else _reshaped(at, source)
        if at.opcode == "dot":
            right = self.of(at.operands[1])
            batch = [source[each] for each in integers(at, "lhs_batch_dims")]
            return (*batch, *_free(at, "lhs", source), *_free(at, "rhs", right))
        if at.opcode == "collective-permute":
            return tuple(() if axes == () else None for axes in source)
        dimensions = integers(at, "dimensions")
        if at.opcode == "transpose":
            return tuple(source[each] for each in dimensions)
        if at.opcode == "broadcast":
            return tuple(map(dict(zip(dimensions, source, strict=True)).get, range(stage_shape(at).rank)))
        if at.opcode == "reduce":
            return tuple(axes for number, axes in enumerate(source) if number not in dimensions)
        if at.opcode == "all-gather":
            along = self._axes_of(at)
            return tuple(without(axes, along) if n in dimensions else axes for n, axes in enumerate(source))
        return None

    def _exchanged(self, last: Instruction, exchange: Instruction) -> Spec | None:
        """The axes of an all-to-all leave the dimension that grows, for the one that shrinks."""
        source, along = exchanged_array(exchange), self._axes_of(exchange)
        olds, news = stage_shape(source).dims, stage_shape(last).dims
        if not along or len(olds) != len(news) or sum(map(int.__ne__, olds, news)) != 2:
            return None
        return tuple(
            axes if old == new else without(axes, along) if new > old else with_axes(axes, along)
            for axes, old, new in zip(self.of(source), olds, news, strict=True)
        )


def _is_by_hand(name: str) -> bool:
    """Such code may put any piece anywhere."""
    return "shard_map" in name or "custom_partitioning" in name


def exchange_before(reshape: Instruction) -> Instruction | None:
    """The partitioner writes an exchange as a reshape, an all-to-all, a transpose, and this reshape."""
    source = reshape.operands[0]
    source = source.operands[0] if source.opcode == "transpose" else source
    return source if source.opcode == "all-to-all" else None


def exchanged_array(exchange: Instruction) -> Instruction:
    source = exchange.operands[0]
    return source.operands[0] if source.opcode == "reshape" else source


def without(axes: Axes | None, gathered: Axes | None) -> Axes | None:
    """Only the innermost axes of a dimension can be gathered."""
    if not axes or not gathered or set(axes[-len(gathered) :]) != set(gathered):
        return None
    return axes[: -len(gathered)]


def with_axes(axes: Axes | None, inner: Axes | None) -> Axes | None:
    """Groups do not tell the order of several axes, so that is taken from the mesh."""
    return None if axes is None or not inner else (*axes, *inner)


def _free(dot: Instruction, side: str, spec: Spec) -> list[Axes | None]:
    paired = {*integers(dot, f"{side}_batch_dims"), *integers(dot, f"{side}_contracting_dims")}
    return [axes for number, axes in enumerate(spec) if number not in paired]


def _reshaped(reshape: Instruction, source: Spec) -> Spec:
    """Dimensions are split and merged in runs. The axes of a run stay with its first dimension."""
    olds, news = stage_shape(reshape.operands[0]).dims, stage_shape(reshape).dims
    ends = {*accumulate(olds, mul)} & {*accumulate(news, mul)} - {1}
    old_runs, new_runs = _runs(olds, ends), _runs(news, ends)
    spec: list[Axes | None] = []
    for old, new in zip(old_runs, new_runs, strict=False):
        first, *others = [source[n] for n in old if olds[n] != 1 or source[n] != ()] or [()]
        # A piece's dimension of size 1 may be a sharded one, so it hides which of them has the axes.
        is_known = all(axes == () for axes in others) and (first == () or (first and news[new[0]] != 1))
        spec += [first, *[()] * (len(new) - 1)] if is_known else [None] * len(new)
    return tuple(spec)


def _runs(dims: tuple[int, ...], ends: set[int]) -> list[list[int]]:
    """The dimensions by number. A run ends where the product of the sizes so far is one of `ends`."""
    runs: list[list[int]] = [[]]
    for number, (size, so_far) in enumerate(zip(dims, accumulate(dims, mul), strict=True)):
        runs[-1].append(number)
        if size != 1 and so_far in ends and so_far != max(ends):
            runs.append([])
    return [run for run in runs if run]
