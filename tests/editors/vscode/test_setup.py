"""The package, settings, and finding the server."""

import json
import os
import re
import shutil
import sys

from tests.editors.samples import written
from tests.editors.vscode.driver import expect, package, wait_for
from tests.editors.vscode.steps import expect_slip, served


def script(path, body):
    written(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return str(path)


def test_the_package_is_small(code):
    assert os.path.getsize(package()) < 1_700_000


def test_settings_apply_without_a_restart(code, dump):
    editor = served(code, dump)
    expect(editor.locator(".view-lines")).to_contain_text("160 B")
    code.configure(
        {"hlo-lsp.diagnostics.severity": {"dead-element": "error"}, "hlo-lsp.inlayHints.sizes": False}
    )
    expect(editor.locator(".squiggly-error").first).to_be_attached()
    expect(editor.locator(".squiggly-warning")).to_have_count(0)
    expect(editor.locator(".view-lines")).not_to_contain_text("160 B")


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
