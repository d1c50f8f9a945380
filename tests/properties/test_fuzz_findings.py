"""Texts that once broke a property, cut down."""

import pytest

from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.verify.checked import Checked
from tests.support.samples import check_every_reading

FINDINGS = {
    "a digit starts the line after an opening": "ENTRY e () -> (s32[3]) {\n2021-03 x\n}\n",
    "what follows an opening could be a layout": "ENTRY e () -> s32[3] {\n0}\n",
    "a no-break space in metadata": 'ENTRY e {\n  c = f32[] constant(0), metadata={op_n\xa0me="x"}\n}\n',
}


@pytest.mark.parametrize("name", FINDINGS)
def test_every_reading_agrees(name):
    check_every_reading(FINDINGS[name])


def test_an_edit_among_instructions_can_make_the_file_binary():
    checked = Checked("HloModule ?\nsum (a: f32[]) -> f32[] {\n  a = f32[] parameter(0)\n}\n")
    checked.apply([Edit(Range(Position(2, 4), Position(2, 4)), "\0\0\0")])
    assert [found.code for found in checked.diagnostics()] == ["not-hlo"]


def test_inferred_shapes_that_double_on_every_line_are_refused():
    lines = "".join(f"  a{n + 1} = tuple(a{n}, a{n})\n" for n in range(40))
    (error,) = Checked(f"ENTRY e {{\n  a0 = f32[] parameter(0)\n{lines}}}\n").diagnostics()
    assert error.code == "too-large"
