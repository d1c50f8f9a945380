"""What a request's handler sees: one version of one document."""

import re
from typing import Any
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from hlo_lsp.base.text import Edit, Range
from hlo_lsp.ide.settings import Settings
from hlo_lsp.server.positions import Json, Positions
from hlo_lsp.verify.checked import Checked


def uri_path(uri: str) -> str:
    """What follows the scheme, less any query and fragment, as in `git:/a.hlo?ref=HEAD`."""
    return unquote(re.split("[?#]", uri.partition(":")[2])[0])


class Client:
    """What the editor has told us about itself."""

    def __init__(self) -> None:
        self.capabilities = types.ClientCapabilities()
        self.encoding = "utf-16"
        self.settings = Settings()
        self.folders: list[str] = []  # URIs.

    def capability(self, path: str) -> Any:
        """As in `capability("text_document.hover.content_format")`; None if not given."""
        found: Any = self.capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    def supports(self, path: str) -> bool:
        return bool(self.capability(path))


class View(Positions):
    def __init__(self, uri: str, version: int, checked: Checked, client: Client) -> None:
        super().__init__(checked.document.lines, client.encoding)
        self.uri = uri
        self.version = version
        self.checked = checked
        self.document = checked.document
        self.client = client
        self.settings = client.settings

    @property
    def file(self) -> str | None:
        """Its path on disk, if it has one."""
        try:
            return to_fs_path(self.uri)
        except ValueError:
            return None

    def json_location(self, place: Range) -> Json:
        return {"uri": self.uri, "range": self.json_range(place)}

    def workspace_edit(self, edits: list[Edit]) -> Json:
        changes = [{"range": self.json_range(edit.range), "newText": edit.text} for edit in edits]
        if not self.client.supports("workspace.workspace_edit.document_changes"):
            return {"changes": {self.uri: changes}}
        return {
            "documentChanges": [
                {"textDocument": {"uri": self.uri, "version": self.version}, "edits": changes}
            ]
        }
