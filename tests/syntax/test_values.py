"""The readers of attribute values."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.value_kinds import ValueKind
from hlo_lsp.syntax.values.grammar import Malformed

KINDS = {name: kind for name, kind in vars(kinds).items() if isinstance(kind, ValueKind)}
PIECES = [*"{}[](),:=_x-?'\"\\ 019T.", "<=", "->", "/*", "*/", "//", "true", "mesh", "size=", "9" * 30, "é"]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (kinds.INTEGER, "-12", -12),
        (kinds.INTEGER, "18446744073709551615", -1),
        (kinds.NUMBER, "1e-05", 1e-05),
        (kinds.STRING, r'"a\n\303\251\x41\u00e9\""', 'a\néAé"'),
        (kinds.INTEGERS, "{ 1, /* 2, */ 3 }", (1, 3)),
        (kinds.INTEGER_LISTS, "{{0,1},{},{2}}", ((0, 1), (), (2,))),
        (kinds.FLAGS, "{true,/*index=1*/false}", (True, False)),
        (kinds.SLICES, "{[0:4], [1:8:2]}", ((0, 4, 1), (1, 8, 2))),
        (kinds.PADDING, "-1_2x0_0_3", ((-1, 2, 0), (0, 0, 3))),
        (kinds.WINDOW, "{size=3 pad=1_2 rhs_dilate=4 rhs_reversal=1}", ((3, 1, 1, 2, 1, 4, True),)),
        (kinds.DIM_LABELS, "b10f_01oi->f0b1", (0, 3, (2, 1), 3, 2, (0, 1), 2, 0, (1, 3))),
        (kinds.REPLICA_GROUPS, "{{0,2},{1,3}}", (((0, 2), (1, 3)), 2, 2)),
        (kinds.REPLICA_GROUPS, "[4,2]<=[2,4]T(1,0)", (None, 4, 2)),
        (kinds.REPLICA_GROUPS, "mesh['x'=2,'y'=8] {'y':(2)4}", (None, 4, 4)),
        (kinds.FRONTEND_ATTRIBUTES, '{a="1", size={{0,1}}}', {"a": "1", "size": "{{0,1}}"}),
        (kinds.ORIGIN, '{(({"a"}, {}), {"b" {1}})}', ((0, 0), (0, 1), (1,))),
    ],
)
def test_value(kind, text, value):
    assert kind.read(text) == value


@pytest.mark.parametrize("name", KINDS)
def test_the_example_is_well_formed(name):
    assert not isinstance(KINDS[name].read(KINDS[name].example), Malformed)


def test_a_tuple_sharding_knows_where_its_elements_are():
    text = '{{replicated}, /*index=1*/{maximal device=0 metadata={op_name="}"}}}'
    found = [text[start:end] for start, end in kinds.SHARDING.read(text).extents]
    assert found == ["{replicated}", '{maximal device=0 metadata={op_name="}"}}']


@pytest.mark.parametrize("text", ["{ {0,1}: (2, {3}, must-alias) }", "{{0,1} : ( 2,{3},must-alias ),}"])
def test_an_alias_knows_where_its_parts_are(text):
    (alias,) = kinds.PARAMETER_ALIASES.read(text)
    assert alias[:4] == ((0, 1), 2, (3,), True)
    assert [text[start:end] for start, end in alias[4:]] == ["{0,1}", "2", "{3}"]


@st.composite
def slips(draw):
    """A kind, and its example with a few pieces put in or taken out."""
    kind = KINDS[draw(st.sampled_from(sorted(KINDS)))]
    text = kind.example
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(["", *PIECES])) + text[start + draw(st.integers(0, 2)) :]
    return kind, text


def meaning(kind, text):
    value = kind.read(text)
    if isinstance(value, Malformed):
        assert 0 <= value.extent[0] <= value.extent[1] <= max(len(text), 1)
        return "malformed"
    return value.elements if kind is kinds.SHARDING else value


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(slips())
def test_fast_paths_agree_with_the_grammar(slip):
    # No fast path allows a line end after the value.
    kind, text = slip
    assert meaning(kind, text) == meaning(kind, text + "\n")
