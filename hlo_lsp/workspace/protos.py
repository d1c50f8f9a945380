"""Takes a module, and XLA's buffer assignment for it, out of the protos that wrap them."""

from typing import Any

from google.protobuf.message import DecodeError

from hlo_lsp.backend.schemas import classes
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace.forms import Form

# From XLA's hlo.proto, xla_data.proto and compile_options.proto.
_CLASSES = classes(
    {
        "HloSnapshot": {"hlo": (1, "HloProto")},
        "HloProto": {"hlo_module": (1, "bytes"), "buffer_assignment": (3, "bytes")},
        "HloModule": {"device_assignment": (15, "DeviceAssignment")},
        "DeviceAssignment": {"replica_count": (1, "int32"), "computation_count": (2, "int32")},
        "CompileOptions": {"executable_build_options": (3, "BuildOptions")},
        "BuildOptions": {"num_replicas": (4, "int64"), "num_partitions": (5, "int64")},
    }
)


class HloProto(NamedTuple):
    """Both parts are still serialized."""

    module: bytes
    buffer_assignment: bytes  # Empty if it has none.


def parsed(kind: Any, data: bytes, what: str) -> Any:
    """Raises `Refused` if the bytes are not such a message."""
    try:
        return kind.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise _damaged(what) from None


def _damaged(what: str) -> Refused:
    return Refused(f"this {what} is cut short or damaged")


def hlo_proto(data: bytes, form: Form) -> HloProto:
    """`form` is one of those that hold a single module."""
    if form is Form.MODULE:
        return HloProto(data, b"")
    if form is Form.STREAMED_SNAPSHOT:
        # Its length is a varint, whose last byte is the first one below 128.
        start = next(at for at, byte in enumerate(data) if byte < 0x80) + 1
        end = start + sum((byte & 0x7F) << 7 * at for at, byte in enumerate(data[:start]))
        if end > len(data):
            raise _damaged(form.value)
        data = data[start:end]
    if form is Form.SNAPSHOT:
        proto = parsed(_CLASSES["HloSnapshot"], data, form.value).hlo
    else:
        proto = parsed(_CLASSES["HloProto"], data, form.value)
    return HloProto(proto.hlo_module, proto.buffer_assignment)


def assigned_devices(module: bytes) -> tuple[int, int]:
    """How many replicas and partitions a module's device assignment has. Few modules have one."""
    devices = parsed(_CLASSES["HloModule"], module, Form.MODULE.value).device_assignment
    return devices.replica_count, devices.computation_count


def compiled_devices(compile_options: bytes) -> tuple[int, int]:
    """The same, from the options that JAX dumps beside a module."""
    options = parsed(_CLASSES["CompileOptions"], compile_options, "proto").executable_build_options
    return options.num_replicas, options.num_partitions
