"""Finds, reads and decodes the files that a command is given."""

import codecs
import gc
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from hlo_lsp.cli.output import complain
from hlo_lsp.refusal import Refused
from hlo_lsp.syntax.foreign import foreign_kind, starts_module
from hlo_lsp.syntax.lexis import MAX_CHARACTERS
from hlo_lsp.syntax.text import split_lines
from hlo_lsp.syntax.wrappers import unwrapped

STDIN = "-"
_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_SNIFFED_BYTES = 256 * 1024
_COLLECT_AFTER = 200_000  # Allocated objects.


class TooLarge(Refused):
    """The file is past the size limit, and was not read."""


@dataclass(frozen=True)
class TextFile:
    path: str
    text: str
    encoding: str
    mark: bytes  # Its byte-order mark, which `text` lacks.

    def encode(self, text: str) -> bytes:
        """In this file's own form. Bytes that were not valid text come back as they were."""
        return self.mark + text.encode(self.encoding, _errors(self.encoding))


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _decode(path: str, data: bytes) -> TextFile:
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and len(data) >= 8:  # UTF-16 without a mark starts with ASCII and zeros by turns.
        for zeros, letters, name in (
            (data[1:8:2], data[0:8:2], "utf-16-le"),
            (data[0:8:2], data[1:8:2], "utf-16-be"),
        ):
            if not any(zeros) and all(letters):
                encoding = name
    try:
        return TextFile(path, data[len(mark) :].decode(encoding, _errors(encoding)), encoding, mark)
    except UnicodeDecodeError:  # UTF-16 with half a character at its end.
        return TextFile(path, data[len(mark) : -1].decode(encoding, _errors(encoding)), encoding, mark)


def read(path: str) -> TextFile:
    """Raises `Refused`, with one line that says why."""
    if gc.get_count()[0] > _COLLECT_AFTER:  # The last file's graph is garbage by now.
        gc.collect()
    try:
        if path == STDIN:
            data = sys.stdin.buffer.read(MAX_CHARACTERS + 1)
        elif os.path.isfile(path):
            if os.path.getsize(path) > MAX_CHARACTERS:
                raise _too_large(path)
            with open(path, "rb") as file:
                data = file.read()
        else:
            with open(path, "rb") as file:
                data = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror or error}") from None
    if len(data) > MAX_CHARACTERS:
        raise _too_large(path)
    return _decode(path, data)


def _too_large(path: str) -> TooLarge:
    return TooLarge(f"{path} is over {MAX_CHARACTERS >> 20} MB, which is the limit")


def expand(paths: list[str]) -> list[str]:
    """The paths, with each folder replaced by the HLO files in it."""
    found = []
    for path in paths:
        if path != STDIN and os.path.isdir(path):
            inside = list(_hlo_files(path))
            if not inside:
                complain(f"no HLO text in {path}")
            found += inside
        else:
            found.append(path)
    return list(dict.fromkeys(found))


def _hlo_files(folder: str) -> Iterator[str]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if os.path.isfile(path) and _holds_hlo(path))
    yield from (error.filename for error in unreadable)  # Reading it will say what is wrong.


def _holds_hlo(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            lines = [unwrapped(line) for line in split_lines(_decode(path, file.read(_SNIFFED_BYTES)).text)]
    except OSError:
        return path.endswith((".hlo", ".txt"))
    if foreign_kind(lines):
        return False
    if path.endswith(".hlo"):
        return True
    content = (line for line in lines if line.strip() and not line.lstrip().startswith("//"))
    # Source code and manuals quote modules too, so elsewhere the module must come first.
    return (
        any(map(starts_module, content))
        if path.endswith((".txt", ".log"))
        else starts_module(next(content, ""))
    )
