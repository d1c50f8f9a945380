"""python -m benchmarks.fixes FILE...: what fixes cost, as multiples of reading and verifying the file."""

import argparse
import gc
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hlo_lsp.ide.code_actions import fix_all, quick_fixes
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.ide.navigation.rename import verified_rename
from hlo_lsp.verify.checked import Checked

_RUNS = 3
_COLUMNS = ("Fix-all", "Remove", "Insert a copy", "Rename")


def _seconds(work: Callable[[], object]) -> float:
    """The least processor time of some runs."""
    times = []
    for _ in range(_RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _changes(checked: Checked) -> list[Callable[[], object] | None]:
    """One for each column, taken from the middle of the first module; None if it has nothing to fix."""
    module = checked.document.modules[0]

    def quick_fix(*codes: str) -> Callable[[], object] | None:
        checks = filter(None, (RULES[code].check_module for code in codes))
        found = [diagnostic for check in checks for diagnostic in check(module)]
        return quick_fixes(checked, found[len(found) // 2])[0].edits if found else None

    instructions = list(module.instructions())
    name = instructions[len(instructions) // 2].name_span.range.start
    removal = quick_fix("dead-instruction", "dead-computation")
    rename = partial(verified_rename, checked, name, "renamed")
    return [fix_all(checked).edits if removal else None, removal, quick_fix("interference"), rename]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.fixes", description="Prints a Markdown table."
    )
    parser.add_argument("files", nargs="+", type=Path)
    gc.disable()
    print("| File |", " | ".join(_COLUMNS), "|\n" + "|---" * (len(_COLUMNS) + 1) + "|")
    for path in parser.parse_args().files:
        read = partial(Checked, path.read_text())
        reading = _seconds(read)
        cells = (f"{_seconds(change) / reading:.2f}" if change else "" for change in _changes(read()))
        print(f"| {path.stem} |", " | ".join(cells), "|", flush=True)
        gc.collect()


if __name__ == "__main__":
    main()
