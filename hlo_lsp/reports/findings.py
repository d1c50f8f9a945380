"""Diagnostics as the Python API gives them: the records of `check --format json`."""

from typing import Self

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.records import Record
from hlo_lsp.base.wording import counted
from hlo_lsp.reports.blocks import Column, line_column, table
from hlo_lsp.reports.render.notebook import to_html

_MOST_ROWS = 50


class ListedDiagnostic(Record):
    line: int
    column: int
    end_line: int
    end_column: int
    severity: str
    code: str
    message: str

    @classmethod
    def of(cls, found: Diagnostic) -> Self:
        start, end = found.range
        place = start.line + 1, start.column + 1, end.line + 1, end.column + 1
        return cls(*place, str(found.severity), found.code, found.message)

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.message} [{self.code}]"


class ListedDiagnostics(tuple[ListedDiagnostic, ...]):
    __slots__ = ()

    def _repr_html_(self) -> str:
        columns: list[Column[ListedDiagnostic]] = [
            line_column(lambda row: row.line),
            Column("severity", lambda row: row.severity),
            Column("code", lambda row: row.code),
            Column("message", lambda row: row.message, is_prose=True),
        ]
        listing = table(counted(len(self), "diagnostic"), self, columns, _MOST_ROWS)
        return to_html([listing]) if self else "<p>Nothing to report.</p>"
