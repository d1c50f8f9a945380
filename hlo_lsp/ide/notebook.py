"""The Python API's results: the commands' records, able to draw themselves in a notebook."""

from collections.abc import Iterable
from html import escape
from typing import Self

from hlo_lsp.base import diagnostic
from hlo_lsp.base.records import Record
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.comparison.records import Comparison
from hlo_lsp.ide.comparison.text import summary_lines, verdict
from hlo_lsp.ide.cost.html import table_html
from hlo_lsp.ide.cost.tables import Table
from hlo_lsp.ide.memory.page import page_data, page_html
from hlo_lsp.ide.memory.records import MemoryReport
from hlo_lsp.ide.memory.sentences import summary
from hlo_lsp.ide.value_report import ValueFacts
from hlo_lsp.ir.nodes import Module
from hlo_lsp.workspace.file import File

_MOST_ROWS = 50
_MOST_LINES = 200
_LONGEST_LINE = 300


class Diagnostic(Record):
    line: int
    column: int
    end_line: int
    end_column: int
    severity: str
    code: str
    message: str

    @classmethod
    def of(cls, found: diagnostic.Diagnostic) -> Self:
        start, end = found.range
        place = start.line + 1, start.column + 1, end.line + 1, end.column + 1
        return cls(*place, str(found.severity), found.code, found.message)

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.message} [{self.code}]"


class Diagnostics(tuple[Diagnostic, ...]):
    __slots__ = ()

    def _repr_html_(self) -> str:
        if not self:
            return "<p>Nothing to report.</p>"
        rows = [(str(each.line), each.severity, each.code, each.message) for each in self[:_MOST_ROWS]]
        headings = "line", "severity", "code", "message"
        return table_html(Table(counted(len(self), "diagnostic"), [headings, *rows], len(self) - len(rows)))


class Value(ValueFacts):
    name: str

    def _repr_html_(self) -> str:
        facts = {
            "size": size_text(self.bytes),
            "buffer": str(self.buffer),
            "live": "steps {} to {}".format(*self.range) if self.range else "never",
            "live out": "yes" if self.live_out else "no",
            "used by": listed(list(dict.fromkeys(user for user, _, _ in self.uses))) or "nothing",
        }
        return table_html(Table(self.name, [tuple(facts), tuple(facts.values())], 0))


class Memory(MemoryReport):
    __slots__ = ("_source",)  # In a slot, it is no key of the JSON.

    @classmethod
    def of(cls, report: MemoryReport, file: File, module: Module) -> Self:
        memory = cls(**vars(report))
        object.__setattr__(memory, "_source", (file, module))
        return memory

    def __str__(self) -> str:
        return "\n".join(line for space in self.spaces for line in summary(self, space))

    def __repr__(self) -> str:
        return f"<memory of {self.module}: {self.device_bytes:,} bytes on the device>"

    def _repr_html_(self) -> str:
        """The sentences remain where a viewer drops frames or scripts."""
        page = escape(page_html(page_data(*object.__getattribute__(self, "_source"))))
        frame = f'<iframe sandbox="allow-scripts" width="100%" height="720" style="border:0" srcdoc="{page}">'
        return f"{_preformatted(str(self).splitlines())}{frame}</iframe>"


class Diff(Comparison):
    def __str__(self) -> str:
        return "\n".join(summary_lines(self))

    def __repr__(self) -> str:
        return f"<diff: {verdict(self)}>"

    def _repr_html_(self) -> str:
        causes = [each for each in self.changed if not each.follows]
        rows = [
            *((each.before, each.after, ", ".join(each.what)) for each in causes),
            *((name, "", "removed") for name in self.removed),
            *(("", name, "added") for name in self.added),
        ]
        shown = rows[:_MOST_ROWS]
        table = Table("Changes", [("before", "after", "what"), *shown], len(rows) - len(shown))
        return _preformatted(summary_lines(self)) + table_html(table) * bool(rows)


def module_html(title: str, text: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{_preformatted(text.splitlines())}</details>"


def _preformatted(lines: Iterable[str]) -> str:
    everything = list(lines)
    shown = [shortened(line, _LONGEST_LINE) for line in everything[:_MOST_LINES]]
    if more := len(everything) - len(shown):
        shown.append(f"and {counted(more, 'more line')}")
    return "<pre>{}</pre>".format(escape("\n".join(shown)))
