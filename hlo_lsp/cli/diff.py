"""`hlo-lsp diff`"""

import argparse
import os
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from hlo_lsp.analysis.matching.meanings import Aspect, Ignored
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_format, whole_number
from hlo_lsp.cli.output import Outcome, printable
from hlo_lsp.ide.comparison.comparison import Side, aspects, comparison, differences_of
from hlo_lsp.ide.comparison.pairing import paired_programs
from hlo_lsp.ide.comparison.records import Comparison
from hlo_lsp.ide.comparison.text import listing_lines, summary_lines
from hlo_lsp.workspace.disk import STDIN, Unfit
from hlo_lsp.workspace.regions import chosen_modules

# As git's external diff it gets: path, then file, hash and mode for each side, and two more for a rename.
_GIT_COUNTS = (7, 9)


class _Task(NamedTuple):
    """A side is None if it lacks the program. Both are if one of the files cannot be read."""

    label: str
    before: Side | None
    after: Side | None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="A", help="a file, a folder, or - for standard input")
    parser.add_argument("after", metavar="B", help="what to compare it with")
    parser.add_argument("from_git", nargs="*", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="WHAT,...", help=f"any of {', '.join(Aspect)}"
    )
    parser.add_argument("--module", metavar="NAME", help="one of several modules, by name or by number")
    top = "computations to list, and changes in each (default 10; 0 for all)"
    parser.add_argument("--top", type=whole_number, default=10, metavar="N", help=top)
    add_format(parser)
    parser.epilog = (
        "Exit status: 0 if nothing differs; 1 if something does, or if a module has errors, placeholders or "
        "missing parts; 2 for a bad call or file."
    )


def run(arguments: argparse.Namespace) -> int:
    ignored = aspects(word for words in arguments.ignore for word in words.split(","))
    paths = [arguments.before, arguments.after, *arguments.from_git]
    if len(paths) in _GIT_COUNTS and "GIT_DIFF_PATH_TOTAL" in os.environ:
        _print([f"hlo-lsp diff {paths[0]}"])
        _compare_files(paths[1], paths[4], ignored, arguments)
        return 0  # Git takes any other status for a crash.
    if len(paths) != 2:
        raise Refused(f"diff takes two files or two folders, not {len(paths)}")
    before, after = paths
    if before == after == STDIN:
        raise Refused("only one of the two can be standard input")
    if not any(map(os.path.isdir, paths)):
        return _compare_files(before, after, ignored, arguments)
    if not all(map(os.path.isdir, paths)):
        other = after if os.path.isdir(before) else before
        raise Refused(f"give two files or two folders; {other} is not a folder")
    outcome = Outcome()
    status = _compare_all(_folder_tasks(before, after, arguments.module, outcome), ignored, arguments)
    return outcome.tell() or status


def _sides(path: str, wanted: str | None) -> list[Side]:
    try:
        file = files.load(path)
    except Unfit as unfit:  # Its status, 1, would say that the programs differ.
        raise Refused(str(unfit)) from None
    if not file.document.modules:
        return [Side.first_of(file)]
    return [Side(file, module) for module in chosen_modules(file.document, wanted)]


def _compare_files(before: str, after: str, ignored: Ignored, arguments: argparse.Namespace) -> int:
    olds, news = _sides(before, arguments.module), _sides(after, arguments.module)
    if len(olds) > 1 or len(news) > 1:
        return _compare_all(_module_tasks("", olds, news), ignored, arguments)
    differences = differences_of(olds[0].module, news[0].module, ignored)
    result = comparison(olds[0], news[0], differences)
    if arguments.format == "json":
        print(to_json(result))
    else:
        _print([*summary_lines(result), *listing_lines(differences, arguments.top or None)])
    return _status(result)


def _status(result: Comparison) -> int:
    """XLA prints `{...}` in most dumps, so failing on that alone would make the status useless for them."""
    return int(result.differs or any(kind != "constants" for kind in result.unread))


def _folder_tasks(before: str, after: str, wanted: str | None, outcome: Outcome) -> Iterator[_Task]:
    for label, *paths in paired_programs(before, after, wanted, files.read_text):
        try:
            olds, news = (_sides(path, None) if path else [] for path in paths)
        except Refused as refusal:
            outcome.refuse(refusal)
            yield _Task(label, None, None)
        else:
            yield from _module_tasks(label, olds, news)


def _module_tasks(label: str, olds: list[Side], news: list[Side]) -> Iterator[_Task]:
    """The modules of two files pair in order, or by name if their numbers differ and no name repeats."""
    named = [{side.module.name: side for side in sides} for sides in (olds, news)]
    pairs: list[tuple[Side | None, Side | None]] = list(zip_longest(olds, news))
    if len(named[0]) == len(olds) != len(news) == len(named[1]):
        pairs = [(named[0].get(name), named[1].get(name)) for name in named[0] | named[1]]
    for number, (old, new) in enumerate(pairs, 1):
        side = new or old
        own = f"module {number}, {side.module.name}" if side and len(pairs) > 1 else ""
        yield _Task(": ".join(filter(None, (label, own))), old, new)


def _compare_all(tasks: Iterable[_Task], ignored: Ignored, arguments: argparse.Namespace) -> int:
    """One line for each program, and then the report of each that differs."""
    is_json, same, status = arguments.format == "json", True, 0
    found: dict[str, list[object]] = {"programs": [], "removed": [], "added": []}
    overview, reports = [], []
    for label, old, new in tasks:
        if old and new:
            differences = differences_of(old.module, new.module, ignored)
            result = comparison(old, new, differences)
            same, status = same and result.same, max(status, _status(result))
            if is_json:
                found["programs"].append({"name": label, **fields_of(result)})
                continue
            lines = summary_lines(result)
            overview.append(("!" if result.differs else "=" if result.same else "?", label, lines[0]))
            if not result.same:
                paths = [f"--- {old.file.path or STDIN}", f"+++ {new.file.path or STDIN}"]
                reports.append([*paths, *lines, *listing_lines(differences, arguments.top or None)])
        elif old or new:
            same, status = False, 1
            found["removed" if old else "added"].append(label)
            overview.append(("!", label, f"only in the {'first' if old else 'second'}"))
        else:
            same = False
            overview.append(("?", label, "could not be read"))
    if is_json:
        print(to_json({"same": same, **found}))
    elif len(overview) == len(reports) == 1:
        _print(reports[0])
    else:
        _print(f"{mark} {label}: {verdict}" for mark, label, verdict in overview)
        _print(line for report in reports for line in ("", *report))
    return status


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))
