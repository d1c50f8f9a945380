"""Keeps a hover from waiting for an analysis that visits the whole of a large program."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from hlo_lsp.analysis.program import program_of
from hlo_lsp.ir.nodes import Module

S = TypeVar("S", covariant=True)
T = TypeVar("T")

_FEW_STEPS = 3_000
_FEW_LINES = 20_000


class _Remembering(Protocol[S]):
    """A module or a program."""

    def derived(self, analysis: Callable[[S], T]) -> T: ...
    def ready(self, analysis: Callable[[S], T]) -> T | None: ...


class Pending:
    """What one hover went without. The same hover with `waits` set works all of that out."""

    def __init__(self, waits: bool = False) -> None:
        self.waits = waits
        self.subjects: list[str] = []  # As users are told them.

    def fit(self, module: Module) -> None:
        """In a small module everything is quick, so its hovers are always complete."""
        if module.end_line - module.first_line < _FEW_LINES:
            program = program_of(module)
            self.waits |= not program or program.calls.length < _FEW_STEPS

    def allows(self, subject: str) -> bool:
        """Whether that may be worked out now. If not, it is noted."""
        if not self.waits:
            self.subjects.append(subject)
        return self.waits

    def get(self, subject: str, owner: _Remembering[S], analysis: Callable[[S], T]) -> T | None:
        found = owner.ready(analysis)
        return owner.derived(analysis) if found is None and self.allows(subject) else found
