"""python -m benchmarks.comparing [--pair A B]... [--passes FOLDER]: `diff` and `history` beside `check`.

Linux only. Times are processor times of whole commands, workers included: the least of three runs.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import modules

_RUNS = 3
_PAIR_SIZE, _STEP_SIZE, _STEPS = 40_000, 2_000, 150


def _measure(*words: object) -> tuple[float, float]:
    """Seconds, and the most memory in MB."""
    runs = []
    for _ in range(_RUNS):
        command = [sys.executable, "-m", "hlo_lsp", *map(str, words)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{' '.join(command)} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def _row(label: str, checked: Path, *words: object) -> None:
    (base, _), (seconds, memory) = _measure("check", checked), _measure(*words)
    print(f"| {label} | {seconds:.2f} | {base:.2f} | {seconds / base:.2f} | {memory:.0f} |", flush=True)


def _generated_pair(folder: Path) -> list[Path]:
    text, paths = modules.scheduled_fusions(_PAIR_SIZE), [folder / "before.hlo", folder / "after.hlo"]
    paths[0].write_text(text)
    paths[1].write_text(text.replace("f32", "f16"))
    return paths


def _generated_passes(folder: Path) -> Path:
    folder.mkdir()
    for step in range(_STEPS):
        name = f"module_0000.f.{step:04}.pipeline.after_pass{step}.before_pass{step + 1}.txt"
        (folder / name).write_text(modules.scheduled_fusions(_STEP_SIZE + 10 * (step % 7)))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.comparing", description="Prints a table.")
    parser.add_argument(
        "--pair", nargs=2, type=Path, action="append", help="two dumps; generated if left out"
    )
    parser.add_argument("--passes", type=Path, help="one module's pass dumps; generated if left out")
    arguments = parser.parse_args()
    print("| Command | Seconds | `check`, seconds | Ratio | Memory, MB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for pair in arguments.pair or [_generated_pair(Path(scratch))]:
            larger = max(pair, key=lambda path: path.stat().st_size)
            _row(f"diff {pair[0].stem} {pair[1].stem}", larger, "diff", *pair)
        whole, part = arguments.passes or _generated_passes(Path(scratch, "passes")), Path(scratch, "part")
        # The last quarter has the largest dumps, so its memory should be that of the whole.
        dumps = sorted(whole.glob("*.[0-9][0-9][0-9][0-9].*.txt"))
        part.mkdir()
        for path in dumps[-len(dumps) // 4 :]:
            (part / path.name).symlink_to(path.resolve())
        _row(f"history, {len(dumps)} passes", whole, "history", whole)
        _row("history, the last quarter of them", part, "history", part)


if __name__ == "__main__":
    main()
