"""Files as people really have them."""

import json
import pprint
import re

import pytest

from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.text import Position, apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.hover.hover import hover
from hlo_lsp.ide.peak_lens import has_peak_lens
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.reports.report import Subject
from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace.dump_name import dump_name
from hlo_lsp.workspace.file import File
from tests.support.modules import DATA
from tests.support.reports import built
from tests.support.samples import all_diagnostics

EXPECTED = json.loads((DATA / "forms" / "expected.json").read_text())
MODULE = """HloModule m

ENTRY e {
  v = f32[3] parameter(0)
  spare = f32[3] abs(v)
  ROOT r = f32[3] negate(v)
}
"""


def prefixed(prefix):
    return "".join(prefix + line for line in ["compiling = 3 things {\n", *MODULE.splitlines(True), "done\n"])


def hover_text(text, word):
    place = Position(0, 0).after(text[: text.index(word) + 1])
    return hover(Checked(text).document, place, Sources({}, "file:///a.hlo")).markdown


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name):
    text = (DATA / "forms" / name).read_bytes().decode()
    checked = Checked(text, is_dump=bool(dump_name(name)))
    found, expected = all_diagnostics(checked), EXPECTED[name]
    assert set(expected) <= {"errors", "has", "lacks", "says", "keeps", "hover", "memory"}

    def among(wanted):
        text, code = ("", wanted) if isinstance(wanted, str) else wanted
        return any(
            text in checked.document.lines[d.range.start.line] and code in (None, d.code) for d in found
        )

    assert sum(d.severity == "error" for d in found) == len(expected["errors"])
    assert all(map(among, expected["errors"] + expected.get("has", [])))
    assert not any(map(among, expected.get("lacks", [])))
    assert "says" not in expected or any(re.search(expected["says"], d.message, re.I) for d in found)
    if "keeps" in expected:
        fixed = HloModuleDCE.run(checked).text
        assert [kept for kept in expected["keeps"] if kept not in fixed] == []
    if "hover" in expected:
        word, pattern = expected["hover"]
        assert re.search(pattern, hover_text(text, word))
    if "memory" in expected:
        file = File.parse(f"file:///{name}", None, text)
        rows = [
            built("memory", Subject(file, module)) for module in file.document.modules if program_of(module)
        ]
        peaks = {str(space.space): space.peak_bytes for row in rows for space in row.spaces}
        assert peaks == expected["memory"]


@pytest.mark.parametrize(
    ("name", "word", "size"),
    [
        ("cut-before-entry.hlo", "%tanh.1", "32 B"),
        ("ellipsis-inside.hlo", "%scaled.37", "64 KiB"),
        ("fragment-typed.hlo", "%weights.7", "8 KiB"),
    ],
)
def test_an_excerpt_has_hover_but_no_figure_that_needs_the_rest(name, word, size):
    text = (DATA / "forms" / name).read_text()
    shown = hover_text(text, word)
    assert size in shown
    assert "Part of the module is missing" in shown
    assert "Live" not in shown
    (module,) = Checked(text).document.modules
    assert not has_peak_lens(module)
    assert program_of(module) is None


def test_irregular_text_has_no_error():
    checked = Checked((DATA / "syntax" / "irregular.hlo").read_text())
    assert checked.diagnostics() == []
    assert len(checked.document.modules) == 5


@pytest.mark.parametrize(
    "text",
    [
        prefixed("I0102 03:04:05.678901  1234 dump.cc:89] "),
        prefixed("I0000 00:00:1700000000.123456    77 hlo_pass_pipeline.cc:12] "),
        prefixed("2024-01-02 03:04:05.678: I external/xla/xla/service/dump.cc:89] "),
        prefixed("2024-01-02T03:04:05.6789012Z "),
        prefixed("2024-01-02 03:04:05,678 - trainer - INFO - "),
        prefixed("DEBUG:2024-01-02 03:04:05,678:jax._src.compiler:123: "),
        prefixed("INFO:absl:"),
        prefixed("[rank0]: "),
        prefixed("[1,0]<stderr>:"),
        prefixed("\x1b[36m(Trainer pid=42)\x1b[0m E0102 03:04:05.6 7 a.cc:8] "),
        prefixed("> "),
        prefixed("12:00:01 [main] org.example.Runner: "),
        prefixed("trainer_1  | "),
        prefixed("3: "),
        prefixed("Jan 02 03:04:05 host python[77]: "),
        prefixed("[2024-01-02 03:04:05,678][trainer][INFO] - "),
        f"W0102 03:04:05.6 7 a.cc:8] slow\nI0102 03:04:05 7 a.cc:9] {MODULE}I0102 03:04:05 7 b.cc:1] x = 1\n",
        f"I0102 03:04:05.6 7 a.cc:9] Module after the pass: {MODULE}",
        f"It fails:\n\n```python\nx = f(y)\n```\n\nwith\n\n```\n{MODULE}```\nAny idea?\n",
        "".join(
            "INFO:root:" + line
            for line in f"options {{\n  a: 1\n}}\n{MODULE}stats {{\n  b: 2\n}}\n".splitlines(True)
        ),
        f"~~~hlo\n{MODULE}~~~\n",
        MODULE.replace("  ", "\xa0 "),
    ],
    ids=lambda text: text[:30],
)
def test_wrapped_text_gets_one_note_whose_fix_leaves_plain_hlo(text):
    checked = Checked(text)
    found = {d.code: d for d in all_diagnostics(checked)}
    assert sorted(d.code for d in all_diagnostics(checked)) == ["dead-instruction", "wrapped-text"]
    assert found["dead-instruction"].span.text == "spare = f32[3] abs(v)"
    (fix,) = quick_fixes(checked, found["wrapped-text"])
    after = apply_edits(checked.document.lines, fix.edits())
    assert re.sub(r"(?m)^(//.*)?\n", "", after) == MODULE.replace("\n\n", "\n")


@pytest.mark.parametrize("between", ["", "\n// -----\n", "## END_GRAPH\nGraph Hash: 1a\n## BEGIN_GRAPH\n"])
def test_each_module_of_a_file_stands_alone(between):
    found = all_diagnostics(Checked(MODULE + between + MODULE.replace("negate(v)", "negate(w)")))
    assert [d.code for d in found if d.severity == "error"] == ["undefined-name"]
    assert found[-1].range.start.line < MODULE.count("\n") or found[-1].code == "dead-instruction"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('#loc1 = loc("x")\nmodule @jit_f {\n}\n', "StableHLO"),
        ("func.func @main(%arg0: tensor<f32>) {\n}\n", "StableHLO"),
        ('name: "jit_f"\nentry_computation_name: "main"\n', "proto"),
        ('{\n "hloModule": {\n  "name": "m"}}\n', "proto"),
        ("\n\x05jit_f\x12\x04main\x1a\x01\x00\x02\x08", "binary"),
        ("IR {\n  %0 = f32[2]{0} xla::device_data(), xla_shape=f32[2]{0}\n}\n", "lazy IR"),
        ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 8 bytes.\n", "out-of-memory"),
        ("BufferAssignment:\nallocation 0: size 32, parameter 0\n", "report"),
        ("{ lambda ; a:f32[3]. let b:f32[3] = sin a in (b,) }\n", "jaxpr"),
        (f'TEST(A, B) {{\n  const char* text = R"(\n{MODULE})";\n}}\n', "source code"),
        (f'import jax\ntext = """\n{MODULE}"""\n', "source code"),
        (pprint.pformat(MODULE.splitlines(True)), "escaped"),
        ("I0102 03:04:05.6 7 a.cc:8] Service started\nI0102 03:04:05.7 7 a.cc:9] Done\n", "log"),
        (">>> print(x)\n3\n", "no HLO"),
        ("It fails:\n```\nTraceback\n```\n", "not HLO"),
        ("; ModuleID = '__compute_module'\n", "LLVM"),
        ("import jax\n\nx = jax.numpy.ones(3)\nprint(x)\n", "not HLO"),
        ("Dear colleague,\nplease find the dump attached.\n", "not HLO"),
        ('{"a": [1, 2]}\n', "not HLO"),
        ("int main() {\n  int x = 3;\n  return x;\n}\n", "not HLO"),
    ],
)
def test_other_things_get_one_error(text, says):
    (error,) = all_diagnostics(Checked(text))
    assert (error.code, error.range.start.line) == ("not-hlo", 0)
    assert says in error.message


@pytest.mark.parametrize("text", ["", "\n", "// Only a comment.\n", "/* Nothing\n yet. */"])
def test_an_empty_file_is_left_in_peace(text):
    assert all_diagnostics(Checked(text)) == []


def test_a_newer_xla_costs_one_error_and_the_rest_is_analysed():
    found = all_diagnostics(Checked(MODULE.replace("negate(v)", "hyperbolic-wobble(v), wobble={x=1}")))
    assert sorted((d.severity, d.span.text) for d in found) == [
        ("error", "hyperbolic-wobble"),
        ("hint", "spare = f32[3] abs(v)"),
    ]


def test_a_pasted_fragment_gets_one_error():
    (error,) = all_diagnostics(Checked("  %b = f32[2] abs(%a)\n  %c = f32[2] add(f32[2] %b, f32[2] %z)\n"))
    assert "outside any computation" in error.message
