"""What is live at the peak or at an instruction, as a list to step through."""

from typing import NamedTuple

from hlo_lsp.analysis.memory.blame import Blame, Cause
from hlo_lsp.analysis.memory.timeline import Holding, Memory
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.ide.memory.words import measured, python_text, shape_text
from hlo_lsp.ide.space_words import space_name
from hlo_lsp.ide.value_words import label
from hlo_lsp.ir.nodes import Computation, Instruction, Module


class Listing(NamedTuple):
    title: str
    items: list[tuple[Span, str]]  # Largest first.


def live_buffers(module: Module, instruction: Instruction | None) -> Listing:
    """Without an instruction, at the peak of the lowest memory space, which is the device's."""
    program = measured(module)
    memory = program.derived(Memory)
    step = step_of(program, instruction) if instruction else next(iter(memory.spaces.values())).padded_peak[1]
    if step is None:
        raise Refused("The entry computation never runs this instruction, so nothing is live at it")
    live = sorted(memory.whole.live_at(step), key=lambda holding: holding.space)
    where = f"'{shortened(program.calls.at(step).instruction.name)}'"
    totals = ", ".join(
        size_text(sum(h.padded for h in live if h.space == space))
        + f" in {space_name(space, module)}" * (len(memory.spaces) > 1)
        for space in memory.spaces
    )
    title = (
        f"Live at {where if instruction else f'the peak, {where}'}: {totals}, {counted(len(live), 'buffer')}"
    )
    blame = module.derived(Blame)
    return Listing(
        title if module.scheduled else f"{title} (an estimate: no schedule)",
        [(holding.value.instruction.name_span, _text(holding, blame.of(holding))) for holding in paced(live)],
    )


def step_of(program: Program, instruction: Instruction) -> int | None:
    """Its step at the first call site. In a fusion or a reducer, that is the step of the caller."""
    frames = program.frames(instruction.computation)
    return frames[0].step(instruction) if frames else inner_steps(program).get(instruction.computation)


def inner_steps(program: Program) -> dict[Computation, int]:
    """The step that runs each fusion's or reducer's body."""
    steps: dict[Computation, int] = {}
    for computation in paced(program.module.computations[::-1]):  # Callers first.
        if computation.callers and not program.frames(computation):
            caller = computation.callers[0]
            if frames := program.frames(caller.computation):
                steps[computation] = frames[0].step(caller)
            elif caller.computation in steps:
                steps[computation] = steps[caller.computation]
    return steps


def _text(holding: Holding, cause: Cause) -> str:
    origin = cause.origin
    parts = [
        size_text(holding.padded)
        + f" ({size_text(holding.bytes)} of data)" * (holding.padded > holding.bytes),
        label(holding.value),
        shape_text(holding.value.shape),
        "saved for backward" if cause.is_saved else holding.kind.value,
        "~" * bool(origin.lender) + python_text(origin),
        shortened(origin.op_name, 120),
    ]
    return "  ".join(" ".join(part.split()) for part in parts if part)
