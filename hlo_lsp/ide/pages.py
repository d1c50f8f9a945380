"""Builds HTML pages that hold all that they need, and may load nothing else.

A dump's text reaches a page only as JSON, and its script only ever writes that as text.
"""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from hlo_lsp.base.records import Record, to_json


def self_contained(title: str, body: str, styles: Iterable[str], scripts: Iterable[str], data: Record) -> str:
    """The files are named from this folder, as in `graph/assets/graph.css`."""
    style, script = "".join(map(_asset, styles)), "".join(map(_asset, scripts))
    return Template(_asset("assets/page.html")).substitute(
        title=title,
        body=_asset(body),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=to_json(data, compact=True).replace("<", "\\u003c"),
    )


@cache
def _asset(name: str) -> str:
    return files("hlo_lsp.ide").joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
