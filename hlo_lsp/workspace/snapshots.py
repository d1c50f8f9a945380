"""The arguments that an `HloSnapshot` holds."""

import array
from collections.abc import Iterator
from typing import Any

from hlo_lsp.backend.schemas import classes
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace.protos import parsed

# From `LiteralProto` in XLA's xla_data.proto. Packed floats and bools read as their own bytes.
_BYTES = (2, 3, 8, 9, *range(11, 14), *range(15, 34), 35, 36)
_VARINTS = {4: ("int32", "i"), 5: ("int64", "q"), 6: ("uint32", "I"), 7: ("uint64", "Q")}

_CLASSES = classes(
    {
        "HloSnapshot": {"arguments": (2, "repeated Literal")},
        "Literal": {
            "shape": (1, "Shape"),
            "elements": (10, "repeated Literal"),
            **{f"data_{number}": (number, "bytes") for number in _BYTES},
            **{f"data_{number}": (number, f"repeated {kind}") for number, (kind, _) in _VARINTS.items()},
        },
        "Shape": {"element_type": (2, "int32"), "dimensions": (3, "repeated int64"), "layout": (5, "Layout")},
        "Layout": {"minor_to_major": (1, "repeated int64")},
    }
)


class StoredArray(NamedTuple):
    data: bytes
    dims: tuple[int, ...]
    minor_to_major: tuple[int, ...]


def snapshot_arguments(data: bytes) -> list[StoredArray]:
    """Every array of every argument, in order."""
    return list(_arrays(parsed(_CLASSES["HloSnapshot"], data, "snapshot").arguments))


def _arrays(literals: Any) -> Iterator[StoredArray]:
    for literal in literals:  # Protobuf limits how deep they nest.
        shape, data = literal.shape, b""
        for field, value in literal.ListFields():
            if field.number in _VARINTS:
                data = array.array(_VARINTS[field.number][1], value).tobytes()
            elif field.number in _BYTES:
                data = value
        if data or shape.dimensions:
            yield StoredArray(data, tuple(shape.dimensions), tuple(shape.layout.minor_to_major))
        yield from _arrays(literal.elements)
