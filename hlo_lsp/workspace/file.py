"""A file of HLO as a feature gets it, from an editor or from disk."""

import os
from collections.abc import Callable
from typing import NamedTuple

from hlo_lsp.base.text import Range
from hlo_lsp.ir.document import Document
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import DumpName, dump_name
from hlo_lsp.workspace.uris import file_uri, uri_path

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

    @classmethod
    def parse(cls, uri: str, path: str | None, text: str, reader: Reader = disk.read_text) -> "File":
        """Every shell turns text into a file here, so only this decides how a file's name affects it."""
        return cls(uri, path, Checked(text, is_dump=dump_name(uri_path(uri)) is not None), reader)

    @classmethod
    def load(cls, path: str, reader: Reader = disk.read_text) -> "File":
        """Raises `Refused` if it cannot be read."""
        text = reader(path)
        if path == disk.STDIN:
            return cls.parse("stdin:", None, text, reader)
        return cls.parse(file_uri(os.path.abspath(path).replace(os.sep, "/")), path, text, reader)

    def other(self, path: str) -> "File":
        """Another file. It is parsed for the caller alone, so no edit changes it."""
        return File.load(path, self.reader)

    @property
    def document(self) -> Document:
        return self.checked.document

    @property
    def name(self) -> str:
        """The last part of its path. It is empty for standard input."""
        return uri_path(self.uri).rpartition("/")[2]

    @property
    def dump(self) -> DumpName | None:
        return dump_name(self.name)

    def location(self, place: Range) -> Location:
        return Location(self.uri, place, self.document.lines)
