"""python -m benchmarks.profiles XPROF_PYTHON PROFILE...: `time` against xprof's `hlo_stats`, both cold.

Each profile's events are repeated, one copy after another, until it has 100 MB. We skip most of the host's
events, so a second row repeats only the devices', which is our worst case.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from hlo_lsp.backend.schemas import classes

_XPROF = (
    "import sys; from xprof.convert import raw_to_tool_data as convert; "
    "assert convert.xspace_to_tool_data([sys.argv[1]], 'hlo_stats', {})[0]"
)
# Events that belong together share these, so each copy needs its own.
_LINKS = {"correlation_id", "run_id", "_p", "_c", "flow"}
_CLASSES = classes(
    {
        "XSpace": {"planes": (1, "repeated XPlane")},
        "XPlane": {"name": (2, "string"), "lines": (3, "repeated XLine"), "stats": (5, "repeated StatEntry")},
        "StatEntry": {"key": (1, "int64"), "value": (2, "StatName")},
        "StatName": {"name": (2, "string")},
        "XLine": {"timestamp_ns": (3, "int64"), "events": (4, "repeated XEvent")},
        "XEvent": {"offset_ps": (2, "int64"), "duration_ps": (3, "int64"), "stats": (4, "repeated bytes")},
        "XStat": {"metadata_id": (1, "int64"), "uint64_value": (3, "uint64"), "int64_value": (4, "int64")},
    }
)


def repeated(data: bytes, size: int, beginning: str) -> bytes:
    """Repeats the events of the planes whose names begin so."""
    space = _CLASSES["XSpace"].FromString(data)
    lines = [
        (plane, line) for plane in space.planes if plane.name.startswith(beginning) for line in plane.lines
    ]
    ends = (
        1000 * line.timestamp_ns + each.offset_ps + each.duration_ps
        for _, line in lines
        for each in line.events
    )
    period, own_size = max(ends, default=0), sum(line.ByteSize() for _, line in lines)
    if not period:
        return b""
    for plane, line in lines:
        names, originals = {entry.key: entry.value.name for entry in plane.stats}, list(line.events)
        for copy in range(1, (size - len(data)) // own_size + 1):
            line.events.extend(originals)
            for event in line.events[len(line.events) - len(originals) :]:
                _move(event, names, copy, period)
    return bytes(space.SerializeToString())


def _move(event: Any, names: dict[int, str], copy: int, period: int) -> None:
    event.offset_ps += copy * period
    for place, data in enumerate(event.stats):
        stat = _CLASSES["XStat"].FromString(data)
        name = names.get(stat.metadata_id)
        if name == "device_offset_ps":
            stat.uint64_value += copy * period
        elif name in _LINKS and stat.uint64_value:
            stat.uint64_value ^= copy << 16
        elif name in _LINKS:
            stat.int64_value ^= copy << 16
        else:
            continue
        event.stats[place] = stat.SerializeToString()


def _write(large: Path, original: Path, size: int, beginning: str) -> int:
    return large.write_bytes(repeated(original.read_bytes(), size, beginning))


def _ratios(rounds: list[list[tuple[float, float, float]]]) -> str:
    ours, theirs = (map(min, zip(*own, strict=True)) for own in zip(*rounds, strict=True))
    return " | ".join(f"{a:,.1f} / {b:,.1f} = {a / b:.2f}" for a, b in zip(ours, theirs, strict=True))


def _measure(command: list[str], profile: Path) -> tuple[float, float, float]:
    """Seconds, processor seconds and MB. Each run gets a new folder, since xprof keeps its results there."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(profile, Path(folder, "host.xplane.pb"))
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, str(copy)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command[0]} failed on {profile}")
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.profiles", description="Prints a Markdown table."
    )
    parser.add_argument("xprof", metavar="XPROF_PYTHON", help="a Python that has xprof")
    parser.add_argument("profiles", metavar="PROFILE", nargs="+", type=Path, help="an .xplane.pb")
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=2, help="the best of so many counts")
    arguments = parser.parse_args()
    commands = [sys.executable, "-m", "hlo_lsp", "time"], [arguments.xprof, "-c", _XPROF]
    print("| Profile | Repeated | MB | Seconds, ours / xprof's | Processor seconds | MB of memory |")
    print("|---" * 6 + "|")
    for path in arguments.profiles:
        for label, beginning in (("all events", ""), ("the devices'", "/device:")):
            with tempfile.NamedTemporaryFile() as file:
                large = Path(file.name)
                # A child's peak of memory starts from its parent's, so this process must stay small.
                with ProcessPoolExecutor(1) as pool:
                    size = pool.submit(_write, large, path, arguments.megabytes * 10**6, beginning).result()
                if size:
                    rounds = [[_measure(each, large) for each in commands] for _ in range(arguments.runs)]
                    print(
                        f"| {path.parent.name} | {label} | {size / 10**6:.0f} | {_ratios(rounds)} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
