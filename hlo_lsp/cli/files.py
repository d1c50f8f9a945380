"""Finds and loads the files that a command is given."""

import gc
import os
from functools import cache

from hlo_lsp.base.refusal import Refused
from hlo_lsp.cli.output import complain
from hlo_lsp.ide.settings import Settings
from hlo_lsp.ide.settings_file import folders_above, project_of
from hlo_lsp.ir.document import Document
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.disk import STDIN, Unfit
from hlo_lsp.workspace.file import File, Reader
from hlo_lsp.workspace.forms import Form
from hlo_lsp.workspace.texts import PrintedText, read_hlo

_COLLECT_AFTER = 200_000  # Allocated objects.


def read(path: str) -> disk.TextFile:
    _prepare(path)
    return disk.read(path)


def read_text(path: str, with_stablehlo: bool = True) -> str:
    _prepare(path)
    text = read_hlo(path, with_stablehlo)
    if isinstance(text, PrintedText) and text.warning:
        _warn_once(text.warning)
    return text


_warn_once = cache(complain)


def _prepare(path: str) -> None:
    if path != STDIN and os.path.isdir(path):
        raise Refused(f"no HLO text in {path}")
    if gc.get_count()[0] > _COLLECT_AFTER:  # The last file's graph is garbage by now.
        gc.collect()


def load(path: str, reader: Reader = read_text, like: Document | None = None) -> File:
    """Raises `Refused` if it cannot be read, and `Unfit` if it is not HLO text."""
    file = File.load(path, reader, like)
    if refusal := file.document.refusal:
        raise Unfit(path, refusal.code, refusal.message)
    return file


def settings_for(path: str) -> Settings:
    """Standard input counts as a file of the current folder."""
    project = project_of(path)
    return project.over(Settings()) if project else Settings()


def is_excluded(path: str) -> bool:
    """The current folder's settings count too, or a vendored project with its own could not be excluded."""
    projects = [project_of(path)]
    if (here := project_of(STDIN)) and os.path.dirname(here.path) in folders_above(path):
        projects.append(here)
    return any(project and project.excludes(path) for project in projects)


def expand(paths: list[str], embedded: bool = False, rewrites: bool = False) -> list[str]:
    """The paths, with each folder or profile replaced by the HLO files in it that no settings exclude.

    A command that `rewrites` files gets only the text files of a folder.
    """
    found, empty = [], []
    for path in paths:
        if path != STDIN and (os.path.isdir(path) or (not rewrites and disk.form_of(path) is Form.PROFILE)):
            inside = [
                each for each in disk.hlo_files(path, embedded) if not (rewrites and disk.is_binary(each))
            ]
            found += [each for each in inside if not is_excluded(each)]
            if not inside:
                empty.append(path)
        else:
            found.append(path)
    if len(empty) == len(paths):
        return empty  # Reading them is refused, since reading nothing must not pass for a clean result.
    for folder in empty:
        complain(f"no HLO text in {folder}")
    return list(dict.fromkeys(found))
