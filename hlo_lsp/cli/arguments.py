"""Arguments that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError


def add_paths(parser: ArgumentParser, stdin: str = "for standard input") -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"a file, a folder, or - {stdin}")
    parser.add_argument(
        "--embedded", action="store_true", help="in folders, also take source files that hold HLO"
    )


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a file, or - for standard input")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def add_module(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--module", metavar="NAME", help="one of several modules, by name or by number from 1"
    )


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ArgumentTypeError("expected a number from 0 up")
    return int(text)
