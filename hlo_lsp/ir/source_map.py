"""Where an instruction came from: its `op_name`, and the Python stack that made it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.frame_tables import FrameTables
from hlo_lsp.syntax.values.metadata import metadata_fields, metadata_text

_LIBRARY = re.compile(r"[/\\](?:site|dist)-packages[/\\]|^<|[/\\]lib[/\\]python3[.0-9]*[/\\]")


class StackFrame(NamedTuple):
    file: str
    line: int  # From 1; 0 if unknown.
    column: int  # From 0.
    function: str  # "" if unknown.

    @property
    def in_library(self) -> bool:
        return bool(_LIBRARY.search(self.file))


def op_name(instruction: Instruction) -> str:
    return metadata_text(instruction.metadata, "op_name")


def has_frames(module: Module) -> bool:
    """Whether any instruction may say which Python line made it."""
    written = (i.metadata for c in paced(module.computations) for i in c.instructions if i.metadata)
    return bool(module.tables) or any(metadata_text(text, "source_file") for text in written)


def _tables(module: Module) -> FrameTables:
    return FrameTables(module.tables)


def _frames(tables: FrameTables, frame_id: int) -> Iterator[StackFrame]:
    seen = set()
    while frame_id not in seen and (frame := tables.numbers("StackFrames", frame_id)):
        seen.add(frame_id)
        location = tables.numbers("FileLocations", frame["file_location_id"])
        if file := tables.name("FileNames", location["file_name_id"]):
            function = tables.name("FunctionNames", location["function_name_id"])
            yield StackFrame(file, location["line"], location["column"], function)
        frame_id = frame["parent_frame_id"] - 1  # XLA prints the parent plus 1.


def stack(instruction: Instruction) -> list[StackFrame]:
    """Innermost first."""
    fields = metadata_fields(instruction.metadata)
    frame_id, line, column = (
        max(int(fields.get(key, 0)), 0) for key in ("stack_frame_id", "source_line", "source_column")
    )
    if frames := list(_frames(instruction.computation.module.derived(_tables), frame_id)):
        return frames
    file = str(fields.get("source_file", ""))
    return [StackFrame(file, line, column, "")] if file else []


def user_frame(instruction: Instruction) -> StackFrame | None:
    """The innermost frame outside installed packages, or else the innermost."""
    frames = stack(instruction)
    return next((frame for frame in frames if not frame.in_library), frames[0] if frames else None)
