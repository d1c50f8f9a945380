"""A code action, whose edits are computed only when it is chosen."""

from collections.abc import Callable
from dataclasses import dataclass

from hlo_lsp.base.text import Edit


@dataclass(frozen=True, slots=True)
class Action:
    title: str  # Unique among the actions of one diagnostic.
    edits: Callable[[], list[Edit]]  # May raise `Refused`.
    preferred: bool = False
