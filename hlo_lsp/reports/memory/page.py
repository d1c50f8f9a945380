"""One self-contained HTML page of a module's memory. Its markup, style and script are in `assets/`."""

from hlo_lsp.analysis.attribution import Origin
from hlo_lsp.analysis.memory.assignment import Allocation, Assignment
from hlo_lsp.analysis.memory.blame import Blame
from hlo_lsp.analysis.memory.buffer_assignment import OurAssignment
from hlo_lsp.analysis.memory.buffers import BufferKind
from hlo_lsp.analysis.memory.timeline import Memory, inner_steps
from hlo_lsp.analysis.scopes import Scope
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import Record
from hlo_lsp.base.wording import shortened
from hlo_lsp.reports.cost import build as cost_build
from hlo_lsp.reports.cost import view as cost_view
from hlo_lsp.reports.memory import view
from hlo_lsp.reports.memory.build import build
from hlo_lsp.reports.memory.reasons import padding_reason
from hlo_lsp.reports.memory.records import MemoryOptions, MemoryReport
from hlo_lsp.reports.render.page import PAGE_ROWS, BlockData, page_blocks, self_contained
from hlo_lsp.reports.report import Options, Subject, measured
from hlo_lsp.reports.source import line_text
from hlo_lsp.reports.time import build as time_build
from hlo_lsp.reports.time import view as time_view
from hlo_lsp.reports.time.records import TimeOptions
from hlo_lsp.reports.words import shape_text
from hlo_lsp.syntax.shape import Shape, index_text

_KINDS = {kind: number for number, kind in enumerate(BufferKind)}
_LONGEST_TEXT = 400


class PageScene(Record):
    key: str
    name: str
    spaces: tuple[int, ...]
    peak_step: int
    summary: tuple[BlockData, ...]
    savings: tuple[BlockData, ...]


class PageSteps(Record):
    name: tuple[str, ...]
    line: tuple[int, ...]


class PageBuffers(Record):
    step: tuple[int, ...]  # That of the instruction that names the buffer. For a stack, that is its writer.
    path: tuple[str, ...]
    shape: tuple[int, ...]  # This and the next three are indexes into the page's lists.
    origin: tuple[int, ...]
    scope: tuple[int, ...]
    kind: tuple[int, ...]
    start: tuple[int, ...]  # This and the next are the steps in which it takes memory of its own, if any.
    end: tuple[int, ...]
    space: tuple[int, ...]
    bytes: tuple[int, ...]
    padded: tuple[int, ...]
    saved: tuple[int, ...]  # This and the next are 0 or 1.
    stacked: tuple[int, ...]
    live_from: tuple[int, ...]
    live_to: tuple[int, ...]
    allocation: tuple[int, ...]  # An index into the page's list, or -1.
    offset: tuple[int, ...]


class PageAllocation(Record):
    number: int
    bytes: int
    role: str


class PageOrigin(Record):
    op: str
    python: str
    path: str
    function: str
    borrowed: bool


class PageData(Record):
    """Tables are stored by column, as a model has tens of thousands of rows. Lines count from 0."""

    module: str
    file: str
    kinds: tuple[str, ...]
    scenes: tuple[PageScene, ...]
    opens_on: str  # A scene's key.
    steps: PageSteps
    inner: tuple[tuple[int, int, int], ...]  # A fusion's or reducer's first line, last line and step.
    buffers: PageBuffers
    allocations: tuple[PageAllocation, ...]
    map_is_xlas: bool
    shapes: tuple[str, ...]
    paddings: tuple[str, ...]  # Why each shape is padded.
    origins: tuple[PageOrigin, ...]
    scopes: tuple[tuple[str, str], ...]  # A path and a phase.
    time: tuple[BlockData, ...]
    cost: tuple[BlockData, ...]


def page(subject: Subject, report: MemoryReport, options: MemoryOptions) -> str:
    return page_html(page_data(subject, report, options.space))


def page_data(subject: Subject, report: MemoryReport | None = None, space: int | None = None) -> PageData:
    module, program = subject.module, measured(subject.module)
    report = report or build(subject, MemoryOptions())
    memory, blame = program.derived(Memory), module.derived(Blame)
    instructions = [step.instruction for step in paced(program.calls.schedule())]
    names = tuple(shortened(instruction.name, _LONGEST_TEXT) for instruction in paced(instructions))
    inner = inner_steps(program).items()
    shapes: dict[Shape | None, int] = {}
    origins: dict[Origin, int] = {}
    scopes: dict[Scope, int] = {}
    allocations: dict[Allocation, int] = {}
    assignment, rows = _assignment(subject, report), []
    for holding in paced(memory.whole.holdings):
        value, start, end, kind, own_space, size, padded, first, last = holding
        slot = assignment and assignment.slot_of(value)
        origin, scope, writer, is_saved = blame.of(holding)
        named = writer or value
        rows.append(
            (
                named.frame.step(named.instruction),
                index_text(named.path) if named.path else "",
                shapes.setdefault(value.shape, len(shapes)),
                origins.setdefault(origin, len(origins)),
                scopes.setdefault(scope, len(scopes)),
                *(_KINDS[kind], first, last, own_space, size, padded, int(is_saved), int(bool(writer))),
                *(start, end),
                allocations.setdefault(slot.allocation, len(allocations)) if slot else -1,
                slot.offset if slot else 0,
            )
        )
    return PageData(
        module=shortened(module.name, _LONGEST_TEXT),
        file=subject.file.name,
        kinds=tuple(kind.value for kind in BufferKind),
        scenes=tuple(_scene(report, scene) for scene in view.scenes(report)),
        opens_on=_key(view.chosen_scene(report, space)),
        steps=PageSteps(names, tuple(instruction.line for instruction in paced(instructions))),
        inner=tuple((c.opening.line, c.closing.line, step) for c, step in inner if c.opening and c.closing),
        buffers=PageBuffers(*zip(*rows, strict=True)),
        allocations=tuple(PageAllocation(each.number, each.bytes, each.role) for each in allocations),
        map_is_xlas=not isinstance(assignment, OurAssignment),
        shapes=tuple(map(shape_text, paced(list(shapes)))),
        paddings=tuple(map(padding_reason, paced(list(shapes)))),
        origins=tuple(map(_origin, paced(list(origins)))),
        scopes=tuple((shortened(path, _LONGEST_TEXT), phase) for path, phase in scopes),
        time=_time(subject),
        cost=_cost(subject),
    )


def page_html(data: PageData) -> str:
    folder = "reports/memory/assets"
    own = (f"{folder}/{name}.js" for name in ("model", "layers", "chart", "map", "tables", "main"))
    scripts = ("reports/render/assets/blocks.js", *own)
    return self_contained("Memory", f"{folder}/memory.html", [f"{folder}/memory.css"], scripts, data)


def _assignment(subject: Subject, report: MemoryReport) -> Assignment | None:
    """XLA's if that says where buffers lie, and else ours."""
    theirs = subject.evidence().assignment() if report.needed_by == "xla" else None
    if theirs and theirs.slots:
        return theirs
    return measured(subject.module).derived(OurAssignment) if subject.module.scheduled else None


def _key(scene: view.Scene) -> str:
    return ",".join(map(str, scene.spaces))


def _scene(report: MemoryReport, scene: view.Scene) -> PageScene:
    summary = view.summary(report, scene)
    savings = [*view.groupings(report, scene, PAGE_ROWS), *view.savings(report, scene.peak, PAGE_ROWS)]
    place = _key(scene), scene.name, scene.spaces, scene.peak.step
    return PageScene(*place, page_blocks(summary), page_blocks(savings))


def _time(subject: Subject) -> tuple[BlockData, ...]:
    options = TimeOptions(top=PAGE_ROWS)
    return page_blocks(time_view.view(time_build.build(subject, options), options))


def _cost(subject: Subject) -> tuple[BlockData, ...]:
    options = Options(top=PAGE_ROWS)
    return page_blocks(cost_view.view(cost_build.build(subject, options), options))


def _origin(origin: Origin) -> PageOrigin:
    op_name, frame = shortened(origin.op_name, _LONGEST_TEXT), origin.frame
    if frame is None:
        return PageOrigin(op_name, "", "", "", borrowed=False)
    python, path = line_text(frame.file, frame.line), shortened(f"{frame.file}:{frame.line}", _LONGEST_TEXT)
    return PageOrigin(op_name, python, path, shortened(frame.function), bool(origin.lender))
