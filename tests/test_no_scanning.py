"""Only `syntax` scans HLO text. The layers above ask it for spans and typed values."""

import ast
from pathlib import Path

import pytest

import hlo_lsp

PACKAGE = Path(hlo_lsp.__file__).parent
SEARCHES = {"find", "rfind", "index", "partition", "rpartition", "split", "startswith", "strip", "lstrip"}
RAW_TEXT = {"text", "metadata", "literal"}
READERS = {"re", "json", "hlo_lsp.syntax.fast_path", "hlo_lsp.syntax.extents"}
# These layers work on HLO alone, so a pattern there needs a reason.
CORE = ("ir", "verify", "analysis", "rewrite")
MAY_MATCH = {
    "ir/attribute_table.py": "names the old spellings of two values",
    "ir/source_map.py": "matches the paths of Python files",
    "analysis/scopes.py": "splits an op_name that is already read",
    "analysis/cost/custom_calls.py": "matches targets, and reads the JSON of a backend_config",
    "analysis/cost/cycles.py": "reads the JSON of a backend_config",
    "analysis/cost/transfers.py": "reads the JSON of a backend_config",
    "analysis/liveness/keep_rules.py": "matches names and frontend attributes that are already read",
    "analysis/memory/assignment.py": "reads XLA's buffer assignment report",
}


def is_raw(node):
    return isinstance(node, ast.Attribute) and node.attr in RAW_TEXT


def scans(source, may_import):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr="known_parts" | "stored_parts"):
                yield node
            case ast.Attribute(value=value, attr=method) if is_raw(value) and method in SEARCHES:
                yield node
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[right]) if is_raw(right):
                yield node
            case ast.Import(names=names) if not may_import and READERS & {alias.name for alias in names}:
                yield node
            case ast.ImportFrom(module=module) if not may_import and module in READERS:
                yield node


def test_nothing_above_syntax_scans_text():
    found = []
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        layer = name.partition("/")[0]
        if layer not in ("syntax", "base"):
            nodes = scans(path.read_text(encoding="utf-8"), layer not in CORE or name in MAY_MATCH)
            found += [f"{name}:{node.lineno}: {ast.unparse(node)}" for node in nodes]
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        "i.known_parts",
        "i.text.index(' = ')",
        "'x' in i.metadata",
        "import re",
        "from json import loads",
    ],
)
def test_the_check_finds_a_scan(source):
    assert list(scans(source, may_import=False))
