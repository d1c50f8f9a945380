"""Finds the programs that the editors' tests need."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
DATA = REPOSITORY / "tests" / "data"
EXTENSION = REPOSITORY / "editors" / "vscode"
PATIENCE = 90  # Seconds to wait for anything. Only a failing test waits that long.


def missing(what):
    reason = f"{what}; see docs/editors.md"
    if os.environ.get("HLO_LSP_REQUIRE_EDITORS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"{names[0]} is not on PATH")


def path_without_server():
    folders = os.environ["PATH"].split(os.pathsep)
    return os.pathsep.join(folder for folder in folders if not shutil.which("hlo-lsp", path=folder))
