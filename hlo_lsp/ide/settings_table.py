"""Checks a table of settings and applies it. The editor's and a settings file's both go through here.

Each mistake is a `ValueError` that names the key as the user wrote it.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.records import Record, declared_values, replace
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import camel_case
from hlo_lsp.ide.settings import HEAD, OFF, Settings
from hlo_lsp.ir.opcodes import JAX_VERSION
from hlo_lsp.ir.suggest import closest

T = TypeVar("T", bound=Record)
SECTION = "hlo-lsp"
_VERSION = regex(rf"{HEAD}|[0-9]{{1,4}}\.[0-9]{{1,4}}\.[0-9]{{1,4}}")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


class Dialect(NamedTuple):
    spell: Callable[[str], str]  # The key for a field of `Settings`.
    other_keys: tuple[str, ...] | None  # Those that something else reads; None if there may be any.


IN_FILE = Dialect(lambda name: name.replace("_", "-"), ("version", "exclude"))
IN_EDITOR = Dialect(camel_case, None)  # An editor keeps its own settings in the same section.


def with_table(settings: Settings, table: object, dialect: Dialect) -> Settings:
    """`settings`, but for the keys that the table has."""
    settings = _overlaid(settings, as_table(table, SECTION), dialect, "")
    for code, level in settings.diagnostics.severity.items():
        from hlo_lsp.ide.diagnostics import RULES  # Most commands need none of the rules.

        if code not in RULES:
            raise ValueError(f"no diagnostic has the code '{code}'{_advice(code, list(RULES))}")
        if level not in (*Severity, OFF):
            raise ValueError(f"the severity of '{code}' must be one of {', '.join((OFF, *Severity))}")
    if not _VERSION.fullmatch(settings.diagnostics.xla_version or HEAD):
        key = f"diagnostics.{dialect.spell('xla_version')}"
        raise ValueError(f"'{key}' must be '{HEAD}' or a release of JAX, such as '{JAX_VERSION}'")
    return settings


def as_table(value: object, name: str) -> dict[str, Any]:
    if value == []:  # Lua writes an empty table as a list.
        return {}
    if not isinstance(value, dict):
        raise ValueError(f"'{name}' must be a table")
    return value


def _overlaid(settings: T, table: dict[str, Any], dialect: Dialect, prefix: str) -> T:
    names = {dialect.spell(name): name for name in declared_values(settings)}
    changes = {}
    for key, value in table.items():
        if key in names and value is not None:
            changes[names[key]] = _checked(getattr(settings, names[key]), value, dialect, prefix + key)
        elif dialect.other_keys is not None:
            keys = list(names) if prefix else [*names, *dialect.other_keys]
            if key not in keys:
                raise ValueError(f"there is no setting '{prefix}{key}'{_advice(key, keys)}")
    return replace(settings, **changes)


def _checked(old: object, new: object, dialect: Dialect, key: str) -> object:
    """The new value must be of the old one's kind. A table is merged into the old one."""
    if isinstance(old, Record):
        return _overlaid(old, as_table(new, key), dialect, f"{key}.")
    if isinstance(old, dict):
        table = as_table(new, key)
        if not all(isinstance(each, str) for each in table.values()):
            raise ValueError(f"the values in '{key}' must be strings")
        return old | table
    if type(new) is not type(old):
        raise ValueError(f"'{key}' must be {_KINDS[type(old)]}")
    return new


def _advice(word: str, choices: list[str]) -> str:
    meant = closest(word, choices)
    return f"; did you mean '{meant}'?" if meant else f"; there are {', '.join(choices)}"
