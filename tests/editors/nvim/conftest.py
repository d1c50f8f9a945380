"""The plug-in in real, headless Neovim. Each test is what a user does, in Lua; `user.lua` has its words."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.editors.programs import PATIENCE, path_without_server
from tests.support.installed import missing, program
from tests.support.modules import ROOT


@pytest.fixture(scope="session")
def executable():
    found = program("nvim")
    version = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (0, 12):
        missing("Neovim is older than 0.12")
    return found


@pytest.fixture
def nvim(executable, tmp_path):
    def run(file, lua, *, init=None, server=True, given=""):
        init = init or f"vim.opt.runtimepath:prepend([[{ROOT}]])"
        (tmp_path / "init.lua").write_text(init)
        scripts = [str(Path(sys.executable).parent)] if server else []
        environment = os.environ | {
            "PATH": os.pathsep.join([*scripts, os.environ["PATH"] if server else path_without_server()]),
            "HLO_TEST": lua,
            "HLO_RESULT": str(tmp_path / "result.json"),
            "HLO_PATIENCE": str(PATIENCE),
            **{f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")},
        }
        user = Path(__file__).with_name("user.lua")
        start = f"autocmd VimEnter * ++nested lua dofile([[{user}]])"
        command = [executable, "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", start, file]
        subprocess.run(command, env=environment, cwd=tmp_path, input=given.encode(), timeout=3 * PATIENCE)
        outcome = json.loads((tmp_path / "result.json").read_text())
        assert outcome["passed"], outcome["result"]
        assert not outcome["error"]
        return outcome.get("result")

    return run
