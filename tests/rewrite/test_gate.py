"""Each kind of rewrite is spoilt on its way into the gate, which must refuse it."""

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Position, apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.navigation.rename import verified_rename
from hlo_lsp.rewrite import gate
from hlo_lsp.verify.checked import Checked
from tests.test_diagnostics_page import example, found_in

FIXED = [
    "dead-instruction",
    "dead-computation",
    "dead-element",
    "interference",
    "legacy-syntax",
    "mixed-precision",
    "shape-mismatch",
    "undefined-name",
    "wrapped-text",
]
OTHER = "// -----\nHloModule other\nENTRY e {\n  p = f32[] parameter(0)\n  ROOT q = f32[] sine(p)\n}\n"


def fixes(text, code):
    checked = Checked(text)
    actions = quick_fixes(checked, next(found for found in found_in(checked) if found.code == code))
    assert actions
    return actions


def spoil(monkeypatch, change):
    monkeypatch.setattr(gate, "apply_edits", lambda lines, edits: change(apply_edits(lines, edits)))


@pytest.mark.parametrize("code", FIXED)
def test_a_fix_that_breaks_the_syntax_is_refused(monkeypatch, code):
    actions = fixes(example(code, "-"), code)
    assert all(action.edits() for action in actions)
    spoil(monkeypatch, lambda text: text.replace("parameter(0)", "parameter(0) )"))
    for action in actions:
        with pytest.raises(Refused, match="would add an error"):
            action.edits()


@pytest.mark.parametrize("code", FIXED)
def test_a_fix_that_breaks_another_module_is_refused(monkeypatch, code):
    actions = fixes(example(code, "-") + OTHER, code)
    assert all(action.edits() for action in actions)
    spoil(monkeypatch, lambda text: text.replace("sine(p)", "sine(p, p)"))
    for action in actions:
        with pytest.raises(Refused, match="would add an error"):
            action.edits()


@pytest.mark.parametrize("code", ["legacy-syntax", "mixed-precision", "shape-mismatch", "undefined-name"])
@pytest.mark.parametrize("verify", [gate.mending, gate.preserving])
def test_a_fix_that_leaves_its_diagnostic_is_refused(code, verify):
    checked = Checked(example(code, "-"))
    (found,) = checked.diagnostics()
    with pytest.raises(Refused, match="would not mend"):
        verify(checked, [], found)


@pytest.mark.parametrize(
    ("lines", "code", "uncovered"),
    [
        ("b = f32[4] negate(a)\n ROOT c = f32[4] sine(b)\n}", "shape-mismatch", "shape-mismatch"),
        ("ROOT b = f32[4] negate(A)\n}", "undefined-name", "shape-mismatch"),
        ("ROOT b = f32[] reduce(a, z), dimensions={0}\n}", "invalid-attribute", "undefined-name"),
    ],
)
def test_a_fix_may_uncover_another_error(lines, code, uncovered):
    text = f"ENTRY main {{\n a = f32[8] parameter(0)\n z = f32[] constant(0)\n {lines}\n"
    after = apply_edits(Checked(text).document.lines, fixes(text, code)[0].edits())
    assert after != text
    assert [found.code for found in Checked(after).diagnostics()] == [uncovered]


def test_a_rename_that_misses_a_use_is_refused(monkeypatch):
    checked = Checked(OTHER)
    assert len(verified_rename(checked, Position(3, 2), "input")) == 2
    spoil(monkeypatch, lambda text: text.replace("sine(input)", "sine(p)"))
    with pytest.raises(Refused, match="would add an error"):
        verified_rename(checked, Position(3, 2), "input")


def test_a_new_file_gets_its_first_error():
    assert gate.first_error(example("syntax", "-"), is_dump=False).code == "syntax"
    assert gate.first_error(example("legacy-syntax", "-"), is_dump=False) is None
