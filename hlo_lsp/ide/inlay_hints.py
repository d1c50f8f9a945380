"""Inferred shapes, sizes after shapes, and last uses after operand lists."""

from enum import Enum, auto
from functools import lru_cache

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.analysis.real_uses import Purpose
from hlo_lsp.analysis.sizes import data_bytes, padded_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.wording import listed, shortened, size_text
from hlo_lsp.ide.settings import InlayHintSettings
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.handoffs import FORWARDING
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.verify.compatibility import brief

_READS_NOTHING = frozenset({UNKNOWN, "tuple", "get-tuple-element"})
_REUSES_OPERAND = FORWARDING - {"copy"}  # A copy of an array is a new value.
_MAY_NOT_READ = _REUSES_OPERAND | {"fusion"}
_MOST_NAMED = 3
_LONGEST_SHAPE = 60


class HintKind(Enum):
    SHAPE = auto()  # Its label is the whole shape, and so can be inserted.
    LONG_SHAPE = auto()
    FIGURE = auto()  # A size, or FLOPs.
    LAST_USE = auto()


_FIGURE = HintKind.FIGURE  # Looking up a member of an enum is slow.

Hint = tuple[int, int, str, HintKind]
"""Its line, column, label and kind."""


def hints(document: Document, first_line: int, last_line: int, settings: InlayHintSettings) -> list[Hint]:
    """Neovim asks for the whole file at once, so the usual line must cost very little."""
    found = []
    sizes, last_uses = settings.sizes, _LastUses() if settings.last_uses else None
    shapes, flops = settings.shapes, None
    if settings.flops:
        from hlo_lsp.ide.cost_notes import hint_label

        flops = hint_label
    statements = (
        document.statements_between(first_line, last_line) if sizes or last_uses or shapes or flops else []
    )
    for instruction in paced(statements):
        if type(instruction) is not Instruction or instruction.anonymous:
            continue
        is_inferred = shapes and instruction.declared is None and instruction.shape is not None
        if is_inferred:
            line, column = instruction.parts.opcode.range.start
            found.append((line, column, *_shape_label(instruction.shape)))
        if sizes and (label := _size_label(instruction.shape)):
            if not is_inferred:
                line, column = instruction.after_shape()
            found.append((line, column, label, _FIGURE))
        if flops and (label := flops(instruction)):
            line, column = instruction.after_operands()
            found.append((line, column, label, _FIGURE))
        if last_uses and (label := last_uses.label(instruction)):
            line, column = instruction.after_operands()
            found.append((line, column, label, HintKind.LAST_USE))
    return found


@lru_cache(maxsize=1024)
def _shape_label(shape: Shape) -> tuple[str, HintKind]:
    if shape.subshape_count < _LONGEST_SHAPE and len(text := str(shape)) <= _LONGEST_SHAPE:
        return text, HintKind.SHAPE
    return brief(shape), HintKind.LONG_SHAPE


@lru_cache(maxsize=1024)
def _size_label(shape: Shape | None) -> str:
    """Scalars and tokens get none."""
    if shape is None or not (shape.dims or shape.elements):
        return ""
    if shape.is_tuple:
        return size_text(data_bytes(shape))
    bound, padded = ("≤ " if any(shape.dynamic) else ""), padded_bytes(shape)
    if min(shape.dims, default=0) < 0:
        return ""
    padding = f", padded to {size_text(padded)}" if padded > shape.byte_size else ""
    return f"{bound}{size_text(shape.byte_size)}{padding}"


class _LastUses:
    """Within the entry and its control flow; values in fusions and reducers have no buffers."""

    def __init__(self) -> None:
        self._frames: dict[Computation, tuple[Program, CallFrame] | None] = {}
        self._endings: dict[Instruction, dict[Instruction, list[str]]] = {}

    def label(self, user: Instruction) -> str:
        if user.kind in _READS_NOTHING or not user.operands:
            return ""
        computation = user.computation
        if computation not in self._frames:
            self._frames[computation] = _first_frame(computation)
        where = self._frames[computation]
        if not where:
            return ""
        names: list[str] = []
        for operand in dict.fromkeys(user.operands):
            if operand not in self._endings:
                self._endings[operand] = _endings(operand, *where)
            names += self._endings[operand].get(user, ())
        return f"last use of {listed(names, _MOST_NAMED)}" if names else ""


def _first_frame(computation: Computation) -> tuple[Program, CallFrame] | None:
    program = program_of(computation.module)
    frames = program.frames(computation) if program else []
    return (program, frames[0]) if program and frames else None


def _endings(operand: Instruction, program: Program, frame: CallFrame) -> dict[Instruction, list[str]]:
    """The parts of the operand, by the instruction that uses them last."""
    shape, name = operand.shape, shortened(operand.name, 40)
    if operand.anonymous or not shape or shape.element_type == "token":
        return {}
    if shape.is_array and _is_private(operand):
        return {operand.users[-1]: [name]}
    endings: dict[Instruction, list[str]] = {}
    for path, _ in shape.leaves():
        uses = [program.real_uses.last(value) for value in program.dataflow.values_at(frame, operand, path)]
        last = uses[0] if len(uses) == 1 else None
        if last and last.frame is frame and last.purpose is not Purpose.RESULT:
            endings.setdefault(last.instruction, []).append(name + index_text(path) if path else name)
    return endings


def _is_private(array: Instruction) -> bool:
    """Whether it makes its own value, which each of its users reads and none hands on."""
    if array.kind in _REUSES_OPERAND or array.kind == "parameter" or array is array.computation.root:
        return False
    return _MAY_NOT_READ.isdisjoint([user.kind for user in array.users])
