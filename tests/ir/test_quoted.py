"""A module in a Python `repr`, a JSON string or a doctest reads as the printed one does."""

import ast
import json
import random

import pytest

from hlo_lsp.base.text import Position, apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.cursor import name_at
from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.verify.checked import Checked
from tests.support.samples import all_diagnostics, as_edit, check_every_reading, slip, summary

MODULE = r"""HloModule m

// It's a "comment" é.
ENTRY e {
  v = f32[3] parameter(0), metadata={op_name="x[\'w\'] \"é😀\" // \\n"}
  spare = f32[3] abs(v), metadata={op_name="abs"}
  c = f32[3] custom-call(v), custom_call_target="f", backend_config={"a":"b\nc"}
  ROOT r = f32[3] add(v, // The second follows.
	c)
}
"""
FORMS = {
    "repr": repr,
    "ascii": ascii,
    "bytes": lambda text: repr(text.encode()),
    "json": json.dumps,
    "crlf": lambda text: repr(text.replace("\n", "\r\n")),
    "no quotes": lambda text: repr(text)[1:-1],
    "no closing quote": lambda text: repr(text)[:-1],
    "ipython": lambda text: f"In [3]: compiled.as_text()\nOut[3]: {text!r}\n",
    "prompt": lambda text: f">>> text = f(x)\n>>> text\n{text!r}\n>>> \n",
    "json object": lambda text: json.dumps({"name": "m", "hlo": text, "size": 1}),
    "indented json": lambda text: json.dumps({"name": "m", "hlo": text, "size": 1}, indent=2),
    "log": lambda text: f"INFO:root:starting\nINFO:root:got {text!r}\n",
    "list": lambda text: repr([text]),
    "doctest": lambda text: ">>> print(text)\n" + text.replace("\n\n", "\n<BLANKLINE>\n") + "<BLANKLINE>\n",
    "doctest with a loop": lambda text: f">>> for t in texts:\n...     print(t)\n...\n{text}>>> x = f(y)\n",
    "printed in ipython": lambda text: f"In [3]: module\nOut[3]: \n{text}\nIn [4]: ",
}
each_form = pytest.mark.parametrize("wrap", FORMS.values(), ids=FORMS)


def text_at(checked, diagnostic):
    start, end = diagnostic.range
    return checked.document.lines[start.line][start.column : end.column]


@each_form
def test_one_note_whose_fix_leaves_the_module(wrap):
    checked = Checked(wrap(MODULE))
    found = {d.code: d for d in all_diagnostics(checked)}
    assert sorted(d.code for d in all_diagnostics(checked)) == ["dead-instruction", "wrapped-text"]
    assert text_at(checked, found["dead-instruction"]).startswith("spare = f32[3] abs(v)")
    (fix,) = quick_fixes(checked, found["wrapped-text"])
    after = apply_edits(checked.document.lines, fix.edits())
    assert MODULE in after
    assert [d.code for d in all_diagnostics(Checked(after))] == ["dead-instruction"]
    check_every_reading(wrap(MODULE))


@each_form
def test_strings_keep_their_values(wrap):
    def strings(text):
        first, _, call, _ = Checked(text).document.modules[0].entry.instructions
        return first.metadata.replace("= ", "=").split('"', 1)[1], call.attributes["custom_call_target"]

    assert strings(wrap(MODULE)) == strings(MODULE)


@each_form
def test_each_mistake_is_found_where_it_stands(wrap):
    checked = Checked(wrap(MODULE.replace("abs(v)", "abs(v w)").replace("\tc)", "\tcc)")))
    errors = [d for d in all_diagnostics(checked) if d.severity == "error"]
    assert [text_at(checked, d) for d in errors] == ["w", "cc"]


@each_form
def test_names_are_found_where_they_stand(wrap):
    text = wrap(MODULE)
    place = Position(0, 0).after(text[: text.index("abs(v)") + len("abs(")])
    named = name_at(Checked(text).document, place)
    assert (named.target.name, named.user.name, named.span.range.start) == ("v", "spare", place)


@pytest.mark.parametrize(("wrap", "unwrap"), [(repr, ast.literal_eval), (json.dumps, json.loads)])
def test_fix_keeps_the_quoting(wrap, unwrap):
    after = unwrap(HloModuleDCE.run(Checked(wrap(MODULE))).text)
    assert [line for line in after.split("\n") if line.strip()] == [
        line for line in MODULE.split("\n") if line and "spare" not in line
    ]


def test_a_quick_fix_is_escaped():
    checked = Checked(repr(MODULE.replace("\tc)\n}", "\tc)")))
    (error,) = checked.diagnostics()
    (fix,) = quick_fixes(checked, error)
    assert ast.literal_eval(apply_edits(checked.document.lines, fix.edits())) == MODULE


def test_each_string_of_a_list_is_a_module():
    checked = Checked(repr([MODULE, MODULE.replace("HloModule m", "HloModule n")]))
    assert [module.name for module in checked.document.modules] == ["m", "n"]


def test_a_module_quoted_inside_hlo_is_only_a_string():
    text = MODULE.replace('"b\\nc"', '"HloModule n\\nENTRY e {}"').replace("\n  ", "\n")
    assert [d.code for d in all_diagnostics(Checked(text))] == ["dead-instruction"]


@each_form
@pytest.mark.parametrize("seed", range(3))
def test_edits_equal_a_fresh_reading(wrap, seed):
    rng, text = random.Random(seed), wrap(MODULE)
    checked = Checked(text)
    for _ in range(8):
        edit, _, text = as_edit(text, *slip(text, rng))
        checked.apply([edit])
        assert summary(checked) == summary(Checked(text)), text
