"""What is known of opcodes stays in the opcode table, so that a new opcode is one row and one rule."""

import ast
from collections import defaultdict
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
    """The line and the names of each collection of three or more opcodes, or of just two."""
    for node in ast.walk(ast.parse(source)):
        words = listed_words(node)
        opcodes = frozenset(OPCODES.keys() & words)
        if len(opcodes) > 2 or (len(opcodes) == len(words) == 2 and not isinstance(node, ast.Dict)):
            yield node.lineno, opcodes


def test_no_file_keeps_its_own_set_of_opcodes():
    """One place may name two opcodes, as for a quirk of XLA's. A pair that comes again has a meaning."""
    places = defaultdict(list)
    for path in sorted(PACKAGE.rglob("*.py")):
        if (name := path.relative_to(PACKAGE).as_posix()) not in TABLES:
            for line, opcodes in opcode_collections(path.read_text(encoding="utf-8")):
                places[opcodes].append(f"{name}:{line}")
    found = [where for opcodes, where in places.items() if len(opcodes) > 2 or len(where) > 1]
    assert not found, "Give these opcodes a trait in ir/opcode_table.py, and use opcodes_with"


@pytest.mark.parametrize(
    ("source", "is_found"),
    [
        ('frozenset({"call", "while", "fusion"})', True),
        ('kind in ("call", "while", "fusion")', True),
        ('"call while fusion".split()', True),
        ('{"call": 0, "while": 1, "fusion": ()}', True),
        ('match kind:\n case "call" | "while" | "fusion": pass', True),
        ('kind in ("call", "while")', True),
        ('kind in ("call", "other")', False),
        ('{"call": check, "while": rules.loop, "fusion": lambda op: 0}', False),
        ('"a call and a copy or a tuple"', False),
    ],
)
def test_what_counts_as_a_set_of_opcodes(source, is_found):
    assert any(opcode_collections(source)) == is_found


@pytest.mark.parametrize("quality", [*Family, *Trait])
def test_every_family_and_trait_has_members(quality):
    assert opcodes_with(quality)


def test_every_start_has_a_done():
    dones = {name.removesuffix("-start") + "-done" for name in opcodes_with(Trait.START) - {"async-update"}}
    assert dones == opcodes_with(Trait.DONE) - {"async-update"}
