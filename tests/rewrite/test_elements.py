"""Removing dead elements of calls, conditionals, fusions, barriers and tuples, and unused parameters."""

import re

import pytest

from tests.support.fixes import check, fixed


def test_a_shared_callee_loses_only_what_is_dead_for_every_caller():
    check("""
         HloModule m
        -f (a: f32[], b: f32[], c: f32[]) -> (f32[], f32[], f32[]) {
        -  a = f32[] parameter(0)
        -  b = f32[] parameter(1)
        -  c = f32[] parameter(2)
        -  ROOT t = (f32[], f32[], f32[]) tuple(a, b, c)
        +f (b: f32[], c: f32[]) -> (f32[], f32[]) {
        +  b = f32[] parameter(0)
        +  c = f32[] parameter(1)
        +  ROOT t = (f32[], f32[]) tuple(b, c)
         }
         ENTRY main {
           x = f32[] parameter(0)
        -  y = f32[] sine(x)
        -  first = (f32[], f32[], f32[]) call(y, x, x), to_apply=f
        -  u = f32[] get-tuple-element(first), index=1
        -  second = (f32[], f32[], f32[]) call(u, u, x), to_apply=f
        -  ROOT r = f32[] add(second#1, second#2)
        +  first = (f32[], f32[]) call(x, x), to_apply=f
        +  u = f32[] get-tuple-element(first), index=0
        +  second = (f32[], f32[]) call(u, x), to_apply=f
        +  ROOT r = f32[] add(second#0, second#1)
         }
    """)


def test_an_unused_parameter_goes_with_its_argument():
    check(
        """
         f {
        -  unread = f32[] parameter(0)
        -  ROOT b = f32[] parameter(1)
        +  ROOT b = f32[] parameter(0)
         }
         ENTRY main {
           x = f32[] parameter(0)
        -  y = f32[] sine(x)
           spare = f32[] abs(x)
        -  ROOT r = f32[] call(y, x), to_apply=f
        +  ROOT r = f32[] call(x), to_apply=f
         }
        """,
        "Remove the parameter 'unread'",
    )


def test_all_branches_lose_an_element_and_keep_their_parameter():
    check("""
         yes {
        -  p = (f32[], f32[]) parameter(0)
        -  a = f32[] get-tuple-element(p), index=0
        -  ROOT t = (f32[], f32[]) tuple(a, f32[] constant(1))
        +  p = () parameter(0)
        +  ROOT t = (f32[]) tuple(f32[] constant(1))
         }
         no {
           q = f32[] parameter(0)
        -  ROOT both = (f32[], f32[]) constant((2, 3))
        +  both = (f32[], f32[]) constant((2, 3))
        +  both.1 = f32[] get-tuple-element(both), index=1
        +  ROOT both.kept = (f32[]) tuple(both.1)
         }
         ENTRY main {
           flag = pred[] parameter(0)
           x = f32[] parameter(1)
        -  pair = (f32[], f32[]) tuple(x, x), sharding={{replicated}, {maximal device=0}}
        -  c = (f32[], f32[]) conditional(flag, pair, x), true_computation=yes, false_computation=no
        -  ROOT r = f32[] get-tuple-element(c), index=1
        +  pair = () tuple(), sharding={{replicated}}
        +  c = (f32[]) conditional(flag, pair, x), true_computation=yes, false_computation=no
        +  ROOT r = f32[] get-tuple-element(c), index=0
         }
    """)


def test_a_fusion_loses_an_output_with_its_operand():
    check("""
         fused {
        -  a = f32[2] parameter(0)
        -  b = f32[2] parameter(1)
        -  s = f32[2] sine(a)
        +  b = f32[2] parameter(0)
           c = f32[2] cosine(b)
        -  ROOT t = (f32[2], f32[2]) tuple(s, c)
        +  ROOT t = (f32[2]) tuple(c)
         }
         ENTRY main {
           x = f32[2] parameter(0)
           y = f32[2] parameter(1)
        -  f = (f32[2], f32[2]) fusion(x, y), kind=kLoop, calls=fused
        -  ROOT r = f32[2] get-tuple-element(f), index=1
        +  f = (f32[2]) fusion(y), kind=kLoop, calls=fused
        +  ROOT r = f32[2] get-tuple-element(f), index=0
         }
    """)


def test_nested_tuples_behind_a_barrier():
    check("""
         ENTRY main {
           x = f32[] parameter(0)
           y = f32[] parameter(1)
        -  inner = (f32[], f32[]) tuple(x, x)
        -  outer = (f32[], (f32[], f32[])) tuple(y, inner)
        -  held = (f32[], (f32[], f32[])) opt-barrier(outer), sharding={{manual}, {unknown}, {replicated}}
        -  part = (f32[], f32[]) get-tuple-element(held), index=1
        -  ROOT r = f32[] get-tuple-element(part), index=1
        +  inner = (f32[]) tuple(x)
        +  outer = ((f32[])) tuple(inner)
        +  held = ((f32[])) opt-barrier(outer), sharding={{replicated}}
        +  part = (f32[]) get-tuple-element(held), index=0
        +  ROOT r = f32[] get-tuple-element(part), index=0
         }
    """)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("d, a, b, c, e, /*index=5*/f, g", "a, b, c, e, f, /*index=5*/g"),
        ("a, b, c, e, f, /*index=5*/d, g", "a, b, c, e, f, /*index=5*/g"),
        ("a, d, b, c, e, /*index=5*/f", "a, b, c, e, f"),
        ("/*index=0*/ a, /*index=1*/ d, /*index=2*/ b", "/*index=0*/ a, /*index=1*/ b"),
        ("a, d,\n    b", "a,\n    b"),
        ("\n    d,\n    a,\n    d\n  ", "\n    a\n  "),
        ("a, /* why, then */ d, b", "a, /* why, then */ b"),
        ("a, // why\n    d", "a // why\n    "),
    ],
)
def test_lists_keep_their_layout_and_their_index_comments_right(before, after):
    def text(operands):
        names = re.findall(r"\b[a-g]\b", operands)
        reads = ", ".join(f"t#{number}" for number, name in enumerate(names) if name != "d")
        inputs = "".join(f"  {name} = f32[] parameter({number})\n" for number, name in enumerate("abcdefg"))
        return f"ENTRY main {{\n{inputs}  t = tuple({operands})\n  ROOT r = tuple({reads})\n}}\n"

    assert fixed(text(before)) == text(after)


def test_nothing_changes_where_nothing_is_gained():
    check("""
        first {
          p = (f32[], f32[]) parameter(0)
          ROOT a = f32[] get-tuple-element(p), index=0
        }
        makes_two {
          ROOT two = (f32[], f32[]) custom-call(), custom_call_target="two"
        }
        ENTRY main {
          pair = (f32[], f32[]) parameter(0)
          x = f32[] call(pair), to_apply=first
          made = (f32[], f32[]) call(), to_apply=makes_two
          y = f32[] get-tuple-element(made), index=1
          ROOT r = f32[] add(x, y)
        }
    """)


@pytest.mark.parametrize(
    "caller",
    [
        "fusion(x, x), kind=kCustom, calls=f",
        'call(x, x), to_apply=f, is_composite=true, frontend_attributes={composite.name="a.b"}',
        'call(x, x), to_apply=f, frontend_attributes={xla.sdy.sharding="#sdy.sharding_per_value<[]>"}',
        'custom-call(x, x), custom_call_target="g", called_computations={f}',
    ],
)
def test_a_signature_that_others_rely_on_stays(caller):
    check(f"""
        f {{
          a = f32[] parameter(0)
          b = f32[] parameter(1)
          ROOT t = (f32[], f32[]) tuple(a, b)
        }}
        ENTRY main {{
          x = f32[] parameter(0)
          both = (f32[], f32[]) {caller}
          ROOT r = f32[] get-tuple-element(both), index=1
        }}
    """)


def test_a_send_keeps_its_place_in_a_tuple():
    check("""
         ENTRY main {
           x = f32[] parameter(0)
           begin = token[] after-all()
           sent = (f32[], u32[], token[]) send(x, begin), channel_id=1
        -  t = tuple(x, sent)
        +  t = tuple(sent)
           ROOT r = f32[] negate(x)
         }
    """)


def test_the_way_from_an_async_start_to_a_distant_done_stays():
    check("""
        ENTRY main {
          ROOT x = f32[4] parameter(0)
          start = (f32[4], f32[4]) all-gather-start(x), dimensions={0}
          both = tuple(x, start)
          held = (f32[4], (f32[4], f32[4])) opt-barrier(both)
          state = get-tuple-element(held), index=1
          done = f32[4] all-gather-done(state)
        }
    """)


def test_calls_nested_a_thousand_deep():
    def module(shape, operands, index):
        inputs = "".join(f"  {name} = f32[] parameter({number})\n" for number, name in enumerate(operands))
        roots = [f"tuple({', '.join(operands)})"]
        roots += [f"call({', '.join(operands)}), to_apply=level{number}" for number in range(990)]
        levels = "".join(
            f"level{n} {{\n{inputs}  ROOT t = {shape} {root}\n}}\n" for n, root in enumerate(roots)
        )
        call = f"call({', '.join('x' for _ in operands)}), to_apply=level990"
        reader = f"ROOT r = f32[] get-tuple-element(t), index={index}"
        return f"{levels}ENTRY main {{\n  x = f32[] parameter(0)\n  t = {shape} {call}\n  {reader}\n}}\n"

    assert fixed(module("(f32[], f32[])", "ab", 1)) == module("(f32[])", "b", 0)
