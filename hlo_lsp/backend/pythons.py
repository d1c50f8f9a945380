"""Which Python the child runs in. Only the user names one: never a file of the project."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

VARIABLE = "HLO_LSP_PYTHON"  # `--python` sets it too, so that worker processes get it.


class Choice(NamedTuple):
    candidates: Sequence[str]  # The first that has jaxlib is used.
    setting: str  # How the user names another.


def from_environment() -> Choice:
    return Choice([os.path.expanduser(os.environ.get(VARIABLE) or sys.executable)], f"--python or {VARIABLE}")


# The server puts a function here that asks the editor.
chosen: Callable[[], Choice] = from_environment
