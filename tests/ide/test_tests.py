"""What fixes, refactorings and rename leave of a test. `@` marks the cursor."""

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.diagnostics import dead_instruction
from hlo_lsp.ide.fix_all import fix_all_outcome
from hlo_lsp.ide.navigation.rename import verified_rename
from hlo_lsp.ide.refactorings import refactorings_at
from hlo_lsp.rewrite.dce.hlo_module_dce import remove_all
from hlo_lsp.rewrite.extract import extract
from hlo_lsp.rewrite.real import real
from hlo_lsp.workspace.file import File
from tests.support.samples import all_diagnostics

SPARE = "  spare = f32[4] abs(p0)\n"
MODULE = f"""HloModule m
ENTRY main {{
  p0 = f32[4] parameter(0)
{SPARE}  neg = f32[4] negate(p0)
  ROOT out = f32[4] add(neg, neg)
}}
"""
FAR = "// Other tests.\n" * 200
FAR_IN_PYTHON = FAR.replace("//", "#")


def parsed(text, name="a_test.cc"):
    return File.parse(f"file:///{name}", None, text)


def cpp_test(code, module=MODULE, name="A"):
    return f'TEST_F(T, {name}) {{\n  const char* hlo = R"(\n{module})";\n  {code}\n}}\n'


def changed(file, edits):
    return apply_edits(file.lines, file.real_edits(edits))


def unsafely_fixed(text, name="a_test.cc"):
    file = parsed(text, name)
    return changed(file, remove_all(file.checked))


def at_cursor(text, name):
    return parsed(text.replace("@", ""), name), Position(0, 0).after(text.partition("@")[0])


def renamed(text, name="a_test.cc"):
    file, position = at_cursor(text, name)
    return changed(file, verified_rename(file.checked, position, "new"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (cpp_test(""), "a.cc"),
        (f'hlo = """{MODULE}"""', "a.py"),
        ("// RUN: hlo-opt %s\n" + MODULE, "a.hlo"),
        (MODULE + "// GPU-CHECK-NEXT: constant", "a.hlo"),
    ],
)
def test_fix_all_leaves_a_test_alone_and_says_so(text, name):
    edits, message = fix_all_outcome(parsed(text, name).checked)
    assert edits == [] and "this is a test" in message
    assert unsafely_fixed(text, name) == text.replace(SPARE, "")


@pytest.mark.parametrize(
    ("text", "removes", "message"),
    [
        (MODULE, True, ""),
        ("// A CHECK of sorts. DRY-RUN: no.\n" + MODULE, True, ""),
        (MODULE.replace(SPARE, ""), False, "There is no dead code to remove."),
        (MODULE.replace("(neg, neg)", "(neg, nil)"), False, "Nothing was removed, as line 6 has an error"),
        (MODULE + MODULE.replace("(neg, neg)", "(neg, nil)"), True, "One module was left alone, as line 13"),
    ],
)
def test_fix_all_gives_the_true_reason(text, removes, message):
    outcome = fix_all_outcome(parsed(text, "a.hlo").checked)
    assert bool(outcome.edits) == removes
    assert outcome.message.startswith(message) and bool(outcome.message) == bool(message)


@pytest.mark.parametrize(
    "text",
    [
        cpp_test('FindInstruction(m, "spare");'),
        cpp_test('EXPECT_THAT(status, HasSubstr("instruction %spare."));'),
        cpp_test('RunFileCheck(text, R"(\n; CHECK-NOT: spare\n)");'),
        cpp_test('RunFileCheck(text, "CHECK: a\\nCHECK: %spare.clone = ");'),
        cpp_test("// CHECK: spare"),
        cpp_test(FAR + 'FindInstruction(m, "spare");'),
        cpp_test('Find(m, StrCat("spare", i));', MODULE.replace("spare", "spare.1")),
        'void Expect(Module* m) {\n  Find(m, "spare");\n}\n' + FAR + cpp_test("Expect(m);"),
        f'auto kHlo = R"({MODULE})";\n{FAR}TEST(T, A) {{\n  Find(Parse(kHlo), "spare");\n}}\n',
    ],
)
def test_what_a_test_names_stays(text):
    assert unsafely_fixed(text) == text
    file = parsed(text)
    (dead,) = dead_instruction.check(file.document.modules[0])
    with pytest.raises(Refused, match="the test relies on 'spare"):
        quick_fixes(file.checked, dead)[0].edits()


def test_what_another_test_names_may_go():
    other = cpp_test('FindInstruction(m, "spare");', name="B")
    assert unsafely_fixed(cpp_test("") + other) == cpp_test("", MODULE.replace(SPARE, "")) + other


def test_a_lit_test_may_have_prefixes_of_its_own():
    text = "// RUN: hlo-opt %s | FileCheck %s --check-prefixes=ALL,GPU\n// GPU-NEXT: %spare =\n" + MODULE
    assert unsafely_fixed(text, "a.hlo") == text
    assert renamed(text.replace("  spare", "  @spare"), "a.hlo") == text.replace("spare", "new")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f'auto kPart = R"({MODULE})";\n{FAR}auto all = absl::StrCat(Head(1), kPart);', "a.cc"),
        (f'std::string Part() {{\n  return R"({MODULE})";\n}}\n{FAR}auto all = Part() + rest;', "a.cc"),
        (f'auto kPart = R"({MODULE})";\n{FAR}auto all = absl::Substitute("$0 $1", kPart, b);', "a.cc"),
        (cpp_test(FAR + "Parse(head + hlo);"), "a.cc"),
        (f'auto a = "x {{}}" R"({MODULE})";', "a.cc"),
        (f'PART = """{MODULE}"""\n{FAR_IN_PYTHON}all = f"""{{PART}}\nmore"""\n', "a.py"),
        (f'def all():\n  return "".join([PART, b])\n{FAR_IN_PYTHON}PART = """{MODULE}"""\n', "a.py"),
    ],
)
def test_a_piece_is_never_changed_however_far_away_it_is_joined(text, name):
    assert unsafely_fixed(text, name) == text
    file, position = at_cursor(text.replace("  neg =", "  @neg ="), name)
    assert all_diagnostics(file.checked) == []
    actions = refactorings_at(file.checked, position, anywhere=True)
    assert actions
    for action, _ in actions:
        with pytest.raises(Refused, match="only a piece"):
            action.edits()
    with pytest.raises(Refused, match="only a piece"):
        renamed(text.replace("ENTRY main", "ENTRY @main"), name)


@pytest.mark.parametrize(
    "code", ["EXPECT_TRUE(ok) << hlo;", "// Not hlo + rest.", 'Say("the hlo" + rest);', "out << hlo->name();"]
)
def test_what_only_looks_like_a_join_makes_no_piece(code):
    assert unsafely_fixed(cpp_test(code)) == cpp_test(code, MODULE.replace(SPARE, ""))


def test_a_string_without_an_entry_may_be_a_piece():
    text = cpp_test("Run(hlo);", MODULE.replace("ENTRY ", ""))
    assert unsafely_fixed(text) == text


def test_typing_a_join_far_away_is_followed():

    file = parsed(f'auto kPart = R"({MODULE})";\n{FAR}auto all = kPart;')
    assert [each.code for each in all_diagnostics(file.checked)] == ["dead-instruction"]
    end = Position(len(file.lines) - 1, len("auto all = kPart"))
    file.apply_in_turn([Edit(Range(end, end), " + rest")])
    assert all_diagnostics(file.checked) == []


@pytest.mark.parametrize(
    ("value", "before", "after", "name"),
    [
        ("%s", 'h = """', '""" % "x"', "a.py"),
        ("x_%i", 'h = """', '"""\nrun(h % 1)', "a.py"),
        ("$0", 'auto h = R"(', ')";', "a.cc"),
        ("${a}", 'auto h = R"(', ')";', "a.cc"),
        ("TARGET", 'auto h = R"(', ')";\nStrReplaceAll(h, {{"TARGET", "x"}});', "a.cc"),
        ("row_count", 'auto h = R"(', ')";\nStrReplaceAll(h, {{"row_count", "x"}});', "a.cc"),
    ],
)
def test_a_placeholder_inside_quotes_is_one(value, before, after, name):
    text = before + MODULE.replace("abs(p0)", f'abs(p0), metadata={{op_name="{value}"}}') + after
    assert unsafely_fixed(text, name) == text
    file = parsed(text, name)
    for dead in all_diagnostics(file.checked):
        with pytest.raises(Refused, match="placeholder"):
            quick_fixes(file.checked, dead)[0].edits()


def test_a_dollar_in_a_target_is_no_placeholder():
    module = MODULE.replace("negate(p0)", 'custom-call(p0), custom_call_target="__cublas$gemm"')
    assert unsafely_fixed(cpp_test("", module)) == cpp_test("", module.replace(SPARE, ""))


@pytest.mark.parametrize(
    "code",
    [
        'FindInstruction(module.get(), "NAME");',
        'main->GetInstructionWithName(\n      "NAME");',
        'EXPECT_EQ(root->operand(0)->name(), "NAME");',
        'RunFileCheck(text, R"(\n; CHECK: %NAME = f32[4]{0} negate([[P0]])\n// CHECK: add(NAME, NAME))");',
        'Check("CHECK: %NAME = ", neg);',
        'FindComputation(module.get(), "neg");',
    ],
)
def test_rename_updates_look_ups_and_check_strings(code):
    other = cpp_test('FindInstruction(m, "neg");', name="B")
    text = cpp_test(code.replace("NAME", "neg"), MODULE.replace("  neg", "  @neg")) + other
    module = MODULE.replace("neg ", "new ").replace("neg, neg", "new, new")
    assert renamed(text) == cpp_test(code.replace("NAME", "new"), module) + other


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ('for (auto name : {"neg", "out"}) Find(name);', "line 11 quotes it"),
        ('EXPECT_THAT(status, HasSubstr("of neg is"));', "line 11 quotes it"),
        ('FindInstruction(m, "neg.clone");', "line 11 has 'neg.clone'"),
        ('Check("CHECK: {{%?neg[.0-9]*}} =");', "a pattern on line 11"),
        (f'Find(R"({MODULE})");\n  FindInstruction(m, "neg");', "may mean that of the module on line 11"),
    ],
)
def test_rename_refuses_with_the_reason(code, reason):
    with pytest.raises(Refused, match=reason):
        renamed(cpp_test(code, MODULE.replace("  neg", "  @neg")))


def test_rename_refuses_a_look_up_that_may_find_another():
    callee = "HloModule m\nf {\n  ROOT neg = f32[] parameter(0)\n}"
    module = MODULE.replace("  neg", "  @neg").replace("HloModule m", callee)
    with pytest.raises(Refused, match="not unique"):
        renamed(cpp_test('FindInstruction(m, "neg");', module))


CALLER = """HloModule m
f {
  p = f32[4] parameter(0)PARAMETER
  ROOT n = f32[4] custom-call(p), custom_call_target="t", backend_config="50%a"
}
ENTRY e {
  x = f32[4] parameter(0)
  ROOT @r = f32[4] call(x), to_apply=fCALL
}
"""


def inlinings(text, name="a.hlo"):
    file, position = at_cursor(text.replace("PARAMETER", "").replace("CALL", ""), name)
    return file, [
        action for action, is_inlining in refactorings_at(file.checked, position, True) if is_inlining
    ]


@pytest.mark.parametrize(
    ("place", "attribute", "is_offered"),
    [
        ("CALL", 'frontend_attributes={_xla_compute_type="host"}', False),
        ("CALL", 'frontend_attributes={_xla_stream_annotation="1"}', False),
        ("CALL", 'frontend_attributes={_scheduling_group_id="a"}', False),
        ("CALL", 'frontend_attributes={inlineable="false"}', False),
        ("CALL", 'backend_config={"device_type":"DEVICE_TYPE_HOST"}', False),
        ("PARAMETER", "sharding={maximal device=0}", False),
        ("PARAMETER", 'frontend_attributes={_xla_buffer_placement="arg"}', False),
        ("CALL", 'frontend_attributes={inlineable="true"}, metadata={op_name="a"}', True),
        ("CALL", "sharding={replicated}", True),
    ],
)
def test_inlining_is_offered_only_if_it_loses_no_attribute(place, attribute, is_offered):
    assert bool(inlinings(CALLER.replace(place, f", {attribute}"))[1]) == is_offered


def test_inlining_spares_what_the_test_names():
    _, (action,) = inlinings(cpp_test('FindComputation(m, "f");', CALLER), "a.cc")
    with pytest.raises(Refused, match="the test relies on 'f'"):
        action.edits()


@pytest.mark.parametrize("header", ["%s", "m"])
def test_copies_have_the_real_text(header):
    module = CALLER.replace("50%a", "50%%a").replace("Module m", f"Module {header}")
    file, (action,) = inlinings(f'h = """{module}""" % names', "a.py")
    assert 'ROOT r = f32[4] custom-call(x), custom_call_target="t", backend_config="50%%a"\n' in changed(
        file, action.edits()
    )
    assert 'backend_config="50%a"\n' in extract(real(file.document, file.document.modules[0].entry)).text


def test_inlining_on_a_shared_line_keeps_the_callees_comments():
    text = CALLER.replace("PARAMETER", " // Why.").replace("parameter(0)\n  ROOT @r", "parameter(0) ROOT @r")
    file, (action,) = inlinings(text)
    assert "parameter(0) // Why.\n ROOT r = f32[4] custom-call(x)" in changed(file, action.edits())


def test_a_join_is_found_among_many_strings():
    strings = "".join(f'auto k{number} = R"({MODULE})";\n' for number in range(30))
    fixed = unsafely_fixed(strings + "auto all = k28 + rest;\n")
    assert fixed.count(SPARE) == 1 and f'k28 = R"({MODULE})' in fixed
