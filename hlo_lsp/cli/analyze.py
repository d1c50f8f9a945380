"""`hlo-lsp analyze`"""

import argparse
from functools import partial

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.analysis.real_uses import Purpose
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_format, add_paths, chosen_paths
from hlo_lsp.cli.output import Outcome, printable
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.value_report import interfering_pairs, listed_values, report
from hlo_lsp.ir.nodes import Module
from hlo_lsp.verify.compatibility import brief

_HEADINGS = ("value", "line", "shape", "bytes", "buffer", "range", "last use", "notes")
_NUMERIC = ("line", "bytes", "buffer")
_FRAGMENT = "is only part of a module, so it has no live ranges"


def configure(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    add_format(parser)
    parser.add_argument("--interference", action="store_true", help="add the pairs of values that interfere")


def run(arguments: argparse.Namespace) -> int:
    as_json, status, gap = arguments.format == "json", 0, ""
    work = partial(_analyze, as_json, arguments.interference)
    for texts, outcome in for_each(work, chosen_paths(arguments), "Analysing"):
        for text in texts:
            print(gap + text)
            gap = "" if as_json else "\n"
        status = max(status, outcome.tell())
    return status


def _analyze(as_json: bool, with_pairs: bool, path: str) -> tuple[list[str], Outcome]:
    texts, outcome = [], Outcome()
    try:
        checked = files.load(path).checked
    except Refused as refusal:
        return [], Outcome([str(refusal)], refusal.status)
    for module in checked.document.modules:
        if module.fragment or checked.has_errors(module):
            fault = _FRAGMENT if module.fragment else "has errors, so these figures may be off"
            outcome.fail(1, f"{path}: {shortened(module.name)} {fault}; see `hlo-lsp check`")
        if module.fragment:
            continue
        pairs = None
        try:
            pairs = interfering_pairs(module) if with_pairs else None
        except Refused as refusal:
            outcome.fail(2, f"{path}: {refusal}")
        try:
            if as_json:
                extra = {"interference": pairs} if with_pairs else {}
                texts.append(to_json({"path": path, **fields_of(report(module)), **extra}))
            else:
                texts.append("\n".join(map(printable, _module_lines(path, module) + _pair_lines(pairs))))
        except Refused as refusal:
            outcome.fail(2, f"{path}: {refusal}")
    return texts, outcome


def _module_lines(path: str, module: Module) -> list[str]:
    numbers: dict[object, int] = {}
    rows = [_row(each, value, numbers) for each, values in listed_values(module).items() for value in values]
    lines = [f"{path}: {module.name}: {counted(len(rows), 'value')} in {counted(len(numbers), 'buffer')}"]
    if program := program_of(module):
        usage, calls = program.usage, program.calls
        at = f"step {usage.peak_step} of {calls.length} ({calls.at(usage.peak_step).name})"
        lines.append(f"Peak: {size_text(usage.peak_bytes)} at {at}")
        if not module.scheduled:
            lines.append("The module has no schedule: ranges and the peak are estimates, in text order.")
        if calls.merged:
            lines.append("Its calls are too many to count separately: call sites are merged.")
    return [*lines, "", *aligned([_HEADINGS, *rows], _NUMERIC)]


def _row(program: Program, value: HloValue, numbers: dict[object, int]) -> tuple[str, ...]:
    last, (start, end) = program.real_uses.last(value), program.live_ranges.of(value)
    notes = {
        "phi": value.is_phi,
        "shared": program.aliasing.is_shared(value),
        "read-only": program.live_ranges.is_read_only(value),
        "live out": program.is_entry and program.dataflow.is_live_out(value),
        "never runs": not program.is_entry,
    }
    return (
        shortened(value.name, 200),
        str(value.instruction.line + 1),
        brief(value.shape) if value.shape else "?",
        f"{value.bytes:,}",
        str(numbers.setdefault(program.aliasing.buffer_of(value), len(numbers))),
        f"{start}-{end}" if program.is_entry else "",
        "" if not last else "(result)" if last.purpose is Purpose.RESULT else last.instruction.name,
        ", ".join(note for note, applies in notes.items() if applies),
    )


def _pair_lines(pairs: list[tuple[str, str]] | None) -> list[str]:
    if pairs is None:
        return []
    by_first: dict[str, list[str]] = {}
    for one, other in pairs:
        by_first.setdefault(one, []).append(other)
    rows = [f"  {one} with {', '.join(others)}" for one, others in by_first.items()]
    return ["", f"Interference: {counted(len(pairs), 'pair')}", *rows]
