"""Gets the user's settings, at the start and whenever they change."""

import asyncio
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.base.refusal import Refused
from hlo_lsp.ide.settings import Settings
from hlo_lsp.ide.settings_file import project_of
from hlo_lsp.ide.settings_table import IN_EDITOR, SECTION, with_table
from hlo_lsp.server.server import Server

_WATCH_SECONDS = 1.0


def adopt(server: Server, data: Any) -> None:
    """`data` is the section, or an object that holds it."""
    if isinstance(data, dict):
        data = data.get(SECTION, data)
    if data is None:
        return
    try:
        settings = with_table(Settings(), data, IN_EDITOR)
    except ValueError as error:
        server.tell(f"hlo-lsp keeps its earlier settings, as the new ones are not valid: {error}")
        return
    if settings == server.client.settings:
        return
    server.client.settings = settings
    for document in server.documents.values():
        document.edit(document.version, [])
    refresh(server)


def refresh(server: Server) -> None:
    """Has the editor ask for its hints and lenses again."""
    if server.documents and server.client.supports("workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    if server.documents and server.client.supports("workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)


class ProjectFiles:
    """Keeps each open file's project settings current.

    It polls, since not every editor watches files, and none does so above its workspace.
    """

    def __init__(self, server: Server) -> None:
        self._server = server
        self._faults: dict[str, str] = {}  # What was last wrong with each file's settings.

    def load(self, path: str | None) -> bool:
        """Returns whether they changed."""
        projects = self._server.client.projects
        try:
            project = project_of(path) if path else None
        except Refused as refusal:
            if str(refusal) not in self._faults.values():
                self._server.tell(f"hlo-lsp keeps its earlier settings, as these are not valid: {refusal}")
            self._faults[path or ""] = str(refusal)
            return False
        self._faults.pop(path or "", None)
        earlier, projects[path or ""] = projects.get(path or ""), project
        return project != earlier

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            documents = self._server.documents.values()
            self._faults = {
                each.path: self._faults[each.path] for each in documents if each.path in self._faults
            }
            if changed := [document for document in documents if self.load(document.path)]:
                for document in changed:
                    document.edit(document.version, [])
                refresh(self._server)


def subscribe(server: Server) -> None:
    """Some clients tell of changed settings only if they are asked to."""
    if server.client.supports("workspace.did_change_configuration.dynamic_registration"):
        method = types.WORKSPACE_DID_CHANGE_CONFIGURATION
        wanted = types.Registration(method, method, {"section": SECTION})
        server.client_register_capability(types.RegistrationParams([wanted]))


async def pull(server: Server) -> None:
    if server.client.supports("workspace.configuration"):
        with suppress(JsonRpcException):
            wanted = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
            sections: Any = await server.workspace_configuration_async(wanted)
            adopt(server, sections[0] if isinstance(sections, list) and sections else None)
