"""Joins a long run of dead code into one diagnostic for the editor, which is sent them all at each key.

JAX takes hundreds of elements out of a loop's result and reads few, and leaves hundreds of reducers uncalled.
"""

from itertools import pairwise
from typing import Any

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.ide.diagnostics.registry import RULES
from hlo_lsp.ide.diagnostics.rule import Joining

_SHORTEST_RUN = 20


def with_runs_joined(found: list[Diagnostic]) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """What to show, and the diagnostics among that which stand for a run. Their subjects are tuples."""
    stand_ins: dict[int, Diagnostic | None] = {}
    for code, rule in RULES.items():
        if rule.runs:
            for group in _groups([each for each in found if each.code == code], rule.runs):
                subjects, last = tuple(each.subject for each in group), group[-1]
                stand_ins |= dict.fromkeys(map(id, group))
                stand_ins[id(group[0])] = group[0].changed(
                    message=rule.runs.message(subjects), subject=subjects, last=last.last or last.span
                )
    if not stand_ins:
        return found, []
    shown = [kept for each in found if (kept := stand_ins.get(id(each), each))]
    return shown, list(filter(None, stand_ins.values()))


def _groups(found: list[Diagnostic], runs: Joining[Any]) -> list[list[Diagnostic]]:
    """The runs among diagnostics of one code that are long enough to join."""
    subjects = [each.subject for each in found]
    follows = map(runs.is_next, subjects, subjects[1:])
    starts = [number for number, is_next in enumerate(follows, 1) if not is_next]
    bounds = pairwise([0, *starts, len(found)])
    return [found[start:end] for start, end in bounds if end - start >= _SHORTEST_RUN]
