"""Each example shows what its comment says."""

import pytest

from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.verify.checked import Checked
from tests.support.modules import ROOT
from tests.support.samples import all_diagnostics

SHOWS = {
    "dead_loop_state": ["dead-element"],
    "mistakes": ["invalid-attribute", "shape-mismatch", "undefined-name", "undefined-name"],
    "overwritten_cache": ["interference"],
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.hlo")), ids=lambda path: path.stem)
def test_example(path):
    checked = Checked(path.read_text())
    found = [d for d in all_diagnostics(checked) if d.severity != "hint"]
    assert sorted(d.code for d in found) == SHOWS[path.stem]
    assert all(quick_fixes(checked, d) for d in found if d.code != "interference")
