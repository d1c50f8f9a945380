"""What a diagnostic's file declares: its severity and traits, its check, and its fixes."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Related, Severity, Span
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.gate import Verified
from hlo_lsp.verify.checked import Checked

S = TypeVar("S")
K = TypeVar("K", bound=Hashable)


class Action(NamedTuple):
    """A code action. Its edits are computed only when it is chosen."""

    title: str  # Unique among the actions of one diagnostic.
    edits: Callable[[], Verified]  # May raise `Refused`.
    preferred: bool = False


class Runs(NamedTuple, Generic[S]):
    """How an editor is shown many subjects in a row as one."""

    is_next: Callable[[S, S], bool]
    message: Callable[[tuple[S, ...]], str]


@dataclass(frozen=True)
class Rule(Generic[S]):
    """`S` is the type of the subject that the check hands to the fixes."""

    code: str
    severity: Severity
    check_text: Callable[[Document], list[Diagnostic[S]]] | None = None  # Runs on each keystroke.
    check_module: Callable[[Module], list[Diagnostic[S]]] | None = None  # Runs after a pause in typing.
    may_apply: Callable[[Module], bool] = bool  # A quick test that spares a small module `check_module`.
    fixes: Callable[[Checked, Diagnostic[S]], list[Action]] | None = None
    runs: Runs[Any] | None = None  # If so, `fixes` must take a tuple of subjects too.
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


def described(
    module: Module, describe: Callable[[K], Diagnostic[S]], findings: Iterable[K]
) -> list[Diagnostic[S]]:
    """`describe` of each finding, unless that is known from before an edit that left its text alone."""
    known: dict[K, Diagnostic[S]] | None
    known, revision = module.revisions.since(describe)
    if not known or revision.renamed or revision.regrouped:
        known = {}
    elif revision.reworded:
        known = {
            finding: each
            for finding, each in known.items()
            if each.anchor not in revision.reworded
            and not (each.related and any(other.span.anchor in revision.reworded for other in each.related))
        }
    made = {finding: known.get(finding) or describe(finding) for finding in paced(list(findings))}
    module.revisions.keep(describe, made)
    return list(made.values())
