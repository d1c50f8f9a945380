"""HLO in the strings of source files and notebooks."""

import json
import re

import pytest

from tests.editors.samples import SLIP, written
from tests.editors.vscode.driver import expect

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
