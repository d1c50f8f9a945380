"""On generated modules, every fix keeps the result and the side effects."""

import random

import pytest

from hlo_lsp.base.text import apply_edits
from hlo_lsp.rewrite.splices import Splice, chained, spliced
from hlo_lsp.verify.checked import Checked
from tests.support.evaluator import outcome
from tests.support.fixes import dead_diagnostics, fixed, quick_fixes
from tests.support.modules import module_of
from tests.support.programs import random_module


def control_edges(module):
    return {
        (before.name, after.name)
        for after in module.entry.instructions
        for before in after.control_predecessors
    }


def check_same(before, text):
    after = module_of(text)
    assert outcome(after) == outcome(before)
    assert control_edges(after) == control_edges(before)


@pytest.mark.parametrize("seed", range(60))
def test_fix_all_keeps_the_outcome_and_leaves_nothing_dead(seed):
    text = random_module(seed)
    after = fixed(text)
    check_same(module_of(text), after)
    assert not quick_fixes(Checked(after))
    assert fixed(after) == after


@pytest.mark.parametrize("seed", range(100, 130))
def test_each_quick_fix_is_valid_on_its_own(seed):
    checked = Checked(random_module(seed))
    actions = quick_fixes(checked)
    assert len(actions) >= sum(found.code.startswith("dead-") for found in dead_diagnostics(checked))
    rng = random.Random(seed)
    of_elements = [action for action in actions if "element" in action.title.partition("'")[0]]
    for action in (
        each for group in (actions, of_elements) for each in rng.sample(group, min(2, len(group)))
    ):
        after = apply_edits(checked.document.lines, action.edits())
        assert after != checked.document.text, action.title
        check_same(checked.document.modules[0], after)


def random_splices(rng, text):
    cuts = sorted(rng.sample(range(len(text) + 1), 2 * rng.randint(0, min(4, len(text) // 2))))
    pairs = zip(cuts[::2], cuts[1::2], strict=True)
    return [Splice(start, rng.choice([start, end]), "X" * rng.randint(0, 3)) for start, end in pairs]


def test_chained_splices_do_what_they_did_in_turn():
    rng = random.Random(0)
    for _ in range(2000):
        original = text = "abcdefghijklmnop"
        combined = []
        for _ in range(3):
            step = random_splices(rng, text)
            combined, text = chained(combined, step, text), spliced(text, step)
        assert spliced(original, combined) == text
