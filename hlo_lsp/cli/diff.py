"""`hlo-lsp diff`"""

import argparse
import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from hlo_lsp.analysis.matching.differences import Differences
from hlo_lsp.analysis.matching.meanings import Aspect, Ignored
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_report_format, whole_number
from hlo_lsp.cli.outcome import Outcome
from hlo_lsp.cli.output import printable
from hlo_lsp.cli.output_file import add_html, write_output
from hlo_lsp.cli.rendering import rendered
from hlo_lsp.reports.comparison.build import USUAL_ROWS, aspects, differences_of, first_subject, of_sides
from hlo_lsp.reports.comparison.figures import MeasuredSide
from hlo_lsp.reports.comparison.pairing import paired_programs
from hlo_lsp.reports.comparison.records import Comparison
from hlo_lsp.reports.comparison.view import PairOfPrograms, folder_view, view
from hlo_lsp.reports.report import Subject
from hlo_lsp.workspace.disk import STDIN, Unfit, is_folder
from hlo_lsp.workspace.picking import picked
from hlo_lsp.workspace.regions import chosen_modules

if TYPE_CHECKING:
    from hlo_lsp.page.document import Sheet

# As git's external diff it gets: path, then file, hash and mode for each side, and two more for a rename.
_GIT_COUNTS = (7, 9)


class _Task(NamedTuple):
    """A side is None if it lacks the program. Both are if one of the files cannot be read."""

    label: str
    before: Subject | None
    after: Subject | None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="A", help="a file, a profile, a folder, or - for standard input")
    parser.add_argument("after", metavar="B", help="what to compare it with")
    parser.add_argument("from_git", nargs="*", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="WHAT,...", help=f"any of {', '.join(Aspect)}"
    )
    parser.add_argument("--module", metavar="NAME", help="one of several modules, by name or by number")
    top = "computations to list, and changes in each (default 10; 0 for all)"
    parser.add_argument("--top", type=whole_number, default=USUAL_ROWS, metavar="N", help=top)
    add_report_format(parser)
    add_html(parser)
    parser.epilog = (
        "Exit status: 0 if nothing differs; 1 if something does, or if a module has errors, placeholders or "
        "missing parts; 2 for a bad call or file."
    )


def run(arguments: argparse.Namespace) -> int:
    ignored = aspects(word for words in arguments.ignore for word in words.split(","))
    paths = [arguments.before, arguments.after, *arguments.from_git]
    if len(paths) in _GIT_COUNTS and "GIT_DIFF_PATH_TOTAL" in os.environ:
        print(printable(f"hlo-lsp diff {paths[0]}"))
        _compare_files(paths[1], paths[4], ignored, arguments)
        return 0  # Git takes any other status for a crash.
    if len(paths) != 2:
        raise Refused(f"diff takes two files or two folders, not {len(paths)}")
    before, after = paths
    if before == after == STDIN:
        raise Refused("only one of the two can be standard input")
    if not all(map(is_folder, paths)):
        return _compare_files(before, after, ignored, arguments)
    outcome = Outcome()
    status = _compare_all(
        _folder_tasks(before, after, arguments.module, outcome), ignored, arguments, outcome
    )
    return outcome.tell() or status


def _sides(path: str, wanted: str | None, others: Sequence[Subject] = ()) -> list[Subject]:
    """`others` are those of the file that it is compared with."""
    try:
        file = files.load(path, like=others[0].file.document if others else None)
    except Unfit as unfit:  # Its status, 1, would say that the programs differ.
        raise Refused(str(unfit)) from None
    if not file.document.modules:
        return [first_subject(file)]
    return [Subject(file, module) for module in chosen_modules(file.document, wanted)]


def _compare_files(before: str, after: str, ignored: Ignored, arguments: argparse.Namespace) -> int:
    # Against a folder or a profile, `--module` picks from that, and the file is taken as it is.
    has_folder = is_folder(before) or is_folder(after)

    def read(path: str, others: Sequence[Subject] = ()) -> list[Subject]:
        return _sides(*picked(path, arguments.module if is_folder(path) or not has_folder else None), others)

    olds = read(before)
    if len(olds) > 1:
        return _compare_all(_module_tasks("", olds, read(after, olds)), ignored, arguments)
    gc.freeze()  # Reading a file first collects the last one's graph, but this one stays.
    with MeasuredSide(olds[0]) as old:
        news = read(after, olds)
        if len(news) > 1:
            return _compare_all(_module_tasks("", olds, news), ignored, arguments)
        result, differences = _compared(old, news[0], ignored, arguments.top)
    if arguments.html:
        from hlo_lsp.page.comparison import comparison_sheets

        sheets = comparison_sheets(olds[0], news[0], result, differences)
        _write(arguments.html, [olds[0].file.path, news[0].file.path], sheets)
    print(to_json(result) if arguments.format == "json" else rendered(view(result), arguments.format))
    return _status(result)


def _compared(
    old: MeasuredSide, after: Subject, ignored: Ignored, top: int
) -> tuple[Comparison, Differences]:
    with MeasuredSide(after) as new:
        differences = differences_of(old.subject.module, after.module, ignored)
        return of_sides(old, new, differences, top), differences


def _write(out: str, sources: Iterable[str | None], sheets: "list[Sheet]") -> None:
    from hlo_lsp.page.document import document

    write_output(out, filter(None, sources), document(sheets))


def _status(result: Comparison) -> int:
    """XLA prints `{...}` in most dumps, so failing on that alone would make the status useless for them."""
    return int(result.differs or any(kind != "constants" for kind in result.unread))


def _folder_tasks(before: str, after: str, wanted: str | None, outcome: Outcome) -> Iterator[_Task]:
    for label, first, second in paired_programs(before, after, wanted, files.read_text):
        try:
            olds = _sides(first, None) if first else []
            news = _sides(second, None, olds) if second else []
        except Refused as refusal:
            outcome.refuse(refusal)
            yield _Task(label, None, None)
        else:
            yield from _module_tasks(label, olds, news)


def _module_tasks(label: str, olds: list[Subject], news: list[Subject]) -> Iterator[_Task]:
    """The modules of two files pair in order, or by name if their numbers differ and no name repeats."""
    named = [{side.module.name: side for side in sides} for sides in (olds, news)]
    pairs: list[tuple[Subject | None, Subject | None]] = list(zip_longest(olds, news))
    if len(named[0]) == len(olds) != len(news) == len(named[1]):
        pairs = [(named[0].get(name), named[1].get(name)) for name in named[0] | named[1]]
    for number, (old, new) in enumerate(pairs, 1):
        side = new or old
        own = f"module {number}, {side.module.name}" if side and len(pairs) > 1 else ""
        yield _Task(": ".join(filter(None, (label, own))), old, new)


def _pair(
    task: _Task, ignored: Ignored, arguments: argparse.Namespace
) -> "tuple[PairOfPrograms, list[Sheet]]":
    """It has sheets only if a page is wanted."""
    label, before, after = task
    if arguments.html:
        from hlo_lsp.page.comparison import comparison_sheets, side_sheet
    if not (before and after):
        side = before or after
        pair = PairOfPrograms(label, None, "first" if before else "second" if after else "")
        return pair, [side_sheet(side)] if arguments.html and side else []
    with MeasuredSide(before) as old:
        result, differences = _compared(old, after, ignored, arguments.top)
    sheets = comparison_sheets(before, after, result, differences) if arguments.html else []
    return PairOfPrograms(label, result), sheets


def _compare_all(
    tasks: Iterable[_Task], ignored: Ignored, arguments: argparse.Namespace, outcome: Outcome | None = None
) -> int:
    """`outcome` has the files that could not be read, once all tasks are made."""
    pairs, sheets, sources = [], [], []
    for task in tasks:
        pair, own = _pair(task, ignored, arguments)
        pairs.append(pair)
        sheets.append(own)
        sources += [side.file.path for side in (task.before, task.after) if side]
    if arguments.html:
        from hlo_lsp.page.comparison import indexed_pairs

        title = " and ".join(
            os.path.basename(os.path.abspath(each)) for each in (arguments.before, arguments.after)
        )
        paged = list(zip(pairs, sheets, strict=True))
        _write(arguments.html, sources, indexed_pairs(title, paged, outcome.complaints if outcome else ()))
    if arguments.format == "json":
        report = {
            "same": all(pair.comparison and pair.comparison.same for pair in pairs),
            "programs": [
                {"name": pair.name, **fields_of(pair.comparison)} for pair in pairs if pair.comparison
            ],
            "removed": [pair.name for pair in pairs if pair.only_in == "first"],
            "added": [pair.name for pair in pairs if pair.only_in == "second"],
        }
        print(to_json(report))
    else:
        print(rendered(folder_view(pairs), arguments.format))
    return max((_status(each) if each else int(bool(only_in)) for _, each, only_in in pairs), default=0)
