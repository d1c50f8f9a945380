"""A document's outline, which also gives its breadcrumbs.

Editors ask for it after every edit, so in a large dump it lists only what is worth steering by.
"""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.symbols.symbol import CALLERS, Symbol, computation_symbol, instruction_symbol, module_symbol
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction

MOST_INSTRUCTIONS = 5_000
MOST_COMPUTATIONS = 10_000
_SMALL = 10  # Instructions. Such a computation is taken in at a glance.


def outline(document: Document) -> list[Symbol]:
    """Computations, under their modules if there are several."""
    computations = [c for module in document.modules for c in module.computations if _is_listed(c)]
    if len(computations) > MOST_COMPUTATIONS:
        computations = sorted(computations, key=lambda c: -len(c.instructions))[:MOST_COMPUTATIONS]
    listed = _instructions(computations)
    by_module = {
        module: [
            computation_symbol(c, _children(listed[c])) for c in paced(module.computations) if c in listed
        ]
        for module in paced(document.modules)
    }
    if len(by_module) == 1:
        return by_module[document.modules[0]]
    return [module_symbol(module, found) for module, found in by_module.items() if found or module.header]


def _children(instructions: list[Instruction]) -> list[Symbol]:
    return [instruction_symbol(i) for i in paced(instructions) if i.has_written_name] if instructions else []


def _is_listed(computation: Computation) -> bool:
    opening = computation.opening
    return not opening.inline if opening else bool(computation.instructions)


def _instructions(computations: list[Computation]) -> dict[Computation, list[Instruction]]:
    """All if they are few enough, or else the fullest kind of landmark that is."""
    if sum(len(computation.instructions) for computation in computations) <= MOST_INSTRUCTIONS:
        return {computation: computation.instructions for computation in computations}
    for opcodes in (CALLERS | {"parameter"}, CALLERS, CALLERS - {"fusion"}, {"while", "conditional"}):
        chosen = {
            computation: [i for i in paced(computation.instructions) if i.opcode in opcodes or i.is_root]
            for computation in computations
            if len(computation.instructions) > _SMALL
        }
        if sum(map(len, chosen.values())) <= MOST_INSTRUCTIONS:
            return {computation: chosen.get(computation, []) for computation in computations}
    return {computation: [] for computation in computations}
