"""The time and the memory of each line of a Python file, from the profiled programs that it made."""

import os
from collections.abc import Iterable, Iterator

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.cost.hlo_cost_analysis import has_own_steps
from hlo_lsp.analysis.memory.blame import Blame
from hlo_lsp.analysis.memory.buffers import BufferKind
from hlo_lsp.analysis.memory.timeline import Memory
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.records import Mutable, Record, field
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened, size_text
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ide.time.notes import heat_text
from hlo_lsp.ir.nodes import Module
from hlo_lsp.ir.source_map import StackFrame
from hlo_lsp.reports.time.joining import Joined
from hlo_lsp.reports.time.measured import MeasuredTimes
from hlo_lsp.reports.time.survey import ModuleFinder
from hlo_lsp.workspace.recordings.finding import named_run
from hlo_lsp.workspace.recordings.reading import recording_of
from hlo_lsp.workspace.uris import disk_path

CHANGED = "No times: changed since it was profiled"
_MOVED = "If the file has moved, set hlo-lsp.sourceMap"
_LEAST_BYTES = 1024  # Less than this at the peak is a few counters and pointers.
# An expression can start here: it is no space, comment or closing mark, and not in the middle of a word.
_EXPRESSION = regex(rb"(?<!\w)[^\s#)\]},:=]")


class _Line(Mutable):
    us: float = 0
    bytes_at_peak: int = 0
    largest_bytes: int = 0
    columns: set[int] = field(default_factory=set)


_Files = dict[str, dict[int, _Line]]  # Lines count from 1.


class ProfiledLines(NamedTuple):
    """Of one program. It keeps no part of the module, which an edit may change."""

    name: str
    step_us: float
    files: _Files
    sources: Sources

    def lines_of(self, path: str) -> Iterator[tuple[int, _Line]]:
        """Each with its number, from 0."""
        for file, lines in self.files.items():
            candidates = map(disk_path, self.sources.candidates(StackFrame(file, 0, 0, "")))
            if any(each and _is_same_file(each, path) for each in candidates):
                yield from ((number - 1, line) for number, line in lines.items() if number > 0)


def profiled_lines(measured: MeasuredTimes, sources: Sources) -> ProfiledLines:
    assert measured.module
    files = measured.module.derived(_FilesOf(measured))
    return ProfiledLines(measured.program.name, measured.step_us, files, sources)


def lines_in_profile(profile: str, path: str, sources: Sources) -> list[ProfiledLines]:
    """Of each of a profile's programs. Raises `Refused` unless the Python file at `path` is in one."""
    finder, recording = ModuleFinder(profile), recording_of(named_run(profile))
    found, reason = [], f"none of its programs comes from {os.path.basename(path)}. {_MOVED}"
    for program in recording.programs.values():
        if isinstance(subject := finder.subject(program), str):
            reason = subject
        else:
            found.append(profiled_lines(MeasuredTimes(Joined(recording, program), subject.module), sources))
    if not any(next(each.lines_of(path), None) for each in found):
        raise Refused(f"{recording.path} has no times for this file: {reason}")
    return found


class _FilesOf(Record):
    """Use through `Module.derived`."""

    measured: MeasuredTimes

    def __call__(self, module: Module) -> _Files:
        files: _Files = {}

        def line_of(frame: StackFrame) -> _Line:
            line = files.setdefault(frame.file, {}).setdefault(frame.line, _Line())
            line.columns.add(frame.column)
            return line

        attribution, blame = module.derived(Attribution), module.derived(Blame)
        for instruction in paced(list(module.instructions())):
            if (found := self.measured.of(instruction)) and (frame := attribution.of(instruction).frame):
                line = line_of(frame)
                line.us += found.step_us
                if instruction.shape and not has_own_steps(instruction):
                    sizes = (leaf.byte_size for _, leaf in instruction.shape.leaves())
                    line.largest_bytes = max([line.largest_bytes, *sizes])
        program = program_of(module)
        assert program
        timeline = program.derived(Memory).device
        for holding in paced(timeline.live_at(timeline.padded_peak[1])):
            if holding.kind is not BufferKind.PARAMETER and (frame := blame.of(holding).origin.frame):
                line_of(frame).bytes_at_peak += holding.padded
        return files


def _is_same_file(named: str, path: str) -> bool:
    """A network share that a dump names must not be contacted."""
    return named == path or (not named.startswith("//") and os.path.realpath(named) == os.path.realpath(path))


def python_hints(path: str, text: list[str], programs: Iterable[ProfiledLines]) -> list[tuple[int, str]]:
    """Labels by line. A line that is in several programs is shown for the one in which it takes longest."""
    found = [(number, line, program) for program in programs for number, line in program.lines_of(path)]
    if not all(number < len(text) and _still_fits(line, text[number]) for number, line, _ in found):
        return [(0, CHANGED)]
    longest = {
        number: (line, program) for number, line, program in sorted(found, key=lambda each: each[1].us)
    }
    is_mixed = len({program.name for _, program in longest.values()}) > 1
    labels = ((number, _label(*longest[number], is_mixed)) for number in sorted(longest))
    return [(number, label) for number, label in labels if label]


def _still_fits(line: _Line, text: str) -> bool:
    """Lines that have moved would get each other's times. Python counts its columns in bytes."""
    code = text.encode(errors="replace")
    indent = len(code) - len(code.lstrip())
    return all(_EXPRESSION.match(code, column or indent) for column in line.columns)


def _label(line: _Line, program: ProfiledLines, with_name: bool) -> str:
    """VS Code cuts a hint off after 43 characters."""
    parts = [heat_text(line.us, program.step_us)] if line.us else []
    if line.bytes_at_peak >= _LEAST_BYTES:
        parts.append(f"{size_text(line.bytes_at_peak)} at peak")
    elif line.largest_bytes:
        parts.append(f"{size_text(line.largest_bytes)} result")
    if parts and with_name:
        parts.append(shortened(program.name, 40))
    return " \N{MIDDLE DOT} ".join(parts)
