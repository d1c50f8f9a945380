"""Where an instruction's text names other instructions and computations."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, COMMENT, CONTROL_ATTRIBUTE, NAMES, holds_inline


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
        role, text = key.text, value.text
        if role == CONTROL_ATTRIBUTE or (role in CALLEE_ATTRIBUTES and not _is_inline(role, text)):
            for match in NAMES.finditer(COMMENT.sub(lambda comment: " " * len(comment[0]), text)):
                yield Reference(
                    Span(value.anchor, value.start + match.start(), value.start + match.end()), match[0], role
                )


def _is_inline(attribute: str, text: str) -> bool:
    """A name in braces, `to_apply={f}`, only starts as an inline computation does."""
    return holds_inline(attribute, text) and "=" in COMMENT.sub("", text)


def target(instruction: Instruction, reference: Reference) -> Instruction | Computation | None:
    """What bears the name, even if it is defined too late for XLA."""
    computation = instruction.computation
    if reference.names_computation:
        return computation.module.names.get(reference.name)
    return computation.names.get(reference.name)
