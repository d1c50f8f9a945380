"""What every layer reports, and the table of codes."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from hlo_lsp.base.text import Position, Range


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


SEVERITIES = {
    "syntax": Severity.ERROR,
    "undefined-name": Severity.ERROR,
    "duplicate-name": Severity.ERROR,
    "shape-mismatch": Severity.ERROR,
    "invalid-attribute": Severity.ERROR,
    "invalid-structure": Severity.ERROR,
    "not-hlo": Severity.ERROR,
    "too-large": Severity.ERROR,
    "mixed-precision": Severity.WARNING,
    "legacy-syntax": Severity.WARNING,
    "newer-syntax": Severity.WARNING,
    "dead-element": Severity.WARNING,
    "interference": Severity.WARNING,
    "unused-donation": Severity.INFORMATION,
    "elided-constant": Severity.INFORMATION,
    "wrapped-text": Severity.INFORMATION,
    "dead-instruction": Severity.HINT,
    "dead-computation": Severity.HINT,
    "unused-parameter": Severity.HINT,
}
UNNECESSARY = frozenset({"dead-instruction", "dead-computation", "unused-parameter"})


class Anchor(Protocol):
    """Some text and where it starts: a statement."""

    text: str
    line: int
    column: int


class Span(NamedTuple):
    """Offsets in a statement's text, so it stays right while edits move the statement."""

    anchor: Anchor
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.anchor.text[self.start : self.end]

    @property
    def range(self) -> Range:
        anchor = self.anchor
        start = Position(anchor.line, anchor.column).after(anchor.text[: self.start])
        return Range(start, start.after(self.text))


class Related(NamedTuple):
    span: Span
    message: str


class Replacement(NamedTuple):
    """A quick fix that is known when its diagnostic is made."""

    title: str
    span: Span
    text: str
    is_guess: bool = False  # It may change what is computed, so an editor must not pick it unasked.


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """Messages are plain text and hold no line numbers, which an edit would outdate."""

    code: str
    span: Span
    message: str
    related: tuple[Related, ...] = ()
    replacements: tuple[Replacement, ...] = ()
    subject: object = None  # What a computed fix needs to know, in a type of the code's own.
    last: Span | None = None  # Where the range ends, if in a later statement.
    level: Severity | None = None  # If not the code's usual severity.

    @property
    def severity(self) -> Severity:
        return self.level or SEVERITIES[self.code]

    @property
    def range(self) -> Range:
        first = self.span.range
        return Range(first.start, self.last.range.end) if self.last else first
