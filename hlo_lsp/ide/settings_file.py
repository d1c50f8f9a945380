"""A project's settings, from `hlo-lsp.toml` or `pyproject.toml`. docs/settings.md gives the format."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.settings import Settings
from hlo_lsp.ide.settings_table import IN_FILE, as_table, with_table
from hlo_lsp.workspace import disk

VERSION = 1  # The newest that this release reads. Every later release must still read it.


class Project(NamedTuple):
    path: str  # Of the settings file.
    table: dict[str, Any]
    exclude: list[str]

    def over(self, settings: Settings) -> Settings:
        """`settings`, but for the keys that the file has."""
        return with_table(settings, self.table, IN_FILE)

    def excludes(self, path: str) -> bool:
        """A pattern names the file or a folder above it. One without a slash may do so at any depth."""
        parts = os.path.relpath(path, os.path.dirname(self.path)).split(os.sep)
        starts = ["/".join(parts[: end + 1]) for end in range(len(parts))]
        patterns = (pattern.rstrip("/") for pattern in self.exclude)
        return any(
            fnmatchcase(name, pattern.removeprefix("./").lstrip("/"))
            for pattern in patterns
            for name in (starts if "/" in pattern else parts)
        )


def folders_above(path: str) -> Iterator[str]:
    path = os.path.abspath(path)
    while path != (path := os.path.dirname(path)):
        yield path


def project_of(path: str) -> Project | None:
    """From the nearest folder above the file that has settings. Raises `Refused` if they are wrong."""
    for folder in folders_above(path):
        for name in ("hlo-lsp.toml", "pyproject.toml"):
            candidate = os.path.join(folder, name)
            if (version := disk.version(candidate)) and (project := _read(candidate, version)):
                return project
    return None


@lru_cache(maxsize=64)
def _read(path: str, _version: tuple[int, int]) -> Project | None:
    text, is_shared = disk.read(path).text, path.endswith("pyproject.toml")
    if is_shared and "hlo-lsp" not in text:
        return None
    import tomllib

    try:
        whole = tomllib.loads(text)
        table = as_table(whole.get("tool", {}), "tool").get("hlo-lsp") if is_shared else whole
        return None if table is None else _project(path, as_table(table, "tool.hlo-lsp"))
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
    source_map, folder = with_table(Settings(), table, IN_FILE).source_map, os.path.dirname(path)
    table["source-map"] = {old: os.path.join(folder, new) for old, new in source_map.items()}
    return Project(path, table, exclude)
