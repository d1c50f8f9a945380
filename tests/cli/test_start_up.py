"""A feature costs nothing until it is used, and a wheel's packed bytecode runs as the sources do."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import hlo_lsp

_MODULE = "HloModule m\nENTRY e {\n  x = f32[4] parameter(0)\n  ROOT y = f32[4] negate(x)\n}\n"
_SCRIPT = "import sys, hlo_lsp.cli.main as m; print(m.status_of(['check', 'a.hlo']), *sys.modules)"
_SLOW = ("dataclasses", "inspect", "shutil", "subprocess", "difflib", "logging", "lark", "pygls", "google")
_FEATURES = ("page", "server", "rewrite.gate", "reports.memory", "syntax.driver", "syntax.hosts.host")


def checked(folder, script=_SCRIPT):
    (folder / "a.hlo").write_text(_MODULE)
    ran = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert not ran.stderr
    return ran.stdout.splitlines()[-1].split()


def test_checking_a_small_file_imports_no_feature_and_no_slow_library(tmp_path):
    status, *modules = checked(tmp_path)
    assert status == "0" and "hlo_lsp.verify.verifier" in modules
    assert [name for name in (*_SLOW, *(f"hlo_lsp.{each}" for each in _FEATURES)) if name in modules] == []


def test_the_command_takes_a_module_from_the_packed_bytecode(tmp_path):
    package = shutil.copytree(Path(hlo_lsp.__file__).parent, tmp_path / "hlo_lsp")
    source = (package / "base/wording.py").read_bytes()
    sources = {"hlo_lsp/base/wording.py": source + b"PACKED = 1", "hlo_lsp/base/__init__.py": b"PACKED = 2"}
    runpy.run_path(package / "cli/bytecode.py")["pack"](sources)
    script = (
        f"{_SCRIPT}; from hlo_lsp import base as b; print(b.wording.PACKED, b.PACKED, b.wording.__file__)"
    )
    assert checked(tmp_path, script) == ["1", "2", str(package / "base/wording.py")]
