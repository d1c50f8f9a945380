"""A file of HLO as a feature gets it, from an editor or from disk."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.syntax.hosts.languages import scanner_for
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import DumpName, dump_name
from hlo_lsp.workspace.texts import PrintedText, read_hlo
from hlo_lsp.workspace.uris import PRINTED_SCHEME, file_uri, uri_path

if TYPE_CHECKING:
    from hlo_lsp.syntax.hosts.host import Host, RealEdits

# Gives the text at a path, or raises `Refused`. The server's gives the editor's text of an open file.
Reader = Callable[[str], str]


class Location(NamedTuple):
    uri: str
    range: Range
    lines: list[str]  # The file's, since an editor's columns depend on them. May be left empty.


class File(NamedTuple):
    uri: str  # Its identity.
    path: str | None  # None if it is not on disk, as with standard input or a new buffer.
    checked: Checked
    reader: Reader
    proto: bytes = b""  # See `PrintedText.proto`.

    @classmethod
    def parse(
        cls,
        uri: str,
        path: str | None,
        text: str,
        reader: Reader = read_hlo,
        language: str = "",
        like: Document | None = None,
    ) -> "File":
        """Every shell turns text into a file here, so only this decides how a file's name affects it."""
        name = uri_path(uri).rpartition("/")[2]
        if isinstance(text, PrintedText) or uri.startswith(PRINTED_SCHEME):
            checked = Checked(text, is_dump=True, like=like)
            for module in checked.document.modules:
                module.lacks_config = True
            return cls(uri, path, checked, reader, getattr(text, "proto", b""))
        is_cell = uri.startswith("vscode-notebook-cell:") or (name.endswith(".ipynb") and "#" in uri)
        if not (scanner := scanner_for(name, language, is_cell)):
            return cls(uri, path, Checked(text, is_dump=dump_name(name) is not None, like=like), reader)
        from hlo_lsp.syntax.hosts.host import Host

        host = Host(text, scanner)
        checked = Checked("".join(host.masked))
        checked.document.host = host
        return cls(uri, path, checked, reader)

    @classmethod
    def load(cls, path: str, reader: Reader = read_hlo, like: Document | None = None) -> "File":
        """Raises `Refused` if it cannot be read. `like` is as for `Document`."""
        text = reader(path)
        if path == disk.STDIN:
            return cls.parse("stdin:", None, text, reader, like=like)
        return cls.parse(file_uri(os.path.abspath(path).replace(os.sep, "/")), path, text, reader, like=like)

    def other(self, path: str) -> "File":
        """Another file. It is parsed for the caller alone, so no edit changes it."""
        return File.load(path, self.reader)

    @property
    def document(self) -> Document:
        return self.checked.document

    @property
    def host(self) -> "Host | None":
        """For a source file. Its document has only the HLO of its strings, and must never be saved."""
        return self.document.host

    @property
    def lines(self) -> list[str]:
        """As the file really has them."""
        return self.host.lines if self.host else self.document.lines

    def apply_in_turn(self, edits: Iterable[Edit]) -> None:
        """Follows an editor's edits of the real text."""
        self.checked.apply_in_turn(self.host.apply(edits) if self.host else edits)

    def hold(self, text: str) -> None:
        """Keep `text` in an empty file without reading its HLO. The next edit reads it afresh."""
        if self.host:
            list(self.host.apply([Edit(Range(Position(0, 0), Position(0, 0)), text)]))
        self.document.hold("".join(self.host.masked) if self.host else text)

    def real_edits(self, edits: list[Edit]) -> "RealEdits":
        """A rewrite's edits, for the real text. Raises `Refused` if one would leave its string."""
        from hlo_lsp.syntax.hosts.host import RealEdits

        return self.host.confined(edits) if self.host else RealEdits(edits)

    @property
    def name(self) -> str:
        """The last part of its path. It is empty for standard input."""
        return uri_path(self.uri).rpartition("/")[2]

    @property
    def dump(self) -> DumpName | None:
        return dump_name(self.name)

    def location(self, place: Range) -> Location:
        return Location(self.uri, place, self.lines)
