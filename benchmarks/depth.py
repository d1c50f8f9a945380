"""python -m benchmarks.depth: how the processor time of the memory report grows with the depth of a nest."""

import gc
import time
from functools import partial

from benchmarks import modules
from hlo_lsp import load

_RUNS = 3
_SHALLOW, _DEEP = 245, 980
_NESTS = {
    "Calls": modules.call_nest,
    "Loops": partial(modules.loop_nests, 1, width=2),
    "Loops with wide state": partial(modules.loop_nests, 1, width=12),
    "Counted loops that copy": modules.copying_loop_nest,
}


def _seconds(text: str) -> float:
    module = load(text)
    gc.collect()
    start = time.process_time()
    module.memory()
    return time.process_time() - start


def main() -> None:
    gc.disable()
    print(f"| | {_DEEP} deep, s | Multiple of {_SHALLOW} deep (4 is linear) |\n|---|---|---|")
    for name, nest in _NESTS.items():
        rounds = [[_seconds(nest(depth)) for depth in (_SHALLOW, _DEEP)] for _ in range(_RUNS)]
        shallow, deep = map(min, zip(*rounds, strict=True))
        print(f"| {name} | {deep:.2f} | {deep / shallow:.1f} |", flush=True)


if __name__ == "__main__":
    main()
