"""The summary's answer to what should be changed first. Each lead only restates a row of a report."""

from collections.abc import Iterable

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.reports.blocks import Sentence, paragraph
from hlo_lsp.reports.render.page import page_blocks
from hlo_lsp.reports.source import PythonLine, python_text

WORTH_SAYING = 0.02  # Of the peak, or of a step.


class Lead(NamedTuple):
    stake: float  # Bytes or microseconds.
    basis: str  # What the stake is, as in "saved, by our estimate".
    sentence: Sentence


def ranked(leads: Iterable[Lead], whole: float) -> list[Lead]:
    """Those that are worth saying, with the most at stake first."""
    return sorted((each for each in leads if each.stake > WORTH_SAYING * whole), key=lambda each: -each.stake)


def leads_part(leads: Iterable[Lead]) -> object:
    return [(stake, basis, page_blocks([paragraph([sentence])])) for stake, basis, sentence in leads]


def is_same_line(one: PythonLine | None, other: PythonLine | None) -> bool:
    return bool(one and other and (one.file, one.line) == (other.file, other.line))


def from_line(python: PythonLine | None) -> str:
    return f" from {python_text(python)}" if python else ""
