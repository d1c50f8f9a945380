"""Reads a profile: the `XSpace` that `jax.profiler` and TensorFlow write as `HOST.xplane.pb`.

It has a plane for each device, and one for the host. Names are kept once in each plane, as the metadata
of its events and of their stats, and everything else refers to them by number.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hlo_lsp.backend.schemas import classes
from hlo_lsp.workspace.forms import Form, binary_form
from hlo_lsp.workspace.protos import parsed

# From xplane.proto. A map is written as a list of entries.
_XSpace = classes(
    {
        "XSpace": {"planes": (1, "repeated XPlane")},
        "XPlane": {
            "name": (2, "string"),
            "event_metadata": (4, "repeated EventEntry"),
            "stat_metadata": (5, "repeated StatEntry"),
        },
        "EventEntry": {"key": (1, "int64"), "value": (2, "XEventMetadata")},
        "StatEntry": {"key": (1, "int64"), "value": (2, "XStatMetadata")},
        "XEventMetadata": {"name": (2, "bytes"), "stats": (5, "repeated XStat")},
        "XStatMetadata": {"name": (2, "bytes")},
        "XStat": {"metadata_id": (1, "int64"), "bytes_value": (6, "bytes")},
    }
)["XSpace"]
_METADATA_PLANE, _HLO_STAT = "/host:metadata", b"Hlo Proto"
_PROGRAM_ID = re.compile(rb"\(([0-9]{1,20})\)\Z")


class ProfiledModule(NamedTuple):
    name: str
    program_id: int  # By which events refer to it. On a CPU or GPU it is also the number of its dumps.
    hlo_proto: bytes


class Profile:
    def __init__(self, data: bytes) -> None:
        """Raises `Refused` if it is damaged."""
        self._space = parsed(_XSpace, data, Form.PROFILE.value)

    def modules(self) -> Iterator[ProfiledModule]:
        for plane in self._space.planes:
            if plane.name == _METADATA_PLANE:
                yield from _modules_in(plane)


def _modules_in(plane: Any) -> Iterator[ProfiledModule]:
    wanted = {entry.key for entry in plane.stat_metadata if entry.value.name == _HLO_STAT}
    for entry in plane.event_metadata:
        written = _PROGRAM_ID.search(entry.value.name)
        program_id = int(written[1]) if written else entry.key % 2**64
        for stat in entry.value.stats:
            # Some entries hold other things than HLO under this stat.
            if stat.metadata_id in wanted and (binary := binary_form(proto := stat.bytes_value)):
                yield ProfiledModule(binary.module_name, program_id, proto)
