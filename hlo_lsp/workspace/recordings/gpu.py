"""Reads a GPU's plane. A large profile has millions of events, so each must cost little."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from hlo_lsp.base.cancellation import paced
from hlo_lsp.workspace.recordings.planes import Plane, Stats, number_in
from hlo_lsp.workspace.recordings.programs import EventSpans, Kernel, Recording

_NAMING = ("hlo_op", "hlo_module", "program_id")


def read_gpu(plane: Plane, device: str, recording: Recording) -> None:
    """The other lines are those that a viewer derives from the streams."""
    wanted = plane.beginnings(*_NAMING)
    known: dict[object, EventSpans] = {}
    # A kernel's events mostly have their stats in the same places, which saves a search through them.
    usual: dict[int, Callable[[Any], object]] = {}
    for line in plane.lines(("Stream",)):
        origin = line.origin
        for event in paced(line.events()):
            kernel, stats = event.metadata_id, event.stats
            try:
                spans = known[kernel, usual[kernel](stats)]
            except LookupError:
                places = [place for place, stat in enumerate(stats) if stat.startswith(wanted)]
                if not places:  # It is no part of a program, as with the copy of an argument.
                    continue
                if len(places) == len(wanted):
                    usual[kernel] = itemgetter(*places)
                naming = tuple(stats[place] for place in places)
                if (kernel, naming) not in known:
                    name = plane.event_names.get(kernel, "")
                    known[kernel, naming] = _gpu_spans(name, plane.values(naming), device, recording)
                spans = known[kernel, naming]
            spans.starts.append(origin + event.offset_ps)
            spans.lengths.append(event.duration_ps)


def _gpu_spans(kernel: str, stats: Stats, device: str, recording: Recording) -> EventSpans:
    if not stats.get("hlo_op"):
        return EventSpans()
    program = recording.program(str(stats.get("hlo_module", "")), number_in(stats, "program_id"))
    instruction = str(stats["hlo_op"]).rpartition("::")[2]  # As in `while.3::fusion.7`.
    return program.tracks[device].kernels[Kernel(instruction, kernel)]
