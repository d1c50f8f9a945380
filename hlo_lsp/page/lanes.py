"""One step as events in time, which `assets/views/pictures/timeline.js` lays out.

The estimated step is a plan for each computation, so a loop's body is sent once however often it runs. The
script has the kernels' times from `figures`. A measured step is a list of events on one device.
"""

from collections.abc import Callable, Iterator
from math import inf, nextafter
from operator import itemgetter

from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.cost.transfers import transfers
from hlo_lsp.analysis.time.estimates import Estimates
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import replace
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.linking import written
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.page.columns import coded
from hlo_lsp.page.document import Sheet, packed
from hlo_lsp.page.explored import Explored
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.time.basis import basis_of
from hlo_lsp.reports.time.measured import MeasuredTimes
from hlo_lsp.reports.time.measuring import PICOSECONDS, EventRole, row_name
from hlo_lsp.reports.time.records import DeviceTime, TimeReport
from hlo_lsp.reports.words import estimate_basis
from hlo_lsp.workspace.recordings.programs import RecordedStep, Track

_MOST_DEVICES = 8
_MOST_EVENTS = 40_000  # Of one device, in one role. Beyond that, neighbouring short ones are joined.

_Subject = int | str  # An instruction's id, or a name that only the profile has.


class _Event(NamedTuple):
    """Times are in picoseconds."""

    start: float
    length: float
    name: str  # It is empty for several that are joined.


def lanes(explored: Explored) -> object:
    if not (report := explored.result("time")):
        return None
    estimates, measured = basis_of(report)
    joined = measured.instructions if measured else {}

    def subject(name: str) -> _Subject:
        return explored.ids[written(joined[name])] if name in joined else name

    recorded = _recorded_steps(report, subject)
    if not estimates or not estimates.step.total_us:
        return {"recorded": recorded} if recorded else None
    return {
        "recorded": recorded,
        "plans": _plans(explored, estimates),
        "basis": estimate_basis(estimates.device.name, report.device_assumed),
    }


def with_lanes(without_module: Sheet, result: Result) -> Sheet:
    """A profile that has only names still has a step to show."""
    if not isinstance(result, TimeReport) or not (recorded := _recorded_steps(result, str)):
        return without_module
    part = packed({"recorded": recorded})
    return replace(without_module, parts=without_module.parts | {"lanes": part})


def _plans(explored: Explored, estimates: Estimates) -> list[object]:
    """Callers come first. What a copy wraps, and a branch that is not taken, have None for a plan."""
    runs, ids = explored.module.derived(Runs), explored.ids
    starters = {each.collective: each.step for each in explored.module.derived(transfers)}
    numbers = {home: number for number, home in enumerate(runs.callers)}
    reached = {0}

    def plan(home: Computation) -> object:
        events = estimates.stream_events(home)
        keys = {key: number for number, key in enumerate(dict.fromkeys(event.transfer for event in events))}
        copies = keys.keys() - starters.keys()
        # The figures give a start the time of its transfer, and have nothing for what shorthand stands for.
        special = home.instructions if home.implicit else [starters.get(key, key) for key in keys]
        return {
            "ids": [ids[written(each)] for each in home.instructions] if home.implicit else None,
            "computation": None if home.implicit else home.index,
            "kernels": {
                each.position: 0 if each in copies else estimates.kernel_us(each) for each in special
            },
            "calls": {each.position: turns(each) for each in runs.callers[home] if each not in copies},
            "transfers": [ids[written(starters.get(key, key))] for key in keys],
            "events": [
                (done, is_wait, stream.name.lower(), keys[key], us)
                for done, is_wait, stream, key, us in events
            ],
        }

    def turns(caller: Instruction) -> list[tuple[int, int]]:
        """Each plan that it runs, and how often. A loop's condition comes before its body."""
        pairs = zip(caller.callees, estimates.repeats(caller), strict=True)
        found = [(numbers[callee], count) for callee, count in pairs if count and callee in numbers]
        reached.update(number for number, _ in found)
        return found[::-1]

    return [plan(home) if numbers[home] in reached else None for home in paced(list(numbers))]


def _recorded_steps(report: TimeReport, subject: Callable[[str], _Subject]) -> list[object]:
    """A step of each device. Of very many devices, those that compute longest and the one that does least."""
    measured = basis_of(report).measured
    if not measured:
        return []
    devices = [each for each in measured.whole.devices if each.total_us]
    if len(devices) > _MOST_DEVICES:
        ranked = sorted(devices, key=lambda each: -each.compute_us)
        devices = [*ranked[: _MOST_DEVICES - 1], ranked[-1]]
    return [_usual_step(measured, device, subject) for device in devices]


def _usual_step(measured: MeasuredTimes, device: DeviceTime, subject: Callable[[str], _Subject]) -> object:
    """The one whose length is nearest to the device's mean. Its events' times are whole nanoseconds."""
    steps, track = measured.whole.steps[device.device], measured.program.tracks[device.device]
    lasting = (each for each in steps if each.end > each.start)
    step = min(lasting, key=lambda each: abs(each.end - each.start - device.total_us * PICOSECONDS))

    def columns(role: EventRole) -> object:
        events = sorted(_events(measured, track, step, role))
        if len(events) > _MOST_EVENTS:
            events = list(_joined(events, (step.end - step.start) / _MOST_EVENTS * 2))
        return {
            "starts": [round((each.start - step.start) / 1000) for each in events],
            "ends": [round((each.start + each.length - step.start) / 1000) for each in events],
            "subjects": coded(map(itemgetter(2), events), subject),
        }

    # Where one thing runs at a time, a loop's event has only its own time, and not that of its body.
    roles = [role for role in EventRole if role is not EventRole.CONTROL or not track.is_serial]
    return {
        "device": device.device,
        "devices": len(measured.whole.devices),
        "step": steps.index(step) + 1,
        "steps": len(steps),
        "us": (step.end - step.start) / PICOSECONDS,
        "is_serial": track.is_serial,
        **{role.name.lower(): columns(role) for role in roles},
    }


def _events(measured: MeasuredTimes, track: Track, step: RecordedStep, role: EventRole) -> Iterator[_Event]:
    for kernel, spans in paced(list(track.kernels.items())):
        if measured.roles.of(kernel) is role:
            name = row_name(kernel)
            for place in spans.between(step.start, nextafter(step.end, inf)):
                yield _Event(spans.starts[place], spans.lengths[place], name)


def _joined(events: list[_Event], reach: float) -> Iterator[_Event]:
    """Events that follow each other within `reach` become one, which is as long as they are together."""
    group = events[0]
    for event in paced(events[1:]):
        if group.start + group.length <= event.start and event.start + event.length <= group.start + reach:
            group = _Event(group.start, group.length + event.length, "")
        else:
            yield group
            group = event
    yield group
