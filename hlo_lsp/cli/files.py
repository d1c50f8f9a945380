"""Finds and loads the files that a command is given."""

import gc
import os

from hlo_lsp.cli.output import complain
from hlo_lsp.ide.settings import Settings
from hlo_lsp.ide.settings_file import project_of
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.disk import STDIN, Unfit
from hlo_lsp.workspace.file import File, Reader

_COLLECT_AFTER = 200_000  # Allocated objects.


def read(path: str) -> disk.TextFile:
    if gc.get_count()[0] > _COLLECT_AFTER:  # The last file's graph is garbage by now.
        gc.collect()
    return disk.read(path)


def read_text(path: str) -> str:
    return read(path).text


def load(path: str, reader: Reader = read_text) -> File:
    """Raises `Refused` if it cannot be read, and `Unfit` if it is not HLO text."""
    file = File.load(path, reader)
    if refusal := file.document.refusal:
        raise Unfit(path, refusal.code, refusal.message)
    return file


def settings_for(path: str) -> Settings:
    """Standard input counts as a file of the current folder."""
    project = project_of(path)
    return project.over(Settings()) if project else Settings()


def is_excluded(path: str) -> bool:
    project = project_of(path)
    return bool(project and project.excludes(path))


def expand(paths: list[str], embedded: bool = False) -> list[str]:
    """The paths, with each folder replaced by the HLO files in it that no settings exclude."""
    found = []
    for path in paths:
        if path != STDIN and os.path.isdir(path):
            inside = list(disk.hlo_files(path, embedded))
            if not inside:
                complain(f"no HLO text in {path}")
            found += [each for each in inside if not is_excluded(each)]
        else:
            found.append(path)
    return list(dict.fromkeys(found))
