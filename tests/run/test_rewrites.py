"""Fixes and refactorings keep a module's values, going by a real run before and after."""

import random

import pytest

import hlo_lsp
from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.verify.checked import Checked
from tests.rewrite.test_refactor import some_results, without_some_shapes
from tests.support.fixes import dead_diagnostics, fixed
from tests.support.modules import module_of
from tests.support.programs import random_module
from tests.support.samples import EFFORT
from tests.test_diagnostics_page import example

# The other refactorings are there to change what a module computes.
KINDS = {
    "fix-all",
    "dead-instruction",
    "dead-element",
    "unused-parameter",
    "dead-computation",
    "Write",
    "Inline",
    "Add",
}


def rewrites(text, rng):
    checked = Checked(text)
    yield "fix-all", fixed(text)
    for found in dead_diagnostics(checked):
        for action in quick_fixes(checked, found)[:1]:
            yield found.code, apply_edits(checked.document.lines, action.edits())
    yield from some_results(text, rng, each=1)


def test_each_kind_keeps_the_result():
    turns = dict.fromkeys(KINDS, 2 * EFFORT)
    for seed in range(40 * EFFORT):
        text = without_some_shapes(random_module(seed))
        shape = module_of(text).entry.root.shape.bare
        for kind, after in dict(rewrites(text, random.Random(seed))).items():
            if turns.get(kind) and after != text and module_of(after).entry.root.shape.bare is shape:
                turns[kind] -= 1
                assert hlo_lsp.load(text).run(against=after).differences == (), (seed, kind)
        if not any(turns.values()):
            break
    assert turns == dict.fromkeys(KINDS, 0)


@pytest.mark.parametrize("code", ["interference", "mixed-precision"])
def test_an_inserted_copy_or_convert_keeps_the_result(code):
    assert hlo_lsp.load(example(code, "-")).run(against=example(code, "+")).differences == ()
