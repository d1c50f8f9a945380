"""`hlo-lsp analyze`"""

import argparse
from dataclasses import dataclass, field
from functools import partial

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.real_uses import Purpose
from hlo_lsp.base.records import fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_format, add_paths
from hlo_lsp.cli.output import Outcome, printable
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.cli.tables import aligned
from hlo_lsp.ide.value_report import interfering_pairs, listed_values, report
from hlo_lsp.ir.nodes import Module
from hlo_lsp.verify.compatibility import brief

_HEADINGS = ("value", "line", "shape", "bytes", "buffer", "range", "last use", "notes")
_NUMERIC = ("line", "bytes", "buffer")


@dataclass
class _Result(Outcome):
    modules: list[str] = field(default_factory=list)  # Ready to print.


def configure(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    add_format(parser)
    parser.add_argument("--interference", action="store_true", help="add the pairs of values that interfere")


def run(arguments: argparse.Namespace) -> int:
    as_json, status, gap = arguments.format == "json", 0, ""
    work = partial(_analyze, as_json, arguments.interference)
    for result in for_each(work, files.expand(arguments.paths), "Analysing"):
        for text in result.modules:
            print(gap + text)
            gap = "" if as_json else "\n"
        status = max(status, result.tell())
    return status


def _analyze(as_json: bool, with_pairs: bool, path: str) -> _Result:
    result = _Result()
    try:
        checked = files.load(path).checked
    except Refused as refusal:
        result.refuse(refusal)
        return result
    for module in checked.document.modules:
        if module.fragment:
            fault = "is only part of a module, so it has no live ranges"
            result.fail(1, f"{path}: {shortened(module.name)} {fault}; see `hlo-lsp check`")
            continue
        if checked.has_errors(module):
            result.fail(
                1, f"{path}: {module.name} has errors, so these figures may be off; see `hlo-lsp check`"
            )
        pairs = None
        try:
            pairs = interfering_pairs(module) if with_pairs else None
        except Refused as refusal:
            result.fail(2, f"{path}: {refusal}")
        if as_json:
            extra = {"interference": pairs} if with_pairs else {}
            result.modules.append(to_json({"path": path, **fields_of(report(module)), **extra}))
        else:
            lines = [*_module_lines(path, module), *_pair_lines(pairs)]
            result.modules.append("\n".join(map(printable, lines)))
    return result


def _module_lines(path: str, module: Module) -> list[str]:
    listed = listed_values(module)
    rows: list[tuple[str, ...]] = [_HEADINGS]
    numbers: dict[object, int] = {}
    for program, values in listed.items():
        for value in values:
            rows.append(
                _row(program, value, numbers.setdefault(program.aliasing.buffer_of(value), len(numbers)))
            )
    lines = [f"{path}: {module.name}: {counted(len(rows) - 1, 'value')} in {counted(len(numbers), 'buffer')}"]
    for program in (program for program in listed if program.is_entry):
        usage, calls = program.usage, program.calls
        at = f"step {usage.peak_step} of {calls.length} ({calls.at(usage.peak_step).name})"
        lines.append(f"Peak: {size_text(usage.peak_bytes)} at {at}")
        if not module.scheduled:
            lines.append("The module has no schedule: ranges and the peak are estimates, in text order.")
        if calls.merged:
            lines.append("Its calls are too many to count separately: call sites are merged.")
    return [*lines, "", *aligned(rows, _NUMERIC)]


def _row(program: Program, value: HloValue, buffer: int) -> tuple[str, ...]:
    last, (start, end) = program.real_uses.last(value), program.live_ranges.of(value)
    notes = {
        "phi": value.is_phi,
        "shared": value in program.aliasing.links,
        "read-only": program.live_ranges.is_read_only(value),
        "live out": program.is_entry and program.dataflow.is_live_out(value),
        "never runs": not program.is_entry,
    }
    return (
        shortened(value.name, 200),
        str(value.instruction.line + 1),
        brief(value.shape) if value.shape else "?",
        f"{value.bytes:,}",
        str(buffer),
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
