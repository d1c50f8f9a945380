"""Names across the boundary between a module's string and the code of its test."""

import pytest

from tests.support.client import apply_edit, position_of
from tests.support.marks import unmarked, with_marks

MODULE = """HloModule m
step {
  ROOT p = f32[4] parameter(0)
}
ENTRY e {
  x = f32[4] parameter(0)
  «flip» = f32[4] negate(x)
  ROOT r = f32[4] call(«flip»), to_apply=step
}"""
TEST = f"""TEST_F(T, A) {{
  const char* hlo = R"({MODULE})";
  auto flip = FindInstruction(module.get(), "«flip»");
  FindComputation(module.get(), "step");
  RunFileCheck(text, R"(
    CHECK: %«flip» = f32[4] negate([[X:%.*]])
    CHECK: abs([[X]])
  )");
}}
"""
TEXT = unmarked(TEST) + unmarked(TEST).replace("T, A", "T, B")
OUTSIDE = ['(), "fl', "CHECK: %fl"]


@pytest.fixture
def ask(client):
    def ask(method, before, text=TEXT, **params):
        uri = client.open(text, f"file:///a{len(client.texts)}_test.cc")
        return client.ask(method, uri, position=position_of(text, text.index(before) + len(before)), **params)

    return ask


def marked(found, text=TEXT):
    return with_marks(text, [each["range"] for each in found])


@pytest.mark.parametrize("before", OUTSIDE)
def test_definition_and_hover(ask, before):
    assert marked(ask("definition", before)) == TEXT.replace("  flip =", "  «flip» =", 1)
    assert "flip = f32[4] negate" in ask("hover", before)["contents"]["value"]


@pytest.mark.parametrize("before", [*OUTSIDE, "call(fl"])
def test_references_and_rename_keep_to_the_test(ask, before):
    rest = TEXT[len(unmarked(TEST)) :]
    assert marked(ask("references", before, context={"includeDeclaration": True})) == TEST + rest
    assert apply_edit(TEXT, ask("rename", before, newName="new")) == TEST.replace("«flip»", "new") + rest


def test_a_computation_and_a_variable(ask):
    assert marked(ask("definition", '"st')) == TEXT.replace("step {", "«step» {", 1)
    assert marked(ask("definition", "abs([[")) == TEXT.replace("[[X:", "[[«X»:", 1)


def test_a_shared_string_is_found_by_its_variable(ask):
    shared = "".join(f'const char* {name} = R"({unmarked(MODULE)})";\n' for name in ("kOne", "kTwo"))
    text = shared + 'TEST(T, A) {\n  FindInstruction(Parse(kOne), "flip");\n}\n'
    assert marked(ask("definition", '"fl', text), text) == text.replace("  flip =", "  «flip» =", 1)


@pytest.mark.parametrize("method", ["definition", "hover", "prepareRename", "completion"])
def test_the_code_itself_is_left_to_its_own_server(ask, method):
    assert ask(method, "auto fl") is None


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('FindInstruction(m, "', ["x", "flip", "r", "p"]),
        ('m->GetInstructionWithName("fl', ["flip"]),
        ('FindComputation(m, "', ["step", "e"]),
        ('Check("CHECK: negate(%', ["x", "flip", "r", "p", "step", "e"]),
    ],
)
def test_completion(ask, code, names):
    text = f'TEST(T, A) {{\n  auto hlo = R"({unmarked(MODULE)})";\n  {code}\n}}\n'
    items = sorted(ask("completion", code, text)["items"], key=lambda item: item["sortText"])
    assert [item["label"] for item in items] == names
