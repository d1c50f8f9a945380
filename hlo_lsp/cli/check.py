"""`hlo-lsp check`"""

import argparse
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import compress, groupby

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.records import field, replace
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted
from hlo_lsp.cli import files, stages
from hlo_lsp.cli.arguments import add_module, add_paths, chosen_paths
from hlo_lsp.cli.excerpts import render, with_footnote
from hlo_lsp.cli.outcome import Outcome
from hlo_lsp.cli.output import wants_colour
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


class _Report(Outcome):
    path: str = ""
    findings: list[stages.Finding] = field(default_factory=list)


class _Options(NamedTuple):
    levels: dict[str, str]
    kind: str
    colour: bool
    module: str | None
    revision: str | None
    shows_all: bool
    named: frozenset[str]  # The paths that the user wrote.


def configure(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    add_module(parser)
    parser.add_argument("--format", choices=("text", "json", "sarif", "github"), default="text")
    parser.add_argument("--since", metavar="REV", help="report only what this revision of git did not have")
    parser.add_argument(
        "--all", action="store_true", help="also show the notes, hints and dead code of tests and in folders"
    )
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
    kind, as_rows, colour = arguments.format, arguments.format != "text", wants_colour()
    paths = chosen_paths(arguments)
    rows: list[str] = []
    complaints: list[str] = []
    severities: Counter[Severity] = Counter()
    repeats, passed_over, is_fixable = 0, False, False
    revision, named = arguments.since, frozenset(arguments.paths)
    options = _Options(levels, kind, colour, arguments.module, revision, arguments.all or as_rows, named)
    changed = paths
    if revision is not None:
        from hlo_lsp.cli import since

        changed = [path for path in paths if not since.is_unchanged(path, revision)]
    reports = for_each(partial(_check, options), changed, "Checking")
    for _, group in groupby(reports, lambda each: each.path if as_rows else stages.module_of(each.path)):
        module = list(group)
        complaints += [complaint for report in module for complaint in report.complaints]
        shown = list(stages.once_each({report.path: report.findings for report in module}))
        repeats += sum(len(report.findings) for report in module) - len(shown)
        for finding, others in shown:
            severities[finding.severity] += 1
            is_fixable |= finding.is_fixable
            passed_over |= finding.is_passed_over
            if as_rows:
                rows.append(finding.text)
            elif finding.text:
                print(with_footnote(finding.text, "also", others, colour) if others else finding.text)
    if as_rows:
        from hlo_lsp.cli.check_formats import joined

        print(joined(kind, rows, complaints), end="")
    elif len(complaints) < len(paths):
        print(_summary(severities, len(paths) - len(complaints), repeats, revision))
        if passed_over:
            print("Notes, hints and dead code were only counted. Add --all to see them.")
        if is_fixable and not severities[Severity.ERROR]:
            print("'hlo-lsp fix' removes the dead code.")
    return Outcome(complaints, 2 if complaints else 1 if severities[Severity.ERROR] else 0).tell()


def _summary(severities: Counter[Severity], file_count: int, repeats: int, revision: str | None) -> str:
    nouns = {Severity.INFORMATION: "note"}
    counts = [counted(severities[level], nouns.get(level, level)) for level in Severity if severities[level]]
    scope = "" if revision is None else f" for what is new since {revision}"
    summary = f"Checked {counted(file_count, 'file')}{scope}: {', '.join(counts) or 'nothing to report'}"
    if not repeats:
        return f"{summary}."
    return f"{summary}, and {counted(repeats, 'repeat')} in other stages, which --format json lists."


def _check(options: _Options, path: str) -> _Report:
    from hlo_lsp.workspace.regions import chosen_modules

    settings = files.settings_for(path).diagnostics
    settings = replace(settings, severity=settings.severity | options.levels)
    report = _Report(path=path)
    try:
        file = File.load(path, partial(files.read_text, with_stablehlo=False))
        found = _found_in(file, settings, report)
        if options.revision is not None and found:
            found = _new_since(options.revision, file, found, settings, report)
        if options.module is not None and not file.document.refusal:
            modules = chosen_modules(file.document, options.module)
            found = [each for each in found if file.document.module_at(each.range.start.line) in modules]
    except Unfit as unfit:
        file, found = File.parse("", None, ""), [on_first_line(unfit.code, unfit.message, "")]
    except Refused as refusal:
        return _Report(path=path, complaints=[str(refusal)])
    keeps_dead_code = is_test(file.document)
    # A dump is checked to learn from its notes. A project's tree is checked for mistakes.
    shows_all = options.shows_all or (not keeps_dead_code and (path in options.named or bool(file.dump)))
    is_shown = [shows_all or _is_mistake(each, settings) for each in found]
    shown = list(compress(found, is_shown))
    if options.kind != "text":
        from hlo_lsp.cli.check_formats import ROWS

        texts: Iterator[str] = (ROWS[options.kind](path, each) for each in shown)
    else:
        texts = _as_text(path, file, shown, options.colour)
    identities = [None] * len(found) if stages.module_of(path) == path else stages.identities(found)
    for each, identity, has_text in zip(found, identities, is_shown, strict=True):
        text = next(texts) if has_text else ""
        is_fixable = is_fixed_by_fix_all(each) and not keeps_dead_code
        report.findings.append(stages.Finding(identity, each.severity, text, is_fixable, not has_text))
    return report


def _is_mistake(found: Diagnostic, settings: DiagnosticSettings) -> bool:
    """Dead code is one only if the settings give it a severity."""
    is_tolerated = RULES[found.code].is_dead_code and found.code not in settings.severity
    return found.severity in (Severity.ERROR, Severity.WARNING) and not is_tolerated


def _found_in(file: File, settings: DiagnosticSettings, report: _Report) -> list[Diagnostic]:
    def on_bug(what: str, error: Exception) -> None:
        report.complaints.append(f"{report.path}: internal error in {what}: {error!r}")

    found = diagnostics.local(file.checked, settings) + diagnostics.whole_module(
        file.checked, settings, on_bug
    )
    return diagnostics.in_text_order(found)


def _new_since(
    revision: str, file: File, found: list[Diagnostic], settings: DiagnosticSettings, report: _Report
) -> list[Diagnostic]:
    from hlo_lsp.cli import since

    try:
        text = since.old_text(report.path, revision)
    except Unfit:  # It was not HLO then.
        return found
    if text is None:
        return found
    old = File.parse(file.uri, file.path, text)
    return since.new_findings(file.document, found, old.document, _found_in(old, settings, report))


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
