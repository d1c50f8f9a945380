"""Lays the memory report out for a terminal."""

from textwrap import wrap

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.memory.records import MemoryReport, SpacePeak
from hlo_lsp.ide.memory.sentences import out_of_memory_text, summary, transfers_text
from hlo_lsp.ide.memory.tables import BORROWED, NUMERIC, REASON, Table, has_borrowed_lines, tables, transfers

_WIDTH = 120


def report_lines(path: str, report: MemoryReport, most: int | None, space: int | None) -> list[str]:
    """`most` is as for `tables`. The default `space` is the lowest, which is the device's main memory."""
    chosen = _space(report, space)
    shown = tables(report, chosen.padded_peak, most)
    lines = [f"{path}: {shortened(report.module)}", *(f"Estimate: {reason}" for reason in report.estimate)]
    lines += ["", *summary(report, chosen)]
    if report.out_of_memory and not chosen.space:
        lines += ["", *out_of_memory_text(report)]
    for table in shown:
        lines += table_lines(table)
    notes = [*transfers_text(transfers(report)), *[BORROWED] * has_borrowed_lines(shown)]
    return [*lines, "", *notes] if notes else lines


def table_lines(table: Table) -> list[str]:
    """Sentences go under their rows if they would not fit beside them."""
    lines = aligned(table.rows, NUMERIC)
    if table.rows[0][-1] == REASON and max(map(len, lines)) > _WIDTH:
        heading, *rows = aligned([row[:-1] for row in table.rows], NUMERIC)
        lines, indent = [heading], " " * 4
        for line, row in zip(rows, table.rows[1:], strict=True):
            lines += [
                line,
                *wrap(
                    row[-1], _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
                ),
            ]
    return ["", f"{table.title}:", *(f"  {line}" for line in [*lines, table.rest] if line)]


def _space(report: MemoryReport, wanted: int | None) -> SpacePeak:
    for space in report.spaces:
        if wanted in (None, space.space):
            return space
    used = listed([str(space.space) for space in report.spaces])
    raise Refused(f"{shortened(report.module)} has nothing in memory space {wanted}; it uses {used}")
