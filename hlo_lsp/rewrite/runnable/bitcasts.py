"""Writes a bitcast as the moves that it stands for, since XLA gives a module new layouts as it compiles.

The operand is laid out as it lies in memory, tiles and their padding included. The result is read from that.
"""

from collections.abc import Iterator, Sequence
from math import prod

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.rewrite.runnable.lines import Lines, braced
from hlo_lsp.syntax.shape import COMBINED, ELEMENT_BITS, Shape, array
from hlo_lsp.verify.layouts import layout_of


class _Move(NamedTuple):
    opcode: str
    before: Sequence[int]
    after: Sequence[int]
    order: Sequence[int] = ()  # Of a transpose.


def write_bitcast(lines: Lines, name: str, operand: Shape, result: Shape) -> None:
    for move in _moves(operand):
        name = _moved(lines, name, move)
    name = _retyped(lines, name, result.element_type)
    back = list(_moves(result))[::-1]
    name = _moved(lines, name, _Move("pad", lines.shape(name).dims, back[0].after))
    for opcode, before, after, order in back:
        name = _moved(
            lines, name, _Move(opcode, after, before, sorted(range(len(order)), key=order.__getitem__))
        )


def _moves(shape: Shape) -> Iterator[_Move]:
    """From an array to one row of its elements, in the order of their addresses."""
    layout = layout_of(shape)
    order = layout.minor_to_major[::-1]
    dims = [shape.dims[each] for each in order]
    yield _Move("transpose", shape.dims, dims, order)
    for tile in layout.tiles:
        whole = [1] * (len(tile) - len(dims)) + dims
        outer, inner, carried = whole[: len(whole) - len(tile)], [], 1
        for size, step in zip(whole[len(outer) :], tile, strict=True):
            carried *= size
            if step != COMBINED:
                inner.append((carried, step))
                carried = 1
        merged = [*outer, *(size for size, _ in inner)]
        padded = [*outer, *(-(-size // step) * step for size, step in inner)]
        split = [*outer, *(part for size, step in inner for part in (-(-size // step), step))]
        places = range(len(split))
        order = (*places[: len(outer)], *places[len(outer) :: 2], *places[len(outer) + 1 :: 2])
        yield from (
            _Move("reshape", dims, merged),
            _Move("pad", merged, padded),
            _Move("reshape", padded, split),
        )
        dims = [split[each] for each in order]
        yield _Move("transpose", split, dims, order)
    yield _Move("reshape", dims, [prod(dims)])


def _moved(lines: Lines, name: str, move: _Move) -> str:
    shape = array(lines.shape(name).element_type, move.after)
    if move.opcode == "transpose" and list(move.order) != sorted(move.order):
        return lines.add("transpose", shape, name, dimensions=braced(move.order))
    if move.opcode == "pad" and list(move.before) != list(move.after):  # A negative padding cuts.
        padding = "x".join(f"0_{new - old}" for old, new in zip(move.before, move.after, strict=True))
        return lines.add("pad", shape, name, lines.filled(array(shape.element_type), 0), padding=padding)
    return lines.reshaped(name, move.after)


def _retyped(lines: Lines, row: str, element_type: str) -> str:
    if lines.shape(row).element_type == element_type:
        return row
    # XLA has no bitcast-convert for a pred, which is a byte.
    row = lines.converted(row, "u8") if lines.shape(row).element_type == "pred" else row
    wanted, (count,) = "u8" if element_type == "pred" else element_type, lines.shape(row).dims
    old, new = ELEMENT_BITS[lines.shape(row).element_type], ELEMENT_BITS[wanted]
    dims = [count, old // new] if new < old else [count * old // new]
    row = lines.reshaped(row, [*dims, new // old]) if new > old else row
    row = lines.reshaped(lines.add("bitcast-convert", array(wanted, dims), row), [prod(dims)])
    return lines.converted(row, element_type)
