"""The cost report as a piece of HTML, for a notebook or the memory page. It has no script or style sheet."""

from html import escape

from hlo_lsp.ide.cost.records import CostReport
from hlo_lsp.ide.cost.tables import BORROWED, NUMERIC, Table, has_borrowed_lines, summary, tables


def cost_html(report: CostReport, most: int | None = 10) -> str:
    shown = tables(report, most)
    sentences = "<br>".join(map(escape, [*summary(report), *report.notes]))
    footnote = f"<p>{BORROWED}</p>" * has_borrowed_lines(shown)
    return f'<div class="cost"><p>{sentences}</p>{"".join(map(table_html, shown))}{footnote}</div>'


def table_html(table: Table) -> str:
    sides = ["right" if heading in NUMERIC else "left" for heading in table.rows[0]]

    def row(cells: tuple[str, ...], tag: str) -> str:
        pairs = zip(cells, sides, strict=True)
        return f"<tr>{''.join(_cell(tag, cell, side) for cell, side in pairs)}</tr>"

    body = "".join(row(cells, "td") for cells in table.rows[1:])
    more = f"<p>and {table.more:,} more</p>" * bool(table.more)
    head = row(table.rows[0], "th")
    return f"<h4>{escape(table.title)}</h4><table><thead>{head}</thead><tbody>{body}</tbody></table>{more}"


def _cell(tag: str, text: str, side: str) -> str:
    return f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>'
