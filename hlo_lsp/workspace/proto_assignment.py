"""Reads XLA's buffer assignment from an `HloProto`. This needs no jaxlib."""

from typing import Any

from hlo_lsp.analysis.memory.assignment import Allocation, Assignment, Slot
from hlo_lsp.backend.schemas import classes
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.syntax.shape import Index
from hlo_lsp.workspace.forms import Form, binary_form
from hlo_lsp.workspace.protos import hlo_proto, parsed

# From XLA's hlo.proto and xla_data.proto.
_CLASSES = classes(
    {
        "BufferAssignment": {
            "logical_buffers": (1, "repeated LogicalBuffer"),
            "buffer_allocations": (3, "repeated BufferAllocation"),
        },
        "LogicalBuffer": {"id": (1, "int64"), "defined_at": (3, "Location")},
        "Location": {
            "instruction_name": (2, "string"),
            "shape_index": (3, "repeated int64"),
            "instruction_id": (4, "int64"),
        },
        "BufferAllocation": {
            "index": (1, "int64"),
            "size": (2, "int64"),
            "is_thread_local": (3, "bool"),
            "is_entry_computation_parameter": (5, "bool"),
            "maybe_live_out": (7, "bool"),
            "color": (8, "int64"),
            "assigned": (9, "repeated Assigned"),
            "is_constant": (12, "bool"),
        },
        "Assigned": {"logical_buffer_id": (1, "int64"), "offset": (2, "int64")},
        "Module": {"computations": (3, "repeated Computation")},
        "Computation": {"instructions": (2, "repeated Instruction")},
        "Instruction": {"name": (1, "string"), "shape": (3, "Shape"), "id": (35, "int64")},
        "Shape": {
            "element_type": (2, "int32"),
            "dimensions": (3, "repeated int64"),
            "tuple_shapes": (4, "repeated Shape"),
            "is_dynamic_dimension": (6, "repeated bool"),
        },
    }
)
# The first that is set names the allocation: a donated parameter is live out as well.
_ROLES = {
    "is_entry_computation_parameter": "parameter",
    "is_constant": "constant",
    "is_thread_local": "thread-local",
    "maybe_live_out": "output",
}
# The usual values of PrimitiveType. Shapes serve only to notice that a dump's text has been edited.
_TYPES = dict(
    enumerate(("pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"), 1)
)
_TYPES[16] = "bf16"


def proto_assignment(name: str, data: bytes) -> Assignment | None:
    """None if the data is not a proto that has one. Raises `Refused` if it is damaged."""
    binary = binary_form(data)
    if not binary or binary.form not in (Form.HLO_PROTO, Form.SNAPSHOT):
        return None
    proto = hlo_proto(data, binary.form)
    assignment = parsed(_CLASSES["BufferAssignment"], proto.buffer_assignment, "buffer assignment")
    if not assignment.buffer_allocations:
        return None
    module = parsed(_CLASSES["Module"], proto.module, Form.MODULE.value)
    instructions = {each.id: each for computation in module.computations for each in computation.instructions}
    locations = {buffer.id: buffer.defined_at for buffer in assignment.logical_buffers}
    allocations, slots = [], {}
    for written in assignment.buffer_allocations:
        checkpoint()
        role = next((role for flag, role in _ROLES.items() if getattr(written, flag)), "temporary")
        allocations.append(Allocation(written.index, written.size, written.color, role))
        for assigned in written.assigned:
            if location := locations.get(assigned.logical_buffer_id):
                index = tuple(location.shape_index)
                # Older XLA gives the instruction's name, and newer XLA its number.
                instruction = None if location.instruction_name else instructions.get(location.instruction_id)
                key = (instruction.name if instruction else location.instruction_name, index)
                shape = _shape_text(instruction.shape, index) if instruction else ""
                slots[key] = Slot(allocations[-1], assigned.offset, shape)
    return Assignment(name, allocations, slots)


def _shape_text(shape: Any, index: Index) -> str:
    """Empty unless it is a static array of a usual type."""
    for step in index:
        if not 0 <= step < len(shape.tuple_shapes):
            return ""
        shape = shape.tuple_shapes[step]
    if shape.element_type not in _TYPES or any(shape.is_dynamic_dimension):
        return ""
    return f"{_TYPES[shape.element_type]}[{','.join(map(str, shape.dimensions))}]"
