"""Memory spaces: which of them are device memory, their names, and the one that holds a buffer.

A GPU's spaces are parts of one memory that have their own allocators, such as `S(7)` for the temporaries of
a program on several devices. A TPU's are separate memories on the chip. So a *pool* is all of device memory,
which goes by the number 0, or one space outside it.

Before layout assignment, only the header says that a parameter or a result is in host memory:

    HloModule m, entry_computation_layout={(f32[1024]{0:S(5)})->f32[1024]{0}}
    ENTRY main { parked = f32[1024]{0} parameter(0) ... }
"""

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import HOST_SPACE, memory_space
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import config_of, entry_layout
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import Shape

DEVICE_POOL = 0
VMEM = 1
# VMEM, CMEM, scalar memory and semaphores, by their colours in XLA's reports and JAX's `tpu_custom_call.py`.
_ON_TPU_CHIP = frozenset({VMEM, 2, 3, 4, 6, 8, 10, 11, 12, 15})


def is_for_tpu(module: Module | None, shape: Shape | None = None) -> bool:
    """Only a TPU tiles its layouts. This looks at `shape`, and at the program's result and parameters."""
    layout, root = module and entry_layout(module), module and module.entry and module.entry.root
    shapes = (shape, root.shape if root else None, *((layout.result, *layout.parameters) if layout else ()))
    return any(leaf.layout and leaf.layout.tiles for each in shapes if each for _, leaf in each.leaves())


def pool_of_space(space: int, module: Module) -> int:
    """A space that we do not know counts as device memory, so that it counts against the limit."""
    is_apart = space == HOST_SPACE or (space in _ON_TPU_CHIP and is_for_tpu(module))
    return space if is_apart else DEVICE_POOL


def pool_of_value(program: Program, value: HloValue) -> int:
    first = program.aliasing.buffer_of(value).values[0]
    space = memory_space(value.shape) or program.derived(spaces_in_header).get(first, 0)
    return pool_of_space(space, program.module)


def space_name(space: int, module: Module | None, shape: Shape | None = None) -> str:
    """Each backend gives the other numbers its own meaning, so they stay numbers."""
    if space == HOST_SPACE:
        return f"host memory S({space})"
    if space == VMEM and is_for_tpu(module, shape):
        return "VMEM"
    return f"memory space S({space})" if space else "main memory"


def pool_name(pool: int, module: Module) -> str:
    return "device memory" if pool == DEVICE_POOL else space_name(pool, module)


def spaces_in_header(program: Program) -> dict[HloValue, int]:
    """The buffers that the header puts outside main memory, by their first value. Use through `derived`."""
    frame, layout = program.calls.root, entry_layout(program.module)
    entry = frame.computation
    if not (program.is_entry and layout and entry.root):
        return {}
    # Parameters come last, so that one which is returned as it is stays where its caller put it.
    ends = [(entry.root, layout.result), *zip(entry.parameters, layout.parameters, strict=False)]
    leaves = [
        (instruction, index, memory_space(leaf))
        for instruction, shape in paced(ends)
        if shape and instruction.shape and shape.bare is instruction.shape.bare
        for index, leaf in shape.leaves()
    ]
    if not any(space for _, _, space in leaves):
        return {}
    spaces = {
        program.aliasing.buffer_of(value).values[0]: space
        for instruction, index, space in paced(leaves)
        for value in program.dataflow.values_at(frame, instruction, index)
    }
    return {value: space for value, space in spaces.items() if space}


def is_for_gpu(program: Program) -> bool:
    """Only a GPU's compiler gives kernels a stream, or marks a module before it schedules. Use `derived`."""
    if "fingerprint_before_lhs" in program.module.attributes.get("frontend_attributes", ""):
        return True
    instructions = (each for computation in program.calls.frames_of for each in computation.instructions)
    configs = (config_of(each) for each in paced(list(instructions)) if each.kind == "fusion")
    return any(config.find("operation_queue_id") is not None for config in configs)
