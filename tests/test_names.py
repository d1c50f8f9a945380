"""A class name means one thing in the whole package."""

import ast
from collections import defaultdict
from pathlib import Path

import hlo_lsp

PACKAGE = Path(hlo_lsp.__file__).parent


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.relative_to(PACKAGE).as_posix())
    # The public `hlo_lsp.Module` wraps the graph's, and both stand for XLA's `HloModule`.
    assert {name: files for name, files in homes.items() if len(files) > 1} == {
        "Module": ["api.py", "ir/nodes.py"]
    }
