"""The fast path reads a text exactly as the grammar does."""

import random

import pytest

from hlo_lsp.syntax.statements import GrammarBlock
from hlo_lsp.verify.checked import Checked
from tests.support.modules import jax_dump
from tests.support.samples import EFFORT, as_edit, sample_texts, slip, summary

TEXTS = sample_texts()


def check(text):
    assert summary(Checked(text)) == summary(Checked(text, fast=False))


def test_on_every_sample():
    for text in dict.fromkeys(TEXTS):
        check(text)


@pytest.mark.parametrize("seed", range(200 * EFFORT))
def test_on_damaged_samples(seed):
    rng = random.Random(seed)
    text = rng.choice(TEXTS)
    for _ in range(rng.randint(1, 4)):
        *_, text = as_edit(text, *slip(text, rng))
    check(text)


@pytest.mark.parametrize("fast", [True, False])
def test_the_two_paths_are_really_different(fast):
    source = Checked(jax_dump("*dead_carry.before*").read_text(), fast).document.source
    by_grammar = sum(isinstance(block, GrammarBlock) for block in source.blocks)
    assert by_grammar == (5 if fast else len(source.blocks))  # The header and four table titles.
