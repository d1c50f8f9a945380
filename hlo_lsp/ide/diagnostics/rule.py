"""What a diagnostic's file declares: its severity and traits, its check, and its fixes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from hlo_lsp.base.diagnostic import Diagnostic, Related, Severity, Span
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.gate import Verified
from hlo_lsp.verify.checked import Checked

S = TypeVar("S")


class Action(NamedTuple):
    """A code action. Its edits are computed only when it is chosen."""

    title: str  # Unique among the actions of one diagnostic.
    edits: Callable[[], Verified]  # May raise `Refused`.
    preferred: bool = False


@dataclass(frozen=True)
class Rule(Generic[S]):
    """`S` is the type of the subject that the check hands to the fixes."""

    code: str
    severity: Severity
    check_text: Callable[[Document], list[Diagnostic[S]]] | None = None  # Runs on each keystroke.
    check_module: Callable[[Module], list[Diagnostic[S]]] | None = None  # Runs after a pause in typing.
    fixes: Callable[[Checked, Diagnostic[S]], list[Action]] | None = None
    in_scheduled_dump: str | None = None  # Its severity there, or "off": the compiler has had its last word.
    is_dead_code: bool = False  # Fix-all removes its subject.
    is_greyed_out: bool = False

    def diagnostic(
        self,
        span: Span,
        message: str,
        subject: S | None = None,
        related: tuple[Related, ...] = (),
        last: Span | None = None,
    ) -> Diagnostic[S]:
        return Diagnostic(self.code, span, message, related, (), subject, last, self.severity)
