"""python -m benchmarks.cost [FILE...]: the processor time of `cost`, as a multiple of that of `check`."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import modules

_RUNS = 3
_COMMANDS = (("check",), ("cost",), ("cost", "--format", "json"))


def _processor_seconds(*words: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "hlo_lsp", *map(str, words)], stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cost", description="Prints a Markdown table.")
    parser.add_argument("files", nargs="*", type=Path, help="dumps; generated if left out")
    with tempfile.TemporaryDirectory() as folder:
        paths = parser.parse_args().files
        if not paths:
            paths = [Path(folder, f"{kind.__name__}.hlo") for kind in modules.KINDS]
            for path, kind in zip(paths, modules.KINDS, strict=True):
                path.write_text(kind(40_000))
        print("| | `check`, s | `cost` / `check` | as JSON |\n|---|---|---|---|")
        for path in paths:
            rounds = [[_processor_seconds(*command, path) for command in _COMMANDS] for _ in range(_RUNS)]
            check, text, as_json = map(min, zip(*rounds, strict=True))
            print(f"| {path.stem} | {check:.2f} | {text / check:.2f} | {as_json / check:.2f} |", flush=True)


if __name__ == "__main__":
    main()
