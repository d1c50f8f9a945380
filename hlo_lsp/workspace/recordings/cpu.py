"""Reads the host's plane, in which XLA's CPU back end records each operation on the thread that began it.

An operation's event ends when that thread is free again. If other threads carry the work on, the operation
lasts until a second event, `end: NAME`, which is sometimes missing.
"""

from collections import defaultdict

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace.recordings.planes import Line, Plane, number_in
from hlo_lsp.workspace.recordings.programs import EventSpans, Kernel, RecordedStep, Recording, Track

_END = "end: "
_Serialized = tuple[bytes, ...]  # Stats.


class _Run(NamedTuple):
    """One event of an operation."""

    name: str
    spans: EventSpans
    place: int  # In `spans`.
    link: _Serialized  # The stat that its end repeats. A `trace.json.gz` has none.

    @property
    def end(self) -> float:
        return self.spans.starts[self.place] + self.spans.lengths[self.place]


def read_cpu(plane: Plane, host: str, recording: Recording) -> None:
    if plane.beginnings("hlo_op"):
        _Threads(plane, host, recording).read()


class _Threads:
    def __init__(self, plane: Plane, host: str, recording: Recording) -> None:
        self._plane, self._host, self._recording = plane, host, recording
        self._end_names = {
            key: name.removeprefix(_END) for key, name in plane.event_names.items() if name.startswith(_END)
        }
        self._naming = plane.beginnings("hlo_op", "hlo_module", "program_id", "device_ordinal")
        self._run_ids, self._links = plane.beginnings("run_id"), plane.beginnings("_p", "_c")
        self._known: dict[_Serialized, tuple[str, Track, EventSpans] | None] = {}
        self._steps: defaultdict[tuple[Track, _Serialized], list[_Run]] = defaultdict(list)
        self._unfinished: list[_Run] = []
        self._late_ends: list[tuple[float, str, _Serialized]] = []

    def read(self) -> None:
        # A small program runs on the thread that calls it, so any line may have operations.
        for line in self._plane.lines():
            self._read_thread(line)
        self._extend_to_late_ends()
        for (track, run_id), runs in self._steps.items():
            if run_id:  # Older versions of XLA give none.
                start = min(run.spans.starts[run.place] for run in runs)
                track.steps.append(RecordedStep(start, max(run.end for run in runs)))

    def _read_thread(self, line: Line) -> None:
        naming, run_ids, links = self._naming, self._run_ids, self._links
        latest: dict[str, _Run] = {}
        for event in paced(line.events()):
            start, stats = line.origin + event.offset_ps, event.stats[:]
            if name := self._end_names.get(event.metadata_id):
                if (run := latest.get(name)) and start <= run.end:
                    del latest[name]
                else:
                    self._late_ends.append((start, name, _picked(stats, links)))
            elif stats and (found := self._operation(_picked(stats, naming))):
                name, track, spans = found
                if name in latest:
                    self._unfinished.append(latest[name])
                latest[name] = run = _Run(name, spans, len(spans.starts), _picked(stats, links))
                spans.starts.append(start)
                spans.lengths.append(event.duration_ps)
                self._steps[track, _picked(stats, run_ids)].append(run)
        self._unfinished += latest.values()

    def _operation(self, serialized: _Serialized) -> tuple[str, Track, EventSpans] | None:
        if serialized not in self._known:
            stats, found = self._plane.values(serialized), None
            if name := str(stats.get("hlo_op") or ""):
                program = self._recording.program(
                    str(stats.get("hlo_module", "")), number_in(stats, "program_id")
                )
                track = program.tracks[f"{self._host}CPU:{number_in(stats, 'device_ordinal') or 0}"]
                found = name, track, track.kernels[Kernel(name)]
            self._known[serialized] = found
        return self._known[serialized]

    def _extend_to_late_ends(self) -> None:
        """Without links, an end belongs to the last unfinished run of its name."""
        waiting = sorted(self._unfinished, key=lambda run: -run.end)
        begun: defaultdict[object, list[_Run]] = defaultdict(list)
        for end, name, link in paced(sorted(self._late_ends)):
            while waiting and waiting[-1].end <= end:
                run = waiting.pop()
                begun[self._key(run.name, run.link)].append(run)
            if candidates := begun.get(self._key(name, link)):
                run = candidates.pop()
                run.spans.lengths[run.place] += end - run.end

    def _key(self, name: str, link: _Serialized) -> object:
        return name, *self._plane.values(link).values()


def _picked(stats: list[bytes], beginnings: tuple[bytes, ...]) -> _Serialized:
    return tuple([stat for stat in stats if stat.startswith(beginnings)])
