"""Tells compute from transfers and control flow, by the module, or failing that by the profile alone."""

from hlo_lsp.analysis.cost.hlo_cost_analysis import has_own_steps
from hlo_lsp.analysis.cost.transfers import transfers
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.reports.time.measuring import EventRole
from hlo_lsp.workspace.recordings.programs import Kernel, RecordedProgram

_START, _DONE = opcodes_with(Trait.START), opcodes_with(Trait.DONE)
# An async start may as well run compute on another stream, so what it wraps decides.
_MOVING = opcodes_with(Family.COLLECTIVE) | opcodes_with(Family.TRANSFER) | _DONE | (_START - {"async-start"})
_CONTROL_FLOW = opcodes_with(Trait.CONTROL_FLOW)
_MOVING_KERNELS = ("nccl", "rccl", "MemcpyH2D", "MemcpyD2H", "MemcpyP2P")


def named_instructions(module: Module) -> dict[str, Instruction]:
    """Use through `Module.derived`."""
    return {each.name: each for each in module.instructions()}


class Roles:
    def __init__(self, program: RecordedProgram, module: Module | None) -> None:
        self._program = program
        self._named = module.derived(named_instructions) if module else {}
        # The fusions in the middle of a TPU's chain are there to do other work.
        self._carriers = {
            carrier
            for transfer in (module.derived(transfers) if module else ())
            for carrier in transfer.carriers
            if carrier.kind != "fusion" or carrier in (transfer.step, transfer.last_step)
        }

    def of(self, kernel: Kernel) -> EventRole:
        instruction = self._named.get(kernel.instruction)
        opcode = instruction.opcode if instruction else self.opcode(kernel.instruction)
        if instruction in self._carriers or opcode in _MOVING or kernel.name.startswith(_MOVING_KERNELS):
            return EventRole.TRANSFER
        is_control_flow = has_own_steps(instruction) if instruction else opcode in _CONTROL_FLOW
        # Only a GPU's kernels have names. Its loops have kernels of their own, and no event around the body.
        return EventRole.CONTROL if is_control_flow and not kernel.name else EventRole.COMPUTE

    def opcode(self, name: str) -> str:
        """Without the module. Most instructions are named after their opcodes, or after JAX's primitives."""
        if outlined := self._program.outline.get(name):
            return outlined.opcode
        stem = name.partition(".")[0].replace("_", "-")
        return _PRIMITIVES.get(stem, stem)


_PRIMITIVES = {"psum": "all-reduce", "ppermute": "collective-permute", "cond": "conditional"}
