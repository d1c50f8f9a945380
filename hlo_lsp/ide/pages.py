"""Pages whose files are named from this folder."""

from collections.abc import Sequence

from hlo_lsp.base.records import Record
from hlo_lsp.reports.render import page


def self_contained(title: str, body: str, styles: Sequence[str], scripts: object, data: Record) -> str:
    named = [f"ide/{name}" for name in scripts]  # type: ignore[attr-defined]
    return page.self_contained(title, f"ide/{body}", [f"ide/{name}" for name in styles[1:]], named, data)
