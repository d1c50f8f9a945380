"""Builds a report as the shells do."""

from hlo_lsp.reports.registry import REPORTS
from hlo_lsp.reports.report import Subject
from hlo_lsp.workspace.file import File


def subject_of(text, uri="file:///a.hlo"):
    file = File.parse(uri, None, text)
    return Subject(file, file.document.modules[0])


def subject_at(path):
    file = File.load(str(path))
    return Subject(file, file.document.modules[0])


def built(name, subject, **options):
    report = REPORTS[name].load()
    return report.build(subject, report.options.read(options))
