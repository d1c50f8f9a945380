"""Which files are served, and those too large for the editor."""

import re
import shutil

from tests.editors.samples import MARKED_UP, MARKUP, SLIP, written
from tests.editors.vscode.driver import expect, wait_for
from tests.support.modules import DATA


def test_text_files_are_told_apart_by_content(code, tmp_path):
    code.open(written(tmp_path / "any name.txt", f"// A note.\n{SLIP}"))
    expect(code.language).to_have_text("HLO")
    expect(code.group.locator(".squiggly-error")).to_have_count(1)
    reports = sorted((DATA / "jax").glob("*dead_carry*-*.txt"))
    assert reports
    for report in reports:
        code.open(shutil.copyfile(report, tmp_path / report.name))
        expect(code.language).to_have_text("Plain Text")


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
    expect(code.peak).to_contain_text("259 KiB")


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
    expect(code.live).to_contain_text("far")
    code.press("ArrowUp")
    expect(code.picked).to_contain_text("v600")
    code.live.get_by_role("link", name="far", exact=True).click()

    # VS Code learns late of a click on the page, and then gives it the focus again.
    def back_in_the_text():
        code.press("Control+1")
        return "part 1 of 8, line 5 of the dump" in code.status.inner_text()

    wait_for("the cursor at far", back_in_the_text, pause=0.5)

    code.status.get_by_text("Condensed: part 1").click()
    code.pick("Part 2")
    expect(code.status).to_contain_text("part 2 of 8")
