"""Reads settings from JSON data. It is apart from `settings` because cattrs is slow to import."""

import re

from cattrs import BaseValidationError, Converter, transform_error

from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.ide.settings import OFF, Settings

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
        if code not in RULES:
            raise ValueError(f"no diagnostic has the code '{code}'")
        if level not in (*Severity, OFF):
            raise ValueError(f"the severity of '{code}' must be one of {', '.join((OFF, *Severity))}")
    return settings
