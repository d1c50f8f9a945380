"""Takes out of the bundled Python what the extension never runs or reads. Usage: slim.py FOLDER."""

import ast
import shutil
import sys
from pathlib import Path

UNUSED = [
    "bin",
    # Rich only draws progress on a terminal, and the next three are there for Rich.
    "rich*",
    "pygments*",
    "markdown_it*",
    "mdurl*",
    "cattr",  # The old name of cattrs.
    "cattrs/preconf",
    "lark/grammars",
    "lark/tools",
    "lark/__pyinstaller",
    "**/*.pyi",
    "**/py.typed",
    "*.dist-info/RECORD",
    "*.dist-info/INSTALLER",
    "*.dist-info/REQUESTED",
    "*.dist-info/WHEEL",
    "*.dist-info/direct_url.json",  # It names a path on this machine.
]
NOTICE = b"# Docstrings and comments were removed from this copy, to keep the extension small.\n"


def without_prose(source: bytes) -> bytes:
    """The opening comment stays, as it may be a copyright notice."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_docstring(each)] or [ast.Pass()]
    lines = source.splitlines(keepends=True)
    opening = next((number for number, line in enumerate(lines) if not line.startswith(b"#")), len(lines))
    return b"".join([*lines[:opening], NOTICE, ast.unparse(tree).encode(), b"\n"])


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def slim(folder: Path) -> None:
    for path in [path for pattern in UNUSED for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for path in folder.glob("*.dist-info/METADATA"):
        path.write_bytes(path.read_bytes().partition(b"\n\n")[0] + b"\n")  # What follows is the README.
    # The server's own files stay as they are, so that a traceback's lines are those of the source tree.
    for path in folder.rglob("*.py"):
        if not path.is_relative_to(folder / "hlo_lsp"):
            path.write_bytes(without_prose(path.read_bytes()))


if __name__ == "__main__":
    slim(Path(sys.argv[1]))
