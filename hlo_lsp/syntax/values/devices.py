"""Readers of the ways to name devices: iota arrays, meshes and replica groups."""

import re
from collections.abc import Iterable
from itertools import pairwise

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.lalr import Tree
from hlo_lsp.syntax.values.basics import read_integer_lists
from hlo_lsp.syntax.values.grammar import (
    Extent,
    Malformed,
    extent_of,
    ints_of,
    nodes_of,
    parse_value,
    plain_ints,
    skip_blank,
    tokens_of,
    unquote,
)

COUNTS = r"[0-9]{1,18}+(?>,[0-9]{1,18}+)*+"
IOTA = rf"\[(?P<reshape>{COUNTS})\](?:T\((?P<order>{COUNTS})\))?"
_IOTA_GROUPS = regex(rf"\[(?P<sizes>{COUNTS})\]<={IOTA}")
_AXIS, _SIZE = r"'[a-z_][a-z_0-9]*+'", r"[1-9][0-9]{0,8}+"
_MESH_GROUPS = regex(rf"mesh\[({_AXIS}={_SIZE}(?>,{_AXIS}={_SIZE})*+)\] \{{({_AXIS}(?>,{_AXIS})*+)\}}")


class Iota(NamedTuple):
    """`[2,4]T(1,0)`: the numbers from 0, reshaped and then transposed."""

    sizes: tuple[int, ...]
    order: tuple[int, ...]


class Mesh(NamedTuple):
    axes: dict[str, int]
    device: int | None = None  # Of a maximal mesh, which has no axes.


class Axis(NamedTuple):
    """A mesh axis, or with `'x':(before)size` a factor of one."""

    number: int
    before: int
    size: int
    whole: bool
    extent: Extent


class ReplicaGroups(NamedTuple):
    listed: tuple[tuple[int, ...], ...] | None  # None for the iota and mesh forms, which can be huge.
    group_count: int
    group_size: int  # That of the first group; 0 for `{}`, which means one group of all.


NO_GROUPS = ReplicaGroups((), 0, 0)


def product(sizes: Iterable[int]) -> int:
    """It stops growing past 64 bits, where the true product of a long list would take minutes."""
    result = 1
    for size in sizes:
        result = max(-(2**64), min(result * size, 2**64))
    return result


def checked_iota(sizes: tuple[int, ...], order: tuple[int, ...], extent: Extent) -> Iota:
    if len(sizes) == 1:
        if order:
            raise Malformed("an iota of one dimension takes no 'T(...)'", extent)
        return Iota(sizes, (0,))
    if len(order) != len(sizes) or not all(0 <= number < len(sizes) for number in order):
        example = ",".join(map(str, reversed(range(len(sizes)))))
        message = (
            f"an iota of {len(sizes)} dimensions needs their order after it, such as T({shortened(example)})"
        )
        raise Malformed(message, extent)
    return Iota(sizes, order)


def check_size(iota: Iota, count: int, what: str, extent: Extent) -> None:
    """`what` says what needs `count` devices."""
    if product(iota.sizes) != count:
        message = f"{what} {amount(count)} devices, but the iota counts {amount(product(iota.sizes))}"
        raise Malformed(message, extent)


def amount(count: int) -> str:
    return str(count) if abs(count) < 2**64 else "too many"


def matched_iota(match: re.Match[str]) -> Iota:
    extent = (match.start("reshape") - 1, max(match.end("reshape"), match.end("order")) + 1)
    return checked_iota(plain_ints(match["reshape"]), plain_ints(match["order"] or ""), extent)


def iota_of(node: Tree) -> Iota:
    sizes, *order = map(ints_of, nodes_of(node))
    return checked_iota(sizes, order[0] if order else (), extent_of(node))


def mesh_of(node: Tree) -> Mesh:
    axes: dict[str, int] = {}
    for axis in nodes_of(node, "mesh_axis"):
        name = unquote(tokens_of(axis)[0])
        if name in axes:
            raise Malformed(f"the mesh has two axes named '{shortened(name)}'", extent_of(axis))
        [axes[name]] = ints_of(axis)
    if not axes:
        return Mesh(axes, next(iter(ints_of(node)), None))
    for iota in nodes_of(node, "iota"):
        check_size(iota_of(iota), product(axes.values()), "the mesh has", extent_of(iota))
    for listed in nodes_of(node, "devices"):
        devices, count = ints_of(listed), product(axes.values())
        if len(devices) != count or sorted(devices) != list(range(count)):
            raise Malformed("'device_ids' must list each device of the mesh once, from 0", extent_of(listed))
        if devices == tuple(range(count)):
            raise Malformed("leave out 'device_ids' when they are in order", extent_of(listed))
    return Mesh(axes)


def axes_of(node: Tree, mesh: Mesh, may_be_open: bool = False) -> list[Axis]:
    written = nodes_of(node)
    if may_be_open and written and tokens_of(written[-1], "OPEN"):
        written.pop()
    numbers = {str(number): number for number in range(len(mesh.axes))}
    numbers |= {name: number for number, name in enumerate(mesh.axes)}
    sizes = list(mesh.axes.values())
    axes = []
    for axis in written:
        token, extent = tokens_of(axis)[0], extent_of(axis)
        if token.type == "OPEN":
            raise Malformed("'?' can only end the axes of a dimension", extent)
        number = numbers.get(unquote(token))
        if number is None:
            choices = (f"'{name}'" for name in mesh.axes)
            raise Malformed(f"the mesh has no axis {shortened(token)}", extent_of(token), choices)
        factor = ints_of(axis)
        before, size = factor or (1, sizes[number])
        if factor and (before < 1 or not 1 < size < sizes[number] or sizes[number] % (before * size)):
            message = f"({before}){size} is not a proper factor of this axis, whose size is {sizes[number]}"
            raise Malformed(message, extent)
        axes.append(Axis(number, before, size, not factor, extent))
    for first, second in pairwise(axes):
        if first.number == second.number and not first.whole and first.before * first.size == second.before:
            raise Malformed("write adjacent factors of an axis as one", (first.extent[0], second.extent[1]))
    return axes


def check_disjoint(axes: list[Axis]) -> None:
    for first, second in pairwise(sorted(axes)):
        if first.number == second.number and (
            first.whole or second.whole or second.before % (first.before * first.size)
        ):
            raise Malformed("this axis, or a part of it, is used twice", max(first.extent, second.extent))


def read_replica_groups(text: str) -> ReplicaGroups:
    if text.startswith("{", skip_blank(text, 0)):
        listed = read_integer_lists(text)
        return ReplicaGroups(listed, len(listed), len(listed[0]) if listed else 0)
    if match := _IOTA_GROUPS.fullmatch(text):
        return _iota_groups(plain_ints(match["sizes"]), matched_iota(match), len(text))
    if (match := _MESH_GROUPS.fullmatch(text)) and (groups := _plain_mesh_groups(*match.groups())):
        return groups
    first, second = nodes_of(parse_value("replica_groups", text))
    if first.rule == "sizes":
        return _iota_groups(ints_of(first), iota_of(second), len(text))
    mesh = mesh_of(first)
    axes = axes_of(second, mesh)
    check_disjoint(axes)
    if mesh.device is not None:
        return ReplicaGroups(((mesh.device,),), 1, 1)
    size = product(axis.size for axis in axes)
    return ReplicaGroups(None, product(mesh.axes.values()) // size if size else 0, size)


def plain_iota_of_groups(text: str) -> Iota | None:
    """Of well-formed groups such as `[2,4]<=[8]` or `mesh['x'=2,'y'=4] {'y'}`, which need no grammar."""
    if match := _IOTA_GROUPS.fullmatch(text):
        return matched_iota(match)
    if not (match := _MESH_GROUPS.fullmatch(text)):
        return None
    axes = [axis.split("=") for axis in match[1].split(",")]
    numbers = {name: number for number, (name, _) in enumerate(axes)}
    # The axes that a group runs along move fastest. A name that is no axis's needs the grammar.
    chosen = [numbers.pop(name, -1) for name in match[2].split(",")]
    return None if -1 in chosen else Iota(tuple(int(size) for _, size in axes), (*numbers.values(), *chosen))


def _plain_mesh_groups(mesh: str, chosen: str) -> ReplicaGroups | None:
    """None if anything is amiss, which the grammar will then put into words."""
    axes, names = [axis.split("=") for axis in mesh.split(",")], chosen.split(",")
    sizes = {name: int(size) for name, size in axes}
    if len(sizes) < len(axes) or len(sizes.keys() & names) < len(names):
        return None
    size = product(sizes[name] for name in names)
    return ReplicaGroups(None, product(sizes.values()) // size, size)


def _iota_groups(sizes: tuple[int, ...], iota: Iota, length: int) -> ReplicaGroups:
    if len(sizes) != 2:
        raise Malformed("expected two numbers before '<=': how many groups, and their size", (0, length))
    check_size(iota, product(sizes), f"{sizes[0]} groups of {sizes[1]} need", (0, length))
    return ReplicaGroups(None, *sizes)
