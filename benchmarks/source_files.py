"""What a keystroke costs in a source file, as a share of opening it.

python benchmarks/source_files.py FILE
"""

import gc
import sys
from collections.abc import Callable
from statistics import median
from time import process_time

from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.workspace.file import File


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = process_time()
    work(*arguments)
    return process_time() - start


def report(file: File) -> None:
    diagnostics.local(file.checked, DiagnosticSettings())
    diagnostics.whole_module(file.checked, DiagnosticSettings(), print)


def main(path: str) -> None:
    gc.disable()
    file = File.load(path)
    opening = seconds(lambda: report(File.load(path)))
    report(file)
    if not file.host or not file.host.regions:
        sys.exit(f"{path} has no string with a module")
    print(f"{len(file.lines):,} lines, {len(file.host.regions):,} modules: opened in {opening * 1000:.0f} ms")
    module = file.document.modules[len(file.document.modules) // 2]
    root = module.entry.root.name_span.range.end
    code = Position(file.host.region_at(root).end.line + 1, 0)
    for what, place, text in (
        ("a letter in a string", root, "x"),
        ("a letter in code", code, "x"),
        ("a new line in code", code, "\n"),
    ):
        edit = Edit(Range(place, place), text)
        times = [(seconds(file.apply_in_turn, [edit]), seconds(report, file)) for _ in range(21)]
        reading, reporting = (median(column) for column in zip(*times, strict=True))
        share = (reading + reporting) / opening
        print(
            f"{what}: {reading * 1000:.1f} ms + {reporting * 1000:.1f} ms to report, {share:.1%} of opening"
        )


if __name__ == "__main__":
    main(sys.argv[1])
