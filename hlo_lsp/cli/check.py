"""`hlo-lsp check`"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import counted
from hlo_lsp.cli import files, stages
from hlo_lsp.cli.arguments import add_module, add_paths, chosen_paths
from hlo_lsp.cli.check_formats import ROWS, joined
from hlo_lsp.cli.excerpts import render, with_footnote
from hlo_lsp.cli.output import Outcome, wants_colour
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.code_actions import is_fixed_by_fix_all, quick_fixes
from hlo_lsp.ide.diagnostics import RULES
from hlo_lsp.ide.settings import OFF, DiagnosticSettings
from hlo_lsp.ir.refusals import on_first_line
from hlo_lsp.ir.suggest import closest
from hlo_lsp.rewrite.guard import is_test
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace.disk import Unfit
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.regions import chosen_modules


@dataclass(kw_only=True)
class _Report(Outcome):
    path: str
    findings: list[stages.Finding] = field(default_factory=list)


def configure(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    add_module(parser)
    parser.add_argument("--format", choices=("text", *ROWS), default="text")
    parser.add_argument(
        "--ignore",
        type=_codes,
        action="extend",
        default=[],
        metavar="CODE,...",
        help="leave these diagnostics out",
    )
    parser.add_argument(
        "--severity",
        type=_severity,
        action="append",
        default=[],
        metavar="CODE=LEVEL",
        help=f"give a code another severity: {', '.join(Severity)}",
    )


def _codes(text: str) -> list[str]:
    codes = [code.strip() for code in text.split(",")]
    for code in codes:
        if code not in RULES:
            meant = closest(code, RULES)
            advice = f"did you mean '{meant}'?" if meant else f"the codes are {', '.join(RULES)}"
            raise argparse.ArgumentTypeError(f"no diagnostic has the code '{code}'; {advice}")
    return codes


def _severity(text: str) -> dict[str, str]:
    codes, _, level = text.partition("=")
    if level not in (*Severity, OFF):
        raise argparse.ArgumentTypeError(f"write CODE=LEVEL, where LEVEL is one of {', '.join(Severity)}")
    return dict.fromkeys(_codes(codes), level)


def run(arguments: argparse.Namespace) -> int:
    levels = {code: level for given in arguments.severity for code, level in given.items()}
    levels |= dict.fromkeys(arguments.ignore, OFF)
    kind, as_rows, colour = arguments.format, arguments.format in ROWS, wants_colour()
    paths = chosen_paths(arguments)
    rows: list[str] = []
    complaints: list[str] = []
    severities: Counter[Severity] = Counter()
    repeats, is_fixable = 0, False
    reports = for_each(partial(_check, levels, kind, colour, arguments.module), paths, "Checking")
    for _, group in groupby(reports, lambda each: each.path if as_rows else stages.module_of(each.path)):
        module = list(group)
        complaints += [complaint for report in module for complaint in report.complaints]
        shown = list(stages.once_each({report.path: report.findings for report in module}))
        repeats += sum(len(report.findings) for report in module) - len(shown)
        for finding, others in shown:
            severities[finding.severity] += 1
            is_fixable |= finding.is_fixable
            if as_rows:
                rows.append(finding.text)
            elif finding.text:
                print(with_footnote(finding.text, "also", others, colour) if others else finding.text)
    if as_rows:
        print(joined(kind, rows, complaints), end="")
    elif len(complaints) < len(paths):
        print(_summary(severities, len(paths) - len(complaints), repeats))
        if is_fixable and not severities[Severity.ERROR]:
            print("'hlo-lsp fix' removes the dead code.")
    return Outcome(complaints, 2 if complaints else 1 if severities[Severity.ERROR] else 0).tell()


def _summary(severities: Counter[Severity], file_count: int, repeats: int) -> str:
    nouns = {Severity.INFORMATION: "note"}
    counts = [counted(severities[level], nouns.get(level, level)) for level in Severity if severities[level]]
    summary = f"Checked {counted(file_count, 'file')}: {', '.join(counts) or 'nothing to report'}"
    if not repeats:
        return f"{summary}."
    return f"{summary}, and {counted(repeats, 'repeat')} in other stages, which --format json lists."


def _check(levels: dict[str, str], kind: str, colour: bool, wanted: str | None, path: str) -> _Report:
    settings = DiagnosticSettings(files.settings_for(path).diagnostics.severity | levels)
    report = _Report(path=path)

    def on_bug(what: str, error: Exception) -> None:
        report.complaints.append(f"{path}: internal error in {what}: {error!r}")

    try:
        file = File.load(path, partial(files.read_text, with_stablehlo=False))
        checked = file.checked
        found = diagnostics.local(checked, settings) + diagnostics.whole_module(checked, settings, on_bug)
        if wanted is not None and not file.document.refusal:
            modules = chosen_modules(file.document, wanted)
            found = [each for each in found if file.document.module_at(each.range.start.line) in modules]
    except Unfit as unfit:
        file, found = File.parse("", None, ""), [on_first_line(unfit.code, unfit.message, "")]
    except Refused as refusal:
        return _Report(path=path, complaints=[str(refusal)])
    found = diagnostics.in_text_order(found)
    texts = (
        (ROWS[kind](path, each) for each in found) if kind in ROWS else _as_text(path, file, found, colour)
    )
    keeps_dead_code = is_test(file.document)
    for diagnostic, identity, text in zip(found, stages.identities(found), texts, strict=True):
        finding = stages.Finding(
            identity, diagnostic.severity, text, is_fixed_by_fix_all(diagnostic) and not keeps_dead_code
        )
        report.findings.append(finding)
    return report


def _as_text(path: str, file: File, found: list[Diagnostic], colour: bool) -> Iterator[str]:
    """A text for each diagnostic. It is empty once too many of that code have been shown."""
    kept = iter(diagnostics.capped(found))
    seen: Counter[str] = Counter()
    for diagnostic in found:
        seen[diagnostic.code] += 1
        shown = next(kept) if seen[diagnostic.code] <= diagnostics.MOST_OF_A_CODE else None
        yield (render(path, file.lines, shown, _fix_titles(file.checked, shown), colour) if shown else "")


def _fix_titles(checked: Checked, diagnostic: Diagnostic) -> list[str]:
    """Dead code lists no fixes, because the summary names the command that removes it."""
    return [] if is_fixed_by_fix_all(diagnostic) else [fix.title for fix in quick_fixes(checked, diagnostic)]
