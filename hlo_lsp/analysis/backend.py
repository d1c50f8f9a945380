"""Which backend a module was compiled for, where its text shows that."""

from hlo_lsp.ir.attributes import entry_layout
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import Shape

VMEM = 1  # On a TPU. A GPU uses this number for other memory.


def is_for_tpu(module: Module | None, shape: Shape | None = None) -> bool:
    """Only a TPU tiles its layouts. This looks at `shape`, and at the program's result."""
    layout, root = module and entry_layout(module), module and module.entry and module.entry.root
    shapes = (shape, layout.result if layout else None, root.shape if root else None)
    return any(leaf.layout and leaf.layout.tiles for each in shapes if each for _, leaf in each.leaves())
