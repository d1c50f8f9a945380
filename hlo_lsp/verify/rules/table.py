"""The shape rule of each opcode, one file an operation family."""

from hlo_lsp.verify.rules import (
    arrays,
    asynchronous,
    calls,
    collectives,
    convolution,
    custom_call,
    dots,
    elementwise,
    indexing,
    numerics,
    reductions,
    transfers,
    tuples,
)
from hlo_lsp.verify.rules.operation import Rule

RULES: dict[str, Rule] = {
    **arrays.RULES,
    **asynchronous.RULES,
    **calls.RULES,
    **collectives.RULES,
    **convolution.RULES,
    **custom_call.RULES,
    **dots.RULES,
    **elementwise.RULES,
    **indexing.RULES,
    **numerics.RULES,
    **reductions.RULES,
    **transfers.RULES,
    **tuples.RULES,
}
