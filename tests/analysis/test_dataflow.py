import pytest

from hlo_lsp.analysis.hlo_value import indices
from hlo_lsp.analysis.program import program_of
from hlo_lsp.syntax.shape import index_text
from tests.support.analysed import SUM, facts, loop, program, short, text_of, value_named
from tests.support.modules import checked

XY = "x = V parameter(0)\n y = V parameter(1)\n"
LOOP = XY + "init = (V, V) tuple(x, y)\n ROOT w = (V, V) while(init), body=body, condition=body_test"
UNPACK = "a = V get-tuple-element(state), index=0\n b = V get-tuple-element(state), index=1\n"
NEGATE = "f {\n p = V parameter(0)\n ROOT r = V negate(p)\n}\n"


def at_root(analysed):
    """What each part of the entry's root holds."""
    frame = analysed.calls.root
    root = frame.computation.root
    held = {index: analysed.dataflow.values_at(frame, root, index) for index in indices(root)}
    names = {index: "|".join(short(value.name) for value in values) for index, values in held.items()}
    return " ".join(f"{index_text(index)}={text}" for index, text in names.items())


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("ROOT r = V add(x, y)", "{}=r{}"),
        ("ROOT r = (V, V) tuple(y, x)", "{}=r{} {0}=y{} {1}=x{}"),
        ("t = (V, V) tuple(x, y)\n ROOT r = V get-tuple-element(t), index=1", "{}=y{}"),
        (
            "t = (V) tuple(x)\n u = ((V), V) tuple(t, y)\n ROOT r = (V) get-tuple-element(u), index=0",
            "{}=t{} {0}=x{}",
        ),
        ("ROOT r = f32[2,2] bitcast(x)", "{}=x{}"),
        ("ROOT r = V copy(x)", "{}=r{}"),
        ("t = (V) tuple(x)\n ROOT r = (V) copy(t)", "{}=r{} {0}=x{}"),
        ("t = (V) tuple(x)\n ROOT r = (V) opt-barrier(t)", "{}=t{} {0}=x{}"),
        ("k = token[] after-all()\n ROOT r = V add-dependency(x, k)", "{}=x{}"),
        ("ROOT s = (V, V, u32[]) copy-start(x)\n d = V copy-done(s)", "{}=s{} {0}=s{0} {1}=x{} {2}=s{2}"),
        ("s = (V, V, u32[]) copy-start(x)\n ROOT d = V copy-done(s)", "{}=s{0}"),
        ("s = V all-reduce-start(x), to_apply=sum\n ROOT d = V all-reduce-done(s)", "{}=s{}"),
        (
            "s = ((V, V), (V, V)) all-gather-start(x, y), dimensions={0}\nROOT d = (V, V) all-gather-done(s)",
            "{}=d{} {0}=s{1,0} {1}=s{1,1}",
        ),
        (
            "ROOT s = ((V, V), (V, V)) collective-permute-start(x, y), source_target_pairs={{0,1}}\n"
            "d = (V, V) collective-permute-done(s)",
            "{}=s{} {0}= {0,0}=x{} {0,1}=y{} {1}=s{1} {1,0}=s{1,0} {1,1}=s{1,1}",
        ),
        (
            "k = token[] after-all()\n ROOT s = (V, u32[], token[]) send(x, k), channel_id=1\n"
            "d = token[] send-done(s), channel_id=1",
            "{}=s{} {0}=x{} {1}=s{1} {2}=s{2}",
        ),
        (
            "k = token[] after-all()\n s = (V, u32[], token[]) recv(k), channel_id=1\n"
            "ROOT d = (V, token[]) recv-done(s), channel_id=1",
            "{}=d{} {0}=s{0} {1}=d{1}",
        ),
        (
            "s = ((V), V, s32[]) async-start(x), calls=f\n"
            "ROOT u = ((V), V, s32[]) async-update(s)\n d = V async-done(u)",
            "{}=u{} {0}=u{0} {0,0}=x{} {1}=r{} {2}=u{2}",
        ),
        ("s = ((V), V) sine-start(x)\n ROOT d = V sine-done(s)", "{}=s@sine{}"),
        (
            "s = ((V), V) async-start(x), calls=f\n"
            "held = ((V), V) opt-barrier(s)\n ROOT d = V async-done(held)",
            "{}=r{}",
        ),
        (
            "c = pred[] parameter(2)\n t = (V) tuple(x)\n"
            "u = (V) tuple(y)\n ROOT r = (V) tuple-select(c, t, u)",
            "{}=r{} {0}=x{}|y{}",
        ),
    ],
)
def test_forwarding(lines, expected):
    callees = SUM * ("=sum" in lines) + NEGATE * ("=f" in lines)
    assert at_root(program(XY + lines, callees)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("n = V negate(a)\n ROOT t = (V, V) tuple(n, b)", "{}=w{} {0}=w{0} {1}=y{}"),
        ("ROOT t = (V, V) tuple(b, a)", "{}=w{} {0}=w{0} {1}=w{1}"),
        ("same = V bitcast(a)\n ROOT t = (V, V) tuple(same, b)", "{}=w{} {0}=x{} {1}=y{}"),
        ("ROOT t = (V, V) opt-barrier(state)", "{}=init{} {0}=x{} {1}=y{}"),
    ],
)
def test_a_loop_has_phis_only_for_what_changes(body, expected):
    assert at_root(program(LOOP, loop(UNPACK + body))) == expected


def test_swapping_two_copies_of_one_value_needs_no_phi():
    entry = LOOP.replace("tuple(x, y)", "tuple(x, x)")
    assert at_root(program(entry, loop(UNPACK + "ROOT t = (V, V) tuple(b, a)"))) == "{}=w{} {0}=x{} {1}=x{}"


def test_a_phi_knows_its_inputs():
    analysed = program(LOOP, loop(UNPACK + "n = V negate(a)\n ROOT t = (V, V) tuple(n, b)"))
    for name in ("w{0}", "state{0}", "tested{0}"):
        assert [value.name for value in analysed.dataflow.inputs(value_named(analysed, name))] == [
            "main/x{}",
            "body/n{}",
        ]


@pytest.mark.parametrize(("second", "expected"), [("x", "{}=x{}"), ("y", "{}=r{}")])
def test_branches_that_return_one_value_need_no_phi(second, expected):
    entry = (
        f"{XY} c = pred[] parameter(2)\n"
        f"ROOT r = V conditional(c, x, {second}), true_computation=g, false_computation=g"
    )
    assert at_root(program(entry, "g {\n ROOT p = V parameter(0)\n}")) == expected


def test_uses_leave_out_what_only_routes_a_value_unless_it_is_a_root():
    analysed = program(
        XY + "t = (V, V) tuple(x, y)\n g = V get-tuple-element(t), index=0\n m = V multiply(g, x)\n"
        "ROOT out = (V, V) tuple(m, y)"
    )
    assert {name: sorted(uses) for name, uses in facts(analysed, "uses").items()} == {
        "x{}": [("main/m", 0, ()), ("main/m", 1, ())],
        "y{}": [("main/out", 1, ())],
        "t{}": [("main/g", 0, ())],
        "m{}": [("main/out", 0, ())],
        "out{}": [],
    }


def test_the_real_readers_are_behind_calls():
    analysed = program(XY + "ROOT c = V call(x), to_apply=f", NEGATE)
    x = value_named(analysed, "x{}")
    assert [use.instruction.name for use in analysed.dataflow.uses(x)] == ["c", "r"]
    assert [use.instruction.name for use in analysed.real_uses.reads(x)] == ["r"]


def test_an_unknown_instruction_reads_its_operands_and_defines_its_output():
    text = text_of(
        XY + "t = (V, V) tupel(x, y)\n shapeless = (V negate(x)\n ROOT g = V get-tuple-element(t), index=1"
    )
    analysed = program_of(checked(text).document.modules[0])
    assert at_root(analysed) == "{}=t{1}"
    assert facts(analysed, "uses")["y{}"] == [("main/t", 1, ())]


def test_long_chains_and_wide_tuples():
    chain = "".join(f"v{n + 1} = V bitcast(v{n})\n" for n in range(3000))
    assert at_root(program("v0 = V parameter(0)\n" + chain)) == "{}=v0{}"
    shape, count = f"({', '.join(['V'] * 300)})", 300
    rotated = loop(
        "".join(f"g{n} = V get-tuple-element(state), index={n}\n" for n in range(count))
        + f"ROOT t = {shape} tuple({', '.join(f'g{(n + 1) % count}' for n in range(count))})",
        shape,
    )
    analysed = program(
        f"x = {shape} parameter(0)\n ROOT w = {shape} while(x), body=body, condition=body_test", rotated
    )
    assert sum(facts(analysed, "phi").values()) == 3 * (count + 1)
    assert len(set(facts(analysed, "buffer").values())) == 3  # The elements, their table and the predicate.
