"""What a diagnostic's file declares: its severity and traits, its check, and its fixes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Related, Severity, Span
from hlo_lsp.base.records import Record
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.verify.checked import Checked

if TYPE_CHECKING:
    from hlo_lsp.rewrite.gate import Verified

S = TypeVar("S")
K = TypeVar("K")  # A finding: any hashable value.


class Action(NamedTuple):
    """A code action. Its edits are computed only when it is chosen."""

    title: str  # Unique among the actions of one diagnostic.
    edits: "Callable[[], Verified]"  # May raise `Refused`.
    preferred: bool = False


class Joining(NamedTuple, Generic[S]):
    """How an editor is shown many subjects in a row as one."""

    kin: Callable[[S], object]  # The subjects of one run have equal kin,
    position: Callable[[S], int]  # and their positions follow each other.
    message: Callable[[tuple[S, ...]], str]


class Rule(Record, Generic[S]):
    """`S` is the type of the subject that the check hands to the fixes."""

    code: str
    severity: Severity
    check_text: Callable[[Document], list[Diagnostic[S]]] | None = None  # Runs on each keystroke.
    check_module: Callable[[Module], list[Diagnostic[S]]] | None = None  # Runs after a pause in typing.
    check_file: Callable[[Document], list[Diagnostic[S]]] | None = None  # Also after a pause, but only once.
    fixes: Callable[[Checked, Diagnostic[S]], list[Action]] | None = None
    runs: Joining[Any] | None = None  # If so, `fixes` must take a tuple of subjects too.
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
    module: Module, describe: Callable[[K], Diagnostic[S]], findings: list[K]
) -> list[Diagnostic[S]]:
    """`describe` of each finding. After an edit, it is only called for those that are new or were reworded.

    So a finding must hold all that its message depends on, except names and the text that it points at.
    """
    if not findings:
        return []
    return list(module.revisions.follow(_describe_again, (describe, findings), key=describe).values())


def _describe_again(
    task: tuple[Callable[[K], Diagnostic[S]], list[K]],
    earlier: dict[K, Diagnostic[S]] | None,
    revision: Revision,
) -> dict[K, Diagnostic[S]]:
    describe, findings = task
    known = earlier if earlier and not revision.renamed else {}
    if reworded := revision.reworded:
        outdated = [
            finding
            for finding, each in known.items()
            if each.span.anchor in reworded
            or (each.related and any(other.span.anchor in reworded for other in each.related))
        ]
        for finding in outdated:
            del known[finding]
    if list(known) == findings:
        return known
    return {finding: known.get(finding) or describe(finding) for finding in paced(findings)}
