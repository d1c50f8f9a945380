"""Positions that an edit can move without visiting every instruction below it.

An instruction counts its position from the start of a run of up to 256. A new line renumbers its own run,
and then only the later runs themselves.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hlo_lsp.base.cancellation import checkpoint

if TYPE_CHECKING:
    from hlo_lsp.ir.nodes import Instruction

_LONGEST_RUN = 256  # Python shares the numbers up to here, so a rank takes no memory.


class Run:
    __slots__ = ("length", "start")

    def __init__(self, start: int, length: int) -> None:
        self.start = start
        self.length = length


_FIRST = Run(0, 0)  # It never moves, so all computations share it.


def in_runs(
    instructions: Sequence["Instruction"], start: int, end: int
) -> Iterator[tuple[Run, Sequence["Instruction"]]]:
    """New runs for those positions, each with its instructions."""
    for first in range(start, end, _LONGEST_RUN):
        checkpoint()
        members = instructions[first : min(first + _LONGEST_RUN, end)]
        yield Run(first, len(members)) if first else _FIRST, members


def renumber(instructions: Sequence["Instruction"], start: int, end: int) -> None:
    """After those from `start` to `end` have taken the place of any number of others."""
    start = instructions[start - 1].run.start if start else 0
    cut = instructions[end].run if end < len(instructions) else None
    while end < len(instructions) and instructions[end].run is cut:
        end += 1
    for run, members in in_runs(instructions, start, end):
        for rank, instruction in enumerate(members):
            instruction.run, instruction.rank = run, rank
    while end < len(instructions) and (later := instructions[end].run).start != end:
        later.start = end
        end += later.length
