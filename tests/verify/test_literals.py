"""Constants. XLA refuses just the cases that have an error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlo_lsp.syntax.literals import LiteralReader, is_regular
from hlo_lsp.syntax.shape import array
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.verify.checked import Checked
from tests.support.verdicts import around, check_clean, check_one

VALID = [
    "f32[2,2] constant({ /*i0=0*/ {1, -2.5e3}, {inf, nan(0x1)} })",
    "(pred[2], c64[], ()) constant(({true, 0}, (1, -1), ()))",
    "u64[] constant(18446744073709551615)",
    "f16[] constant(65519)",
    "f32[2,0] constant({{}, {}})",
]
# fmt: off
FAULTY = [
    ('f32[4] constant({...})',
     'information elided-constant', '...', "The dump left out this constant's values, and XLA"),
    ('f32[4] constant(1)',
     'warning shape-mismatch', '1', "XLA gives this value to the array's first element"),
    ('f32[3] constant({1, 2})',
     'shape-mismatch', '{1, 2}', 'dimension 0 of f32[3] has size 3, but the literal'),
    ('f32[2] constant({1, 2, 3})',
     'shape-mismatch', '3', 'dimension 0 of f32[2] has size 2, but the literal'),
    ('f32[2,2] constant({{1, 2}, {3}})',
     'shape-mismatch', '{3}', 'dimension 1 of f32[2,2] has size 2, but the literal'),
    ('f32[2,2] constant({1, 2, 3, 4})', 'shape-mismatch', '1', "expected '{': f32[2,2] nests 2 deep"),
    ('f32[] constant({1})', 'shape-mismatch', '{', 'f32[] is a scalar, without braces'),
    ('f32[2,2] constant({{...}, {...}})',
     'shape-mismatch', '...', "'...' stands for a whole array: write '{...}'"),
    ('s32[2] constant({1, 2.5})', 'shape-mismatch', '2.5', "a value of type s32 is an integer, not '2.5'"),
    ('s8[2] constant({127, 128})',
     'shape-mismatch', '128', '128 does not fit in s8, which holds -128 to 127'),
    ('u4[] constant(-1)', 'shape-mismatch', '-1', '-1 does not fit in u4, which holds 0 to 15'),
    ('f16[] constant(65520)', 'shape-mismatch', '65520', '65520 does not fit in f16, whose largest value is'),
    ('f8e8m0fnu[] constant(0)', 'shape-mismatch', '0', 'f8e8m0fnu holds only positive values'),
    ('bf16[] constant(nan(0x80))', 'shape-mismatch', 'nan(0x80)', "this NaN's payload does not fit in bf16"),
    ('c64[] constant(1)', 'shape-mismatch', '1', 'a value of type c64 is a pair such as (1, 0)'),
    ('f32[2] constant({1, two})', 'syntax', 'two', "expected a value or '}', found 'two'"),
    ('(f32[], f32[]) constant((1))', 'syntax', ')', "expected a value, found ')'"),
    ('f32[] constant(true)', 'shape-mismatch', 'true', "'true' is a pred, not a value of type f32"),
    ('token[] constant(0)', 'shape-mismatch', '0', 'there are no constants of shape token[]'),
]
# fmt: on


@pytest.mark.parametrize("text", VALID)
def test_valid_literal(text):
    check_clean(around(text))


@pytest.mark.parametrize(("text", "verdict", "underlined", "says"), FAULTY)
def test_faulty_literal(text, verdict, underlined, says):
    check_one(around(text), verdict, underlined, says)


@pytest.mark.parametrize("slip", ["300", "x", "1.5"])
@pytest.mark.parametrize("place", [0, 511, 512, 1999])
def test_a_slip_in_a_long_constant_is_found(slip, place):
    values = ["7"] * 2000
    values[place] = slip
    (found,) = Checked(around("u8[2000] constant({" + ", ".join(values) + "})")).diagnostics()
    assert found.span.text == slip


def test_a_huge_shape_costs_nothing():
    check_one(around("f32[99999,99999,99999] constant({{{1}}})"), "shape-mismatch", "{1}", "has size 99999")


def test_deep_tuples_do_not_recurse():
    check_clean(around(f"{'(' * 990}f32[]{')' * 990} constant({'(' * 990}1{')' * 990})"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["pred", "s8", "u4", "f16", "f8e8m0fnu", "c64"]),
    st.lists(st.integers(1, 2), max_size=2),
    st.sampled_from(["1", "0", "-1", "200", "7e4", "0.5", "true", "nan", "(1, 2)", "1 1", ""]),
    st.lists(st.integers(1, 2), max_size=2),
)
def test_the_quick_check_accepts_only_what_the_walk_does(element_type, dims, value, written):
    text, shape = value, array(element_type, dims)
    for size in reversed(written):
        text = "{" + ", ".join([text] * size) + "}"
    try:
        walked = LiteralReader(text).read(shape, 0) == len(text)
    except Malformed:
        walked = False
    assert walked or not is_regular(text, shape)
