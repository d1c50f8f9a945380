"""What is taken over from another file changes no result."""

import random

import pytest

from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.verify import verifier
from hlo_lsp.verify.checked import Checked
from tests.support.samples import EFFORT, as_edit, sample_texts, slip, summary

TEXTS = sample_texts()


def hashes(graph):
    return [(each.name, body.exact, body.exact_own, body.edges) for each, body in graph.bodies.items()]


@pytest.mark.parametrize("seed", range(150 * EFFORT))
def test_a_text_reads_alike_after_a_similar_one(seed):
    rng = random.Random(seed)
    text = rng.choice(TEXTS)
    first, second = rng.sample([text, *(as_edit(text, *slip(text, rng))[-1] for _ in range(2))], 2)
    earlier = Checked(first)
    before = summary(earlier)
    shared = Checked(second, like=earlier.document)
    found = summary(shared)
    verifier._passed_with.cache_clear()
    assert found == summary(Checked(second)) and summary(earlier) == before
    for old, new in zip(earlier.document.modules, shared.document.modules, strict=False):
        assert hashes(Fingerprints(new, like=Fingerprints(old))) == hashes(Fingerprints(new))


def test_equal_lines_are_held_once():
    text = "ENTRY e {\n  x = f32[4] parameter(0)\n  ROOT y = f32[4] negate(x)\n}\n"
    first = Checked(text).document
    second = Checked(text.replace("negate", "abs"), like=first).document
    assert [a is b for a, b in zip(first.lines[:3], second.lines, strict=False)] == [True, True, False]
