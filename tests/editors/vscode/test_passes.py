"""Stepping through a dump's passes, and comparing modules."""

import re

from tests.editors.samples import MARKED_UP, written
from tests.editors.vscode.driver import expect, place, wait_for
from tests.support.pass_dumps import write_passes


def test_stepping_through_passes_and_comparing(code, tmp_path):
    paths = write_passes(tmp_path)
    code.open(paths[0])
    code.go(paths[0], "unused")
    code.command("HLO: Show Graph")
    expect(code.picked).to_have_text("unused")
    code.press("Control+Alt+n")
    expect(code.notifications).to_contain_text("unused was removed by dce")
    code.expect_line(place(paths[1], "x =")[0])
    expect(code.picked).to_have_text("x")
    code.box("main/e").click()
    code.expect_cursor(paths[1], "exponential")
    code.press("Control+Alt+n")
    expect(code.box("main/copy")).to_be_visible()
    code.expect_cursor(paths[3], "exponential")
    expect(code.status).to_contain_text("layout-assignment")
    code.tabs.filter(has_text="Explore").click(button="middle")
    code.press("Control+1")
    code.command("HLO: Compare with the Previous Pass")
    code.expect_added("copy(x)", "exponential(copy)")
    code.press("Control+Alt+n")
    expect(code.status).to_contain_text("0005 fusion:")
    code.press("Control+Alt+p")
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
        rows.filter(has_text="Passes").click()
        code.press("Control+1")
        code.press("Control+Alt+n")
        expect(code.page.locator('.part.sidebar [aria-selected="true"]')).to_contain_text("0005 fusion")
    finally:
        code.press("Control+b")


def test_compare_with_another_open_file(code, tmp_path):
    code.open(written(tmp_path / "old.hlo", MARKED_UP))
    code.open(written(tmp_path / "new.hlo", MARKED_UP.replace("wide", "broad").replace("0:1]", "1:2]")))
    code.command("HLO: Compare with…")
    code.pick("old.hlo")
    code.expect_added("[1:2]")
