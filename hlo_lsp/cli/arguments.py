"""Arguments that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from hlo_lsp.cli import files


def add_paths(parser: ArgumentParser, stdin: str = "for standard input") -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"a file, a folder, or - {stdin}")
    parser.add_argument(
        "--embedded", action="store_true", help="in folders, also take source files that hold HLO"
    )
    parser.add_argument(
        "--force-exclude", action="store_true", help="leave out even named files that the settings exclude"
    )


def chosen_paths(arguments: Namespace) -> list[str]:
    """The files that the arguments of `add_paths` stand for."""
    paths = files.expand(arguments.paths, arguments.embedded)
    # Looking up each file's settings now stops the run once if they are wrong.
    return [path for path in paths if not (files.is_excluded(path) and arguments.force_exclude)]


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a file, or - for standard input")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def add_report_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "markdown", "json"), default="text")


def add_module(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--module", metavar="NAME", help="one of several modules, by name or by number from 1"
    )


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ArgumentTypeError("expected a number from 0 up")
    return int(text)
