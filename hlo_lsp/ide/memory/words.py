"""What the report, the page and the lens all say about memory, in the same words."""

from hlo_lsp.analysis.attribution import Origin
from hlo_lsp.analysis.memory.partitioning import is_unpartitioned
from hlo_lsp.analysis.memory.timeline import Memory
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.memory.records import PythonLine, PythonOrigin
from hlo_lsp.ide.python_source import line_text
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import UNBOUNDED, Shape
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.compatibility import brief


def measured(module: Module) -> Program:
    if program := program_of(module):
        return program
    if module.fragment:
        raise Refused("Part of the module is missing, so there is no peak to give.")
    raise Refused(
        f"'{shortened(module.name)}' has no instruction in its entry computation, so nothing to measure"
    )


def shape_text(shape: Shape | None) -> str:
    """Shows the layout only if it affects the size or the memory space."""
    if shape is None:
        return "?"
    return shortened(str(shape)) if shape.layout and shape.layout.attributes else brief(shape)


def python_text(origin: Origin) -> str:
    return line_text(origin.frame.file, origin.frame.line) if origin.frame else ""


def estimate_reasons(checked: Checked, program: Program) -> tuple[str, ...]:
    """Why the figures are only an estimate; empty if they are what XLA's schedule needs."""
    module = program.module
    shapes = {holding.value.shape for holding in paced(program.derived(Memory).whole.holdings)}
    reasons = {
        "The module has errors, and an instruction with an error is taken to make a new buffer.": (
            checked.has_errors(module)
        ),
        "The module has no schedule, so text order stands in for one; XLA will fuse and reorder it.": (
            not module.scheduled
        ),
        "The module is not partitioned yet, so sizes are of whole arrays, not of one device's share.": (
            is_unpartitioned(module)
        ),
        "Its calls are too many to count separately, so call sites are merged.": program.calls.merged,
        "An array with a dimension without a bound counts as 0 B.": any(
            s and UNBOUNDED in s.dims for s in shapes
        ),
    }
    return tuple(reason for reason, applies in reasons.items() if applies)


def plural(kind: str) -> str:
    return {"temporary": "temporaries", "thread-local": "thread-local"}.get(kind, f"{kind}s")


def python_line_text(python: PythonLine | None) -> str:
    """`model.py:12`, after a `~` if the line is borrowed."""
    borrowed = isinstance(python, PythonOrigin) and python.borrowed
    return "~" * borrowed + line_text(python.file, python.line) if python else ""


def short_name(name: str, width: int = 32) -> str:
    """Leaves out the computation, and the middle of a long name, since its number tells it from others."""
    name = name.rpartition("/")[2].removesuffix("{}")
    return name if len(name) <= width else f"{name[: width - 15]}…{name[-14:]}"
