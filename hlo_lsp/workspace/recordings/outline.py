"""The names, opcodes and shapes in a profile's module. Unlike its text, these need no jaxlib."""

from typing import Any

from hlo_lsp.backend.schemas import classes
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.workspace.forms import Form
from hlo_lsp.workspace.protos import parsed

# From XLA's hlo.proto and xla_data.proto.
_HloProto = classes(
    {
        "HloProto": {"hlo_module": (1, "Module")},
        "Module": {"computations": (3, "repeated Computation")},
        "Computation": {
            "name": (1, "string"),
            "instructions": (2, "repeated Instruction"),
            "id": (5, "int64"),
        },
        "Instruction": {
            "name": (1, "string"),
            "opcode": (2, "string"),
            "shape": (3, "Shape"),
            "called_computation_ids": (38, "repeated int64"),
        },
        "Shape": {"element_type": (2, "int32"), "dimensions": (3, "repeated int64")},
    }
)["HloProto"]
_COMMON_TYPES = "invalid pred s8 s16 s32 s64 u8 u16 u32 u64 f16 f32 f64 tuple opaque c64 bf16 token"
_TYPE_NUMBERS = {name: number for number, name in enumerate(_COMMON_TYPES.split())}


class OutlinedInstruction(NamedTuple):
    computation: str
    opcode: str
    shape: Any
    wrapper: str  # The async start that runs its computation, if one does.

    def has_shape(self, shape: Shape) -> bool:
        """A tuple's elements are not compared, since each is also the shape of an instruction."""
        number = self.shape.element_type
        is_rare = number >= len(_TYPE_NUMBERS)
        has_type = _TYPE_NUMBERS.get(shape.element_type) == (None if is_rare else number)
        return has_type and (not shape.is_array or tuple(self.shape.dimensions) == shape.dims)


Outline = dict[str, OutlinedInstruction]  # XLA gives no two instructions of a module the same name.


def outline_of(hlo_proto: bytes) -> Outline:
    """Raises `Refused` if it is damaged."""
    found: Outline = {}
    wrappers: dict[int, str] = {}
    computations = parsed(_HloProto, hlo_proto, Form.PROFILE.value).hlo_module.computations
    for computation in reversed(computations):  # Callers come first that way.
        checkpoint()
        home, wrapper = computation.name, wrappers.get(computation.id, "")
        for each in computation.instructions:
            found[each.name] = OutlinedInstruction(home, each.opcode, each.shape, wrapper)
            if each.opcode == "async-start":
                wrappers.update(dict.fromkeys(each.called_computation_ids, each.name))
    return found
