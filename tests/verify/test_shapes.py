"""How shape errors are reported: once, briefly, and with the other place."""

import pytest

from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ir.nodes import UNKNOWN
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.instruction import infer_shape
from tests.support.modules import checked, module_of

SUM = "sum {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT c = f32[] add(a, b)\n}\n"


def entry(*lines, before="", header=""):
    return "\n".join([f"HloModule m{header}", f"{before}ENTRY main {{", *lines, "}", ""])


def findings(text):
    return [(found.span.text, found.message) for found in Checked(text).diagnostics()]


def test_a_wrong_shape_does_not_cascade_to_users():
    text = entry(
        "x = f32[4] parameter(0)", "y = f32[5] negate(x)", "z = f32[4] sine(y)", "t = (f32[4]) tuple(y)"
    )
    assert findings(text) == [("f32[5]", "'y' is declared f32[5], but this negate gives f32[4]")]


def test_nor_to_users_that_agree_with_it():
    text = entry("x = f32[4] parameter(0)", "y = f32[5] negate(x)", "z = f32[5] sine(y)")
    assert len(findings(text)) == 1


def test_nor_to_callers():
    callee = "f {\n p = f32[4] parameter(0)\n ROOT n = s32[4] negate(p)\n}\n"
    text = entry("x = f32[4] parameter(0)", "y = f32[4] call(x), to_apply=f", before=callee)
    assert [span for span, _ in findings(text)] == ["s32[4]"]


def test_a_users_own_mistake_is_still_reported():
    text = entry("x = f32[4] parameter(0)", "y = f32[5] negate(x)", "z = f32[6] sine(y)")
    assert [span for span, _ in findings(text)] == ["f32[5]", "f32[6]"]


def test_only_instructions_that_pass_have_a_kind():
    text = entry(
        "x = (f32[4]) parameter(0)", "y = f32[4] get-tuple-element(x), index=1", "z = f32[4] sine(y)"
    )
    (module,) = Checked(text).document.modules
    assert [i.kind for i in module.instructions()] == ["parameter", UNKNOWN, "sine"]


def test_a_wide_tuple_gets_a_short_message_on_the_element():
    shapes = ["f32[4]"] * 1000
    wrong = [*shapes[:700], "/*index=700*/s32[4]{0}", *shapes[701:]]
    text = entry(
        f"x = ({', '.join(shapes)}) parameter(0)", f"y = ({', '.join(wrong)}) copy(x)", "z = negate(x)"
    )
    first, second = Checked(text).diagnostics()
    assert first.span.text == "s32[4]{0}"
    assert "at tuple index {700}" in first.message
    assert max(len(said.message) for said in (first, second, *first.related, *second.related)) < 150


def test_a_deep_tuple_is_compared_without_recursion():
    deep = "(" * 990 + "{}" + ")" * 990
    text = entry(f"x = {deep.format('f32[]')} parameter(0)", f"y = {deep.format('s32[]')} copy(x)")
    ((span, message),) = findings(text)
    assert span == "s32[]"
    assert len(message) < 150


def test_related_locations_point_at_what_disagrees():
    (found,) = checked("""
        f {
          p = (s32[], f32[5]) parameter(0)
        }
        ENTRY main {
          x = (s32[], f32[4]) parameter(0)
          y = (s32[], f32[5]) call(x), to_apply=f
        }
    """).diagnostics()
    assert found.message == "'x' is f32[4] at tuple index {1}, but parameter 0 of 'f' is f32[5]"
    assert [(related.span.range.start.line, related.span.text) for related in found.related] == [
        (1, "f32[5]"),
        (4, "(s32[], f32[4])"),
    ]


@pytest.mark.parametrize(
    ("operation", "shape"),
    [
        ("add(x, x)", "f32[<=2,3]"),
        ("compare(x, x), direction=EQ", "pred[<=2,3]"),
        ("transpose(x), dimensions={1,0}", "f32[3,<=2]"),
        ("concatenate(x, x), dimensions={0}", "f32[<=4,3]"),
        ("reduce(x, zero), dimensions={1}, to_apply=sum", "f32[<=2]"),
        ("pad(x, zero), padding=0_0x1_1_1", "f32[<=2,7]"),
        ("topk(x), k=1", "(f32[<=2,1], s32[<=2,1])"),
        ("tuple(x, tuple(zero))", "(f32[<=2,3], (f32[]))"),
        ("after-all()", "token[]"),
    ],
)
def test_a_shape_that_is_left_out_is_inferred(operation, shape):
    text = entry(
        "x = f32[<=2,3] parameter(0)", "zero = f32[] constant(0)", f"ROOT r = {operation}", before=SUM
    )
    assert str(module_of(text).entry.root.shape) == shape


@pytest.mark.parametrize(
    "operation", ["add(x)", "add(x, nowhere)", "reduce(x, x)", "frobnicate(x)", "add(x, "]
)
def test_nothing_is_inferred_for_a_broken_instruction(operation):
    (module,) = Checked(entry("x = f32[4] parameter(0)", f"r = f32[4] {operation}")).document.modules
    assert infer_shape(module.entry.names["r"]) is None


def test_users_see_the_shape_that_xla_works_out_itself():
    text = entry(
        "t = token[] after-all()",
        "x = f32[4] parameter(0)",
        "d = s32[] add-dependency(x, t)",
        "n = negate(d)",
    )
    assert str(module_of(text).entry.root.shape) == "f32[4]"


@pytest.mark.parametrize(
    ("written", "meant"),
    [("multipy", "multiply"), ("all-gather-strat", "all-gather-start"), ("slise-start", "slice-start")],
)
def test_a_misspelt_opcode_gets_a_suggestion(written, meant):
    (found,) = Checked(entry("x = f32[4] parameter(0)", f"r = f32[4] {written}(x, x)")).diagnostics()
    assert (found.code, found.span.text) == ("undefined-name", written)
    assert [fix.text for fix in found.replacements] == [meant]


def test_an_unknown_opcode_names_the_xla_version():
    ((_, message),) = findings(entry("r = f32[4] zzz()", "n = f32[4] negate(r)"))
    assert message == "'zzz' is not an opcode in the XLA of JAX 0.12.2"


def test_replica_groups_are_checked_again_when_the_header_changes():
    reduction = "r = f32[4] all-reduce(x), replica_groups={{0,1}}, to_apply=sum"
    document = Checked(entry("x = f32[4] parameter(0)", reduction, before=SUM, header=", replica_count=2"))
    assert not document.diagnostics()
    end = len("HloModule m, replica_count=2")
    document.apply([Edit(Range(Position(0, end - 1), Position(0, end)), "4")])
    assert [found.span.text for found in document.diagnostics()] == ["{{0,1}}"]


def test_a_half_typed_done_does_not_blame_its_start():
    start = "s = (f32[4], f32[4], u32[]) copy-start(x)"
    for done in ("copy-done(t)", "copy-done(", "copy-don(s)"):
        found = Checked(entry("x = f32[4] parameter(0)", start, f"d = f32[4] {done}")).diagnostics()
        assert [each.range.start.line for each in found] == [4], done
