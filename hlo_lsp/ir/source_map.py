"""Where an instruction came from: its `op_name`, and the Python stack that made it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.ir.nodes import Instruction, Module

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FIELD = re.compile(rf"([a-z_]++)=\s*+({_STRING}|-?[0-9]{{1,18}})|{_STRING}|\w++", re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"t": b"\t", b"r": b"\r"}
_LIBRARY = re.compile(r"[/\\](?:site|dist)-packages[/\\]|^<|[/\\]lib[/\\]python3[.0-9]*[/\\]")


class Frame(NamedTuple):
    file: str
    line: int  # From 1; 0 if unknown.
    column: int  # From 0.
    function: str  # "" if unknown.

    @property
    def in_library(self) -> bool:
        return bool(_LIBRARY.search(self.file))


def _unquoted(text: str) -> str:
    body = text[1:-1]
    if "\\" not in body:
        return body

    def byte(match: re.Match[bytes]) -> bytes:
        if match[3]:
            return _ESCAPED.get(match[3], match[3])
        return bytes([int(match[1], 8) if match[1] else int(match[2], 16)])

    return _ESCAPE.sub(byte, body.encode("utf-8", "replace")).decode("utf-8", "replace")


def _fields(text: str) -> dict[str, str]:
    return {key: _unquoted(value) if value[0] == '"' else value for key, value in _FIELD.findall(text) if key}


def _number(fields: dict[str, str], key: str) -> int:
    value = fields.get(key, "")
    return int(value) if value.isascii() and value.isdigit() and len(value) < 19 else 0


def op_name(instruction: Instruction) -> str:
    return _fields(instruction.metadata).get("op_name", "") if "op_name" in instruction.metadata else ""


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

    def frames(self, frame_id: int) -> Iterator[Frame]:
        seen = set()
        while frame_id not in seen and (row := self._row("StackFrames", frame_id)):
            seen.add(frame_id)
            frame = _fields(row)
            location = _fields(self._row("FileLocations", _number(frame, "file_location_id")))
            if file := _unquoted(self._row("FileNames", _number(location, "file_name_id"))):
                function = _unquoted(self._row("FunctionNames", _number(location, "function_name_id")))
                yield Frame(file, _number(location, "line"), _number(location, "column"), function)
            frame_id = _number(frame, "parent_frame_id") - 1  # XLA prints the parent plus 1.


def stack(instruction: Instruction) -> list[Frame]:
    """Innermost first."""
    fields = _fields(instruction.metadata)
    tables = instruction.computation.module.derived(_Tables)
    if frames := list(tables.frames(_number(fields, "stack_frame_id"))):
        return frames
    file = fields.get("source_file")
    return [Frame(file, _number(fields, "source_line"), _number(fields, "source_column"), "")] if file else []


def user_frame(instruction: Instruction) -> Frame | None:
    """The innermost frame outside installed packages, or else the innermost."""
    frames = stack(instruction)
    return next((frame for frame in frames if not frame.in_library), frames[0] if frames else None)
