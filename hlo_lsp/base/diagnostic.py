"""What every layer reports. The codes are listed in `ide/diagnostics/registry.py`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from hlo_lsp.base.text import Position, Range

if TYPE_CHECKING:  # Before Python 3.13, only a type checker knows a type variable's default.
    import typing_extensions

    S_co = typing_extensions.TypeVar("S_co", covariant=True, default=object)
else:
    S_co = TypeVar("S_co", covariant=True)


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


# The verifier must know which of its findings XLA accepts. All its other codes are errors.
_ACCEPTED = {
    "mixed-precision": Severity.WARNING,
    "legacy-syntax": Severity.WARNING,
    "newer-syntax": Severity.WARNING,
    "elided-constant": Severity.INFORMATION,
}


def verifier_severity(code: str) -> Severity:
    return _ACCEPTED.get(code, Severity.ERROR)


class Anchor(Protocol):
    """Some text and where it starts: a statement."""

    text: str
    column: int

    @property
    def line(self) -> int: ...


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
        anchor, first, end = self
        text, line, column = anchor.text, anchor.line, anchor.column
        if 0 <= first <= end <= len(text) and text.find("\n", 0, end) < 0 and text.find("\r", 0, end) < 0:
            return Range(Position(line, column + first), Position(line, column + end))
        start = Position(line, column).after(text[:first])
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
class Diagnostic(Generic[S_co]):
    """Messages are plain text and hold no line numbers, which an edit would outdate."""

    code: str
    span: Span
    message: str
    related: tuple[Related, ...] = ()
    replacements: tuple[Replacement, ...] = ()
    subject: S_co | None = None  # What a computed fix needs to know.
    last: Span | None = None  # Where the range ends, if in a later statement.
    level: Severity | None = None  # Only the parser and the verifier may leave it out.

    @property
    def severity(self) -> Severity:
        return self.level or verifier_severity(self.code)

    @property
    def range(self) -> Range:
        first = self.span.range
        return Range(first.start, self.last.range.end) if self.last else first
