"""Files that hold a whole dump folder: a profile, and XLA's dump to standard output.

Each is read as the folder that it stands for. The path `run.log/module_0003.jit_f.before_optimizations.txt`
leads into one, so whatever finds a dump's stages and reports by their names works there too.
"""

import re

from hlo_lsp.syntax.wrappers import stripped
from hlo_lsp.workspace.forms import Form, binary_form

_BEGIN = b"*** Begin "
_MARKER = rb"\*\*\* (Begin|End) ([^/\\\r\n]*module_[0-9]{4}[^/\\\r\n]*) \*\*\*\r?\n?"
_LONGEST_NAME = 150


def is_profile(start: bytes | bytearray) -> bool:
    binary = binary_form(start)
    return bool(binary and binary.form is Form.PROFILE)


def is_bundle(start: bytes | bytearray) -> bool:
    return is_profile(start) or (_BEGIN in start and bool(re.search(_MARKER, start)))


def members(data: bytes) -> dict[str, bytes]:
    """What each file of the folder would hold, by its name. Raises `Refused` for a damaged profile."""
    return _of_profile(data) if is_profile(data) else _of_log(data)


def _of_profile(data: bytes) -> dict[str, bytes]:
    from hlo_lsp.workspace.profiles import Profile

    found = {}
    for module in Profile(data).modules():
        name = re.sub(r"[^\w-]", "_", module.name)[:_LONGEST_NAME]
        found[f"module_{module.program_id:04}.{name}.after_optimizations.hlo.pb"] = module.hlo_proto
    return found


def _of_log(data: bytes) -> dict[str, bytes]:
    """A file ends at the next marker of either kind, or where the log was cut off."""
    found = {}
    markers = list(re.finditer(_MARKER, data))
    for marker, end in zip(markers, [*(each.start() for each in markers[1:]), len(data)], strict=False):
        if marker[1] == b"Begin":
            text = data[marker.end() : end]
            if data[marker.start() - 1 : marker.start()] not in (b"", b"\n"):  # Each line has a prefix.
                lines = text.decode(errors="surrogateescape").splitlines(keepends=True)
                text = "".join(map(stripped, lines)).encode(errors="surrogateescape")
            found[marker[2].decode(errors="replace")] = text
    return found
