"""Whether a module's shapes are those of one device, or of the whole array before it is split."""

from hlo_lsp.cancellation import paced
from hlo_lsp.ir.attributes import partition_count
from hlo_lsp.ir.nodes import Module


def is_unpartitioned(module: Module) -> bool:
    """The partitioner runs before scheduling, and adds `_spmd` to the name of the entry."""
    if module.scheduled or module.entry is None or "_spmd" in module.entry.name:
        return False
    if partition_count(module) > 1:
        return True
    return any(
        "devices=" in instruction.attributes.get("sharding", "")
        for instruction in paced(module.entry.instructions)
    )
