"""Compiles the modules that opening a dump spends its time in, with mypyc. They then take a quarter less.

The sources are in the wheel either way. It stays pure Python in an editable install, with HLO_LSP_PURE=1,
and where the modules cannot be compiled.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Compiler(BuildHookInterface):
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    def dependencies(self) -> list[str]:
        return self.config["compiler"] if _is_wanted() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not _is_wanted():
            return
        # Compiled files in the checkout would hide later changes of the sources.
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name)
        shutil.copytree(Path(self.root, "hlo_lsp"), folder / "hlo_lsp")
        paths = [f"hlo_lsp/{name}.py" for name in self.config["modules"]]
        levels = {"MYPYC_OPT_LEVEL": "1", "MYPYC_DEBUG_LEVEL": "0"}  # Higher levels run no faster.
        # The other modules import libraries that the build does not have, which must not stop it.
        command = [sys.executable, "-m", "mypyc", "--follow-imports=silent", *paths]
        if subprocess.run(command, cwd=folder, env=os.environ | levels).returncode:
            self.app.display_warning("hlo-lsp could not be compiled, so it is installed as pure Python.")
            return
        for path in [*folder.glob("*"), *folder.glob("hlo_lsp/**/*")]:
            if path.name.endswith(tuple(EXTENSION_SUFFIXES)):
                build_data["force_include"][str(path)] = path.relative_to(folder).as_posix()
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, *_: object) -> None:
        if self._scratch:
            self._scratch.cleanup()


def _is_wanted() -> bool:
    return not os.environ.get("HLO_LSP_PURE")
