"""Writes the edges of a `shard_map` as plain HLO, so that no partitioner is needed.

Outside it, every device holds every array whole. On the way in each slices out its own piece, and on the way
out the pieces are gathered.
"""

from collections.abc import Sequence
from math import prod

from hlo_lsp.analysis.cost.custom_calls import target_of
from hlo_lsp.ir.attributes import frontend_attributes
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.runnable.lines import COUNTER, Lines, braced
from hlo_lsp.syntax.shape import Shape, array
from hlo_lsp.syntax.values.meshes import Axes, NamedMesh, cutting_specs, named_meshes

_ENTERS = "xla.sdy.GlobalToLocalShape"
SHARD_MAP_TARGETS = (_ENTERS, "xla.sdy.LocalToGlobalShape")
MOST_DEVICES = 64


def mesh_of(call: Instruction) -> NamedMesh:
    """Raises `ValueError` unless there is just one that it can be on."""
    header = call.computation.module.attributes.get("frontend_attributes", "")
    (mesh,) = set(named_meshes(call.attributes.get("sharding", "")) or named_meshes(header))
    return mesh


def write_shard_map_edge(lines: Lines, call: Instruction, operands: Sequence[str], result: Shape) -> None:
    """Raises `ValueError` or `LookupError` if the shardings do not explain the shapes."""
    enters, mesh = target_of(call) == _ENTERS, mesh_of(call)
    sizes = dict(mesh.axes)
    # The shardings are in a frontend attribute, or else on whichever side has the whole arrays.
    stated = frontend_attributes(call).get(f"xla.sdy.{'in' if enters else 'out'}_shardings")
    wholes = call.operands if enters else [call]
    specs = cutting_specs(stated or " ".join(each.attributes.get("sharding", "") for each in wholes))
    if specs is None or prod(sizes.values()) > MOST_DEVICES:
        raise ValueError
    specs = [spec for spec in specs if any(sizes[axis] > 1 for axes in spec for axis in axes)]
    values = []
    for name, shape in zip(operands, result.elements if result.is_tuple else [result], strict=True):
        if shape.dims == lines.shape(name).dims:
            values.append(lines.add("copy", shape, name))
            continue
        spec, (whole, piece) = specs.pop(0), (lines.shape(name), shape)[:: 1 if enters else -1]
        counts = [prod(sizes[axis] for axis in axes) for axes in spec]
        if whole.dims != tuple(size * count for size, count in zip(piece.dims, counts, strict=True)):
            raise ValueError
        tiles = _tiles(mesh, spec)
        values.append(_sliced(lines, name, piece, tiles) if enters else _gathered(lines, name, whole, tiles))
    if specs:
        raise ValueError
    if result.is_tuple:
        lines.joined(values)


def _tiles(mesh: NamedMesh, spec: Sequence[Axes]) -> list[list[int]]:
    """For each device, which piece it has in each dimension."""
    sizes, by_device = dict(mesh.axes), {}
    for place in range(prod(sizes.values())):
        coordinates, rest = {}, place
        for axis in reversed(sizes):
            rest, coordinates[axis] = divmod(rest, sizes[axis])
        by_device[mesh.devices[place] if mesh.devices else place] = [
            sum(
                coordinates[axis] * prod(sizes[minor] for minor in axes[n + 1 :])
                for n, axis in enumerate(axes)
            )
            for axes in spec
        ]
    return [by_device[device] for device in range(len(by_device))]


def _sliced(lines: Lines, name: str, piece: Shape, tiles: list[list[int]]) -> str:
    device, starts = lines.add("partition-id", array("u32")), []
    for dimension, size in enumerate(piece.dims):
        offsets = braced(tile[dimension] * size for tile in tiles)
        table = lines.add("constant", array("s32", [len(tiles)]), literal=offsets)
        start = lines.add("dynamic-slice", array("s32", [1]), table, device, dynamic_slice_sizes="{1}")
        starts.append(lines.add("reshape", COUNTER, start))
    return lines.add("dynamic-slice", piece, name, *starts, dynamic_slice_sizes=braced(piece.dims))


def _gathered(lines: Lines, name: str, whole: Shape, tiles: list[list[int]]) -> str:
    piece = lines.shape(name)
    pieces = lines.add(
        "all-gather",
        array(piece.element_type, (len(tiles), *piece.dims)),
        lines.reshaped(name, (1, *piece.dims)),
        dimensions="{0}",
        replica_groups=f"{{{braced(range(len(tiles)))}}}",
        channel_id="1",
        use_global_device_ids="true",
    )
    value = lines.filled(whole, 0)
    for device, tile in enumerate(tiles):
        if tiles.index(tile) == device:
            bounds = ", ".join([f"[{device}:{device + 1}]", *(f"[0:{size}]" for size in piece.dims)])
            own = lines.add(
                "slice", array(piece.element_type, (1, *piece.dims)), pieces, slice=f"{{{bounds}}}"
            )
            starts = [lines.counter(n * size) for n, size in zip(tile, piece.dims, strict=True)]
            value = lines.add("dynamic-update-slice", whole, value, lines.reshaped(own, piece.dims), *starts)
    return value
