"""A diagnostic that is worded only when it is read says what one that is worded at once does."""

import random
import re

import pytest

from benchmarks import modules
from hlo_lsp.base.diagnostic import Unworded
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.rewrite import gate
from hlo_lsp.verify.checked import Checked
from tests.support.samples import EFFORT, as_edit, sample_texts, slip

TEXTS = sample_texts()
TWO_MISMATCHES = """ENTRY main {
  x = f32[4] parameter(0)
  first = s32[4] abs(x)
  second = s32[4] abs(x)
  ROOT r = f32[4] abs(x)
}
"""


def is_worded(found):
    return not isinstance(found, Unworded) or found._worded is not None


def with_twins(text):
    """Each instruction is followed by one that says the same under another name."""
    return re.sub(r"(?m)^( +)(?:ROOT )?%?([\w.-]+)( = .*\))$", r"\g<0>\n\1\2_twin\3", text)


@pytest.mark.parametrize("is_dump", [False, True])
def test_the_code_severity_and_statement_are_those_of_the_wording(is_dump):
    rng, count = random.Random(0), 0
    damaged = [as_edit(text, *slip(text, rng))[-1] for text in rng.choices(TEXTS, k=500 * EFFORT)]
    for text in dict.fromkeys([*TEXTS, *damaged]):
        for each in Checked(with_twins(text), is_dump=is_dump).diagnostics():
            if isinstance(each, Unworded):
                worded = each.worded()
                promised = each.code, each.severity, each.anchor, each.last
                assert (worded.code, worded.severity, worded.anchor, worded.last) == promised
                count += 1
    assert count > 50


def test_a_repeated_mistake_is_told_with_its_own_name():
    first, second = Checked(TWO_MISMATCHES).diagnostics()
    assert not is_worded(second)
    assert second.message == first.message.replace("'first'", "'second'")
    assert second.range == Range(Position(3, 11), Position(3, 17))


def test_what_is_not_shown_is_counted_but_not_worded():
    found = diagnostics.local(Checked(modules.all_errors(8000)), DiagnosticSettings())
    shown = diagnostics.capped(found)
    assert shown[-1].message.endswith("(1,000 more syntax diagnostics are not shown)")
    assert not any(each.may_reach(8005) for each in found)
    assert sum(is_worded(each) for each in found if each.code != "syntax") < 30


def test_undefined_names_past_the_first_few_are_told_without_a_guess():
    lines = "".join(f"  v{n} = f32[] add(valu, late)\n" for n in range(30))
    text = f"ENTRY e {{\n  value = f32[] constant(0)\n{lines}  late = f32[] constant(1)\n}}\n"
    found = Checked(text).diagnostics()
    assert found[0].message == "No instruction in 'e' is named 'valu'; did you mean 'value'?"
    assert [(each.span.text, each.message) for each in found[-2:]] == [
        ("valu", "No instruction in 'e' is named 'valu'"),
        ("late", "'late' is used before it is defined; move its definition above this"),
    ]


def test_an_edit_in_place_is_judged_against_the_errors_as_they_were():
    edits = [
        Edit(Range(Position(3, 11), Position(3, 14)), "f32"),
        Edit(Range(Position(4, 0), Position(4, 0)), "  a = f32[4] abs(b)\n  c = f32[4] abs(d)\n"),
    ]
    with pytest.raises(Refused, match="is named 'b'"):
        gate.apply_preserving(Checked(TWO_MISMATCHES), edits)
