"""The buffers over the schedule, which the tabs of memory and allocation draw."""

from itertools import repeat
from operator import attrgetter

from hlo_lsp.analysis.hlo_value import shape_of_value
from hlo_lsp.analysis.memory.assignment import Allocation, Assignment
from hlo_lsp.analysis.memory.blame import Blame
from hlo_lsp.analysis.memory.buffer_assignment import OurAssignment
from hlo_lsp.analysis.memory.timeline import Holding, Memory
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.handoffs import FORWARDING
from hlo_lsp.ir.linking import written
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.page.columns import coded
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.tabs import refusal_part
from hlo_lsp.reports.memory import tables, view
from hlo_lsp.reports.memory.reasons import padding_reason
from hlo_lsp.reports.memory.records import MemoryReport
from hlo_lsp.reports.render.page import page_blocks
from hlo_lsp.reports.report import Subject, measured
from hlo_lsp.reports.words import shape_text
from hlo_lsp.syntax.shape import Index, index_text

_PASSING = FORWARDING | {"parameter"}


def memory(explored: Explored) -> object:
    if not (report := explored.result("memory")):
        return refusal_part(explored, "memory")
    program, scenes = measured(explored.module), view.scenes(report)
    holdings = program.derived(Memory).whole.holdings
    assignment = _assignment(explored.subject, report)
    return {
        "scenes": [_scene(report, scene, is_first=scene is scenes[0]) for scene in scenes],
        "opens_on": _key(view.chosen_scene(report, explored.options("memory").space)),
        "steps": _ids(explored, [step.instruction for step in paced(program.calls.schedule())]),
        "buffers": _buffers(explored, holdings),
        "passed": _passed(explored, program),
        "shared": [
            _ids(explored, [value.instruction for value in each.values])
            for each in paced(program.aliasing.shared)
        ],
        "assignment": assignment and _slots(assignment, holdings),
    }


def _ids(explored: Explored, instructions: list[Instruction]) -> list[int]:
    ids = explored.ids
    return [ids[written(each)] for each in instructions]


def _passed(explored: Explored, program: Program) -> dict[int, tuple[int, str]]:
    """For each instruction that only passes an array on, what makes that array, at its first call site."""
    found, ids = {}, explored.ids
    for computation, frames in program.calls.frames_of.items():
        for each in paced(() if computation.implicit else computation.instructions):
            if each.kind in _PASSING and each.shape and each.shape.is_array:
                for value in program.dataflow.values_at(frames[0], each)[:1]:
                    if value.instruction is not each:
                        found[ids[each]] = ids[written(value.instruction)], _path_text(value.path)
    return found


def _path_text(path: Index) -> str:
    return index_text(path) if path else ""


def _buffers(explored: Explored, holdings: list[Holding]) -> object:
    """A buffer takes memory of its own from `first` to `last`. A stack is named after what writes it."""
    blame = explored.module.derived(Blame)
    causes = [blame.of(each) for each in paced(holdings)]
    named = [causes[number].writer or each.value for number, each in enumerate(holdings)]
    return {
        "start": [each.start for each in holdings],
        "end": [each.end for each in holdings],
        "first": [each.first for each in holdings],
        "last": [each.last for each in holdings],
        "ids": _ids(explored, [value.instruction for value in named]),
        "paths": coded([value.path for value in named], _path_text),
        "arrays": coded(
            [
                (shape_of_value(each.value), each.bytes, each.padded, each.space, each.kind)
                for each in holdings
            ],
            lambda row: (shape_text(row[0]), padding_reason(row[0]), *row[1:]),
        ),
        "scopes": coded([cause.scope for cause in causes]),
        "saved": [number for number, cause in enumerate(causes) if cause.is_saved],
        "stacks": {
            number: (cause.origin.op_name, cause.origin.frame, bool(cause.origin.lender))
            for number, cause in enumerate(causes)
            if cause.writer
        },
    }


def _slots(assignment: Assignment, holdings: list[Holding]) -> object:
    def describe(allocation: Allocation | None) -> object:
        return allocation and {
            "number": allocation.number,
            "bytes": allocation.bytes,
            "role": allocation.role,
        }

    slots = list(map(assignment.slot_of, map(attrgetter("value"), paced(holdings))))
    return {
        "is_xlas": not isinstance(assignment, OurAssignment),
        "allocations": coded(map(getattr, slots, repeat("allocation"), repeat(None)), describe),
        "offsets": list(map(getattr, slots, repeat("offset"), repeat(0))),
    }


def _assignment(subject: Subject, report: MemoryReport) -> Assignment | None:
    """XLA's if that says where buffers lie, and else ours."""
    theirs = subject.evidence().assignment() if report.needed_by == "xla" else None
    if theirs and theirs.slots:
        return theirs
    return measured(subject.module).derived(OurAssignment) if subject.module.scheduled else None


def _key(scene: view.Scene) -> str:
    return ",".join(map(str, scene.spaces))


def _scene(report: MemoryReport, scene: view.Scene, is_first: bool) -> object:
    """Copies belong to no one space, so only the first scene lists them."""
    savings = view.savings(report, scene.peak, 0) if is_first else [tables.padding(scene.peak, 0)]
    return {
        "key": _key(scene),
        "name": scene.name,
        "spaces": scene.spaces,
        "peak_step": scene.peak.step,
        "summary": page_blocks(view.summary(report, scene, 0)),
        "savings": page_blocks([*view.groupings(report, scene, 0), *savings]),
    }
