"""One self-contained HTML page of a module's memory. Its markup, style and script are in `assets/`.

The dump's text reaches the page only as JSON, and the script only ever writes it as text.
"""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.memory.timeline import BufferKind, Memory
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import Record, to_json
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.memory.live_buffers import inner_steps
from hlo_lsp.ide.memory.report import XlaMismatch, XlaTotals, assigned
from hlo_lsp.ide.memory.words import estimate_reasons, measured, python_text, shape_text, space_text
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.verify.checked import Checked

_KINDS = {kind: number for number, kind in enumerate(BufferKind)}
_LONGEST_TEXT = 400


class Space(Record):
    space: int
    name: str


class Steps(Record):
    name: tuple[str, ...]
    line: tuple[int, ...]


class Buffers(Record):
    step: tuple[int, ...]  # That of the instruction that names the buffer.
    path: tuple[str, ...]
    shape: tuple[int, ...]  # This and the next two are indexes into the page's lists.
    origin: tuple[int, ...]
    kind: tuple[int, ...]
    start: tuple[int, ...]
    end: tuple[int, ...]
    space: tuple[int, ...]
    bytes: tuple[int, ...]
    padded: tuple[int, ...]


class Source(Record):
    op: str
    python: str
    path: str
    function: str
    borrowed: bool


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
    origins: tuple[Source, ...]


def page_data(checked: Checked, module: Module, name: str, assignment: Assignment | None = None) -> PageData:
    program = measured(module)
    memory, attribution = program.derived(Memory), module.derived(Attribution)
    instructions = [step.instruction for step in paced(program.calls.schedule())]
    names = tuple(shortened(instruction.name, _LONGEST_TEXT) for instruction in paced(instructions))
    inner = inner_steps(program).items()
    shapes: dict[Shape | None, int] = {}
    origins: dict[Origin, int] = {}
    rows = [
        (
            value.frame.step(value.instruction),
            index_text(value.path) if value.path else "",
            shapes.setdefault(value.shape, len(shapes)),
            origins.setdefault(attribution.of(value.instruction), len(origins)),
            *(_KINDS[kind], start, end, space, size, padded),
        )
        for value, start, end, kind, space, size, padded in paced(memory.whole.holdings)
    ]
    return PageData(
        shortened(module.name, _LONGEST_TEXT),
        name,
        estimate_reasons(checked, program),
        assigned(assignment, program) if assignment else None,
        tuple(kind.value for kind in BufferKind),
        tuple(Space(space, space_text(space)) for space in memory.spaces),
        Steps(names, tuple(instruction.line for instruction in paced(instructions))),
        tuple((c.opening.line, c.closing.line, step) for c, step in inner if c.opening and c.closing),
        Buffers(*zip(*rows, strict=True)),
        tuple(map(shape_text, paced(list(shapes)))),
        tuple(map(_source, paced(list(origins)))),
    )


def page_html(data: PageData) -> str:
    style = _asset("memory.css")
    script = "".join(map(_asset, ("model.js", "chart.js", "tables.js", "main.js")))
    return Template(_asset("memory.html")).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=to_json(data, compact=True).replace("<", "\\u003c"),
    )


def _source(origin: Origin) -> Source:
    op_name, frame = shortened(origin.op_name, _LONGEST_TEXT), origin.frame
    path = shortened(f"{frame.file}:{frame.line}", _LONGEST_TEXT) if frame else ""
    function = shortened(frame.function) if frame else ""
    return Source(op_name, python_text(origin), path, function, bool(origin.lender))


@cache
def _asset(name: str) -> str:
    return (files("hlo_lsp.ide.memory") / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
