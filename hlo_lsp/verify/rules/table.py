"""The shape rule of each opcode. Importing a family's file registers the rules that it marks `@rule`."""

from hlo_lsp.ir.opcodes import ELEMENTWISE
from hlo_lsp.syntax.shape import TOKEN, array, tuple_of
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
from hlo_lsp.verify.rules.operation import REGISTERED, U32, Rule, retyped

RULES: dict[str, Rule] = {
    **dict.fromkeys(ELEMENTWISE, elementwise.by_row),
    **REGISTERED,
    # These shapes are a formula, with nothing more to check.
    "parameter": lambda op: op.written,
    "constant": lambda op: op.written,
    "bitcast": lambda op: op.written,
    "copy": lambda op: op.shapes[0],
    "domain": lambda op: op.shapes[0],
    "opt-barrier": lambda op: op.shapes[0],
    "all-reduce-done": lambda op: op.shapes[0],
    "tuple": lambda op: tuple_of(op.shapes),
    "convert": lambda op: retyped(op.array(0), op.array_result().element_type),
    "is-finite": lambda op: retyped(elementwise.by_row(op), "pred"),
    "partition-id": lambda op: U32,
    "replica-id": lambda op: U32,
    "rng-get-and-update-state": lambda op: array("u64", [2]),
    "after-all": lambda op: TOKEN,
    "send-done": lambda op: TOKEN,
    "send": lambda op: tuple_of([op.shapes[0], U32, TOKEN]),
    "recv-done": lambda op: tuple_of([op.element(0, "the tuple of a recv"), TOKEN]),
    "copy-start": lambda op: tuple_of([op.shapes[0], op.shapes[0], U32]),
    "copy-done": lambda op: op.element(0, "the tuple of a copy-start"),
    "all-gather-done": lambda op: op.element(1, "the (input, output) tuple of all-gather-start"),
    "collective-permute-done": lambda op: op.element(
        1, "the (input, output) tuple of collective-permute-start"
    ),
}
