"""Checks the stack-frame tables that follow a module's header."""

import re
from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.syntax.lexis import COMMENT
from hlo_lsp.syntax.statements import TableRow

# Each table, and the fields of its rows. Without fields, a row is a string.
TABLES = {
    "FileNames": (),
    "FunctionNames": (),
    "FileLocations": ("file_name_id", "function_name_id", "line", "end_line", "column", "end_column"),
    "StackFrames": ("file_location_id", "parent_frame_id"),
}
_AS_PRINTED = {
    title: re.compile(r"[0-9]++ \{" + " ".join(f"{field}=[0-9]++" for field in fields) + r"\}")
    for title, fields in TABLES.items()
}
_FIELD = re.compile(r"([a-z_]++)=\s*+-?[0-9]++[\s,]*+|.", re.DOTALL)


def table_errors(rows: list[TableRow]) -> Iterator[Diagnostic]:
    titles = [row for row in rows if row.text in TABLES]
    if rows and [row.text for row in titles] != list(TABLES):
        wrong = next((row for row, title in zip(titles, TABLES, strict=False) if row.text != title), rows[-1])
        yield _error(wrong, f"Stack-frame tables come in the order {', '.join(TABLES)}, once each")
        return
    title = ""
    for row in rows:
        if row.text in TABLES:
            title = row.text
        elif not TABLES[title]:
            if not row.text.endswith('"'):
                yield _error(row, f"A row of {title} is a number and a quoted name")
        elif not _AS_PRINTED[title].fullmatch(row.text):
            inside = COMMENT.sub(" ", row.text).partition("{")[2][:-1].lstrip(", \t\r\n")
            if sorted(_FIELD.findall(inside)) != sorted(TABLES[title]):
                yield _error(
                    row, f"A row of {title} needs {{{' '.join(f'{field}=N' for field in TABLES[title])}}}"
                )


def _error(row: TableRow, message: str) -> Diagnostic:
    return Diagnostic("syntax", row.span(0, len(row.text)), message)
