"""The first sheet of a page about several programs, which lists them. `assets/views/programs/` draws it."""

from collections.abc import Iterable, Sequence
from itertools import chain

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted
from hlo_lsp.page.document import Sheet, sheet
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.tabs import blocks_part
from hlo_lsp.reports.blocks import Note, Sentence, paragraph
from hlo_lsp.reports.registry import REPORTS
from hlo_lsp.reports.report import Brief, Options
from hlo_lsp.reports.result import Result

_LEGEND = (
    "Figures are of one step on one device, and each leads to the tab that explains it. "
    "The peak, FLOPs, bytes accessed and the bytes of collectives are our count."
)


class IndexedProgram(NamedTuple):
    sheet: Sheet
    file: str  # Or whatever else tells it from its namesakes.
    briefs: dict[str, Brief]  # By report. They are what the terminal's overview of a folder shows.


def briefs_of(explored: Explored) -> dict[str, Brief]:
    """It builds each report that has a brief, so the program's sheet then finds them at hand."""
    names = (name for name in REPORTS if REPORTS[name].load().ranking)
    found = (brief_of(name, explored.result(name), explored.options(name)) for name in names)
    return dict(chain.from_iterable(each.items() for each in found))


def brief_of(name: str, result: Result | None, options: Options) -> dict[str, Brief]:
    ranking = REPORTS[name].load().ranking
    brief = ranking and result and ranking.brief(result, options)
    return {name: brief._replace(blocks=[])} if brief else {}


def indexed(
    title: str, programs: Sequence[IndexedProgram], order: str, problems: Iterable[str]
) -> list[Sheet]:
    """The index, and then each program. `order` words how they come, as in "largest first by memory"."""
    briefs = [(each, brief) for each in programs for brief in each.briefs.values()]
    sentences = [
        Sentence(_LEGEND),
        *(
            Sentence(f"{each.sheet.title} ({each.file}) is {brief.claim}.")
            for each, brief in briefs
            if brief.claim
        ),
        *map(Sentence, dict.fromkeys(note for _, brief in briefs for note in brief.notes)),
        *map(Note, problems),
    ]
    rows = [
        {
            "program": each.sheet.title,
            "file": each.file,
            "sheet": number,
            "figures": {tab: brief.figures for tab, brief in each.briefs.items()},
            "remarks": {tab: brief.remarks for tab, brief in each.briefs.items()},
        }
        for number, each in enumerate(programs, 1)
    ]
    return [index_sheet(title, rows, order, sentences), *(each.sheet for each in programs)]


def index_sheet(title: str, rows: Sequence[object], order: str, sentences: Iterable[Sentence]) -> Sheet:
    part = {**blocks_part([paragraph(sentences)]), "rows": rows, "order": order}
    return sheet(title, counted(len(rows), "program"), ["programs"], {"programs": part})
