"""Holds the analyses that followed some edits against those of a fresh reading."""

import random

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.analysis.peak_edits import live_bytes
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.records import plain
from hlo_lsp.base.text import Position, Range
from hlo_lsp.reports.values.build import value_report
from hlo_lsp.verify.checked import Checked
from tests.support.samples import all_diagnostics


def above(computation):
    start = Position(computation.opening.line, 0)
    return Range(start, start)


def results(checked, rng):
    (module,) = checked.document.modules
    liveness, ordering = liveness_of(module), program_of(module).ordering
    bodies = [each.instructions for each in module.computations if each.instructions]
    pairs = [rng.choices(each, k=2) for each in bodies for _ in range(10)]
    return {
        "liveness": [
            (each.name, liveness.mask(each), liveness.is_only_kept(each)) for each in module.instructions()
        ],
        "diagnostics": [
            (d.code, d.range, d.message, [o.span.range for o in d.related]) for d in all_diagnostics(checked)
        ],
        "reachability": [
            ordering.reaches(*pair) for pair in pairs if program_of(module).frames(pair[0].computation)
        ],
        "live bytes": live_bytes(program_of(module)).by_step,
        "values": plain(value_report(module)),
    }


def assert_as_if_fresh(checked, seed):
    followed, fresh = (
        results(each, random.Random(seed)) for each in (checked, Checked(checked.document.text))
    )
    for name, result in followed.items():
        assert result == fresh[name], name
