"""Why a layout pads an array."""

from hlo_lsp.analysis.sizes import TiledDimension, padded_bytes, padded_dimensions
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.syntax.shape import COMBINED, Shape


def padding_reason(shape: Shape | None) -> str:
    """`dimension 3 is padded from 32 to 128 to fill tiles of 8x128`. It is empty if nothing is padded."""
    if not shape or not shape.layout or padded_bytes(shape) <= shape.byte_size:
        return ""
    layout, reasons = shape.layout, []
    if grown := [each for each in padded_dimensions(shape) if each.padded_size > each.size]:
        changes = [_change(each, "" if number else " is padded") for number, each in enumerate(grown)]
        tile = "x".join("*" if size == COMBINED else str(size) for size in layout.tiles[0])
        reasons.append(f"{listed(changes)} to fill tiles of {shortened(tile, 30)}")
    if layout.tail_padding > 1:
        reasons.append(f"the length is rounded up to a multiple of {layout.tail_padding:,} elements")
    return ", and ".join(reasons)


def _change(tiled: TiledDimension, verb: str) -> str:
    return f"{_subject(tiled.dimensions)}{verb} from {tiled.size:,} to {tiled.padded_size:,}"


def _subject(dimensions: tuple[int, ...]) -> str:
    if len(dimensions) > 1:
        return f"the product of dimensions {listed([str(each) for each in sorted(dimensions)])}"
    return f"dimension {dimensions[0]}" if dimensions else "an implied dimension"
