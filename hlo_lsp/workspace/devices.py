"""The device that a dump was compiled for, from the description that XLA writes beside it."""

import os
import re
from typing import NamedTuple

from hlo_lsp.analysis.device_table import Device, device_named
from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import dump_name

_GPU_BYTES = re.compile(r"^\s*device_memory_size: ([1-9][0-9]{0,18})\s*$", re.MULTILINE)
_GPU_NAME = re.compile(r'^device_description_str: "([^"\n]{1,80})"', re.MULTILINE)
_TPU_NAME = re.compile(r'^platform_version: "[^"\n]{0,80}?(TPU ?v?[0-9]{1,2}[a-z]?(?: lite)?)', re.MULTILINE)


class Capacity(NamedTuple):
    bytes: int
    source: str  # A device's name, a log's, or an option's.
    is_gpu: bool = False


def device_beside(path: str | None) -> Capacity | None:
    """None unless the dump's own module has a description that gives a known size."""
    name, size = _described(path)
    if size:
        return Capacity(size, name or "the GPU", is_gpu=True)
    model = device_named(name)
    return Capacity(model.memory_bytes, name, model.is_gpu) if model else None


def model_beside(path: str | None) -> Device | None:
    """None unless the dump's own module has a description that names a device in our table."""
    return device_named(_described(path)[0])


def _described(path: str | None) -> tuple[str, int | None]:
    """The device's name, and a GPU's memory. A TPU's description has no size."""
    name = dump_name(path or "")
    if not path or not name:
        return "", None
    # The description shares the dump's name up to its stage.
    stem = path[: path.rindex(name.stage)].removesuffix(".")
    gpu = _text(f"{stem}.gpu_target_config.pbtxt")
    model = _GPU_NAME.search(gpu) or _TPU_NAME.search(_text(os.path.join(stem, "topology.textproto")))
    size = _GPU_BYTES.search(gpu)
    return model[1] if model else "", int(size[1]) if size else None


def _text(path: str) -> str:
    found = next(filter(os.path.isfile, (path, path + disk.GZIP_SUFFIX)), None)
    try:
        return disk.read_text(found) if found else ""
    except Refused:
        return ""
