"""Makes pages as the shells do, and reads their parts as the script does."""

import json
import zlib
from base64 import b64decode

from hlo_lsp.base.records import plain
from hlo_lsp.page.document import document
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.program import program_sheet
from hlo_lsp.reports.registry import REPORTS
from tests.support.reports import subject_of


def sheet_of(source, report="memory", **options):
    """`source` is a text or a `Subject`."""
    subject = subject_of(source) if isinstance(source, str) else source
    return program_sheet(Explored(subject, report, REPORTS[report].load().options.read(options)))


def page_of(source, report="memory", **options):
    return document([sheet_of(source, report, **options)])


def part_of(sheet, name):
    """`sheet` may also be its JSON."""
    text = zlib.decompress(b64decode(plain(sheet)["parts"][name])).decode()
    return text.split("\0") if name == "texts" else json.loads(text)
