"""Attributes and layouts. XLA refuses just the cases that have an error or `legacy-syntax`."""

import pytest

from hlo_lsp.ir.opcodes import XLA_VERSION
from hlo_lsp.verify.checked import Checked
from tests.support.verdicts import around, check_clean, check_fix, check_one

VALID = [
    'f32[4] negate(v), metadata={op_name="a" source_line=3}, backend_config={"a":{"b":"}"}}',
    'f32[4] negate(v), frontend_attributes={a="1",size={{0,1}}}, statistics={visualizing_index=0,time=1.5}',
    'f32[4] negate(v), control-predecessors={%m, i}, origin={{"v" {0}},["call"]}',
    'f32[4] negate(v), origin={(),[""]}',
    "f32[4,4] transpose(m), dimensions={ 1 , /* rows */ 0 }",
    "f32[4] exponential(v), result_accuracy={tolerance={atol=1e-3,ulps=2}}",
    "f32[4,4] convolution(m, m), dim_labels=bf_io->bf, operand_precision={HIGH, default}",
    'f32[4] custom-call(), custom_call_target="f", literal=(s32[2]{0} {1, 2}, f32[] 3)',
    'f32[4] custom-call(), custom_call_target="f", api_version=api_version_typed_ffi',
    'f32[4] domain(v), domain={kind="sharding", entry={maximal device=0}, exit={replicated}}',
    "f32[4] all-reduce(v), to_apply=sum, replica_groups=mesh['x'=2,'y'=2] {'y'}",
    "((f32[4]), f32[4]) reverse-start(v), dimensions={0}\n  d = f32[4] reverse-done(r)",
]
# fmt: off
FAULTY = [
    ('f32[4,4] transpose(m), dimension={1,0}', 'undefined-name', 'dimension', "did you mean 'dimensions'?"),
    ('f32[4] negate(v), dimensions={0}',
     'invalid-attribute', 'dimensions', "'negate' has no attribute 'dimensions'"),
    ('f32[4] negate(v), urgency=3', 'invalid-attribute', 'urgency', "'negate' has no attribute 'urgency'"),
    ('f32[4,4] transpose(m), dimensions={1,0}, dimensions={0,1}',
     'invalid-attribute', 'dimensions', "'dimensions' is given twice"),
    ('f32[4,4] transpose(m)',
     'invalid-attribute', 'transpose', "'transpose' needs the attribute 'dimensions': for"),
    ('f32[] reduce(v, z)', 'invalid-attribute', 'reduce', "'reduce' needs the attributes 'dimensions'"),
    ('f32[2,4] slice(m)', 'invalid-attribute', 'slice', "'slice' needs the attribute 'slice': for each"),
    ('f32[4] negate(f32[4] reverse(v))',
     'invalid-attribute', 'reverse', "'reverse' needs the attribute 'dimensions', which a"),
    ('f32[4,4] transpose(m), dimensions={1 0}', 'invalid-attribute', '0', "expected ',' or '}', found '0'"),
    ('f32[4,4] transpose(m), dimensions=[1,0]', 'invalid-attribute', '[', "expected '{', found '['"),
    ('f32[4] reverse(v), dimensions=0', 'invalid-attribute', '0', "expected '{', found '0'"),
    ('f32[8] concatenate(v, v), dimensions={0,0}',
     'invalid-attribute', '{0,0}', 'expected exactly one dimension, found 2'),
    ('f32[4] iota(), iota_dimension={0}', 'invalid-attribute', '{', "expected an integer, found '{'"),
    ('f32[4] iota(), iota_dimension=99999999999999999999',
     'invalid-attribute', '99999999999999999999', 'this integer does not fit in 64 bits'),
    ('pred[4] compare(v, v), direction=lt', 'invalid-attribute', 'lt', "did you mean 'LT'?"),
    ('pred[4] compare(v, v), direction=LT, type=FLOAT, order=TOTAL',
     'invalid-attribute', 'type', "'type' and 'order' say the same thing, and XLA takes"),
    ('f32[4] custom-call(), custom_call_target=f',
     'invalid-attribute', 'f', "expected a quoted string, found 'f'"),
    ('f32[4] custom-call(), custom_call_target="C:\\path"',
     'invalid-attribute', '\\p', "'\\p' is not a valid escape"),
    ('f32[4] custom-call(), custom_call_target="f", literal=s32[2]{0} {1}',
     'invalid-attribute', '{1}', 'dimension 0 of s32[2] has size 2, but the literal'),
    ('f32[4] custom-call(v), custom_call_target="f", operand_layout_constraints={f32[4]{0,1}}',
     'invalid-attribute', 'f32[4]{0,1}', "'f32[4]{0,1}' is not a valid shape"),
    ('f32[4] reduce-window(v, z), to_apply=sum, window={size=1 strides=1}',
     'invalid-attribute', 'strides=', "did you mean 'stride='?"),
    ('f32[4] reduce-window(v, z), to_apply=sum, window={size=1 stride=1x1}',
     'invalid-attribute', 'stride=1x1', "'stride=' and 'size=' need an entry for each"),
    ('f32[4] reduce-window(v, z), to_apply=sum, window={size=1 size=1}',
     'invalid-attribute', 'size=1', "'size=' is given twice"),
    ('f32[4] reduce-window(v, z), to_apply=sum, window={size=1 pad=0_0_1}',
     'invalid-attribute', 'pad=0_0_1', 'a window has no interior padding: write low_high'),
    ('f32[4,4] convolution(m, m), dim_labels=bb_io->bf',
     'invalid-attribute', 'b', "'b' labels two dimensions of 'bb'"),
    ('f32[4,4] convolution(m, m), dim_labels=bf1_io0->bf0',
     'invalid-attribute', '1', "number the spatial dimensions of 'bf1' from 0"),
    ('f32[4,4] convolution(m, m), dim_labels=bf0_io->bf',
     'invalid-attribute', 'bf0_io->bf', 'input, kernel and output need the same spatial'),
    ('f32[4,4] convolution(m, m), dim_labels=bf_io->bf, sparsity_config={lhs={sparsity=2}}',
     'invalid-attribute', '2', 'expected the kept count and the block size, such as'),
    ('f32[6] pad(v, z), padding=1', 'invalid-attribute', '1', "expected padding such as 0_1x1_1, found '1'"),
    ('f32[2] slice(v), slice={[0,2]}', 'invalid-attribute', ',', "expected ':', found ','"),
    ('f32[4,4] convolution(m, m), dim_labels=bf_io->bf, operand_precision={hihg,high}',
     'invalid-attribute', 'hihg', "did you mean 'high'?"),
    ('f32[4] collective-permute(v), source_target_pairs={{0,1,2}}',
     'invalid-attribute', '{{0,1,2}}', 'each entry is a pair {source,target}, but entry 0'),
    ('f32[4] all-reduce(v), to_apply=sum, replica_groups=[2,2]<=[8]',
     'invalid-attribute', '[2,2]<=[8]', '2 groups of 2 need 4 devices, but the iota counts 8'),
    ('f32[4] all-reduce(v), to_apply=sum, replica_groups=[4]<=[4]',
     'invalid-attribute', '[4]<=[4]', "expected two numbers before '<=': how many groups"),
    ('f32[4] all-reduce(v), to_apply=sum, replica_groups=[2,2]<=[2,2]',
     'invalid-attribute', '[2,2]', 'an iota of 2 dimensions needs their order after it'),
    ("f32[4] all-reduce(v), to_apply=sum, replica_groups=mesh['data'=2] {'dta'}",
     'invalid-attribute', "'dta'", "did you mean 'data'?"),
    ('f32[4] all-reduce(v), to_apply=3', 'invalid-attribute', '3', "expected a name, found '3'"),
    ('f32[4] negate(v), control-predecessors={}', 'invalid-attribute', '{}', 'the list cannot be empty'),
    ('f32[4] negate(v), control-predecessors={m i}',
     'invalid-attribute', 'i', "expected ',' or '}', found 'i'"),
    ('f32[4] negate(v), metadata={opname="a"}', 'invalid-attribute', 'opname=', "did you mean 'op_name='?"),
    ('f32[4] negate(v), metadata={source_line="3"}',
     'invalid-attribute', 'source_line="3"', "'source_line=' takes an integer"),
    ('f32[4] negate(v), metadata={op_name="a" op_name="b"}',
     'invalid-attribute', 'op_name=', "'op_name=' is given twice"),
    ('f32[4] negate(v), frontend_attributes={a=1}',
     'invalid-attribute', '1', "expected a quoted string or a JSON object, found '1'"),
    ('f32[4] negate(v), backend_config=3',
     'invalid-attribute', '3', "expected a quoted string or a JSON object, found '3'"),
    ('f32[4] negate(v), origin={({"a"})}',
     'invalid-attribute', '{({"a"})}', 'The shape has an array at tuple index {}, but the'),
    ('(f32[], f32[]) parameter(4), parameter_replication={true}',
     'invalid-attribute', '{true}', 'The shape has 2 arrays, but the list has 1 flag'),
    ('f32[4] exponential(v), result_accuracy={mode=best}',
     'invalid-attribute', 'best', "expected 'default' or 'highest', found 'best'"),
    ('f32[4] domain(v), domain={kind="sharding", entry={replicated}}',
     'invalid-attribute', '}', "expected 'exit=', found '}'"),
    ('f32[4] custom-call(v), custom_call_target="f", output_to_operand_aliasing={{}: 0}',
     'invalid-attribute', '0', "expected '(', found '0'"),
    ('f32[4] negate(v), outer_dimension_partitions={2}',
     'warning legacy-syntax', 'outer_dimension_partitions',
     "Only older XLA reads 'outer_dimension_partitions'"),
    ('f32[4] negate(v), metadata={op_name="a" preserve_layout=true}',
     'warning legacy-syntax', 'preserve_layout=true', 'Only older XLA reads the metadata field'),
    ('((f32[4]), f32[4]) reverse-start(v)\n  d = f32[4] reverse-done(r)',
     'invalid-attribute', 'reverse-start', "'reverse-start' needs the attribute 'dimensions'"),
    ('f32[4,4]{1,1} negate(m)',
     'warning invalid-attribute', '{1,1}', 'The layout of f32[4,4] must list each dimension from'),
    ('(f32[4,4]{0,2}) tuple(m)',
     'invalid-attribute', '{0,2}', 'The layout of f32[4,4] must list each dimension from'),
    ('(f32[4,4]{1,0:T(0,128)}) tuple(m)',
     'invalid-attribute', '{1,0:T(0,128)}', "The sizes of a tile must be positive, or '*'"),
    ('(f32[4,4]{1,0:SC(0:4)}) tuple(m)',
     'invalid-attribute', '{1,0:SC(0:4)}', 'The points of a split SC(...) must ascend, and lie'),
    ('(f32[4611686018427387904]) parameter(4)',
     'invalid-attribute', 'f32[4611686018427387904]', 'f32[4611686018427387904] is too large: its size in'),
]
# fmt: on


@pytest.mark.parametrize("text", VALID)
def test_valid_attribute(text):
    check_clean(around(text))


@pytest.mark.parametrize(("text", "verdict", "underlined", "says"), FAULTY)
def test_faulty_attribute(text, verdict, underlined, says):
    check_one(around(text), verdict, underlined, says)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f32[4] reverse(v), dimension={0}", "f32[4] reverse(v), dimensions={0}"),
        ("f32[4] reverse(v), axes={0}", "f32[4] reverse(v), dimensions={0}"),
        ("f32[4] reverse(v), dimensions=0", "f32[4] reverse(v), dimensions={0}"),
        ("f32[4] negate(v), dimensions={0}, metadata={}", "f32[4] negate(v), metadata={}"),
        ("pred[4] compare(v, v), direction=lt", "pred[4] compare(v, v), direction=LT"),
        ("pred[4] compare(v, v)", "pred[4] compare(v, v), direction=EQ"),
        ("f32[2,4] slice(m)", "f32[2,4] slice(m), slice={[0:2], [0:4]}"),
        ("f32[7] pad(v, z)", "f32[7] pad(v, z), padding=0_3"),
        ("f32[4,8] concatenate(m, m)", "f32[4,8] concatenate(m, m), dimensions={1}"),
        ("f32[4] reduce(m, z), to_apply=sum", "f32[4] reduce(m, z), dimensions={1}, to_apply=sum"),
        ("s32[4] get-tuple-element(tuple(v, i))", "s32[4] get-tuple-element(tuple(v, i)), index=1"),
        (
            "f32[4,2] transpose(f32[2,4] broadcast(z))",
            "f32[4,2] transpose(f32[2,4] broadcast(z)), dimensions={1,0}",
        ),
        ("(f32[4,4]{1,1:S(1)}) tuple(m)", "(f32[4,4]{1,0:S(1)}) tuple(m)"),
    ],
)
def test_fix(before, after):
    check_fix(around(before), around(after))


def test_independent_mistakes_all_show():
    found = Checked(around('pred[4] compare(v, v), colour="red", sharding={maximal}')).diagnostics()
    assert [each.span.text for each in found] == ["colour", "{maximal}", "compare"]


def test_an_unknown_attribute_names_the_version():
    check_one(around("f32[4] negate(v), urgency=3"), "invalid-attribute", "urgency", XLA_VERSION)
