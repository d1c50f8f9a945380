"""The memory space of a buffer.

Before layout assignment, only the header says that a parameter or a result is in host memory:

    HloModule m, entry_computation_layout={(f32[1024]{0:S(5)})->f32[1024]{0}}
    ENTRY main { parked = f32[1024]{0} parameter(0) ... }
"""

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import memory_space
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import entry_layout


def space_of(program: Program, value: HloValue) -> int:
    first = program.aliasing.buffer_of(value).values[0]
    return memory_space(value.shape) or program.derived(spaces_in_header).get(first, 0)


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
