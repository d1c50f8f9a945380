"""Headers, signatures and parameter numbers. XLA refuses just the cases that have an error."""

import pytest

from hlo_lsp.verify.checked import Checked
from tests.support.verdicts import check_clean, check_fix, check_one

HEADER_VALID = [
    "entry_computation_layout={(f32[4]{0}, (s32[], f32[4]))->(f32[4]{0}, s32[])}, is_scheduled=true",
    "input_output_alias={ {0}: (0, {}, must-alias), {1}: (1, {0}) }, buffer_donor={ (1, {1}) }",
    'allow_spmd_sharding_propagation_to_output={true,false}, frontend_attributes={a="b"}',
]
# fmt: off
HEADER_FAULTY = [
    ('is_schedule=true', 'undefined-name', 'is_schedule', "did you mean 'is_scheduled'?"),
    ('is_scheduled=yes', 'invalid-attribute', 'yes', "expected 'false' or 'true', found 'yes'"),
    ('num_partitions=2, num_partitions=2',
     'invalid-attribute', 'num_partitions', "'num_partitions' is given twice"),
    ('entry_computation_layout={(f32[4], (s32[], f32[4]))}',
     'invalid-attribute', '}', "expected '->', found '}'"),
    ('entry_computation_layout={(f32[4])->(f32[4], s32[])}',
     'shape-mismatch', '(f32[4])', "The header lists 1 parameter, but 'main' has 2"),
    ('entry_computation_layout={(f32[4], (s32[], f32[5]))->(f32[4], s32[])}',
     'shape-mismatch', 'f32[5]', 'Parameter 1 is f32[5] at tuple index {1}, but'),
    ('entry_computation_layout={(f32[4], (s32[], f32[4]))->(bf16[4], s32[])}',
     'shape-mismatch', 'bf16[4]', 'The result is bf16[4] at tuple index {0}, but the'),
    ('entry_computation_layout={(f32[4]{1}, (s32[], f32[4]))->(f32[4], s32[])}',
     'invalid-attribute', '{1}', 'The layout of f32[4] must be {0}'),
    ('input_output_alias={ {0}: (2, {}) }',
     'invalid-attribute', '2', 'There is no parameter 2: the entry computation has 2'),
    ('input_output_alias={ {2}: (0, {}) }',
     'invalid-attribute', '{2}', 'The result is (f32[4], s32[]), which has no index'),
    ('input_output_alias={ {0}: (1, {}) }',
     'invalid-attribute', '{}', 'Parameter 1 is (s32[], f32[4]), but only arrays can'),
    ('input_output_alias={ {0}: (0, {}), {1}: (0, {}) }',
     'invalid-attribute', '0, {}', 'Parameter 0 already gives its buffer to an output'),
    ('input_output_alias={ {1}: (0, {}, must-alias) }',
     'invalid-attribute', '{1}', "'must-alias' needs the same shape and layout, but"),
    ('input_output_alias={ {0}: (0, {}, mustalias) }',
     'invalid-attribute', 'mustalias', "did you mean 'must-alias'?"),
    ('input_output_alias={ {0}: (0, {}) }, buffer_donor={ (0, {}) }',
     'invalid-attribute', '0, {}', 'Parameter 0 already gives its buffer to an output'),
    ('buffer_donor={ (1, {2}) }',
     'invalid-attribute', '{2}', 'Parameter 1 is (s32[], f32[4]), which has no index'),
]
# fmt: on
VALID = [
    'f (x: f32[2]) -> f32[2]{0} {\n ROOT x = f32[2] parameter(0)\n}, execution_thread="main"',
    "f {\n b = f32[] parameter(1)\n a = f32[] parameter(0)\n}",
]
# fmt: off
FAULTY = [
    ('f (x: f32[2]) -> f32[3] {\n ROOT x = f32[2] parameter(0)\n}',
     'shape-mismatch', 'f32[3]', "The signature's result is f32[3], but the root 'x'"),
    ('f (x: f32[2]) -> (f32[2], s32[2]) {\n x = f32[2] parameter(0)\n'
     ' ROOT t = (f32[2], f32[2]) tuple(x, x)\n}',
     'shape-mismatch', 's32[2]', "The signature's result is s32[2] at tuple index {1}"),
    ('f {\n a = f32[] parameter(0)\n b = f32[] parameter(0)\n}',
     'invalid-structure', '0', "'a' already has this number"),
    ('f {\n a = f32[] parameter(0)\n b = f32[] parameter(2)\n c = f32[] parameter(3)\n}',
     'invalid-structure', '3', 'Parameters count from 0 without gaps, but among 3'),
    ('f {\n a = f32[] parameter(0)\n}, executon_thread="host"',
     'undefined-name', 'executon_thread', "did you mean 'execution_thread'?"),
    ('f {\n a = f32[2,2]{0,0} parameter(0)\n}',
     'invalid-attribute', '{0,0}', 'The layout of f32[2,2] must list each dimension from'),
    ('ENTRY e {\n a = f32[] parameter(0)\n}\nf {\n a = f32[] parameter(0)\n'
     ' b = f32[] fusion(a), kind=kLoop, calls=e\n}',
     'invalid-structure', 'e', 'The entry computation cannot be the body of a fusion'),
]
# fmt: on


def with_header(attributes):
    return f"""HloModule m, {attributes}
ENTRY main {{
  v = f32[4] parameter(0)
  t = (s32[], f32[4]) parameter(1)
  n = s32[] get-tuple-element(t), index=0
  ROOT r = (f32[4], s32[]) tuple(v, n)
}}
"""


@pytest.mark.parametrize("text", HEADER_VALID)
def test_valid_header(text):
    check_clean(with_header(text))


@pytest.mark.parametrize(("text", "verdict", "underlined", "says"), HEADER_FAULTY)
def test_faulty_header(text, verdict, underlined, says):
    check_one(with_header(text), verdict, underlined, says)


@pytest.mark.parametrize("text", VALID)
def test_valid_computation(text):
    check_clean("HloModule m\n" + text)


@pytest.mark.parametrize(("text", "verdict", "underlined", "says"), FAULTY)
def test_faulty_computation(text, verdict, underlined, says):
    check_one("HloModule m\n" + text, verdict, underlined, says)


@pytest.mark.parametrize(
    "signature",
    [
        "(f32[4])->(f32[4], s32[])",
        "(f32[5], (s32[], f32[4]))->(f32[4], s32[])",
        "(f32[4], (s32[], f32[4]))->f32[4]",
    ],
)
def test_the_fix_copies_the_entry_into_the_header(signature):
    right = "entry_computation_layout={(f32[4], (s32[], f32[4]))->(f32[4], s32[])}"
    check_fix(with_header(f"entry_computation_layout={{{signature}}}"), with_header(right))


def test_a_signature_points_to_the_root_and_takes_its_shape():
    text = "HloModule m\nf (x: f32[2]) -> RESULT {\n  ROOT x = f32[2]{0} parameter(0)\n}\n"
    (found,) = Checked(text.replace("RESULT", "f32[3]")).diagnostics()
    assert [related.span.text for related in found.related] == ["f32[2]{0}"]
    check_fix(text.replace("RESULT", "f32[3]"), text.replace("RESULT", "f32[2]"))


@pytest.mark.parametrize("number", [0, 2])
def test_the_fix_gives_a_parameter_the_free_number(number):
    text = "HloModule m\nf {\n  a = f32[] parameter(0)\n  b = f32[] parameter(N)\n}\n"
    check_fix(text.replace("N", str(number)), text.replace("N", "1"))


def test_an_option_in_the_header_makes_xla_ignore_the_entry_layouts():
    text = "HloModule m, replica_count=2\nf {\n  a = f32[2]{1} parameter(0)\n}\n"
    check_one(text, "warning invalid-attribute", "{1}", "must be {0}")
