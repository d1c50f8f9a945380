"""What a shape, an element type or a layout says, as paragraphs of Markdown."""

from hlo_lsp.analysis.memory.spaces import space_name
from hlo_lsp.analysis.sizes import data_bytes, padded_bytes
from hlo_lsp.base import markdown
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.vocabulary import type_meaning
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import COMBINED, ELEMENT_BITS, UNBOUNDED, Layout, Shape

_EXACT_BELOW = 2**70


def type_lines(element_type: str) -> list[str]:
    return [f"{markdown.code(element_type)}: {type_meaning(element_type)}."]


def shape_lines(shape: Shape) -> list[str]:
    if shape.is_tuple:
        if not shape.elements:
            return ["An empty tuple."]
        return [
            f"A tuple of {counted(len(shape.elements), 'element')}, holding {size_text(data_bytes(shape))}. "
            f"The tuple itself is {size_text(shape.byte_size)} of pointers."
        ]
    if not shape.is_array:
        return shape_lines(shape.elements[0]) if shape.elements else type_lines(shape.element_type)
    return [" ".join([_extent(shape), *_dynamic(shape), *_padding(shape)])]


def layout_lines(shape: Shape, module: Module | None) -> list[str]:
    layout = shape.layout or Layout(())
    details = [*_tiles(layout), *_storage(shape, layout, module), *_padding(shape)]
    return [_order(shape, layout.minor_to_major), *([" ".join(details)] if details else [])]


def _extent(shape: Shape) -> str:
    if not shape.dims:
        return f"A scalar, {size_text(shape.byte_size)}."
    rank = counted(shape.rank, "dimension")
    if UNBOUNDED in shape.dims or shape.element_count >= _EXACT_BELOW:
        return f"An array of {rank}."
    bound = "Up to " if any(shape.dynamic) else ""
    exact = f" ({shape.byte_size:,} bytes)" if shape.byte_size >= 1024 else ""
    return f"{bound}{counted(shape.element_count, 'element')} in {rank}: {size_text(shape.byte_size)}{exact}."


def _dynamic(shape: Shape) -> list[str]:
    numbers = [str(number) for number, dynamic in enumerate(shape.dynamic) if dynamic]
    noun = "dimension" if len(numbers) == 1 else "dimensions"
    return [f"The size of {noun} {listed(numbers)} is known only at run time."] if numbers else []


def _padding(shape: Shape) -> list[str]:
    padded = padded_bytes(shape)
    said = f"Padding takes it from {size_text(shape.byte_size)} to {size_text(padded)}."
    return [said] if padded > shape.byte_size else []


def _order(shape: Shape, order: tuple[int, ...]) -> str:
    if sorted(order) != list(range(shape.rank)):
        return "A layout lists each dimension once, from the fastest-changing in memory to the slowest."
    if shape.rank < 2:
        return "Layout: one dimension, so its elements lie in order." if order else "Layout of a scalar."
    ascending = tuple(range(shape.rank))
    name = {ascending[::-1]: "Row-major layout", ascending: "Column-major layout"}.get(order, "Layout")
    return (
        f"{name}: dimension {order[0]} is minor, so its elements are next to each other in memory, "
        f"and dimension {order[-1]} is major."
    )


def _tiles(layout: Layout) -> list[str]:
    if not layout.tiles:
        return []
    sizes = ["x".join("*" if size == COMBINED else str(size) for size in tile) for tile in layout.tiles]
    tiles = ", each in tiles of ".join(markdown.code(shortened(size, 30)) for size in sizes[:4])
    return [f"The most minor dimensions are stored in whole tiles of {tiles}."]


def _storage(shape: Shape, layout: Layout, module: Module | None) -> list[str]:
    found = []
    if layout.element_bits:
        packed = layout.element_bits < 8 and layout.element_bits == ELEMENT_BITS.get(shape.element_type)
        found.append(
            f"Each element {'is packed into' if packed else 'takes'} {counted(layout.element_bits, 'bit')}."
        )
    if layout.tail_padding > 1:
        found.append(f"Its length is rounded up to a multiple of {layout.tail_padding:,} elements.")
    if layout.memory_space:
        where = space_name(layout.memory_space, module, shape)
        found.append(f"It lives in {where}, not in the device's main memory.")
    return found
