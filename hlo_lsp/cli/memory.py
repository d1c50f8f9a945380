"""`hlo-lsp memory`"""

import argparse
import os

from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.cli import files
from hlo_lsp.cli.memory_text import report_lines
from hlo_lsp.cli.output import complain, printable
from hlo_lsp.cli.overwrite import overwrite
from hlo_lsp.ide.memory.page import page_data, page_html
from hlo_lsp.ide.memory.report import report
from hlo_lsp.ide.memory.words import measured
from hlo_lsp.ir.nodes import Module
from hlo_lsp.server.assignments import assignment_beside
from hlo_lsp.syntax.dump_names import is_dump_name
from hlo_lsp.verify.checked import Checked


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--html", metavar="OUT", help="also write a page with a chart, which needs no network"
    )
    parser.add_argument(
        "--module", metavar="NAME", help="one of several modules, by name or by number from 1"
    )
    parser.add_argument(
        "--top",
        type=_count,
        default=10,
        metavar="N",
        help="rows in each table of text (default 10; 0 for all)",
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, or 0 for all")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.path
    if os.path.isdir(path):
        raise Refused(f"{path} is a folder; give one dump in it, such as a *after_optimizations.txt")
    try:
        checked = Checked(files.read(path).text, is_dump=is_dump_name(path))
    except files.Unfit as refusal:
        complain(str(refusal))
        return 1
    if checked.document.refusal:
        complain(f"{path}: {checked.document.refusal.message}")
        return 1
    chosen = _chosen(checked.document.modules, arguments.module)
    modules = [module for module in chosen if not module.fragment and program_of(module)]
    assignment = None if path == files.STDIN else _assignment(path)
    if arguments.html and modules:
        _write_page(arguments, checked, modules, assignment)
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


def _assignment(path: str) -> Assignment | None:
    """XLA's report beside the dump. Either of the two may be compressed."""
    path = path.removesuffix(files.GZIP_SUFFIX)
    compressed = f"{os.path.splitext(path)[0]}-buffer-assignment.txt{files.GZIP_SUFFIX}"
    found = assignment_beside(path)
    if found is None and os.path.isfile(compressed):
        try:
            return Assignment(os.path.basename(compressed), files.read(compressed).text)
        except Refused as refusal:
            complain(str(refusal))
    return found


def _chosen(modules: list[Module], wanted: str | None) -> list[Module]:
    if wanted is None:
        return modules
    named = [module for module in modules if module.name == wanted]
    numbered = [module for number, module in enumerate(modules, 1) if str(number) == wanted]
    if not named and not numbered:
        names = listed([f"'{shortened(module.name)}'" for module in modules])
        raise Refused(f"there is no module '{wanted}'; the file has {names or 'none'}")
    return named or numbered


def _write_page(
    arguments: argparse.Namespace, checked: Checked, modules: list[Module], assignment: Assignment | None
) -> None:
    module, out = max(modules, key=lambda module: measured(module).usage.peak_bytes), arguments.html
    if os.path.exists(out) and os.path.exists(arguments.path) and os.path.samefile(out, arguments.path):
        raise Refused(f"{out} is the dump itself; give --html another file")
    name = "" if arguments.path == files.STDIN else os.path.basename(arguments.path)
    page = page_html(page_data(checked, module, name, assignment)).encode(errors="replace")
    try:
        if os.path.exists(out) and not os.path.isfile(out):  # A pipe or device has no old page to keep.
            with open(out, "wb") as file:
                file.write(page)
        else:
            overwrite(out, page)
    except OSError as error:
        raise Refused(f"cannot write {out}: {error.strerror or error}") from None
    if len(modules) > 1:
        complain(f"{out} shows {shortened(module.name)}, whose peak is the highest; --module picks another")
