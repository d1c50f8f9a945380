"""What is called dead, in what words, and what is not."""

import pytest

from hlo_lsp.ide import code_actions
from hlo_lsp.ide.liveness_notes import liveness_note
from tests.support.fixes import dead_diagnostics, quick_fixes
from tests.support.modules import checked, jax_dump, module_of

LOOP = """
    more {
      c = (s32[], f32[512], f32[2]) parameter(0)
      n = s32[] get-tuple-element(c), index=0
      ROOT go = pred[] compare(n, n), direction=LT
    }
    step {
      s = (s32[], f32[512], f32[2]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      j = s32[] negate(i)
      a = f32[512] get-tuple-element(s), index=1
      b = f32[512] sine(a)
      same = f32[2] get-tuple-element(s), index=2
      ROOT t = (s32[], f32[512], f32[2]) tuple(j, b, same)
    }
    ENTRY main {
      p = (s32[], f32[512], f32[2]) parameter(0)
      w = (s32[], f32[512], f32[2]) while(p), condition=more, body=step
      ROOT r = s32[] get-tuple-element(w), index=0
    }
"""
MIXED = """
    first {
      a = f32[] parameter(0)
      ignored = f32[] parameter(1)
      ROOT s = f32[] negate(a)
    }
    pairs {
      q = f32[] parameter(0)
      u = s32[] parameter(1)
      v = f32[] parameter(2)
      k = s32[] parameter(3)
      ROOT t = (f32[], s32[]) tuple(q, k)
    }
    logs {
      ROOT log = () custom-call(), custom_call_target="log", custom_call_has_side_effect=true
    }
    ENTRY main {
      x = f32[] parameter(0)
      input = f32[] parameter(1)
      spare = f32[] abs(x) // Why?
      logged = () call(), to_apply=logs
      early = f32[] sine(x)
      late = f32[] cosine(x), control-predecessors={early}
      shown = f32[] tanh(x)
      show = () custom-call(shown), custom_call_target="log", custom_call_has_side_effect=true
      zero = s32[] constant(0)
      both = (f32[], s32[]) reduce(x, zero, x, zero), dimensions={}, to_apply=pairs
      y = f32[] get-tuple-element(both), index=0
      ROOT r = f32[] call(y, y), to_apply=first
    }
"""


def found(text):
    return [(each.code, each.span.text) for each in dead_diagnostics(checked(text))]


def dead_names(text):
    return {each.message.split("'")[1] for each in dead_diagnostics(checked(text))}


def test_a_loop_gets_one_warning_that_says_what_is_gained():
    (warning,) = [each for each in dead_diagnostics(checked(LOOP)) if each.code == "dead-element"]
    assert warning.span.text == "w"
    assert warning.message == (
        "Elements 1 and 2 of 'w' are never used or only passed through. "
        "Removing them saves 3 instructions and 2 KiB that the loop carries"
    )
    assert [(place.text, label) for place, label in warning.related] == [
        ("f32[512]", "Element 1, 2 KiB"),
        ("f32[2]", "Element 2, 8 B"),
    ]
    assert [
        (action.title, action.preferred) for action in code_actions.quick_fixes(checked(LOOP), warning)
    ] == [
        ("Remove elements 1 and 2 of 'w'", True),
        ("Pass element 1 of 'w' through unchanged", False),
        ("Remove element 1 of 'w'", False),
        ("Remove element 2 of 'w'", False),
    ]


def test_what_is_gained_includes_padding():
    tiled = checked(LOOP.replace("f32[2]", "f32[2]{0:T(256)}"))
    (warning,) = [each for each in dead_diagnostics(tiled) if each.code == "dead-element"]
    assert warning.message.endswith("3 KiB that the loop carries")
    assert [label for _, label in warning.related] == ["Element 1, 2 KiB", "Element 2, 1 KiB"]


def test_a_loop_with_a_side_effect_is_not_read_past():
    text = LOOP.replace("ROOT r = s32[]", "ROOT r = f32[2]").replace("(w), index=0", "(w), index=2")
    assert "w" in {
        name for code, span in found(text) if code == "dead-instruction" for name in span.split()[:1]
    }
    effect = 'log = () custom-call(), custom_call_target="f", custom_call_has_side_effect=true j = s32[]'
    assert dead_names(text.replace("j = s32[]", effect)) == {"w", "a", "b"}


def test_only_parameters_that_could_go_or_that_a_user_passes_are_unused():
    assert found(MIXED) == [
        ("unused-parameter", "ignored = f32[] parameter(1)"),
        ("unused-parameter", "input = f32[] parameter(1)"),
        ("dead-instruction", "spare = f32[] abs(x)"),
    ]
    titles = [action.title for action in quick_fixes(checked(MIXED))]
    assert titles == ["Remove the parameter 'ignored' and what is passed for it", "Remove 'spare'"]


def test_a_dead_computation_is_greyed_out_as_one():
    text = "unused {\n  a = f32[] parameter(0)\n  b = f32[] abs(a)\n  ROOT c = f32[] abs(a)\n}\n"
    (only,) = dead_diagnostics(checked(text + "ENTRY main {\n  ROOT x = f32[] parameter(0)\n}"))
    assert (only.code, only.range) == ("dead-computation", ((0, 0), (4, 1)))


@pytest.mark.parametrize(
    "program", ["scan_rnn", "dead_carry", "nested_loops", "switch", "effects", "collectives"]
)
def test_compiled_modules_have_no_dead_code(program):
    assert found(jax_dump(f"*{program}.cpu_after_optimizations.txt").read_text()) == []


@pytest.mark.parametrize(
    ("text", "name", "index", "note"),
    [
        (MIXED, "y", (), ""),
        (MIXED, "spare", (), "Dead: it is never used."),
        (MIXED, "input", (), "Unused, but kept: it is part of the entry's signature."),
        (MIXED, "show", (), "Unused, but kept: it has a side effect."),
        (MIXED, "logged", (), "Unused, but kept: 'log' in 'logs' has a side effect."),
        (MIXED, "early", (), "Unused, but kept: a control edge makes 'late' wait for it."),
        (MIXED, "late", (), "Unused, but kept: a control edge makes it wait for 'early'."),
        (MIXED, "u", (), "Unused, but kept: the reduce 'both' fixes this computation's signature."),
        (MIXED, "both", (1,), "Unread here, but kept: this reduce cannot lose one of its results."),
        (
            MIXED,
            "shown",
            (),
            "The result does not depend on it, but it is kept: a side effect or a control edge needs it.",
        ),
        (LOOP, "w", (0,), ""),
        (LOOP, "w", (1,), "Dead: nothing live reads this element."),
        (LOOP, "w", (2,), "Dead: the loop only passes it through."),
        (LOOP, "b", (), "Dead: it only feeds a dead element of 't'."),
    ],
)
def test_notes(text, name, index, note):
    (instruction,) = [each for each in module_of(text).instructions() if each.name == name]
    assert liveness_note(instruction, index) == note


TYPING = """
    helper {
      h = f32[] parameter(0)
      idle = f32[] abs(h)
      ROOT n = f32[] negate(h)
    }
    ENTRY main {
      x = f32[] parameter(0)
      spare = f32[] abs(x)
      product = f32[] multiply(x, x)
      ROOT r = f32[] call(product), to_apply=helper
    }
"""


@pytest.mark.parametrize(
    ("old", "new", "still_dead"),
    [
        ("call(product)", "call(prodcut)", {"idle", "spare"}),
        ("call(product)", "call(pr)", {"idle", "spare"}),
        ("=helper", "=helpr", {"idle", "spare"}),
        ("to_apply", "to_aply", {"idle"}),
        ("call(", "brand-new(", {"idle", "spare"}),
        ("multiply(x, x)", "multiply(x, x", {"idle", "spare"}),
        ("(h)\n    }", "(h)\n", {"idle", "spare"}),
        ("call(product), to_apply=helper", "call(", {"idle"}),
        ("call(product), to_apply=helper", "ca", {"idle"}),
        ("ROOT r = f32[] call(product), to_apply=helper", "RO", {"idle"}),
    ],
)
def test_what_only_looks_dead_in_broken_text_is_not_called_so(old, new, still_dead):
    assert old in TYPING
    assert dead_names(TYPING.replace(old, new)) == still_dead
