"""What a fix leaves although nothing reads it, and what hover says about it."""

import pytest

from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.ide.liveness_notes import liveness_note
from hlo_lsp.rewrite.dce.hlo_module_dce import remove_all
from hlo_lsp.verify.checked import Checked
from tests.support.fixes import dead_diagnostics, fixed


def note(text, name, index=(), is_dump=False):
    (module,) = Checked(text, is_dump=is_dump).document.modules
    return liveness_note(next(each for each in module.instructions() if each.name == name), index)


def assert_kept(text):
    checked = Checked(text)
    assert not checked.has_errors(checked.document.modules[0])
    assert [found.message for found in dead_diagnostics(checked)] == []
    assert fixed(text) == text


def calling(caller, callee="f"):
    spare = "spare = f32[] parameter(2)" if caller.startswith("call") else ""  # A fusion may have none.
    return f"""
        {callee} {{
          a = f32[] parameter(0)
          b = f32[] parameter(1)
          {spare}
          ROOT t = (f32[], f32[]) tuple(a, b)
        }}
        ENTRY main {{
          x = f32[] parameter(0)
          both = (f32[], f32[]) {caller}
          ROOT r = f32[] get-tuple-element(both), index=1
        }}
    """


CALL, FUSION = "call(x, x, x), to_apply=f, ", "fusion(x, x), kind=kLoop, calls=f, "


@pytest.mark.parametrize(
    ("caller", "reason"),
    [
        (FUSION + "output_to_operand_aliasing={{0}: (0, {}), {1}: (0, {})}", "share buffers"),
        (FUSION + 'backend_config={"aliasing_operands":{"lists":[{"indices":["0","3"]}]}}', "backend_config"),
        (FUSION + 'backend_config="opaque"', "backend_config"),
        (FUSION + 'frontend_attributes={xla.no_invariant_operands="1"}', "xla.no_invariant_operands"),
        ("fusion(x, x), kind=kCustom, calls=f", "custom fusion"),
        (CALL + 'backend_config={"device_type":"DEVICE_TYPE_HOST"}', "backend_config"),
        (CALL + 'frontend_attributes={inlineable="false"}', "not to be inlined"),
        (CALL + 'frontend_attributes={inlineable="xla_late"}', "not to be inlined"),
        (CALL + 'frontend_attributes={_xla_compute_type="host"}', "another processor"),
        (CALL + 'frontend_attributes={xla.sdy.in_shardings="#sdy.x"}', "xla.sdy.in_shardings"),
        (CALL + 'frontend_attributes={_xla_next_years_hint="on"}', "'_xla_next_years_hint' protects"),
        (CALL + 'frontend_attributes={next_years_donors="0,2"}', "next_years_donors"),
    ],
)
def test_a_signature_stays_where_other_text_may_depend_on_it(caller, reason):
    text = calling(caller)
    assert_kept(text)
    assert reason in note(text, "both", (0,))
    assert caller.startswith("fusion") or reason in note(text, "spare")


@pytest.mark.parametrize(
    "caller",
    [
        CALL + 'frontend_attributes={inlineable="true"}',
        CALL + 'frontend_attributes={owner="attention"}',
        FUSION + "backend_config={}",
        FUSION + "output_to_operand_aliasing={}",
    ],
)
def test_attributes_that_hold_no_position_keep_nothing(caller):
    assert "(x), " in fixed(calling(caller))


@pytest.mark.parametrize("name", ["shmap_body.7", "xla.sdy.manual_computation_body.3"])
def test_the_body_of_a_shard_map_is_known_by_its_name(name):
    text = calling(f"call(x, x, x), to_apply={name}", name)
    assert_kept(text)
    assert "shard_map" in note(text, "spare")


def test_a_shard_map_without_results_stays_behind_its_change_of_shape():
    assert_kept("""
        xla.sdy.manual_computation_body {
          a = f32[2] parameter(0)
          ROOT none = () tuple()
        }
        ENTRY main {
          ROOT x = f32[4] parameter(0)
          local = f32[2] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape",
            custom_call_has_side_effect=true
          body = () call(local), to_apply=xla.sdy.manual_computation_body
        }
    """)


def test_a_fusion_keeps_the_output_of_a_side_effect():
    assert_kept("""
        fused {
          a = f32[2] parameter(0)
          log = f32[2] custom-call(a), custom_call_target="log", custom_call_has_side_effect=true
          ROOT t = (f32[2], f32[2]) tuple(log, a)
        }
        ENTRY main {
          x = f32[2] parameter(0)
          f = (f32[2], f32[2]) fusion(x), kind=kLoop, calls=fused
          ROOT r = f32[2] get-tuple-element(f), index=1
        }
    """)


def looping(attributes, result="s32[] get-tuple-element(loop), index=1"):
    return f"""
        more {{
          c = (s32[], s32[]) parameter(0)
          n = s32[] get-tuple-element(c), index=1
          ROOT go = pred[] compare(n, n), direction=LT
        }}
        step {{
          s = (s32[], s32[]) parameter(0)
          scratch = s32[] get-tuple-element(s), index=0
          i = s32[] get-tuple-element(s), index=1
          j = s32[] add(i, i)
          ROOT next = (s32[], s32[]) tuple(scratch, j)
        }}
        ENTRY main {{
          x = s32[] parameter(0)
          init = (s32[], s32[]) tuple(x, x)
          loop = (s32[], s32[]) while(init), condition=more, body=step, {attributes}
          ROOT r = {result}
        }}
    """


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ('frontend_attributes={xla_disable_while_loop_dce="true"}', "protects"),
        ('frontend_attributes={xla.disable_while_loop_dce="true"}', "protects"),
        ('frontend_attributes={xla_preserve_tuple_indices="true"}', "'xla_preserve_tuple_indices' protects"),
        ('frontend_attributes={xla.preserve_tuple_indices="true"}', "'xla.preserve_tuple_indices' protects"),
        ('frontend_attributes={_xla_may_shrink="false"}', "'_xla_may_shrink' protects"),
        ('frontend_attributes={_xla_disable_while_loop_copies="true"}', "without copies"),
        ('backend_config={"known_trip_count":{"n":"4"},"double_buffered":["1"]}', "backend_config"),
        ('backend_config={"known_induction_variable":{}}', "induction variable"),
        (r'backend_config="{\"known_induction_variable\":{\"tuple_index\":\"0\"}}"', "induction variable"),
    ],
)
def test_a_loop_keeps_its_state(attributes, reason):
    assert_kept(looping(attributes))
    assert reason in note(looping(attributes), "loop", (0,))


@pytest.mark.parametrize(
    "attributes",
    [
        'frontend_attributes={xla_disable_while_loop_dce="false"}',
        'frontend_attributes={xla_preserve_tuple_indices="false"}',
        'frontend_attributes={_xla_loop_unroll_strategy="full"}',
        'backend_config={"known_trip_count":{"n":"4"},"flag_configs":[]}',
    ],
)
def test_a_loop_whose_attributes_are_understood_loses_its_dead_state(attributes):
    assert "tuple(j)" in fixed(looping(attributes))


@pytest.mark.parametrize("result", ["s32[] negate(x)", "s32[] get-tuple-element(loop), index=0"])
def test_a_protected_loop_stays_even_if_nothing_needs_it(result):
    assert_kept(looping('frontend_attributes={xla_disable_while_loop_dce="true"}', result))


UNREAD = """
    ENTRY main {
      x = f32[] parameter(0)
      input = f32[] abs(x)
      unread = f32[] negate(input), frontend_attributes={KEY="on"}
      ROOT r = f32[] negate(x)
    }
"""


def test_an_unknown_attribute_for_xla_protects_any_instruction():
    text = UNREAD.replace("KEY", "xla_next_years_hint")
    assert_kept(text)
    assert note(text, "unread").endswith("kept: its frontend attribute 'xla_next_years_hint' protects it.")


@pytest.mark.parametrize("key", ["_xla_stream_annotation", "xla.sdy.sharding", "my_xla_tag"])
def test_a_known_hint_or_a_foreign_attribute_protects_nothing(key):
    assert "unread" not in fixed(UNREAD.replace("KEY", key))


def test_typing_and_deleting_the_prefix_turns_the_protection_on_and_off():
    checked = Checked(UNREAD.replace("KEY", "hint"))
    start = Position(4, checked.document.lines[4].index("hint"))
    assert len(dead_diagnostics(checked)) == 2
    checked.apply([Edit(Range(start, start), "xla_")])
    assert dead_diagnostics(checked) == []
    checked.apply([Edit(Range(start, start.after("xla_")), "")])
    assert len(dead_diagnostics(checked)) == 2


def test_a_read_past_a_loop_keeps_its_own_attributes():
    reader = 's32[] get-tuple-element(loop), index=0, frontend_attributes={xla.sdy.sharding="#sdy.x"}'
    after = fixed(looping("metadata={}", reader))
    assert "while" not in after
    assert "xla.sdy.sharding" in after


def fenced(first, result="f32[] negate(later)"):
    return f"""
        ENTRY main {{
          a = f32[] parameter(0)
          first = f32[] {first}
          own = f32[] cosine(a)
          both = (f32[], f32[]) tuple(own, first)
          fence = (f32[], f32[]) opt-barrier(both)
          later = f32[] get-tuple-element(fence), index=0
          ROOT r = {result}
        }}
    """


@pytest.mark.parametrize(
    "text",
    [
        fenced("tanh(a)", "f32[] add(later, first)"),
        fenced('custom-call(a), custom_call_target="log", custom_call_has_side_effect=true'),
    ],
)
def test_a_barrier_keeps_what_it_waits_for(text):
    assert_kept(text)
    assert "wait for it" in note(text, "fence", (1,))


@pytest.mark.parametrize("dead_reader", ["", "spare = f32[] abs(first)\n"])
def test_a_barrier_loses_what_nothing_else_needs(dead_reader):
    assert "tanh" not in fixed(fenced("tanh(a)").replace("own =", f"{dead_reader}own ="))


def test_a_barrier_in_a_callee_waits_for_its_arguments():
    assert_kept("""
        after {
          a = f32[] parameter(0)
          b = f32[] parameter(1)
          both = (f32[], f32[]) tuple(a, b)
          fence = (f32[], f32[]) opt-barrier(both)
          ROOT later = f32[] get-tuple-element(fence), index=0
        }
        ENTRY main {
          x = f32[] parameter(0)
          first = f32[] sine(x)
          second = f32[] call(x, first), to_apply=after
          ROOT r = f32[] add(first, second)
        }
    """)


def test_an_after_all_of_a_side_effect_stays():
    text = """
        ENTRY main {
          ROOT x = f32[] parameter(0)
          begin = token[] after-all()
          taken = (f32[], token[]) infeed(begin)
          done = token[] get-tuple-element(taken), index=1
          joined = token[] after-all(done)
        }
    """
    assert_kept(text)
    assert "after-all" in note(text, "joined")
    assert "joined" not in fixed(text.replace("after-all(done)", "after-all(begin)"))


def test_a_prefetch_for_the_next_run_stays():
    text = """
        HloModule m, is_scheduled=true
        ENTRY main {
          w = f32[8] parameter(0)
          first = (f32[8]{0:S(1)}, f32[8], u32[]) copy-start(w), cross_program_prefetch_index=0
          near = f32[8]{0:S(1)} copy-done(first)
          y = f32[8] negate(near)
          again = (f32[8]{0:S(1)}, f32[8], u32[]) copy-start(w)
          ready = f32[8]{0:S(1)} copy-done(again)
          ROOT r = f32[8] negate(y)
        }
    """
    assert_kept(text)
    assert "next run" in note(text, "again")
    assert "next run" in note(text, "ready")
    assert "again" not in fixed(text.replace("copy-start(w)\n", "copy-start(y)\n"))


NEWER = """
    helper {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT n = f32[] negate(a)
    }
    ENTRY main {
      x = f32[] parameter(0)
      spare = f32[] abs(x)
      y = f32[] sine(x)
      new = f32[] OPERATION
      ROOT r = f32[] call(x, x), to_apply=helper
    }
"""


@pytest.mark.parametrize(
    "operation",
    [
        "frobnicate(y), using=helper",
        "call(x, y), to_apply=helper, donated_operands={1}",
    ],
)
def test_a_dump_is_fixed_around_what_a_newer_xla_wrote(operation):
    text = NEWER.replace("OPERATION", operation)
    checked = Checked(text, is_dump=True)
    assert [found.subject.name for found in dead_diagnostics(checked)] == ["spare"]
    after = apply_edits(checked.document.lines, remove_all(checked))
    assert after == text.replace("      spare = f32[] abs(x)\n", "")
    assert "does not know" in note(text, "new", is_dump=True)


@pytest.mark.parametrize(
    "caller",
    [
        "fusion(x, x), kind=kQuantum, calls=f",
        CALL + "results_on_host={1}",
        CALL + "sharding={{replicated}, {folded=2}}",
    ],
)
def test_what_a_newer_xla_wrote_is_not_reshaped(caller):
    checked = Checked(calling(caller), is_dump=True)
    assert [found.code for found in checked.diagnostics()] == ["newer-syntax"]
    assert dead_diagnostics(checked) == []


def test_a_half_typed_instruction_in_a_dump_is_no_newer_syntax():
    text = NEWER.replace("OPERATION", "add(y)")
    assert "spare" not in [found.subject.name for found in dead_diagnostics(Checked(text, is_dump=True))]
