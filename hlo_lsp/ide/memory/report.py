"""Where a module's memory goes, as plain data in the form of `memory --format json`."""

from collections import Counter
from typing import Any

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.hlo_value import HloPosition
from hlo_lsp.analysis.memory.assignment import ROLES, Assignment
from hlo_lsp.analysis.memory.copies import Copy, all_copies
from hlo_lsp.analysis.memory.donation import Match, donatable
from hlo_lsp.analysis.memory.timeline import BufferKind, Holding, Memory, Timeline
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import capped
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.memory import copy_words
from hlo_lsp.ide.memory.words import estimate_reasons, measured, shape_text
from hlo_lsp.ir.nodes import Module
from hlo_lsp.verify.checked import Checked

Data = dict[str, Any]


def report(checked: Checked, module: Module, assignment: Assignment | None = None) -> Data:
    program = measured(module)
    memory = program.derived(Memory)
    fitting = assignment if assignment and not assignment.mismatch(program) else None
    describe = _Describer(program, fitting)
    whole = describe.peak(memory.whole)
    copies = [describe.copy(copy) for copy in paced(all_copies(program))]
    parameters = [describe.donation(match) for match in paced(donatable(program))]
    return {
        "module": module.name,
        "scheduled": module.scheduled,
        "estimate": estimate_reasons(checked, program),
        "steps": program.calls.length,
        **whole,
        "spaces": [
            {"space": space, **(whole if timeline is memory.whole else describe.peak(timeline))}
            for space, timeline in memory.spaces.items()
        ],
        "xla": assignment and assigned(assignment, program),
        "donatable_bytes": sum(parameter["bytes"] for parameter in parameters),
        "donatable": parameters,
        "copies": sorted(
            copies, key=lambda copy: -copy["bytes"] * (1 if copy["runs"] is None else copy["runs"])
        ),
    }


def assigned(assignment: Assignment, program: Program) -> Data:
    """XLA's totals, or only why they are not this module's."""
    if mismatch := assignment.mismatch(program):
        return {"report": assignment.name, "mismatch": mismatch}
    by_space: dict[int, Counter[str]] = {}
    for allocation in paced(assignment.allocations):
        by_space.setdefault(allocation.space, Counter())[allocation.role] += allocation.bytes
    return {
        "report": assignment.name,
        "total_bytes": sum(roles.total() for roles in by_space.values()),
        "spaces": [
            {
                "space": space,
                "total_bytes": roles.total(),
                "split": {r: roles[r] for r in ROLES if r in roles},
            }
            for space, roles in sorted(by_space.items())
        ],
    }


class _Describer:
    def __init__(self, program: Program, assignment: Assignment | None) -> None:
        self._program = program
        self._assignment = assignment
        self._attribution = program.module.derived(Attribution)

    def peak(self, timeline: Timeline) -> Data:
        live, step = timeline.live_at(timeline.peak_step), self._program.calls.at(timeline.peak_step)
        buffers = [self._buffer(holding) for holding in paced(live)]
        origin = self._attribution.of(step.instruction)
        return {
            "peak_bytes": timeline.peak_bytes,
            "peak_step": timeline.peak_step,
            "peak_instruction": {"name": step.name, "line": step.instruction.line + 1, **_origin(origin)},
            "padded_bytes": sum(holding.padded for holding in live),
            "padded_peak_bytes": timeline.padded_peak[0],
            "padded_peak_step": timeline.padded_peak[1],
            "split": {kind.value: sum(h.bytes for h in live if h.kind is kind) for kind in BufferKind},
            "at_peak": buffers,
            "by_python_line": _by_line(buffers),
        }

    def _buffer(self, holding: Holding) -> Data:
        value = holding.value
        slot = self._assignment and self._assignment.slot_of(value)
        return {
            "name": value.name,
            "line": value.instruction.line + 1,
            "shape": shape_text(value.shape),
            "bytes": holding.bytes,
            "padded_bytes": holding.padded,
            "kind": holding.kind.value,
            "space": holding.space,
            "range": [holding.start, holding.end],
            **_origin(self._attribution.of(value.instruction)),
            "allocation": slot and {"number": slot.allocation.number, "offset": slot.offset},
        }

    def copy(self, copy: Copy) -> Data:
        instruction = copy.result.instruction
        return {
            "name": copy.result.name,
            "line": instruction.line + 1,
            "shape": shape_text(copy.after),
            "bytes": capped(copy.after.byte_size),
            "runs": copy_words.run_count(copy),
            "why": copy.why.value,
            "reason": copy_words.reason(copy, copy_words.PLAIN),
            **_origin(self._attribution.of(instruction)),
        }

    def donation(self, match: Match) -> Data:
        parameter, path, shape = match.parameter
        return {
            "name": HloPosition(self._program.calls.root, parameter, path).name,
            "line": parameter.line + 1,
            "parameter": parameter.number,
            "index": path,
            "shape": shape_text(shape),
            "bytes": capped(shape.byte_size),
            "op_name": self._attribution.of(parameter).op_name,
            "output": match.output.path,
        }


def _origin(origin: Origin) -> Data:
    frame = origin.frame
    return {
        "op_name": origin.op_name,
        "python": frame
        and {
            "file": frame.file,
            "line": frame.line,
            "function": frame.function,
            "borrowed": bool(origin.lender),
        },
    }


def _by_line(buffers: list[Data]) -> list[Data]:
    """Those without a line are grouped by their kind, so that the groups add up to the peak."""
    groups: dict[object, Data] = {}
    for buffer in paced(buffers):
        python = buffer["python"] and {key: buffer["python"][key] for key in ("file", "line", "function")}
        key = (python["file"], python["line"]) if python else buffer["kind"]
        empty = {
            "python": python,
            "kind": None if python else key,
            "bytes": 0,
            "padded_bytes": 0,
            "buffers": 0,
        }
        group = groups.setdefault(key, empty)
        group["bytes"] += buffer["bytes"]
        group["padded_bytes"] += buffer["padded_bytes"]
        group["buffers"] += 1
    return sorted(groups.values(), key=lambda group: -group["bytes"])
