"""How several tests begin."""

from tests.editors.samples import SLIP, written
from tests.editors.vscode.driver import expect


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
