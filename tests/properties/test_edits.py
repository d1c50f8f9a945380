"""After any edits, a document equals a fresh reading of its text."""

import random

import pytest

from hlo_lsp.verify.checked import Checked
from tests.support.samples import EFFORT, as_edit, sample_texts, slip, summary

TEXTS = sample_texts()


@pytest.mark.parametrize("seed", range(100 * EFFORT))
def test_edits_equal_a_fresh_reading(seed):
    rng = random.Random(seed)
    text = rng.choice(TEXTS)
    checked, undo = Checked(text), []
    for _ in range(10):
        edits = []
        for _ in range(rng.choice([1, 1, 1, 3])):
            undoing = undo and rng.random() < 0.6
            edit, inverse, text = as_edit(text, *(undo.pop() if undoing else slip(text, rng)))
            undo += [] if undoing else [inverse]
            edits.append(edit)
        checked.apply_in_turn(edits)
        assert checked.document.text == text
        assert summary(checked) == summary(Checked(text)), edits
