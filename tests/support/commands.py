"""Runs the command line as a user does."""

import os
import subprocess
import sys

from tests.support.modules import ROOT


def run_bytes(*arguments, given=None, cwd=ROOT):
    command = [sys.executable, "-m", "hlo_lsp", *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, input=given, capture_output=True, cwd=cwd, env=environment, timeout=120)
    assert b"Traceback" not in done.stderr
    assert b"internal error" not in done.stderr
    return done
