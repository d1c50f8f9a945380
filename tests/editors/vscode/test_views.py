"""A view stays on what it was opened for, whatever is typed around it."""

import shutil

from tests.editors.samples import small_module, written
from tests.editors.vscode.driver import expect

MARK_UPDATES = """body => addEventListener("message", ({ data }) => {
  if (data.type === "data") body.dataset.updated = "";
})"""


def type_below(code, path, text, typed):
    code.go(path, text)
    code.press("Control+Enter")
    code.page.keyboard.insert_text(typed)


def test_the_graph_follows_a_rename_and_new_lines(code, tmp_path):
    path = written(tmp_path / "a.hlo", small_module("first", 8) + small_module("second", 16))
    view = code.webview
    code.open(path)
    code.go(path, "mid = f32[16]")
    code.command("HLO: Show Graph")
    expect(view.locator(".node.focus")).to_contain_text("mid")
    code.press("F2")
    code.page.locator(".rename-box input:visible").fill("renamed")
    code.press("Enter")
    expect(view.locator(".node.focus")).to_contain_text("renamed")
    type_below(code, path, "first", "//\n" * 9)
    view.locator('.node[data-id="e/r"] .box').click()
    code.expect_line(21)
    expect(view.locator(".node.focus")).to_contain_text("f32[16]")


def test_a_graph_that_is_out_of_date_still_leads_to_the_right_line(code, tmp_path):
    path = written(tmp_path / "a.hlo", small_module("first", 8))
    view = code.webview
    code.open(path)
    code.go(path, "mid =")
    code.command("HLO: Show Graph")
    expect(view.locator(".node.focus")).to_contain_text("mid")
    code.press("Control+Shift+K")
    type_below(code, path, "first", "//\n" * 3)
    expect(code.tabs.filter(has_text="out of date")).to_be_visible()
    view.locator('.node[data-id="e/r"] .box').click()
    code.expect_line(8)
    view.locator('.node[data-id="e/x"] .box').dblclick()
    expect(code.tabs.filter(has_text="out of date")).to_have_count(0)
    expect(view.locator(".node")).to_have_count(1)


def test_the_memory_view_stays_on_its_test(code, tmp_path):
    tests = [
        f'TEST(A, {name}) {{\n  auto text = R"(\n{small_module(name, size)})";\n}}\n'
        for name, size in (("Small", 256), ("Large", 1024))
    ]
    path = written(tmp_path / "a_test.cc", "".join(tests))
    view = code.webview
    editor = code.open(path)
    expect(editor.locator(".codelens-decoration").first).to_be_attached()
    code.go(path, "mid = f32[1024]")
    code.command("HLO: Show Memory")
    expect(view.locator("#peak")).to_contain_text("8 KiB")
    view.locator("body").evaluate(MARK_UPDATES)
    type_below(code, path, "TEST(A, Large)", "int one;\nint two;")
    expect(view.locator("body[data-updated]")).to_be_attached()
    expect(view.locator("#peak")).to_contain_text("8 KiB")
    view.locator("#rows").get_by_role("button", name="x", exact=True).click()
    code.expect_line(17)


def test_reduce_takes_the_module_at_the_cursor(code, tmp_path):
    path = written(tmp_path / "a.hlo", small_module("first", 8, "tanh") + small_module("second", 8, "tanh"))
    code.open(path)
    code.go(path, "second")
    code.command("HLO: Reduce")
    expect(code.picker).to_contain_text("exits with 0")
    code.picker.locator("input[type=text]").fill(f"{shutil.which('grep')} -q ' tanh(' {{}}")
    code.press("Enter")
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text("second")
