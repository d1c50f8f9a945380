"""Extracting, tidying and reducing."""

import re
import shutil

from tests.editors.samples import CLUTTERED, written
from tests.editors.vscode.driver import expect, wait_for
from tests.editors.vscode.steps import served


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


def start_reducing(code, tmp_path, test):
    text = "ENTRY e {\n  p = f32[8] parameter(0)\n  t = f32[8] tanh(p)\n  ROOT n = f32[8] negate(t)\n}\n"
    code.open(written(tmp_path / "a.hlo", f"HloModule m\n// original\n{text}"))
    code.command("HLO: Reduce")
    expect(code.picker).to_contain_text("exits with 0")
    code.picker.locator("input[type=text]").fill(test)
    code.press("Enter")


def test_reduce(code, tmp_path):
    start_reducing(code, tmp_path, f"{shutil.which('grep')} -q ' tanh(' {{}}")
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text("tanh")
    expect(code.group.locator(".view-lines")).not_to_contain_text("negate")
    said = code.notifications.locator(".notification-list-item", has_text="Reduced:")
    expect(said.locator(".codicon-info")).to_be_visible()
    code.command("HLO: Reduce")
    expect(code.picker.locator("input[type=text]")).to_have_value(re.compile("tanh"))


def test_a_cancelled_reduction_opens_the_smallest_so_far(code, tmp_path):
    hanging = tmp_path / "hanging"
    hang = f"echo > '{hanging}'; {shutil.which('sleep')} 600"
    start_reducing(code, tmp_path, f"{shutil.which('grep')} -q original {{}} || ({hang})")
    wait_for("a test that hangs", hanging.exists)
    code.notifications.get_by_role("button", name="Cancel").click()
    expect(code.group.locator(".tab.active")).to_contain_text("Untitled")
    expect(code.group.locator(".view-lines")).to_contain_text("tanh")
    expect(code.notifications).to_contain_text("the smallest so far")
