"""Runs the command line as a user does."""

import os
import subprocess
import sys

from tests.support.modules import ROOT


def run(*arguments, given=None, text=True, cwd=ROOT, **options):
    command = [sys.executable, "-m", "hlo_lsp", *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        command, input=given, capture_output=True, text=text, cwd=cwd, env=environment, timeout=120, **options
    )
    errors = done.stderr if text else done.stderr.decode(errors="replace")
    assert "Traceback" not in errors
    assert "internal error" not in errors
    return done


def run_bytes(*arguments, **options):
    return run(*arguments, text=False, **options)
