"""python -m benchmarks.protos PROTO...: opening a proto with jaxlib warm, against opening its text."""

import argparse
import statistics
from pathlib import Path

from benchmarks.session import seconds
from hlo_lsp.workspace.uris import printed_uri
from tests.support.client import Client

_ROUNDS = 5


def _round(path: Path, with_printing: bool) -> float:
    """Seconds until the diagnostics are complete, in a server of its own so that nothing is remembered."""
    with Client(command=("-P", "-m", "hlo_lsp")) as client:  # The installed one, which may be compiled.
        uri = printed_uri(str(path))
        text = client.command("hlo-lsp.print", uri=uri)["text"]  # This starts jaxlib.

        def open_it() -> None:
            client.open(client.command("hlo-lsp.print", uri=uri)["text"] if with_printing else text, uri)
            client.settle(uri)

        return seconds(open_it)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.protos", description="Prints a Markdown table."
    )
    parser.add_argument("files", nargs="+", type=Path, help="protos")
    print("| | text, s | proto, s | ratio | its spread |\n|---|---|---|---|---|")
    for path in parser.parse_args().files:
        rounds = [(_round(path, False), _round(path, True)) for _ in range(_ROUNDS)]
        text, proto = map(statistics.median, zip(*rounds, strict=True))
        ratios = [from_proto / from_text for from_text, from_proto in rounds]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {path.name} | {text:.2f} | {proto:.2f} | {statistics.median(ratios):.2f} | {spread} |")


if __name__ == "__main__":
    main()
