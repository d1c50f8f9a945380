"""The shape rule of each opcode. Importing a family's file registers the rules that it marks `@rule`."""

from hlo_lsp.ir.opcodes import ELEMENTWISE
from hlo_lsp.verify.rules import (  # noqa: F401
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
from hlo_lsp.verify.rules.operation import REGISTERED, Rule

RULES: dict[str, Rule] = {**dict.fromkeys(ELEMENTWISE, elementwise.by_row), **REGISTERED}
