"""Completion and reading mode."""

import re

from tests.editors.samples import CLUTTERED, SLIP, written
from tests.editors.vscode.driver import expect


def test_completion_opens_at_each_stop_of_a_snippet(code, tmp_path):
    path = written(tmp_path / "a.hlo", SLIP.replace("negate(valeu)", "subtrac"))
    editor = code.open(path)
    expect(editor.locator(".squiggly-error").first).to_be_attached()
    code.go(path, "subtrac")
    code.press("End")
    code.press("Control+Space")
    offered = editor.locator(".suggest-widget.visible .monaco-list-row.focused")
    for word in ("subtract", "value", "value"):
        if "value," in editor.locator(".view-lines").inner_text():
            code.press("Tab")
        expect(offered).to_contain_text(word)
        code.press("Enter")
        expect(editor.locator(".view-lines")).to_contain_text(re.compile(rf"{word}[(,)]"))
    assert "subtract(value, value)" in code.saved(path)

    code.press("Escape")
    code.press("Control+Enter")
    code.page.keyboard.insert_text("sum = f32[8]")
    code.type(" ad")  # The letters arrive before the answer to the space.
    expect(offered).to_contain_text("add")

    code.press("Escape")
    code.go(path, "value =")
    code.press("Control+Enter")
    code.type("  RO")
    expect(offered).to_contain_text("ROOT")


def test_reading_mode_hides_clutter_and_hover_goes_on_working(code, tmp_path):
    path = written(tmp_path / "a.hlo", CLUTTERED)
    lines = code.open(path).locator(".view-lines")
    shown = {"use_inner_text": True}
    expect(lines).to_contain_text("metadata", **shown)
    code.press("Control+Alt+h")
    try:
        expect(code.status).to_contain_text("Reading mode: on")
        expect(lines).not_to_contain_text(re.compile(r"metadata|backend_config|T\(128|model\.py"), **shown)
        expect(lines).to_contain_text("f32[256]{0:S(1)}", **shown)
        expect(code.hover(path, "r =")).to_contain_text("model.py")
        code.press("Escape")
        code.press("End")  # What the cursor touches is shown.
        expect(lines).to_contain_text("backend_config", **shown)
    finally:
        code.press("Control+Alt+h")
    expect(lines).to_contain_text(re.compile(r"model\.py.*T\(128.*metadata", re.DOTALL), **shown)
