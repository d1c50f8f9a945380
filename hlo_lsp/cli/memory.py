"""`hlo-lsp memory`"""

import argparse
import os
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.byte_counts import parse_size
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import shortened
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_format, add_module, whole_number
from hlo_lsp.cli.memory_folder import Ranked, programs_in, ranked, ranking_lines
from hlo_lsp.cli.memory_text import report_lines
from hlo_lsp.cli.output import Outcome, complain, printable
from hlo_lsp.cli.pages import write_page
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.ide.memory.page import page_data, page_html
from hlo_lsp.ide.memory.report import file_report
from hlo_lsp.ir.nodes import Module
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.devices import Capacity
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.memory_logs import Failure, failures_in
from hlo_lsp.workspace.regions import chosen_modules


class _Measured(NamedTuple):
    device_bytes: int
    path: str
    number: int  # Of the module in its file, from 0.
    output: str | Ranked


@dataclass
class _Result(Outcome):
    modules: list[_Measured] = field(default_factory=list)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="FILE", help="a file, a folder of dumps to rank, or - for standard input")
    add_format(parser)
    add("--html", metavar="OUT", help="also write a page with a chart, which needs no network")
    add_module(parser)
    add("--limit", type=_limit, metavar="SIZE", help="exit with 1 if it needs more, as in 16GiB or 80GB")
    add(
        "--log",
        metavar="FILE",
        help="explain the out-of-memory error in this log (default: logs beside FILE)",
    )
    add("--space", type=whole_number, metavar="N", help="show memory space S(N) in place of main memory")
    add("--top", type=whole_number, metavar="N", help="rows in each table (0 for all; default: fit a screen)")


def _limit(text: str) -> Capacity:
    if (size := parse_size(text)) is None:
        raise argparse.ArgumentTypeError("expected a size such as 16GiB, 80GB or 1000000")
    return Capacity(size, "--limit")


def run(arguments: argparse.Namespace) -> int:
    if arguments.log == arguments.path == disk.STDIN:
        raise Refused("standard input can be the dump or the log, but not both")
    failures = failures_in(arguments.log) if arguments.log else ()
    if arguments.log and not failures:
        complain(f"{arguments.log} has no out-of-memory message of XLA's with a size in it")
    if arguments.path != disk.STDIN and os.path.isdir(arguments.path):
        return _run_on_folder(arguments, failures)
    file = files.load(arguments.path)
    result = _Result()
    _measure(
        arguments, failures, arguments.path, file, chosen_modules(file.document, arguments.module), result
    )
    if arguments.html and result.modules:
        _write_page(arguments, result.modules, file)
    _print(arguments, result.modules)
    return result.tell()


def _run_on_folder(arguments: argparse.Namespace, failures: tuple[Failure, ...]) -> int:
    paths = programs_in(arguments.path)
    results = list(for_each(partial(_in_folder, arguments, failures), paths, "Measuring"))
    modules = sorted(
        (each for result in results for each in result.modules), key=lambda each: -each.device_bytes
    )
    if arguments.html and modules:
        _write_page(arguments, modules)
    _print(arguments, modules)
    status = max((result.tell() for result in results), default=0)
    if not modules and not status:
        named = f" named '{arguments.module}'" if arguments.module else ""
        raise Refused(f"{arguments.path} holds no HLO module{named}")
    return status


def _in_folder(arguments: argparse.Namespace, failures: tuple[Failure, ...], path: str) -> _Result:
    result = _Result()
    try:
        file = files.load(path)
        if modules := [each for each in file.document.modules if arguments.module in (None, each.name)]:
            _measure(arguments, failures, path, file, modules, result)
    except Refused as refusal:
        result.refuse(refusal)
    return result


def _measure(
    arguments: argparse.Namespace,
    failures: tuple[Failure, ...],
    path: str,
    file: File,
    modules: list[Module],
    result: _Result,
) -> None:
    if not modules:
        result.fail(1, f"{path} holds no HLO module")
    wanted = set(modules)
    for number, module in enumerate(file.document.modules):
        if module not in wanted:
            continue
        if file.checked.has_errors(module) or not program_of(module):
            result.fail(1, f"{path}: {shortened(module.name)} {_fault(module)}; see `hlo-lsp check`")
        if not program_of(module):
            continue
        report = file_report(file, module, arguments.limit, failures, partial(result.fail, 0))
        if arguments.limit and report.verdict and not report.verdict.fits:
            result.status = max(result.status, 1)
        output: str | Ranked
        if arguments.format == "json":
            output = to_json({"path": path, **fields_of(report)})
        elif path != arguments.path and arguments.module is None and arguments.space is None:
            output = ranked(arguments.path, path, report)
        else:
            output = "\n".join(map(printable, report_lines(path, report, arguments.top, arguments.space)))
        result.modules.append(_Measured(report.device_bytes, path, number, output))


def _print(arguments: argparse.Namespace, modules: list[_Measured]) -> None:
    if rows := [each.output for each in modules if isinstance(each.output, Ranked)]:
        print("\n".join(map(printable, ranking_lines(arguments.path, rows, arguments.top))))
    elif modules:
        print(*(each.output for each in modules), sep="\n" if arguments.format == "json" else "\n\n")


def _fault(module: Module) -> str:
    if module.fragment:
        return "is only part of a module, so it has no peak"
    return "has errors" if program_of(module) else "has no instruction in an entry computation"


def _write_page(arguments: argparse.Namespace, modules: list[_Measured], file: File | None = None) -> None:
    largest, out = max(modules, key=lambda each: each.device_bytes), arguments.html
    file = file or files.load(largest.path)
    module = file.document.modules[largest.number]
    write_page(out, file, page_html(page_data(file, module, arguments.limit)))
    if len(modules) > 1:
        complain(f"{out} shows {shortened(module.name)}, whose peak is the highest; --module picks another")
