"""A wheel has the bytecode of all our modules in one file, and the command imports them from there.

A command needs about 200 modules, and finding and opening each one's files takes a fifth of its start-up.
In a checkout, on another version of Python and on Windows, they are imported as usual.
"""

import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType

_HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_FILE = os.path.join(_HOME, "hlo_lsp", f"bytecode.{sys.implementation.cache_tag}.bin")
_Index = dict[str, tuple[str, int, int]]  # Each module's path from `_HOME`, and its code's offset and length.


def pack(sources: dict[str, bytes]) -> str:
    """Writes the file, which is the length of an index, the index and the code. Returns its path."""
    import __future__

    flags = __future__.annotations.compiler_flag  # Working out each annotation would only take time.
    index: _Index = {}
    packed = bytearray()
    for path, source in sources.items():
        code = marshal.dumps(compile(source, path, "exec", flags, dont_inherit=True, optimize=0))
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        index[name] = path, len(packed), len(code)
        packed += code
    listed = marshal.dumps(index)
    with open(_FILE, "wb") as file:
        file.write(len(listed).to_bytes(4) + listed + packed)
    return _FILE


class _PackedLoader(SourceFileLoader):
    code: bytes

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(vars(self).pop("code"))
        return code


class _PackedFinder:
    def __init__(self) -> None:
        self._file = os.open(_FILE, os.O_RDONLY)  # Kept open, it outlasts an upgrade under a running server.
        self._start = 4 + int.from_bytes(os.read(self._file, 4))
        self._index: _Index = marshal.loads(os.read(self._file, self._start - 4))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._index:
            return None
        source, offset, length = self._index[name]
        loader = _PackedLoader(name, f"{_HOME}/{source}")
        loader.code = os.pread(self._file, length, self._start + offset)
        spec = ModuleSpec(name, loader, origin=loader.path)
        spec.has_location = True
        if source.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(loader.path)]
        return spec


def import_from_one_file() -> None:
    if hasattr(os, "pread") and os.path.isfile(_FILE):
        sys.meta_path.insert(0, _PackedFinder())
