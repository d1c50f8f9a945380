"""`hlo-lsp graph`"""

import argparse
import sys

from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_file, chosen_file, whole_number
from hlo_lsp.cli.output import complain
from hlo_lsp.cli.output_file import write_output
from hlo_lsp.ide.graph.dot import dot_lines
from hlo_lsp.ide.graph.neighbourhood import DEFAULT_DEPTH, focus_on, graph
from hlo_lsp.ide.graph.page import graph_html
from hlo_lsp.workspace.lookup import named

_SPARE = 5000  # Instructions. The page has no server to ask for more.


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "name", metavar="NAME", help="an instruction, COMPUTATION/INSTRUCTION, or a computation for its root"
    )
    hops = f"how many hops to go toward producers, and toward users (default: {DEFAULT_DEPTH})"
    parser.add_argument("--depth", type=whole_number, default=DEFAULT_DEPTH, metavar="N", help=hops)
    parser.add_argument("--html", metavar="OUT", help="also write a page to explore, which needs no network")


def run(arguments: argparse.Namespace) -> int:
    file = files.load(chosen_file(arguments))
    found = named(file, arguments.name, arguments.module)
    focus = focus_on(found[0])
    if len(found) > 1:
        which = f"{len(found):,} things are named '{found[0].name}'; this is the one on line {focus.line + 1}"
        complain(f"{which}. To choose, write COMPUTATION/NAME.")
    if arguments.html:
        write_output(arguments.html, file, graph_html(graph(focus, file.name, arguments.depth, _SPARE)))
    sys.stdout.buffer.write("".join(f"{line}\n" for line in dot_lines(focus, arguments.depth)).encode())
    if has_errors := file.checked.has_errors(focus.computation.module):
        complain("the module has errors, so edges may be missing; see `hlo-lsp check`")
    return int(has_errors)
