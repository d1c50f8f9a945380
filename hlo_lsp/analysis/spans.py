"""When each buffer is in use. There is one span for nearly every instruction, so they are kept by column."""

from array import array
from collections.abc import Iterable, Iterator, MutableSequence
from typing import Any

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloValue, make
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Index

Span = tuple[HloValue, int, int, int]  # A buffer's first value, its bytes, and its first and last step.


class Spans:
    """A list of spans in a fifth of the memory."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._frames: list[CallFrame] = []
        self._instructions: list[Instruction] = []
        self._paths: list[Index] = []
        self._phis = bytearray()
        self.sizes: list[int] = []
        self.starts, self.ends = array("i"), array("i")
        for (frame, instruction, path, is_phi), size, start, end in spans:
            self._frames.append(frame)
            self._instructions.append(instruction)
            self._paths.append(path)
            self._phis.append(is_phi)
            self.sizes.append(size)
            self.starts.append(start)
            self.ends.append(end)

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Span]:
        """It has checkpoints."""
        values = map(self.value, paced(range(len(self))))
        return zip(values, self.sizes, self.starts, self.ends, strict=True)

    def value(self, n: int) -> HloValue:
        return make(HloValue, (self._frames[n], self._instructions[n], self._paths[n], bool(self._phis[n])))

    def sort_by_size(self) -> None:
        """Largest first."""
        order = sorted(range(len(self)), key=self.sizes.__getitem__, reverse=True)
        columns: list[MutableSequence[Any]] = [
            self._frames,
            self._instructions,
            self._paths,
            self._phis,
            self.sizes,
        ]
        for column in columns:
            column[:] = [column[n] for n in order]
        self.starts, self.ends = (array("i", [steps[n] for n in order]) for steps in (self.starts, self.ends))
