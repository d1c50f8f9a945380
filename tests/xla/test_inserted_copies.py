"""Holds the quick fix that inserts copies against XLA itself: `pytest tests/xla --xla`."""

from tests.ide.test_copy_fixes import CASES, case_text, with_copies
from tests.support.programs import random_module
from tests.xla.test_against_xla import xla

__all__ = ["xla"]


def test_xla_accepts_each_copy(xla):
    for name in CASES:
        for scheduled in (False, True):
            (after,) = with_copies(case_text(name, scheduled))
            assert "failed" not in xla.ask("verify", after), name


def test_copies_keep_the_result(xla):
    compared = 0
    for text in map(random_module, range(100)):
        result = xla.ask("evaluate", text).get("result")
        for after in with_copies(text):
            assert "failed" not in xla.ask("verify", after), after
            if result is not None:
                assert xla.ask("evaluate", after).get("result") == result, after
                compared += 1
    assert compared > 20
