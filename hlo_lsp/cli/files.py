"""Finds, reads and decodes the files that a command is given."""

import gc
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import split_lines
from hlo_lsp.cli.output import complain
from hlo_lsp.ir.refusals import TOO_LONG
from hlo_lsp.syntax.foreign import foreign_kind, starts_module
from hlo_lsp.syntax.lexis import MAX_CHARACTERS
from hlo_lsp.syntax.wrappers import unwrapped

STDIN = "-"
BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"
GZIP_SUFFIX = ".gz"
_GZIP_START = b"\x1f\x8b"
_CHUNK_BYTES = 256 * 1024  # Also how much of a file is read to tell whether it holds HLO.
_COLLECT_AFTER = 200_000  # Allocated objects.


class Unfit(Refused):
    """The fault is in what the file holds, so it counts as an error with a diagnostic's code."""

    def __init__(self, path: str, code: str, message: str) -> None:
        super().__init__(f"{path}: {message}")
        self.code, self.message = code, message


@dataclass(frozen=True)
class TextFile:
    text: str
    encoding: str
    first_byte: bytes  # It shows the byte order, which the names "utf-16" and "utf-32" leave open.
    is_compressed: bool

    def encode(self, text: str) -> bytes:
        """In this file's own form. Bytes that were not valid text come back as they were."""
        encoding = self.encoding
        if encoding in ("utf-16", "utf-32"):
            text, encoding = (
                BYTE_ORDER_MARK + text,
                encoding + ("-le" if self.first_byte == b"\xff" else "-be"),
            )
        data = text.encode(encoding, _errors(encoding))
        if not self.is_compressed:
            return data
        import gzip

        return gzip.compress(data, compresslevel=6, mtime=0)


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"


def read(path: str) -> TextFile:
    """Raises `Refused`, with one line that says why."""
    if gc.get_count()[0] > _COLLECT_AFTER:  # The last file's graph is garbage by now.
        gc.collect()
    try:
        if path != STDIN and os.path.getsize(path) > MAX_CHARACTERS:
            raise Unfit(path, "too-large", TOO_LONG)
        data, is_compressed = _contents(path, MAX_CHARACTERS + 1)
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror or error}") from None
    if len(data) > MAX_CHARACTERS:
        raise Unfit(path, "too-large", TOO_LONG)
    encoding = json.detect_encoding(data)  # Like JSON, HLO is Unicode text that starts with ASCII.
    try:
        return TextFile(data.decode(encoding, _errors(encoding)), encoding, bytes(data[:1]), is_compressed)
    except UnicodeDecodeError as error:
        message = f"This is a binary file, or damaged {encoding.upper()} ({error.reason}), not HLO text."
        raise Unfit(path, "not-hlo", message) from None


def _contents(path: str, enough: int) -> tuple[bytearray, bool]:
    """The bytes, up to the chunk that makes them `enough`, and whether they were compressed."""
    data = bytearray()
    with ExitStack() as opened:
        file = opened.enter_context(open(0 if path == STDIN else path, "rb", closefd=path != STDIN))
        read_bytes: Callable[[int], bytes] = file.read
        if is_compressed := file.peek().startswith(_GZIP_START):
            import gzip

            read_bytes = opened.enter_context(gzip.GzipFile(fileobj=file)).read
        try:
            while len(data) < enough and (chunk := read_bytes(_CHUNK_BYTES)):
                data += chunk
        except (OSError, EOFError, zlib.error) as error:
            if is_compressed and not getattr(error, "errno", None):
                raise OSError(f"its gzip data is damaged or cut short ({error})") from None
            raise
    return data, is_compressed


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
    name = path.removesuffix(GZIP_SUFFIX)
    try:
        head, _ = _contents(path, _CHUNK_BYTES)
    except OSError:
        return name.endswith((".hlo", ".txt"))
    lines = [unwrapped(line) for line in split_lines(head.decode(json.detect_encoding(head), "replace"))]
    if foreign_kind(lines):
        return False
    if name.endswith(".hlo"):
        return True
    content = (line for line in lines if line.strip() and not line.lstrip().startswith("//"))
    # Source code and manuals quote modules too, so elsewhere the module must come first.
    return (
        any(map(starts_module, content))
        if name.endswith((".txt", ".log"))
        else starts_module(next(content, ""))
    )
