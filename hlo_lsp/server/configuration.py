"""Gets the user's settings, at the start and whenever they change."""

from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.ide.settings_json import SECTION, parse
from hlo_lsp.server.server import Server


def adopt(server: Server, data: Any) -> None:
    """`data` is the section, or an object that holds it."""
    if isinstance(data, dict):
        data = data.get(SECTION, data)
    if data is None:
        return
    try:
        settings = parse(data)
    except ValueError as error:
        server.tell(f"hlo-lsp keeps its earlier settings, as the new ones are not valid: {error}")
        return
    if settings == server.client.settings:
        return
    server.client.settings = settings
    for document in server.documents.values():
        document.edit(document.version, [])
    if server.documents and server.client.supports("workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    if server.documents and server.client.supports("workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)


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
