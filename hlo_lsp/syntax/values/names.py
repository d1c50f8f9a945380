"""Checks the form of the values that name computations or instructions. The names are resolved elsewhere."""

import re

from hlo_lsp.syntax.lexis import COMMENT, NAME, holds_inline
from hlo_lsp.syntax.values.grammar import Malformed, expected
from hlo_lsp.syntax.values.metadata import expect_end, list_at

_NAME = re.compile(f"%?{NAME}")


def _name_at(text: str, start: int) -> tuple[str, int]:
    if name := _NAME.match(text, start):
        return name[0], name.end()
    raise expected("a name", text, start)


def read_computation(text: str) -> None:
    if not text.startswith("{"):
        expect_end(text, _name_at(text, 0)[1])
    elif "=" not in COMMENT.sub("", text):  # One that is written inline has been parsed already.
        raise Malformed("write the name of one computation, without braces", (0, len(text)))


def read_computations(text: str) -> None:
    if not holds_inline("branch_computations", text):
        expect_end(text, list_at(text, 0, "{}", _name_at)[1])


def read_instructions(text: str) -> None:
    names, end = list_at(text, 0, "{}", _name_at)
    expect_end(text, end)
    if not names:
        raise Malformed("the list cannot be empty; leave the attribute out instead", (0, len(text)))
