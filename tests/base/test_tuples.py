"""Our `NamedTuple` does what the one in `typing` does."""

import pickle
import typing

import pytest

from hlo_lsp.base import tuples


class Theirs(typing.NamedTuple):
    line: int
    column: int = 7

    @property
    def total(self):
        return self.line + self.column


class Ours(tuples.NamedTuple):
    line: int
    column: int = 7

    @property
    def total(self):
        return self.line + self.column


@pytest.mark.parametrize("kind", [Theirs, Ours])
def test_fields_defaults_and_methods(kind):
    made = kind(column=2, line=1)
    assert made == kind(1, 2) == kind._make([1, 2]) == (1, 2) and hash(made) == hash((1, 2))
    assert (made.line, made.column, made.total, kind(1).column) == (1, 2, 3, 7)
    assert repr(made._replace(column=5)) == f"{kind.__name__}(line=1, column=5)"
    assert made._asdict() == {"line": 1, "column": 2} and kind.__match_args__ == ("line", "column")
    assert repr(pickle.loads(pickle.dumps(made))) == repr(made)


@pytest.mark.parametrize("kind", [Theirs, Ours])
@pytest.mark.parametrize(
    "misuse",
    [
        lambda kind: kind(),
        lambda kind: kind(1, 2, 3),
        lambda kind: kind(1, row=2),
        lambda kind: kind(1)._replace(row=2),
        lambda kind: setattr(kind(1), "line", 2),
        lambda kind: setattr(kind(1), "row", 2),
    ],
)
def test_misuse_is_refused(kind, misuse):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        misuse(kind)
