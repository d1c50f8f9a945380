"""A page that holds all that it needs.

A page has one or more *sheets*, each about one thing, such as a program. A sheet's data comes in named
*parts*, which the script finds in `parts`. Users' text reaches a page only in those, the script only ever
writes it as text, and it may load nothing.
"""

import os
import zlib
from binascii import b2a_base64
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256

from hlo_lsp.base.records import Record, to_json
from hlo_lsp.base.wording import shortened

_ASSETS = os.path.join(os.path.dirname(__file__), "assets")
_LONGEST_TITLE = 200


class Sheet(Record):
    title: str
    subtitle: str
    tabs: tuple[str, ...]
    parts: dict[str, str]  # Each is `packed`.
    opens: dict[str, str]  # The place that is shown where the address names none.


def sheet(
    title: str,
    subtitle: str,
    tabs: Sequence[str],
    parts: Mapping[str, object],
    opens: Mapping[str, str] | None = None,
) -> Sheet:
    own = {name: packed(part) for name, part in parts.items()}
    return Sheet(shortened(title, _LONGEST_TITLE), subtitle, tuple(tabs), own, dict(opens or {}))


def packed(part: object) -> str:
    """The quickest level already makes a model's text ten times smaller. Bytes go as they are."""
    data = part if isinstance(part, bytes) else to_json(part, compact=True).encode()
    return _base64(zlib.compress(data, 1))


def document(sheets: Iterable[Sheet]) -> str:
    """It opens on the first sheet."""
    data = to_json(list(sheets), compact=True).replace("<", "\\u003c")
    return _text("page.html").format_map({**_code(), "data": data})


@cache
def _code() -> dict[str, str]:
    """Each view's script is a block of its own, which sees the libraries and the shell."""
    views = [f"views/{name}" for name in _names("views") if not name.startswith(".")]
    style = "".join(_joined(folder, ".css") for folder in ("shell", *views))
    blocks = "".join(f"{{\n{_joined(folder, '.js')}}}\n" for folder in views)
    script = f'"use strict";\n{_joined("vendor", ".js")}{_joined("shell", ".js")}{blocks}start();\n'
    return {"style": style, "script": script, "style_hash": _hash(style), "script_hash": _hash(script)}


def _joined(folder: str, ending: str) -> str:
    return "".join(_text(f"{folder}/{name}") for name in _names(folder) if name.endswith(ending))


def _names(folder: str) -> list[str]:
    return sorted(os.listdir(os.path.join(_ASSETS, folder)))


def _text(path: str) -> str:
    with open(os.path.join(_ASSETS, path), encoding="utf-8") as file:
        return file.read()


def _hash(text: str) -> str:
    return _base64(sha256(text.encode()).digest())


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()
