"""Picks the instructions in which a person may have mistyped a value."""

from itertools import accumulate

from hlo_lsp.ir.nodes import Instruction, Module

_MOST_BY_HAND = 5000  # A module with more instructions is a dump, whatever its file is called.


def written_with(module: Module, attribute: str) -> list[Instruction]:
    """Those that have the attribute, unless XLA printed them."""
    counts = accumulate(len(each.instructions) for each in module.computations)
    if module.is_dump or module.wrapped or any(count > _MOST_BY_HAND for count in counts):
        return []
    return [each for each in module.instructions() if attribute in each.attributes]
