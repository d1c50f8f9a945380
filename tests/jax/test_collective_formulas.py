"""XLA's evaluator has no collectives, so their formulas are held against a run on four CPU devices."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from hlo_lsp.analysis.replica_groups import written_groups
from hlo_lsp.ide.formulas.notes import formula_of
from hlo_lsp.ir.attributes import source_target_pairs
from tests.support.formulas import evaluated, places
from tests.support.modules import module_of

pytest.importorskip("jax")


def test_a_formula_gives_what_each_device_gets():
    runs = json.loads(
        subprocess.check_output([sys.executable, Path(__file__).with_name("run_collectives.py")])
    )
    assert runs
    for text, operands, results in runs:
        (collective,) = filter(formula_of, module_of(text).instructions())
        operand, (_, formula) = collective.operands[0], formula_of(collective)
        shards = [dict(zip(places(operand.shape.dims), each, strict=True)) for each in operands]
        sources = {target: source for source, target in source_target_pairs(collective)}
        for group in written_groups(collective) or [range(4)]:
            known = {f"{operand.name}@{place}": shards[device] for place, device in enumerate(group)}
            for place, device in enumerate(group):
                if sources and device not in sources:
                    assert not any(results[device])
                    continue
                (found,) = evaluated(
                    formula, [collective.name], known | {"me": place, "source": sources.get(device)}
                )
                assert [found[each] for each in sorted(found)] == results[device], text
