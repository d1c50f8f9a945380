"""The cases in tests/data/liveness, whose comments hold the answers."""

import re

import pytest

from hlo_lsp.analysis.program import program_of
from tests.support.analysed import facts, value_named
from tests.support.modules import DATA, module_of


@pytest.mark.parametrize("path", sorted((DATA / "liveness").glob("*.hlo")), ids=lambda path: path.stem)
def test_case(path):
    text = path.read_text()
    program = program_of(module_of(text))
    pairs = re.findall(r"// (interfere|apart): (\S+) (\S+)", text)
    for expected, *names in pairs:
        one, other = (value_named(program, name) for name in names)
        for pair in ((one, other), (other, one)):
            assert program.interference.may_interfere(*pair).interfere == (expected == "interfere"), names
    live_out = [name for name, is_live_out in facts(program, "live_out").items() if is_live_out]
    assert sorted(live_out) == sorted(re.search(r"// live-out: (.*)", text)[1].split())
    assert all(
        program.interference.may_interfere(value, value).interfere for value in program.dataflow.values()
    )
