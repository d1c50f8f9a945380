"""The reader of `sharding=`: one array's sharding, or a flat list with one for each array of a tuple."""

from collections.abc import Callable
from functools import lru_cache

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.lalr import Tree
from hlo_lsp.syntax.values.devices import (
    COUNTS,
    IOTA,
    Iota,
    amount,
    axes_of,
    check_disjoint,
    check_size,
    iota_of,
    matched_iota,
    mesh_of,
    product,
)
from hlo_lsp.syntax.values.grammar import (
    STRING,
    Extent,
    Malformed,
    T,
    expect,
    expect_end,
    expected,
    extent_of,
    group_end,
    ints_of,
    nodes_of,
    parse_value,
    plain_ints,
    skip_blank,
    tokens_of,
    unquote,
    whole_list,
)
from hlo_lsp.syntax.values.metadata import metadata_of

_TILED = regex(
    rf"\{{devices=\[(?P<sizes>{COUNTS})\](?:<={IOTA}|(?P<devices>{COUNTS}))"
    r"(?P<replicate> last_tile_dim_replicate| last_tile_dims=\{(?P<kinds>manual(?:, replicated)?)\})?\}"
)
_MAXIMAL = regex(r"\{maximal device=([0-9]{1,18})\}")
_BRACE = regex(rf"""(?>[^{{}}"'/]++|{STRING}|/\*(?s:.*?)\*/|//[^\r\n]*+)*+[{{}}]""")
_DOMAIN_KEY = regex(r"(kind|entry|exit)=")
_STRING = regex(STRING)


class Sharding(NamedTuple):
    """How one array is spread over devices."""

    kind: str  # "replicated", "manual", "unknown", "unreduced", "maximal" or "tiled".
    tiles: tuple[int, ...] = ()  # Into how many pieces each dimension is cut.
    subgroups: tuple[tuple[str, int], ...] = ()  # Further dimensions of devices, as ("replicated", 2).
    devices: tuple[int, ...] = ()  # If they are listed; the one device of a maximal sharding.
    iota: Iota | None = None
    device_count: int = 1
    named: bool = False  # Whether it is written with a mesh.


class Shardings(NamedTuple):
    is_tuple: bool  # If not, the one element applies to every array of the shape.
    elements: tuple[Sharding, ...]
    extents: tuple[Extent, ...]  # Of each element, braces included.


def read_sharding(text: str) -> Shardings:
    if not text.startswith(("{", "}"), skip_blank(text, expect("{", text, 0))):
        return Shardings(False, (_single(text),), ((0, len(text)),))
    items = whole_list(text, _element_at)
    return Shardings(True, tuple(item[0] for item in items), tuple(item[1] for item in items))


def _element_at(text: str, start: int) -> tuple[tuple[Sharding, Extent], int]:
    sharding, end = _braced(_single, text, start)
    return (sharding, (start, end)), end


def _braced(read: Callable[[str], T], text: str, start: int) -> tuple[T, int]:
    expect("{", text, start)
    end = group_end(_BRACE, text, start, "{")
    try:
        return read(text[start:end]), end
    except Malformed as problem:
        raise problem.moved(start) from None


@lru_cache(maxsize=256)  # The elements of a tuple mostly repeat.
def _single(text: str) -> Sharding:
    whole = (0, len(text))
    if text in ("{replicated}", "{manual}", "{unknown}"):
        return Sharding(text[1:-1])
    if match := _MAXIMAL.fullmatch(text):
        return Sharding("maximal", devices=(int(match[1]),))
    if match := _TILED.fullmatch(text):
        iota = matched_iota(match) if match["reshape"] else None
        subgroups = (match["kinds"] or "replicated").split(", ") if match["replicate"] else []
        return _tiled(plain_ints(match["sizes"]), subgroups, plain_ints(match["devices"] or ""), iota, whole)
    tree = parse_value("sharding", text)
    for part in tree.descendants():
        if isinstance(part, Tree) and part.rule == "metadata":
            metadata_of(part)
    named = nodes_of(tree, "named_sharding")
    return _named(named[0]) if named else _unnamed(tree, whole)


def _unnamed(tree: Tree, whole: Extent) -> Sharding:
    fields = {str(tokens_of(field)[0]): field for field in nodes_of(tree)}
    parts = {part.rule: part for field in fields.values() for part in nodes_of(field)}
    placed = parts.get("devices") or fields.get("device=")
    devices = ints_of(placed) if placed else ()
    iota = iota_of(parts["iota"]) if "iota" in parts else None
    for kind in ("replicated", "maximal", "manual", "unknown", "unreduced"):
        if kind not in fields:
            continue
        if kind == "maximal" and len(devices) != 1:
            raise Malformed("a maximal sharding needs one device, as in '{maximal device=0}'", whole)
        if kind != "maximal" and placed:
            raise Malformed(f"a sharding that is '{kind}' takes no devices", extent_of(placed))
        return Sharding(kind, devices=devices)
    if "sizes" not in parts:
        raise Malformed("expected 'replicated', 'manual', 'maximal device=N' or 'devices=[...]'", whole)
    subgroups = list(map(str, tokens_of(parts["subgroups"]))) if "subgroups" in parts else []
    if "last_tile_dim_replicate" in fields:
        if subgroups:
            raise Malformed("give 'last_tile_dim_replicate' or 'last_tile_dims', not both", whole)
        subgroups = ["replicated"]
    return _tiled(ints_of(parts["sizes"]), subgroups, devices, iota, whole)


def _tiled(
    sizes: tuple[int, ...], kinds: list[str], devices: tuple[int, ...], iota: Iota | None, whole: Extent
) -> Sharding:
    count, rank = product(sizes), len(sizes) - len(kinds)
    if rank < 0:
        raise Malformed(f"'last_tile_dims' names {len(kinds)} dimensions of only {len(sizes)}", whole)
    if iota is None and len(devices) < 2:
        raise Malformed(
            "a tiled sharding needs two devices or more; for one, write 'maximal device=N'", whole
        )
    if iota is None and len(devices) != count:
        raise Malformed(f"the tiles need {amount(count)} devices, but {len(devices)} are listed", whole)
    if iota:
        check_size(iota, count, "the tiles need", whole)
    tiles = sizes[:rank]
    subgroups = tuple((kind, size) for kind, size in zip(kinds, sizes[rank:], strict=True) if size != 1)
    if kinds and product(tiles) == 1:
        # Nothing is cut, so XLA forgets the tiles, and does not hold them against the shape.
        if len(set(kinds)) == 1 and kinds[0] != "maximal":
            return Sharding(kinds[0])
        if {kind for kind, _ in subgroups} in ({"replicated"}, {"manual"}):
            return Sharding(subgroups[0][0])
    return Sharding("tiled", tiles, subgroups, devices, iota, count)


def _named(node: Tree) -> Sharding:
    mesh_node, *parts = nodes_of(node, "mesh", "whole_mesh", "dimensions", "axis_set")
    mesh = mesh_of(mesh_node)
    if mesh.device is not None:
        if parts:
            raise Malformed("a maximal mesh has no axes to shard over", extent_of(node))
        return Sharding("maximal", devices=(mesh.device,), named=True)
    if not parts:
        raise Malformed("after the mesh, give 'replicated' or the axes of each dimension", extent_of(node))
    for word in (token for part in parts for token in tokens_of(part, "WORD")):
        if word not in ("sum", "max", "min"):
            raise Malformed("expected 'sum', 'max' or 'min'", extent_of(word), ("sum", "max", "min"))
    count = product(mesh.axes.values())
    dimensions = nodes_of(parts[0]) if parts[0].rule == "dimensions" else []
    cuts = [axes_of(axes, mesh, may_be_open=True) for axes in dimensions]
    sets = {
        tokens_of(part)[0].rstrip("="): axes_of(axes, mesh)
        for part in parts
        if part.rule != "dimensions"
        for axes in nodes_of(part)
    }
    check_disjoint([axis for axes in (*cuts, *sets.values()) for axis in axes])
    for axes in sets.values():
        if axes != sorted(axes):
            raise Malformed(
                "list these axes in the order of the mesh", (axes[0].extent[0], axes[-1].extent[1])
            )
    if parts[0].rule == "whole_mesh" and not sets:
        return Sharding(tokens_of(parts[0])[0].rstrip("="), device_count=count, named=True)
    tiles = tuple(product(axis.size for axis in axes) for axes in cuts)
    sizes = {kind: product(axis.size for axis in axes) for kind, axes in sets.items() if kind != "replicated"}
    subgroups = tuple((kind, size) for kind, size in sizes.items() if size != 1)
    if product(tiles) == 1 and (not subgroups or subgroups[0][1] == count):
        return Sharding(subgroups[0][0] if subgroups else "replicated", device_count=count, named=True)
    return Sharding("tiled", tiles, subgroups, device_count=count, named=True)


def beyond_placement(text: str, sharding: Sharding) -> list[str]:
    """What one array's sharding says besides where the pieces go, apart from metadata.

    That is a group to be sharded alike or, with a mesh, dimensions left open and axes set aside.
    """
    if not sharding.named and "shard_" not in text:
        return []
    tree = parse_value("sharding", text)
    for named in nodes_of(tree, "named_sharding"):
        if tokens_of(named, "OPEN") or nodes_of(named, "axis_set") or sharding.kind == "unreduced":
            return [repr(part) for part in nodes_of(named) if part.rule != "metadata_list"]
    fields = ((tokens_of(field)[0], field) for field in nodes_of(tree, "sharding_field"))
    return [f"{word} {ints_of(field)}" for word, field in fields if word.startswith("shard_")]


def read_domain(text: str) -> dict[str, str]:
    """The text of each sharding in `{kind="sharding", entry={...}, exit={...}}`. Commas may be left out."""
    shardings = {}
    missing = ["kind", "entry", "exit"]
    position = expect("{", text, 0)
    while missing:
        position = skip_blank(text, position)
        position = skip_blank(text, position + text.startswith(",", position))
        key = _DOMAIN_KEY.match(text, position)
        if not key or key[1] not in missing:
            raise expected(f"'{missing[0]}='", text, position)
        missing.remove(key[1])
        start = skip_blank(text, key.end())
        if key[1] == "kind":
            kind = _STRING.match(text, start)
            if not kind or unquote(kind[0], start) != "sharding":
                raise expected("'\"sharding\"'", text, start, kind.end() if kind else None)
            position = kind.end()
        else:
            _, position = _braced(read_sharding, text, start)
            shardings[key[1]] = text[start:position]
    expect_end(text, expect("}", text, position))
    return shardings
