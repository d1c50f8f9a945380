"""Makes the wheel quicker than the sources, in three ways.

mypyc compiles the modules that a dump spends its time in, which then take a third less. The bytecode of all
others goes into one file, and the regular expressions into another; see `hlo_lsp/cli/bytecode.py` and
`hlo_lsp/base/patterns.py`.

The sources are in the wheel either way. It stays pure Python in an editable install, with HLO_LSP_PURE=1,
and where the modules cannot be compiled.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The build lacks the libraries that some layers import, and their patterns are few.
_PACK_PATTERNS = """
import contextlib, importlib, os, pkgutil, sys
sys.path.insert(0, os.getcwd())
from hlo_lsp.base import patterns
for module in pkgutil.walk_packages(["hlo_lsp"], "hlo_lsp."):
    if not module.name.startswith(("hlo_lsp.__main__", "hlo_lsp.backend", "hlo_lsp.server")):
        with contextlib.suppress(ImportError):
            importlib.import_module(module.name)
patterns.pack()
"""


class Compiler(BuildHookInterface):
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    def dependencies(self) -> list[str]:
        return self.config["compiler"] if _is_wanted() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        # Compiled files in the checkout would hide later changes of the sources.
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name)
        for name in ("hlo_lsp", "grammar"):
            shutil.copytree(Path(self.root, name), folder / name)
        subprocess.run([sys.executable, "-B", "-c", _PACK_PATTERNS], cwd=folder, check=True)
        # It names the Python API, for which mypy would read every layer.
        (folder / "hlo_lsp/__init__.py").write_text("")
        paths = [f"hlo_lsp/{name}.py" for name in self.config["modules"]] if _is_wanted() else []
        if paths and subprocess.run([sys.executable, __file__, *paths], cwd=folder).returncode:
            self.app.display_warning("hlo-lsp could not be compiled, so it is installed as pure Python.")
            paths = []
        if paths:
            build_data.update(pure_python=False, infer_tag=True)
        files = [*folder.glob("*"), *folder.glob("hlo_lsp/**/*")] if paths else []
        made = [path for path in files if path.name.endswith(tuple(EXTENSION_SUFFIXES))]
        made += folder.glob("hlo_lsp/base/patterns.*.bin")
        for path in [*made, _pack_bytecode(Path(self.root), folder, paths)]:
            build_data["force_include"][str(path)] = path.relative_to(folder).as_posix()

    def finalize(self, *_: object) -> None:
        if self._scratch:
            self._scratch.cleanup()


def _is_wanted() -> bool:
    return not os.environ.get("HLO_LSP_PURE")


def _pack_bytecode(root: Path, folder: Path, compiled: list[str]) -> Path:
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.glob("hlo_lsp/**/*.py"))
    pack = runpy.run_path(str(folder / "hlo_lsp/cli/bytecode.py"))["pack"]
    return Path(pack({path: (root / path).read_bytes() for path in paths if path not in compiled}))


def _with_final_constants(source: str) -> str:
    """mypyc looks a constant up by its name at each use, unless it is `Final`. No line moves."""
    source = re.sub(r"(?m)^(_?[A-Z][A-Z_0-9]+): (.+?) = ", r"\1: Final[\2] = ", source)
    source = re.sub(r"(?m)^(_?[A-Z][A-Z_0-9]+) = ", r"\1: Final = ", source)
    return re.sub(r"(?m)^(?=from \S+ import )", "from typing import Final; ", source, count=1)


def _compile(paths: list[str]) -> None:
    """In the current folder, on every core."""
    from mypyc.build import mypycify
    from setuptools import setup
    from setuptools.command.build_ext import build_ext

    class SideBySide(build_ext):
        def build_extensions(self) -> None:
            compile_in_turn = self.compiler.compile

            def compile_all(sources: list[str], **options: Any) -> list[str]:
                return list(pool.map(lambda source: compile_in_turn([source], **options)[0], sources))

            self.compiler.compile = compile_all
            super().build_extensions()

    for path in map(Path, paths):
        path.write_text(_with_final_constants(path.read_text("utf-8")), "utf-8")
    # The other modules import libraries that the build does not have, which must not stop it.
    arguments = ["--follow-imports=silent", *paths]
    # The code mostly calls Python's own, so level 1 would gain 2% and take a quarter longer to build.
    level = "1" if sys.platform == "win32" else "g"
    extensions = mypycify(arguments, opt_level=level, debug_level="0", multi_file=True)
    cores, library = os.cpu_count() or 1, extensions[0]
    # Each file of C reads the same long headers, so they are joined into one for each core.
    joined = sorted((path for path in library.sources if "__native_hlo_lsp" in path), key=os.path.getsize)
    parts = [Path("build", f"part{number}.c") for number in range(min(cores, len(joined)))]
    for number, part in enumerate(parts):
        part.write_text("".join(f'#include "{Path(path).name}"\n' for path in joined[number::cores]))
    library.sources = [*map(str, parts), *(path for path in library.sources if path not in joined)]
    with ThreadPoolExecutor(cores) as pool:
        words = ["--quiet", "build_ext", "--inplace", "--parallel", "2"]
        setup(packages=[], ext_modules=extensions, cmdclass={"build_ext": SideBySide}, script_args=words)


if __name__ == "__main__":
    _compile(sys.argv[1:])
