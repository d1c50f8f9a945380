"""Each fix for a shape, before and after. `«old|new»` marks what it changes."""

import re
from textwrap import dedent

from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.verify.checked import Checked

CHANGE = re.compile(r"«([^|]*)\|([^»]*)»")


def actions(checked, found):
    fixes = RULES[found.code].fixes
    return fixes(checked, found) if fixes else []


def check(title, text, left=0):
    """Apply the first action with this in its title; `left` diagnostics remain."""
    text = dedent(text).lstrip("\n")
    before = Checked(CHANGE.sub(r"\1", text))
    action = next(a for found in before.diagnostics() for a in actions(before, found) if title in a.title)
    after = apply_edits(before.document.lines, action.edits())
    assert after == CHANGE.sub(r"\2", text)
    assert len(Checked(after).diagnostics()) == left


def test_inferred_shape():
    check(
        "Change 'b' to f32[8]",
        """
        ENTRY main {
          a = f32[8] parameter(0)
          b = «f32[4]|f32[8]» negate(a)
          c = f32[4] sine(b)
        }
        """,
        left=1,
    )


def test_layouts_are_kept_where_they_still_apply():
    check(
        "Change",
        """
        ENTRY main {
          a = f32[8,2]{1,0} parameter(0)
          t = («f32[4,2]{0,1:T(8,128)}|f32[8,2]{0,1:T(8,128)}»,
               /*index=1*/«s8[8,2]{0,1:T(32)S(1)}|f32[8,2]{0,1:S(1)}»,
               «f32[16]{0}|f32[8,2]{1,0}», f32[8,2]{0,1}) tuple(a, a, a, a)
        }
        """,
    )


def test_no_layout_is_added_to_a_shape_that_had_none():
    check("Change", "ENTRY main { a = f32[8]{0} parameter(0) t = «(f32[8])|(f32[8], f32[8])» tuple(a, a) }")


def test_a_scalar_loses_its_tiles_with_its_type():
    check("Change", "ENTRY main { a = f32[] parameter(0) b = «s32[]{:T(256)}|f32[]» floor(a) }")


def test_carrying_reaches_siblings_typed_operands_and_signatures():
    check(
        "carry",
        """
        HloModule m, entry_computation_layout={(«f32[4]|f32[8]»{0}, s32[])->(«pred[4]|pred[8]»{0}, s32[])}

        ENTRY %main (a: «f32[4]|f32[8]», n: s32[]) -> («pred[4]|pred[8]», s32[]) {
          %a = f32[8]{0} parameter(0)
          %n = s32[] parameter(1)
          %b = «f32[4]|f32[8]»{0} negate(«f32[4]|f32[8]»{0} %a)  // stays
          %c = «f32[4]|f32[8]»{0} sine(%a)
          %d = «pred[4]|pred[8]»{0} compare(%b, «f32[4]|f32[8]»{0} %c), direction=LT
          %o = token[] outfeed(%d, after-all()), outfeed_shape=«pred[4]|pred[8]»{0}
          ROOT %t = («pred[4]|pred[8]»{0}, s32[]) tuple(%d, %n)
        }
        """,
    )


def test_carrying_goes_through_loops_and_fusions():
    check(
        "carry",
        """
        fused (p: «f32[4]|f64[4]») -> «f32[2,2]|f64[2,2]» {
          p = «f32[4]|f64[4]» parameter(0)
          ROOT r = «f32[2,2]|f64[2,2]» reshape(p)
        }
        body {
          s = (pred[], «f32[4]|f64[4]») parameter(0)
          go = pred[] get-tuple-element(s), index=0
          x = «f32[4]|f64[4]» get-tuple-element(s), index=1
          ROOT t = (pred[], «f32[4]|f64[4]») tuple(go, sine(x))
        }
        test {
          s = (pred[], «f32[4]|f64[4]») parameter(0)
          ROOT go = pred[] get-tuple-element(s), index=0
        }
        ENTRY main {
          go = pred[] parameter(0)
          a = f64[4] parameter(1)
          init = (pred[], «f32[4]|f64[4]») tuple(go, a)
          loop = (pred[], «f32[4]|f64[4]») while(init), condition=test, body=body
          x = «f32[4]|f64[4]» get-tuple-element(loop), index=1
          ROOT y = «f32[2,2]|f64[2,2]» fusion(x), kind=kLoop, calls=fused
        }
        """,
    )


def test_a_callees_parameter_can_follow_its_argument():
    check(
        "carry",
        """
        yes { p = «f32[4]|f32[8]» parameter(0)  ROOT n = «f32[4]|f32[8]» negate(p) }
        no { ROOT p = «f32[4]|f32[8]» parameter(0) }
        ENTRY main {
          a = f32[8] parameter(0)
          c = «f32[4]|f32[8]» conditional(pred[] constant(true), a, a),
            true_computation=yes, false_computation=no
        }
        """,
    )


def test_a_callee_that_others_still_need_is_left_alone():
    check(
        "carry",
        """
        f { ROOT p = f32[4] parameter(0) }
        ENTRY main {
          a = f32[8] parameter(0)
          other = f32[4] parameter(1)
          b = «f32[4]|f32[8]» negate(a)
          c = f32[4] call(b), to_apply=f
          d = f32[4] call(other), to_apply=f
        }
        """,
        left=1,
    )


def test_carrying_stops_where_shapes_no_longer_fit():
    check(
        "carry",
        """
        ENTRY main {
          a = f32[8] parameter(0)
          b = «f32[4]|f32[8]» negate(a)
          c = f32[2,2] reshape(b)
          d = f32[2,2] sine(c)
        }
        """,
        left=1,
    )


def test_carrying_from_a_typed_operand():
    check(
        "Carry the shape of 'a'",
        """
        ENTRY main (a: «f32[4]|f32[8]») -> f32[2] {
          a = f32[8] parameter(0)
          b = f32[2] slice(«f32[4]|f32[8]» a), slice={[0:2]}
          c = f32[2] slice(«f32[4]|f32[8]» a), slice={[2:4]}
        }
        """,
    )


def test_carrying_along_a_long_chain():
    chain = "".join(f"v{n + 1} = «f32[4]|f32[8]» negate(v{n})\n" for n in range(3000))
    check("carry", f"ENTRY main {{\nv0 = f32[8] parameter(0)\n{chain}}}\n")


def test_convert_an_operand():
    check(
        "convert to f32",
        """
        ENTRY %main {
          %a = f32[2,4]{0,1} parameter(0)
          %b = bf16[2,4]{0,1} parameter(1)
          %b.f32 = f32[] constant(0)
          «|%b.f32.1 = f32[2,4]{0,1} convert(bf16[2,4]{0,1} %b)
          »ROOT %c = f32[2,4]{0,1} add(%a, «bf16|f32»[2,4]{0,1} «%b|%b.f32.1»)
        }
        """,
    )


def test_convert_the_result():
    check(
        "convert for the result",
        """
        ENTRY main {
          a = f32[4] parameter(0)
          «ROOT b = bf16[4]|b.f32 = f32[4]» negate(a)  // why«|
          ROOT b = bf16[4] convert(b.f32)»
        }
        """,
    )


def test_convert_an_operand_once_and_the_result_too():
    check(
        "convert to f32",
        "ENTRY main { a = f32[4] parameter(0) b = f16[4] parameter(1) "
        "«|b.f32 = f32[4] convert(b) »«c = f16|c.f32 = f32»[12] "
        "concatenate(«b|b.f32», a, «b|b.f32»), dimensions={0}"
        "«| c = f16[12] convert(c.f32)» }",
    )


def test_no_convert_is_offered_inside_an_async_computation():
    before = Checked("""
        wrapped { p = f32[4] parameter(0)  ROOT n = bf16[4] negate(p) }
        ENTRY main {
          x = f32[4] parameter(0)
          start = ((f32[4]), bf16[4]) async-start(x), calls=wrapped
          ROOT done = bf16[4] async-done(start)
        }
    """)
    (warning,) = before.diagnostics()
    assert (warning.code, actions(before, warning)) == ("mixed-precision", [])


def test_convert_to_what_a_reducer_takes():
    check(
        "convert to f32",
        """
        sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
        ENTRY main {
          x = bf16[4] parameter(0)
          «|x.f32 = f32[4] convert(x)
          converted.f32 = f32[] convert(bf16[] constant(0))
          »r = f32[] reduce(«x|x.f32», «bf16[] constant(0)|converted.f32»), dimensions={0}, to_apply=sum
        }
        """,
    )
