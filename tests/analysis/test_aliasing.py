import pytest

from tests.support.analysed import SUM, loop, program, short

START = "x = V parameter(0)\n y = V parameter(1)\n at = s32[] constant(0)\n"
SCATTER = (
    "update_window_dims={}, inserted_window_dims={0}, "
    "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum"
)


def shared(entry, callees="", header=""):
    buffers = program(START + entry, callees, header).aliasing.shared
    return sorted(" ".join(short(value.name) for value in buffer.values) for buffer in buffers)


def fused(lines, name="fused"):
    return f"{name} {{\n p = V parameter(0)\n q = V parameter(1)\n i = s32[] parameter(2)\n{lines}\n}}\n"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("ROOT r = V add(x, y)", []),
        ("u = V dynamic-update-slice(x, y, at)\n ROOT r = V dynamic-update-slice(u, y, at)", ["x{} u{} r{}"]),
        (f"i = s32[4] parameter(2)\n ROOT r = V scatter(x, i, y), {SCATTER}", ["x{} r{}"]),
        (
            "s = (V, V) all-reduce-start(x, y), to_apply=sum\n ROOT d = (V, V) all-reduce-done(s)",
            ["x{} s{0}", "y{} s{1}"],
        ),
        ("ROOT r = f32[<=4] set-dimension-size(x, at), dimensions={0}", ["x{} r{}"]),
        (
            'ROOT r = (V, V) custom-call(x, y), custom_call_target="k", '
            "output_to_operand_aliasing={{0}: (1, {})}",
            ["y{} r{0}"],
        ),
    ],
)
def test_in_place_operations(lines, expected):
    assert shared(lines, SUM * ("=sum" in lines)) == expected


@pytest.mark.parametrize(
    ("shape", "body", "expected"),
    [
        ("V", "ROOT u = V dynamic-update-slice(q, p, i)", ["y{} r{}"]),
        ("V", "n = V negate(q)\n ROOT u = V dynamic-update-slice(n, p, i)", []),
        ("f32[2,2]", "u = V dynamic-update-slice(p, q, i)\n ROOT b = f32[2,2] bitcast(u)", ["x{} r{}"]),
        (
            "(V, V)",
            "u = V dynamic-update-slice(p, q, i)\n n = V negate(q)\n ROOT t = (V, V) tuple(n, u)",
            ["x{} r{1}"],
        ),
        ("V", "ROOT n = V fusion(q, p, i), kind=kLoop, calls=inner", ["y{} r{}"]),
    ],
)
def test_a_fusion_is_in_place_if_its_body_is(shape, body, expected):
    inner = fused("ROOT u = V dynamic-update-slice(p, q, i)", "inner") * ("inner" in body)
    assert (
        shared(f"ROOT r = {shape} fusion(x, y, at), kind=kLoop, calls=fused", inner + fused(body)) == expected
    )


def test_loop_state():
    body = loop(
        """
        a = V get-tuple-element(state), index=0
        b = V get-tuple-element(state), index=1
        n = V add(a, b)
        ROOT t = (V, V) tuple(n, b)
        """
    )
    assert shared(
        "init = (V, V) tuple(x, y)\n ROOT w = (V, V) while(init), body=body, condition=body_test", body
    ) == [
        "init{} tested{} state{} t{} w{}",
        "x{} tested{0} state{0} n{} w{0}",
    ]


def test_branches():
    callees = "yes {\n p = V parameter(0)\n ROOT n = V negate(p)\n}\nno {\n ROOT q = V parameter(0)\n}"
    entry = "ROOT r = V conditional(at, x, y), branch_computations={yes, no}"
    assert shared(entry, callees) == ["y{} n{} r{}"]


def test_input_output_alias():
    entry = "n = V negate(x)\n ROOT r = (V, V) tuple(x, n)"
    assert shared(entry, header="input_output_alias={ {0}: (0, {}), {1}: (1, {}) }") == ["y{} n{}"]


def test_callers_of_one_callee_do_not_alias_each_other():
    callee = "f {\n p = V parameter(0)\n i = s32[] constant(0)\n ROOT u = V dynamic-update-slice(p, p, i)\n}"
    entry = "a = V call(x), to_apply=f\n b = V call(y), to_apply=f\n ROOT r = V add(a, b)"
    assert shared(entry, callee) == ["x{} u{}", "y{} f#2/u{}"]
