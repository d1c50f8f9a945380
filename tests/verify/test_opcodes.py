"""Every opcode's rule, against the modules in tests/data/opcodes,
and in tests/data/newest for what only JAX's XLA has.

A comment under a line marks each expected diagnostic: `// ^^^ severity code: message`.
XLA refuses just the modules that have an error, and those with a `legacy-syntax` warning.
"""

import re

import pytest

from hlo_lsp.ir.nodes import UNKNOWN
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.rules.table import RULES
from tests.support.modules import DATA

CASES = {
    f"{path.stem}-{number}": text
    for path in sorted([*DATA.glob("opcodes/*.hlo"), *DATA.glob("newest/*.hlo")])
    for number, text in enumerate(path.read_text().split("// -----\n"))
}
MARK = re.compile(r"// *\^.*\n")


def marked(text):
    """The text with a mark for each of its diagnostics."""
    lines = text.splitlines(keepends=True)
    for found in sorted(Checked(text).diagnostics(), key=lambda found: found.range, reverse=True):
        start, end = found.range
        carets = ("^" * (end.column - start.column)).rjust(end.column - 2)
        lines.insert(start.line + 1, f"//{carets} {found.severity} {found.code}: {found.message}\n")
    return "".join(lines)


def instructions(text):
    (module,) = Checked(text).document.modules
    return list(module.instructions())


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert marked(MARK.sub("", CASES[name])) == CASES[name]


def test_every_opcode_has_a_rule():
    assert RULES.keys() == OPCODES.keys()


def test_every_opcode_has_a_valid_case():
    valid = [i for text in CASES.values() if "^ error " not in text for i in instructions(text)]
    assert all(instruction.kind != UNKNOWN for instruction in valid)
    assert {instruction.kind for instruction in valid} == OPCODES.keys()


def test_every_opcode_has_an_invalid_case():
    refused = {
        instruction.opcode
        for text in CASES.values()
        for instruction in instructions(text)
        if "^ error " in text.splitlines()[instruction.line + 1]
    }
    assert refused == OPCODES.keys()
