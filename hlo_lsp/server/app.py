"""Puts the server together and runs it."""

import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules

from hlo_lsp.base.refusal import Refused
from hlo_lsp.server import collector, features
from hlo_lsp.server.server import Server
from hlo_lsp.verify.checked import Checked

# With Python's 5 ms, each switch between the loop and a busy thread would cost that much.
_SWITCH_SECONDS = 0.0005
_WARM_UP = "ENTRY e { p = f32[2] parameter(0), sharding={devices=[1,2]<=[2] last_tile_dim_replicate} }"


def create() -> Server:
    """Every module in `features/` has a `register` function."""
    server = Server()
    for feature in iter_modules(features.__path__):
        import_module(f"{features.__name__}.{feature.name}").register(server)
    return server


def serve(log_file: str | None) -> int:
    try:
        logging.basicConfig(filename=log_file, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    except OSError as error:
        raise Refused(f"cannot write {log_file}: {error.strerror}") from None
    logging.getLogger("hlo_lsp").setLevel(logging.INFO)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs every refusal with a traceback.
    if sys.stdin.isatty():
        print(
            "hlo-lsp is waiting for an editor on standard input. For its commands, see --help.",
            file=sys.stderr,
        )
    server = create()
    logging.getLogger("hlo_lsp").info(
        "hlo-lsp %s started, on Python %s", server.version, sys.version.split()[0]
    )
    Checked(_WARM_UP)  # Builds the grammars' tables before the first document waits for them.
    collector.tune()
    sys.setswitchinterval(_SWITCH_SECONDS)
    server.start_io()
    logging.shutdown()
    os._exit(0)  # The input has ended. Threads may still be busy with a large document.
