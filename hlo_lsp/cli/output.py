"""Writing to a terminal."""

import os
import re
import sys

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, of the same length, that cannot drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def complain(message: str) -> None:
    print(f"hlo-lsp: {printable(message)}", file=sys.stderr)


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
