"""Finds the device meshes whose axes a person named, in Shardy's notation and in XLA's.

#sdy.mesh<["data"=2, "model"=4]>        mesh['data'=2,'model'=4]
"""

import re
from typing import NamedTuple

_MESH = re.compile(r"mesh<?\[([^\[\]\n]{1,2000}+)\](?:,\s*+device_ids=(?:\[([0-9, ]*+)\]|(\()))?")
_AXIS = re.compile(r"""['"]([^'"\\]++)\\?['"]\s*+=\s*+([0-9]{1,9})""")
_DEVICE = re.compile(r"[0-9]{1,9}")
_GENERATED = re.compile(r"_?axis_[0-9]+")


class NamedMesh(NamedTuple):
    axes: tuple[tuple[str, int], ...]  # Each name with its size, major first.
    devices: tuple[int, ...]  # Empty if they are in order.


def named_meshes(text: str) -> list[NamedMesh]:
    """Each once. XLA's own meshes are left out: it calls their axes `axis_0` and so on, or reorders them."""
    meshes = []
    for listed, devices, reordered in dict.fromkeys(_MESH.findall(text)):
        axes = tuple((name, int(size)) for name, size in _AXIS.findall(listed))
        if not reordered and not all(_GENERATED.fullmatch(name) for name, _ in axes):
            meshes.append(NamedMesh(axes, tuple(map(int, _DEVICE.findall(devices)))))
    return list(dict.fromkeys(meshes))
