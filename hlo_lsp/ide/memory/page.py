"""One self-contained HTML page of a module's memory. Its markup, style and script are in `assets/`.

The dump's text reaches the page only as JSON, and the script only ever writes it as text.
"""

import json
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.memory.timeline import BufferKind, Holding, Memory
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.memory.report import Data, assigned
from hlo_lsp.ide.memory.words import estimate_reasons, measured, python_text, shape_text, space_text
from hlo_lsp.ir.nodes import Computation, Module
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.verify.checked import Checked

_KINDS = {kind: number for number, kind in enumerate(BufferKind)}
_LONGEST_TEXT = 400


def page_data(checked: Checked, module: Module, file_name: str, assignment: Assignment | None = None) -> Data:
    """In columns, as a model has tens of thousands of rows. Lines count from 0."""
    program = measured(module)
    memory = program.derived(Memory)
    instructions = [step.instruction for step in paced(program.calls.schedule())]
    return {
        "module": shortened(module.name, _LONGEST_TEXT),
        "file": file_name,
        "estimate": estimate_reasons(checked, program),
        "xla": assignment and assigned(assignment, program),
        "kinds": [kind.value for kind in BufferKind],
        "spaces": [{"space": space, "name": space_text(space)} for space in memory.spaces],
        "steps": {
            "name": [shortened(instruction.name, _LONGEST_TEXT) for instruction in paced(instructions)],
            "line": [instruction.line for instruction in paced(instructions)],
        },
        "inner": _inner_lines(program),
        **_buffers(memory.whole.holdings, module.derived(Attribution)),
    }


def page_html(data: Data) -> str:
    style, script = (
        _asset("memory.css"),
        "".join(map(_asset, ("model.js", "chart.js", "tables.js", "main.js"))),
    )
    return Template(_asset("memory.html")).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _buffers(holdings: list[Holding], attribution: Attribution) -> Data:
    """`step` is that of the instruction that names the buffer; `shape` and `origin` index their lists."""
    shapes: dict[Shape | None, int] = {}
    origins: dict[Origin, int] = {}
    values = [holding.value for holding in paced(holdings)]
    columns = {
        "step": [value.frame.step(value.instruction) for value in paced(values)],
        "path": [index_text(value.path) if value.path else "" for value in paced(values)],
        "shape": [shapes.setdefault(value.shape, len(shapes)) for value in paced(values)],
        "origin": [origins.setdefault(attribution.of(v.instruction), len(origins)) for v in paced(values)],
        "kind": [_KINDS[holding.kind] for holding in paced(holdings)],
    }
    for field in ("start", "end", "space", "bytes", "padded"):
        columns[field] = [getattr(holding, field) for holding in paced(holdings)]
    return {
        "buffers": columns,
        "shapes": [shape_text(shape) for shape in paced(list(shapes))],
        "origins": [_origin(origin) for origin in paced(list(origins))],
    }


def _origin(origin: Origin) -> Data:
    frame = origin.frame
    return {
        "op": shortened(origin.op_name, _LONGEST_TEXT),
        "python": python_text(origin),
        "path": shortened(f"{frame.file}:{frame.line}", _LONGEST_TEXT) if frame else "",
        "function": shortened(frame.function) if frame else "",
        "borrowed": bool(origin.lender),
    }


def _inner_lines(program: Program) -> list[tuple[int, int, int]]:
    """The first and last line of each fusion's or reducer's body, and the step that runs it."""
    steps: dict[Computation, int] = {}
    for computation in paced(program.module.computations[::-1]):  # Callers first.
        if computation.callers and not program.frames(computation):
            caller = computation.callers[0]
            if frames := program.frames(caller.computation):
                steps[computation] = frames[0].step(caller)
            elif caller.computation in steps:
                steps[computation] = steps[caller.computation]
    return [(c.opening.line, c.closing.line, step) for c, step in steps.items() if c.opening and c.closing]


@cache
def _asset(name: str) -> str:
    return (files("hlo_lsp.ide.memory") / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
