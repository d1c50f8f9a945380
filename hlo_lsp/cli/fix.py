"""`hlo-lsp fix`"""

import argparse

from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.cli import in_place
from hlo_lsp.ide.diagnostics.excuses import unexcused
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.rewrite.splices import Splice, as_edits, as_splices
from hlo_lsp.workspace.file import File

_MOST_NAMES = 8


def configure(parser: argparse.ArgumentParser) -> None:
    in_place.configure(parser, "fix")


def run(arguments: argparse.Namespace) -> int:
    return in_place.run(
        in_place.Command(_fix, "Fixing", "Fixed", "Would fix", "No dead code to remove"), arguments
    )


def _fix(file: File, report: in_place.Report) -> list[Splice]:
    checked = file.checked
    for module in [None] if file.document.refusal else filter(checked.has_errors, file.document.modules):
        errors = unexcused(file.document, gate.errors(checked, module))
        for error in errors[:1]:
            report.leave_alone(error)
    cleanup = HloModuleDCE.run(checked, in_place=True)
    splices = cleanup.splices
    if file.host:
        splices = as_splices(file.lines, file.real_edits(as_edits(file.host.masked, splices)))
    if splices:
        report.summary.append(f"{report.path}: {'removed' if report.writes else 'would remove'}")
        for noun, names in cleanup.removed.items():
            listed = ", ".join(map(shortened, names[:_MOST_NAMES])) + ", ..." * (len(names) > _MOST_NAMES)
            report.summary += [f"  {counted(len(names), noun)}: {listed}"] if names else []
    return splices
