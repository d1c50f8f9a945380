"""Whether a program fits, and which of its figures an out-of-memory message speaks of."""

from collections.abc import Sequence

from hlo_lsp.reports.memory.records import FitVerdict, OutOfMemory, PaddedPeak, XlaSpace
from hlo_lsp.workspace.devices import Capacity
from hlo_lsp.workspace.memory_logs import Failure

# A message rounds its figure, and one about a whole program also counts its code and reserved memory.
_TOLERANCE = {"allocation": 0.01, "temporaries": 0.02, "program": 0.05, "rematerialized": 0.05}


def verdict(capacity: Capacity | None, device_bytes: int, xla: XlaSpace | None) -> FitVerdict | None:
    if capacity is None:
        return None
    needed, figure = (xla.total_bytes, "xla") if xla else (device_bytes, "device_bytes")
    return FitVerdict(
        needed <= capacity.bytes, needed, figure, capacity.bytes, capacity.source, capacity.is_gpu
    )


def out_of_memory(failures: Sequence[Failure], peak: PaddedPeak, xla: XlaSpace | None) -> OutOfMemory | None:
    """The message that is nearest to one of the program's figures, or else the last message."""
    if not failures:
        return None
    figures = {"xla": xla.total_bytes, "xla_temporaries": xla.split.get("temporary", 0)} if xla else {}
    figures |= {"device_bytes": peak.bytes, "temporaries": peak.split["temporary"]}
    # A runtime allocates each parameter and output on its own, and all temporaries as one block.
    single = {buffer.padded_bytes for buffer in peak.buffers}
    near = [
        (abs(size - failure.needed) / failure.needed, failure, figure, size)
        for failure in failures
        for figure, size in _candidates(failure, figures, single)
        if abs(size - failure.needed) <= _TOLERANCE[failure.request] * failure.needed
    ]
    if not near:
        last = failures[-1]
        return OutOfMemory(last.log, last.line, last.request, last.needed, last.available, None, None)
    # Rounding must not decide between figures, so the first of those that are as good as equal wins.
    _, failure, figure, size = min(near, key=lambda each: round(each[0], 3))
    return OutOfMemory(
        failure.log, failure.line, failure.request, failure.needed, failure.available, figure, size
    )


def _candidates(failure: Failure, figures: dict[str, int], single: set[int]) -> list[tuple[str, int]]:
    is_whole = failure.request in ("program", "rematerialized")
    found = [(name, size) for name, size in figures.items() if is_whole != name.endswith("temporaries")]
    return found + [("buffer", size) for size in single if failure.request == "allocation"]
