"""What every layer reports. The codes are listed in `ide/diagnostics/registry.py`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Final, Generic, NamedTuple, Protocol, TypeVar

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


@dataclass(slots=True, unsafe_hash=True)  # A frozen one is slow to make, so `Final` stands in.
class Diagnostic(Generic[S_co]):
    """Messages are plain text and hold no line numbers, which an edit would outdate."""

    code: Final[str]
    span: Final[Span]
    message: Final[str]
    related: Final[tuple[Related, ...]] = ()
    replacements: Final[tuple[Replacement, ...]] = ()
    subject: S_co | None = None  # What a computed fix needs to know.
    last: Final[Span | None] = None  # Where the range ends, if in a later statement.
    level: Final[Severity | None] = None  # Only the parser and the verifier may leave it out.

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
        return replace(self.worded(), **fields)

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
