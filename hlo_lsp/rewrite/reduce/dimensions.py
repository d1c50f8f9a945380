"""Makes dimensions smaller. Those of one size change together, since most rules want them equal."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.rewrite.draft import Draft, DraftLine
from hlo_lsp.syntax.shape import Shape, array, tuple_of
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.verify.checked import Checked

_INFERRED = OPCODES.keys() - opcodes_with(Trait.NEEDS_SHAPE)
_SIZE_LISTS = ("dynamic_slice_sizes", "slice_sizes")


def with_smaller_dimensions(draft: Draft) -> Iterator[Draft | None]:
    """The boldest first. Many are invalid, and the search passes over those."""
    shapes = {line.shape for body in draft.bodies.values() for line in body.lines}
    found = {size for shape in shapes for _, leaf in shape.leaves() for size in leaf.dims if size > 1}
    sizes = sorted(found, reverse=True)
    choices = [dict.fromkeys(sizes, 1), dict.fromkeys(sizes, 2), {size: size // 2 for size in sizes}]
    choices += [{size: new} for size in sizes for new in (1, 2, size // 2)]
    for choice in choices if sizes else ():
        resized = _resized(draft, choice)
        yield resized
        yield _inferred_again(resized)


def _resized(draft: Draft, sizes: Mapping[int, int]) -> Draft:
    @cache
    def smaller(whole: Shape) -> Shape:
        return _with_leaves(whole, lambda leaf, _: _with_dims(leaf, [sizes.get(n, n) for n in leaf.dims]))

    def resized(line: DraftLine) -> DraftLine:
        shape, attributes = smaller(line.shape), dict(line.attributes)
        for key in _SIZE_LISTS:
            if key in attributes and not isinstance(old := kinds.INTEGERS.read(attributes[key]), Malformed):
                attributes[key] = f"{{{','.join(str(sizes.get(size, size)) for size in old)}}}"
        if "slice" in attributes:
            attributes["slice"] = f"{{{', '.join(f'[0:{size}]' for size in shape.dims)}}}"
        return line._replace(shape=shape, attributes=attributes)

    bodies = {
        name: body._replace(lines=list(map(resized, body.lines))) for name, body in draft.bodies.items()
    }
    return draft._replace(bodies=bodies)


def _inferred_again(draft: Draft) -> Draft | None:
    """For a concatenate, a pad or a window, whose sizes are none of its operands'."""
    unshaped = {
        name: body._replace(
            lines=[line._replace(shows_shape=line.opcode not in _INFERRED) for line in body.lines]
        )
        for name, body in draft.bodies.items()
    }
    modules = Checked(draft._replace(bodies=unshaped, has_typed_operands=False).text()).document.modules
    bodies = {}
    for name, body in draft.bodies.items():
        known = modules[0].names[name].names
        lines = []
        for line in body.lines:
            if (inferred := known[line.name].shape) is None:
                return None
            lines.append(line._replace(shape=_with_dims_of(line.shape, inferred)))
        bodies[name] = body._replace(lines=lines)
    return draft._replace(bodies=bodies)


def _with_dims_of(shape: Shape, model: Shape) -> Shape:
    return _with_leaves(shape, lambda leaf, index: _with_dims(leaf, list((model.at(index) or leaf).dims)))


def _with_dims(leaf: Shape, dims: list[int]) -> Shape:
    return array(leaf.element_type, dims, leaf.dynamic, leaf.layout) if 0 < leaf.rank == len(dims) else leaf


def _with_leaves(whole: Shape, change: Callable[[Shape, tuple[int, ...]], Shape]) -> Shape:
    made: list[Shape] = []
    for index, shape in reversed(list(whole.subshapes())):
        made.append(
            tuple_of([made.pop() for _ in shape.elements]) if shape.is_tuple else change(shape, index)
        )
    return made[0]
