"""`hlo-lsp memory` on a folder: which file stands for each program, and the table that ranks them."""

import os
import shlex
from typing import NamedTuple

from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.cli.memory_text import table_lines
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.memory.records import MemoryReport
from hlo_lsp.ide.memory.report import xla_space
from hlo_lsp.ide.memory.sentences import JUDGES, limit_text, needs_larger_share, out_of_memory_text
from hlo_lsp.ide.memory.tables import BORROWED, has_borrowed_lines, tables
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import dump_name

_USUAL_ROWS = 20
_HEADINGS = ("peak", "XLA allocates", "verdict", "judged by", "program", "file")


class Ranked(NamedTuple):
    """What the ranking needs of one program. It is plain text, because it comes from a worker process."""

    path: str
    cells: tuple[str, ...]
    limit: str
    is_over: bool
    log: list[str]  # What an out-of-memory message says about it.
    is_in_log: bool
    buffers: list[str]


def programs_in(folder: str) -> list[str]:
    """Of a module's dumps, the optimized one, or else the latest. Any other HLO file stands for itself."""
    stages: dict[object, list[tuple[object, str]]] = {}
    for path in disk.hlo_files(folder):
        name = dump_name(path)
        key = (os.path.dirname(path), name.module) if name else path
        stages.setdefault(key, []).append(((name.is_optimized, name.order) if name else (), path))
    return [max(each)[1] for each in stages.values()]


def ranked(folder: str, path: str, report: MemoryReport) -> Ranked:
    verdict, xla, failure = report.verdict, xla_space(report.xla, 0), report.out_of_memory
    outcome = "" if not verdict else "fits" if verdict.fits else "does not fit"
    if verdict and needs_larger_share(verdict):
        outcome += ", but over JAX's default share"
    inside, name = os.path.relpath(path, folder), dump_name(path)
    cells = (
        "about " * bool(report.estimate) + size_text(report.device_bytes),
        size_text(xla.total_bytes) if xla else "",
        outcome,
        JUDGES[verdict.judged_by] if verdict else "",
        shortened(report.module, 48),
        # A dump's number is enough to find it.
        inside[: inside.rindex(name.stage)].removesuffix(".") + ".*" if name else inside,
    )
    largest = tables(report, report.spaces[0].padded_peak)[:1]
    return Ranked(
        path,
        cells,
        limit_text(verdict) if verdict else "",
        bool(verdict and not verdict.fits),
        list(out_of_memory_text(report)),
        bool(failure and failure.matches),
        [line for table in largest for line in table_lines(table)]
        + ["", BORROWED] * has_borrowed_lines(largest),
    )


def ranking_lines(folder: str, programs: list[Ranked], most: int | None) -> list[str]:
    """`programs` come largest first. Those that do not fit are always listed."""
    count = _USUAL_ROWS if most is None else most or len(programs)
    shown = programs[:count] + [program for program in programs[count:] if program.is_over]
    columns = zip(_HEADINGS, *(program.cells for program in shown), strict=True)
    rows = aligned(list(zip(*(column for column in columns if any(column[1:])), strict=True)), _HEADINGS[:2])
    if len(shown) < len(programs):
        rows.append(f"and {len(programs) - len(shown):,} smaller")
    limits = "; ".join(dict.fromkeys(program.limit for program in programs if program.limit))
    lines = [
        f"{folder}: {counted(len(programs), 'program')}, largest first",
        "",
        *(f"  {row}" for row in rows),
        "",
    ]
    if limits:
        lines.append(f"{limits}.")
    if not all(program.limit for program in shown):
        lines.append("Where the dump names no device, give --limit SIZE for a verdict.")
    chosen = next((program for program in programs if program.is_in_log), programs[0])
    if len(programs) > 1:
        lines += [
            "",
            f"{chosen.cells[-2]} is {'the program in the log' if chosen.is_in_log else 'the largest'}.",
        ]
    lines += [*[""] * bool(chosen.log), *chosen.log, *chosen.buffers]
    return [*lines, "", f"For its whole report: hlo-lsp memory {shlex.quote(chosen.path)}"]
