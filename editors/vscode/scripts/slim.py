"""Takes out of the bundled Python what the extension never runs or reads. Usage: slim.py FOLDER."""

import ast
import io
import shutil
import sys
import tokenize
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
    # Of protobuf, only the reading and writing of messages that we describe ourselves.
    "google/protobuf/compiler",
    "google/protobuf/[!d]*_pb2.py",
    "google/protobuf/json_format.py",
    "google/protobuf/internal/*_benchmark.py",
    "hlo_lsp/**/*.bin",  # These hold the bytecode and patterns of one Python.
    "**/*.pyi",
    "**/py.typed",
    "*.dist-info/RECORD",
    "*.dist-info/INSTALLER",
    "*.dist-info/REQUESTED",
    "*.dist-info/WHEEL",
    "*.dist-info/direct_url.json",  # It names a path on this machine.
]
NOTICE = b"\n# Docstrings and comments were removed from this copy, to keep the extension small.\n"


def without_prose(source: bytes) -> bytes:
    """Every line keeps its number, so that a traceback's lines are those of the source.

    It cuts the text itself, since `ast.unparse` may write what an older Python cannot read.
    """
    lines = source.splitlines(keepends=True)
    # The opening comment stays, as it may be a copyright notice.
    opening = next((number for number, line in enumerate(lines) if not line.startswith(b"#")), len(lines))
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        if token.type == tokenize.COMMENT and token.start[0] > opening:
            lines[token.start[0] - 1] = token.line[: token.start[1]].rstrip().encode() + b"\n"
    docstrings = [node for node in ast.walk(ast.parse(source)) if _is_docstring(node)]
    for node in sorted(docstrings, key=lambda node: node.lineno, reverse=True):
        before, after = lines[node.lineno - 1], lines[node.end_lineno - 1]
        lines[node.lineno - 1 : node.end_lineno] = [
            before[: node.col_offset] + b'""' + after[node.end_col_offset :],
            *[b"\n"] * (node.end_lineno - node.lineno),
        ]
    return b"".join(lines)


def _is_docstring(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def slim(folder: Path) -> None:
    for path in [path for pattern in UNUSED for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for path in folder.glob("*.dist-info/METADATA"):
        path.write_bytes(path.read_bytes().partition(b"\n\n")[0] + b"\n")  # What follows is the README.
    for path in folder.rglob("*.py"):
        notice = b"" if path.is_relative_to(folder / "hlo_lsp") else NOTICE
        path.write_bytes(without_prose(path.read_bytes()) + notice)


if __name__ == "__main__":
    slim(Path(sys.argv[1]))
