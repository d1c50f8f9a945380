"""Finds, reads and decodes files on disk. Reading may run in a job, and stops when the job does."""

import json
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.refusals import TOO_LONG
from hlo_lsp.syntax.hosts.host import Host
from hlo_lsp.syntax.hosts.languages import scanner_for
from hlo_lsp.syntax.lexis import MAX_CHARACTERS
from hlo_lsp.workspace.regions import has_regions

STDIN = "-"
BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"
GZIP_SUFFIX = ".gz"
_GZIP_START = b"\x1f\x8b"
_CHUNK_BYTES = 256 * 1024  # Also how much of a file is read to tell whether it holds HLO.


class Unfit(Refused):
    """The fault is in what the file holds, so it counts as an error with a diagnostic's code."""

    status = 1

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
    try:
        if path != STDIN and os.path.getsize(path) > MAX_CHARACTERS:
            raise Unfit(path, "too-large", TOO_LONG)
        data, is_compressed = _contents(path, MAX_CHARACTERS + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > MAX_CHARACTERS:
        raise Unfit(path, "too-large", TOO_LONG)
    encoding = json.detect_encoding(data)  # Like JSON, HLO is Unicode text that starts with ASCII.
    try:
        return TextFile(data.decode(encoding, _errors(encoding)), encoding, bytes(data[:1]), is_compressed)
    except UnicodeDecodeError as error:
        message = f"This is a binary file, or damaged {encoding.upper()} ({error.reason}), not HLO text."
        raise Unfit(path, "not-hlo", message) from None


def read_text(path: str) -> str:
    return read(path).text


def unreadable(path: str, error: OSError) -> Refused:
    return Refused(f"cannot read {path}: {error.strerror or error}")


def version(path: str) -> tuple[int, int] | None:
    """It changes when the file is written. None unless it is a regular file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if stat.S_ISREG(status.st_mode) else None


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
                checkpoint()
        except (OSError, EOFError, zlib.error) as error:
            if is_compressed and not getattr(error, "errno", None):
                raise OSError(f"its gzip data is damaged or cut short ({error})") from None
            raise
    return data, is_compressed


def hlo_files(folder: str, embedded: bool = False) -> Iterator[str]:
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (
            path
            for path in paths
            if os.path.isfile(path) and (holds_hlo(path) or (embedded and _quotes_hlo(path)))
        )
    yield from (error.filename for error in errors)  # Reading it will say what is wrong.


def _quotes_hlo(path: str) -> bool:
    """Whether it is a source file with a module in one of its strings."""
    scanner = scanner_for(os.path.basename(path))
    try:
        return bool(scanner and Host(read_text(path), scanner).regions)
    except Refused:
        return True  # Reading it again will say what is wrong.


def head(path: str) -> str:
    """The start of a file's text. Empty if it cannot be read."""
    try:
        data, _ = _contents(path, _CHUNK_BYTES)
    except OSError:
        return ""
    return data.decode(json.detect_encoding(data), "replace")


def holds_hlo(path: str) -> bool:
    name = path.removesuffix(GZIP_SUFFIX)
    try:
        head, _ = _contents(path, _CHUNK_BYTES)
    except OSError:
        return name.endswith((".hlo", ".txt"))
    return has_regions(name, head.decode(json.detect_encoding(head), "replace"))
