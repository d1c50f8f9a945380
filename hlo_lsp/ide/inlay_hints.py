"""Sizes after shapes, and last uses after operand lists."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.analysis.calls import Frame
from hlo_lsp.analysis.hops import FORWARDING
from hlo_lsp.analysis.needs import Purpose
from hlo_lsp.analysis.padding import padded_bytes
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.cancellation import paced
from hlo_lsp.ide.explain_shapes import data_bytes
from hlo_lsp.ide.settings import InlayHintSettings
from hlo_lsp.ide.vocabulary import listed
from hlo_lsp.ide.wording import shortened, size_text
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.syntax.shape import Index, Shape, index_text

_READS_NOTHING = frozenset({UNKNOWN, "tuple", "get-tuple-element"})
_MOST_NAMED = 3


class Hint(NamedTuple):
    line: int
    column: int
    label: str
    is_size: bool


def hints(document: Document, first_line: int, last_line: int, settings: InlayHintSettings) -> list[Hint]:
    """Neovim asks for the whole file at once, so the usual line must cost very little."""
    found = []
    last_uses = _LastUses() if settings.last_uses else None
    statements = document.statements_between(first_line, last_line) if settings.sizes or last_uses else []
    for instruction in paced(statements):
        if not isinstance(instruction, Instruction) or instruction.anonymous:
            continue
        if settings.sizes and (label := _size_label(instruction.shape)):
            found.append(Hint(*_after_shape(instruction), label, True))
        if last_uses and (label := last_uses.label(instruction)):
            found.append(Hint(*_after_operands(instruction), label, False))
    return [hint for hint in found if first_line <= hint.line <= last_line]


@lru_cache(maxsize=1024)
def _size_label(shape: Shape | None) -> str:
    """Scalars and tokens get none."""
    if shape is None or not (shape.dims or shape.elements):
        return ""
    if shape.is_tuple:
        return size_text(data_bytes(shape))
    bound, padded = "≤ " * any(shape.dynamic), padded_bytes(shape)
    if min(shape.dims, default=0) < 0:
        return ""
    padding = f", padded to {size_text(padded)}" if padded > shape.byte_size else ""
    return f"{bound}{size_text(shape.byte_size)}{padding}"


def _after_shape(instruction: Instruction) -> tuple[int, int]:
    if parts := instruction.known_parts:
        return (parts.shape or parts.name).range.end
    return instruction.line, instruction.text.index(
        f" {instruction.opcode}("
    ) if not instruction.wrapped else instruction.parts.opcode.start - 1


def _after_operands(instruction: Instruction) -> tuple[int, int]:
    if instruction.known_parts or instruction.operand_shapes:
        line, column = instruction.parts.arguments.range.end
        return line, column + 1
    return instruction.line, instruction.text.index(")", _after_shape(instruction)[1]) + 1


class _LastUses:
    """Within the entry and its control flow; values in fusions and reducers have no buffers."""

    def __init__(self) -> None:
        self._plain: dict[Instruction, bool] = {}

    def label(self, user: Instruction) -> str:
        if user.kind in _READS_NOTHING or not user.operands:
            return ""
        program = program_of(user.computation.module)
        frames = program.frames(user.computation) if program else []
        if not program or not frames:
            return ""
        names = [
            shortened(operand.name + (index_text(path) if path else ""), 40)
            for operand in dict.fromkeys(user.operands)
            for path in self._ending(program, frames[0], operand, user)
        ]
        return f"last use of {listed(names, _MOST_NAMED)}" if names else ""

    def _ending(
        self, program: Program, frame: Frame, operand: Instruction, user: Instruction
    ) -> Iterator[Index]:
        """The parts of the operand that nothing needs after the user."""
        if operand.anonymous or not operand.shape or operand.shape.element_type == "token":
            return
        if self._is_plain(operand):
            if operand.users[-1] is user:
                yield ()
            return
        for path, _ in operand.shape.leaves():
            needs = [program.needs.last(value) for value in program.dataflow.values_at(frame, operand, path)]
            if needs and all(
                need
                and need.purpose is not Purpose.RESULT
                and (need.frame, need.instruction) == (frame, user)
                for need in needs
            ):
                yield path

    def _is_plain(self, operand: Instruction) -> bool:
        """Whether it makes one array, which only its users see."""
        if operand not in self._plain:
            self._plain[operand] = (
                operand.kind not in FORWARDING
                and operand.kind != "parameter"
                and operand is not operand.computation.root
                and bool(operand.shape and operand.shape.is_array)
                and not any(user.kind in FORWARDING or user.kind == "fusion" for user in operand.users)
            )
        return self._plain[operand]
