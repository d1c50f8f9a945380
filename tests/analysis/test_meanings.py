"""`diff` compares values, not spellings. `tests/xla/test_same_program.py` holds the cases against XLA."""

from itertools import combinations

import pytest

import hlo_lsp
from tests.support.spellings import AS_IN_XLA, HEADERS, ONLY_BY_VALUE, module

CASES = {
    **{name: [list(map(module, value)) for value in values] for name, values in AS_IN_XLA.items()},
    **{
        f"{name} by value": [list(map(module, value)) for value in values]
        for name, values in ONLY_BY_VALUE.items()
    },
    **{
        f"header {name}": [[module(header=text) for text in value] for value in values]
        for name, values in HEADERS.items()
    },
}


@pytest.mark.parametrize("values", CASES.values(), ids=CASES)
def test_spellings_of_one_value_are_the_same_and_other_values_differ(values):
    for first, *others in values:
        for other in others:
            assert hlo_lsp.diff(first, other).same, other
    for (first, *_), (*_, second) in combinations(values, 2):
        result = hlo_lsp.diff(first, second)
        assert (result.differs, result.unread) == (True, ()), (first, second)
