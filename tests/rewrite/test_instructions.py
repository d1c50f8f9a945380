"""Removing whole instructions and computations, and leaving every other byte."""

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.rewrite import gate
from tests.support.fixes import check, fixed, sides

SPARE = """
     HloModule m
     ENTRY main {
       x = f32[2] parameter(0)
    -  spare = f32[2] abs(x)
       ROOT r = f32[2] negate(x)
     }
"""


def test_one_instruction_takes_its_readers_and_what_only_they_read():
    check(
        """
         ENTRY main {
           x = f32[2] parameter(0)
           shared = f32[2] sine(x)
        -  own = f32[2] cosine(x)
        -  chosen = f32[2] add(shared, own)
        -  reader = f32[2] abs(chosen)
           other = f32[2] abs(shared)
           ROOT r = f32[2] negate(x)
         }
        """,
        "Remove 'chosen'",
    )


def test_a_computation_goes_with_its_dead_caller_and_one_blank_line():
    check(
        """
         HloModule m

        -sum {
        -  a = f32[] parameter(0)
        -  b = f32[] parameter(1)
        -  ROOT s = f32[] add(a, b)
        -}
        -
         ENTRY main {
           ROOT x = f32[2] parameter(0)
        -  zero = f32[] constant(0)
        -  total = f32[] reduce(x, zero), dimensions={0}, to_apply=sum
         }
        """,
        "Remove the computation 'sum'",
    )


def test_a_dead_computation_goes_despite_its_side_effect():
    check("""
         ENTRY main {
           ROOT x = f32[2] parameter(0)
         }
        -
        -unused {
        -  ROOT log = () custom-call(), custom_call_target="log", custom_call_has_side_effect=true
        -}, execution_thread="host"
    """)


def test_a_module_gets_a_header_if_it_would_start_with_a_signature():
    check("""
        -unused {
        -  ROOT p = f32[] parameter(0)
        -}
        +HloModule module_main
         main (x: f32[]) -> f32[] {
           ROOT x = f32[] parameter(0)
         }
    """)


def test_side_effects_control_edges_and_entry_parameters_stay():
    check("""
        logs {
          ROOT log = () custom-call(), custom_call_target="log", custom_call_has_side_effect=true
        }
        ENTRY main {
          x = f32[2] parameter(0)
          unread = f32[2] parameter(1)
          logged = () call(), to_apply=logs
          first = f32[2] sine(x)
          second = f32[2] cosine(x), control-predecessors={first}
          hint = f32[2] custom-call(x), custom_call_target="Sharding", sharding={replicated}
          start = (f32[2], f32[2], u32[]) copy-start(x), control-predecessors={first}
          done = f32[2] copy-done(start)
          ROOT r = f32[2] negate(x)
        }
    """)


def test_a_start_goes_with_its_done():
    check(
        """
        -inner {
        -  p = f32[2] parameter(0)
        -  ROOT n = f32[2] negate(p)
        -}
         ENTRY main {
           ROOT x = f32[2] parameter(0)
        -  start = ((f32[2]), f32[2]) fusion-start(x), kind=kLoop, calls=inner
        -  done = f32[2] fusion-done(start)
         }
        """,
        "Remove 'done'",
    )


def test_a_wrapped_side_effect_stays():
    check("""
        ENTRY main {
          ROOT x = f32[2] parameter(0)
          start = ((f32[2]), f32[2]) custom-call-start(x), custom_call_target="f",
            custom_call_has_side_effect=true
          done = f32[2] custom-call-done(start)
        }
    """)


def test_comments_and_neighbours_on_a_line_stay():
    check("""
         ENTRY main {
        -  x = f32[2] parameter(0) a = f32[2] abs(x) b = f32[2] abs(x)
        +  x = f32[2] parameter(0)
           // Above.
        -  c = f32[2] abs(x) // Beside.
        +  // Beside.
        -  d = f32[2] add(x,
        -    x), metadata={op_name="d"}
        -  e = f32[2] abs(x) f = f32[2] abs(x)
        -  g = f32[2] abs(x) r = f32[2] negate(x) }
        +  r = f32[2] negate(x) }
    """)


def test_nested_instructions_and_inline_computations_go_with_their_host():
    check("""
         ENTRY main {
           x = f32[2] parameter(0)
           holds_parameter = f32[2] abs(f32[2] parameter(1))
        -  total = f32[] reduce(f32[2] abs(x), f32[] constant(0)), dimensions={0}, to_apply={
        -    a = f32[] parameter(0)
        -    b = f32[] parameter(1)
        -    ROOT s = f32[] add(a, b)
        -  }
           ROOT r = f32[2] negate(x)
         }
    """)


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("  ", "\t").rstrip(),
        lambda text: "".join(f"I0102 03:04:05.6 77 a.cc:8] {line}\n" for line in text.splitlines()),
        lambda text: f"Look at \U0001f600:\n```\n{text}```\n",
        lambda text: f"{text}// -----\n{text}",
    ],
)
def test_the_form_of_the_file_stays(form):
    before, after = map(form, sides(SPARE))
    assert fixed(before) == after


def test_fix_all_spares_what_a_check_comment_names():
    check("""
         // CHECK: %named = f32[2] abs
         HloModule m
         // GPU-CHECK-LABEL: helper
         helper {
           ROOT p = f32[2] parameter(0)
         }
         holds_a_directive {
           // CHECK-NOT: copy
           ROOT q = f32[2] parameter(0)
         }
         ENTRY main {
           x = f32[2] parameter(0)
           feeds = f32[2] sine(x)
           named = f32[2] abs(feeds)
           // Not a directive: other.
        -  other = f32[2] abs(x)
           ROOT r = f32[2] negate(x)
         }
    """)


def test_fix_all_leaves_a_module_with_errors_but_a_quick_fix_does_not():
    before, after = sides(SPARE)
    broken = before.replace("f32[2] negate", "f32[3] negate")
    assert fixed(f"{broken}// -----\n{before}") == f"{broken}// -----\n{after}"
    assert fixed(broken, "Remove 'spare'") == after.replace("f32[2] negate", "f32[3] negate")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("negate(x)", "negate(y)", "would add an error"), ("f32[2]", "f32[5]", "entry's signature")],
)
@pytest.mark.parametrize("title", [None, "Remove 'spare'"])
def test_a_harmful_result_is_withheld(monkeypatch, old, new, message, title):
    apply_edits = gate.apply_edits
    monkeypatch.setattr(gate, "apply_edits", lambda *given: apply_edits(*given).replace(old, new))
    with pytest.raises(Refused, match=message):
        fixed(sides(SPARE)[0], title)


def test_a_lone_instruction_has_nothing_dead():
    check("f32[4] add(f32[4] left, f32[4])")


def test_a_long_dead_chain():
    chain = "".join(f"  x{n + 1} = f32[] negate(x{n})\n" for n in range(5000))
    text = "ENTRY main {\n  ROOT x0 = f32[] parameter(0)\n%s}\n"
    assert fixed(text % chain) == fixed(text % chain, "Remove 'x2500'") == text % ""
