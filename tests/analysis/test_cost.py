"""Each `// flops transcendentals bytes` is XLA's figure, except in `libraries.hlo` and `corrected.hlo`."""

import json
import re
from itertools import product

import pytest

from hlo_lsp.analysis.cost.hlo_cost_analysis import HloCostAnalysis, TrueCosts
from hlo_lsp.analysis.cost.products import valid_positions
from hlo_lsp.analysis.cost.runs import Runs, Totals, runs_of
from hlo_lsp.analysis.cost.transfers import moved_bytes, transfers
from hlo_lsp.syntax.values.basics import WindowDimension
from tests.support.modules import DATA, module_of

COSTS = DATA / "cost"


@pytest.mark.parametrize(
    ("name", "analysis"),
    [
        ("operations.hlo", HloCostAnalysis),
        ("fusions.hlo", HloCostAnalysis),
        ("libraries.hlo", TrueCosts),
        ("corrected.hlo", TrueCosts),
    ],
)
def test_each_instruction_costs_what_its_comment_says(name, analysis):
    text = (COSTS / name).read_text()
    module, lines = module_of(text), text.splitlines()
    said = {each: re.search(r"// (\d+ \d+ \d+|unknown)$", lines[each.line]) for each in module.instructions()}
    expected = {each.name: found[1] for each, found in said.items() if found}
    costs = {each.name: module.derived(analysis).of(each) for each, found in said.items() if found}
    assert len(expected) > 5
    assert {name: " ".join(map(str, cost or ["unknown"])) for name, cost in costs.items()} == expected


def test_a_collective_that_several_fusions_carry_is_counted_once():
    module = module_of((COSTS / "collectives.hlo").read_text())
    costs = [module.derived(TrueCosts).of(module.entry.names[name]) for name in ("begin", "middle", "end")]
    assert [cost.bytes for cost in costs] == [32 + 64, 32 + 32, 0]


def test_valid_positions_are_those_that_a_loop_finds():
    small = range(1, 4)
    for stride, low, base, spread, image, kernel in product(
        small, (-1, 0, 3), small, small, (0, 1, 5), small
    ):
        for output in (1, 2, 7):
            places = [o * stride + k * spread - low for o in range(output) for k in range(kernel)]
            expected = sum(place % base == 0 and 0 <= place // base < image for place in places)
            along = WindowDimension(kernel, stride, low, 0, base, spread, False)
            assert valid_positions(along, image, kernel, output) == expected


def loop(name, work, trips=None):
    """Its condition costs 1 FLOP, and says nothing of how often it holds."""
    config = (
        "" if trips is None else ", backend_config=" + json.dumps({"known_trip_count": {"n": str(trips)}})
    )
    return f"""
        {name}_test {{
          s = f32[10] parameter(0)
          one = f32[1] slice(s), slice={{[0:1]}}
          x = f32[] reshape(one)
          ROOT go = pred[] compare(x, x), direction=EQ
        }}
        {name}_body {{
          s = f32[10] parameter(0)
          ROOT work = f32[10] {work}
        }}
        {name} {{
          s = f32[10] parameter(0)
          ROOT loop = f32[10] while(s), condition={name}_test, body={name}_body{config}
        }}"""


def program(callees, root):
    return module_of(f"""{callees}
        ENTRY main {{
          p = pred[] parameter(0)
          s = f32[10] parameter(1)
          once = f32[10] call(s), to_apply=inner
          ROOT r = f32[10] {root}
        }}""")


@pytest.mark.parametrize(
    ("outer", "runs", "flops"), [(5, 18, 6 * 34 + 6), (0, 3, 34 + 1), (None, None, 2 * 34 + 1)]
)
def test_totals_multiply_by_trip_counts_and_an_unknown_one_is_not_guessed(outer, runs, flops):
    callees = loop("inner", "negate(s)", 3) + loop("outer", "call(s), to_apply=inner", outer)
    module = program(callees, "call(once), to_apply=outer")
    body, totals = module.names["inner_body"], module.derived(Totals)
    assert module.derived(Runs).of(body) == runs_of(body) == runs
    assert totals.total.flops == flops == sum(totals.share(each).flops for each in module.instructions())


def test_a_loop_in_an_async_call_is_counted():
    module = module_of(f"""{loop("inner", "negate(s)", 3)}
        ENTRY main {{
          s = f32[10] parameter(0)
          start = ((f32[10]), f32[10], s32[]) call-start(s), to_apply=inner
          ROOT done = f32[10] call-done(start)
        }}""")
    assert module.derived(Totals).total.flops == 34
    assert runs_of(module.names["inner_body"]) == 3


def test_a_conditional_counts_the_largest_of_each_figure():
    callees = loop("inner", "negate(s)", 3) + loop("other", "tanh(s)", 7)
    module = program(callees, "conditional(p, s, s), true_computation=inner, false_computation=other")
    totals = module.derived(Totals)
    assert totals.total[:2] == (2 * 34, 70)
    assert tuple(map(sum, zip(*map(totals.share, module.instructions()), strict=True))) == totals.total


def test_of_a_conditionals_collectives_only_the_heaviest_branch_counts():
    permute = "collective-permute(s), source_target_pairs={{0,1}}"
    callees = loop("inner", permute, 3) + loop("other", permute, 7)
    module = program(callees, "conditional(p, s, s), true_computation=inner, false_computation=other")
    found = module.derived(transfers)
    assert [(each.runs, each.counted_runs) for each in found] == [(6, 3), (7, 7)]
    assert moved_bytes(found, module.derived(Runs))[module.entry] == 10 * 40


def test_deep_calls_that_double_neither_recurse_nor_overflow():
    levels = "".join(
        f"fn{n} {{\n x = f32[] parameter(0)\n y = f32[] call(x), to_apply=fn{n - 1}\n"
        f" ROOT z = f32[] call(y), to_apply=fn{n - 1}\n}}\n"
        for n in range(1, 400)
    )
    module = module_of("fn0 {\n x = f32[] parameter(0)\n ROOT y = f32[] negate(x)\n}\n" + levels)
    assert module.derived(Totals).total.flops == 10**40
    assert module.derived(HloCostAnalysis).of(module.entry.root).flops == 10**40
