"""Reads a GPU's plane. A large profile has millions of events, so each must cost little."""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.workspace.recordings.planes import Plane, Stats, number_in
from hlo_lsp.workspace.recordings.programs import Kernel, Recording, Spans


def read_gpu(plane: Plane, device: str, recording: Recording) -> None:
    """The other lines are those that a viewer derives from the streams."""
    wanted = plane.beginnings("hlo_op", "hlo_module", "program_id")
    known: dict[tuple[object, ...], Spans] = {}
    for line in plane.lines(("Stream",)):
        origin = line.origin
        for event in paced(line.events()):
            stats = [stat for stat in event.stats if stat.startswith(wanted)]
            key = event.metadata_id, *stats
            if (spans := known.get(key)) is None:
                name = plane.event_names.get(event.metadata_id, "")
                spans = known[key] = _gpu_spans(name, plane.values(stats), device, recording)
            spans.starts.append(origin + event.offset_ps)
            spans.lengths.append(event.duration_ps)


def _gpu_spans(kernel: str, stats: Stats, device: str, recording: Recording) -> Spans:
    if not stats.get("hlo_op"):  # It is no part of a program, as with the copy of an argument.
        return Spans()
    program = recording.program(str(stats.get("hlo_module", "")), number_in(stats, "program_id"))
    instruction = str(stats["hlo_op"]).rpartition("::")[2]  # As in `while.3::fusion.7`.
    return program.tracks[device].kernels[Kernel(instruction, kernel)]
