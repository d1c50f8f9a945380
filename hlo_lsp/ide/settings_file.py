"""A project's settings, from `hlo-lsp.toml` or `pyproject.toml`. docs/settings.md gives the format."""

import os
from dataclasses import fields, is_dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple, TypeVar

from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.ide.settings import OFF, Settings
from hlo_lsp.ir.suggest import closest
from hlo_lsp.workspace import disk

T = TypeVar("T")
VERSION = 1  # The newest that this release reads. Every later release must still read it.
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string", dict: "a table"}


class Project(NamedTuple):
    path: str  # Of the settings file.
    table: dict[str, Any]
    exclude: list[str]

    def over(self, settings: Settings) -> Settings:
        """`settings`, but for the keys that the file has."""
        return _overlaid(settings, self.table, "")

    def excludes(self, path: str) -> bool:
        """A pattern names the file or a folder above it. One without a slash may do so at any depth."""
        parts = PurePath(os.path.relpath(path, os.path.dirname(self.path))).parts
        starts = ["/".join(parts[: end + 1]) for end in range(len(parts))]
        patterns = (pattern.rstrip("/") for pattern in self.exclude)
        return any(
            fnmatchcase(name, pattern.removeprefix("./").lstrip("/"))
            for pattern in patterns
            for name in (starts if "/" in pattern else parts)
        )


def project_of(path: str) -> Project | None:
    """From the nearest folder above the file that has settings. Raises `Refused` if they are wrong."""
    for folder in PurePath(os.path.abspath(path)).parents:
        for name in ("hlo-lsp.toml", "pyproject.toml"):
            candidate = os.path.join(folder, name)
            if (version := disk.version(candidate)) and (project := _read(candidate, version)):
                return project
    return None


@lru_cache(maxsize=64)
def _read(path: str, _version: tuple[int, int]) -> Project | None:
    text, is_shared = disk.read_text(path), path.endswith("pyproject.toml")
    if is_shared and "hlo-lsp" not in text:
        return None
    import tomllib

    try:
        table = tomllib.loads(text)
        if is_shared and (table := _table(table.get("tool", {}), "tool").get("hlo-lsp")) is None:  # type: ignore[assignment]
            return None
        return _project(path, dict(_table(table, "tool.hlo-lsp")))
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path}: {error}") from None


def _project(path: str, table: dict[str, Any]) -> Project:
    version, exclude = table.pop("version", 1), table.pop("exclude", [])
    if type(version) is not int or version < 1:
        raise ValueError(f"'version' must be a whole number, such as {VERSION}")
    if version > VERSION:
        raise ValueError(
            f"these settings are version {version}, but this hlo-lsp reads only up to {VERSION}; upgrade it"
        )
    if not isinstance(exclude, list) or not all(isinstance(pattern, str) for pattern in exclude):
        raise ValueError("'exclude' must be a list of strings")
    settings = _overlaid(Settings(), table, "")
    for code, level in settings.diagnostics.severity.items():
        if code not in RULES:
            raise ValueError(f"no diagnostic has the code '{code}'{_advice(code, list(RULES))}")
        if level not in (*Severity, OFF):
            raise ValueError(f"the severity of '{code}' must be one of {', '.join((OFF, *Severity))}")
    folder = os.path.dirname(path)
    table["source-map"] = {old: os.path.join(folder, new) for old, new in settings.source_map.items()}
    return Project(path, table, exclude)


def _overlaid(settings: T, table: dict[str, Any], prefix: str) -> T:
    assert is_dataclass(settings) and not isinstance(settings, type)
    names = {each.name.replace("_", "-"): each.name for each in fields(settings)}
    changes = {}
    for key, value in table.items():
        if key not in names:
            keys = [*names, *(() if prefix else ("version", "exclude"))]
            raise ValueError(f"there is no setting '{prefix}{key}'{_advice(key, keys)}")
        old = getattr(settings, names[key])
        if is_dataclass(old):
            value = _overlaid(old, _table(value, prefix + key), f"{prefix}{key}.")
        elif type(value) is not type(old):
            raise ValueError(f"'{prefix}{key}' must be {_KINDS.get(type(old), 'of another type')}")
        elif isinstance(old, dict):
            if not all(isinstance(each, str) for each in value.values()):
                raise ValueError(f"the values in '{prefix}{key}' must be strings")
            value = old | value
        changes[names[key]] = value
    return replace(settings, **changes)


def _table(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"'{name}' must be a table")
    return value


def _advice(word: str, choices: list[str]) -> str:
    meant = closest(word, choices)
    return f"; did you mean '{meant}'?" if meant else f"; there are {', '.join(choices)}"
