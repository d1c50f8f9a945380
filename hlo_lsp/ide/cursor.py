"""What is at a position."""

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import Position
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.references import references, target
from hlo_lsp.syntax.parts import with_percent
from hlo_lsp.syntax.statements import Opening


class Named(NamedTuple):
    """A name in the text, and what it names."""

    span: Span  # Without `%`.
    target: Instruction | Computation
    user: Instruction | None  # The instruction that holds the name, if it is a use.


def touches(span: Span, position: Position) -> bool:
    """A `%` in front counts, and so does the position just past the end."""
    start, end = with_percent(span).range
    return start <= position <= end


def instruction_at(document: Document, position: Position) -> Instruction | None:
    """The instruction whose text is there, or on that line."""
    statement = document.statement_at(position)
    return statement if isinstance(statement, Instruction) else None


def computation_of(document: Document, opening: Opening) -> Computation | None:
    module = document.module_at(opening.line)
    if module is None:
        return None
    named = module.names.get(opening.name)
    if named and named.opening is opening:
        return named
    return next((computation for computation in module.computations if computation.opening is opening), None)


def name_at(document: Document, position: Position) -> Named | None:
    """A definition or a use, or a parameter's name in a signature."""
    statement = document.statement_at(position)
    if isinstance(statement, Opening):
        return _in_opening(document, statement, position)
    if not isinstance(statement, Instruction):
        return None
    for reference in references(statement):
        if touches(reference.span, position) and (found := target(statement, reference)):
            return Named(reference.span, found, statement)
    name = statement.name_span
    return Named(name, statement, None) if touches(name, position) else None


def subject_at(document: Document, position: Position) -> Instruction | Computation | None:
    """What is named there, or else the instruction that is written there."""
    named = name_at(document, position)
    return named.target if named else instruction_at(document, position)


def instruction_meant(document: Document, position: Position) -> Instruction | None:
    """As `subject_at`, but on a callee's name it is the caller."""
    subject = subject_at(document, position)
    return subject if isinstance(subject, Instruction) else instruction_at(document, position)


def _in_opening(document: Document, opening: Opening, position: Position) -> Named | None:
    computation = computation_of(document, opening)
    parts = computation and computation.parts
    if not computation or not parts:
        return None
    if touches(parts.name, position):
        return Named(parts.name, computation, None)
    for written, parameter in zip(parts.parameters, computation.parameters, strict=False):
        if touches(written.name, position):
            return Named(written.name, parameter, None)
    return None
