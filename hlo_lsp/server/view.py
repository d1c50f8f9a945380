"""What a request's handler sees: one version of one document."""

from typing import Any

from lsprotocol import types

from hlo_lsp.base.text import Edit, Range
from hlo_lsp.ide.settings import Settings
from hlo_lsp.server.positions import Json, Positions
from hlo_lsp.workspace.file import File, Location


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
    def __init__(self, file: File, version: int, client: Client) -> None:
        super().__init__(file.document.lines, client.encoding)
        self.file = file
        self.uri, self.checked, self.document = file.uri, file.checked, file.document
        self.version = version
        self.client = client
        self.settings = client.settings

    def json_location(self, place: Location | Range) -> Json:
        """A bare range is in this file."""
        if isinstance(place, Range):
            return {"uri": self.uri, "range": self.json_range(place)}
        return {
            "uri": place.uri,
            "range": Positions(place.lines, self.client.encoding).json_range(place.range),
        }

    def workspace_edit(self, edits: list[Edit]) -> Json:
        changes = [{"range": self.json_range(edit.range), "newText": edit.text} for edit in edits]
        if not self.client.supports("workspace.workspace_edit.document_changes"):
            return {"changes": {self.uri: changes}}
        return {
            "documentChanges": [
                {"textDocument": {"uri": self.uri, "version": self.version}, "edits": changes}
            ]
        }
