"""The sheet of a comparison, with the two modules side by side. `assets/views/comparison/` draws it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise, zip_longest

from hlo_lsp.analysis.matching.differences import Differences, longest_rising
from hlo_lsp.analysis.matching.fingerprints import is_shorthand
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.forks import Fork
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.page.document import Sheet, sheet
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.index import index_sheet
from hlo_lsp.page.program import WORTH_A_FORK, program_sheet
from hlo_lsp.reports.blocks import Note
from hlo_lsp.reports.comparison.aligned import Printed, aligned
from hlo_lsp.reports.comparison.changes import change_text
from hlo_lsp.reports.comparison.records import Comparison
from hlo_lsp.reports.comparison.view import PairOfPrograms, pair_verdict, summary
from hlo_lsp.reports.render.page import page_blocks
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.words import short_name, written_name

_LONGEST_LINE = 10_000
_RESULTS = {"!": "differs", "=": "same", "?": "not known"}

# What a line stands for: an instruction, a computation's first or last line, or with None the header.
_Owner = Instruction | tuple[Computation, str] | None


class _ComparedLine(NamedTuple):
    text: str
    owner: _Owner


def comparison_sheets(
    before: Subject, after: Subject, result: Comparison, differences: Differences
) -> list[Sheet]:
    """The comparison, and then the whole sheet of each side that has a program."""
    whole = [each for each in (before, after) if each.module.computations]
    first = partial(_changes_sheet, before, after, whole, result, differences)
    with Fork(first, is_long=result.after.instructions > WORTH_A_FORK) as fork:
        sides = list(map(side_sheet, whole))
        return [fork.result(first), *sides]


def _changes_sheet(
    before: Subject, after: Subject, whole: list[Subject], result: Comparison, differences: Differences
) -> Sheet:
    subjects = before, after
    olds, news = map(_lines, aligned(differences))
    rows = list(_rows(differences, olds, news))
    pairs = [(olds[old] if old >= 0 else None, news[new] if new >= 0 else None) for old, new in rows]
    measured = (result.measured.before, result.measured.after) if result.measured else (None, None)
    is_named_apart = before.file.name != after.file.name
    sides = [
        {
            "file": subject.file.name if is_named_apart else figures.path or subject.file.name,
            "sheet": whole.index(subject) + 1 if subject in whole else None,  # Counted from this one.
            "figures": figures,
            "measured": steps,
            "lines": _described(lines),
        }
        for subject, figures, steps, lines in zip(
            subjects, (result.before, result.after), measured, (olds, news), strict=True
        )
    ]
    part = {
        "blocks": page_blocks(summary(result)),
        "sides": sides,
        "mentions": _mentions(result),
        "rows": rows,
        "changes": dict(_changes(differences, pairs)),
    }
    title = f"{after.module.name or before.module.name}: comparison"
    return sheet(title, "", ["comparison", "changes"], {"comparison": part})


def side_sheet(side: Subject) -> Sheet:
    return program_sheet(Explored(side))


def indexed_pairs(
    title: str, pairs: Sequence[tuple[PairOfPrograms, list[Sheet]]], problems: Iterable[str]
) -> list[Sheet]:
    """An index, unless there is only one pair, and then each pair's sheets. A row leads to the first."""
    if len(pairs) == 1 and pairs[0][0].comparison:
        return pairs[0][1]
    sheets, rows = list[Sheet](), []
    for pair, own in sorted(pairs, key=lambda each: pair_verdict(each[0])[0] == "="):
        mark, verdict = pair_verdict(pair)
        rows.append(
            {
                "program": pair.name,
                "sheet": len(sheets) + 1 if own else None,
                "remarks": {"comparison": {"result": _RESULTS[mark], "what changed": verdict}},
            }
        )
        sheets += own
    return [index_sheet(title, rows, "those that differ first", map(Note, problems)), *sheets]


def _mentions(result: Comparison) -> dict[str, int]:
    """The side, 0 or 1, of each name that the summary may have. One that could be of either is left out."""
    found = {(name.partition("{")[0], int(each.bytes > 0)) for each in result.buffers for name in each.names}
    for change in result.measured.instructions if result.measured else ():
        old, new = (short_name(name or "", 48) for name in (change.before, change.after))
        found |= {(new, 1)} if old == new else {(old, 0), (new, 1)}
    return {name: side for name, side in sorted(found) if name and (name, 1 - side) not in found}


def _lines(printed: Printed) -> list[_ComparedLine]:
    """Without the blank ones. An empty computation's lines have no instruction to tell whose they are."""
    owners: dict[int, _Owner] = {at: each for each, at in printed.places.items() if not is_shorthand(each)}
    for at, each in list(owners.items()):
        assert isinstance(each, Instruction)
        owners.setdefault(at - 1, (each.computation, "opening"))
        owners.setdefault(at + 1, (each.computation, "closing"))
    return [_ComparedLine(text, owners.get(at)) for at, text in enumerate(printed.lines) if text]


def _described(lines: list[_ComparedLine]) -> object:
    """An instruction also has the name and the line that its own file gives it."""
    instructions = [owner if isinstance(owner, Instruction) else None for _, owner in lines]
    return {
        "texts": [shortened(text, _LONGEST_LINE) for text, _ in paced(lines)],
        "keys": [each and written_name(each) for each in instructions],
        "numbers": [each and each.line + 1 for each in instructions],
    }


def _partner(differences: Differences, owner: _Owner) -> _Owner:
    """Of a line of the first module."""
    if isinstance(owner, Instruction):
        return differences.partners.forward.get(owner)
    home = owner and differences.partners.computations.get(owner[0])
    return (home, owner[1]) if home and owner else None


def _rows(
    differences: Differences, olds: list[_ComparedLine], news: list[_ComparedLine]
) -> Iterator[tuple[int, int]]:
    """Each has the number of a line on each side, or -1. As many partners as can be are in one row."""
    places = {owner: at for at, (_, owner) in enumerate(news) if owner}
    partners = (_partner(differences, owner) for _, owner in paced(olds))
    pairs = [(0, 0), *((at, places[each]) for at, each in enumerate(partners) if each in places)]
    in_order = [pairs[at] for at in sorted(longest_rising([new for _, new in pairs]))]
    for (old, new), (next_old, next_new) in pairwise([*in_order, (len(olds), len(news))]):
        yield old, new
        yield from zip_longest(range(old + 1, next_old), range(new + 1, next_new), fillvalue=-1)


def _changes(
    differences: Differences, pairs: list[tuple[_ComparedLine | None, _ComparedLine | None]]
) -> Iterator[tuple[int, object]]:
    """Of each row that has one. Each side has the kind of its change, and what changed in words."""
    partners, changed = differences.partners, differences.changed
    lone, none = {*differences.removed, *differences.added}, ("", "")

    def change(owner: _Owner, verb: str) -> tuple[str, str]:
        if not isinstance(owner, Instruction):
            home = owner and owner[0]
            is_paired = home in partners.computations or home in partners.computations_back
            return "" if is_paired else verb, ""
        old = partners.backward.get(owner, owner)
        if old not in changed:
            return verb if owner in lone else "", ""
        kind = "changed as a result" if old in differences.following else "changed"
        return kind, change_text(partners, old, changed[old])

    for row, (old, new) in enumerate(paced(pairs)):
        if old and new and (not row or _partner(differences, old.owner) == new.owner):
            if isinstance(new.owner, Instruction):
                both = change(new.owner, "added")
            else:
                both = "changed" if old.text != new.text else "", ""
            if both[0]:
                yield row, {"are_partners": True, "sides": (both, both)}
        else:
            sides = change(old.owner, "removed") if old else none, change(new.owner, "added") if new else none
            if any(kind for kind, _ in sides):
                yield row, {"are_partners": False, "sides": sides}
