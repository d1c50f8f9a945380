"""The CHECK lines that we write, held against LLVM's FileCheck."""

import re

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.reports.history.pass_tests import input_of, pass_test
from hlo_lsp.syntax.check_patterns import as_literal
from hlo_lsp.workspace.file import File
from tests.ide.test_filecheck import marked
from tests.support.client import span
from tests.support.commands import run
from tests.support.installed import file_check
from tests.support.modules import DATA
from tests.support.pass_dumps import write_passes

WRITTEN = """HloModule m
sum {
  b = f32[] parameter(1)
  a = f32[] parameter(0)
  ROOT s = f32[] add(a, b)
}
ENTRY main {
  zero = f32[] constant(0.0)
  x = f32[4,8] parameter(0)
  a = f32[4,8] negate(x)
  ROOT r = f32[] reduce(a, zero), to_apply=sum, dimensions={0, 1}
}
"""
# XLA's order, layouts and spelling, with other names.
PRINTED = """HloModule m, entry_computation_layout={(f32[4,8]{1,0})->f32[]}

%region.7 (p.1: f32[], p.2: f32[]) -> f32[] {
  %p.1 = f32[] parameter(0)
  %p.2 = f32[] parameter(1)
  ROOT %add.3 = f32[] add(%p.1, %p.2)
}

ENTRY %main.9 (p.4: f32[4,8]) -> f32[] {
  %p.4 = f32[4,8]{1,0} parameter(0)
  %negate.5 = f32[4,8]{1,0} negate(%p.4)
  %constant.6 = f32[] constant(0)
  ROOT %reduce.8 = f32[] reduce(%negate.5, %constant.6), dimensions={0,1}, to_apply=%region.7
}
"""


def written_by(client, text, place, uri=None):
    uri = client.open(text, uri)
    found = [each for each in client.actions(uri, place) if each["title"].startswith("Write CHECK")]
    return client.applied(uri, found[0]) if found else None


def test_the_lines_for_a_module_match_it_under_any_names_and_no_other_module(client):
    run, script = file_check(), written_by(client, WRITTEN, span(0, 3, 0, 3))
    assert re.sub("// CHECK.*\n", "", script) == WRITTEN and marked(script) == []
    assert run(script, PRINTED).returncode == 0
    changes = [
        ("add(%p.1, %p.2)", "add(%p.2, %p.1)"),
        ("negate(", "abs("),
        ("{0,1}", "{1,0}"),
        ("t(0)", "t(1)"),
    ]
    assert [run(script, PRINTED.replace(*change)).returncode for change in changes] == [1] * len(changes)


def test_the_lines_for_a_selection_stand_above_it_and_take_no_variable_in_use(client):
    text = WRITTEN.replace("  x =", "  // CHECK: %[[A:[^ ]+]] = f32[4,8]{1,0} parameter\n  x =")
    script = written_by(client, text, span(10, 0, 12, 0))
    assert [" ".join(line.split()) for line in script.splitlines()[10:13]] == [
        "// CHECK: %[[A_1:[^ ]+]] = f32[4,8]{1,0} negate(%{{[^ ]+}})",
        "// CHECK: ROOT %[[R:[^ ]+]] = f32[] reduce(%[[A_1]], %{{[^ ]+}})"
        "{{.*}}, dimensions={0,1}{{.*}}, to_apply=%{{[^ ]+}}",
        "a = f32[4,8] negate(x)",
    ]
    assert file_check()(script, PRINTED).returncode == 0


def test_they_are_offered_only_where_they_can_help(client):
    assert written_by(client, WRITTEN, span(9, 2, 9, 9)) is None
    assert written_by(client, WRITTEN * 2, span(11, 0, 16, 0)) is None
    assert written_by(client, "// CHECK: ENTRY\n" + WRITTEN, span(1, 3, 1, 3)) is None


@pytest.mark.parametrize(("name", "form"), [("a.cc", 'auto a = R"(\n{})";\n'), ("a.py", 'a = """\n{}"""\n')])
def test_in_a_string_they_are_as_in_a_file(client, name, form):
    expected = form.format(written_by(client, WRITTEN, span(0, 3, 0, 3)))
    assert written_by(client, form.format(WRITTEN), span(1, 3, 1, 3), f"file:///checks/{name}") == expected


def test_text_that_looks_like_a_pattern_is_matched_as_text():
    run, text = file_check(), 'groups={{0,1},{2,3}}, config={"a":[[1],[2]],"b":{{{}}}}'
    assert run(f"CHECK: {as_literal(text)}", text).returncode == 0
    assert run(f"CHECK: {as_literal(text)}", text.replace("2,3", "3,2")).returncode == 1


def test_two_pass_dumps_give_a_whole_test():
    after, before, _ = sorted((DATA / "cost" / "sharded").glob("module_0000.*"))
    done = run("tidy", "--cpp", before, after)
    given, script = re.findall(r'R"hlo\(\n(.*?)\)hlo"', done.stdout, re.DOTALL)
    assert done.returncode == 0 and given == run("tidy", before).stdout
    assert [file_check()(script, each.read_text()).returncode for each in (before, after)] == [1, 0]
    assert marked(done.stdout, "a_test.cc") == []


def test_the_editor_finds_the_dump_before_a_pass(client, tmp_path):
    def test_of(path):
        return client.command("hlo-lsp.cppTest", uri=client.open(path.read_text(), path.as_uri()))["text"]

    paths = write_passes(tmp_path)
    test = test_of(paths[1])
    assert "RunAndFilecheckHloRewrite(kHlo, HloDCE(), kExpected);" in test
    assert test.count("negate(") == 1 and test.count("tanh(") == 2
    assert "CHECK" not in test_of(paths[2])


def test_a_pair_that_does_not_show_one_pass_says_so(tmp_path):
    files = [File.load(str(path)) for path in write_passes(tmp_path)]
    assert [index for index, file in enumerate(files) if input_of(file)] == [1, 5, 6, 7]
    assert "may not have made the whole change" in pass_test(files[0], files[5]).warnings[0]
    assert "YourPass()" in pass_test(files[2], files[3]).text
    for before, after, reason in ((1, 2, "the same"), (1, 0, "must come first")):
        with pytest.raises(Refused, match=reason):
            pass_test(files[before], files[after])
