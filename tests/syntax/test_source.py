"""An edit reads again only the statements that it touches."""

import pytest

from hlo_lsp.base.text import Edit, Position, Range, split_lines
from hlo_lsp.syntax.source import Source

TEXT = "ENTRY e {\n" + "".join(f"  v{n} = f32[] constant({n})\n" for n in range(50)) + "}\n"


def edited(start, end, new):
    source = Source(TEXT)
    source.read()
    before = source.statements()
    change = source.apply(Edit(Range(Position(*start), Position(*end)), new))
    assert [s for s in source.statements() if s not in change.added] == [
        s for s in before if s not in change.removed
    ]
    return source, change


def test_a_keystroke_replaces_one_statement():
    _, change = edited((11, 5), (11, 5), "x")
    assert ([s.name for s in change.removed], [s.name for s in change.added]) == (["v10"], ["v10x"])


def test_a_new_line_moves_the_statements_below():
    source, change = edited((11, 0), (11, 0), "\n\n")
    assert len(change.added) == 1
    assert source.statements()[-1].line == 53


def test_a_line_that_starts_with_a_comma_joins_the_statement_above():
    _, change = edited((12, 0), (12, 0), "    , sharding={replicated}\n")
    assert (change.added[0].name, change.added[0].attributes) == ("v10", {"sharding": "{replicated}"})


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", [""]),
        ("a\n", ["a\n", ""]),
        ("a\r\nb\rc", ["a\r\n", "b\r", "c"]),
        ("a\fb\u2028c\x85\n", ["a\fb\u2028c\x85\n", ""]),
    ],
)
def test_lines_end_as_in_lsp(text, lines):
    assert split_lines(text) == lines
