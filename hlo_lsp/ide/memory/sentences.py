"""What the memory report says ahead of its tables. An indented sentence adds to the one before it."""

from collections import Counter
from collections.abc import Iterator, Mapping

from hlo_lsp.analysis.sizes import HOST_SPACE
from hlo_lsp.base.wording import counted, listed, size_text
from hlo_lsp.ide.memory.records import (
    ExplainedCopy,
    LiveBuffer,
    MemoryReport,
    PaddedPeak,
    SpacePeak,
    Verdict,
    XlaMismatch,
)
from hlo_lsp.ide.memory.report import moved_bytes, xla_space
from hlo_lsp.ide.memory.words import plural, python_line_text, short_name

JUDGES = {"xla": "XLA's allocation", "device_bytes": "the peak"}

_JAX_GPU_SHARE = 0.75
_MOST_BLAMED = 3
_REQUESTS = {
    "program": "the program needed {}",
    "temporaries": "the temporaries needed {}",
    "rematerialized": "rematerialization got no lower than {}",
    "allocation": "an allocation of {} failed",
}
_MATCHES = {
    "xla": "XLA's allocation for this program",
    "xla_temporaries": "the block that XLA allocates for this program's temporaries",
    "device_bytes": "this program's peak",
    "temporaries": "the temporaries at this program's peak",
    "buffer": "the size of one buffer at this program's peak",
}


def summary(report: MemoryReport, space: SpacePeak) -> Iterator[str]:
    peak, at = space.padded_peak, space.padded_peak.instruction
    what = space.name if space.space else "device memory"
    yield f"{'Estimated peak' if report.estimate else 'Peak'} of {what}: {_exactly(peak.bytes)}"
    python = f", from {python_line_text(at.python)}" if at.python else ""
    yield f"  at {short_name(at.name)} on line {at.line}, step {peak.step:,} of {report.steps:,}{python}"
    yield f"  {_split(peak.split)}"
    if saved := peak.saved_bytes:
        yield f"  {size_text(saved)} ({saved / peak.bytes:.0%}) is saved for the backward pass"
    yield from _padding(peak)
    yield from _xla(report, space)
    if others := [each for each in report.spaces if each is not space]:
        sizes = [f"{size_text(each.padded_peak.bytes)} in {_brief_space(each)}" for each in others]
        yield f"Other spaces: {listed(sizes)}"
    if report.verdict and not space.space:
        yield verdict_text(report.verdict)


def verdict_text(verdict: Verdict) -> str:
    needed, limit = verdict.needed_bytes, verdict.limit_bytes
    figures = f"{JUDGES[verdict.judged_by]} is {size_text(needed)}, and {limit_text(verdict)}"
    if not verdict.fits:
        times = f" ({needed / limit:,.1f} times the limit)" if limit and needed >= 2 * limit else ""
        return f"Does not fit: {figures}. That is {size_text(needed - limit)} too much{times}."
    text = f"Fits: {figures}. That leaves {size_text(limit - needed)}."
    if needs_larger_share(verdict):
        text += (
            f" JAX takes only {_JAX_GPU_SHARE:.0%} of a GPU unless XLA_PYTHON_CLIENT_MEM_FRACTION is raised."
        )
    return text


def needs_larger_share(verdict: Verdict) -> bool:
    return verdict.fits and verdict.gpu and verdict.needed_bytes > _JAX_GPU_SHARE * verdict.limit_bytes


def limit_text(verdict: Verdict) -> str:
    verb = "is" if verdict.limit_source.startswith("--") else "has"
    return f"{verdict.limit_source} {verb} {size_text(verdict.limit_bytes)}"


def out_of_memory_text(report: MemoryReport) -> Iterator[str]:
    """Leads from the figure in a log to the buffers that make it up."""
    failure = report.out_of_memory
    if failure is None:
        return
    available = f", with {size_text(failure.available_bytes)} available" if failure.available_bytes else ""
    request = _REQUESTS[failure.request].format(size_text(failure.needed_bytes))
    yield f"Out of memory in {failure.log}, line {failure.line}: {request}{available}."
    if failure.matches is None or failure.matched_bytes is None:
        yield "  No figure here is near that, so the message may be about a program that is not shown."
        return
    yield f"  That matches {_MATCHES[failure.matches]}, {size_text(failure.matched_bytes)}."
    buffers = report.spaces[0].padded_peak.buffers
    if failure.matches == "buffer":
        alike = [short_name(each.name) for each in buffers if each.padded_bytes == failure.matched_bytes]
        yield f"  Buffers of that size: {listed(alike, _MOST_BLAMED)}."
        return
    if failure.matches.endswith("temporaries"):
        buffers = tuple(buffer for buffer in buffers if buffer.kind == "temporary")
    yield from _largest(buffers, failure.matched_bytes)


def _largest(buffers: tuple[LiveBuffer, ...], whole: int) -> Iterator[str]:
    """Many buffers of one line and size are usually one array in each layer."""
    sizes, counts = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for buffer in buffers:
        key = buffer.shape.partition("{")[0], python_line_text(buffer.python)
        sizes[key] += buffer.padded_bytes
        counts[key] += 1
    for (shape, python), size in sizes.most_common(_MOST_BLAMED):
        if size >= whole / 100:
            what = f"{counted(counts[shape, python], 'buffer')} of {shape}{python and ' from '}{python}"
            yield f"  {size_text(size)} ({min(size / whole, 1):.0%}) of it is {what}."


def transfers_text(transfers: list[ExplainedCopy]) -> Iterator[str]:
    """Copies between memory spaces are planned prefetches and offloads, so they are only added up."""
    by_host = {True: "Transfers to and from the host", False: "On-chip transfers"}
    for is_host, title in by_host.items():
        if chosen := [
            each for each in transfers if (HOST_SPACE in (each.from_space, each.to_space)) == is_host
        ]:
            at_least = "at least " * any(each.runs is None for each in chosen)
            moved = size_text(sum(map(moved_bytes, chosen)))
            yield f"{title}: {len(chosen):,}, which move {at_least}{moved} in all."


def _padding(peak: PaddedPeak) -> Iterator[str]:
    wasted = peak.bytes - peak.data_bytes
    if wasted and wasted >= peak.bytes / 100:
        share, data = f"{wasted / peak.bytes:.0%}", size_text(peak.data_bytes)
        yield f"  {size_text(wasted)} ({share}) is padding, around {data} of data"


def _xla(report: MemoryReport, space: SpacePeak) -> Iterator[str]:
    if isinstance(report.xla, XlaMismatch):
        yield f"Not using {report.xla.report}: {report.xla.mismatch}."
    elif theirs := xla_space(report.xla, space.space):
        yield f"XLA's allocation: {_exactly(theirs.total_bytes)}"
        yield f"  {_split(theirs.split)}"
        if theirs.total_bytes < space.padded_peak.bytes:
            yield "  less than the peak, as XLA can write a result over an operand that nothing else needs"


def _brief_space(space: SpacePeak) -> str:
    """It always has the number, which `--space` takes."""
    name, number = space.name.removeprefix("memory space "), f"S({space.space})"
    return name if number in name or not space.space else f"{name} {number}"


def _exactly(size: int) -> str:
    return f"{size_text(size)} ({size:,} bytes)" if size >= 1024 else size_text(size)


def _split(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{plural(kind)} {size_text(size)}" for kind, size in sizes.items() if size) or "nothing"
