"""`hlo-lsp check`"""

import argparse
import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from hlo_lsp.cli import files
from hlo_lsp.cli.excerpts import Excerpts
from hlo_lsp.cli.output import complain, wants_colour
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.code_actions import is_fixed_by_fix_all, quick_fixes
from hlo_lsp.ide.settings import OFF, DiagnosticSettings
from hlo_lsp.ir.refusals import TOO_LONG, on_first_line
from hlo_lsp.ir.suggest import closest
from hlo_lsp.refusal import Refused
from hlo_lsp.syntax.diagnostic import SEVERITIES, Diagnostic, Severity
from hlo_lsp.syntax.dump_names import is_dump_name
from hlo_lsp.verify.checked import Checked
from hlo_lsp.wording import counted


@dataclass
class _Report:
    rows: list[str] = field(default_factory=list)  # One a diagnostic, ready to print.
    severities: Counter[Severity] = field(default_factory=Counter)
    complaints: list[str] = field(default_factory=list)
    fixable: int = 0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text")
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
        if code not in SEVERITIES:
            meant = closest(code, SEVERITIES)
            advice = f"did you mean '{meant}'?" if meant else f"the codes are {', '.join(SEVERITIES)}"
            raise argparse.ArgumentTypeError(f"no diagnostic has the code '{code}'; {advice}")
    return codes


def _severity(text: str) -> dict[str, str]:
    codes, _, level = text.partition("=")
    if level not in (*Severity, OFF):
        raise argparse.ArgumentTypeError(f"write CODE=LEVEL, where LEVEL is one of {', '.join(Severity)}")
    return dict.fromkeys(_codes(codes), level)


def run(arguments: argparse.Namespace) -> int:
    levels = {code: level for given in arguments.severity for code, level in given.items()}
    settings = DiagnosticSettings(levels | dict.fromkeys(arguments.ignore, OFF))
    as_json = arguments.format == "json"
    paths = files.expand(arguments.paths)
    total = _Report()
    for report in for_each(partial(_check, settings, as_json, wants_colour()), paths, "Checking"):
        total.severities += report.severities
        total.complaints += report.complaints
        total.fixable += report.fixable
        if as_json:
            total.rows += report.rows
        else:
            sys.stdout.writelines(row + "\n" for row in report.rows)
    if as_json:
        print("[" + ",\n".join(total.rows) + "]")
    elif len(total.complaints) < len(paths):
        print(_summary(total.severities, len(paths) - len(total.complaints)))
        if total.fixable and not total.severities[Severity.ERROR]:
            print("'hlo-lsp fix' removes the dead code.")
    for complaint in total.complaints:
        complain(complaint)
    return 2 if total.complaints else 1 if total.severities[Severity.ERROR] else 0


def _summary(severities: Counter[Severity], file_count: int) -> str:
    nouns = {Severity.INFORMATION: "note"}
    counts = [counted(severities[level], nouns.get(level, level)) for level in Severity if severities[level]]
    return f"Checked {counted(file_count, 'file')}: {', '.join(counts) or 'nothing to report'}."


def _check(settings: DiagnosticSettings, as_json: bool, colour: bool, path: str) -> _Report:
    report = _Report()

    def on_bug(what: str, error: Exception) -> None:
        report.complaints.append(f"{path}: internal error in {what}: {error!r}")

    try:
        checked = Checked(files.read(path).text, is_dump=is_dump_name(path))
        found = diagnostics.local(checked, settings) + diagnostics.whole_module(checked, settings, on_bug)
    except files.TooLarge:
        checked, found = Checked(""), [on_first_line("too-large", TOO_LONG, "")]
    except Refused as refusal:
        return _Report(complaints=[str(refusal)])
    found = diagnostics.in_text_order(found)
    report.severities.update(diagnostic.severity for diagnostic in found)
    if as_json:
        report.rows = [_as_json(path, diagnostic) for diagnostic in found]
    else:
        excerpts = Excerpts(path, checked.document.lines, colour)
        report.rows = [excerpts.render(d, _fix_titles(checked, d)) for d in diagnostics.capped(found)]
        report.fixable = sum(map(is_fixed_by_fix_all, found))
    return report


def _fix_titles(checked: Checked, diagnostic: Diagnostic) -> list[str]:
    """Dead code has one remedy, which the summary gives."""
    return [] if is_fixed_by_fix_all(diagnostic) else [fix.title for fix in quick_fixes(checked, diagnostic)]


def _as_json(path: str, diagnostic: Diagnostic) -> str:
    start, end = diagnostic.range
    return json.dumps(
        {
            "path": path,
            "line": start.line + 1,
            "column": start.column + 1,
            "end_line": end.line + 1,
            "end_column": end.column + 1,
            "severity": diagnostic.severity,
            "code": diagnostic.code,
            "message": diagnostic.message,
        }
    )
