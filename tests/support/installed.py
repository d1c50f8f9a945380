"""Finds the programs that some tests need. Without one, the test is skipped; in CI it fails."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from glob import glob
from importlib.util import find_spec
from tempfile import NamedTemporaryFile

import pytest

_QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


def missing(what):
    reason = f"{what}; see docs/development.md"
    if os.environ.get("HLO_LSP_REQUIRE_EDITORS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"{names[0]} is not on PATH")


def file_check():
    """Gives a function that runs LLVM's FileCheck. Debian keeps that off PATH."""
    path = program("FileCheck", *sorted(glob("/usr/lib/llvm-*/bin/FileCheck")))

    def run(script, text, *flags):
        with NamedTemporaryFile("w", encoding="utf-8") as file:
            print(script, file=file, flush=True)
            return subprocess.run([path, file.name, *flags], input=text, capture_output=True, text=True)

    return run


def jaxlib_python():
    """The Python that $HLO_LSP_PYTHON names, or else this one if it has jaxlib."""
    own = sys.executable if find_spec("jaxlib") else None
    return (
        os.environ.get("HLO_LSP_PYTHON") or own or missing("jaxlib is not installed, nor HLO_LSP_PYTHON set")
    )


@contextmanager
def chromium():
    """A Playwright browser."""
    path = program("chromium", "chromium-browser", "google-chrome")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Python's playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET.split())
