"""Holds each refactoring against XLA itself: `pytest tests/xla --xla [--hlo-folder DIR]`."""

import random
from collections import Counter

from tests.rewrite.test_refactor import CASES, VERBS, some_results, without_some_shapes
from tests.support.fixes import sides
from tests.support.modules import module_of
from tests.xla.test_against_xla import can_run, valid, verdicts, xla

__all__ = ["valid", "verdicts", "xla"]


def test_xla_accepts_the_examples(xla):
    assert [title for title, diff in CASES.items() if "failed" in xla.ask("verify", sides(diff)[1])] == []


def test_xla_accepts_each_refactoring_and_computes_the_same(xla, valid):
    rng, verified, compared, wrong = random.Random(0), Counter(), Counter(), []
    for label, text in valid:
        shorter = without_some_shapes(text)
        text = text if "failed" in xla.ask("verify", shorter) else shorter
        result = xla.ask("evaluate", text).get("result") if can_run(text) else None
        for verb, after in some_results(text, rng):
            verified[verb] += 1
            if "failed" in (reply := xla.ask("verify", after)):
                wrong.append((label, verb, reply))
            elif result is not None and verb in ("Write", "Inline", "Add") and has_one_result(text, after):
                compared[verb] += 1
                if xla.ask("evaluate", after).get("result") != result:
                    wrong.append((label, verb, "another result"))
    print(f"verified: {dict(verified)}; evaluated: {dict(compared)}")
    assert wrong == []
    assert min(verified[verb] for verb in VERBS) > 20
    assert min(compared[verb] for verb in ("Write", "Inline", "Add")) > 20


def has_one_result(*texts):
    """A loop that is the entry's root gives its new element to the result."""
    return len({module_of(text).entry.root.shape.bare for text in texts}) == 1
