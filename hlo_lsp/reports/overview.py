"""A folder's programs in one table, and more about the one that matters most."""

import os
import shlex
from collections.abc import Iterator

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.reports.blocks import Block, Column, Heading, Sentence, paragraph, table
from hlo_lsp.reports.report import Brief, Options
from hlo_lsp.workspace.dump_name import dump_name

_USUAL_ROWS = 20


class BriefedProgram(NamedTuple):
    path: str
    module: str
    brief: Brief
    key: str = ""  # What `--module` calls it, if its path does not say which it is.


def overview(
    command: str, folder: str, programs: list[BriefedProgram], options: Options, superlative: str
) -> Iterator[Block]:
    """`programs` come largest first."""
    count = options.rows(_USUAL_ROWS) or len(programs)
    shown = programs[:count] + [each for each in programs[count:] if each.brief.is_always_listed]
    columns: list[Column[BriefedProgram]] = [
        *(_figure(heading) for heading in programs[0].brief.figures),
        *(_remark(heading) for heading in programs[0].brief.remarks),
        Column("program", lambda row: shortened(row.module, 48)),
        Column("id", lambda row: "" if row.key == row.module else row.key),
        Column("file", lambda row: "" if row.key else file_text(folder, row.path)),
    ]
    yield Heading(f"{folder}: {counted(len(programs), 'program')}, {superlative} first")
    smaller = len(programs) - len(shown)
    yield table("", shown, columns)._replace(rest=f"and {smaller:,} smaller" if smaller else "")
    yield paragraph(map(Sentence, dict.fromkeys(note for each in shown for note in each.brief.notes)))
    chosen = next((each for each in programs if each.brief.claim), programs[0])
    if len(programs) > 1:
        claim = chosen.brief.claim or f"the {superlative}"
        name = shortened(chosen.module) if chosen.key else file_text(folder, chosen.path)
        yield paragraph([Sentence(f"{name} is {claim}.")])
    yield from chosen.brief.blocks
    if chosen.key:
        yield paragraph([Sentence(f"For its whole report, add --module {shlex.quote(chosen.key)}")])
    else:
        yield paragraph([Sentence(f"For its whole report: hlo-lsp {command} {shlex.quote(chosen.path)}")])


def _figure(heading: str) -> Column[BriefedProgram]:
    return Column(
        heading, lambda row: row.brief.figures[heading][0], lambda row: row.brief.figures[heading][1]
    )


def _remark(heading: str) -> Column[BriefedProgram]:
    return Column(heading, lambda row: row.brief.remarks[heading])


def file_text(folder: str, path: str) -> str:
    """A dump's number is enough to find it."""
    inside, name = os.path.relpath(path, folder), dump_name(path)
    return inside[: inside.rindex(name.stage)].removesuffix(".") + ".*" if name else inside
