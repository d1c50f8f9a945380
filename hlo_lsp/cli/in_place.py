"""What `fix` and `format` share: they change files in place, or show or count the changes."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.records import field, replace
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_paths, chosen_paths
from hlo_lsp.cli.outcome import Outcome
from hlo_lsp.cli.output import printable, write_exactly
from hlo_lsp.cli.overwrite import overwrite
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.cli.unified_diff import unified_diff
from hlo_lsp.rewrite.splices import as_splices, spliced
from hlo_lsp.syntax.hosts.host import RealEdits
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.file import File

_ABOUT_TESTS = "A test's dead code is often its point. --unsafe-fixes removes what the test does not name."


class RewriteOutcome(Outcome):
    path: str = ""
    writes: bool = False
    changed: bool = False
    is_left_as_test: bool = False
    output: bytes = b""  # A diff, or the new text of standard input.
    contents: bytes | None = None  # To write to the file.
    version: tuple[int, int] | None = None  # Of the file, when it was read.
    summary: list[str] = field(default_factory=list)

    def leave_alone(self, error: Diagnostic) -> None:
        line, column = error.range.start
        self.fail(1, f"{self.path}:{line + 1}:{column + 1}: left alone because of an error: {error.message}")


class Command(NamedTuple):
    # It may raise `Refused`.
    change: Callable[[File, RewriteOutcome], RealEdits]
    doing: str
    done: str
    would_do: str
    nothing: str


def configure(parser: argparse.ArgumentParser, verb: str) -> None:
    add_paths(parser, f"to {verb} standard input to standard output")
    parser.add_argument("--diff", action="store_true", help="print the changes, and write nothing")
    parser.add_argument(
        "--check", action="store_true", help="exit with 1 if anything would change, and write nothing"
    )


def run(command: Command, arguments: argparse.Namespace) -> int:
    first_names: dict[object, str] = {}
    for path in chosen_paths(arguments, rewrites=True):
        first_names.setdefault(_identity(path), path)
    paths = list(first_names.values())
    writes = not (arguments.diff or arguments.check)
    # Standard output is for the diff or the new text, if there is one.
    notes = sys.stderr if arguments.diff or (writes and disk.STDIN in paths) else sys.stdout
    status = changed = 0
    tests = []
    for report in for_each(partial(_change, command, writes, arguments.diff), paths, command.doing, _write):
        write_exactly(report.output)
        notes.writelines(printable(line) + "\n" for line in report.summary)
        status = max(status, report.tell(), int(report.changed and arguments.check))
        changed += report.changed
        tests += [report.path] if report.is_left_as_test else []
    total = counted(len(paths) - len(tests), "file")
    if changed and len(paths) - len(tests) > 1:
        print(f"{command.done if writes else command.would_do} {changed:,} of {total}.", file=notes)
    elif not changed and not status and (len(paths) > len(tests) or not tests):
        print(f"{command.nothing} in {total}.", file=notes)
    if tests:
        which = f"{tests[0]}, as it is a test" if len(tests) == 1 else f"{len(tests):,} files that are tests"
        print(printable(f"Left alone {which}. {_ABOUT_TESTS}"), file=notes)
    return status


def _identity(path: str) -> object:
    """It is the same for all links to a file, hard or symbolic."""
    try:
        status = os.stat(path)
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path


def _change(command: Command, writes: bool, as_diff: bool, path: str) -> RewriteOutcome:
    report = RewriteOutcome(path=path, writes=writes, version=disk.version(path))
    try:
        file = files.read(path)
    except Refused as refusal:
        report.refuse(refusal)
        return report
    try:
        loaded = File.load(path, lambda _: file.text)
        edits = command.change(loaded, report)
        splices = as_splices(loaded.lines, edits) if edits else []
    except Refused as refusal:
        report.fail(1, f"{path}: {refusal}")
        splices = []
    report.changed = bool(splices)
    if writes and path == disk.STDIN:
        report.output = file.encode(spliced(file.text, splices))
    elif writes and splices:
        report.contents = file.encode(spliced(file.text, splices))
    elif as_diff:
        mark = disk.BYTE_ORDER_MARK if file.encoding == "utf-8-sig" else ""
        diff = unified_diff(path, mark, file.text, splices)
        report.output = diff.encode(
            errors="surrogateescape" if file.encoding.startswith("utf-8") else "replace"
        )
    return report


def _write(report: RewriteOutcome) -> RewriteOutcome:
    path = report.path
    if report.contents is None:
        return report
    try:
        if disk.version(path) != report.version:
            raise OSError("it has changed since it was read")
        overwrite(path, report.contents)
    except OSError as error:
        return RewriteOutcome(
            path=path, complaints=[f"cannot write {path}: {error.strerror or error}"], status=2
        )
    return replace(report, contents=None)
