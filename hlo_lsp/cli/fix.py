"""`hlo-lsp fix`"""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_paths
from hlo_lsp.cli.output import Outcome, printable
from hlo_lsp.cli.overwrite import overwrite
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.cli.unified_diff import unified_diff
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.file import File

_MOST_NAMES = 8


@dataclass(kw_only=True)
class _Report(Outcome):
    path: str
    changed: bool = False
    output: bytes = b""  # A diff, or the fixed text of standard input.
    contents: bytes | None = None  # To write to the file.
    version: tuple[int, int] | None = None  # Of the file, when it was read.
    summary: list[str] = field(default_factory=list)


def configure(parser: argparse.ArgumentParser) -> None:
    add_paths(parser, "to fix standard input to standard output")
    parser.add_argument("--diff", action="store_true", help="print the changes, and write nothing")
    parser.add_argument(
        "--check", action="store_true", help="exit with 1 if anything would change, and write nothing"
    )


def run(arguments: argparse.Namespace) -> int:
    paths = files.expand(arguments.paths)
    # Two links to a file are one file.
    by_target = {os.path.realpath(path): path for path in reversed(paths)}
    paths = [path for path in paths if by_target[os.path.realpath(path)] == path]
    writes = not (arguments.diff or arguments.check)
    # Standard output is for the diff or the fixed text, if there is one.
    notes = sys.stderr if arguments.diff or (writes and disk.STDIN in paths) else sys.stdout
    status = changed = 0
    for report in for_each(partial(_fix, writes, arguments.diff), paths, "Fixing", _write):
        sys.stdout.buffer.write(report.output)
        sys.stdout.flush()
        notes.writelines(printable(line) + "\n" for line in report.summary)
        status = max(status, report.tell(), int(report.changed and arguments.check))
        changed += report.changed
    if changed and len(paths) > 1:
        print(
            f"{'Fixed' if writes else 'Would fix'} {changed:,} of {counted(len(paths), 'file')}.", file=notes
        )
    elif not changed and not status:
        print(f"No dead code to remove in {counted(len(paths), 'file')}.", file=notes)
    return status


def _fix(writes: bool, as_diff: bool, path: str) -> _Report:
    version = disk.version(path)
    try:
        file = files.read(path)
    except Refused as refusal:
        return _Report(path=path, complaints=[str(refusal)], status=refusal.status)
    checked = File.load(path, lambda _: file.text).checked
    report = _Report(path=path, complaints=list(_left_alone(path, checked)))
    try:
        cleanup = HloModuleDCE.run(checked)
    except Refused as refusal:
        report.complaints.append(f"{path}: {refusal}")
        cleanup = HloModuleDCE(file.text)
    report.status = int(bool(report.complaints))
    if writes and path == disk.STDIN:
        report.output = file.encode(cleanup.text)
    elif writes and cleanup.splices:
        report.contents, report.version = file.encode(cleanup.text), version
    elif as_diff:
        mark = disk.BYTE_ORDER_MARK if file.encoding == "utf-8-sig" else ""
        diff = unified_diff(path, mark, file.text, cleanup.splices)
        report.output = diff.encode(
            errors="surrogateescape" if file.encoding.startswith("utf-8") else "replace"
        )
    if cleanup.splices:
        report.changed, report.summary = True, _summary(path, cleanup, writes)
    return report


def _write(report: _Report) -> _Report:
    path = report.path
    if report.contents is None:
        return report
    try:
        if disk.version(path) != report.version:
            raise OSError("it has changed since it was read")
        overwrite(path, report.contents)
    except OSError as error:
        return _Report(path=path, complaints=[f"cannot write {path}: {error.strerror or error}"], status=2)
    return replace(report, contents=None)


def _left_alone(path: str, checked: Checked) -> Iterator[str]:
    """A complaint about the first error of each module."""
    broken = filter(checked.has_errors, checked.document.modules)
    for module in [None] if checked.document.refusal else broken:
        for error in gate.errors(checked, module)[:1]:
            line, column = error.range.start
            yield f"{path}:{line + 1}:{column + 1}: left alone because of an error: {error.message}"


def _summary(path: str, cleanup: HloModuleDCE, done: bool) -> list[str]:
    lines = [f"{path}: {'removed' if done else 'would remove'}"]
    for noun, names in cleanup.removed.items():
        if names:
            listed = ", ".join(map(shortened, names[:_MOST_NAMES])) + ", ..." * (len(names) > _MOST_NAMES)
            lines.append(f"  {counted(len(names), noun)}: {listed}")
    return lines
