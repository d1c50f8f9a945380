"""The changes of a comparison by computation, with each cause ahead of what follows from it."""

from collections import defaultdict
from itertools import filterfalse

from hlo_lsp.analysis.matching.differences import Differences
from hlo_lsp.analysis.matching.fingerprints import is_shorthand
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.reports.comparison.changes import change_text, instruction_text, shown_name, tally
from hlo_lsp.reports.comparison.records import ChangeListing, ComputationChanges, ListedChange

_RENUMBERED = ("channel_id",)  # One more collective renumbers all those after it.


class _Entry(NamedTuple):
    place: float  # In the second module's computation, or where it would be.
    mark: str
    instruction: Instruction


def listing(differences: Differences, most: int | None) -> ChangeListing:
    """Callers come first, and operands before users. `most` limits computations, and changes in each."""
    partners = differences.partners
    entries, results = _entries(differences)

    def rank(each: Computation) -> tuple[bool, bool, bool, int]:
        is_fused = any(caller.opcode == "fusion" for caller in each.callers)
        return each not in partners.computations_back, each is not each.module.entry, is_fused, -each.position

    homes = sorted(entries, key=rank)
    shown = tuple(_of(differences, home, entries[home], results.get(home, []), most) for home in homes[:most])
    elsewhere = [words for home, words in results.items() if home not in entries]
    return ChangeListing(shown, len(homes) - len(shown), len(elsewhere), sum(map(len, elsewhere)))


def _entries(
    differences: Differences,
) -> tuple[dict[Computation, list[_Entry]], dict[Computation, list[str]]]:
    """What is listed, and a word for each change that only follows from another."""
    partners = differences.partners
    entries: dict[Computation, list[_Entry]] = defaultdict(list)
    results: dict[Computation, list[str]] = defaultdict(list)
    for old, what in differences.changed.items():
        new = partners.forward[old]
        if old in differences.following or what == _RENUMBERED:
            results[new.computation].append("channel" if what[0] == _RENUMBERED[0] else what[0])
        else:
            # One that only runs at another time goes last, since a new schedule moves hundreds.
            delay = len(new.computation.instructions) if what == ("schedule",) else 0
            entries[new.computation].append(_Entry(new.position + delay, "~", old))
    for new in filterfalse(is_shorthand, differences.added):
        entries[new.computation].append(_Entry(new.position, "+", new))
    places: dict[Instruction, float] = {}
    for old in filterfalse(is_shorthand, differences.removed):
        above = old.computation.instructions[old.position - 1] if old.position else None
        partner = partners.forward.get(above) if above else None
        places[old] = partner.position + 0.5 if partner else places.get(above or old, -1)
        entries[partners.computations.get(old.computation, old.computation)].append(
            _Entry(places[old], "-", old)
        )
    return entries, results


def _of(
    differences: Differences, home: Computation, entries: list[_Entry], results: list[str], most: int | None
) -> ComputationChanges:
    partners = differences.partners
    if earlier := partners.computations_back.get(home):
        remark = "" if earlier.name == home.name else f"was {earlier.name}"
    else:
        remark = "added" if home.module is partners.after.module else "removed"
    shown = tuple(_change(differences, entry) for entry in sorted(entries, key=lambda e: e.place)[:most])
    kinds = tally(results) if results else ""
    return ComputationChanges(home.name, remark, shown, len(entries) - len(shown), len(results), kinds)


def _change(differences: Differences, entry: _Entry) -> ListedChange:
    _, mark, each = entry
    if mark != "~":
        return ListedChange(mark, each.name, instruction_text(each))
    partners = differences.partners
    new, text = partners.forward[each], change_text(partners, each, differences.changed[each])
    # A pass may give it the name of one that it removed, and then both are listed.
    if (namesake := each.computation.names.get(new.name)) and partners.is_free(namesake):
        text = f"was {shown_name(each)}; {text}"
    return ListedChange(mark, shown_name(new), text)
