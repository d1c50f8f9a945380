"""`hlo-lsp extract`"""

import argparse
import sys

from hlo_lsp.base.refusal import Refused
from hlo_lsp.cli import files
from hlo_lsp.cli.output import complain
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.suggest import closest
from hlo_lsp.rewrite.extract import extract
from hlo_lsp.syntax.dump_names import is_dump_name
from hlo_lsp.verify.checked import Checked

_MOST_CANDIDATES = 5000  # For "did you mean".


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument(
        "name", metavar="NAME", help="an instruction, COMPUTATION/INSTRUCTION, or a computation"
    )
    parser.add_argument(
        "--depth",
        type=_depth,
        metavar="N",
        help="how many levels of an instruction's operands to keep (default: all)",
    )


def _depth(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError("expected a number from 0 up")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    document = Checked(files.read(arguments.file).text, is_dump=is_dump_name(arguments.file)).document
    if document.refusal:
        complain(f"{arguments.file}: {document.refusal.message}")
        return 1
    name = arguments.name.replace("%", "")
    found = _named(document, name)
    if not found:
        raise Refused(f"nothing in {arguments.file} is named '{name}'{_suggestion(document, name)}")
    if len(found) > 1:
        which = f"{len(found):,} things are named '{name}'; this is the one on line {_line(found[0])}"
        complain(f"{which}. To choose, write COMPUTATION/NAME.")
    result = extract(found[0], arguments.depth)
    sys.stdout.buffer.write(result.text.encode(errors="replace"))
    for warning in result.warnings:
        complain(warning)
    return int(result.has_errors)


def _named(document: Document, name: str) -> list[Instruction | Computation]:
    """In each module: the computation, the entry's instruction, then the others."""
    home, _, name = name.rpartition("/")
    found: list[Instruction | Computation | None] = []
    for module in document.modules:
        found.append(None if home else module.names.get(name))
        for computation in sorted(module.computations, key=lambda each: each is not module.entry):
            found.append(computation.names.get(name) if home in ("", computation.name) else None)
    return list(filter(None, found))


def _line(target: Instruction | Computation) -> int:
    return (target if isinstance(target, Instruction) else target.name_span.anchor).line + 1


def _suggestion(document: Document, name: str) -> str:
    names = [
        f"{computation.name}/{each}" if "/" in name else each
        for module in document.modules
        for computation in module.computations
        for each in (computation.name, *computation.names)
        if "@" not in each
    ]
    alike = [each for each in names if each[:2] == name[:2]] if len(names) > _MOST_CANDIDATES else names
    meant = closest(name, alike[:_MOST_CANDIDATES])
    return f"; did you mean '{meant}'?" if meant else ""
