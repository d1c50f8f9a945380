"""The names of memory spaces."""

from hlo_lsp.analysis.backend import VMEM, is_for_tpu
from hlo_lsp.analysis.sizes import HOST_SPACE
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import Shape


def space_name(space: int, module: Module | None, shape: Shape | None = None) -> str:
    """Each backend gives the other numbers its own meaning, so they stay numbers."""
    if space == HOST_SPACE:
        return f"host memory S({space})"
    if space == VMEM and is_for_tpu(module, shape):
        return "VMEM"
    return f"memory space S({space})" if space else "main memory"
