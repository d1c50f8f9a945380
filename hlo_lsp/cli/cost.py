"""`hlo-lsp cost`"""

import argparse
import os
from collections.abc import Iterator

from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import shortened
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_file, add_format, add_module, whole_number
from hlo_lsp.cli.output import Outcome, printable
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.cost.records import CostReport
from hlo_lsp.ide.cost.report import MOST_COSTLIEST, cost_report
from hlo_lsp.ide.cost.tables import BORROWED, NUMERIC, has_borrowed_lines, summary, tables
from hlo_lsp.workspace.regions import chosen_modules


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_format(parser)
    add_module(parser)
    parser.add_argument(
        "--top", type=whole_number, default=10, metavar="N", help="rows in each table (default 10; 0 for all)"
    )


def run(arguments: argparse.Namespace) -> int:
    path, most, outcome = arguments.path, arguments.top or None, Outcome()
    if os.path.isdir(path):
        raise Refused(f"{path} is a folder; give one dump in it, such as a *after_optimizations.txt")
    file = files.load(path)
    modules = chosen_modules(file.document, arguments.module)
    if not modules:
        outcome.fail(1, f"{path} holds no HLO module")
    for module in modules:
        try:
            report = cost_report(module, file.path, most and max(most, MOST_COSTLIEST))
        except Refused as refusal:
            outcome.fail(1, f"{path}: {refusal}; see `hlo-lsp check`")
            continue
        if arguments.format == "json":
            rows = {name: vars(row) for name, row in report.instructions.items()}  # This halves the time.
            print(to_json({"path": path, **fields_of(report), "instructions": rows}))
        else:
            lines = [f"{path}: {shortened(module.name)}", *_lines(report, most)]
            print("\n" * (module is not modules[0]) + "\n".join(map(printable, lines)))
        if file.checked.has_errors(module):
            outcome.fail(1, f"{path}: {shortened(module.name)} has errors; see `hlo-lsp check`")
    return outcome.tell()


def _lines(report: CostReport, most: int | None) -> Iterator[str]:
    yield from ("", *summary(report), *(f"Note: {note}" for note in report.notes))
    shown = tables(report, most)
    for table in shown:
        yield from ("", f"{table.title}:", *(f"  {line}" for line in aligned(table.rows, NUMERIC)))
        if table.more:
            yield f"  and {table.more:,} more"
    if has_borrowed_lines(shown):
        yield from ("", BORROWED)
