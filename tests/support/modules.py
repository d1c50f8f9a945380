"""Builds documents from text in tests."""

from pathlib import Path
from textwrap import dedent

from hlo_lsp.base.text import Position
from hlo_lsp.verify.checked import Checked

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"


def checked(text):
    return Checked(dedent(text).lstrip("\n"))


def module_of(text):
    """The one module of a text that has no error."""
    result = checked(text)
    (module,) = result.document.modules
    assert not result.has_errors(module), [d.message for d in result.diagnostics()]
    return module


def with_cursor(text):
    """The text without its `$0` mark, and the mark's position."""
    text = text if "\r" in text else dedent(text)  # From Python 3.14, that changes the ends of blank lines.
    before, mark, after = text.lstrip("\n").partition("$0")
    assert mark, "the text has no $0"
    return before + after, Position(0, 0).after(before)


def jax_dump(pattern):
    (path,) = (DATA / "jax").glob(pattern)
    return path
