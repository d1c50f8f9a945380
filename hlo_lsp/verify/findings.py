"""Builds the diagnostics of the shape rules, and the phrases that they share."""

from typing import TypeVar

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement, Severity, Span
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.shape import Index, Shape
from hlo_lsp.syntax.shape_spans import shape_span
from hlo_lsp.verify.compatibility import brief

S = TypeVar("S")


class Proposal(NamedTuple):
    """The subject of a mismatch that would go away if `instruction` had `shape` everywhere."""

    instruction: Instruction
    shape: Shape


class Invalid(Exception):
    """Ends a rule at the first thing that is wrong."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


def finding(
    code: str,
    span: Span,
    message: str,
    related: tuple[Related, ...] = (),
    replacements: tuple[Replacement, ...] = (),
    subject: S | None = None,
    level: Severity | None = None,
) -> Diagnostic[S]:
    """Messages are put together from phrases, any of which may come first and so need a capital."""
    labels = tuple(Related(place, _sentence(label)) for place, label in related)
    return Diagnostic(code, span, _sentence(message), labels, replacements, subject, level=level)


def bad_structure(span: Span, message: str, *related: Related) -> list[Diagnostic]:
    return [finding("invalid-structure", span, message, related)]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def mismatch(span: Span, message: str, *related: Related, subject: Proposal | None = None) -> Invalid:
    return Invalid(finding("shape-mismatch", span, message, related, subject=subject))


def quoted(instruction: Instruction) -> str:
    return f"the nested {instruction.opcode}" if instruction.anonymous else f"'{instruction.name}'"


def callee_name(callee: Computation) -> str:
    named = callee.opening and not callee.opening.inline
    return f"'{callee.name}'" if named else "the called computation"


def defined(instruction: Instruction, index: Index = ()) -> Related:
    """Points at an instruction's shape, or at the part of it at `index`."""
    shape = instruction.shape and instruction.shape.at(index)
    subject = f"this part of {quoted(instruction)}" if index else quoted(instruction)
    return Related(shape_span(instruction, index), f"{subject} is {brief(shape)}" if shape else subject)
