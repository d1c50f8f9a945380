"""Reads the fields of a command's argument."""

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.server.positions import Json


def whole_number(argument: Json, key: str, default: int) -> int:
    given = argument.get(key)
    if given is None:
        return default
    if type(given) is not int or given < 0:
        raise JsonRpcInvalidParams(f"`{key}` must be a whole number from 0 up")
    return given
