"""What is known of opcodes stays in the opcode table, so that a new opcode is one row and one rule."""

import ast
from pathlib import Path

import pytest

import hlo_lsp
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with

PACKAGE = Path(hlo_lsp.__file__).parent
TABLES = {"ir/opcode_table.py", "ir/attribute_table.py", "ir/handoffs.py", "ir/routes.py"}


def listed_words(node):
    """The strings that a node lists. A dictionary of functions is a registry of rules, and lists none."""
    match node:
        case ast.Set(elts=items) | ast.Tuple(elts=items) | ast.List(elts=items):
            pass
        case ast.Dict(keys=keys, values=values):
            items = [key for key, value in zip(keys, values, strict=True) if is_data(value)]
        case ast.MatchOr(patterns=patterns):
            items = [pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue)]
        case ast.Constant(value=str(text)) if OPCODES.keys() >= set(text.split()):
            return text.split()
        case _:
            return []
    return [item.value for item in items if isinstance(item, ast.Constant)]


def is_data(node):
    return not any(isinstance(part, ast.Name | ast.Lambda) for part in ast.walk(node))


def opcode_collections(source):
    """The line of each collection of three or more opcode names."""
    nodes = ast.walk(ast.parse(source))
    return [node.lineno for node in nodes if len(OPCODES.keys() & listed_words(node)) >= 3]


def test_no_file_keeps_its_own_set_of_opcodes():
    found = [
        f"{name}:{line}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if (name := path.relative_to(PACKAGE).as_posix()) not in TABLES
        for line in opcode_collections(path.read_text(encoding="utf-8"))
    ]
    assert not found, "Give these opcodes a trait in ir/opcode_table.py, and use opcodes_with"


@pytest.mark.parametrize(
    ("source", "is_found"),
    [
        ('frozenset({"call", "while", "fusion"})', True),
        ('kind in ("call", "while", "fusion")', True),
        ('"call while fusion".split()', True),
        ('{"call": 0, "while": 1, "fusion": ()}', True),
        ('match kind:\n case "call" | "while" | "fusion": pass', True),
        ('kind in ("call", "while")', False),
        ('{"call": check, "while": rules.loop, "fusion": lambda op: 0}', False),
        ('"a call and a copy or a tuple"', False),
    ],
)
def test_what_counts_as_a_set_of_opcodes(source, is_found):
    assert bool(opcode_collections(source)) == is_found


@pytest.mark.parametrize("quality", [*Family, *Trait])
def test_every_family_and_trait_has_members(quality):
    assert opcodes_with(quality)


def test_every_start_has_a_done():
    dones = {name.removesuffix("-start") + "-done" for name in opcodes_with(Trait.START) - {"async-update"}}
    assert dones == opcodes_with(Trait.DONE) - {"async-update"}
