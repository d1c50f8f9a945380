import re

import pytest

from hlo_lsp.analysis.program import program_of
from tests.support.analysed import facts, loop, program, value_named
from tests.support.modules import DATA, module_of

SCHEDULED = "is_scheduled=true"
CHAIN = (
    "x = V parameter(0)\n a = V negate(x)\n"
    "b = f32[8] concatenate(a, a), dimensions={0}\n ROOT c = V slice(b), slice={[0:4]}"
)


def test_a_parameter_is_kept_unless_it_is_donated():
    analysed = program(CHAIN, header=SCHEDULED)
    assert facts(analysed, "range") == {"x{}": (0, 4), "a{}": (1, 2), "b{}": (2, 3), "c{}": (3, 4)}
    assert analysed.real_uses.last(value_named(analysed, "x{}")).instruction.name == "a"
    assert (analysed.usage.by_step, analysed.usage.peak_step) == ([16, 32, 64, 64], 2)
    donated = program(CHAIN, header=SCHEDULED + ", input_output_alias={ {}: (0, {}) }")
    assert facts(donated, "range")["x{}"] == (0, 1)
    assert donated.usage.by_step == [16, 32, 48, 48]


def test_values_of_a_buffer_are_trimmed_and_count_once():
    entry = (
        "x = V parameter(0)\n a = V sine(x)\n"
        "w = V while(a), body=body, condition=body_test\n ROOT r = V negate(w)"
    )
    analysed = program(entry, loop("ROOT next = V negate(state)", "V"), SCHEDULED)
    assert facts(analysed, "range") == {
        "x{}": (0, 8),
        "a{}": (1, 2),
        "tested{}": (2, 4),
        "go{}": (3, 4),
        "state{}": (4, 5),
        "next{}": (5, 6),
        "w{}": (6, 7),
        "r{}": (7, 8),
    }
    assert analysed.usage.by_step == [16, 32, 32, 33, 33, 32, 32, 48]


def test_what_an_async_callee_makes_lasts_until_the_done():
    callee = "f {\n p = V parameter(0)\n scratch = V sine(p)\n ROOT r = V negate(scratch)\n}\n"
    callee += "g {\n q = V parameter(0)\n ROOT c = V call(q), to_apply=f\n}"
    entry = (
        "x = V parameter(0)\n s = ((V), V) async-start(x), calls=g\n"
        "other = V abs(x)\n d = V async-done(s)\n ROOT y = V add(d, other)"
    )
    assert facts(program(entry, callee, SCHEDULED), "range")["scratch{}"] == (3, 8)


@pytest.mark.parametrize(
    "path", sorted((DATA / "jax").glob("*-live-range.txt")), ids=lambda path: path.name[12:28]
)
def test_equals_the_report_that_xla_wrote(path):
    dump = path.with_name(path.name.replace("-live-range", ""))
    ours = facts(program_of(module_of(dump.read_text())), "range")
    theirs = re.findall(r"(?m)^ +(\S+\{[\d,]*\}):(\d+)-(\d+)$", path.read_text())
    assert ours == {name: (int(start), int(end)) for name, start, end in theirs}
