"""The device that a dump was compiled for, from the description that XLA writes beside it."""

import os
import re
from typing import NamedTuple

from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import dump_name

_GPU_BYTES = re.compile(r"^\s*device_memory_size: ([1-9][0-9]{0,18})\s*$", re.MULTILINE)
_GPU_NAME = re.compile(r'^device_description_str: "([^"\n]{1,80})"', re.MULTILINE)
_TPU_NAME = re.compile(r'^platform_version: "[^"\n]{0,80}?(TPU ?v?[0-9][a-z]?(?: lite)?)', re.MULTILINE)
# A TPU's description has no size. These are GiB of HBM for one JAX device.
_TPU_GIB = {
    "TPU v2": 8,
    "TPU v3": 16,
    "TPU v4": 32,
    "TPU v4 lite": 8,
    "TPU v5 lite": 15.75,  # What its compiler calls available.
    "TPU v5e": 15.75,
    "TPU v5": 95.74,
    "TPU v5p": 95.74,
    "TPU v6 lite": 32,
    "TPU v6e": 32,
    "TPU7x": 96,
}


class Capacity(NamedTuple):
    bytes: int
    source: str  # A device's name, a log's, or an option's.
    is_gpu: bool = False


def device_beside(path: str | None) -> Capacity | None:
    """None unless the dump's own module has a description that gives a known size."""
    name = dump_name(path or "")
    if not path or not name:
        return None
    # The description shares the dump's name up to its stage.
    stem = path[: path.rindex(name.stage)].removesuffix(".")
    gpu = _text(f"{stem}.gpu_target_config.pbtxt")
    if size := _GPU_BYTES.search(gpu):
        model = _GPU_NAME.search(gpu)
        return Capacity(int(size[1]), model[1] if model else "the GPU", is_gpu=True)
    tpu = _TPU_NAME.search(_text(os.path.join(stem, "topology.textproto")))
    return Capacity(int(_TPU_GIB[tpu[1]] * 2**30), tpu[1]) if tpu and tpu[1] in _TPU_GIB else None


def _text(path: str) -> str:
    found = next(filter(os.path.isfile, (path, path + disk.GZIP_SUFFIX)), None)
    try:
        return disk.read_text(found) if found else ""
    except Refused:
        return ""
