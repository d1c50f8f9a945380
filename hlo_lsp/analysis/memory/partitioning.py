"""Whether a module's shapes are those of one device, or of the whole array before it is split."""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import partition_count, sharding
from hlo_lsp.ir.nodes import Module


def is_partitioned(module: Module) -> bool:
    """The partitioner runs before scheduling, and adds `_spmd` to the name of the entry."""
    return module.scheduled or (module.entry is not None and "_spmd" in module.entry.name)


def is_unpartitioned(module: Module) -> bool:
    """Whether it is for several devices, and has yet to be split."""
    if module.entry is None or is_partitioned(module):
        return False
    if partition_count(module) > 1:
        return True
    return any(
        element.kind == "tiled" and element.device_count > 1
        for instruction in paced(module.entry.instructions)
        if (shardings := sharding(instruction))
        for element in shardings.elements
    )
