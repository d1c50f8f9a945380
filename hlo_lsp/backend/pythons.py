"""Which Python the child runs in. Only the user names one: never a file of the project."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

VARIABLE = "HLO_LSP_PYTHON"  # `--python` sets it too, so that worker processes get it.


class PythonChoice(NamedTuple):
    candidates: Sequence[str]  # The first that has jaxlib is used.
    setting: str  # How the user names another.


def from_environment() -> PythonChoice:
    """The one that is named. Otherwise our own, and then that of an environment that the user activated."""
    setting = f"--python or {VARIABLE}"
    if named := os.environ.get(VARIABLE):
        return PythonChoice([os.path.expanduser(named)], setting)
    homes = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    inside = ("Scripts/python.exe", "python.exe") if os.name == "nt" else ("bin/python",)
    return PythonChoice(
        [sys.executable, *(os.path.join(home, path) for home in homes for path in inside)], setting
    )


# The server puts a function here that asks the editor.
chosen: Callable[[], PythonChoice] = from_environment
