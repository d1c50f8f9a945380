"""`check --since`: what a revision of git had in a file, and which findings are new since."""

import os
import subprocess
from collections import Counter
from functools import cache

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.cli import stages
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.workspace.disk import STDIN
from hlo_lsp.workspace.texts import hlo_of


class _Revision(NamedTuple):
    root: str
    commit: str
    files: frozenset[str]  # Here and below, paths are as git writes them.
    changed: dict[str, str]  # The old path of each file that differs now.


def is_unchanged(path: str, revision: str) -> bool:
    """Raises `Refused` if the file is in no repository, or that has no such revision."""
    old, name = _located(path, revision)
    return name in old.files and name not in old.changed


def old_text(path: str, revision: str) -> str | None:
    """None if the file is new."""
    old, name = _located(path, revision)
    name = old.changed.get(name, name)
    if name not in old.files:
        return None
    return hlo_of(_git(old.root, "cat-file", "blob", f"{old.commit}:{name}"), path, with_stablehlo=False)


def new_findings(
    document: Document, found: list[Diagnostic], old_document: Document, old: list[Diagnostic]
) -> list[Diagnostic]:
    """Modules that are as they were are paired first, since many tests of a file have the same names."""
    for with_module in (True, False):
        now, before = _keys(document, found, with_module), _keys(old_document, old, with_module)
        found, old = _unpaired(found, now, before), _unpaired(old, before, now)
    return found


def _keys(document: Document, found: list[Diagnostic], with_module: bool) -> list[object]:
    @cache
    def text_of(module: Module | None) -> str:
        if not module or not with_module:
            return ""
        region = document.region_of(module)
        return (
            region.written if region else "".join(document.lines[module.first_line : module.end_line]).strip()
        )

    return [(stages.claim(each), text_of(document.module_holding(each.anchor))) for each in found]


def _unpaired(found: list[Diagnostic], keys: list[object], others: list[object]) -> list[Diagnostic]:
    left, unpaired = Counter(others), []
    for each, key in zip(found, keys, strict=True):
        left[key] -= 1
        if left[key] < 0:
            unpaired.append(each)
    return unpaired


def _located(path: str, revision: str) -> tuple[_Revision, str]:
    if path == STDIN:
        raise Refused("--since needs files of a git repository, not standard input")
    real = os.path.realpath(path)
    old = _revision(_root(os.path.dirname(real)), revision)
    return old, os.path.relpath(real, old.root).replace(os.sep, "/")


@cache
def _root(folder: str) -> str:
    return os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).rstrip("\n")


@cache
def _revision(root: str, revision: str) -> _Revision:
    try:
        found = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except Refused:
        raise Refused(f"--since: the repository at {root} has no revision '{revision}'") from None
    commit = found.decode().strip()
    files = _fields(_git(root, "ls-tree", "-r", "-z", "--name-only", commit))
    rows = iter(_fields(_git(root, "diff", "-z", "--name-status", "--find-renames", commit, "--")))
    changed = {}
    for status in rows:
        old = next(rows)
        changed[next(rows) if status.startswith("R") else old] = old
    return _Revision(root, commit, frozenset(files), changed)


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _git(folder: str, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    except OSError as error:
        raise Refused(f"--since needs git, which could not be run: {error.strerror}") from None
    if done.returncode:
        raise Refused(f"--since: in {folder}, git says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
