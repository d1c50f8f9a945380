"""Protos, profiles and StableHLO."""

import shutil

import pytest

from hlo_lsp.workspace.texts import read_hlo
from tests.editors.samples import written
from tests.editors.vscode.driver import expect
from tests.support.installed import jaxlib_python
from tests.support.protos import HLO_PROTO, PROFILE, PROTOS, saved


@pytest.fixture
def with_jaxlib(code, monkeypatch):
    monkeypatch.setenv("HLO_LSP_PYTHON", jaxlib_python())
    code.configure({"hlo-lsp.xlaPython": jaxlib_python()})


def printed(code):
    editor = code.group.locator('.monaco-editor[data-uri^="hlo-printed:"]')
    expect(editor).to_be_visible()
    expect(code.language).to_have_text("HLO")
    return editor


def test_a_proto_opens_as_read_only_text(code, with_jaxlib, tmp_path):
    path = saved(tmp_path / "module_0001.jit_layer.cpu_after_optimizations.hlo.pb", HLO_PROTO)
    code.ask_for(path)
    editor = printed(code)
    expect(code.tabs).to_have_count(1)
    code.go(written(tmp_path / "copy", read_hlo(str(path))), "ynn_fusion = ")
    code.press("F6")
    expect(editor.locator(".monaco-hover:visible")).to_contain_text("256 B")
    code.press("Escape")
    code.type("x")
    expect(code.page.locator(".monaco-editor-overlaymessage")).to_contain_text("read-only")
    code.command("HLO: Show Graph")
    expect(code.webview.locator("body")).to_contain_text("iota_multiply_fusion")
    code.close_all()

    code.ask_for(path)
    printed(code)
    code.command("HLO: Show Memory View")
    expect(code.webview.locator("body")).to_contain_text("896 B")
    code.close_all()

    code.ask_for(path)
    printed(code)
    code.command("HLO: Show Programs and Passes")
    row = code.page.locator(".monaco-list-row", has_text="cpu_after_optimizations").last
    expect(row).to_be_visible()
    code.close_all()
    row.click()
    printed(code)
    code.press("Control+b")
    assert path.read_bytes() == HLO_PROTO


def test_a_profile_first_asks_which_module(code, with_jaxlib, tmp_path):
    code.ask_for(saved(tmp_path / "host.xplane.pb", PROFILE))
    expect(code.picker).to_contain_text("jit_layer")
    expect(code.tabs).to_have_count(0)  # A webview would take the keyboard.
    code.pick("jit_total")
    expect(printed(code)).to_contain_text("HloModule jit_total")


def test_stablehlo_is_offered_as_hlo(code, with_jaxlib, tmp_path):
    code.open(shutil.copyfile(PROTOS / "layer.mlir", tmp_path / "layer.mlir"))
    code.run_lens("Open as HLO", code.page.locator('.monaco-editor[data-uri^="hlo-printed:"]'))
    expect(printed(code)).to_contain_text("HloModule jit_layer")


def test_an_untrusted_workspaces_python_is_not_run(code, tmp_path):
    python = saved(code.workspace / ".venv" / "bin" / "python", f"#!/bin/sh\n: > {tmp_path}/ran\n".encode())
    python.chmod(0o755)
    code.ask_for(saved(tmp_path / "a.pb", HLO_PROTO))
    expect(code.webview.locator("body")).to_contain_text("Install jaxlib there")
    assert not (tmp_path / "ran").exists()
    shutil.rmtree(code.workspace / ".venv")
