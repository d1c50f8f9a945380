from hlo_lsp.analysis.program import program_around, program_of
from hlo_lsp.reports.values.build import value_report
from tests.support.analysed import SUM, facts, loop, program
from tests.support.modules import DATA, module_of

NEGATE = "f {\n p = V parameter(0)\n ROOT r = V negate(p)\n}\n"
TWICE = "x = V parameter(0)\n a = V call(x), to_apply=f\n ROOT b = V call(a), to_apply=f"


def schedule(analysed):
    steps = analysed.calls.schedule()
    assert [analysed.calls.at(number) for number in range(len(steps))] == steps
    return " ".join(step.name for step in steps)


def test_each_site_has_its_own_copy():
    analysed = program(TWICE, NEGATE)
    assert schedule(analysed) == "main/x f/p f/r main/a f#2/p f#2/r main/b"
    assert facts(analysed, "positions") == {
        "x{}": ["main/x{}", "f/p{}"],
        "r{}": ["f/r{}", "main/a{}", "f#2/p{}"],
        "f#2/r{}": ["f#2/r{}", "main/b{}"],
    }


def test_a_condition_comes_before_its_body():
    analysed = program(
        "x = V parameter(0)\n ROOT w = V while(x), body=body, condition=body_test",
        loop("ROOT next = V negate(state)", "V"),
    )
    assert schedule(analysed) == "main/x body_test/tested body_test/go body/state body/next main/w"


def test_one_computation_for_two_branches():
    analysed = program(
        """
        which = pred[] parameter(0)
        x = V parameter(1)
        ROOT c = V conditional(which, x, x), true_computation=f, false_computation=f
        """,
        NEGATE,
    )
    assert schedule(analysed) == "main/which main/x f/p f/r f#2/p f#2/r main/c"
    assert facts(analysed, "phi")["c{}"]


def test_an_async_callee_runs_once_its_operands_are_bound():
    analysed = program(
        """
        start = ((), V, s32[]) async-start(), calls=f
        x = V parameter(0)
        bound = ((V), V, s32[]) async-update(start, x)
        ROOT done = V async-done(bound)
        """,
        NEGATE,
    )
    assert schedule(analysed) == "main/start main/x f/p f/r main/bound main/done"
    assert "f/p{}" in facts(analysed, "positions")["x{}"]


def test_a_diamond_of_calls_is_merged_and_says_so():
    module = module_of((DATA / "forms" / "call-diamond.hlo").read_text())
    calls = program_of(module).calls
    assert calls.merged
    assert calls.length == len(list(module.instructions()))
    assert value_report(module).merged_call_sites
    assert not value_report(program(TWICE, NEGATE).module).merged_call_sites


def test_calls_nest_deeply():
    callees = NEGATE.replace("f {", "level0 {") + "".join(
        f"level{n + 1} {{\n p = V parameter(0)\n ROOT r = V call(p), to_apply=level{n}\n}}\n"
        for n in range(990)
    )
    analysed = program("x = V parameter(0)\n ROOT y = V call(x), to_apply=level990", callees)
    assert facts(analysed, "live_out") == {"x{}": False, "r{}": True}
    assert analysed.usage.peak_bytes == 32


def test_reducers_and_dead_computations_stand_alone():
    analysed = program(
        "x = V parameter(0)\n zero = f32[] constant(0)\n"
        "ROOT s = f32[] reduce(x, zero), dimensions={0}, to_apply=sum",
        SUM + NEGATE + "dead {\n q = V parameter(0)\n ROOT c = V call(q), to_apply=f\n}\n",
    )
    names = analysed.module.names
    assert program_around(names["main"]) is analysed
    assert program_around(names["sum"]).calls.root.computation is names["sum"]
    assert program_around(names["f"]).calls.root.computation is names["dead"]
    assert facts(analysed, "range") == {
        "x{}": (0, 3),
        "zero{}": (1, 2),
        "s{}": (2, 3),
        "q{}": None,
        "r{}": None,
    }
