"""A quick proof that a module has no dead code, which spares most hand-written ones the solver."""

from hlo_lsp.analysis.liveness.flow import ROUTING
from hlo_lsp.ir.nodes import Module


def may_have_dead_code(module: Module) -> bool:
    """False if all has a user or a caller, and no tuple but the entry's result could lose an element.

    Users and callers come later in the text, so following them always ends at the entry's root.
    """
    entry = module.entry
    for computation in module.computations:
        if not computation.callers and computation is not entry:
            return True
        for each in computation.instructions:
            is_root = each is computation.root
            if not each.users and not is_root:
                return True
            is_divisible = each.kind in ROUTING and each.shape is not None and each.shape.is_tuple
            if is_divisible and not (is_root and computation is entry):
                return True
    return False
