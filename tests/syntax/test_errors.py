"""One mistake costs one diagnostic, on the right characters, and the rest is still read."""

import pytest

from hlo_lsp.base.text import apply_edits, text_between
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.verify.checked import Checked

VALID = """\
HloModule m

%sum (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0), metadata={op_name="a"}
  %b = f32[] parameter(1), metadata={op_name="b"}
  ROOT %c = f32[] add(%a, %b)
}

ENTRY %main (x: f32[4]) -> f32[] {
  %x = f32[4]{0} parameter(0)
  %zero = f32[] constant(0)
  %twice = f32[4]{0} add(%x, /*index=1*/%x)
  ROOT %total = f32[] reduce(%twice, %zero), dimensions={0}, to_apply=%sum
}
"""


def only_error(old, new):
    assert VALID.count(old) == 1
    checked = Checked(VALID.replace(old, new))
    (error,) = checked.diagnostics()
    return checked, error


@pytest.mark.parametrize(
    ("old", "new", "code", "marked", "says"),
    [
        ("add(%a, %b)", "add(%a, %b", "syntax", "%b", "')'"),
        ("add(%a, %b)", "add(%a %b)", "syntax", "%b", "','"),
        ("add(%a, %b)", "add(%a, %b))", "syntax", ")", "end of the line"),
        ("add(%a, %b)", "ad", "syntax", "ad", "'('"),
        ("f32[] constant(0)", "", "syntax", "=", "after this"),
        ("%zero = f32[] constant(0)", "%ze", "syntax", "%ze", "'='"),
        ("%zero = ", "%zero ", "syntax", "f32", "'='"),
        ("%zero = ", "%ze)ro = ", "syntax", ")", "'='"),
        ("constant(0)", "constant(0", "syntax", "(", "never closed"),
        ("constant(0)", "constant()", "syntax", "()", "takes a value"),
        ("parameter(1)", "parameter(one)", "syntax", "(one)", "its number"),
        ("%x = f32[4]{0}", "%x = f32[4{0}", "syntax", "{", "']'"),
        ("%x = f32[4]{0}", "%x = f32[-4]{0}", "syntax", "-4", "negative"),
        ("%x = f32[4]{0}", f"%x = f32[{'9' * 5000}]{{0}}", "syntax", "9" * 5000, "64 bits"),
        ("%x = f32[4]{0}", "%x = f32[4]{0:S(1)T(2)}", "syntax", "T", "in that order"),
        ('op_name="a"', 'op_name="a', "syntax", '"', "closing quote"),
        ('op_name="b"', 'op_name="b', "syntax", '"', "closing quote"),
        ("dimensions={0}", "dimensions={0", "syntax", "{", "never closed"),
        ("to_apply=%sum", "to_apply=", "syntax", "to_apply=", "needs a value"),
        ("  %zero", "  /* %zero", "syntax", "/*", "never closed"),
        ("%b)\n}", "%b)\n}\n/* note", "syntax", "/*", "never closed"),
        ("-> f32[] {\n  %a", "-> f32[]\n  %a", "syntax", "]", "'{'"),
        ("(a: f32[], b", "(a: f32[] b", "syntax", "b:", "','"),
        ("ENTRY %main (x: f32[4]) -> f32[] {\n", "", "syntax", "x", "outside any computation"),
        ("HloModule m", "HloModule", "syntax", "HloModule", "a name"),
        ("HloModule m\n", "HloModule m\n@@ what is this\nand this?\n", "syntax", "@", "not '@'"),
        ("%x = f32[4]{0} p", "%x = f32[4]{0}\fp", "syntax", "\f", "U+000C"),
        ("ROOT %c =", "ROOT %f32 =", "syntax", "%f32", "element type"),
        ("ROOT %c =", "ROOT true =", "syntax", "true", "keyword"),
        ("ROOT %c =", "ROOT %a =", "duplicate-name", "a", "already defined"),
        ("constant(0)", "negate(%total)", "undefined-name", "total", "before it is defined"),
        ("add(%a, %b)", "add(%a, %c)", "undefined-name", "c", "itself"),
        ("add(%a, %b)", "call(%a, %b), to_apply=%sum", "undefined-name", "sum", "call itself"),
        ("constant(0)", "constant(0), control-predecessors={%y}", "undefined-name", "y", "did you mean 'x'"),
        ("%sum (", "ENTRY %sum (", "invalid-structure", "main", "one ENTRY"),
        ("\nENTRY", "sum { k = f32[] constant(1) }\nENTRY", "duplicate-name", "sum", "already"),
        ("\nENTRY", "none { }\nENTRY", "syntax", "none", "at least one"),
    ],
    ids=lambda value: value[:24],
)
def test_one_diagnostic(old, new, code, marked, says):
    checked, error = only_error(old, new)
    assert (error.code, text_between(checked.document.lines, *error.range)) == (code, marked)
    assert says in error.message
    assert "total" in {instruction.name for instruction in checked.document.modules[0].instructions()}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("add(%a, %b)", "add(%a, %b"),
        ("{0}, to_apply", "{0} to_apply"),
        ("%x = f32", "%x = float32"),
        ("(%twice,", "(%twcie,"),
        ("to_apply=%sum", "to_apply=%summ"),
        ("%b)\n}", "%b)"),
    ],
)
def test_the_fix_restores_the_text(old, new):
    checked, error = only_error(old, new)
    assert apply_edits(checked.document.lines, quick_fixes(checked, error)[0].edits()) == VALID


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%zero = ", "zero= "),
        ("  %zero", "}\n  %zero"),
        ("%b)\n}", "%b)\n}\n}"),
        ("  %zero", "  ROOT %zero"),
        ("%x = f32[4]{0}", "%x = f32[4]{1,0}"),
    ],
)
def test_the_fix_leaves_no_error(old, new):
    checked, error = only_error(old, new)
    checked.apply(quick_fixes(checked, error)[0].edits())
    assert checked.diagnostics() == []


def test_a_file_cut_off_anywhere_gets_one_error():
    for end in range(VALID.index("%sum") + 1, len(VALID) - 2):
        errors = Checked(VALID[:end]).diagnostics()
        between_computations = VALID[:end].rstrip().endswith("\n}")
        assert len(errors) == (0 if between_computations else 1), (VALID[:end], errors)


def test_a_shape_without_a_name_among_named_operands_is_passed_over():
    assert Checked("ENTRY e { p = f32[] parameter(0) ROOT a = f32[] add(p, f32[], p) }").diagnostics() == []
