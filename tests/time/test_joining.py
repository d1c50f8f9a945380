"""A profile goes only with the program that it recorded."""

import os

import pytest

from hlo_lsp.base.refusal import Refused
from tests.support.profiles import MODULE, gpu, kernel, logged, outline_plane, plane, project, xspace
from tests.support.reports import built, subject_at, subject_of

WHOLE = xspace(outline_plane(subject_of(MODULE).module), gpu())


def test_the_same_program_joins(tmp_path):
    report = built("time", subject_of(MODULE), profile=logged(tmp_path, WHOLE))
    assert (report.program_id, report.measured_us, report.device) == ("7", 1000, "H100")
    assert not any("only names" in note for note in report.notes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("jit_step", "jit_other", "'jit_other' did not run in .*, which has 'jit_step'"),
        ("512", "256", "another program: its '.*' has another shape"),
        ("f32", "bf16", "another program: its '.*' has another shape"),
        ("negate.6", "negate.8", "it runs 'negate.6', which this one lacks"),
        ("  done.7", "  extra = f32[512,512] abs(w)\n  done.7", "it has no 'extra'"),
    ],
)
def test_another_program_does_not(tmp_path, old, new, message):
    with pytest.raises(Refused, match=message):
        built("time", subject_of(MODULE.replace(old, new)), profile=logged(tmp_path, WHOLE))


def test_a_dump_that_names_no_tuple_element_is_the_same_program(tmp_path):
    text = MODULE.replace("  last = f32[512,512] get-tuple-element(while.4), index=0\n", "")
    subject = subject_of(text.replace("(last)", "(while.4#0)"))
    assert built("time", subject, profile=logged(tmp_path, WHOLE)).measured_us == 1000


def test_without_the_module_the_report_says_that_only_names_match(tmp_path):
    report = built("time", subject_of(MODULE), profile=logged(tmp_path, xspace(gpu())))
    assert any("only names" in note for note in report.notes)


def test_a_profile_nearby_is_found_by_itself(tmp_path):
    assert built("time", subject_at(project(tmp_path))).measured_us == 1000


def test_the_newest_run_of_this_program_is_taken(tmp_path):
    dump, other = project(tmp_path), subject_of(MODULE.replace("512", "256")).module
    runs = {"slower": xspace(gpu(sort=600)), "other": xspace(outline_plane(other), gpu(sort=900))}
    for later, (run, data) in enumerate(runs.items(), 1):
        path = logged(tmp_path / "logs", data, run=run) / "plugins" / "profile" / run / "host.xplane.pb"
        os.utime(path, (0, path.stat().st_mtime + later))
    assert built("time", subject_at(dump)).measured_us == 1600


@pytest.mark.parametrize(
    "data",
    [WHOLE[:-9], xspace(outline_plane(subject_of(MODULE.replace("512", "8")).module), gpu())],
    ids=["damaged", "foreign"],
)
def test_a_profile_nearby_that_does_not_fit_leaves_the_estimate_and_says_why(tmp_path, data):
    dump = project(tmp_path)
    logged(tmp_path / "logs", data)
    report = built("time", subject_at(dump))
    assert report.measured_us is None
    assert report.estimated_us > 0
    assert any(note.startswith("A profile nearby is not used") for note in report.notes)


LONG_FORM = """\
HloModule jit_step, is_scheduled=true, replica_count=2
wrapped {
  part = f32[1024] parameter(0)
  ROOT all-to-all.1 = f32[1024] all-to-all(part), dimensions={0}, replica_groups={{0,1}}
}
ENTRY main {
  x = f32[1024] parameter(0)
  start = ((f32[1024]), f32[1024]) async-start(x), calls=wrapped
  ROOT done = f32[1024] async-done(start)
}
"""
SHORTHAND = """\
HloModule jit_step, is_scheduled=true, replica_count=2
ENTRY main {
  x = f32[1024] parameter(0)
  start = ((f32[1024]), f32[1024]) all-to-all-start(x), dimensions={0}, replica_groups={{0,1}}
  ROOT done = f32[1024] all-to-all-done(start)
}
"""


@pytest.mark.parametrize("text", [LONG_FORM, SHORTHAND], ids=["long", "short"])
def test_what_an_async_start_wraps_joins_in_either_form(tmp_path, text):
    events = plane(
        "/device:GPU:0", {"Stream #1": [kernel("all-to-all.1", 0, 90)]}, gpu_device_name="NVIDIA H100"
    )
    data = xspace(outline_plane(subject_of(LONG_FORM).module), events)
    report = built("time", subject_of(text), profile=logged(tmp_path, data))
    row, (collective,) = report.instructions["wrapped/all-to-all.1"], report.collectives
    assert (row.recorded_us, row.line, collective.measured_exposed_us) == (90, 4, 90)
    assert row.estimated_step_us == pytest.approx(collective.exposed_us)
