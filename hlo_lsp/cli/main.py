"""`hlo-lsp`: the server, or one of the subcommands."""

import argparse
import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper

from hlo_lsp import __version__
from hlo_lsp.cli.output import complain
from hlo_lsp.refusal import Refused

# Each is a module of this package, imported only when it is asked for.
_COMMANDS = {
    "check": "report errors, dead code and hazards",
    "fix": "remove dead code in place",
    "analyze": "list values, buffers and live ranges",
    "memory": "show the peak of memory and what is live at it",
    "extract": "cut out an instruction or computation as a module of its own",
}


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hlo-lsp",
        description="A language server for XLA's HLO text. Without a command, it serves an editor.",
        epilog="Exit status: 0; 1 if there are errors; 2 for a bad call or an unreadable file.",
    )
    parser.add_argument("--version", action="version", version=f"hlo-lsp {__version__}")
    parser.add_argument(
        "--stdio", action="store_true", help="serve over standard input and output (the default)"
    )
    parser.add_argument(
        "--log-file", metavar="FILE", help="write the server's log here, not to standard error"
    )
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)  # Some editors add it.
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if name == chosen:
            import_module(f"hlo_lsp.cli.{name}").configure(subparser)
    return parser


def _run(words: list[str]) -> int:
    arguments = _parser(next((word for word in words if word in _COMMANDS), None)).parse_args(words)
    if arguments.command is None:
        from hlo_lsp.server.app import serve

        return serve(arguments.log_file)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.disable()  # Collecting while a graph grows doubles the time. `files.read` collects between files.
    status: int = import_module(f"hlo_lsp.cli.{arguments.command}").run(arguments)
    sys.stdout.flush()
    gc.freeze()  # Spares the interpreter a last collection on its way out.
    return status


def main(words: list[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if words is None else words)
    except Refused as refusal:
        complain(str(refusal))
    except BrokenPipeError:  # As in `hlo-lsp check | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        complain("out of memory")
    except Exception as error:
        if os.environ.get("HLO_LSP_TRACEBACK"):
            raise
        complain(f"internal error: {error!r}. Set HLO_LSP_TRACEBACK=1 to see where.")
    return 2
