"""When each buffer is in use. There is one span for nearly every instruction, so they are kept by column."""

from array import array
from collections.abc import Container, Iterable, Iterator
from copy import copy
from itertools import compress, count, repeat
from operator import not_
from typing import Any

from mypy_extensions import mypyc_attr

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloValue, make
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

Span = tuple[HloValue, int, int, int]  # A buffer's first value, its bytes, and its first and last step.


@mypyc_attr(serializable=True)
class Spans:
    """A list of spans in a fifth of the memory."""

    def __init__(self) -> None:
        self._frames: list[CallFrame] = []
        self._instructions: list[Instruction] = []
        self._paths: list[Index] = []
        self._phis: list[bool] = []
        self.sizes: list[int] = []
        self.starts, self.ends = array("i"), array("i")

    def add(self, value: HloValue, size: int, start: int, end: int) -> None:
        self._frames.append(value.frame)
        self._instructions.append(value.instruction)
        self._paths.append(value.path)
        self._phis.append(value.is_phi)
        self.sizes.append(size)
        self.starts.append(start)
        self.ends.append(end)

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Span]:
        """It has checkpoints."""
        return zip(self.values(), self.sizes, self.starts, self.ends, strict=True)

    def values(self) -> Iterator[HloValue]:
        rows = zip(paced(self._frames), self._instructions, self._paths, self._phis, strict=True)
        return map(make, repeat(HloValue), rows)

    def ending(self, ends: dict[int, int]) -> "Spans":
        """A copy in which the spans of these numbers have other ends."""
        changed = copy(self)
        changed.ends = self.ends[:]
        for n, end in ends.items():
            changed.ends[n] = end
        return changed

    def numbers_of(self, instructions: Container[Instruction]) -> Iterator[int]:
        """The spans whose values these instructions define."""
        return compress(count(), map(instructions.__contains__, self._instructions))

    def replacing(
        self, outdated: Container[Instruction], moved: list[int], others: Iterable[Span]
    ) -> "Spans":
        """A copy with `others` for the spans of some instructions. In the rest, step n is `moved[n]`."""
        kept = list(map(not_, map(outdated.__contains__, self._instructions)))
        changed = Spans()
        for new, old in zip(changed._columns(), self._columns(), strict=True):
            new.extend(compress(old, kept))
        changed.starts.extend(map(moved.__getitem__, compress(self.starts, kept)))
        changed.ends.extend(map(moved.__getitem__, compress(self.ends, kept)))
        for span in others:
            changed.add(*span)
        return changed

    def _columns(self) -> list[list[Any]]:
        """All but the steps."""
        return [self._frames, self._instructions, self._paths, self._phis, self.sizes]

    def value(self, n: int) -> HloValue:
        return make(HloValue, (self._frames[n], self._instructions[n], self._paths[n], self._phis[n]))

    def sort_by_size(self) -> None:
        """Largest first."""
        order = sorted(range(len(self)), key=self.sizes.__getitem__, reverse=True)
        for column in self._columns():
            column[:] = [column[n] for n in order]
        self.starts, self.ends = (array("i", [steps[n] for n in order]) for steps in (self.starts, self.ends))
