"""What is live at the peak or at an instruction, as a list to step through."""

from hlo_lsp.analysis.memory.blame import Blame, Cause
from hlo_lsp.analysis.memory.spaces import pool_name, pool_of_space
from hlo_lsp.analysis.memory.timeline import Holding, Memory, inner_steps
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.reports.report import measured
from hlo_lsp.reports.source import python_line, python_text
from hlo_lsp.reports.words import label, shape_text


class LiveList(NamedTuple):
    title: str
    items: list[tuple[Span, str]]  # Largest first.


def live_buffers(module: Module, instruction: Instruction | None) -> LiveList:
    """Without an instruction, at the peak of device memory."""
    program = measured(module)
    memory = program.derived(Memory)
    step = step_of(program, instruction) if instruction else next(iter(memory.pools.values())).padded_peak[1]
    if step is None:
        raise Refused("The entry computation never runs this instruction, so nothing is live at it")
    live = sorted(memory.whole.live_at(step), key=lambda holding: pool_of_space(holding.space, module))
    where = f"'{shortened(program.calls.at(step).instruction.name)}'"
    sizes = {pool: size_text(sum(h.padded for h in own.live_at(step))) for pool, own in memory.pools.items()}
    totals = ", ".join(
        f"{size} in {pool_name(pool, module)}" if len(sizes) > 1 else size for pool, size in sizes.items()
    )
    title = (
        f"Live at {where if instruction else f'the peak, {where}'}: {totals}, {counted(len(live), 'buffer')}"
    )
    live += memory.whole.guests_at(step)
    blame = module.derived(Blame)
    return LiveList(
        title if module.scheduled else f"{title} (an estimate: no schedule)",
        [(holding.value.instruction.name_span, _text(holding, blame.of(holding))) for holding in paced(live)],
    )


def step_of(program: Program, instruction: Instruction) -> int | None:
    """Its step at the first call site. In a fusion or a reducer, that is the step of the caller."""
    frames = program.frames(instruction.computation)
    return frames[0].step(instruction) if frames else inner_steps(program).get(instruction.computation)


def _text(holding: Holding, cause: Cause) -> str:
    origin, size = cause.origin, size_text(holding.padded)
    parts = [
        f"{size} ({size_text(holding.bytes)} of data)" if holding.padded > holding.bytes else size,
        label(holding.value),
        shape_text(holding.value.shape),
        "saved for backward" if cause.is_saved else holding.kind.value,
        "in an output's memory" if holding.last < holding.first else "",
        python_text(python_line(origin)),
        shortened(origin.op_name, 120),
    ]
    return "  ".join(" ".join(part.split()) for part in parts if part)
