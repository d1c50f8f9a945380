"""Diagnostics, quick fixes and fix-all."""

import pytest

from tests.editors.samples import KEEPS_DEAD_CODE, SLIP, written
from tests.editors.vscode.driver import expect
from tests.editors.vscode.steps import served


def test_a_dump_gets_a_diagnostic_whose_quick_fix_applies(code, dump):
    editor = served(code, dump)
    expect(code.language).to_have_text("HLO")
    expect(editor.locator(".squiggly-inline-unnecessary").first).to_be_attached()
    code.code_action("Remove")
    fixed = code.saved(dump)
    assert "(s32[], f32[8]{0}, f32[5,8]{1,0}, f32[])" not in fixed
    assert "%sin.1 =" in fixed


def test_a_slip_is_flagged_as_it_is_typed_and_mended(code, tmp_path):
    good = SLIP.replace("valeu", "value")
    path = written(tmp_path / "a.hlo", good)
    editor = code.open(path)
    code.go(path, "value)")
    code.press("Backspace")
    expect(editor.locator(".squiggly-error")).to_have_count(1)
    code.code_action("value")
    expect(editor.locator(".squiggly-error")).to_have_count(0)
    assert code.saved(path) == good


def test_fix_all(code, dump):
    editor = served(code, dump)
    code.command("HLO: Remove All Dead Code")
    assert "%while.7 = (s32[], f32[8]{0}) while(" in code.saved(dump)
    expect(editor.locator(".squiggly-warning")).to_have_count(0)


def test_a_run_of_dead_lines_is_greyed_out_and_removed_as_one(code, tmp_path):
    start = f"ENTRY main {{\n  t = ({', '.join(['f32[]'] * 21)}) parameter(0)\n"
    unread = "".join(f"  e{n} = f32[] get-tuple-element(t), index={n}\n" for n in range(20))
    end = "  ROOT r = f32[] get-tuple-element(t), index=20\n}\n"
    path = written(tmp_path / "a.hlo", start + unread + end)
    editor = code.open(path)
    expect(editor.locator(".squiggly-inline-unnecessary").first).to_be_attached()
    code.go(path, "e7 =")
    code.code_action("Remove these 20")
    assert code.saved(path) == start + end


@pytest.mark.parametrize(("name", "text", "reason"), KEEPS_DEAD_CODE)
def test_fix_all_says_why_dead_code_stays(code, tmp_path, name, text, reason):
    path = written(tmp_path / name, text)
    editor = code.open(path)
    expect(editor.locator(".squiggly-inline-unnecessary, .squiggly-error").first).to_be_attached()
    code.command("HLO: Remove All Dead Code")
    expect(code.notifications).to_contain_text(reason)
    expect(editor).to_contain_text("spare")
