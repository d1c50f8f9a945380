"""A language server, command line and library for XLA's HLO text. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["HloError", "Module", "diff", "load"]

if TYPE_CHECKING:
    from hlo_lsp.api import HloError, Module, diff, load
else:

    def __getattr__(name):
        """Imports the library on first use, so that the server and the commands do not pay for it."""
        if name not in __all__:
            raise AttributeError(f"module 'hlo_lsp' has no attribute '{name}'")
        return getattr(import_module("hlo_lsp.api"), name)

    def __dir__():
        return [*__all__, "__version__"]
