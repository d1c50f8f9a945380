"""What a `sharding` says: how an array is cut, and which devices hold which piece."""

from collections.abc import Iterable
from itertools import islice, product

from hlo_lsp.analysis.memory.partitioning import is_partitioned
from hlo_lsp.analysis.replica_groups import mesh_sharding_devices
from hlo_lsp.base import markdown
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.explain.groups import MOST_WRITTEN_OUT, device_set
from hlo_lsp.ir.attributes import span_in
from hlo_lsp.ir.iotas import iota_devices
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import UNBOUNDED, Shape, array, index_text
from hlo_lsp.syntax.values.sharding import Sharding, Shardings

_HUGE = 2**63
_MOST_PIECES = 8  # That are shown.
_WHOLE_SHARDINGS = {
    "replicated": "Replicated: every device holds all of it.",
    "manual": "Manual: the shape is already one device's piece, and XLA does not split it.",
    "unknown": "Unknown: XLA's sharding propagation may choose.",
    "unreduced": "Unreduced: each device holds a partial result that is yet to be combined.",
}
_SUBGROUPS = {
    "replicated": "Each piece is repeated on {:,} devices.",
    "manual": "Groups of {:,} devices are partitioned manually.",
    "unreduced": "Each piece is spread over {:,} partial results.",
}


def sharding_lines(
    value: Shardings, span: Span, owner: Instruction | None, at: int
) -> tuple[Span, list[str]]:
    shape = owner.shape if owner else None
    per_device = owner is not None and is_partitioned(owner.computation.module)
    if not value.is_tuple:
        only = value.elements[0]
        return span, [_sharding(only, shape, per_device), *_holders(only, span.text, shape, per_device)]
    for number, (start, end) in enumerate(value.extents):
        if start <= at - span.start < end:
            index, leaf = next(islice(shape.leaves(), number, None), ((), None)) if shape else ((), None)
            where = f"Element {markdown.code(shortened(index_text(index)))}. " if index else ""
            part, element = span_in(span, (start, end)), value.elements[number]
            holders = _holders(element, part.text, leaf, per_device)
            return part, [where + _sharding(element, leaf, per_device), *holders]
    return span, [f"One sharding for each of the tuple's {counted(len(value.elements), 'array')}."]


def _sharding(sharding: Sharding, shape: Shape | None, per_device: bool) -> str:
    if sharding.kind == "maximal":
        return f"Maximal: all of it is on device {sharding.devices[0]}."
    is_sound = 0 < sharding.device_count < _HUGE and min(sharding.tiles, default=1) > 0
    if sharding.kind != "tiled" or not is_sound:
        return _WHOLE_SHARDINGS.get(sharding.kind, "")
    cuts = [
        f"dimension {number} is split {ways:,} ways" for number, ways in enumerate(sharding.tiles) if ways > 1
    ]
    lines = [f"Over {counted(sharding.device_count, 'device')}, {listed(cuts) or 'no dimension is split'}."]
    lines += [_SUBGROUPS[kind].format(size) for kind, size in sharding.subgroups if kind in _SUBGROUPS]
    if shape and _fits(shape, sharding):
        lines.append(_pieces(shape, sharding.tiles, per_device))
    return " ".join(lines)


def _pieces(shape: Shape, tiles: tuple[int, ...], per_device: bool) -> str:
    def sized(sizes: Iterable[int]) -> str:
        result = array(shape.element_type, sizes)
        return f"{markdown.code(shortened(str(result)))}, {size_text(result.byte_size)}"

    cuts = list(zip(shape.dims, tiles, strict=True))
    if not per_device:
        return f"A device holds {sized(-(-size // ways) for size, ways in cuts)}."
    return (
        f"The module is partitioned, so the shape is already one device's piece: {sized(shape.dims)}. "
        f"Together the pieces make {sized(size * ways for size, ways in cuts)}."
    )


def _holders(sharding: Sharding, text: str, shape: Shape | None, per_device: bool) -> list[str]:
    """Each piece as a slice of the whole, or by its number if the shape is not known, and who holds it."""
    if sharding.kind != "tiled" or not 0 < sharding.device_count <= MOST_WRITTEN_OUT:
        return []
    if min(sharding.tiles, default=1) < 1 or (sharding.iota and min(sharding.iota.sizes) < 1):
        return []
    devices = list(sharding.devices) or (
        iota_devices(sharding.iota) if sharding.iota else mesh_sharding_devices(text)
    )
    pieces = list(product(*map(range, sharding.tiles)))
    each = sharding.device_count // len(pieces)

    def piece_text(piece: tuple[int, ...]) -> str:
        if not (shape and _fits(shape, sharding)):
            return f"piece {index_text(piece)}"
        cuts = []
        for number, size, ways in zip(piece, shape.dims, sharding.tiles, strict=True):
            step, whole = (size, size * ways) if per_device else (-(-size // ways), size)
            cuts.append(f"{min(number * step, whole)}:{min((number + 1) * step, whole)}" if ways > 1 else ":")
        return f"[{', '.join(cuts)}]"

    lines = [
        f"- {markdown.code(shortened(piece_text(piece)))} on {'device' if each == 1 else 'devices'} "
        + (str(devices[n]) if each == 1 else markdown.code(device_set(devices[n * each : (n + 1) * each])))
        for n, piece in enumerate(pieces[:_MOST_PIECES])
    ]
    more = [f"- and {counted(len(pieces) - len(lines), 'more piece')}"] if len(pieces) > len(lines) else []
    return ["\n".join(lines + more)]


def _fits(shape: Shape, sharding: Sharding) -> bool:
    return shape.is_array and shape.rank == len(sharding.tiles) and UNBOUNDED not in shape.dims
