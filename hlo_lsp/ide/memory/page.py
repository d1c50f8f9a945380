"""One self-contained HTML page of a module's memory. Its markup, style and script are in `assets/`."""

from hlo_lsp.analysis.attribution import Origin
from hlo_lsp.analysis.memory.blame import Blame
from hlo_lsp.analysis.memory.timeline import BufferKind, Memory
from hlo_lsp.analysis.scopes import Scope
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import Record
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.cost import tables as cost_tables
from hlo_lsp.ide.cost.report import cost_report
from hlo_lsp.ide.memory.live_buffers import inner_steps
from hlo_lsp.ide.memory.padding_words import padding_reason
from hlo_lsp.ide.memory.records import XlaMismatch, XlaTotals
from hlo_lsp.ide.memory.report import assigned, xla_space
from hlo_lsp.ide.memory.sentences import verdict_text
from hlo_lsp.ide.memory.verdict import verdict
from hlo_lsp.ide.memory.words import estimate_reasons, measured, python_text, shape_text
from hlo_lsp.ide.pages import self_contained
from hlo_lsp.ide.space_words import space_name
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.workspace.devices import Capacity, device_beside
from hlo_lsp.workspace.dumps import assignment_beside
from hlo_lsp.workspace.file import File

_KINDS = {kind: number for number, kind in enumerate(BufferKind)}
_LONGEST_TEXT = 400
_COST_ROWS = 10


class Space(Record):
    space: int
    name: str


class Steps(Record):
    name: tuple[str, ...]
    line: tuple[int, ...]


class Buffers(Record):
    step: tuple[int, ...]  # That of the instruction that names the buffer. For a stack, that is its writer.
    path: tuple[str, ...]
    shape: tuple[int, ...]  # This and the next three are indexes into the page's lists.
    origin: tuple[int, ...]
    scope: tuple[int, ...]
    kind: tuple[int, ...]
    start: tuple[int, ...]
    end: tuple[int, ...]
    space: tuple[int, ...]
    bytes: tuple[int, ...]
    padded: tuple[int, ...]
    saved: tuple[int, ...]  # This and the next are 0 or 1.
    stacked: tuple[int, ...]


class Source(Record):
    op: str
    python: str
    path: str
    function: str
    borrowed: bool


class CostTable(Record):
    title: str
    rows: tuple[tuple[str, ...], ...]  # The headings first.
    more: int


class Cost(Record):
    sentences: tuple[str, ...]
    tables: tuple[CostTable, ...]
    numeric: tuple[str, ...]  # The headings of the columns that are set to the right.


class PageData(Record):
    """Tables are stored by column, as a model has tens of thousands of rows. Lines count from 0."""

    module: str
    file: str
    estimate: tuple[str, ...]
    xla: XlaTotals | XlaMismatch | None
    kinds: tuple[str, ...]
    spaces: tuple[Space, ...]
    steps: Steps
    inner: tuple[tuple[int, int, int], ...]  # A fusion's or reducer's first line, last line and step.
    buffers: Buffers
    shapes: tuple[str, ...]
    paddings: tuple[str, ...]  # Why each shape is padded.
    origins: tuple[Source, ...]
    scopes: tuple[tuple[str, str], ...]  # A path and a phase.
    verdict: str
    cost: Cost


def page_data(file: File, module: Module, limit: Capacity | None = None) -> PageData:
    program, assignment = measured(module), assignment_beside(file.path)
    memory, blame = program.derived(Memory), module.derived(Blame)
    instructions = [step.instruction for step in paced(program.calls.schedule())]
    names = tuple(shortened(instruction.name, _LONGEST_TEXT) for instruction in paced(instructions))
    inner = inner_steps(program).items()
    shapes: dict[Shape | None, int] = {}
    origins: dict[Origin, int] = {}
    scopes: dict[Scope, int] = {}
    rows = []
    for holding in paced(memory.whole.holdings):
        value, start, end, kind, space, size, padded = holding
        origin, scope, writer, is_saved = blame.of(holding)
        named = writer or value
        rows.append(
            (
                named.frame.step(named.instruction),
                index_text(named.path) if named.path else "",
                shapes.setdefault(value.shape, len(shapes)),
                origins.setdefault(origin, len(origins)),
                scopes.setdefault(scope, len(scopes)),
                *(_KINDS[kind], start, end, space, size, padded, int(is_saved), int(bool(writer))),
            )
        )
    xla = assigned(assignment, program) if assignment else None
    device_bytes = memory.spaces[0].padded_peak[0] if 0 in memory.spaces else 0
    judged = verdict(limit or device_beside(file.path), device_bytes, xla_space(xla, 0))
    return PageData(
        module=shortened(module.name, _LONGEST_TEXT),
        file=file.name,
        estimate=estimate_reasons(file.checked, program),
        xla=xla,
        kinds=tuple(kind.value for kind in BufferKind),
        spaces=tuple(Space(space, space_name(space, module)) for space in memory.spaces),
        steps=Steps(names, tuple(instruction.line for instruction in paced(instructions))),
        inner=tuple((c.opening.line, c.closing.line, step) for c, step in inner if c.opening and c.closing),
        buffers=Buffers(*zip(*rows, strict=True)),
        shapes=tuple(map(shape_text, paced(list(shapes)))),
        paddings=tuple(map(padding_reason, paced(list(shapes)))),
        origins=tuple(map(_source, paced(list(origins)))),
        scopes=tuple((shortened(path, _LONGEST_TEXT), phase) for path, phase in scopes),
        verdict=verdict_text(judged) if judged else "",
        cost=_cost(file, module),
    )


def page_html(data: PageData) -> str:
    styles = ("assets/theme.css", "memory/assets/memory.css")
    scripts = (f"memory/assets/{name}.js" for name in ("model", "layers", "chart", "tables", "main"))
    return self_contained("Memory", "memory/assets/memory.html", styles, scripts, data)


def _cost(file: File, module: Module) -> Cost:
    report = cost_report(module, file.path)
    tables = cost_tables.tables(report, _COST_ROWS)
    return Cost(
        (*cost_tables.summary(report), *report.notes),
        tuple(CostTable(table.title, tuple(table.rows), table.more) for table in tables),
        tuple(sorted(cost_tables.NUMERIC)),
    )


def _source(origin: Origin) -> Source:
    op_name, frame = shortened(origin.op_name, _LONGEST_TEXT), origin.frame
    path = shortened(f"{frame.file}:{frame.line}", _LONGEST_TEXT) if frame else ""
    function = shortened(frame.function) if frame else ""
    return Source(op_name, python_text(origin), path, function, bool(origin.lender))
