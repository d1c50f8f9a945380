"""Finds what XLA writes beside a dump: the module's other stages, and its reports."""

import os
from collections.abc import Callable
from functools import lru_cache

from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import DumpName, dump_name


def dumps_in(folder: str) -> dict[str, DumpName]:
    """The HLO dumps in a folder by path, sorted by module and then in pass order."""
    try:
        paths = [os.path.join(folder, name) for name in os.listdir(folder or ".")]
    except OSError as error:
        raise disk.unreadable(folder, error) from None
    dumps = [(name.module, name.order, path, name) for path in paths if (name := dump_name(path))]
    # Reports have such names too, but no pass number.
    return {
        path: name
        for _, _, path, name in sorted(dumps)
        if os.path.isfile(path) and (name.pass_number is not None or disk.holds_hlo(path))
    }


def siblings(path: str | None) -> dict[str, DumpName]:
    """All stages of a dump's module in pass order, itself among them. Empty if it is not a dump."""
    if not path or not (own := dump_name(path)):
        return {}
    return {each: name for each, name in dumps_in(os.path.dirname(path)).items() if name.module == own.module}


def report_path(path: str | None, kind: str) -> str | None:
    """Of a report such as `buffer-assignment`, if it is there. Dump and report may each be compressed."""
    if not path:
        return None
    plain = f"{os.path.splitext(path.removesuffix(disk.GZIP_SUFFIX))[0]}-{kind}.txt"
    return next(filter(os.path.isfile, (plain, plain + disk.GZIP_SUFFIX)), None)


def assignment_beside(path: str | None, on_error: Callable[[str], object] = str) -> Assignment | None:
    """None if there is none to read. It may be that of another module: see `Assignment.mismatch`."""
    report = report_path(path, "buffer-assignment")
    try:
        return _assignment(report, disk.version(report)) if report else None
    except Refused as refusal:
        on_error(str(refusal))
        return None


@lru_cache(maxsize=4)
def _assignment(path: str, version: tuple[int, int] | None) -> Assignment:
    return Assignment(os.path.basename(path), disk.read_text(path))
