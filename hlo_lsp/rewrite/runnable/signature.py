"""Gives the entry a flat list of arrays for its parameters and its result, as jaxlib needs."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import count

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.element_types import FLOATS
from hlo_lsp.rewrite.draft import Draft, DraftLine
from hlo_lsp.rewrite.runnable.lines import COUNTER, Lines, braced
from hlo_lsp.syntax.shape import ELEMENT_BITS, Index, Shape, array, tuple_of
from hlo_lsp.verify.layouts import layout_of

_DEEPEST = 100  # Tuples are built by recursion, here and in XLA.


class Devices(NamedTuple):
    replicas: int
    partitions: int

    @property
    def total(self) -> int:
        return self.replicas * self.partitions


def carried_type(element_type: str) -> str:
    """What takes a type of under a byte in and out, since versions of jaxlib pack those in different ways."""
    if ELEMENT_BITS[element_type] >= 8:
        return element_type
    return "f32" if element_type in FLOATS else f"{element_type[0]}8"


def is_carried(leaf: Shape) -> bool:
    """Whether its value can go in or out of a run."""
    return leaf.is_array and not any(leaf.dynamic)


def array_leaves(shape: Shape) -> Iterator[tuple[Index, Shape]]:
    return ((index, leaf) for index, leaf in shape.leaves() if is_carried(leaf))


def carried_leaves(lines: Lines, name: str) -> list[str]:
    return [
        lines.converted(lines.element(name, index), carried_type(leaf.element_type))
        for index, leaf in array_leaves(lines.shape(name))
    ]


def device_number(lines: Lines, devices: Devices) -> str:
    if devices.total == 1:
        return lines.counter(0)
    replica, partition = (
        lines.converted(lines.add(f"{n}-id", array("u32")), "s32") for n in ("replica", "partition")
    )
    return lines.add(
        "add", COUNTER, lines.add("multiply", COUNTER, replica, lines.counter(devices.partitions)), partition
    )


def flat_text(draft: Draft, devices: Devices, stacked: Collection[int] = ()) -> str:
    """Each array of the parameters is an argument. One in `stacked` has a first dimension of devices."""
    old = draft.bodies[draft.entry]
    lines, numbers = Lines(old), count()

    def argument(shape: Shape) -> str:
        if shape.is_tuple:
            return lines.joined([argument(each) for each in shape.elements])
        if not shape.is_array:
            return lines.filled(shape, 0)
        number, carried = next(numbers), carried_type(shape.element_type)
        if number not in stacked:
            name = lines.add("parameter", array(carried, shape.dims), literal=str(number))
            return lines.converted(name, shape.element_type)
        name = lines.add("parameter", array(carried, (devices.total, *shape.dims)), literal=str(number))
        starts, sizes = [device_number(lines, devices), *[lines.counter(0)] * shape.rank], (1, *shape.dims)

        name = lines.add(
            "dynamic-slice", array(carried, sizes), name, *starts, dynamic_slice_sizes=braced(sizes)
        )
        return lines.converted(lines.reshaped(name, shape.dims), shape.element_type)

    for line in (*old.parameters, old.by_name[old.root]):
        _require_static(line)
    for parameter in old.parameters:
        argument(parameter.shape)
        lines.rename_last(parameter.name)
    for line in old.lines:
        if line.opcode != "parameter":
            lines.put(line)
    # The last result is there so that there is always one to wait for.
    body = lines.body(lines.joined([*carried_leaves(lines, old.root), lines.counter(0)]))
    counts = {"replica_count": str(devices.replicas), "num_partitions": str(devices.partitions)}
    draft = draft._replace(attributes=counts).with_body(draft.entry, body)
    return _text(draft)


def _require_static(line: DraftLine) -> None:
    if line.shape.depth > _DEEPEST:
        raise Refused(f"'{line.name}' nests tuples more than {_DEEPEST} deep, which is the limit for a run")
    if any(
        any(leaf.dynamic) or not (leaf.is_array or leaf.element_type == "token")
        for _, leaf in line.shape.leaves()
    ):
        raise Refused(f"a run takes and gives only arrays of static size, and '{line.name}' is {line.shape}")


def _text(draft: Draft) -> str:
    """jaxlib can abort on a shape without a layout."""

    @cache
    def laid_out(shape: Shape) -> Shape:
        if shape.is_tuple:
            return tuple_of(map(laid_out, shape.elements))
        if shape.layout or not shape.rank:
            return shape
        return array(shape.element_type, shape.dims, shape.dynamic, layout_of(shape))

    bodies = {
        name: body._replace(lines=[line._replace(shape=laid_out(line.shape)) for line in body.lines])
        for name, body in draft.bodies.items()
    }
    return draft._replace(bodies=bodies).text()
