"""What every layer reports. The codes are listed in `ide/diagnostics/registry.py`."""

from collections.abc import Callable
from enum import StrEnum
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Final, Generic, Protocol, TypeVar

from hlo_lsp.base.text import Position, Range
from hlo_lsp.base.tuples import NamedTuple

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


_ERROR = Severity.ERROR  # Looking up a member of an enum is slow.
# The verifier must know which of its findings XLA accepts. All its other codes are errors.
_ACCEPTED = {
    "mixed-precision": Severity.WARNING,
    "legacy-syntax": Severity.WARNING,
    "newer-syntax": Severity.WARNING,
    "elided-constant": Severity.INFORMATION,
}


def verifier_severity(code: str) -> Severity:
    return _ACCEPTED.get(code, _ERROR)


class Anchor(Protocol):
    """Some text and where it starts: a statement."""

    text: str
    column: int

    @property
    def line(self) -> int: ...


A = TypeVar("A", bound=Anchor)
D = TypeVar("D")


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


_FIELDS = ("code", "span", "message", "related", "replacements", "subject", "last", "level")
_values_of = attrgetter(*_FIELDS)


class Diagnostic(Generic[S_co]):
    """Messages are plain text and hold no line numbers, which an edit would outdate."""

    __slots__ = _FIELDS

    def __init__(
        self,
        code: str,
        span: Span,
        message: str,
        related: tuple[Related, ...] = (),
        replacements: tuple[Replacement, ...] = (),
        subject: S_co | None = None,
        last: Span | None = None,
        level: Severity | None = None,
    ) -> None:
        self.code: Final = code
        self.span: Final = span
        self.message: Final = message
        self.related: Final = related
        self.replacements: Final = replacements
        self.subject = subject  # What a computed fix needs to know.
        self.last: Final = last  # Where the range ends, if in a later statement.
        self.level: Final = level  # Only the parser and the verifier may leave it out.

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _values_of(self) == _values_of(other)

    def __hash__(self) -> int:
        return hash(_values_of(self))

    def __repr__(self) -> str:
        return f"<{self.code}: {self.message}>"

    @property
    def anchor(self) -> Anchor:
        return self.span.anchor

    @property
    def severity(self) -> Severity:
        return self.level or verifier_severity(self.code)

    @property
    def range(self) -> Range:
        first = self.span.range
        return Range(first.start, self.last.range.end) if self.last else first

    def may_reach(self, line: int) -> bool:
        """False if it surely ends above the line. This words nothing."""
        end = self.last.anchor if self.last else self.anchor
        return end.line + end.text.count("\n") + end.text.count("\r") >= line

    def changed(self, **fields: Any) -> "Diagnostic[S_co]":
        return Diagnostic(**dict(zip(_FIELDS, _values_of(self.worded()), strict=True)) | fields)

    def worded(self) -> "Diagnostic[S_co]":
        """One that can still be read after an edit of its document. See `Unworded`."""
        return self

    def __lt__(self, other: "Diagnostic") -> bool:
        """Orders those of one statement."""
        return self.span.start < other.span.start


def _when_read(field: str) -> Any:
    return property(lambda unworded: getattr(unworded.worded(), field))


class Unworded(Diagnostic, Generic[D]):
    """Its code, severity and statement are known. The rest is worked out if anything reads it.

    A file may have a mistake on every line, of which only the first thousand are shown. The wording
    reads the graph, so it must come before any edit that the diagnostic does not outlive.
    """

    __slots__ = ("_detail", "_word", "_worded", "anchor")
    span = _when_read("span")  # type: ignore[misc]
    message = _when_read("message")  # type: ignore[misc]
    related = _when_read("related")  # type: ignore[misc]
    replacements = _when_read("replacements")  # type: ignore[misc]
    subject = _when_read("subject")

    def __init__(
        self, code: str, level: Severity | None, anchor: A, word: Callable[[A, D], Diagnostic], detail: D
    ) -> None:
        self.code, self.level, self.anchor, self.last = code, level, anchor, None  # type: ignore[misc]
        self._word: Callable[[Any, D], Diagnostic] = word
        self._detail = detail
        self._worded: Diagnostic | None = None

    def worded(self) -> Diagnostic:
        self._worded = self._worded or self._word(self.anchor, self._detail)
        return self._worded
