import pytest

from hlo_lsp.analysis.interfering_values import interfering_values
from tests.support.analysed import loop, program, short, value_named

START = "x = V parameter(0)\n a = V sine(x)\n"
SCHEDULED = "is_scheduled=true"


def verdict(analysed, one, other):
    """The reason, and the user that decides it."""
    values = [value_named(analysed, name if "{" in name else name + "{}") for name in (one, other)]
    found = analysed.interference.may_interfere(*values)
    assert found.interfere == analysed.interference.may_interfere(*values[::-1]).interfere
    return f"{found.reason.name} {found.use.instruction.name}" if found.use else found.reason.name


@pytest.mark.parametrize(
    ("lines", "unscheduled", "scheduled"),
    [
        ("ROOT b = V negate(a)", "APART", "APART"),
        ("b = V negate(a)\n ROOT c = V add(a, b)", "LATER_USE c", "LATER_USE c"),
        ("c = V cosine(a)\n b = V negate(a)\n ROOT d = V add(b, c)", "LATER_USE c", "APART"),
        ("c = V cosine(a)\n b = V negate(x)\n ROOT d = V add(b, c)", "UNORDERED", "APART"),
        ("b = V negate(a)\n ROOT t = (V, V) tuple(a, b)", "RESULT", "RESULT"),
    ],
)
def test_order(lines, unscheduled, scheduled):
    assert verdict(program(START + lines), "a", "b") == unscheduled
    assert verdict(program(START + lines, header=SCHEDULED), "a", "b") == scheduled


@pytest.mark.parametrize(
    ("lines", "shares"),
    [
        ("ROOT b = V copy(a)", True),
        ("ROOT b = V{0} add(a, a)", True),
        ("ROOT b = s32[4] convert(a)", False),
        ("ROOT b = V{0:S(1)} copy(a)", False),
        ("ROOT b = V reverse(a), dimensions={0}", False),
        ("i = s32[] constant(0)\n ROOT b = V dynamic-update-slice(a, x, i)", True),
        ("i = s32[] constant(0)\n ROOT b = V dynamic-update-slice(x, a, i)", False),
        ("ROOT b = V sort(a), dimensions={0}, to_apply=less", True),
        ("ROOT b = V fusion(a), kind=kLoop, calls=each", True),
        ("ROOT b = V fusion(a), kind=kLoop, calls=mirror", False),
        ('ROOT b = V custom-call(a), custom_call_target="k"', False),
        ('ROOT b = V custom-call(a), custom_call_target="k", output_to_operand_aliasing={{}: (0, {})}', True),
        (
            "s = ((V), V) async-start(a), calls=wrapped\n t = (((V), V)) tuple(s)\n"
            "g = ((V), V) get-tuple-element(t), index=0\n ROOT d = V async-done(g)",
            True,
        ),
        ("s = ((V), V) async-start(a), calls=wrapped\n ROOT d = V async-done(s)", True),
    ],
)
def test_sharing_an_operands_buffer(lines, shares):
    callees = {
        "less": "l = f32[] parameter(0)\n r = f32[] parameter(1)\n"
        "ROOT c = pred[] compare(l, r), direction=LT",
        "each": "p = V parameter(0)\n n = V negate(p)\n ROOT m = V multiply(n, p)",
        "mirror": "p = V parameter(0)\n n = V negate(p)\n ROOT m = V reverse(n), dimensions={0}",
        "wrapped": "p = V parameter(0)\n ROOT b = V negate(p)",
    }
    text = "".join(f"{name} {{\n{body}\n}}\n" for name, body in callees.items() if f"={name}" in lines)
    assert verdict(program(START + lines, text), "a", "b") == ("APART" if shares else "CANNOT_SHARE b")


def test_a_constant_is_never_overwritten():
    assert (
        verdict(program("a = V constant({1, 2, 3, 4})\n ROOT b = V negate(a)"), "a", "b") == "CANNOT_SHARE b"
    )


def test_a_product_accumulates_into_its_addend():
    fused = """
        fused {
          m = f32[2,2] parameter(0)
          c = f32[2,2] parameter(1)
          product = f32[2,2] dot(m, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}
          ROOT sum = f32[2,2] add(product, c)
        }
    """
    entry = (
        "x = f32[2,2] parameter(0)\n y = f32[2,2] parameter(1)\n"
        "ROOT b = f32[2,2] fusion(x, y), kind=kOutput, calls=fused"
    )
    analysed = program(entry, fused)
    assert (verdict(analysed, "x", "b"), verdict(analysed, "y", "b")) == ("CANNOT_SHARE b", "APART")


def test_loops():
    body = loop("n = V negate(state)\n ROOT m = V abs(n)", "V", condition="peek = V cosine(tested)")
    analysed = program(START + "ROOT w = V while(a), body=body, condition=body_test", body)
    for pair in ("a state", "a tested", "a n", "state n", "n m", "m w", "a w", "peek n"):
        assert verdict(analysed, *pair.split()) == "APART", pair
    assert verdict(analysed, "a", "peek") == "LATER_USE w"


@pytest.mark.parametrize(("operand", "expected"), [("a", "APART"), ("same", "COMES_ROUND r")])
def test_branches(operand, expected):
    callees = """
        yes {
          p = V parameter(0)
          n = V negate(p)
          ROOT m = V abs(n)
        }
        no {
          q = V parameter(0)
          ROOT c = V cosine(q)
        }
    """
    entry = "same = V bitcast(a)\n" * (operand == "same")
    entry += (
        f"i = s32[] parameter(1)\nROOT r = V conditional(i, {operand}, a), branch_computations={{yes, no}}"
    )
    analysed = program(START + entry, callees)
    assert verdict(analysed, "m", "c") == verdict(analysed, "m", "r") == "APART"
    assert verdict(analysed, "a", "n") == expected


@pytest.mark.parametrize("header", ["", SCHEDULED])
@pytest.mark.parametrize(("length", "complete"), [(10, True), (600, False)])
def test_rivals_are_the_largest(header, length, complete):
    entry = (
        "x = f32[] parameter(0)\n small = f32[2] broadcast(x)\n"
        "large = f32[9] broadcast(x)\n v0 = V broadcast(x)\n"
    )
    entry += "".join(f"v{n + 1} = V negate(v{n})\n" for n in range(length))
    analysed = program(f"{entry} ROOT t = (f32[2], f32[9], V) tuple(small, large, v{length})", header=header)
    found, is_all = interfering_values(analysed, value_named(analysed, "v5{}"), 5)
    assert [short(value.name) for value in found][:2] == ["large{}", "small{}"]
    assert is_all == complete
