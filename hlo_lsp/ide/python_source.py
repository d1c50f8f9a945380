"""Where the Python source that a dump names may be on this machine."""

import posixpath
from collections.abc import Mapping, Sequence

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.text import Position, Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.cursor import instruction_at, instruction_meant
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.source_map import StackFrame
from hlo_lsp.workspace.file import Location
from hlo_lsp.workspace.uris import disk_path, file_uri, may_exist

_DRIVE = regex(r"/?[A-Za-z]:/")
_LAST_LINE = 2**31 - 1  # LSP's largest number.


class Sources(NamedTuple):
    """Maps the paths in one dump to URIs."""

    source_map: Mapping[str, str]  # A prefix in the dump, and the local one.
    dump_uri: str = ""
    workspace_uris: Sequence[str] = ()

    def path(self, frame: StackFrame) -> str:
        """The frame's file after the longest prefix that fits is replaced. It may be relative."""
        path = _slashed(frame.file)
        prefixes = [prefix for prefix in self.source_map if _is_under(path, _slashed(prefix))]
        if not prefixes:
            return path
        prefix = max(prefixes, key=len)
        rest = path[len(_slashed(prefix)) :].lstrip("/")
        local = _slashed(self.source_map[prefix])
        return posixpath.join(local, rest) if rest else local

    def candidates(self, frame: StackFrame) -> list[str]:
        """URIs, likeliest first. There are none for code that has no file, such as `<stdin>`."""
        path = self.path(frame)
        if not path or path.startswith("<"):
            return []
        if _is_absolute(path):
            return [file_uri(path)]
        beside = posixpath.dirname(disk_path(self.dump_uri) or "")
        bases = filter(None, [beside, *map(disk_path, self.workspace_uris)])
        return list(dict.fromkeys(file_uri(posixpath.join(base, path)) for base in bases))

    def location(self, frame: StackFrame) -> Location | None:
        """In the first candidate that exists, or else in the first."""
        candidates = self.candidates(frame)
        existing = filter(may_exist, candidates) if len(candidates) > 1 else ()
        start = Position(min(max(frame.line - 1, 0), _LAST_LINE), min(frame.column, _LAST_LINE))
        return Location([*existing, *candidates][0], Range(start, start), []) if candidates else None


def frame_at(document: Document, position: Position) -> StackFrame | None:
    """The Python frame of the instruction at a position, or else that of a neighbour."""
    instruction = instruction_meant(document, position)
    return instruction.computation.module.derived(Attribution).of(instruction).frame if instruction else None


def is_on_metadata(document: Document, position: Position) -> bool:
    instruction = instruction_at(document, position)
    attributes = instruction.parts.attributes if instruction else ()
    return any(
        name.text == "metadata" and name.range.start <= position <= value.range.end
        for name, value in attributes
    )


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _is_under(path: str, prefix: str) -> bool:
    """Whole names only: `/src` is not a prefix of `/srcs/a.py`. An empty prefix fits relative paths."""
    if not prefix:
        return not _is_absolute(path) and not path.startswith("<")
    return path == prefix or path.startswith(prefix.removesuffix("/") + "/")


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or bool(_DRIVE.match(path))
