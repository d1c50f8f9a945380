import re
from textwrap import dedent

import pytest

from hlo_lsp.analysis.memory.timeline import peaks
from hlo_lsp.analysis.program import program_of
from hlo_lsp.ide.hover.hover import hover
from hlo_lsp.ide.hover.pending import Pending
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.verify.checked import Checked
from tests.support.analysed import SUM, loop, text_of
from tests.support.modules import DATA, jax_dump, with_cursor

SOURCES = Sources({"/far": "/near"}, "file:///dump/m.hlo")
SCHEDULED = "is_scheduled=true"
CALLEE = "f {\n p = V parameter(0)\n ROOT r = V negate(p)\n}"


def markdown(marked):
    text, position = with_cursor(marked)
    found = hover(Checked(text).document, position, SOURCES)
    return found and found.markdown


def shown(entry, callees="", header=SCHEDULED):
    """As Neovim shows it: without the targets of links and the marks for bold."""
    return re.sub(
        r"\[([^\[\]]*)\]\(file:[^)]*\)|\*\*", lambda m: m[1] or "", markdown(text_of(entry, callees, header))
    )


def check(entry, *lines, callees="", header=SCHEDULED):
    text = shown(entry, callees, header)
    for line in lines:
        assert line in text


def test_an_array():
    entry = """\
        x = V parameter(0)
        $0a = V{0} sine(x), metadata={op_name="jit(f)/sin" source_file="/far/net.py" source_line=7}
        t = (V) tuple(a)
        g = V get-tuple-element(t), index=0
        wide = f32[8] concatenate(g, x), dimensions={0}
        ROOT r = f32[8] negate(wide)"""
    lines = [line for line in shown(entry).split("\n") if not line.startswith("- Peak")]
    assert "\n".join(lines) == dedent(
        """\
        ```hlo
        a = f32[4]{0} sine
        ```

        16 B · in main

        - Operation: `jit(f)/sin`
        - Python: net.py:7
        - Live: lines 5\N{EN DASH}8, steps 1\N{EN DASH}4; last read by wide
        - Aliases: t{0}, g
        - Users: t; read elsewhere by wide
        - Cost: 4 transcendentals, 32 B accessed
        - Interferes with: wide (32 B), x (16 B)"""
    )
    assert "[wide](file:///dump/m.hlo#L8,1)" in markdown(text_of(entry))
    assert "[net.py:7](file:///near/net.py#L7,1)" in markdown(text_of(entry))


def test_a_use_shows_what_its_definition_does():
    entry = "x = V parameter(0)\n{0}a = V sine(x)\nROOT r = V negate({1}a)"
    assert shown(entry.format("$0", "")) == shown(entry.format("", "$0"))


def test_a_loop_carried_value():
    body = loop(
        "$0old = V get-tuple-element(state), index=0\n new = V negate(old)\n ROOT t = (V) tuple(new)", "(V)"
    )
    check(
        "x = V parameter(0)\n a = V sine(x)\n init = (V) tuple(a)\n"
        "ROOT w = (V) while(init), body=body, condition=body_test",
        "Value: state{0} on line 3, loop-carried: first a, then new",
        "Shares its buffer with: a, tested{0}, new, w{0} (loop state)",
        "for the values that share it",
        callees=body,
    )


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        (
            "$0x = V parameter(0)\n a = V sine(x)\n ROOT r = V negate(a)",
            "held to the end, because the parameter is not donated",
        ),
        ("x = V parameter(0)\n ROOT $0r = V negate(x)", "Status: Live out"),
        ("x = V parameter(0)\n $0spare = V sine(x)\n ROOT r = V negate(x)", "Status: Dead"),
        (
            "x = V parameter(0)\n"
            '$0log = () custom-call(x), custom_call_target="log", custom_call_has_side_effect=true\n'
            "ROOT r = V negate(x)",
            "it has a side effect",
        ),
        (
            "x = V parameter(0)\n $0a = V sine(x)\n b = V abs(x)\n"
            "c = V cosine(b)\n t = (V) tuple(a)\n ROOT r = V negate(c)",
            "held until line 8",
        ),
        ("x = V parameter(0)\n $0a = V sin(x)\n ROOT r = V negate(a)", "It could not be checked"),
        ("$0x = V parameter(0)\n a = V add(x, \n ROOT r = V negate(a)", "Users: a"),
        ("x = V parameter(0)\n $0jit__f = V sine(x)\n ROOT _r_ = V negate(jit__f)", "Users: `_r_`"),
    ],
)
def test_says(entry, line):
    check(entry, line)


def test_an_unscheduled_module_is_an_estimate():
    entry = "ROOT $0x = V parameter(0)"
    assert "estimates" in shown(entry, header="")
    assert "estimates" not in shown(entry)


def test_a_tuple_has_a_row_an_element_and_a_wide_one_its_largest():
    check(
        "x = V parameter(0)\n a = f32[] constant(1)\n"
        "inner = (f32[]) tuple(a)\n ROOT $0t = (V, (f32[])) tuple(x, inner)",
        "20 B in 2 elements",
        "- {0} `f32[4]` 16 B · x on line 4\n  - Live: lines",
        "- {1,0} `f32[]` 4 B · a on line 5",
        "an output of the program",
    )
    text = shown(f"ROOT $0p = ({', '.join(f'f32[{n}]' for n in range(1, 41))}) parameter(0)")
    assert re.findall(r"^- \{(\d+)\}", text, re.MULTILINE) == [str(n) for n in range(39, 29, -1)]
    assert "and 30 more elements" in text


def test_long_lists_are_cut_short_largest_first():
    users = "".join(f"b{n} = f32[{n}] broadcast(x)\n" for n in range(1, 9))
    check("$0x = f32[] parameter(0)\n" + users, "Users: b8, b7, b6, b5, b4 and 3 more")


def test_several_values_behind_a_tuple_select():
    check(
        "c = pred[] parameter(0)\n a = (V) parameter(1)\n"
        "b = (V) parameter(2)\n s = (V) tuple-select(c, a, b)\n"
        "ROOT $0g = V get-tuple-element(s), index=0",
        "Value: one of 2\n  - a{0} on line 5",
        "  - b{0} on line 6",
    )


def test_a_shared_callee_shows_its_first_site_and_links_the_others():
    check(
        "x = V parameter(0)\n a = V call(x), to_apply=f\n ROOT b = V call(a), to_apply=f",
        "Value: x on line 7 in main",
        "Shown for the first of 2 calls, from a; also called by b.",
        callees=CALLEE.replace("p =", "$0p ="),
    )


@pytest.mark.parametrize(
    ("entry", "callee", "line"),
    [
        ("ROOT y = V fusion(x), kind=kLoop, calls=f", CALLEE.replace("p =", "$0p ="), "the fusion passes x"),
        (
            "z = f32[] constant(0)\n ROOT y = f32[] reduce(x, z), dimensions={0}, to_apply=sum",
            SUM.replace("total", "$0total"),
            "Runs inside y",
        ),
        ("", CALLEE.replace("p =", "$0p ="), "The entry does not reach this computation"),
        (
            "ROOT y = V call(x), to_apply=$0f",
            CALLEE,
            "f (f32[4]) -> f32[4]\n```\n\n2 instructions\n\n- Root: r\n- Called by: y (call)",
        ),
    ],
)
def test_other_computations(entry, callee, line):
    check(f"x = V parameter(0)\n{entry}", line, callees=callee)


def test_merged_call_sites_are_said_to_be():
    text = (DATA / "forms" / "call-diamond.hlo").read_text()
    assert "call sites are merged" in markdown(text.replace("ROOT r", "ROOT $0r", 1))


def test_metadata_stays_text():
    text = markdown(
        text_of(
            "ROOT $0x = V parameter(0), "
            'metadata={op_name="`[a](b)<img>" source_file="<b>[c](d).py" source_line=1}'
        )
    )
    assert "`` `[a](b)<img> ``" in text
    assert "`<b>[c](d).py:1`" in text


def test_a_fusion_without_a_source_takes_its_bodys():
    callee = CALLEE.replace("negate(p)", 'negate(p), metadata={source_file="net.py" source_line=3}')
    check(
        "x = V parameter(0)\n ROOT $0y = V fusion(x), kind=kLoop, calls=f", "Python: net.py:3", callees=callee
    )


def test_anything_else_is_explained():
    assert "negate" in markdown(text_of("x = V parameter(0)\n ROOT r = V neg$0ate(x)"))
    assert markdown("$0\n" + text_of("ROOT x = V parameter(0)")) is None


@pytest.mark.parametrize(
    "name", ["*nested_loops.before*", "*switch.cpu_after_optimizations.txt", "*effects.before*"]
)
def test_every_instruction_of_a_dump_has_one(name):
    document = Checked(jax_dump(name).read_text()).document
    for instruction in document.modules[0].instructions():
        assert (
            f"{instruction.name} = " in hover(document, instruction.name_span.range.start, SOURCES).markdown
        )


FUSED = """f {
 p = V parameter(0)
 q = V parameter(1)
 m = V multiply(p, q), metadata={op_name="jit(f)/transpose(jvp())/mlp/mul"}
 ROOT r = V tanh(m), metadata={op_name="jit(f)/transpose(jvp())/mlp/tanh" source_file="net.py" source_line=3}
}"""


def test_a_fusion_says_first_what_it_computes():
    entry = """x = V parameter(0), metadata={op_name="params.w"}
        s = (V, V, u32[]) copy-start(x)
        d = V copy-done(s)
        a = V sine(x)
        $0y = f32[4]{0:T(128)S(1)} fusion(d, a), kind=kLoop, calls=f
        ROOT r = V negate(y)"""
    text = shown(entry, FUSED)
    assert text.split("\n\n")[1] == "16 B in VMEM · in main"
    assert text.split("\n\n")[2].split("\n")[:6] == [
        "- Computes: `tanh(p0 * p1)`",
        "- Operations: `mul`, `tanh` in `mlp` (backward)",
        "- Python: net.py:3",
        "- Live: lines 13\N{EN DASH}14, steps 4\N{EN DASH}5; last read by r",
        "- Users: r",
        "- Operands: p0 is a copy of x `params.w`, p1 is a",
    ]


def test_a_space_is_named_only_on_a_tpu():
    check("ROOT $0x = f32[4]{0:S(1)} parameter(0)", "16 B in memory space S(1)")
    check("$0x = f32[4]{0:S(1)} parameter(0)\n ROOT y = f32[4]{0:T(128)} copy(x)", "16 B in VMEM")


def test_a_custom_call_gives_its_target():
    check('ROOT $0c = V custom-call(), custom_call_target="__cublas$gemm"', "Target: `__cublas$gemm`")


def test_operands_are_followed_through_async_slices():
    entry = "x = V parameter(0)\n" + "".join(
        f"start{n} = ((V), f32[2]) slice-start(x), slice={{[{2 * n}:{2 * n + 2}]}}\n"
        f"d{n} = f32[2] slice-done(start{n})\n"
        for n in range(2)
    )
    entry += 'whole = V custom-call(d0, d1), custom_call_target="ConcatBitcast"\n'
    check(f"{entry} ROOT $0r = f32[2] negate(d1)", "Operands: d1 is a slice of x")
    check(f"{entry} ROOT $0r = V negate(whole)", "Operands: whole is a copy of x")
    assert "Operands" not in shown(f"{entry} ROOT $0r = V negate(x)")


def test_a_name_that_repeats_gets_its_computation():
    check(
        "$0x = V parameter(0)\n a = V call(x), to_apply=f\n ROOT b = V call(x), to_apply=g",
        "Aliases: f/p, g/p",
        callees=f"{CALLEE}\n{CALLEE.replace('f {', 'g {')}",
    )


@pytest.mark.parametrize("header", [SCHEDULED, ""])
def test_a_large_program_answers_with_what_is_ready(header):
    chain = "".join(f"v{n + 1} = V negate(v{n})\n" for n in range(3000))
    text, position = with_cursor(
        text_of(f"v0 = V parameter(0)\n $0c = V copy(v0)\n{chain} ROOT r = V add(c, v3000)", "", header)
    )
    document, first, second = Checked(text).document, Pending(), Pending()
    early = hover(document, position, SOURCES, pending=first).markdown
    assert re.search("Still working out .*why it copies, the peak, .* and interference.", early)
    assert "**Live:**" in early
    assert "Interferes" not in early
    assert not program_of(document.modules[0]).ready(peaks)
    complete = hover(document, position, SOURCES).markdown
    assert hover(document, position, SOURCES, pending=second).markdown == complete
    assert "Interferes" in complete
    assert not second.subjects


def test_a_small_program_never_leaves_anything_out():
    text, position = with_cursor(text_of("x = V parameter(0)\n ROOT $0c = V copy(x)"))
    assert hover(Checked(text).document, position, SOURCES, pending=Pending()).markdown == markdown(
        text_of("x = V parameter(0)\n ROOT $0c = V copy(x)")
    )


def test_an_async_done_says_what_its_start_computes():
    check(
        "x = V parameter(0)\n start = ((V), V) call-start(x), to_apply=f\n ROOT $0done = V call-done(start)",
        "done = f32[4] call-done\n",
        "Computes: `negate(p0)`",
        "Operands: p0 is x",
        callees=CALLEE,
    )
