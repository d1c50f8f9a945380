import pytest

from hlo_lsp.ide.expression import computed
from tests.support.analysed import SUM, text_of
from tests.support.modules import checked

PARAMETERS = "a = V parameter(0)\n b = V parameter(1)\n"
INNER = """inner {
 u = V parameter(0)
 v = V parameter(1)
 d = V subtract(u, v)
 ROOT t = (V, V) tuple(u, d)
}
"""


def expression(body, width=100):
    root = body.rpartition("ROOT ")[2].partition(" = ")[2]
    shape = root[: root.index(")") + 1] if root.startswith("(") else root.split()[0]
    entry = f"x = V parameter(0)\n ROOT y = {shape} fusion(x, x), kind=kLoop, calls=f"
    module = checked(text_of(entry, f"{SUM}\n{INNER}f {{\n{PARAMETERS}{body}\n}}")).document.modules[0]
    return computed(module.entry.root, width).expression


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("s = V add(a, b)\n ROOT r = V multiply(s, a)", "(p0 + p1) * p0"),
        ("s = V multiply(a, b)\n ROOT r = V add(s, a)", "p0 * p1 + p0"),
        ("s = V subtract(a, b)\n ROOT r = V subtract(a, s)", "p0 - (p0 - p1)"),
        ("s = V subtract(a, b)\n ROOT r = V subtract(s, a)", "p0 - p1 - p0"),
        ("c = pred[4] compare(a, b), direction=GE\n ROOT r = V select(c, b, a)", "select(p0 >= p1, p1, p0)"),
        ("c = f32[] constant(0.5)\n w = V broadcast(c), dimensions={}\n ROOT r = V divide(a, w)", "p0 / 0.5"),
        ("h = bf16[4] convert(b)\n ROOT r = bf16[4] tanh(h)", "tanh(p1)"),
        ("h = V bitcast(b)\n ROOT r = bf16[4] convert(h)", "convert(p1)"),
        (
            "z = f32[] constant(0)\n ROOT r = f32[] reduce(a, z), dimensions={0}, to_apply=sum",
            "reduce<add>(p0)",
        ),
        ("n = V negate(a)\n ROOT r = (V, V) tuple(n, b)", "(negate(p0), p1)"),
        (
            "e = V exponential(a)\n n = (V, V) fusion(b, e), kind=kLoop, calls=inner\n"
            "ROOT r = V get-tuple-element(n), index=1",
            "p1 - exponential(p0)",
        ),
        ('ROOT r = V custom-call(a), custom_call_target="Sharding"', "Sharding(p0)"),
    ],
)
def test_written_as(body, expected):
    assert expression(body) == expected


def test_the_way_to_the_main_work_is_kept_when_room_is_short():
    body = "d = f32[] dot(a, b), lhs_contracting_dims={0}, rhs_contracting_dims={0}\n"
    body += "w = V broadcast(d), dimensions={}\n s = V sine(a)\n c = V cosine(s)\n e = V tanh(c)\n"
    assert expression(f"{body} ROOT r = V add(e, w)", 30) == "… + broadcast(dot(p0, p1))"


def test_a_long_chain_of_shared_values_stays_short():
    body = "v0 = V add(a, b)\n" + "".join(f"v{n + 1} = V add(v{n}, v{n})\n" for n in range(2000))
    text = expression(f"{body} ROOT r = V negate(v2000)")
    assert text.startswith("negate(… + … + (… + …)")
    assert len(text) <= 100
