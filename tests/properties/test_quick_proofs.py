"""Each shortcut in the analyses gives what the long way does."""

import random

import pytest

from hlo_lsp.analysis import overwrites
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.liveness import hlo_liveness_analysis
from hlo_lsp.analysis.liveness.hlo_liveness_analysis import HloLivenessAnalysis
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.verify.checked import Checked
from tests.support.modules import DATA
from tests.support.programs import random_module
from tests.support.samples import EFFORT

DUMPS = [path.read_text() for path in sorted((DATA / "jax").glob("*_optimizations.txt"))]


@pytest.fixture(scope="module")
def programs():
    texts = [*DUMPS, *map(random_module, range(150 * EFFORT))]
    return [program_of(Checked(text).document.modules[0]) for text in texts]


def test_a_buffer_that_is_called_safe_has_no_overwrite(programs):
    safe = unsafe = 0
    for program in programs:
        search = overwrites._Search(program)
        for buffer in program.aliasing.shared:
            if buffer.values[0].shape.is_array:
                found, _ = search.judge(buffer)
                assert search.may_overwrite(buffer) or not found
                safe += not search.may_overwrite(buffer)
                unsafe += bool(found)
    assert safe > 20
    assert unsafe > 20


def test_the_last_time_is_that_of_the_last_use(programs):
    for program in programs:
        for value in program.dataflow.values():
            if last := program.real_uses.last(value):
                assert program.real_uses.last_time(value) == last.time, value.name
            else:
                assert program.real_uses.last_time(value) < -1


def test_a_search_among_phis_finds_the_same_values(programs, monkeypatch):
    def names(program):
        return [[value.name for value in buffer.values] for buffer in program.aliasing.shared]

    quick = [names(program) for program in programs]
    monkeypatch.setattr(HloDataflowAnalysis, "is_replaced", lambda *_: False)
    assert [names(Program(program.module.entry)) for program in programs] == quick


def test_each_step_is_found_where_the_schedule_has_it(programs):
    for program in programs:
        assert list(map(program.calls.at, range(program.calls.length))) == program.calls.schedule()


def test_jumps_lead_to_the_innermost_frame_around_two():
    lines = ["level0 {\n ROOT x = f32[] parameter(0)\n}"]
    for level in range(1, 40):
        lines += [f"level{level} {{", " x = f32[] parameter(0)", " side = f32[] call(x), to_apply=level0"]
        lines += [f" ROOT y = f32[] call(side), to_apply=level{level - 1}", "}"]
    frames = program_of(Checked("\n".join(["HloModule m", *lines])).document.modules[0]).calls.frames
    assert len(frames) == 79
    for one, other in (random.Random(seed).sample(frames, 2) for seed in range(500)):
        frame, site = one, None
        while not frame.contains(other):
            frame, site = frame.site.frame, frame.site
        assert one.toward(other) == site


def test_what_plainly_feeds_the_result_is_not_only_kept(programs, monkeypatch):
    plain = [
        list(filter(hlo_liveness_analysis.plainly_feeds_result, p.module.instructions())) for p in programs
    ]
    assert sum(map(len, plain)) > len(programs)
    monkeypatch.setattr(hlo_liveness_analysis, "plainly_feeds_result", lambda _: False)
    for program, instructions in zip(programs, plain, strict=True):
        assert not any(map(HloLivenessAnalysis(program.module).is_only_kept, instructions))
