"""The sheet of one program."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from hlo_lsp.base.forks import Fork
from hlo_lsp.base.records import replace
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.page.document import Sheet, packed, sheet
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.parts import Parts, of_memory, of_origins, of_text, of_time
from hlo_lsp.page.tabs import blocks_part
from hlo_lsp.reports.blocks import Block
from hlo_lsp.reports.registry import REPORTS
from hlo_lsp.reports.report import Options
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.words import written_name

_TABS = ("summary", "memory", "allocation", "time", "cost", "graph", "instructions")
_TAB_OF_REPORT = {"analyze": "allocation"}
WORTH_A_FORK = 2000  # Instructions.


def program_sheet(
    explored: Explored, tab: str | None = None, at: Instruction | None = None, **place: str
) -> Sheet:
    """It opens at `tab`, or else at that of the report that was asked for, with `at` selected.

    That report is built in this process, so the caller gets it from `explored` at no cost.
    """
    is_long = len(explored.ids) > WORTH_A_FORK
    # A compiled module has few steps to time, but its buffers must be packed.
    groups: tuple[list[Callable[[], Parts]], list[Callable[[], Parts]]]
    if explored.module.scheduled:
        groups = [of_memory], [of_time, of_origins]
    else:
        groups = [of_memory, of_origins], [of_time]
    own, other = reversed(groups) if explored.asked in ("time", "cost") else groups
    others, texts = partial(_packed, explored, other), partial(_packed, explored, [of_text])
    with Fork(others, is_long=is_long) as second, Fork(texts, is_long=is_long, can_wait=True) as third:
        parts = _packed(explored, own) | second.result(others) | third.result(texts)
    opens = {"tab": tab or _tab_of(explored.asked) or _TABS[0], **place}
    if at:
        opens["at"] = written_name(at)
    if explored.asked:
        opens |= _rows_at_first(explored.options(explored.asked).top)
    return replace(sheet(explored.module.name, explored.subject.file.name, _TABS, {}, opens), parts=parts)


def report_sheet(title: str, subtitle: str, name: str, result: Result, options: Options) -> Sheet:
    """For a report without a module, such as that of a log alone."""
    blocks = REPORTS[name].load().view(result, replace(options, top=0))
    return blocks_sheet(title, subtitle, _tab_of(name), blocks, options.top)


def blocks_sheet(
    title: str, subtitle: str, tab: str, blocks: Iterable[Block], top: int | None = None
) -> Sheet:
    return sheet(title, subtitle, [tab], {tab: blocks_part(blocks)}, _rows_at_first(top))


def with_tab(program: Sheet, tab: str, blocks: Iterable[Block]) -> Sheet:
    """Adds a tab, such as that of a run, and opens at it."""
    parts = program.parts | {tab: packed(blocks_part(blocks))}
    return replace(program, tabs=(*program.tabs, tab), parts=parts, opens=program.opens | {"tab": tab})


def _rows_at_first(top: int | None) -> dict[str, str]:
    return {} if top is None else {"top": str(top)}


def _tab_of(report: str) -> str:
    return _TAB_OF_REPORT.get(report, report)


def _packed(explored: Explored, groups: Sequence[Callable[[], Parts]]) -> dict[str, str]:
    made = ((name, make(explored)) for group in groups for name, make in group().items())
    return {name: packed(part) for name, part in made if part is not None}
