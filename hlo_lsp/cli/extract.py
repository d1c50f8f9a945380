"""`hlo-lsp extract`"""

import argparse

from hlo_lsp.base.refusal import Refused
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_file, chosen_file, whole_number
from hlo_lsp.cli.output import complain, write_exactly
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.extract import extract
from hlo_lsp.rewrite.real import real
from hlo_lsp.workspace.disk import Unfit
from hlo_lsp.workspace.lookup import named


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "name", metavar="NAME", help="an instruction, COMPUTATION/INSTRUCTION, or a computation"
    )
    parser.add_argument(
        "--depth",
        type=whole_number,
        metavar="N",
        help="how many levels of an instruction's operands to keep (default: all)",
    )


def run(arguments: argparse.Namespace) -> int:
    file = files.load(chosen_file(arguments), _read)
    found = named(file, arguments.name, arguments.module)
    target = found[0]
    if len(found) > 1:
        line = (target if isinstance(target, Instruction) else target.name_span.anchor).line + 1
        which = f"{len(found):,} things are named '{target.name}'; this is the one on line {line}"
        complain(f"{which}. To choose, write COMPUTATION/NAME.")
    result = extract(real(file.document, target), arguments.depth)
    write_exactly(result.text.encode(errors="replace"))
    for warning in result.warnings:
        complain(warning)
    return int(result.has_errors)


def _read(path: str) -> str:
    """Unlike the other commands, this one exits with 2 for a file that is too large or undecodable."""
    try:
        return files.read_text(path)
    except Unfit as unfit:
        raise Refused(str(unfit)) from None
