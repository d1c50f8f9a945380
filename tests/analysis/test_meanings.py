"""`diff` compares values, not spellings. `tests/xla/test_same_program.py` holds the cases against XLA."""

from itertools import combinations, product

import pytest

import hlo_lsp
from tests.support.spellings import AS_IN_XLA, HEADERS, ONLY_BY_VALUE, module

CASES = {
    **{name: [list(map(module, value)) for value in values] for name, values in AS_IN_XLA.items()},
    **{
        f"{name} by value": [list(map(module, value)) for value in values]
        for name, values in ONLY_BY_VALUE.items()
    },
    **{
        f"header {name}": [[module(header=text) for text in value] for value in values]
        for name, values in HEADERS.items()
    },
}


@pytest.mark.parametrize("values", CASES.values(), ids=CASES)
def test_spellings_of_one_value_are_the_same_and_other_values_differ(values):
    for first, *others in values:
        for other in others:
            assert hlo_lsp.diff(first, other).same, other
    for (first, *_), (*_, second) in combinations(values, 2):
        result = hlo_lsp.diff(first, second)
        assert (result.differs, result.unread) == (True, ()), (first, second)


CALLEE = "HloModule m\nf {\n  p = f32[4] parameter(0)\n  ROOT n = f32[4] abs(p)\n}\n"
STEPS = """ENTRY e {
  x = f32[4] parameter(0)
  s = ((f32[4]), f32[4], s32[]) %s
  ROOT d = f32[4] %s
}
"""


@pytest.mark.parametrize(
    ("opcode", "attributes"), [("call", "to_apply=f"), ("fusion", "kind=kLoop, calls=f")]
)
def test_async_shorthand_is_compared_with_itself_and_with_its_long_form(opcode, attributes):
    short = CALLEE + STEPS % (f"{opcode}-start(x), {attributes}", f"{opcode}-done(s)")
    wrapper = f"w {{\n  q = f32[4] parameter(0)\n  ROOT c = f32[4] {opcode}(q), {attributes}\n}}\n"
    long = CALLEE + wrapper + STEPS % ("async-start(x), calls=w", "async-done(s), calls=w")
    assert hlo_lsp.diff(short, long).same
    assert hlo_lsp.diff(long, short).same
    for before, after in product((short, long), repeat=2):
        after = after.replace("abs", "negate").replace("  s =", "  y = f32[4] abs(x)\n  s =")
        result = hlo_lsp.diff(before, after.replace("start(x)", "start(y)"))
        assert {each.before: each.what for each in result.changed} == {
            "f/n": ("opcode",),
            "e/s": ("operands",),
        }
        assert (result.added, result.removed) == (("e/y",), ())


def test_an_element_written_at_each_use_is_the_one_that_has_a_name():
    text = "ENTRY e {\n  t = (f32[], f32[]) parameter(0)\n%s  ROOT s = f32[] add(%s)\n}\n"
    named = text % ("  g = f32[] get-tuple-element(t), index=0\n", "g, g")
    assert hlo_lsp.diff(named, text % ("", "t#0, t#0")).same
    assert hlo_lsp.diff(text % ("", "t#0, t#0"), named).same
    assert hlo_lsp.diff(named, text % ("", "t#0, t#1")).differs
    assert hlo_lsp.diff(text % ("", "t#1, t#0"), named).differs
