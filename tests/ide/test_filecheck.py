"""Mistakes in FileCheck's directives, in lit tests and in the strings of source files."""

import random

import pytest

from hlo_lsp.base.text import apply_edits, text_between
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.syntax.check_patterns import parts
from hlo_lsp.workspace.file import File
from tests.support.installed import file_check

MODULE = "HloModule m\nENTRY e {\n  ROOT x = f32[] parameter(0)\n}\n"


def found_in(text, name="a.hlo"):
    def on_bug(_, error):
        raise error

    file = File.parse(f"file:///{name}", None, text)
    found = diagnostics.whole_module(file.checked, DiagnosticSettings(), on_bug)
    return file, [each for each in found if each.code == "filecheck"]


def marked(text, name="a.hlo"):
    file, found = found_in(text, name)
    return [(text_between(file.lines, *each.range), each.message) for each in found]


def lit(lines, flags=""):
    return f"// RUN: hlo-opt %s | FileCheck %s {flags}\n// CHECK: [[A:.*]]\n{lines}\n{MODULE}"


def cpp(checks, more="", name="A"):
    return (
        f'TEST(T, {name}) {{\n  auto hlo = R"({MODULE})";\n  {more}\n  Match(hlo, R"(\n{checks}\n)");\n}}\n'
    )


MISTAKES = [
    ("CHECK_NEXT: x", "CHECK_NEXT", "did you mean 'CHECK-NEXT'"),
    ("CHECK-NXET: x", "CHECK-NXET", "did you mean 'CHECK-NEXT'"),
    ("CHECKNEXT: x", "CHECKNEXT", "did you mean 'CHECK-NEXT'"),
    ("CHECK-LABLE: x", "CHECK-LABLE", "did you mean 'CHECK-LABEL'"),
    ("check-dag: x", "check-dag", "did you mean 'CHECK-DAG'"),
    ("CEHCK: x", "CEHCK", "did you mean 'CHECK'"),
    ("CHECK : x", "CHECK :", "no colon"),
    ("CHECK-SAME x", "CHECK-SAME", "no colon"),
    ("CHECK %x = f32[]", "CHECK", "no colon"),
    ("CHECK-DAG-SAME: x", "CHECK-DAG-SAME", "both DAG and SAME"),
    ("CHECK-COUNT: x", "CHECK-COUNT", "needs a number"),
    ("CHECK-TPU: x\n// CHECK-TPU-NEXT: y", "CHECK-TPU", "its 2 lines are never checked"),
    ("CHECK: [[A]] [[B]] [[B]]", "[[B]]", "defines 'B'"),
    ("CHECK: [[B]]\n// CHECK: [[B:.*]]", "[[B]]", "defines 'B'"),
    ("CHECK: {{(a}}", "{{(a}}", "does not close its '('"),
    ("CHECK: {{.*?}}", "{{.*?}}", "nothing for its '?'"),
    (r"CHECK: x.{{\d+}}", r"{{\d+}}", "write '[0-9]'"),
    ("CHECK: {{.* x", "{{.* x", "no matching '}}'"),
    ("CHECK: [[B:[^ ]+] x\n// CHECK: [[B]]", "[[B:[^ ]+] x", "no matching ']]'"),
    ("CHECK: [[x.1:.*]]", "[[x.1:.*]]", "'x.1' is no name"),
    ("CHECK-LABEL: [[A]]", "[[A]]", "cannot define or use"),
    ("CHECK-NEXT:", "CHECK-NEXT:", "needs a pattern"),
    ("CHECK-EMPTY: x", "CHECK-EMPTY:", "takes no pattern"),
]
HARMLESS = [
    "CHECK that it holds. Check: it does",
    "Check: it does",
    "TODO: more",
    "RUN-NOT: later",
    "COM: CHECK: [[B]]",
    "CHECK{LITERAL}: [[B]] {{",
    "CHECK-COUNT-2: [[A]]",
    "CHECK-NOT: [[B]]\n// CHECK: [[B:[[:alpha:]]+]]",
    "CHECK: [[#%x,N:]] [[#N+1]] [[@LINE+1]] [[[A]]] {{[]a]|()}}",
    "hlo-lsp: ignore filecheck\n// CHECK_NEXT: x",
]


@pytest.mark.parametrize(("lines", "text", "words"), MISTAKES)
def test_a_mistake_is_marked_in_a_lit_test_and_in_a_string(lines, text, words):
    for found in (marked(lit(f"// {lines}")), marked(cpp(f"; CHECK: [[A:.*]]\n; {lines}"), "a.cc")):
        [(place, message)] = found
        assert place == text and words in message


@pytest.mark.parametrize("lines", HARMLESS)
def test_what_filecheck_reads_as_meant_is_left_alone(lines):
    assert marked(lit(f"// {lines}")) == marked(cpp(f"; CHECK: [[A:.*]]\n// {lines}"), "a.cc") == []


@pytest.mark.parametrize(
    ("flags", "lines", "expected"),
    [
        ("--check-prefixes=CHECK,GPU -DB=1", "// GPU: [[B]]\n// GPU-NEXT: [[A]]", []),
        ("\\\n// RUN:   --check-prefixes=CHECK,CHECK-%{PTX}", "// CHECK-GCN: x\n// CHECK-PTX-NOT: x", []),
        ("--check-prefix=GPU", "// GPU: x", ["CHECK"]),
        ('--check-prefix="MY_OWN"\n// RUN: FileCheck %s', "// MY_OWN_NEXT: x", ["MY_OWN_NEXT"]),
        ("", "// GPU-NEXT: x", ["GPU"]),
    ],
)
def test_the_run_lines_give_prefixes_and_variables(flags, lines, expected):
    assert [text for text, _ in marked(lit(lines, flags))] == expected


def test_a_lit_test_must_run_filecheck_and_start_with_a_plain_directive():
    assert "never checked" in marked(f"// RUN: hlo-opt %s\n// CHECK: x\n{MODULE}")[0][1]
    assert marked(f"// RUN: %own_tool %s\n// CHECK: [[A]]\n{MODULE}") == []
    assert "before it" in marked(f"// RUN: FileCheck %s\n// CHECK-NEXT: x\n{MODULE}")[0][1]


def test_the_code_around_a_string_may_supply_what_it_lacks():
    use = "CHECK: [[A]]"
    assert marked(cpp(use, 'auto head = "CHECK: [[A:.*]]\\n";'), "a.cc") == []
    assert marked('auto head = R"(CHECK: [[A:.*]])";\n' + cpp(use), "a.cc") == []
    assert len(marked(cpp("CHECK: [[A:.*]]", name="B") + cpp(use), "a.cc")) == 1
    assert marked(cpp("CHECK-TPU: [[$0]] [[<<X>>]]", 'prefixes = {"CHECK-TPU"};'), "a.cc") == []
    assert marked(cpp("CHECK: x", 'Join("CHECK: ", a, "CHECK: {{", b); // CHECK_EQ: [[B]]'), "a.cc") == []
    assert marked(f"```\n// CHECK: [[A]]\n{MODULE}```\n", "a.md") == []


def test_a_python_string_is_read_through_its_escapes():
    text = f'hlo = """{MODULE}"""\nchecks = "CHECK: {{{{\\\\(}}}}\\nCHECK_NEXT: x\\n"\n'
    assert [place for place, _ in marked(text, "a.py")] == ["CHECK_NEXT"]


@pytest.mark.parametrize("slip", ["CHECK_NEXT:", "CHECK-NEXT :", "CHECK-NEXT"])
@pytest.mark.parametrize(("name", "form"), [("a.hlo", "{}"), ("a.cc", 'auto a = R"(\n{})";')])
def test_a_quick_fix_mends_the_spelling(slip, name, form):
    file, [found] = found_in(form.format(lit(f"// {slip} x")), name)
    [fix] = quick_fixes(file.checked, found)
    assert apply_edits(file.lines, file.real_edits(fix.edits())) == form.format(lit("// CHECK-NEXT: x"))


def test_a_pattern_has_a_fault_just_when_filecheck_refuses_it():
    run, rng = file_check(), random.Random(0)
    pieces = [*"ab.*+?|()[]^$", "\\(", "{2}", "{3,1}", "[a-c]", "[c-a]", "[[:digit:]]", "[[:no:]]", "(a)"]
    verdicts = set()
    for _ in range(60):
        regex = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        pattern = rng.choice(("{{%s }}", "{{ %s }}x", "[[A:%s]]")) % regex
        done = run(f"CHECK: {pattern}", "text")
        is_refused = done.returncode == 2 or "missing closing" in done.stderr
        assert any(part.fault for part in parts(pattern)) == is_refused, pattern
        verdicts.add(is_refused)
    assert verdicts == {True, False}
