"""python -m benchmarks {latency,scaling,endurance} [FILE...]"""

import argparse
from pathlib import Path

from benchmarks import growth, latency, modules
from tests.xla.oracle import Oracle

_GENERATED_SIZE = 40_000


def _print_table(rows: dict[str, dict[str, float]]) -> None:
    columns = list(next(iter(rows.values())))
    print("| |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        print(
            f"| {name} |",
            " | ".join(f"{row[c]:.0f}" if row[c] >= 100 else f"{row[c]:.2g}" for c in columns),
            "|",
        )


def _transposed(table: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    return {key: {name: row[key] for name, row in table.items()} for key in next(iter(table.values()))}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints Markdown tables.")
    parser.add_argument("what", choices=("latency", "scaling", "endurance"))
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        help="dumps, generated if left out; for scaling, pairs of a small and a large one",
    )
    arguments = parser.parse_args()
    texts = {path.stem: path.read_text() for path in arguments.files}
    if arguments.what == "scaling":
        if len(arguments.files) % 2:
            parser.error("scaling takes pairs of files")
        read = [path.read_text() for path in arguments.files]
        pairs = {str(arguments.files[n].stem): (read[n], read[n + 1]) for n in range(0, len(read), 2)}
        pairs = pairs or {kind.__name__: (kind(5_000), kind(50_000)) for kind in modules.KINDS}
        _print_table({name: growth.tenfold(*pair) for name, pair in pairs.items()})
        return
    texts = texts or {"generated": modules.small_computations(_GENERATED_SIZE)}
    if arguments.what == "endurance":
        _print_table(_transposed({name: growth.endurance(text) for name, text in texts.items()}))
        return
    with Oracle() as xla:
        _print_table(_transposed({name: latency.measure(xla, text) for name, text in texts.items()}))


if __name__ == "__main__":
    main()
