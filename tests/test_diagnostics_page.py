"""Holds the examples of docs/diagnostics.md against the product."""

import re

import pytest

from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.verify.checked import Checked
from tests.support.modules import ROOT

SEVERITIES = {code: rule.severity for code, rule in diagnostics.RULES.items()}
PAGE = (ROOT / "docs" / "diagnostics.md").read_text(encoding="utf-8")
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


def example(code, side):
    """The module with the lines that start with `side`."""
    (diff,) = re.findall(r"```diff\n(.*?)```", SECTIONS[code], re.DOTALL)
    text = "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in (" ", side))
    return re.sub("(.)⋯", lambda match: match[1] * 1001, text)


def found_in(checked):
    def on_bug(_, error):
        raise error

    settings = DiagnosticSettings()
    return diagnostics.local(checked, settings) + diagnostics.whole_module(checked, settings, on_bug)


def test_the_page_has_every_code_with_its_severity():
    assert dict(re.findall(r"^\| \[`([\w-]+)`\]\(#\1\) \| (\w+) \|", PAGE, re.MULTILINE)) == SEVERITIES
    assert SECTIONS.keys() == SEVERITIES.keys()


@pytest.mark.parametrize("code", SECTIONS)
def test_the_example_gets_its_diagnostic(code):
    found = found_in(Checked(example(code, "-"), is_dump=code == "newer-syntax"))
    # What only fed a dead element is dead too.
    found = [each for each in found if (code, each.code) != ("dead-element", "dead-instruction")]
    assert [(each.code, each.severity) for each in found] == [(code, SEVERITIES[code])]


@pytest.mark.parametrize("code", SECTIONS)
def test_the_mended_example_gets_none(code):
    assert found_in(Checked(example(code, "+"))) == []


@pytest.mark.parametrize("code", [code for code, text in SECTIONS.items() if "Quick fix:" in text])
def test_a_quick_fix_mends_it_as_shown(code):
    checked = Checked(example(code, "-"))
    (found,) = (each for each in found_in(checked) if each.code == code)
    results = [apply_edits(checked.document.lines, action.edits()) for action in quick_fixes(checked, found)]
    assert example(code, "+") in results
