"""How several tests begin."""

import re

from tests.editors.samples import SLIP, written
from tests.editors.vscode.driver import expect


def spaced(text):
    """The editor draws no-break spaces."""
    return re.compile(r"\s".join(map(re.escape, text.split())))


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
