"""Checks a sharding against the shape that it describes and the module's partitions."""

from collections import Counter
from functools import lru_cache

from hlo_lsp.base.diagnostic import Diagnostic, Related
from hlo_lsp.base.wording import abridged, counted
from hlo_lsp.ir.attributes import partition_count, sharding, span_in, value_span
from hlo_lsp.ir.iotas import iota_devices
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index, Shape, index_text
from hlo_lsp.syntax.shape_spans import shape_span
from hlo_lsp.syntax.values.devices import Iota, amount, product
from hlo_lsp.syntax.values.sharding import Sharding
from hlo_lsp.verify.compatibility import brief, contents

_MOST_COMPARED = 2**16  # Devices. An iota may stand for any number.


def check_sharding(instruction: Instruction, shape: Shape) -> list[Diagnostic]:
    written = sharding(instruction)
    if not written or shape.element_type == "token":
        return []
    leaves = list(shape.leaves())
    count = len(written.elements)
    if written.is_tuple and not (shape.is_tuple and count in (len(leaves), max(len(leaves), 1))):
        message = f"A list of shardings is for a tuple; {brief(shape)} takes one, as in {{replicated}}"
        if shape.is_tuple:
            has = counted(len(leaves), "array")
            message = f"The tuple has {has}, but the list has {counted(count, 'sharding')}"
        related = (Related(shape_span(instruction), "The shape"),)
        return [Diagnostic("invalid-attribute", instruction.attribute_span("sharding"), message, related)]
    module = instruction.computation.module
    partitions = partition_count(module)
    for number, (index, leaf) in enumerate(leaves):
        element = number if written.is_tuple else 0
        one = written.elements[element]
        if message := _fault(one, contents(leaf), index):
            place = Related(shape_span(instruction, index), "The shape")
        elif module.header and partitions > 1 and (message := _partition_fault(one, partitions)):
            place = Related(value_span(module.header, "num_partitions"), "The number of partitions")
        else:
            continue
        span = span_in(instruction.attribute_span("sharding"), written.extents[element])
        return [Diagnostic("invalid-attribute", span, message, (place,))]
    return []


def _fault(one: Sharding, array: Shape, index: Index) -> str:
    if one.kind == "tiled" and one.device_count == 1:
        return "A sharding of one tile cuts nothing; write {replicated} or {maximal device=0}"
    if one.kind == "tiled" and len(one.tiles) != array.rank:
        where = f" at tuple index {abridged(index_text(index))}" if index else ""
        cut = counted(len(one.tiles), "dimension")
        return f"The sharding tiles {cut}, but {brief(array)}{where} has {array.rank}"
    if one.devices and min(one.devices) < 0:
        return f"Devices count from 0, so there is no device {min(one.devices)}"
    if len(set(one.devices)) < len(one.devices):
        return f"Device {Counter(one.devices).most_common(1)[0][0]} is given more than one tile"
    return ""


def _partition_fault(one: Sharding, partitions: int) -> str:
    if one.devices and max(one.devices) >= partitions:
        return f"There is no device {max(one.devices)}: the module has {partitions} partitions"
    if one.kind == "tiled" and one.device_count != partitions:
        count = amount(one.device_count)
        return f"The sharding's tiles cover {count} devices, but the module has {partitions} partitions"
    return ""


def same_sharding(first: Instruction, second: Instruction) -> bool:
    """False only if both have a sharding and XLA surely tells the two apart."""
    one, other = sharding(first), sharding(second)
    if not one or not other or one is other or not first.shape:
        return True
    count = sum(1 for _ in first.shape.leaves())
    lists = (each.elements if each.is_tuple else each.elements * count for each in (one, other))
    return all(map(_same, *lists))


def _same(one: Sharding, other: Sharding) -> bool:
    if (one.kind, one.tiles) != (other.kind, other.tiles):
        return False
    if one.named or other.named or one == other or one.device_count > _MOST_COMPARED:
        return True
    if one.subgroups != other.subgroups:
        return len(one.subgroups) > 1 and len(other.subgroups) > 1  # XLA sorts and merges these.
    return _placement(one) == _placement(other)


@lru_cache(maxsize=64)
def _placement(one: Sharding) -> list[list[int]]:
    """The devices of each tile."""
    devices = _expanded(one.iota) if one.iota else list(one.devices)
    step = max(product(size for _, size in one.subgroups), 1)
    return [sorted(devices[start : start + step]) for start in range(0, len(devices), step)]


def _expanded(iota: Iota) -> list[int]:
    sizes = iota.sizes
    if min(sizes) < 1 or len(sizes) > 64 or product(sizes[axis] for axis in iota.order) > _MOST_COMPARED:
        return []
    return iota_devices(iota)
