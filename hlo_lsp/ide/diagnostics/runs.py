"""Joins a long run of dead code into one diagnostic for the editor, which is sent them all at each key.

JAX takes hundreds of elements out of a loop's result and reads few, and leaves hundreds of reducers uncalled.
"""

from itertools import count, groupby
from operator import attrgetter, sub

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.diagnostics.registry import RULES

_SHORTEST_RUN = 20
_subject_of = attrgetter("subject")


class JoinedRuns(NamedTuple):
    found: list[Diagnostic]
    shown: list[Diagnostic]
    runs: list[Diagnostic]  # Those that are shown for a run. Their subjects are tuples.
    positions: list[int]  # Of the subjects of `found`.


def with_runs_joined(found: list[Diagnostic], earlier: JoinedRuns | None) -> JoinedRuns:
    """If one of them can be in a run, all must have its code. `earlier` is returned if it still holds."""
    joining = RULES[found[0].code].runs
    if not joining or len(found) < _SHORTEST_RUN:
        return JoinedRuns(found, found, [], [])
    subjects = list(map(_subject_of, found))
    positions = list(map(joining.position, subjects))
    if earlier and (earlier.found, earlier.positions) == (found, positions):
        return earlier
    joined, end = JoinedRuns(found, [], [], positions), 0
    # Within a run, a position less its place in the list stays the same.
    for _, members in groupby(zip(map(joining.kin, subjects), map(sub, positions, count()), strict=True)):
        start, end = end, end + len(list(members))
        if end - start < _SHORTEST_RUN:
            joined.shown.extend(found[start:end])
        else:
            run, last = tuple(subjects[start:end]), found[end - 1]
            stand_in = found[start].changed(
                message=joining.message(run), subject=run, last=last.last or last.span
            )
            joined.shown.append(stand_in)
            joined.runs.append(stand_in)
    return joined
