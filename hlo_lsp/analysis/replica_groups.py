"""Which devices take part in a collective together: XLA's GetParticipatingFlattenedIdGroups.

What the numbers in `replica_groups` stand for depends on `channel_id` and `use_global_device_ids`.
With 2 replicas of 2 partitions, where a device's number is `replica * 2 + partition`:

    all-reduce(x), replica_groups={{0,1}}                   // replicas: devices {0,2} and {1,3}
    all-to-all(x), replica_groups={{0,1}}, channel_id=1     // partitions: {0,1} and {2,3}
    all-reduce(x), replica_groups={{0,1}}, channel_id=1     // replicas, with all their partitions: {0,1,2,3}
"""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import replica_groups, source_target_pairs
from hlo_lsp.ir.iotas import iota_devices, strided_offsets
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.lalr import Tree
from hlo_lsp.syntax.values.devices import Axis, ReplicaGroups, axes_of, iota_of, mesh_of, plain_iota_of_groups
from hlo_lsp.syntax.values.grammar import ints_of, nodes_of, parse_value
from hlo_lsp.verify.rules.groups import GroupMode as GroupMode
from hlo_lsp.verify.rules.groups import device_counts, numbering_of

Groups = list[tuple[int, ...]]

MOST_DEVICES = 2**20  # A few characters can name any number of devices, so no more are written out.


class DeviceGroups(NamedTuple):
    mode: GroupMode
    group_count: int
    group_size: int  # Of the largest group, in devices.
    devices: Groups | None  # None if there are too many.


def written_groups(collective: Instruction, most: int = MOST_DEVICES) -> Groups | None:
    """The attribute as lists of numbers, whatever its form. Empty for `{}`; None past `most` numbers."""
    return listed_groups(replica_groups(collective), collective.attributes.get("replica_groups", ""), most)


def listed_groups(groups: ReplicaGroups, text: str, most: int) -> Groups | None:
    """The same for the groups that were read from `text`."""
    if groups.listed is not None:
        return list(groups.listed)
    if min(groups.group_count, groups.group_size) < 1:
        return []
    if groups.group_count * groups.group_size > most:
        return None
    numbers = _in_order(text)
    return [tuple(numbers[at : at + groups.group_size]) for at in range(0, len(numbers), groups.group_size)]


def _in_order(groups: str) -> Sequence[int]:
    """The numbers of one group after another, for groups that are written as an iota or with a mesh."""
    if iota := plain_iota_of_groups(groups):
        return iota_devices(iota)
    first, second = nodes_of(parse_value("replica_groups", groups))
    if first.rule == "sizes":
        return iota_devices(iota_of(second))
    return _along_axes(first, axes_of(second, mesh_of(first)))


def device_groups(collective: Instruction, most: int = MOST_DEVICES) -> DeviceGroups:
    """The groups with their mode applied. A count that the header leaves out is 1, as in XLA."""
    groups, (replicas, partitions) = replica_groups(collective), device_counts(collective)
    mode, _, everyone, width = numbering_of(collective)
    repeats = replicas * partitions // (everyone * width)
    largest = max(map(len, groups.listed)) if groups.listed else groups.group_size
    count, size = (groups.group_count or 1) * repeats, (largest if groups.group_count else everyone) * width
    written = written_groups(collective, most) if count * max(size, 1) <= most else None
    if written is None:
        return DeviceGroups(mode, count, size, None)
    written = written or [tuple(range(size // width))]
    return DeviceGroups(mode, count, size, _as_devices(written, mode, replicas, partitions))


def device_pairs(permute: Instruction, most: int = MOST_DEVICES) -> Groups | None:
    """Each source of a collective-permute with its target, as devices. None past `most` pairs."""
    pairs, numbering = list(source_target_pairs(permute)), numbering_of(permute)
    replicas, partitions = device_counts(permute)
    count = len(pairs) * replicas * partitions // numbering.total
    return _as_devices(pairs, numbering.mode, replicas, partitions) if count <= most else None


def mesh_sharding_devices(text: str) -> list[int]:
    """Of a tiled sharding that is written with a mesh: its devices, piece by piece."""
    [named] = nodes_of(parse_value("sharding", text), "named_sharding")
    mesh_node, dimensions = nodes_of(named, "mesh")[0], nodes_of(named, "dimensions")
    mesh = mesh_of(mesh_node)
    cuts = [axes_of(axes, mesh, may_be_open=True) for each in dimensions for axes in nodes_of(each)]
    axes = [axis for cut in cuts for axis in cut]
    devices, pieces = _along_axes(mesh_node, axes), prod(axis.size for axis in axes)
    return [device for piece in range(pieces) for device in devices[piece::pieces]]


def _as_devices(groups: Groups, mode: GroupMode, replicas: int, partitions: int) -> Groups:
    match mode:
        case GroupMode.CROSS_REPLICA:
            return [tuple(r * partitions + p for r in group) for group in groups for p in range(partitions)]
        case GroupMode.CROSS_PARTITION:
            return [tuple(r * partitions + p for p in group) for group in groups for r in range(replicas)]
        case GroupMode.CROSS_REPLICA_AND_PARTITION:
            return [tuple(r * partitions + p for r in group for p in range(partitions)) for group in groups]
    return groups


def _along_axes(mesh_node: Tree, axes: list[Axis]) -> list[int]:
    """The mesh's devices, with the named axes moving fastest."""
    mesh = mesh_of(mesh_node)
    total, ahead = prod(mesh.axes.values()), [1]
    for size in mesh.axes.values():
        ahead.append(ahead[-1] * size)
    # An axis, or a factor of one, is a stretch of the mesh's size: the products before it and through it.
    starts = [(ahead[axis.number] * axis.before, axis.size) for axis in axes]
    named = [(start, start * size) for start, size in starts]
    cuts = sorted({1, total, *(cut for stretch in named for cut in stretch)})
    others = sorted(set(pairwise(cuts)).difference(named))
    places = strided_offsets([(end // start, total // end) for start, end in [*others, *named]])
    devices: Sequence[int] = range(total)
    for iota in nodes_of(mesh_node, "iota"):
        devices = iota_devices(iota_of(iota))
    for listed in nodes_of(mesh_node, "devices"):
        devices = ints_of(listed)
    return [devices[place] for place in places]
