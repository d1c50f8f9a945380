import pytest

from hlo_lsp.syntax.values.backend_config import integer_of, read_config
from hlo_lsp.syntax.values.mlir_attributes import Typed, Verbatim


@pytest.mark.parametrize(
    ("text", "form", "fields"),
    [
        ('""', "json", {}),
        ('{"a":{"b":["1",2.5,null]}}', "json", {"a": {"b": ["1", 2.5, None]}}),
        (r'"{\"a\": \"\303\251\"}"', "json", {"a": "é"}),
        ("{a = 76 : ui8, b = 2 : i64, c = 5.0e-01 : f64}", "mlir", {"a": Typed(76, "ui8"), "b": 2, "c": 0.5}),
        (r'"{a = \"x, }\", b = false}"', "mlir", {"a": "x, }", "b": False}),
        (r'{ir = "ML\EFR\00", "a b" = "\22\n"}', "mlir", {"ir": b"ML\xefR\0", "a b": '"\n'}),
        ("{a = [[], [1, {b = {}}]], c}", "mlir", {"a": [[], [1, {"b": {}}]], "c": Verbatim("unit")}),
        ("{a = array<i32: 1, 2>}", "mlir", {"a": Typed([1, 2], "array<i32>")}),
        ("{a = dense<[1, 2]> : tensor<2xi8>}", "mlir", {"a": Verbatim("dense<[1, 2]> : tensor<2xi8>")}),
        *(
            (text, "opaque", {})
            for text in (
                *('"[1]"', '"my_callee"', r'"{\377}"', '{"a":1,"a":2}', "{a = 1, a = 2}", "{a:{b:1}}"),
                *("{a = }", "{a = [1}", "{a = 1,}", '"{a = 1} x"', '"{a = 1},"', '"{a = <}"', '"{a = 1}]"'),
            )
        ),
        pytest.param('{"a":' * 100_000 + "1" + "}" * 100_000, "opaque", {}, id="deep JSON"),
        pytest.param("{a=" * 100_000 + "1" + "}" * 100_000, "opaque", {}, id="deep MLIR"),
    ],
)
def test_a_config_is_json_mlir_attributes_or_opaque(text, form, fields):
    config = read_config(text)
    assert (config.form, config.fields) == (form, fields)


def test_every_byte_is_kept():
    assert read_config(r'"\200\377é\x00"').data == b"\x80\xff\xc3\xa9\x00"


def test_a_field_is_found_at_any_depth_and_the_outermost_wins():
    config = read_config('{"a":[{"n":"1","deep":true}],"b":{"n":"2"},"s":"is_sync"}')
    assert [config.find(key) for key in ("n", "deep", "is_sync", "absent")] == ["2", True, None, None]


def test_a_section_may_be_json_within_a_string():
    config = read_config(r'{estimate = "{\22flops\22: 300}", name = "x", inner = {n = 1}}')
    assert [config.section(key) for key in ("estimate", "name", "inner")] == [{"flops": 300}, None, {"n": 1}]


@pytest.mark.parametrize(
    ("value", "number"), [("12", 12), (-3, -3), (Typed(7, "ui8"), 7), (True, None), (1.5, None), ("x", None)]
)
def test_an_integer_in_any_spelling(value, number):
    assert integer_of(value) == number
