"""Where an instruction came from: its `op_name`, and the Python stack that made it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.values.grammar import Malformed, unquote
from hlo_lsp.syntax.values.metadata import read_metadata

_ROW_FIELD = re.compile(r"(?<!\w)([a-z_]+)=\s*([0-9]{1,18})(?![0-9])")
_LIBRARY = re.compile(r"[/\\](?:site|dist)-packages[/\\]|^<|[/\\]lib[/\\]python3[.0-9]*[/\\]")


class StackFrame(NamedTuple):
    file: str
    line: int  # From 1; 0 if unknown.
    column: int  # From 0.
    function: str  # "" if unknown.

    @property
    def in_library(self) -> bool:
        return bool(_LIBRARY.search(self.file))


def _metadata(instruction: Instruction) -> Mapping[str, str | int]:
    """Empty if it is malformed, which the verifier reports."""
    try:
        return read_metadata(instruction.metadata, skip_unknown=True).fields if instruction.metadata else {}
    except Malformed:
        return {}


def _name(row: str) -> str:
    try:
        return unquote(row)
    except Malformed:
        return row[1:-1]


def _numbers(row: str) -> dict[str, int]:
    return {key: int(digits) for key, digits in _ROW_FIELD.findall(row)}


def _number(fields: Mapping[str, str | int], key: str) -> int:
    value = fields.get(key)
    return max(value, 0) if isinstance(value, int) else 0


def op_name(instruction: Instruction) -> str:
    return str(_metadata(instruction).get("op_name", ""))


class _Tables:
    """Rows count from 1 in the order written; XLA ignores the numbers in front of them."""

    def __init__(self, module: Module) -> None:
        self._rows: dict[str, list[str]] = {}
        rows: list[str] = []
        for row in module.tables:
            if row.text[0].isalpha():
                rows = self._rows.setdefault(row.text, [])
            else:
                rows.append(row.text.lstrip("-0123456789").strip())

    def _row(self, table: str, number: int) -> str:
        rows = self._rows.get(table, [])
        return rows[number - 1] if 0 < number <= len(rows) else ""

    def frames(self, frame_id: int) -> Iterator[StackFrame]:
        seen = set()
        while frame_id not in seen and (row := self._row("StackFrames", frame_id)):
            seen.add(frame_id)
            frame = _numbers(row)
            location = _numbers(self._row("FileLocations", _number(frame, "file_location_id")))
            if file := _name(self._row("FileNames", _number(location, "file_name_id"))):
                function = _name(self._row("FunctionNames", _number(location, "function_name_id")))
                yield StackFrame(file, _number(location, "line"), _number(location, "column"), function)
            frame_id = _number(frame, "parent_frame_id") - 1  # XLA prints the parent plus 1.


def stack(instruction: Instruction) -> list[StackFrame]:
    """Innermost first."""
    fields = _metadata(instruction)
    tables = instruction.computation.module.derived(_Tables)
    if frames := list(tables.frames(_number(fields, "stack_frame_id"))):
        return frames
    file = str(fields.get("source_file", ""))
    return (
        [StackFrame(file, _number(fields, "source_line"), _number(fields, "source_column"), "")]
        if file
        else []
    )


def user_frame(instruction: Instruction) -> StackFrame | None:
    """The innermost frame outside installed packages, or else the innermost."""
    frames = stack(instruction)
    return next((frame for frame in frames if not frame.in_library), frames[0] if frames else None)
