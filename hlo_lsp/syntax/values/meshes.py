"""Finds the meshes whose axes a person named, and those axes in shardings, in Shardy's and XLA's notation.

#sdy.mesh<["data"=2, "model"=4]>        mesh['data'=2,'model'=4]
"""

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple

_MESH = regex(r"mesh<?\[([^\[\]\n]{1,2000}+)\](?:,\s*+device_ids=(?:\[([0-9, ]*+)\]|(\()))?")
_AXIS = regex(r"""['"]([^'"\\]++)\\?['"]\s*+=\s*+([0-9]{1,9})""")
_DEVICE = regex(r"[0-9]{1,9}")
_GENERATED = regex(r"_?axis_[0-9]+")
_DIMENSIONS = regex(r", \[((?>\{[^{}]*+\}(?>p[0-9]++)?+(?>, )?+)*+)\]")
_DIMENSION = regex(r"\{([^{}]*+)\}")
_WHOLE_AXES = regex(r"""(?>\\?['"][^'"\\]++\\?['"](?>, ?)?+)*+""")
_AXIS_NAME = regex(r"""['"]([^'"\\]++)\\?['"]""")
_WHOLE_AXIS = regex(r"(?<=[{, ])'([^']++)'(?!:)")
_BEFORE_AXIS = regex(r"\{(?>[^{},]*+,)*+\s*+'?")
_REPLICATED = regex(r"\{(?:mesh\[[^\[\]]*+\], )?replicated\}")

Axes = tuple[str, ...]
Spec = tuple[Axes | None, ...]  # The axes that cut each dimension of an array; None where they are not known.


class NamedMesh(NamedTuple):
    axes: tuple[tuple[str, int], ...]  # Each name with its size, major first.
    devices: tuple[int, ...]  # Empty if they are in order.


def spec_in(sharding: str, rank: int) -> Spec | None:
    """Of one array's sharding. A dimension that is open, or is cut by a part of an axis, is None."""
    if _REPLICATED.fullmatch(sharding):
        return ((),) * rank
    listed = _DIMENSIONS.search(sharding)
    cuts = _DIMENSION.findall(listed[1]) if listed else []
    if not listed or len(cuts) != rank:
        return None
    return tuple(tuple(_AXIS_NAME.findall(cut)) if _WHOLE_AXES.fullmatch(cut) else None for cut in cuts)


def axes_to_name(typed: str) -> list[tuple[str, int]]:
    """The unused axes of a value's last mesh, if the value stops where one of them may be named."""
    meshes = list(_MESH.finditer(typed))
    rest = typed[meshes[-1].end() :] if meshes else ""
    if not _BEFORE_AXIS.fullmatch(rest, max(rest.rfind("{"), 0)) or "metadata=" in rest:
        return []
    used = _WHOLE_AXIS.findall(rest)
    return [(name, int(size)) for name, size in _AXIS.findall(meshes[-1][1]) if name not in used]


def named_meshes(text: str) -> list[NamedMesh]:
    """Each once. XLA's own meshes are left out: it calls their axes `axis_0` and so on, or reorders them."""
    meshes = []
    for listed, devices, reordered in dict.fromkeys(_MESH.findall(text)):
        axes = tuple((name, int(size)) for name, size in _AXIS.findall(listed))
        if not reordered and not all(_GENERATED.fullmatch(name) for name, _ in axes):
            meshes.append(NamedMesh(axes, tuple(map(int, _DEVICE.findall(devices)))))
    return list(dict.fromkeys(meshes))


def cutting_specs(shardings: str) -> list[list[Axes]] | None:
    """Of one sharding or a list of them, those that name an axis. None if one has more than whole axes."""
    specs = [_DIMENSION.findall(found[1]) for found in _DIMENSIONS.finditer(shardings)]
    if "unreduced" in shardings or not all(_WHOLE_AXES.fullmatch(each) for spec in specs for each in spec):
        return None
    return [[tuple(_AXIS_NAME.findall(each)) for each in spec] for spec in specs if any(spec)]
