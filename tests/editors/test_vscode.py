"""The built extension in real VS Code, in an untrusted workspace, with Python but no hlo-lsp on PATH."""

import json
import os
import re
import shutil
import sys

import pytest

from tests.editors.vscode import expect, package, place, started, wait_for
from tests.support.modules import DATA
from tests.support.pass_dumps import write_passes

SLIP = "HloModule m\n\nENTRY e {\n  value = f32[] parameter(0)\n  ROOT r = f32[] negate(valeu)\n}\n"
MARKUP = "<img src=x onerror='document.title=1'><b>bold</b> [link](command:hlo.showLog) **stars**"
MARKED_UP = f"""HloModule m, is_scheduled=true

ENTRY e {{
  x = f32[256] parameter(0)
  wide = f32[256,256] broadcast(x), dimensions={{0}}, metadata={{op_name="{MARKUP}"}}
  row = f32[1,256] slice(wide), slice={{[0:1], [0:256]}}
  ROOT flat = f32[256] reshape(row)
}}
"""
CLUTTERED = """HloModule m

FileNames
1 "model.py"

FunctionNames
1 "f"

FileLocations
1 {file_name_id=1 function_name_id=1 line=3 end_line=3 column=1 end_column=2}

StackFrames
1 {file_location_id=1 parent_frame_id=1}

ENTRY e {
  x = f32[256]{0:T(128)} parameter(0)
  ROOT r = f32[256]{0:T(128)S(1)} negate(x), metadata={stack_frame_id=1}, backend_config={"a":1}
}
"""
CPP = """auto Text() {
  auto text = R"hlo(HloModule m
    body {
      p = (s32[], f32[8]) parameter(0)
      i = s32[] get-tuple-element(p), index=0
      x = f32[8] get-tuple-element(p), index=1
      j = s32[] add(i, i), metadata={op_name="jit(f)"}
      y = f32[8] sine(x)
      ROOT next = (s32[], f32[8]) tuple(j, y)
    }
    test {
      p = (s32[], f32[8]) parameter(0)
      i = s32[] get-tuple-element(p), index=0
      ROOT more = pred[] compare(i, i), direction=LT
    }
    ENTRY e {
      a = s32[] parameter(0)
      b = f32[8] parameter(1)
      start = (s32[], f32[8]) tuple(a, b)
      loop = (s32[], f32[8]) while(start), condition=test, body=body
      ROOT r = s32[] get-tuple-element(loop), index=0
    })hlo";
  auto slip = R"(
    ENTRY e {
      ROOT r = f32[] negate(nothing)
    }  // A comment ends with its string.)";
  return text;
}
"""
HOSTS = {"a.py": 'name = "m"\ntext = """\n@"""\n', "a.md": "Text.\n\n```\n@```\n"}


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    with started(tmp_path_factory.mktemp("vscode")) as editor:
        yield editor


@pytest.fixture
def code(_shared):
    yield _shared
    _shared.configure({})
    _shared.close_all()


@pytest.fixture
def tmp_path(_shared, request):
    """Inside the workspace. A fresh one for each test, as VS Code remembers things by path."""
    folder = _shared.workspace / re.sub(r"\W", "_", request.node.name)
    folder.mkdir()
    return folder


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def served(code, dump):
    """Opens the dump, and waits for its diagnostics."""
    editor = code.open(dump)
    code.go(dump, "%while.7 =")
    expect(editor.locator(".squiggly-warning").first).to_be_attached()
    return editor


def expect_slip(code, tmp_path):
    editor = code.open(written(tmp_path / "slip.hlo", SLIP))
    expect(editor.locator(".squiggly-error")).to_have_count(1)
    return editor


def test_a_dump_gets_a_diagnostic_whose_quick_fix_applies(code, dump):
    editor = served(code, dump)
    expect(code.language).to_have_text("HLO")
    expect(editor.locator(".squiggly-inline-unnecessary").first).to_be_attached()
    code.code_action("Remove")
    fixed = code.saved(dump)
    assert "(s32[], f32[8]{0}, f32[5,8]{1,0}, f32[])" not in fixed
    assert "%sin.1 =" in fixed


def test_hover_links_and_jumps(code, dump):
    editor = served(code, dump)
    hover = code.hover(dump, "%get-tuple-element.5 =")
    expect(hover).to_contain_text("32 B")
    hover.get_by_role("link", name="x.1", exact=True).first.click()
    code.expect_line(place(dump, "%x.1 =")[0])
    expect(editor.locator(".view-lines")).to_contain_text("160 B")  # An inlay hint.

    code.go(dump, "%region_0.3,")
    code.press("F12")
    code.expect_line(place(dump, "%region_0.3 (")[0])

    code.go(dump, "%constant.15 =")
    code.command("HLO: Go to Value's Readers")
    code.expect_line(place(dump, "%broadcast_in_dim.3 =")[0])

    code.go(dump, "%get-tuple-element.5)")
    code.command("HLO: Go to Value's Origin")
    expect(editor.locator(".peekview-widget .ref-tree")).to_contain_text("%x.1")
    code.press("Escape")

    code.go(dump, "%sin.1 =")
    code.command("HLO: Go to Python Line")
    expect(code.language).to_have_text("Python")
    code.expect_line(55)


def test_text_files_are_told_apart_by_content(code, tmp_path):
    code.open(written(tmp_path / "any name.txt", f"// A note.\n{SLIP}"))
    expect(code.language).to_have_text("HLO")
    expect(code.group.locator(".squiggly-error")).to_have_count(1)
    reports = sorted((DATA / "jax").glob("*dead_carry*-*.txt"))
    assert reports
    for report in reports:
        code.open(shutil.copyfile(report, tmp_path / report.name))
        expect(code.language).to_have_text("Plain Text")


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


def test_interference_of_two_picked_instructions(code, tmp_path):
    path = shutil.copyfile(DATA / "forms" / "in-place-needs-copy.hlo", tmp_path / "a.hlo")
    editor = code.open(path)
    code.go(path, "table =")
    code.command("HLO: Do These Two Interfere?")
    prompt = code.page.locator(".statusbar-item", has_text="is marked")
    expect(prompt).to_be_visible()
    code.go(path, "updated =")
    prompt.click()
    expect(code.notifications).to_contain_text(re.compile("table.*updated.* interfere"))
    code.notifications.get_by_role("button", name="Show Where").click()
    expect(editor.locator(".peekview-widget .ref-tree")).to_contain_text("add(updated")


def test_live_buffers_are_listed_and_lead_to_their_instructions(code, tmp_path):
    path = written(tmp_path / "a.hlo", MARKED_UP)
    code.open(path)
    code.command("HLO: List Buffers Live at the Peak")
    expect(code.picker).to_contain_text("256 KiB")
    code.pick("wide")
    code.expect_line(5)
    code.go(path, "ROOT")
    code.command("HLO: List Buffers Live at the Cursor")
    expect(code.picker).to_contain_text("f32[1,256]")
    expect(code.picker).not_to_contain_text("f32[256,256]")


def test_a_reproducer_opens_by_command_and_by_action(code, dump):
    served(code, dump)
    code.go(dump, "%sin.1 =")
    code.command("HLO: Extract a Reproducer")
    expect(code.picker).to_contain_text("levels of operands")
    code.type("0\n")
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text(re.compile(r"ROOT\s%?sin\.1"))
    expect(code.language).to_have_text("HLO")

    code.open(dump)
    code.go(dump, "%lt.3 =")
    code.code_action("Extract")
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text(re.compile(r"ROOT\s%?lt\.3"))


def test_a_lens_shows_a_computations_callers(code, dump):
    editor = served(code, dump)
    code.go(dump, "%region_3.4 (")
    code.run_lens("condition", editor.locator(".peekview-widget"))
    expect(editor.locator(".peekview-widget .ref-tree")).to_contain_text("region_3.4")


def test_markup_in_a_name_stays_text_in_the_hover(code, tmp_path):
    path = written(tmp_path / "a.hlo", MARKED_UP)
    code.open(path)
    hover = code.hover(path, "wide =")
    expect(hover).to_contain_text(MARKUP)
    expect(hover.locator("img, b, a[data-href^='command:']")).to_have_count(0)


def test_the_memory_view_follows_the_editor_and_leads_back_to_it(code, tmp_path):
    path = written(tmp_path / "a.hlo", MARKED_UP)
    view = code.webview
    code.open(path)
    code.run_lens("peak", code.tabs.filter(has_text="Memory: a.hlo"))
    expect(view.locator("#peak")).to_contain_text("258 KiB")
    expect(view.locator("#rows")).to_contain_text(MARKUP)
    expect(view.locator("img, #rows b, a[href^='command:']")).to_have_count(0)

    code.go(path, "ROOT")
    expect(view.locator("#picked")).to_contain_text("flat")
    code.go(path, "wide =")
    expect(view.locator("#picked")).to_contain_text("wide")

    code.press("Control+Enter")
    code.page.keyboard.insert_text("twice = f32[256,256] negate(wide)")
    expect(view.locator("#peak")).to_contain_text("513 KiB")

    view.locator("#rows").get_by_role("button", name="x", exact=True).click()
    code.expect_line(4)


def test_a_module_pasted_into_a_new_file_is_served(code):
    code.new_file()
    code.page.keyboard.insert_text(MARKED_UP.replace(MARKUP, "f"))
    expect(code.language).to_have_text("HLO")
    expect(code.group.locator(".view-lines")).to_contain_text("256 KiB")  # A hint, so the server is there.
    code.press("Control+g")
    code.pick(":5:1", "5")
    code.press("Home")
    code.press("F6")
    code.group.locator(".monaco-hover").get_by_role("link", name="row", exact=True).first.click()
    code.expect_line(6)
    code.command("HLO: Show Memory View")
    expect(code.webview.locator("#peak")).to_contain_text("258 KiB")


def test_settings_apply_without_a_restart(code, dump):
    editor = served(code, dump)
    expect(editor.locator(".view-lines")).to_contain_text("160 B")
    code.configure(
        {"hlo-lsp.diagnostics.severity": {"dead-element": "error"}, "hlo-lsp.inlayHints.sizes": False}
    )
    expect(editor.locator(".squiggly-error").first).to_be_attached()
    expect(editor.locator(".squiggly-warning")).to_have_count(0)
    expect(editor.locator(".view-lines")).not_to_contain_text("160 B")


def script(path, body):
    written(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return str(path)


def test_a_setting_picks_another_server(code, tmp_path):
    editor = expect_slip(code, tmp_path)
    code.configure({"hlo-lsp.serverCommand": ["no-such-server"]})
    expect(code.notifications).to_contain_text("did not start: no-such-server")
    expect(editor.locator(".squiggly-error")).to_have_count(0)
    log = tmp_path / "log"
    code.configure({"hlo-lsp.serverCommand": [sys.executable, "-m", "hlo_lsp", "--log-file", str(log)]})
    expect(editor.locator(".squiggly-error")).to_have_count(1)
    assert "started" in log.read_text()


def test_a_missing_or_old_python_is_explained(code, tmp_path):
    editor = expect_slip(code, tmp_path)
    code.configure({"hlo-lsp.python": script(tmp_path / "old", "echo Python 3.10.4")})
    expect(code.notifications).to_contain_text("is Python 3.10. Set hlo-lsp.python to Python 3.11 or newer")
    python = code.home / "bin" / "python3"
    hidden = python.rename(tmp_path / "hidden")
    try:
        code.configure({})
        expect(code.notifications).to_contain_text("there is none on PATH")
    finally:
        hidden.rename(python)
    expect(editor.locator(".squiggly-error")).to_have_count(0)
    code.command("HLO: Restart Server")
    expect(editor.locator(".squiggly-error")).to_have_count(1)
    code.command("HLO: Show Log")
    expect(code.page.locator(".part.panel")).to_contain_text(re.compile(r"hlo-lsp\s\S+\sstarted"))
    code.command("View: Toggle Panel Visibility")


def test_an_untrusted_workspace_cannot_choose_the_program(code, tmp_path):
    chosen = script(tmp_path / "chosen", f"echo > '{tmp_path}/ran'")
    editor = expect_slip(code, tmp_path)
    (code.workspace / ".vscode").mkdir()
    settings = {
        "hlo-lsp.python": chosen,
        "hlo-lsp.serverCommand": [chosen],
        "hlo-lsp.diagnostics.severity": {"undefined-name": "warning"},  # Shows that the file was read.
    }
    try:
        written(code.workspace / ".vscode" / "settings.json", json.dumps(settings))
        expect(editor.locator(".squiggly-warning")).to_have_count(1)
        # Nor through a setting of the user's that points into it.
        python = script(tmp_path / "python", f"echo > '{tmp_path}/restarted'; exec python3 \"$@\"")
        inside = f"${{workspaceFolder}}/{tmp_path.name}/chosen"
        code.configure({"hlo-lsp.serverCommand": [inside], "hlo-lsp.python": python})
        wait_for("a restart", (tmp_path / "restarted").exists)
        expect(editor.locator(".squiggly-warning")).to_have_count(1)
        assert not (tmp_path / "ran").exists()
    finally:
        shutil.rmtree(code.workspace / ".vscode")


def test_a_file_too_large_to_hand_over_is_explained_and_can_be_cut_down(code, tmp_path):
    padding = f"// {'x' * 1020}\n" * 52 * 1024
    code.open(written(tmp_path / "large.txt", MARKED_UP + padding))
    expect(code.notifications).to_contain_text("large.txt is over 50 MiB")
    code.notifications.get_by_role("button", name="Extract a Part").click()
    expect(code.picker).to_contain_text("to extract")
    code.type("row\n")
    expect(code.picker).to_contain_text("levels of operands")
    code.type("1\n")
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text(re.compile(r"ROOT\srow"))


def test_the_package_is_small(code):
    assert os.path.getsize(package()) < 1_200_000


def colour_of(editor, word):
    """The class that the theme gives the word, once that is a token of its own."""
    token = editor.locator(".view-line span span", has_text=re.compile(rf"^\s*{word}\s*$")).first
    return token.get_attribute("class").split()[0]


def test_hlo_in_a_cpp_string_is_coloured_checked_and_fixed(code, tmp_path):
    path = written(tmp_path / "a[1]_test.cc", CPP)
    editor = code.open(path)
    expect(editor.locator(".squiggly-error")).to_have_count(1)
    assert colour_of(editor, "ROOT") == colour_of(editor, "return") != colour_of(editor, "f32")
    expect(code.hover(path, "start =")).to_contain_text("36 B")
    code.press("Escape")
    code.go(path, "loop =")
    code.code_action("Remove element 1")
    fixed = code.saved(path)
    assert "f32[8]" not in fixed.partition("body {")[2].partition("ENTRY")[0]
    assert fixed.endswith(CPP[CPP.index(')hlo";') :])
    code.command("Format Document")
    expect(code.page.locator(".monaco-dialog-box")).to_contain_text("no formatter")


@pytest.mark.parametrize("name", HOSTS)
def test_a_source_file_is_served_once_it_holds_hlo(code, tmp_path, name):
    path = written(tmp_path / name, HOSTS[name])
    editor = code.open(path)
    code.go(path, "@")
    code.press("Backspace")
    code.page.evaluate("text => navigator.clipboard.writeText(text)", SLIP)
    code.press("Control+v")
    expect(editor.locator(".squiggly-error")).to_have_count(1)
    assert colour_of(editor, "ROOT") != colour_of(editor, "f32")
    code.configure({"hlo-lsp.embedded.enabled": False})
    expect(editor.locator(".squiggly-error")).to_have_count(0)


def test_hlo_in_a_notebook_cell_is_checked(code, tmp_path):
    source = HOSTS["a.py"].replace("@", SLIP)
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
    code.ask_for(written(tmp_path / "a.ipynb", json.dumps(notebook)))
    expect(code.page.locator(".notebookOverlay .squiggly-error")).to_have_count(1)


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


def test_stepping_through_passes_and_comparing(code, tmp_path):
    paths = write_passes(tmp_path)
    code.open(paths[0])
    code.go(paths[0], "exponential")
    for path in (paths[1], paths[3]):
        code.press("Control+Alt+n")
        expect(code.editor(path)).to_be_visible()
        code.expect_line(place(path, "exponential")[0])
    expect(code.status).to_contain_text("layout-assignment")
    code.command("HLO: Compare with the Previous Pass")
    code.expect_added("copy(x)", "exponential(copy)")
    code.status.locator('[id$="hlo.comparison"]').click()
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text("copy")
    code.close_all()

    code.open(paths[5])
    code.go(paths[5], "copy =")
    code.command("HLO: Show Instruction's History")
    code.pick("layout-assignment")
    code.expect_added("copy(x)", "exponential(copy)")
    code.close_all()

    code.open(paths[5])

    def link():
        code.press("Escape")
        hover = code.hover(paths[5], "copy =")
        expect(hover).to_contain_text("History")
        found = hover.get_by_role("link", name="layout-assignment")
        return found.count() and found

    wait_for("the hover's history", link).click()
    expect(code.group.locator(".tab.active")).to_contain_text("layout-assignment")
    code.expect_added("copy(x)", "exponential(copy)")


def test_the_tree_lists_the_passes_that_changed_the_program(code, tmp_path):
    paths = write_passes(tmp_path)
    code.open(paths[0])
    code.command("HLO: Show Programs and Passes")
    rows = code.page.locator(".part.sidebar").get_by_role("treeitem")
    try:
        expect(rows.first).to_contain_text("module_0003.jit_f")
        rows.filter(has_text="Passes").click()
        expect(rows.last).to_contain_text("memory-space-assignment")
        expect(rows.filter(has_text=re.compile("0002|0004|0007"))).to_have_count(0)  # They changed nothing.
        rows.filter(has_text="layout-assignment").click()
        code.expect_added("copy(x)", "exponential(copy)")
    finally:
        code.press("Control+b")


def test_compare_with_another_open_file(code, tmp_path):
    code.open(written(tmp_path / "old.hlo", MARKED_UP))
    code.open(written(tmp_path / "new.hlo", MARKED_UP.replace("wide", "broad").replace("0:1]", "1:2]")))
    code.command("HLO: Compare with…")
    code.pick("old.hlo")
    code.expect_added("[1:2]")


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


def test_the_graph_grows_follows_edits_and_leads_back(code, tmp_path):
    chain = "".join(f"  v{number + 1} = f32[8] negate(v{number})\n" for number in range(6))
    path = written(tmp_path / "a.hlo", f"ENTRY e {{\n  v0 = f32[8] parameter(0)\n{chain}}}\n")
    view = code.webview
    code.open(path)
    code.go(path, "v1 =")
    code.command("HLO: Show Graph")
    expect(view.locator(".node.focus")).to_contain_text("v1")
    expect(view.locator(".node")).to_have_count(4)
    expect(view.locator(".edge text").first).to_have_text("32 B")
    view.locator('.node[data-id="e/v3"] .more-users').click()
    view.locator('.node[data-id="e/v4"] .box').click()
    code.expect_line(6)
    code.go(path, "v1 =")
    code.press("Control+Enter")
    code.page.keyboard.insert_text("added = f32[8] sine(v1)")
    expect(view.locator('.node[data-id="e/added"]')).to_be_attached()


def test_tidy_and_copy_as_a_test(code, tmp_path):
    code.open(written(tmp_path / "a.hlo", CLUTTERED))
    code.command("HLO: Copy as a C++ Test")
    expect(code.notifications).to_contain_text("Copied a C++ test of")
    assert 'R"hlo(' in code.page.evaluate("navigator.clipboard.readText()")
    code.command("HLO: Tidy")
    code.picker.locator(".monaco-list-row", has_text="Backend configs").click()
    code.picker.get_by_role("button", name="OK").click()
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text("negate")
    expect(code.group.locator(".view-lines")).not_to_contain_text(re.compile("metadata|backend_config"))


def test_reduce(code, tmp_path):
    text = "ENTRY e {\n  p = f32[8] parameter(0)\n  t = f32[8] tanh(p)\n  ROOT n = f32[8] negate(t)\n}\n"
    code.open(written(tmp_path / "a.hlo", f"HloModule m\n{text}"))
    code.command("HLO: Reduce")
    expect(code.picker).to_contain_text("exits with 0")
    code.picker.locator("input[type=text]").fill(f"{shutil.which('grep')} -q ' tanh(' {{}}")
    code.press("Enter")
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text("tanh")
    expect(code.group.locator(".view-lines")).not_to_contain_text("negate")


def test_a_60_mb_dump_is_shown_condensed(code, tmp_path):
    metadata = f'metadata={{op_name="{"x" * 100_000}"}}'
    chain = "".join(f"  v{number + 1} = f32[8] negate(v{number}), {metadata}\n" for number in range(600))
    head = "HloModule m, is_scheduled=true\n\nENTRY e {\n"
    head += "  v0 = f32[8] parameter(0)\n  far = f32[64] parameter(1)\n"
    tail = "  ROOT last = (f32[64], f32[8]) tuple(far, v600)\n}\n"
    code.open(written(tmp_path / "60% of it.txt", head + chain + tail))
    code.notifications.get_by_role("button", name="Open Condensed").click()
    expect(code.status).to_contain_text("part 1 of 8")
    expect(code.language).to_have_text("HLO")
    lines = code.group.locator(".view-lines")
    expect(lines).to_contain_text("negate(v0)")
    expect(lines).not_to_contain_text("metadata")

    code.press("Control+g")
    code.pick(":5:4", "5")
    code.press("F6")
    hover = code.group.locator(".monaco-hover:visible")
    expect(hover).to_contain_text("256 B")
    hover.get_by_role("link", name="last", exact=True).first.click()
    expect(code.status).to_contain_text("part 8 of 8, line 606 of the dump")

    code.command("HLO: Show Memory View")
    expect(code.webview.locator("#rows")).to_contain_text("far")
    code.press("ArrowUp")
    expect(code.webview.locator("#picked")).to_contain_text("v600")
    code.webview.locator("#rows").get_by_role("button", name="far", exact=True).click()
    expect(code.status).to_contain_text("part 1 of 8")
    code.expect_line(5)

    code.command("HLO: Go to Part")
    code.pick("Part 2")
    expect(code.status).to_contain_text("part 2 of 8")
