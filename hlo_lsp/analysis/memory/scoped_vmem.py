"""The VMEM that a TPU's kernel takes for its blocks and scratch while it runs. No buffer shows it."""

from hlo_lsp.analysis.memory.spaces import VMEM
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.values.backend_config import BackendConfig, integer_of


class ScopedVmem(NamedTuple):
    used: int | None  # The compiler writes it once it has generated the kernel's code.
    limit: int | None  # What the kernel asked for, as with Pallas's `vmem_limit_bytes`.


def scoped_vmem(config: BackendConfig) -> ScopedVmem:
    return ScopedVmem(_size(config, "used_scoped_memory_configs"), _size(config, "scoped_memory_configs"))


def _size(config: BackendConfig, key: str) -> int | None:
    entries = config.find(key)
    sizes = [
        integer_of(entry.get("size"))
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict) and integer_of(entry.get("memory_space")) == VMEM
    ]
    return sum(filter(None, sizes)) or None
