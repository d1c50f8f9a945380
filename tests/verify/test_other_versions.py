"""What an older XLA, a vendor's or a newer one printed."""

import pytest

from hlo_lsp.ir.nodes import UNKNOWN
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.syntax.values.metadata import read_metadata
from hlo_lsp.verify.checked import Checked
from tests.support.verdicts import around, check_clean, check_fix, check_one

OLD_GATHER = (
    "output_window_dims={1}, elided_window_dims={0}, gather_dims_to_operand_dims={0}, "
    "index_vector_dim=1, window_bounds={1,4}"
)
GATHER = (
    "offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}"
)
CUSTOM_CALL = 'f32[4] custom-call(v), custom_call_target="f"'


def read(text, is_dump=False):
    checked = Checked(text, is_dump=is_dump)
    verdicts = [(found.code, found.span.text) for found in checked.diagnostics()]
    return verdicts, checked.document.modules[0].entry.names["r"].kind


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pred[4] less-than(v, v)", "pred[4] compare(v, v), direction=LT"),
        (
            "pred[4] equal-to(v, v), sharding={replicated}",
            "pred[4] compare(v, v), direction=EQ, sharding={replicated}",
        ),
        ("f32[4] cross-replica-sum(v), to_apply=sum", "f32[4] all-reduce(v), to_apply=sum"),
        ("token[] generate-token()", "token[] after-all()"),
        (f"f32[4,4] gather(m, i), {OLD_GATHER}", f"f32[4,4] gather(m, i), {GATHER}"),
        ("s32[1,2]{1,0} constant(s32[1,2] { {1, 2} })", "s32[1,2]{1,0} constant({ {1, 2} })"),
        (
            "(s32[1,1], s32[2]) constant((s32[1,1], s32[2]) ( s32[1,1] { {1} }, {2, 3} ))",
            "(s32[1,1], s32[2]) constant(( { {1} }, {2, 3} ))",
        ),
        (f"{CUSTOM_CALL}, api_version=API_VERSION_UNSPECIFIED", CUSTOM_CALL),
        (
            "f32[4] negate(v), sharding={f32[2] devices=[2]0,1}",
            "f32[4] negate(v), sharding={devices=[2]0,1}",
        ),
    ],
)
def test_an_old_spelling_is_a_warning_with_a_fix(old, new):
    assert [code for code, _ in read(around(old))[0]] == ["legacy-syntax"]
    check_fix(around(old), around(new))


@pytest.mark.parametrize(
    ("operation", "kind"),
    [
        ("(f32[8], f32[]) all-gather(v, z), replica_groups={{0,1}}, dimensions={0}", "all-gather"),
        (
            "(f32[2], f32[]) reduce-scatter(v, z), replica_groups={{0,1}}, dimensions={0}, to_apply=sum",
            "reduce-scatter",
        ),
        ("f32[4] infeed()", UNKNOWN),
        ("() outfeed(v)", UNKNOWN),
        ("f32[4] sort(f32[4] v), dimensions={0}", UNKNOWN),
        ("u32[] get-dimension-size(f32[4] v), dimensions={0}", UNKNOWN),
    ],
)
def test_an_old_form_is_a_warning(operation, kind):
    assert read(around(operation)) == ([("legacy-syntax", operation.split("(")[-2].split()[-1])], kind)


def test_transfers_without_tokens():
    lines = """(f32[4], u32[]) send(v), channel_id=1
      sent = () send-done(r), channel_id=1
      wait = (f32[4], u32[]) recv(), channel_id=2
      got = f32[4] recv-done(wait), channel_id=2
      use = f32[4] add(got, v)"""
    opcodes = ["send", "send-done", "recv", "recv-done"]
    assert read(around(lines))[0] == [("legacy-syntax", opcode) for opcode in opcodes]


@pytest.mark.parametrize(
    "operation",
    [
        "f32[4] sort(v), dimensions={0}",
        "u32[] get-dimension-size(v), dimensions={0}",
        "(f32[4], token[]) infeed()",
        "token[] outfeed(v)",
        "f32[4] less-than(v, v)",
        "s32[1,2] constant(s32[2,1] { {1, 2} })",
        "s32[1,2] constant(s32[1,2] { {1} })",
        "(f32[8], s32[]) all-gather(v, z), replica_groups={{0,1}}, dimensions={0}",
        "(f32[], f32[8]) all-gather(z, v), replica_groups={{0,1}}, dimensions={0}",
        f"{CUSTOM_CALL}, api_version=API_VERSION_NEXT",
        "f32[4] next-year(v)",
    ],
)
def test_a_slip_that_is_like_an_old_form_is_an_error(operation):
    assert [found.severity for found in Checked(around(operation)).diagnostics()] == ["error"]


@pytest.mark.parametrize(
    ("operation", "underlined", "kind"),
    [
        ("f32[4] next-year(v), mode=FAST", "next-year", UNKNOWN),
        ("f32[4] negate(v), haste={a=[1,2]}", "haste", "negate"),
        ("f32[8] negate(v), repeats=2", "repeats", UNKNOWN),
        ("f32[4] reverse(v), axes={0}", "axes", UNKNOWN),
        ("pred[4] compare(v, v), direction=NEAR", "NEAR", "compare"),
        ("c64[3] fft(v), fft_type=DCT, fft_length={4}", "DCT", UNKNOWN),
        ("f32[4] negate(v), sharding={scattered}", "scattered", "negate"),
        ('f32[4] negate(v), metadata={op_name="a" owner="b"}', "owner=", "negate"),
    ],
)
def test_what_the_tables_lack_is_a_warning_only_in_a_dump(operation, underlined, kind):
    assert read(around(operation), is_dump=True) == ([("newer-syntax", underlined)], kind)
    assert Checked(around(operation)).diagnostics()[0].severity == "error"


def test_a_newer_attribute_of_a_module_or_computation():
    text = around("f32[4] negate(v)", ", haste=3").rstrip() + ", colour=red\n"
    verdicts, kind = read(text, is_dump=True)
    assert (sorted(verdicts), kind) == ([("newer-syntax", "colour"), ("newer-syntax", "haste")], "negate")


@pytest.mark.parametrize(
    "operation",
    [
        "f32[5] negate(v)",
        "f32[4] reverse(v), dimensions={0,}",
        "f32[4] reverse(v)",
        "f32[4] negate(v), sharding={devices=[4]0,1}",
    ],
)
def test_a_mistake_in_a_dump_is_still_an_error(operation):
    assert [found.severity for found in Checked(around(operation), is_dump=True).diagnostics()] == ["error"]


def test_backend_config_of_a_module_and_a_computation():
    check_clean(around("f32[4] negate(v)", ', backend_config={"a":1}').rstrip() + ', backend_config="b"\n')


@pytest.mark.parametrize("is_dump", [False, True])
@pytest.mark.parametrize(
    "operation", ["f32[4] log10(v)", "f32[4] negate(v), zzz=1", "pred[4] compare(v, v), direction=LTE"]
)
def test_a_fix_that_may_change_the_result_is_a_guess(operation, is_dump):
    (found,) = Checked(around(operation), is_dump=is_dump).diagnostics()
    assert [fix.is_guess for fix in found.replacements] == [True]


def test_a_callee_in_braces():
    braced = around("f32[] call(z, z), to_apply={%sum}")
    check_one(braced, "invalid-attribute", "{%sum}", "without braces")
    check_fix(braced, around("f32[] call(z, z), to_apply=%sum"))


@pytest.mark.parametrize("callee", ["{%smu}", "{}", "{sum, sum}", "{smu /*=*/}", "{a=b}", "{{smu}}"])
def test_no_callee_in_braces_passes_silently(callee):
    checked = Checked(around(f"f32[] call(z, z), to_apply={callee}"))
    assert [found.severity for found in checked.diagnostics()] == ["error"]


def test_unknown_metadata_can_be_skipped():
    assert read_metadata('{owner="b" op_name="a"}', skip_unknown=True).fields == {"op_name": "a"}


def test_escapes_in_metadata_are_read_as_xla_reads_them():
    metadata = read_metadata(r"""{op_name="\u00e9 \303\251 \U0001F600 \x41 \\u00e9 \'a\'"}""")
    assert metadata.fields == {"op_name": "é é \U0001f600 A \\u00e9 'a'"}
    with pytest.raises(Malformed) as caught:
        read_metadata(r'{op_name="\ud83d"}')
    assert caught.value.extent == (10, 16)
