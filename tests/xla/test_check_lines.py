"""Holds the CHECK lines that we write against what XLA prints: `pytest tests/xla --xla`."""

import re

from hlo_lsp.reports.history.pass_tests import pass_test
from hlo_lsp.rewrite.check_writer import check_lines
from hlo_lsp.rewrite.real import real
from hlo_lsp.workspace.file import File
from tests.rewrite.test_check_writer import WRITTEN
from tests.support.installed import file_check
from tests.support.modules import ROOT
from tests.support.pass_dumps import FIRST
from tests.xla.test_against_xla import xla

__all__ = ["xla"]


def test_a_test_made_of_two_dumps_passes_only_if_xla_runs_its_pass(xla, tmp_path):
    dumps = {
        "0000.clean.after_pipeline-start.before_dce": xla.ask("print", FIRST)["text"],
        "0001.clean.after_dce.before_pipeline-end": xla.ask("dce", FIRST)["text"],
    }
    for stage, text in dumps.items():
        (tmp_path / f"module_0001.f.{stage}.txt").write_text(text)
    test = pass_test(*(File.load(str(path)) for path in sorted(tmp_path.iterdir()))).text
    given, script = re.findall(r'R"hlo\(\n(.*?)\)hlo"', test, re.DOTALL)
    assert [file_check()(script, xla.ask(verb, given)["text"]).returncode for verb in ("print", "dce")] == [
        1,
        0,
    ]


def test_the_lines_for_what_a_person_wrote_match_what_xla_prints(xla):
    for text in (WRITTEN, (ROOT / "examples" / "dead_loop_state.hlo").read_text()):
        document = File.parse("file:///a.hlo", None, text).document
        script = "\n".join(check_lines(real(document, document.modules[0])))
        assert file_check()(script, xla.ask("print", text)["text"]).stderr == ""
