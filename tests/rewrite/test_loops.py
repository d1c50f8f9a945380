"""Removing dead loop elements, and passing them through."""

import pytest

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.program import program_of
from hlo_lsp.verify.checked import Checked
from tests.support.fixes import check, fixed, sides
from tests.support.modules import jax_dump

# Element 1 is computed for nothing; element 2 is only passed through.
LOOP = """
     more {
    -  c = (s32[], f32[9], f32[2]) parameter(0)
    +  c = (s32[]) parameter(0)
       n = s32[] get-tuple-element(c), index=0
       limit = s32[] constant(3)
       ROOT go = pred[] compare(n, limit), direction=LT
     }
     step {
    -  s = (s32[], f32[9], f32[2]) parameter(0)
    +  s = (s32[]) parameter(0)
       i = s32[] get-tuple-element(s), index=0
       j = s32[] add(i, i)
    -  a = f32[9] get-tuple-element(s), index=1
    -  b = f32[9] sine(a)
    -  same = f32[2] get-tuple-element(s), index=2
    -  ROOT t = (s32[], f32[9], f32[2]) tuple(j, b, same)
    +  ROOT t = (s32[]) tuple(j)
     }"""
GONE = "".join(f"\n    -{line}" for line in sides(LOOP)[0].splitlines())
KEPT = "".join(f"\n     {line}" for line in sides(LOOP)[0].splitlines())


def test_an_element_goes_from_everywhere():
    check("""
         HloModule m
        -%more (c: (f32[9], s32[])) -> pred[] {
        -  %c = (f32[9]{0}, s32[]) parameter(0)
        -  %n = s32[] get-tuple-element((f32[9]{0}, s32[]) %c), index=1
        +%more (c: (s32[])) -> pred[] {
        +  %c = (s32[]) parameter(0)
        +  %n = s32[] get-tuple-element((s32[]) %c), index=0
           ROOT %go = pred[] compare(s32[] %n, s32[] %n), direction=LT
         }
        -%step (s: (f32[9], s32[])) -> (f32[9], s32[]) {
        -  %s = (f32[9]{0}, s32[]) parameter(0), sharding={{maximal device=1}, {replicated}}
        -  %a = f32[9]{0} get-tuple-element(%s), index=0
        -  %b = f32[9]{0} sine(%a)
        -  %i = s32[] get-tuple-element(%s), index=1
        +%step (s: (s32[])) -> (s32[]) {
        +  %s = (s32[]) parameter(0), sharding={{replicated}}
        +  %i = s32[] get-tuple-element(%s), index=0
           %j = s32[] negate(%i)
        -  ROOT %t = (f32[9]{0}, s32[]) tuple(f32[9]{0} %b, s32[] %j), origin={({"b"}, {"j"})}
        +  ROOT %t = (s32[]) tuple(s32[] %j), origin={({"j"})}
         }
         ENTRY %main (x: s32[]) -> s32[] {
           %x = s32[] parameter(0)
        -  %big = f32[9]{0} iota(), iota_dimension=0
        -  %init = (f32[9]{0}, s32[]) tuple(%big, %x)
        -  %w = (f32[9]{0}, s32[]) while(%init), condition=%more, body=%step, sharding={{maximal device=1}, {replicated}}, backend_config={"known_induction_variable":{"tuple_index":"1"},"dynamic_variables":[{"init":"4"},{"tuple_index":"1"}]}
        -  ROOT %r = s32[] get-tuple-element(%w), index=1
        +  %init = (s32[]) tuple(%x)
        +  %w = (s32[]) while(%init), condition=%more, body=%step, sharding={{replicated}}, backend_config={"known_induction_variable":{"tuple_index":"0"},"dynamic_variables":[{"tuple_index":"0"}]}
        +  ROOT %r = s32[] get-tuple-element(%w), index=0
         }
    """)  # noqa: E501


def test_state_from_an_entry_parameter_is_rebuilt_and_chained_loops_shrink_together():
    check(f"""{LOOP}
     ENTRY main {{
       p = (s32[], f32[9], f32[2]) parameter(0)
    -  v = (s32[], f32[9], f32[2]) while(p), condition=more, body=step
    -  w = (s32[], f32[9], f32[2]) while(v), condition=more, body=step
    +  p.0 = s32[] get-tuple-element(p), index=0
    +  p.kept = (s32[]) tuple(p.0)
    +  v = (s32[]) while(p.kept), condition=more, body=step
    +  w = (s32[]) while(v), condition=more, body=step
       count = s32[] get-tuple-element(w), index=0
    -  late = f32[2] get-tuple-element(w), index=2
    +  late = f32[2] get-tuple-element(p), index=2
       ROOT r = (s32[], f32[2]) tuple(count, late)
     }}
    """)


def test_a_reader_of_a_passed_through_element_reads_its_initial_value():
    check(f"""{LOOP}
     ENTRY main {{
       x = f32[2] parameter(0)
       big = f32[9] parameter(1)
    -  w = (s32[], f32[9], f32[2]) while(tuple(s32[] constant(1), big, x)), condition=more, body=step
    +  w = (s32[]) while(tuple(s32[] constant(1))), condition=more, body=step
       count = s32[] get-tuple-element(w), index=0
    -  late = f32[2] get-tuple-element(w), index=2
    -  ROOT r = (s32[], f32[2]) tuple(count, f32[2] late)
    +  ROOT r = (s32[], f32[2]) tuple(count, f32[2] x)
     }}
    """)


ONLY_PASSED = f"""{GONE}
     ENTRY main {{
       big = f32[9] parameter(0)
    -  x = f32[2] parameter(1)
    +  ROOT x = f32[2] parameter(1)
    -  one = s32[] constant(1)
    -  init = (s32[], f32[9], f32[2]) tuple(one, big, x)
    -  w = (s32[], f32[9], f32[2]) while(init), condition=more, body=step
    -  ROOT late = f32[2] get-tuple-element(w), index=2
     }}
"""


def test_a_loop_that_is_live_only_by_such_reads_goes():
    check(ONLY_PASSED)
    check(ONLY_PASSED, "Remove the loop 'w'")


def test_a_reader_with_a_control_edge_stays():
    check(f"""{GONE}
     ENTRY main {{
       big = f32[9] parameter(0)
       x = f32[2] parameter(1)
    -  one = s32[] constant(1)
    -  init = (s32[], f32[9], f32[2]) tuple(one, big, x)
    -  w = (s32[], f32[9], f32[2]) while(init), condition=more, body=step
    -  late = f32[2] get-tuple-element(w), index=2
    +  x.tuple = (f32[2]) tuple(x)
    +  late = f32[2] get-tuple-element(x.tuple), index=0
       ROOT r = f32[9] abs(big), control-predecessors={{late}}
     }}
    """)


def test_a_shared_body_keeps_what_any_loop_needs():
    check(f"""{KEPT}
     ENTRY main {{
       p = (s32[], f32[9], f32[2]) parameter(0)
       v = (s32[], f32[9], f32[2]) while(p), condition=more, body=step
       count = s32[] get-tuple-element(v), index=0
       again = tuple(count, f32[9] constant({{...}}), f32[2] constant({{1, 2}}))
       ROOT w = (s32[], f32[9], f32[2]) while(again), condition=more, body=step
     }}
    """)


def test_a_tuple_that_others_read_too_is_copied_without_the_element():
    check(f"""{LOOP}
     ENTRY main {{
       one = s32[] parameter(0)
       big = f32[9] parameter(1)
       x = f32[2] parameter(2)
       init = (s32[], f32[9], f32[2]) tuple(one, big, x)
    -  w = (s32[], f32[9], f32[2]) while(init), condition=more, body=step
    +  init.kept = (s32[]) tuple(one)
    +  w = (s32[]) while(init.kept), condition=more, body=step
       count = s32[] get-tuple-element(w), index=0
       ROOT r = tuple(count, init)
     }}
    """)


FEED_EACH_OTHER = """
     more {
       c = (s32[], f32[2], f32[2]) parameter(0)
       n = s32[] get-tuple-element(c), index=0
       ROOT go = pred[] compare(n, n), direction=LT
     }
     step {
       s = (s32[], f32[2], f32[2]) parameter(0)
       i = s32[] get-tuple-element(s), index=0
       j = s32[] negate(i)
       a = f32[2] get-tuple-element(s), index=1
    -  b = f32[2] sine(a)
    -  ROOT t = (s32[], f32[2], f32[2]) tuple(j, f32[2] constant({1, 2}), b)
    +  s.2 = f32[2] get-tuple-element(s), index=2
    +  ROOT t = (s32[], f32[2], f32[2]) tuple(j, a, s.2)
     }
     ENTRY main {
       p = (s32[], f32[2], f32[2]) parameter(0)
       w = (s32[], f32[2], f32[2]) while(p), condition=more, body=step
       ROOT r = s32[] get-tuple-element(w), index=0
     }
"""


def test_passing_through_changes_no_shape():
    check(FEED_EACH_OTHER, "Pass elements 1 and 2")


def test_removing_one_element_takes_the_one_that_it_feeds():
    before, _ = sides(FEED_EACH_OTHER)
    assert fixed(before, "Remove element 1 of") == fixed(before)


def test_one_element_can_go_while_another_stays():
    before, _ = sides(f"""{LOOP}
     ENTRY main {{
       p = (s32[], f32[9], f32[2]) parameter(0)
       w = (s32[], f32[9], f32[2]) while(p), condition=more, body=step
       ROOT r = s32[] get-tuple-element(w), index=0
     }}
    """)
    after = fixed(before, "Remove element 1 of")
    assert "ROOT t = (s32[], f32[2]) tuple(j, same)" in after
    assert "sine" not in after


def test_a_jax_dump_keeps_two_elements_and_all_its_other_text():
    before = jax_dump("*dead_carry.before_optimizations.txt").read_text()
    after = fixed(before)
    (module,) = Checked(after).document.modules
    assert [str(each.shape) for each in module.instructions() if each.opcode == "while"] == [
        "(s32[], f32[8]{0})"
    ]
    rewritten = set(after.splitlines()) - set(before.splitlines())
    assert len(rewritten) == 7
    assert all("(s32[], f32[8]" in line for line in rewritten)


def loop_around(callees: str, way: str) -> str:
    """Element 1 takes `way` from `a` to `b`, and is read after the loop."""
    return f"""HloModule m
    {callees}
    more {{
      c = (s32[], f32[2]) parameter(0)
      n = s32[] get-tuple-element(c), index=0
      ROOT go = pred[] compare(n, n), direction=LT
    }}
    step {{
      s = (s32[], f32[2]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      j = s32[] add(i, i)
      a = f32[2] get-tuple-element(s), index=1
      {way}
      ROOT t = (s32[], f32[2]) tuple(j, b)
    }}
    ENTRY main {{
      first = s32[] parameter(0)
      x = f32[2] parameter(1)
      init = (s32[], f32[2]) tuple(first, x)
      w = (s32[], f32[2]) while(init), condition=more, body=step
      count = s32[] get-tuple-element(w), index=0
      late = f32[2] get-tuple-element(w), index=1
      ROOT r = (s32[], f32[2]) tuple(count, late)
    }}"""


SAME = "same {\n ROOT v = f32[2] parameter(0)\n}\n"
SWAP = """swap {
  u = f32[2] parameter(0)
  v = f32[2] parameter(1)
  ROOT pair = (f32[2], f32[2]) tuple(v, u)
}"""
SWAPPED = """other = f32[2] sine(a)
  both = (f32[2], f32[2]) call(a, other), to_apply=swap
  b = f32[2] get-tuple-element(both), index="""


def doubling_calls(depth: int) -> str:
    """`same0` is the identity, and each later one calls the one before twice."""
    return SAME.replace("same", "same0") + "".join(
        f"""same{level + 1} {{
          v = f32[2] parameter(0)
          once = f32[2] call(v), to_apply=same{level}
          ROOT twice = f32[2] call(once), to_apply=same{level}
        }}\n"""
        for level in range(depth)
    )


UNCHANGED = {
    "a call": (SAME, "b = f32[2] call(a), to_apply=same"),
    "nested calls": (doubling_calls(2), "b = f32[2] call(a), to_apply=same2"),
    "deeply nested calls": (doubling_calls(990), "b = f32[2] call(a), to_apply=same990"),
    "a call that builds the state again": (
        """again {
          v = (s32[], f32[2]) parameter(0)
          k = s32[] get-tuple-element(v), index=0
          e = f32[2] get-tuple-element(v), index=1
          ROOT pair = (s32[], f32[2]) tuple(k, e)
        }""",
        "all = (s32[], f32[2]) call(s), to_apply=again\n b = f32[2] get-tuple-element(all), index=1",
    ),
    "a call that returns a tuple": (SWAP, SWAPPED + "1"),
}
NOT_UNCHANGED = {
    "another argument": (SWAP, SWAPPED + "0"),
    "a barrier": ("", "b = f32[2] opt-barrier(a)"),
    "a barrier in a call": (
        "wait {\n v = f32[2] parameter(0)\n ROOT later = f32[2] opt-barrier(v)\n}",
        "b = f32[2] call(a), to_apply=wait",
    ),
    "a composite": (
        SAME,
        'b = f32[2] call(a), to_apply=same, is_composite=true, frontend_attributes={composite.name="my.op"}',
    ),
    "a conditional": (SAME, "b = f32[2] conditional(i, a, a), branch_computations={same, same}"),
}


def dead_elements(text: str) -> list[int]:
    checked = Checked(text)
    [module] = checked.document.modules
    assert not checked.has_errors(module)
    liveness = liveness_of(module)
    return [number for number in (0, 1) if not liveness.is_live(module.entry.names["w"], (number,))]


@pytest.mark.parametrize("name", UNCHANGED)
def test_an_element_is_passed_through_a_call_that_returns_it(name):
    text = loop_around(*UNCHANGED[name])
    assert dead_elements(text) == [1]
    after = fixed(text)
    assert "w = (s32[]) while(init)" in after
    assert "tuple(count, x)" in after
    assert "call(" not in after


@pytest.mark.parametrize("name", NOT_UNCHANGED)
def test_an_element_stays_if_its_way_may_change_or_order_it(name):
    assert dead_elements(loop_around(*NOT_UNCHANGED[name])) == []


def test_dead_element_and_dataflow_agree_about_an_identity_call():
    text = loop_around(*UNCHANGED["nested calls"])
    [module] = Checked(text).document.modules
    program, names = program_of(module), module.entry.names
    [value] = program.dataflow.values_at(program.calls.root, names["late"])
    assert value.instruction is names["x"]
    assert "tuple(count, x)" in fixed(text, "Remove element 1 of 'w'")


def test_a_callee_that_the_entry_calls_too_stays():
    text = loop_around(*UNCHANGED["a call"]).replace(
        "ROOT r = (s32[], f32[2]) tuple(count, late)",
        "again = f32[2] call(late), to_apply=same\n ROOT r = (s32[], f32[2]) tuple(count, again)",
    )
    after = fixed(text)
    assert "w = (s32[]) while(init)" in after
    assert "again = f32[2] call(x), to_apply=same" in after
