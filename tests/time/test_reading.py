"""Self times and steps from each kind of profile."""

import gzip
import random

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.reports.time.cover import Cover
from hlo_lsp.workspace.recordings.programs import EventSpans
from tests.support.profiles import MODULE, Event, gpu, kernel, logged, plane, trace_json, xspace
from tests.support.reports import built, subject_of

FORMATS = pytest.mark.parametrize("written", [xspace, trace_json])


@pytest.fixture
def timed(tmp_path):
    def report(data, text=MODULE):
        return built("time", subject_of(text), profile=logged(tmp_path, data))

    return report


def split(report):
    step = report.measured
    return pytest.approx((step.total_us, step.compute_us, step.exposed_us, step.idle_us))


def figures(report, name):
    row = report.instructions[name]
    return pytest.approx((row.runs, row.measured_us, row.measured_step_us, row.recorded_us))


@FORMATS
def test_a_gpus_instruction_is_all_its_kernels(timed, written):
    report = timed(written(gpu()))
    assert split(report) == (1000, 760, 200, 40)
    assert report.measured.period_us == 5000
    assert figures(report, "body/dot.1") == (2, 50, 100, 300)
    assert figures(report, "body/sort.2") == (2, 300, 600, 1800)
    assert figures(report, "main/psum.5") == (1, 250, 200, 750)
    (collective,) = report.collectives
    assert (collective.measured_us, collective.measured_exposed_us) == (250, 200)


def test_runs_are_counted_where_the_trip_count_is_unknown(timed):
    text = MODULE.replace(', backend_config={"known_trip_count":{"n":"2"}}', "")
    assert figures(timed(xspace(gpu()), text), "body/sort.2") == (2, 300, 600, 1800)


@pytest.mark.parametrize(("begin", "end"), [(300, 30000), (0, 15500), (420, 15100), (760, 15400)])
def test_steps_that_the_profile_cuts_are_left_out(timed, begin, end):
    name, lines, stats = gpu(steps=4)
    cut = {line: [each for each in events if begin <= each.start < end] for line, events in lines.items()}
    report = timed(xspace(plane(name, cut, **stats)))
    assert split(report) == (1000, 760, 200, 40)
    recorded = sum(each.length for each in cut["Stream #1(Compute)"] if each.stats["hlo_op"] == "sort.2")
    assert figures(report, "body/sort.2") == (2, 300, 600, recorded)


def test_a_profile_that_ends_in_its_only_steps_loop_says_so(timed):
    name, lines, stats = gpu(steps=1)
    report = timed(xspace(plane(name, {"Stream #1": lines["Stream #1(Compute)"][:6]}, **stats)))
    assert report.instructions["body/sort.2"].measured_us == 300
    assert "only 1 of the 2 iterations of 'while.4'" in report.notes[0]


def test_a_step_may_begin_with_its_loop(timed):
    name, lines, stats = gpu()
    lines["Stream #1(Compute)"] = [each for each in lines["Stream #1(Compute)"] if each.name != "MemcpyD2D"]
    assert split(timed(xspace(plane(name, lines, **stats)))) == (950, 750, 200, 0)


def test_hosts_and_devices_are_kept_apart(tmp_path):
    logged(tmp_path, xspace(gpu(0), gpu(1)), "a")
    logged(tmp_path, xspace(gpu(0), gpu(1, sort=600)), "b")
    logged(tmp_path, trace_json(gpu(0), gpu(1)), "a")
    report = built("time", subject_of(MODULE), profile=tmp_path)
    devices = {each.device: each.compute_us for each in report.measured.devices}
    assert devices == {"a GPU:0": 760, "a GPU:1": 760, "b GPU:0": 760, "b GPU:1": 1360}
    sort = report.instructions["body/sort.2"]
    assert (sort.measured_us, sort.slowest_device_us, sort.recorded_us) == (375, 600, 9000)


def test_kernels_in_a_command_buffer_are_listed_by_their_own_names(timed):
    graph = [kernel("command_buffer.1", 0, 10, "gemm"), kernel("command_buffer.1", 10, 30, "ncclDevKernel")]
    report = timed(xspace(plane("/device:GPU:0", {"Stream #1": graph})))
    assert split(report) == (40, 10, 30, 0)
    assert figures(report, "command_buffer.1/gemm") == (1, 10, 10, 10)
    assert any("--xla_gpu_enable_command_buffer=" in note for note in report.notes)


def tpu(steps):
    """The host's clock is ahead, and gives each operation 10% too much."""
    modules, operations = [], []
    for now in range(0, 2000 * steps, 2000):
        modules.append(Event("jit_step(12190760917235803885)", now + 70, 1200, {}))
        loop = [("dot.1", 20, 50), ("sort.2", 70, 300), ("dot.1", 380, 50), ("sort.2", 430, 300)]
        rest = [("psum.5", 740, 1), ("negate.6", 741, 49), ("done.7", 790, 210)]
        for name, start, length in [("copy.3", 0, 10), ("while.4", 10, 730), *loop, *rest]:
            stats = {"device_offset_ps": (now + start) * 10**6, "device_duration_ps": length * 10**6}
            shared = {"program_id": 12190760917235803885}
            operations.append(
                Event(f"%{name} = f32[512,512] op()", now + start + 77, 1.1 * length, stats, shared)
            )
    background = [Event("%psum.5 = f32[512,512] op()", 817, 260, {})]
    lines = {"XLA Modules": modules, "XLA Ops": operations, "Async XLA Ops": background}
    return plane("/device:TPU:0", lines, device_type_string="TPU v6 Lite")


@FORMATS
def test_a_tpus_loop_does_not_count_its_body_again(timed, written):
    report = timed(written(tpu(2)))
    assert report.program_id == "12190760917235803885"
    assert split(report) == (1000, 759, 211, 30)
    assert figures(report, "main/while.4") == (1, 30, 30, 60)
    assert figures(report, "body/sort.2") == (2, 300, 600, 1200)
    assert report.collectives[0].measured_exposed_us == 211


def test_a_tpus_loops_may_nest_and_its_events_may_lack_the_devices_clock(timed):
    nest = [
        ("while.4", 0, 100),
        ("copy.3", 10, 60),
        ("dot.1", 20, 30),
        ("sort.2", 50, 15),
        ("negate.6", 80, 5),
    ]
    events = [Event(f"%{name} = f32[] op()", start, length, {}) for name, start, length in nest]
    lines = {"XLA Modules": [Event("jit_step(7)", 0, 100, {})], "XLA Ops": events}
    rows = timed(xspace(plane("/device:TPU:0", lines))).instructions
    assert [rows[name].recorded_us for name in ("main/while.4", "main/copy.3", "body/dot.1")] == [35, 15, 30]


def test_a_tpus_events_may_have_other_stats_of_any_type(timed):
    name, lines, stats = tpu(3)
    for place, event in enumerate(lines["XLA Ops"]):
        event.stats.update([{}, {"flow": 5}, {"note": "text"}][place % 3])
    report = timed(xspace(plane(name, lines, **stats)))
    assert split(report) == (1000, 759, 211, 30)
    assert figures(report, "body/sort.2") == (2, 300, 600, 1800)


def test_a_wait_that_once_holds_another_event_is_still_a_wait(timed):
    name, lines, stats = tpu(2)
    done = lines["XLA Ops"][-1]
    times = {"device_offset_ps": done.stats["device_offset_ps"], "device_duration_ps": 10**6}
    lines["XLA Ops"].append(done._replace(name="%negate.6 = f32[512,512] op()", stats=times))
    report = timed(xspace(plane(name, lines, **stats)))
    assert split(report) == (1000, 759.5, 210.5, 30)
    assert report.instructions["main/done.7"].recorded_us == 419


def test_the_end_of_a_tpus_earlier_step_is_recorded_but_is_no_step(timed):
    name, lines, stats = tpu(2)
    lines["XLA Modules"], lines["XLA Ops"] = lines["XLA Modules"][1:], lines["XLA Ops"][5:]
    report = timed(xspace(plane(name, lines, **stats)))
    assert report.device == "TPU v6e"
    assert figures(report, "body/sort.2") == (2, 300, 600, 900)


def cpu():
    def begun(name, start, length, link):
        stats = {"hlo_op": name, "hlo_module": "jit_step", "program_id": 7, "run_id": 3, "_p": link}
        return Event(name, start, length, stats)

    def ended(name, start, link):
        return Event(f"end: {name}", start, 0.1, {"_c": link})

    caller = [
        begun("copy.3", 0, 10, 1),
        ended("copy.3", 9, 1),
        begun("while.4", 10, 20, 2),
        begun("dot.1", 20, 5, 3),
    ]
    worker = [
        ended("dot.1", 70, 3),
        *(begun("sort.2", 70, 1, 4), ended("sort.2", 70.5, 4)),  # It copies its operand first.
        *(begun("sort.2", 71, 299, 5), ended("sort.2", 369, 5)),
        begun("dot.1", 380, 50, 6),  # Its end is missing.
        *(begun("sort.2", 430, 1, 7), ended("sort.2", 430.5, 7)),
        *(begun("sort.2", 431, 299, 8), ended("sort.2", 729, 8)),
        ended("while.4", 740, 2),
        begun("negate.6", 740, 10, 9),
    ]
    return plane("/host:CPU", {"python": caller, "tf_XLAEigen/1": worker})


@FORMATS
def test_a_cpus_operation_lasts_until_its_end_on_another_thread(timed, written):
    report = timed(written(cpu()))
    assert (report.device, report.estimated_us) == ("CPU", None)
    assert split(report) == (750, 720, 0, 30)
    assert figures(report, "body/dot.1") == (2, 50, 100, 100)
    assert figures(report, "body/sort.2") == (2, 300, 600, 600)
    assert figures(report, "main/while.4") == (1, 30, 30, 30)


def test_the_hosts_events_do_not_count_beside_a_gpus(timed):
    assert split(timed(xspace(cpu(), gpu()))) == (1000, 760, 200, 40)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"not a profile", "it is not a profile"),
        (xspace(gpu())[:-40], "cut short or damaged"),
        (trace_json(gpu())[:-40], "damaged or cut short"),
        (gzip.compress(b'{"traceEvents": [{"ph": "X"'), "cut short or damaged"),
        (gzip.compress(b'{"traceEvents": [7]}'), "cut short or damaged"),
        (xspace(plane("/host:CPU", {"python": [Event("sleep", 0, 5, {})]})), "records no operation"),
    ],
    ids=range(7),
)
def test_a_bad_profile_gets_one_clear_line(timed, data, message):
    with pytest.raises(Refused, match=message):
        timed(data)


def test_damage_anywhere_is_refused_or_gives_sound_times(tmp_path):
    generator, subject = random.Random(1), subject_of(MODULE)
    originals = [xspace(gpu(steps=2)), xspace(tpu(2)), xspace(cpu())]
    read = 0
    for attempt in range(450):
        data = bytearray(originals[attempt % 3])
        for _ in range(generator.choice((1, 1, 3))):
            data[generator.randrange(len(data))] = generator.randrange(256)
        (path := tmp_path / f"{attempt}.xplane.pb").write_bytes(data)
        try:
            report = built("time", subject, profile=path)
        except Refused:
            continue
        read += 1
        assert all((row.recorded_us or 0) >= 0 for row in report.instructions.values())
        assert min(report.measured.total_us, report.measured.compute_us, report.measured.idle_us) >= 0
    assert read > 30


def test_a_cover_is_the_union_of_its_events():
    generator = random.Random(2)
    for _ in range(100):
        spans, covered = EventSpans(), set()
        for _ in range(generator.randrange(8)):
            start, length = generator.randrange(40), generator.randrange(10)
            spans.starts.append(start)
            spans.lengths.append(length)
            covered |= set(range(start, start + length))
        low, high = sorted(generator.sample(range(55), 2))
        assert Cover([spans]).within(low, high) == len(covered & set(range(low, high)))
