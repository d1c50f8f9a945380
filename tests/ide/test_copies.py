import pytest

from hlo_lsp.analysis.memory.copies import copies_by
from hlo_lsp.reports.memory.reasons import PLAIN, copy_reason, loop_cost
from tests.support.modules import DATA, jax_dump, module_of

UPDATE = "dynamic-update-slice({}, patch, at)"
LOOP = """
    more {{
      s = (s32[], f32[8]) parameter(0)
      k = s32[] get-tuple-element(s), index=0
      limit = s32[] constant(10)
      ROOT go = pred[] compare(k, limit), direction={direction}
    }}
    step {{
      s = (s32[], f32[8]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      v = f32[8] get-tuple-element(s), index=1
      by = s32[] constant({by})
      next = s32[] {advance}
      c = f32[8] copy(v)
      turned = f32[8] reverse(c), dimensions={{0}}
      ROOT t = (s32[], f32[8]) tuple(next, turned)
    }}
    ENTRY e {{
      zero = s32[] {start}
      first = s32[] copy(zero)
      x = f32[8] iota(), iota_dimension=0
      init = (s32[], f32[8]) tuple(first, x)
      ROOT loop = (s32[], f32[8]) while(init), condition=more, body=step{config}
    }}
"""
PLAIN_LOOP = {"direction": "LT", "by": 1, "advance": "add(i, by)", "start": "constant(0)", "config": ""}


def copies(text, name="c"):
    (instruction,) = (i for i in module_of(text).instructions() if i.name == name)
    return copies_by(instruction)


def entry(*lines, header="", before=""):
    start = ["x = f32[8]{0} parameter(0)", "patch = f32[1] constant({1})", "at = s32[] constant(0)"]
    return (
        f"HloModule m{header}\n{before}\nENTRY e {{\n"
        + "\n".join([*start, "v = f32[8] abs(x)", *lines])
        + "\n}"
    )


def fusion(body, shape, operands="v"):
    fused = "fused {\np = f32[8]{0} parameter(0)\n" + body + "\n}"
    return entry(f"c = {shape} fusion({operands}), kind=kLoop, calls=fused", before=fused)


def check(text, why, sentence, name="c"):
    (copy,) = copies(text, name)
    assert copy.why == why
    assert sentence in copy_reason(copy, PLAIN)


@pytest.mark.parametrize("header", ["", ", is_scheduled=true"])
@pytest.mark.parametrize(
    ("lines", "why", "sentence"),
    [
        (["c = f32[8] copy(x)"], "read-only", "'x' is a read-only parameter, and an output needs a buffer"),
        (["c = f32[1] copy(patch)"], "read-only", "'patch' is a constant, and an output"),
        (
            ["c = f32[8] copy(x)", f"u = f32[8] {UPDATE.format('c')}"],
            "read-only",
            "'u' is written into this buffer",
        ),
        (["c = f32[8] copy(v)", "t = (f32[8], f32[8]) tuple(v, c)"], "separate-outputs", "the buffer of 'v'"),
        (
            [
                "c = f32[8] copy(v)",
                f"u = f32[8] {UPDATE.format('c')}",
                "sum = f32[8] add(u, v)",
                "r = f32[8] abs(sum)",
            ],
            "collision",
            "'v' and 'u' would share a buffer, but 'sum' still needs 'v' once 'u' is written",
        ),
        (
            ["c = f32[8] copy(v)", f"u = f32[8] {UPDATE.format('v')}", "t = (f32[8], f32[8]) tuple(c, u)"],
            "collision",
            "'v' and 'u' would share a buffer, but ",
        ),
        (
            ["m = f32[2,4]{1,0} reshape(v)", "c = f32[2,4]{0,1} copy(m)"],
            "layout",
            "the layout of 'm' from {1,0} to {0,1}",
        ),
        (["c = f32[8]{0:T(128)} copy(v)"], "layout", "from {0} to {0:T(128)}"),
        (["c = f32[8]{0:S(5)} copy(v)"], "memory-space", "'v' from main memory to host memory"),
        (
            ["c = (f32[8]{0:S(1)}, f32[8], u32[]) copy-start(v)", "d = f32[8]{0:S(1)} copy-done(c)"],
            "memory-space",
            "to memory space S(1)",
        ),
        (["c = f32[8] copy(v), sharding={replicated}"], "sharding", "sharding constraint"),
        (["c = f32[8]{0} copy(v)"], "unknown", "No reason found"),
        (["c = f32[8] copy(x)", "n = f32[8] negate(c)"], "unknown", "No reason found"),
        (["c = f32[8] copy(v)", f"u = f32[8] {UPDATE.format('c')}"], "unknown", "No reason found"),
    ],
)
def test_reasons(header, lines, why, sentence):
    check(entry(*lines, header=header), why, sentence)


def test_a_donated_parameter_is_not_read_only():
    lines = "c = f32[8] copy(x)", f"u = f32[8] {UPDATE.format('c')}"
    check(entry(*lines, header=", input_output_alias={ {}: (0, {}) }"), "unknown", "No reason found")


def test_a_collision_that_only_the_schedule_avoids():
    lines = (
        "c = f32[8] copy(v)",
        "n = f32[8] negate(v)",
        f"u = f32[8] {UPDATE.format('c')}",
        "r = f32[8] add(n, u)",
    )
    check(
        entry(*lines, header=", is_scheduled=true"),
        "unordered",
        "Only the schedule has 'n' read 'v' before 'u'",
    )


def test_loops_and_branches():
    check(LOOP.format(**PLAIN_LOOP), "collision", "'turned' cannot be written over 'v' while reading it")
    check(LOOP.format(**PLAIN_LOOP), "read-only", "'zero' is a constant, and 'next' is written", "first")
    for name in ("copy.10", "copy.18"):
        dump = jax_dump("*nested_loops.cpu_after_optimizations.txt").read_text()
        check(dump, "conditional", "result 'cond.0.clone{0}' would be written over its operand", name)


def test_fusions_that_only_copy():
    turned = "m = f32[2,4]{1,0} bitcast(p)\nt = f32[4,2]{0,1} transpose(m), dimensions={1,0}"
    check(
        fusion(turned + "\nk = f32[4,2]{1,0} copy(t)", "f32[4,2]{1,0}"),
        "layout",
        "from f32[8]{0} to f32[4,2]{1,0}",
    )
    check(fusion("k = f32[8] copy(p)", "f32[8]", "x"), "read-only", "'x' is a read-only parameter")
    check(fusion("k = f32[8] copy(p)\nn = f32[8] negate(k)", "f32[8]"), "fused", "moves nothing", "k")
    both = "q = f32[8] parameter(1)\na = f32[8] copy(p)\nb = f32[8]{0:T(4)} copy(q)"
    both += "\nt = (f32[8]{0:T(4)}, f32[8]) tuple(b, a)"
    found = copies(fusion(both, "(f32[8]{0:T(4)}, f32[8])", "x, v"))
    assert [(copy.source.instruction.name, copy.why) for copy in found] == [
        ("v", "layout"),
        ("x", "read-only"),
    ]


@pytest.mark.parametrize("body", ["n = f32[8] negate(p)\nk = f32[8] copy(n)", "b = f32[8] bitcast(p)"])
def test_other_fusions_are_no_copies(body):
    assert copies(fusion(body, "f32[8]")) == []


@pytest.mark.parametrize(
    ("change", "ending"),
    [
        ({}, "which runs 10 times: 320 B in all."),
        ({"by": 3, "start": "constant(2)"}, "which runs 3 times: 96 B in all."),
        ({"start": "constant(12)"}, "which runs 0 times: 0 B in all."),
        (
            {"direction": "NE", "config": ', backend_config={"known_trip_count":{"n":"7"}}'},
            "7 times: 224 B in all.",
        ),
        ({"config": r', backend_config="{\"known_trip_count\":{}}"'}, "0 times: 0 B in all."),
        ({"direction": "GT"}, "whose trip count is not known."),
        ({"by": 0}, "whose trip count is not known."),
        ({"advance": "multiply(i, by)"}, "whose trip count is not known."),
        ({"advance": "add(by, by)"}, "whose trip count is not known."),
        ({"start": "parameter(0)"}, "whose trip count is not known."),
    ],
)
def test_cost_in_a_loop(change, ending):
    (copy,) = copies(LOOP.format(**PLAIN_LOOP | change))
    assert loop_cost(copy, PLAIN).startswith("32 B each iteration of 'loop', ")
    assert loop_cost(copy, PLAIN).endswith(ending)


def test_cost_in_nested_loops_and_outside():
    dump = jax_dump("*nested_loops.cpu_after_optimizations.txt").read_text()
    inner, outside = (loop_cost(*copies(dump, name), PLAIN) for name in ("copy.4", "copy.21"))
    assert inner.endswith("which runs 3 times, or 12 with the loop around it: 384 B in all.")
    assert outside == ""


def test_a_ring_buffer():
    text = (DATA / "forms" / "copy-in-loop.hlo").read_text()
    check(text, "collision", "'buf' and 'upd' would share a buffer, but 'old' still needs 'buf'", "saved")
