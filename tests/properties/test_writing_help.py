"""Signature help and refactorings on damaged text: neither fails, and what is offered succeeds."""

import random

import pytest

from hlo_lsp.base.text import Position
from hlo_lsp.ide.refactorings import refactorings_at
from hlo_lsp.ide.signature_help import signature_at
from hlo_lsp.verify.checked import Checked
from tests.support.samples import EFFORT, as_edit, sample_texts, slip

TEXTS = [text for text in sample_texts() if len(text) < 4000]


@pytest.mark.parametrize("seed", range(2 * EFFORT))
def test_damaged_text(seed):
    rng, applied, helped = random.Random(seed), 0, 0
    for text in rng.sample(TEXTS, 40):
        for _ in range(rng.randrange(3)):
            text = as_edit(text, *slip(text, rng))[2]
        checked = Checked(text)
        for _ in range(10):
            line = rng.randrange(len(checked.document.lines))
            position = Position(line, rng.randint(0, len(checked.document.lines[line].rstrip("\r\n"))))
            if found := signature_at(checked.document, position):
                assert found.operands and found.active >= 0
                helped += 1
            for action, _ in refactorings_at(checked, position, anywhere=True):
                assert action.edits(), action.title
                applied += 1
    assert applied and helped
