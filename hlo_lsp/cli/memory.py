"""`hlo-lsp memory`"""

import argparse
import os

from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import shortened
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_file, add_format, add_module, whole_number
from hlo_lsp.cli.memory_text import report_lines
from hlo_lsp.cli.output import complain, printable
from hlo_lsp.cli.overwrite import overwrite
from hlo_lsp.ide.memory.page import page_data, page_html
from hlo_lsp.ide.memory.report import report
from hlo_lsp.ide.memory.words import measured
from hlo_lsp.ir.nodes import Module
from hlo_lsp.workspace.dumps import assignment_beside
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.regions import chosen_modules


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_format(parser)
    parser.add_argument(
        "--html", metavar="OUT", help="also write a page with a chart, which needs no network"
    )
    add_module(parser)
    rows = "rows in each table of text (default 10; 0 for all)"
    parser.add_argument("--top", type=whole_number, default=10, metavar="N", help=rows)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.path
    if os.path.isdir(path):
        raise Refused(f"{path} is a folder; give one dump in it, such as a *after_optimizations.txt")
    file = files.load(path)
    checked, chosen = file.checked, chosen_modules(file.document, arguments.module)
    modules = [module for module in chosen if not module.fragment and program_of(module)]
    assignment = assignment_beside(file.path, complain)
    if arguments.html and modules:
        _write_page(arguments.html, file, modules, assignment)
    for module in modules:
        data = report(checked, module, assignment)
        if arguments.format == "json":
            print(to_json({"path": path, **fields_of(data)}))
        else:
            lines = report_lines(path, data, arguments.top or None)
            print("\n" * (module is not modules[0]) + "\n".join(map(printable, lines)))
    faulty = [each for each in chosen if checked.has_errors(each) or each.fragment or not program_of(each)]
    for module in faulty:
        complain(f"{path}: {shortened(module.name)} {_fault(module)}; see `hlo-lsp check`")
    if not chosen:
        complain(f"{path} holds no HLO module")
    return 1 if faulty or not chosen else 0


def _fault(module: Module) -> str:
    if module.fragment:
        return "is only part of a module, so it has no peak"
    return "has errors" if program_of(module) else "has no instruction in an entry computation"


def _write_page(out: str, file: File, modules: list[Module], assignment: Assignment | None) -> None:
    module = max(modules, key=lambda module: measured(module).usage.peak_bytes)
    if file.path and os.path.exists(out) and os.path.samefile(out, file.path):
        raise Refused(f"{out} is the dump itself; give --html another file")
    page = page_html(page_data(file.checked, module, file.name, assignment)).encode(errors="replace")
    try:
        if os.path.exists(out) and not os.path.isfile(out):  # A pipe or device has no old page to keep.
            with open(out, "wb") as stream:
                stream.write(page)
        else:
            overwrite(out, page)
    except OSError as error:
        raise Refused(f"cannot write {out}: {error.strerror or error}") from None
    if len(modules) > 1:
        complain(f"{out} shows {shortened(module.name)}, whose peak is the highest; --module picks another")
