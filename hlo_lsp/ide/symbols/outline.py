"""A document's outline, which also gives its breadcrumbs.

Editors ask for it after every edit, so in a large dump it lists only the landmarks.
"""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.symbols.symbol import Symbol, computation_symbol, instruction_symbol, module_symbol
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

MOST_INSTRUCTIONS = 5_000
MOST_COMPUTATIONS = 10_000
_SMALL = 10  # Instructions. A computation this short needs no landmarks.
_CALLERS, _CONTROL_FLOW = opcodes_with(Trait.PASSES_OPERANDS), opcodes_with(Trait.CONTROL_FLOW)
_LANDMARKS = (_CALLERS | {"parameter"}, _CALLERS, _CONTROL_FLOW, opcodes_with(Trait.BRANCHES))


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
    """All the instructions if they are few enough, or else the largest set of landmarks that is."""
    if sum(len(computation.instructions) for computation in computations) <= MOST_INSTRUCTIONS:
        return {computation: computation.instructions for computation in computations}
    for opcodes in _LANDMARKS:
        chosen = {
            computation: [i for i in paced(computation.instructions) if i.opcode in opcodes or i.is_root]
            for computation in computations
            if len(computation.instructions) > _SMALL
        }
        if sum(map(len, chosen.values())) <= MOST_INSTRUCTIONS:
            return {computation: chosen.get(computation, []) for computation in computations}
    return {computation: [] for computation in computations}
