import pytest

from hlo_lsp.syntax.shape_parser import parse_shape


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("f32[]", 4),
        ("bf16[2,3]{0,1}", 12),
        ("pred[<=5]", 5),
        ("f32[?,3]", 0),
        ("s4[10]", 10),
        ("s4[10]{0:E(4)}", 5),
        ("c128[2]{0:T(8,*)(2,1)L(4)S(1)}", 32),
        ("token[]", 0),
        ("()", 0),
        ("(f32[100], (s32[], ()))", 16),
        ("b(f32[2])", 8),
    ],
)
def test_prints_as_written_and_has_xla_size(text, size):
    shape = parse_shape(text)
    assert (str(shape), shape.byte_size) == (text, size)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "f32",
        "f33[]",
        "f32[1]{}",
        "f32[1]{1,0}",
        "(f32[],)",
        "(f32[]",
        "(f32[]))",
        "(f32[]), (f32[])",
        "token[1]",
    ],
)
def test_refuses(text):
    assert parse_shape(text) is None


def test_a_layout_attribute_may_lack_its_last_parenthesis_as_in_xla():
    assert parse_shape("s4[8]{0:T(8,128E(4}") is parse_shape("s4[8]{0:T(8,128)E(4)}")
    assert parse_shape("s4[8]{0:T(8,128(2,1)}") is None


def test_equal_shapes_are_one_object():
    assert parse_shape("(f32[2],/*index=1*/ s32[ ])") is parse_shape("(f32[2], s32[])")
    assert parse_shape("(f32[2]{0})") is not parse_shape("(f32[2])")
    assert parse_shape("(f32[2]{0})").bare is parse_shape("(f32[2])")


def test_a_deep_tuple_needs_no_recursion():
    text = "(" * 1000 + "f32[]" + ")" * 1000
    shape = parse_shape(text)
    assert str(shape) == text
    assert [index for index, _ in shape.leaves()] == [(0,) * 1000]
