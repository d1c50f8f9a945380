"""Where an instruction came from: its `op_name`, and the Python stack that made it."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.frame_tables import FrameTables
from hlo_lsp.syntax.values.metadata import WrittenSource, names_a_file, written_source

_LIBRARY = regex(r"(?:^|[/\\])(?:site|dist)-packages[/\\]|^<|[/\\]lib[/\\]python3[.0-9]*[/\\]")


class StackFrame(NamedTuple):
    file: str
    line: int  # From 1; 0 if unknown.
    column: int  # From 0.
    function: str  # "" if unknown.
    end: tuple[int, int] = (0, 0)  # The line and column, if they are known.

    @property
    def in_library(self) -> bool:
        return _is_library(self.file)


@lru_cache(maxsize=1024)
def _is_library(file: str) -> bool:
    return bool(_LIBRARY.search(file))


def op_name(instruction: Instruction) -> str:
    return written_source(instruction.metadata).op_name if instruction.metadata else ""


def has_frames(module: Module) -> bool:
    """Whether any instruction may say which Python line made it."""
    return bool(module.tables) or any(
        names_a_file(each.metadata)
        for computation in paced(module.computations)
        for each in computation.instructions
    )


class _Stacks:
    """Stacks share most of their frames, so each is read once. Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._tables = FrameTables(module.tables)
        self._places: dict[int, StackFrame] = {}
        self._links: dict[int, tuple[StackFrame, int]] = {}
        self.user_frame = cache(self._user_frame)

    def frames(self, frame_id: int) -> Iterator[StackFrame]:
        seen = set()
        while frame_id not in seen and 0 < frame_id <= self._tables.row_count("StackFrames"):
            seen.add(frame_id)
            if frame_id not in self._links:
                row = self._tables.numbers("StackFrames", frame_id)
                # XLA prints the parent plus 1.
                self._links[frame_id] = self._place(row["file_location_id"]), row["parent_frame_id"] - 1
            frame, frame_id = self._links[frame_id]
            if frame.file:
                yield frame

    def _user_frame(self, frame_id: int) -> StackFrame | None:
        outside = next((frame for frame in self.frames(frame_id) if not frame.in_library), None)
        return outside or next(self.frames(frame_id), None)

    def places(self) -> list[StackFrame]:
        return [self._place(number + 1) for number in range(self._tables.row_count("FileLocations"))]

    def _place(self, number: int) -> StackFrame:
        if number not in self._places:
            row = self._tables.numbers("FileLocations", number)
            file = self._tables.name("FileNames", row["file_name_id"])
            function = self._tables.name("FunctionNames", row["function_name_id"])
            end = row["end_line"], row["end_column"]
            self._places[number] = StackFrame(file, row["line"], row["column"], function, end)
        return self._places[number]


def stack(instruction: Instruction) -> list[StackFrame]:
    """Innermost first."""
    source = written_source(instruction.metadata)
    frames = instruction.computation.module.derived(_Stacks).frames(source.stack_frame_id)
    return list(frames) or ([lone] if (lone := _lone_frame(source)) else [])


def user_frame(instruction: Instruction) -> StackFrame | None:
    """The innermost frame outside installed packages, or else the innermost."""
    return user_frame_of(instruction.computation.module, written_source(instruction.metadata))


def user_frame_of(module: Module, source: WrittenSource) -> StackFrame | None:
    in_tables = module.derived(_Stacks).user_frame(source.stack_frame_id) if source.stack_frame_id else None
    return in_tables or _lone_frame(source)


def _lone_frame(source: WrittenSource) -> StackFrame | None:
    return StackFrame(source.file, source.line, source.column, "") if source.file else None


def frame_beyond_helpers(instruction: Instruction) -> StackFrame | None:
    """As `user_frame`, but it passes over functions that do nothing but make this one call."""
    places = instruction.computation.module.derived(_places_by_function)
    frames = [each for each in stack(instruction) if not each.in_library]
    return next((each for each in frames if places[each.file, each.function] > 1), user_frame(instruction))


def _places_by_function(module: Module) -> Counter[tuple[str, str]]:
    return Counter((each.file, each.function) for each in module.derived(_Stacks).places())
