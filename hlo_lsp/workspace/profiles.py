"""Reads a profile: the `XSpace` that `jax.profiler` and TensorFlow write as `HOST.xplane.pb`.

It has a plane for each device, and one for the host. Names are kept once in each plane, as the metadata
of its events and of their stats, and everything else refers to them by number.
"""

import re
from collections.abc import Iterator
from typing import Any

from hlo_lsp.backend.schemas import classes
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace.forms import Form, binary_form
from hlo_lsp.workspace.protos import parsed

# From xplane.proto. A map is written as a list of entries. What is bulky stays in bytes until it is wanted.
XSPACE_CLASSES = classes(
    {
        "XSpace": {"planes": (1, "repeated XPlane")},
        "XPlane": {
            "name": (2, "string"),
            "lines": (3, "repeated bytes"),
            "event_metadata": (4, "repeated EventEntry"),
            "stat_metadata": (5, "repeated StatEntry"),
            "stats": (6, "repeated XStat"),
        },
        "LineHead": {"name": (2, "bytes"), "timestamp_ns": (3, "int64")},
        "XLine": {"events": (4, "repeated XEvent")},
        "XEvent": {
            "metadata_id": (1, "int64"),
            "offset_ps": (2, "int64"),
            "duration_ps": (3, "uint64"),
            "stats": (4, "repeated bytes"),
        },
        "RawLine": {"events": (4, "repeated bytes")},
        # Many messages, joined, read as one of these, whose fields then hold the values of all.
        "MergedEvent": {
            "metadata_id": (1, "repeated int64"),
            "offset_ps": (2, "repeated int64"),
            "duration_ps": (3, "repeated uint64"),
            "stats": (4, "MergedStat"),
        },
        "MergedStat": {"metadata_id": (1, "repeated int64"), "uint64_value": (3, "repeated uint64")},
        "EventEntry": {"key": (1, "int64"), "value": (2, "XEventMetadata")},
        "StatEntry": {"key": (1, "int64"), "value": (2, "XStatMetadata")},
        "XEventMetadata": {"name": (2, "bytes"), "stats": (5, "repeated XStat")},
        "XStatMetadata": {"name": (2, "bytes")},
        "XStat": {
            "metadata_id": (1, "int64"),
            "uint64_value": (3, "uint64"),
            "int64_value": (4, "int64"),
            "str_value": (5, "bytes"),
            "bytes_value": (6, "bytes"),
            "ref_value": (7, "uint64"),
        },
    }
)
_METADATA_PLANE, _HLO_STAT = "/host:metadata", b"Hlo Proto"
_PROGRAM = regex(r"(.*)\(([0-9]{1,20})\)", re.DOTALL)


class ProfiledModule(NamedTuple):
    name: str
    program_id: int  # By which events refer to it. On a CPU or GPU it is also the number of its dumps.
    hlo_proto: bytes


class Profile:
    def __init__(self, data: bytes) -> None:
        """Raises `Refused` if it is damaged."""
        self.planes = parsed(XSPACE_CLASSES["XSpace"], data, Form.PROFILE.value).planes

    def modules(self) -> Iterator[ProfiledModule]:
        for plane in self.planes:
            if plane.name == _METADATA_PLANE:
                yield from _modules_in(plane)


def _modules_in(plane: Any) -> Iterator[ProfiledModule]:
    wanted = {entry.key for entry in plane.stat_metadata if entry.value.name == _HLO_STAT}
    for entry in plane.event_metadata:
        _, written = program_named(entry.value.name.decode(errors="replace"))
        program_id = entry.key % 2**64 if written is None else written
        for stat in entry.value.stats:
            # Some entries hold other things than HLO under this stat.
            if stat.metadata_id in wanted and (binary := binary_form(proto := stat.bytes_value)):
                yield ProfiledModule(binary.module_name, program_id, proto)


def program_named(text: str) -> tuple[str, int | None]:
    """The name and the id in `jit_step(17)`."""
    written = _PROGRAM.fullmatch(text)
    return (written[1], int(written[2])) if written else (text, None)
