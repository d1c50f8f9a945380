"""`hlo-lsp print`"""

import argparse

from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_file, chosen_file
from hlo_lsp.cli.output import write_exactly
from hlo_lsp.workspace.regions import chosen_modules
from hlo_lsp.workspace.texts import PrintedText


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)


def run(arguments: argparse.Namespace) -> int:
    path = chosen_file(arguments)
    wanted = arguments.module
    text = files.read_text(path)
    # What XLA has just printed is HLO, so only other text needs parsing, to be sure of that.
    if wanted is not None or not isinstance(text, PrintedText):
        file = files.load(path, lambda _: text)
        if wanted is not None:
            modules = chosen_modules(file.document, wanted)
            text = "".join(line for each in modules for line in file.lines[each.first_line : each.end_line])
    write_exactly(text.encode(errors="surrogateescape"))
    return 0
