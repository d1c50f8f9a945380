"""Holds the CHECK lines that we write against what XLA prints: `pytest tests/xla --xla`."""

import re

import pytest

from hlo_lsp.reports.history.pass_tests import pass_test
from hlo_lsp.rewrite.check_writer import check_lines
from hlo_lsp.rewrite.real import real
from hlo_lsp.workspace.file import File
from tests.rewrite.test_check_writer import WRITTEN
from tests.support.installed import file_check
from tests.support.modules import DATA, ROOT
from tests.support.pass_dumps import FIRST
from tests.xla.test_against_xla import xla

__all__ = ["xla"]

LOOP = (ROOT / "examples" / "dead_loop_state.hlo").read_text()
SHARED = WRITTEN.replace(
    "  ROOT r", "  first = f32[] reduce(x, zero), to_apply=sum, dimensions={0,1}\n  ROOT r"
)


@pytest.mark.parametrize(("verb", "text"), [("dce", FIRST), ("prune", LOOP), ("flatten", SHARED)])
def test_a_test_made_of_two_dumps_passes_only_if_xla_runs_its_pass(xla, verb, text):
    dumps = [
        File.parse(
            f"file:///module_0001.f.000{number}.all.after_a.before_b.txt", None, xla.ask(each, text)["text"]
        )
        for number, each in enumerate(("print", verb))
    ]
    given, script = re.findall(r'R"hlo\(\n(.*?)\)hlo"', pass_test(*dumps).text, re.DOTALL)
    assert [file_check()(script, xla.ask(each, given)["text"]).returncode for each in ("print", verb)] == [
        1,
        0,
    ]


def test_the_lines_for_a_module_match_what_xla_prints_of_it(xla):
    files = [File.parse("file:///a.hlo", None, text) for text in (WRITTEN, LOOP)]
    files += [File.load(str(path)) for path in sorted((DATA / "jax").glob("*optimizations.txt"))[:4]]
    for file in files:
        script = "\n".join(check_lines(real(file.document, file.document.modules[0])))
        assert file_check()(script, xla.ask("print", "".join(file.lines))["text"]).stderr == ""
