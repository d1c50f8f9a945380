"""Turns a `trace.json.gz` back into the planes that it was made from, so that one reader serves both.

It has lost the modules, the facts about the devices, and most programs' ids.
"""

import json
from collections import defaultdict
from typing import Any

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace.profiles import XSPACE_CLASSES

_TEXTS = ("hlo_op", "hlo_module")
_NUMBERS = ("program_id", "run_id", "device_ordinal", "device_offset_ps", "device_duration_ps")
_STAT_IDS = {name: key for key, name in enumerate((*_TEXTS, *_NUMBERS), 1)}
_PICOSECONDS = 10**6  # In a microsecond.


def planes_of_trace(data: bytes) -> list[Any]:
    """Raises `Refused`."""
    try:
        return _planes(json.loads(data)["traceEvents"])
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise Refused("this trace is cut short or damaged") from None


def _planes(events: list[dict[str, Any]]) -> list[Any]:
    names: dict[
        tuple[object, object], str
    ] = {}  # Of each thread, and with None for a thread of each process.
    processes: dict[object, dict[object, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for event in paced(events):
        if event.get("ph") == "X":
            processes[event["pid"]][event["tid"]].append(event)
        elif event.get("name") in ("process_name", "thread_name"):
            thread = event["tid"] if event["name"] == "thread_name" else None
            names[event["pid"], thread] = event["args"]["name"]
    planes = []
    for process, threads in processes.items():
        plane = XSPACE_CLASSES["XPlane"](name=names.get((process, None), ""))
        event_ids: dict[str, int] = {}
        for thread, own in threads.items():
            plane.lines.append(_line(names.get((process, thread), ""), own, event_ids))
        for entries, ids in ((plane.event_metadata, event_ids), (plane.stat_metadata, _STAT_IDS)):
            for name, key in ids.items():
                entries.add(key=key).value.name = name.encode()
        planes.append(plane)
    return planes


def _line(name: str, events: list[dict[str, Any]], event_ids: dict[str, int]) -> bytes:
    line = XSPACE_CLASSES["XLine"]()
    for event in paced(sorted(events, key=lambda event: event["ts"])):
        line.events.add(
            metadata_id=event_ids.setdefault(event["name"], len(event_ids) + 1),
            offset_ps=round(float(event["ts"]) * _PICOSECONDS),
            duration_ps=round(float(event.get("dur", 0)) * _PICOSECONDS),
            stats=[_stat(key, value) for key, value in event.get("args", {}).items() if key in _STAT_IDS],
        )
    return bytes(
        XSPACE_CLASSES["LineHead"](name=name.encode()).SerializeToString() + line.SerializeToString()
    )


def _stat(name: str, value: Any) -> bytes:
    field = {"str_value": value.encode()} if name in _TEXTS else {"uint64_value": int(value) % 2**64}
    return bytes(XSPACE_CLASSES["XStat"](metadata_id=_STAT_IDS[name], **field).SerializeToString())
