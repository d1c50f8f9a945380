"""Holds the smallest module that has passed the test so far, and tries others against it."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from hashlib import sha256
from typing import TypeVar

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import TUPLES
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.draft import Draft, DraftLine
from hlo_lsp.verify.checked import Checked

T = TypeVar("T")
# Gives each text with its verdict, in order. It may take more texts before it has the first verdict.
Test = Callable[[Iterator[str]], Generator[tuple[str, bool], None, None]]

PLUMBING = TUPLES.opcodes | {"parameter"}


class Size(NamedTuple):
    """Each step must lower it, so the search ends."""

    work: int
    instructions: int
    elements: int
    characters: int


class Search:
    def __init__(self, text: str, test: Test, is_dump: bool, known_errors: Iterable[str]) -> None:
        self.text = text
        self.best: Draft | None = None  # None while `text` is still the input.
        self.size: Size | None = None
        self.stage = "the input"
        self.is_dump = is_dump
        self._input = text
        self._adopted: list[Draft] = []
        self._test = test
        self._known_errors = Counter(known_errors)  # The input's own, which may be what the test is about.
        self._failed: set[bytes] = set()

    @property
    def draft(self) -> Draft:
        assert self.best
        return self.best

    def first(self, candidates: Iterable[Draft | None]) -> int | None:
        """Adopts the first candidate that is smaller, valid and passes, and says which that was."""
        tried: dict[str, tuple[int, Draft, Size]] = {}  # By text, until the verdict is in.

        def texts() -> Iterator[str]:
            for number, candidate in enumerate(candidates):
                text = candidate.text() if candidate else ""
                if not candidate or text in tried or _digest(text) in self._failed:
                    continue
                size = _size(candidate, text)
                if (not self.size or size < self.size) and self._is_valid(text):
                    tried[text] = number, candidate, size
                    yield text
                else:
                    self._failed.add(_digest(text))

        with closing(self._test(texts())) as verdicts:
            for text, passes in verdicts:
                number, candidate, size = tried.pop(text)
                if passes:
                    self.text, self.best, self.size = text, candidate, size
                    self._adopted.append(candidate)
                    return number
                self._failed.add(_digest(text))
        return None

    def confirm(self) -> bool:
        """Tests the result again, and goes back to earlier ones until one passes. Says whether it stood."""
        count = len(self._adopted)
        while self.best and not dict(self._test(iter([self.text])))[self.text]:
            self._adopted.pop()
            self.best = self._adopted[-1] if self._adopted else None
            self.text = self.best.text() if self.best else self._input
        return len(self._adopted) == count

    def bisect(self, items: Sequence[T], build: Callable[[list[T]], Draft | None]) -> None:
        """Keeps as few items as it can, by taking out halves, then quarters and so on."""
        kept, size = list(items), len(items)
        while size and kept:
            starts = range(0, len(kept), size)
            while (passed := self.first(_without_each(kept, starts, build))) is not None:
                start = starts[passed]
                del kept[start : start + size]
                starts = range(start, len(kept), size)
            size = (min(size, len(kept)) + 1) // 2 if size > 1 else 0

    def _is_valid(self, text: str) -> bool:
        errors = gate.errors(Checked(text, is_dump=self.is_dump))
        return Counter(error.message for error in errors) <= self._known_errors


def _without_each(
    items: list[T], starts: range, build: Callable[[list[T]], Draft | None]
) -> Iterator[Draft | None]:
    return (build(items[:start] + items[start + starts.step :]) for start in starts)


def _digest(text: str) -> bytes:
    return sha256(text.encode(errors="replace")).digest()


def _size(draft: Draft, text: str) -> Size:
    work = instructions = elements = 0
    for body in draft.bodies.values():
        scalars = {line.name for line in body.lines if line.opcode == "constant" and not line.shape.dims}
        work += sum(not _is_filler(line, scalars) for line in body.lines)
        instructions += len(body.lines)
        for shape, count in Counter(line.shape for line in body.lines).items():
            elements += count * sum(leaf.element_count for _, leaf in shape.leaves())
    return Size(work, instructions, elements, len(text))


def _is_filler(line: DraftLine, scalars: set[str]) -> bool:
    """What a cut may add in place of the instructions that it takes out."""
    is_splat = line.opcode == "broadcast" and scalars.issuperset(line.operands)
    return line.opcode in PLUMBING or line.name in scalars or is_splat
