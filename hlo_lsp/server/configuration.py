"""Reads the user's settings, at the start and whenever they change."""

import re
from contextlib import suppress
from typing import Any

from cattrs import BaseValidationError, Converter, transform_error
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.base.diagnostic import SEVERITIES, Severity
from hlo_lsp.ide.settings import OFF, Settings
from hlo_lsp.server.server import Server

SECTION = "hlo-lsp"
_CAPITAL = re.compile("[A-Z]")
_FREE_KEYS = ("severity", "sourceMap")  # Their keys are the user's own.


def _exactly(value: object, kind: type) -> object:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


_converter = Converter()
_converter.register_structure_hook(bool, _exactly)
_converter.register_structure_hook(str, _exactly)


def _in_snake_case(data: object, depth: int = 0) -> object:
    if data == []:  # Lua writes an empty table as a list.
        return {}
    if not isinstance(data, dict) or depth > 2:
        return data
    return {
        _CAPITAL.sub(lambda match: "_" + match[0].lower(), key): (
            value or {} if key in _FREE_KEYS else _in_snake_case(value, depth + 1)
        )
        for key, value in data.items()
        if value is not None
    }


def parse(data: object) -> Settings:
    """Raises `ValueError`, saying what is wrong."""
    try:
        settings = _converter.structure(_in_snake_case(data), Settings)
    except BaseValidationError as error:
        raise ValueError("; ".join(transform_error(error, SECTION))) from None
    except (TypeError, AttributeError):
        raise ValueError("they must be an object") from None
    for code, level in settings.diagnostics.severity.items():
        if code not in SEVERITIES:
            raise ValueError(f"no diagnostic has the code '{code}'")
        if level not in (*Severity, OFF):
            raise ValueError(f"the severity of '{code}' must be one of {', '.join((OFF, *Severity))}")
    return settings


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
