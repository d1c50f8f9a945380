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
    "analysis/cost/custom_calls.py": "matches targets",
    "analysis/matching/meanings.py": "writes values as JSON",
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


# These may take a config's bytes whole: one tests whether there are any, and one compares them.
MAY_SEE_BYTES = {"ide/explain/config.py", "analysis/matching/meanings.py"}


def reads_of_configs(source):
    """Ways around the one reader: taking the attribute's text, or the bytes of a config."""
    has_configs = any(word in source for word in ("config_of", "BackendConfig", "kinds.CONFIG"))
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Subscript(slice=ast.Constant("backend_config")):
                yield node
            case ast.Call(args=args) if any(getattr(each, "value", "") == "backend_config" for each in args):
                yield node
            case ast.Attribute(attr="data") if has_configs:
                yield node


def test_backend_config_has_one_reader():
    found = [
        f"{name}: {ast.unparse(node)}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if (name := path.relative_to(PACKAGE).as_posix()) != "syntax/values/backend_config.py"
        for node in reads_of_configs(path.read_text(encoding="utf-8"))
        if not (name in MAY_SEE_BYTES and isinstance(node, ast.Attribute))
    ]
    assert found == ["ir/attributes.py: _getter('backend_config', kinds.CONFIG, NO_CONFIG)"]


@pytest.mark.parametrize(
    "source",
    ["i.attributes['backend_config']", "i.attributes.get('backend_config')", "loads(config_of(i).data)"],
)
def test_the_check_finds_another_reader(source):
    assert list(reads_of_configs(source))
