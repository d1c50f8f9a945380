"""Where an instruction's text names other instructions and computations."""

from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES
from hlo_lsp.syntax.values.names import name_spans


class Reference(NamedTuple):
    span: Span  # Without `%`.
    name: str  # The span's text, or the made-up name of a nested instruction.
    role: str  # "operand", or the attribute that holds it.

    @property
    def names_computation(self) -> bool:
        return self.role in CALLEE_ATTRIBUTES


def references(instruction: Instruction) -> Iterator[Reference]:
    """In the order of the text. An inline computation is no reference."""
    parts = instruction.parts
    for operand, name in zip(parts.operands, instruction.operand_names, strict=False):
        yield Reference(operand.name, name, "operand")
    for key, value in parts.attributes if instruction.attributes.refers else ():
        yield from (Reference(span, span.text, key.text) for span in name_spans(key.text, value))


def target(instruction: Instruction, reference: Reference) -> Instruction | Computation | None:
    """What bears the name, even if it is defined too late for XLA."""
    computation = instruction.computation
    if reference.names_computation:
        return computation.module.names.get(reference.name)
    return computation.names.get(reference.name)
