"""The device that a dump was compiled for, from the description that XLA writes beside it."""

import re

from hlo_lsp.analysis.device_table import Device, device_named
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dumps import module_file

_GPU_BYTES = regex(r"^\s*device_memory_size: ([1-9][0-9]{0,18})\s*$", re.MULTILINE)
_GPU_NAME = regex(r'^device_description_str: "([^"\n]{1,80})"', re.MULTILINE)
_TPU_NAME = regex(r'^platform_version: "[^"\n]{0,80}?(TPU ?v?[0-9]{1,2}[a-z]?(?: lite)?)', re.MULTILINE)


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
    gpu = _text(path, "gpu_target_config.pbtxt")
    model = _GPU_NAME.search(gpu) or _TPU_NAME.search(_text(path, "/topology.textproto"))
    size = _GPU_BYTES.search(gpu)
    return model[1] if model else "", int(size[1]) if size else None


def _text(dump: str | None, ending: str) -> str:
    found = module_file(dump, ending)
    try:
        return disk.read_text(found) if found else ""
    except Refused:
        return ""
