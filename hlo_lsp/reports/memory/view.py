"""The memory report as blocks: the peak and the verdict first, and then what holds the memory."""

from collections.abc import Iterator, Mapping
from math import ceil

from hlo_lsp.analysis.sizes import HOST_SPACE
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed, shortened, size_text
from hlo_lsp.reports.blocks import Block, Detail, Link, Note, Sentence, Strong, paragraph
from hlo_lsp.reports.memory import log_view, tables
from hlo_lsp.reports.memory.records import (
    GIVEN_LIMIT,
    ExplainedCopy,
    FitVerdict,
    LogReport,
    MemoryOptions,
    MemoryReport,
    PaddedPeak,
    XlaMismatch,
    XlaSpace,
    XlaTotals,
)
from hlo_lsp.reports.report import Brief, Complaint
from hlo_lsp.reports.source import python_text
from hlo_lsp.reports.words import short_name

_USUAL_ROWS, _FEW_ROWS = 5, 2  # With these, the report fits a screen.
_MUCH_SAVED = 0.1  # Of the peak, for the backward pass.
_WORTH_SAYING = 0.01  # Of the peak. Less padding or donation than this is listed only with `top`.
_JAX_GPU_SHARE = 0.75
_GROUNDS = {
    "xla": ": XLA's allocation is",
    "assignment": ", by our estimate: the allocation is",
    "device_bytes": ", by our estimate: the peak is",
}


class Scene(NamedTuple):
    """Some memory that the report can show: all of device memory, or one space."""

    name: str
    spaces: tuple[int, ...]
    peak: PaddedPeak
    allocated: XlaSpace | None
    is_device: bool


def scenes(report: MemoryReport) -> list[Scene]:
    """The first is shown unless a space is asked for."""
    xla = report.xla if isinstance(report.xla, XlaTotals) else None
    on_device = tuple(each.space for each in report.spaces if each.on_device)
    device = Scene("device memory", on_device, report.device, report.allocation, True)
    # XLA may move a buffer to another of the device's spaces without saying so in its layout.
    allocated = {each.space: each for each in xla.spaces if each.space not in on_device} if xla else {}
    others = [
        Scene(each.name, (each.space,), each.padded_peak, allocated.get(each.space), False)
        for each in report.spaces
        if (each.space,) != on_device
    ]
    return [device, *others] if on_device else others


def chosen_scene(report: MemoryReport, space: int | None) -> Scene:
    for scene in scenes(report):
        if space is None or scene.spaces == (space,):
            return scene
    used = listed([str(each.space) for each in report.spaces])
    raise Refused(f"{shortened(report.module)} has nothing in memory space {space}; it uses {used}")


def size(report: MemoryReport | LogReport) -> int:
    return report.out_of_memory.needed_bytes if isinstance(report, LogReport) else report.needed_bytes


def view(report: MemoryReport | LogReport, options: MemoryOptions) -> Iterator[Block]:
    if isinstance(report, LogReport):
        yield from log_view.log_alone(report, options.rows(2 * _USUAL_ROWS))
        return
    scene = chosen_scene(report, options.space)
    peak, most = scene.peak, options.rows(_USUAL_ROWS)
    yield from summary(report, scene, most)
    if options.advice and not report.scheduled:
        yield paragraph([Note("Advice needs a compiled module, with a schedule.")])
    yield tables.live_buffers(peak, most)
    if any(group.scope or group.phase != "other" for group in peak.by_scope):
        yield tables.by_scope(peak, most)
    if any(group.python for group in peak.by_python_line):
        yield tables.by_python_line(peak, most)
    yield from groupings(report, scene, most)
    yield from savings(report, peak, options.top)


def groupings(report: MemoryReport, scene: Scene, most: int) -> Iterator[Block]:
    yield tables.by_call_stack(scene.peak, most)
    if scene.is_device and any(group.parts for group in report.by_parameter):
        yield tables.by_parameter(report.by_parameter, most)
    if len(report.scoped_vmem) > 1:
        yield tables.scoped_vmem(report.scoped_vmem, most)


def summary(report: MemoryReport, scene: Scene, most: int) -> Iterator[Block]:
    yield paragraph(map(Note, report.estimate))
    sentences = [*_allocation(report, scene), *_peak(report, scene), *_other_spaces(report, scene)]
    sentences += _scoped_vmem(report)
    if report.verdict and scene.is_device:
        sentences.append(Sentence(Strong(outcome(report.verdict)), _grounds(report.verdict)))
    yield paragraph(sentences)
    if scene.is_device:
        yield from log_view.with_module(report, most)
        yield from _advice(report)


def _advice(report: MemoryReport) -> Iterator[Block]:
    if report.advice is None:
        return
    yield tables.advice(report.advice)
    sentences = [] if report.advice else [Sentence("We found no change whose saving we can predict.")]
    is_answered = any(each.kind in ("recompute", "offload") for each in report.advice)
    if report.device.saved_bytes > report.device.bytes * _MUCH_SAVED and not is_answered:
        saved = size_text(report.device.saved_bytes)
        sentences.append(
            Sentence(
                f"{saved} is saved for the backward pass, so jax.checkpoint may help. "
                "We can predict by how much only for about eight layers or more, in a regular schedule."
            )
        )
    yield paragraph(sentences)


def savings(report: MemoryReport, peak: PaddedPeak, top: int | None) -> Iterator[Block]:
    """Where memory or traffic may be spared."""
    most, least = (_FEW_ROWS, peak.bytes * _WORTH_SAYING) if top is None else (top, 0)
    if peak.bytes - peak.data_bytes >= least:
        yield tables.padding(peak, most)
    if report.advice is None and report.scheduled and report.donatable_bytes > least:
        yield paragraph([Sentence("Some arguments could be donated. --advice works out what that saves.")])
    elif report.advice is None and report.scheduled and peak.saved_bytes > peak.bytes * _MUCH_SAVED:
        yield paragraph([Sentence("--advice works out what recomputing or offloading saves.")])
    copies = [copy for copy in report.copies if copy.from_space == copy.to_space]
    transfers = [copy for copy in report.copies if copy.from_space != copy.to_space]
    yield tables.copies("Copies, most bytes moved first", copies, most)
    if top is not None:
        yield tables.copies("Transfers between spaces", transfers, most)
    yield paragraph(_transfers(transfers))


def brief(report: MemoryReport, options: MemoryOptions) -> Brief | None:
    if options.space is not None:
        return None
    verdict, failure, peak = report.verdict, report.out_of_memory, size_text(report.device_bytes)
    needed, about = size_text(report.needed_bytes), "about " if report.estimate else ""
    no_limit = "Where a dump names no device, or is not compiled yet, give --limit SIZE for a verdict."
    return Brief(
        figures={
            "needs": (about + needed, report.needed_bytes),
            "peak": (about + peak, report.device_bytes),
        },
        remarks={
            "verdict": outcome(verdict).lower() if verdict else "",
            "judged by": "XLA's allocation" if report.needed_by == "xla" else "our estimate",
        },
        notes=[f"{_limit(verdict)[0].upper()}{_limit(verdict)[1:]}." if verdict else no_limit],
        blocks=[
            *log_view.with_module(report, _USUAL_ROWS),
            *_advice(report),
            tables.live_buffers(scenes(report)[0].peak, _USUAL_ROWS),
        ],
        claim="the program in the log" if failure and failure.matches else "",
        is_always_listed=bool(verdict and (verdict.too_close_to_call or not verdict.fits)),
    )


def complaints(report: MemoryReport, options: MemoryOptions) -> Iterator[Complaint]:
    if options.log and not options.log.failures:
        yield Complaint(0, f"{options.log.path} has no out-of-memory message of XLA's with a size in it")
    if options.limit and report.verdict and not report.verdict.fits:
        yield Complaint(1, "")


def _peak(report: MemoryReport, scene: Scene) -> Iterator[Sentence]:
    peak, at = scene.peak, scene.peak.instruction
    title = "Estimated peak" if report.estimate else "Peak"
    yield Sentence(f"{title} of {scene.name}: ", *_exactly(peak.bytes), ", by our count of live buffers")
    python = f", from {python_text(at.python)}" if at.python else ""
    place = f" on line {at.line}, step {peak.step:,} of {report.steps:,}{python}"
    yield Detail("at ", Link(short_name(at.name), at.line), place)
    yield Detail(_split(peak.split))
    if saved := peak.saved_bytes:
        yield Detail(f"{size_text(saved)} ({saved / peak.bytes:.0%}) is saved for the backward pass")
    wasted = peak.bytes - peak.data_bytes
    if wasted and wasted >= peak.bytes * _WORTH_SAYING:
        share, data = f"{wasted / peak.bytes:.0%}", size_text(peak.data_bytes)
        yield Detail(f"{size_text(wasted)} ({share}) is padding, around {data} of data")
    if len(scene.spaces) > 1:
        yield Detail(f"{listed([f'S({space})' for space in scene.spaces])} count together as device memory")


def _allocation(report: MemoryReport, scene: Scene) -> Iterator[Sentence]:
    if isinstance(report.xla, XlaMismatch):
        yield Sentence(f"Not using {report.xla.report}: {report.xla.mismatch}.")
    if not scene.allocated:
        return
    total, whose = scene.allocated.total_bytes, "XLA's allocation"
    if report.needed_by == "assignment":
        error = f", give or take {size_text(report.error_bytes)}" if report.error_bytes else ""
        whose = f"our estimate of XLA's allocation{error}"
    yield Sentence("Needs ", *_exactly(total), f" of {scene.name}, by {whose}")
    gaps = total - scene.peak.bytes
    lost = f"; {size_text(gaps)} ({gaps / total:.0%}) is lost to gaps" if gaps > total * _WORTH_SAYING else ""
    yield Detail(_split(scene.allocated.split) + lost)


def _other_spaces(report: MemoryReport, scene: Scene) -> Iterator[Sentence]:
    """Each is named with its number, which the option `space` takes."""
    sizes = []
    for each in report.spaces:
        name, number = each.name.removeprefix("memory space "), f"S({each.space})"
        if each.space not in scene.spaces:
            sizes.append(
                f"{size_text(each.padded_peak.bytes)} in {name if number in name else f'{name} {number}'}"
            )
    if sizes:
        yield Sentence(f"Other spaces: {listed(sizes)}")


def _scoped_vmem(report: MemoryReport) -> Iterator[Sentence]:
    """That of the kernel that uses most."""
    for kernel in report.scoped_vmem[:1]:
        used = f"{size_text(kernel.bytes)} is used" if kernel.bytes else ""
        limit = f"{size_text(kernel.limit_bytes)} is allowed" if kernel.limit_bytes else ""
        figures = listed(list(filter(None, (used, limit))))
        name = Link(short_name(kernel.name), kernel.line)
        yield Sentence(
            f"Scoped VMEM, by XLA's figures: {figures} while ", name, f" on line {kernel.line} runs"
        )


def verdict_text(verdict: FitVerdict) -> str:
    """What the outcome rests on, as a sentence of its own."""
    text = _grounds(verdict).lstrip(",: ")
    return text[0].upper() + text[1:]


def _grounds(verdict: FitVerdict) -> str:
    needed, limit = verdict.needed_bytes, verdict.limit_bytes
    grounds = f"{_GROUNDS[verdict.judged_by]} {size_text(needed)}, and {_limit(verdict)}."
    if verdict.too_close_to_call:
        upshot = f"They are {size_text(abs(limit - needed))} apart, which is within our error."
    elif not verdict.fits:
        times = f" ({needed / limit:,.1f} times the limit)" if limit and needed >= 2 * limit else ""
        upshot = f"That is {size_text(needed - limit)} too much{times}."
    elif _needs_larger_share(verdict):
        least = ceil(100 * needed / limit) / 100
        setting = f"XLA_PYTHON_CLIENT_MEM_FRACTION must be {least} or more"
        upshot = f"JAX takes {_JAX_GPU_SHARE:.0%} of a GPU, so {setting}."
    else:
        upshot = f"That leaves {size_text(limit - needed)}."
    return f"{grounds} {upshot}"


def outcome(verdict: FitVerdict) -> str:
    if verdict.too_close_to_call:
        return "Too close to call"
    if not verdict.fits:
        return "Does not fit"
    return "Fits only with a larger share" if _needs_larger_share(verdict) else "Fits"


def _needs_larger_share(verdict: FitVerdict) -> bool:
    return verdict.gpu and verdict.needed_bytes > _JAX_GPU_SHARE * verdict.limit_bytes


def _limit(verdict: FitVerdict) -> str:
    size = size_text(verdict.limit_bytes)
    return (
        f"the limit is {size}"
        if verdict.limit_source == GIVEN_LIMIT
        else f"{verdict.limit_source} has {size}"
    )


def _transfers(transfers: list[ExplainedCopy]) -> Iterator[Sentence]:
    """Copies between memory spaces are planned prefetches and offloads, so they are only added up."""
    for is_host, title in ((True, "Transfers to and from the host"), (False, "Transfers on the device")):
        chosen = [each for each in transfers if (HOST_SPACE in (each.from_space, each.to_space)) == is_host]
        if chosen:
            at_least = "at least " if any(each.runs is None for each in chosen) else ""
            moved = size_text(sum(each.moved_bytes for each in chosen))
            yield Sentence(f"{title}: {len(chosen):,}, which move {at_least}{moved} in all.")


def _exactly(size: int) -> tuple[Strong, str]:
    return Strong(size_text(size)), f" ({size:,} bytes)" if size >= 1024 else ""


def _split(sizes: Mapping[str, int]) -> str:
    parts = [f"{tables.plural(kind)} {size_text(size)}" for kind, size in sizes.items() if size]
    return ", ".join(parts) or "nothing"
