"""The summary's answer to whether a program fits, and what would make it need less."""

from collections.abc import Iterator
from itertools import islice

from hlo_lsp.analysis.device_table import DEVICES
from hlo_lsp.analysis.memory.spaces import is_for_tpu
from hlo_lsp.base.records import replace
from hlo_lsp.base.wording import counted, size_text
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.leads import WORTH_SAYING, Lead, from_line, is_same_line, leads_part, ranked
from hlo_lsp.reports.blocks import Link, Note, Sentence, paragraph
from hlo_lsp.reports.memory import log_view
from hlo_lsp.reports.memory import view as memory_view
from hlo_lsp.reports.memory.build import build, fit_verdict
from hlo_lsp.reports.memory.records import FitVerdict, LiveBuffer, MemoryReport, PaddedPeak
from hlo_lsp.reports.memory.tables import plural, without_layout
from hlo_lsp.reports.render.page import page_blocks
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.source import python_text
from hlo_lsp.reports.words import percent_text, short_name
from hlo_lsp.workspace.devices import Capacity

_MOST_ADVISED = 4
_MOST_ADVISED_UNASKED = 5000  # Instructions.
_UPSHOTS = {True: " It then fits.", False: " That alone is not enough.", None: ""}


def fit(explored: Explored) -> object:
    report: MemoryReport | None = explored.result("memory")
    if report is None:
        return None
    on_devices = dict(_on_devices(explored.subject, report))
    own = _judged(report.verdict) if report.verdict else _unjudged(report, bool(on_devices))
    if report.out_of_memory and report.out_of_memory.matches and own["tone"] != "bad":
        own |= {
            "headline": "Ran out of memory",
            "tone": "bad",
            "text": f"The log below says so. {own['text']}",
        }
    split = report.allocation.split if report.allocation else report.device.split
    return {
        "answer": own,
        "on_devices": on_devices,
        "split": [(kind, plural(kind), size) for kind, size in split.items() if size],
        "notes": page_blocks([paragraph(map(Note, report.estimate))]),
        "lacks_advice": _lacks_advice(report) and len(explored.instructions) > _MOST_ADVISED_UNASKED,
        "failure": page_blocks(log_view.with_module(report, 0)),
        "leads": leads_part(
            [
                *islice(_advised(explored, report), _MOST_ADVISED),
                *ranked(_held(report.device), report.device.bytes),
            ]
        ),
    }


def _judged(verdict: FitVerdict) -> dict[str, object]:
    headline = memory_view.outcome(verdict)
    tone = {"Fits": "good", "Does not fit": "bad"}.get(headline, "notice")
    text = memory_view.verdict_text(verdict)
    return {"headline": headline, "tone": tone, "text": text, "limit": verdict.limit_bytes}


def _unjudged(report: MemoryReport, has_devices: bool) -> dict[str, object]:
    headline = f"Needs {'about ' if report.estimate else ''}{size_text(report.needed_bytes)}"
    basis = "XLA's allocation" if report.needed_by == "xla" else "our estimate"
    how = "Pick a device" if has_devices else "Give --limit a size"
    return {"headline": headline, "tone": "", "text": f"That is {basis}. {how} for a verdict."}


def _on_devices(subject: Subject, report: MemoryReport) -> Iterator[tuple[str, object]]:
    """A compiled module runs only on its own kind of device."""
    module, dump = subject.module, subject.file.dump
    if dump and dump.backend == "cpu":
        return
    for device in DEVICES.values():
        if not module.scheduled or device.is_gpu != is_for_tpu(module):
            capacity = Capacity(device.memory_bytes, f"the {device.name}", device.is_gpu)
            verdict = fit_verdict(capacity, report.needed_bytes, report.needed_by, report.error_bytes)
            yield device.name, verdict and _judged(verdict)


def _lacks_advice(report: MemoryReport) -> bool:
    return report.advice is None and report.scheduled


def _advised(explored: Explored, report: MemoryReport) -> Iterator[Lead]:
    """A reader of the page cannot add `--advice`, so a small module gets it unasked."""
    if _lacks_advice(report) and len(explored.instructions) <= _MOST_ADVISED_UNASKED:
        report = build(explored.subject, replace(explored.options("memory"), advice=True))
    for each in report.advice or ():
        if each.saved_bytes > WORTH_SAYING * report.needed_bytes or each.makes_it_fit:
            place = " See ", Link(short_name(each.name), each.line), f"{from_line(each.python)}."
            sentence = Sentence(each.change, _UPSHOTS[each.makes_it_fit], *place)
            yield Lead(each.saved_bytes, "saved, by our estimate", sentence)


def _held(peak: PaddedPeak) -> Iterator[Lead]:
    for padding in peak.padding[:1]:
        start = f"Padding in {counted(padding.buffers, 'buffer')} like "
        sentence = Sentence(start, Link(short_name(padding.name), padding.line), f": {padding.reason}.")
        yield Lead(padding.wasted_bytes, "wasted at the peak", sentence)
    saved = Sentence("So much is saved for the backward pass, which recomputing or offloading may lessen.")
    yield Lead(peak.saved_bytes, "live at the peak", saved)
    if group := next((each for each in peak.by_python_line if each.python), None):
        share, buffers = percent_text(group.padded_bytes, peak.bytes), counted(group.buffers, "buffer")
        start = f"{python_text(group.python)} holds more than any other line: {buffers}, {share} of the peak."
        largest = next(each for each in peak.buffers if is_same_line(each.python, group.python))
        sentence = Sentence(f"{start} The largest is ", *_described(largest))
        yield Lead(group.padded_bytes, "live at the peak", sentence)
    elif temporary := next((each for each in peak.buffers if each.kind == "temporary"), None):
        sentence = Sentence("The largest temporary is ", *_described(temporary))
        yield Lead(temporary.padded_bytes, "live at the peak", sentence)


def _described(buffer: LiveBuffer) -> tuple[Link, str]:
    named = buffer.written_by or buffer
    return Link(short_name(named.name), named.line), f", of {without_layout(buffer.shape)}."
