"""The server beside another language's: it answers only inside the strings."""

import time

import pytest

from tests.support.client import Client, apply_edit, at, position_of, span, text_in

LOOP = """HloModule m
step {
  s = (f32[2]{0}, f32[2]{0}) parameter(0)
  a = f32[2]{0} get-tuple-element(s), index=0
  b = f32[2]{0} get-tuple-element(s), index=1
  n = f32[2]{0} negate(b)
  m = f32[2]{0} abs(a)
  ROOT t = (f32[2]{0}, f32[2]{0}) tuple(m, n)
}
more {
  s = (f32[2]{0}, f32[2]{0}) parameter(0)
  ROOT go = pred[] constant(true)
}
ENTRY e {
  x = f32[2]{0} parameter(0)
  start = (f32[2]{0}, f32[2]{0}) tuple(x, x)
  loop = (f32[2]{0}, f32[2]{0}) while(start), condition=more, body=step
  ROOT r = f32[2]{0} get-tuple-element(loop), index=0
}"""
WRONG = "HloModule m ENTRY e { ROOT r = f32[] negate(nothing) }"
CHECKED = """// CHECK-LABEL: %f (
// CHECK: %x = f32[] parameter(0)
// CHECK-LABEL: ENTRY %e
// CHECK: [[P:%[^ ]+]] = f32[] parameter(0)
// CHECK: %add = f32[] add(%x, [[P]]), metadata={op_name="add"}
HloModule m
f {
  ROOT x = f32[] parameter(0)
}
ENTRY e {
  x = f32[] parameter(0)
  ROOT add = f32[] add(x, x)
}
"""


def place(text, word):
    return position_of(text, text.index(word))


@pytest.mark.parametrize(
    ("uri", "before", "after", "is_doubled"),
    [
        ("file:///p/a_test.cc", 'TEST(A, B) {\n  auto hlo = R"(', ')";\n}\n', False),
        ("file:///p/a.py", 'hlo = f"""', '"""\n', True),
        ("file:///p/a.md", "Text.\n```hlo\n", "\n```\n", False),
    ],
)
def test_a_dead_element_is_a_hint_whose_fix_stays_in_its_string(client, uri, before, after, is_doubled):
    text = before + (LOOP.replace("{", "{{").replace("}", "}}") if is_doubled else LOOP) + after
    client.open(text, uri)
    [dead] = [each for each in client.settle(uri) if each["code"] == "dead-element"]
    assert (dead["severity"], text_in(text, dead["range"])) == (4, "loop")
    assert not client.actions(uri, dead["range"], only=["source.fixAll"])
    fixed = client.applied(uri, client.actions(uri, dead["range"], [dead], only=["quickfix"])[0])
    assert fixed.startswith(before + "HloModule") and fixed.endswith("}" + after) and "negate" not in fixed
    client.change(uri, (None, fixed))
    assert {each["code"] for each in client.settle(uri)} <= {"unused-parameter"}


def test_columns_count_the_code_before_a_string(client):
    text = f'f("\U0001f600", R"({WRONG})");'
    uri = client.open(text, "file:///p/wide.cc")
    [error] = client.settle(uri)
    assert error["range"]["start"] == at(0, text.index("nothing") + 1)
    client.change(uri, (span(0, 0, 0, 0), "int a;\n"))
    assert client.settle(uri)[0]["range"]["start"]["line"] == 1


def test_it_says_nothing_outside_the_strings(client):
    text = f'auto hlo = R"(\n{LOOP})"; int loop;\n'
    uri = client.open(text, "file:///p/quiet.cc")
    assert "f32[2]" in client.ask("hover", uri, position=place(text, "loop ="))["contents"]["value"]
    assert client.ask("completion", uri, position=place(text, "x, x"))["items"]
    for method in ("hover", "completion", "definition", "prepareRename"):
        assert client.ask(method, uri, position=place(text, "loop;")) is None
    for method in ("documentSymbol", "foldingRange", "semanticTokens/full"):
        assert client.ask(method, uri) is None


def test_a_notebook_cell_is_read_by_its_language(client):
    uri = "vscode-notebook-cell:/p/a.ipynb#W0s"
    item = {"uri": uri, "languageId": "python", "version": 1, "text": f'hlo = """{WRONG}"""'}
    client.notify("textDocument/didOpen", {"textDocument": item})
    assert [each["code"] for each in client.settle(uri)] == ["undefined-name"]
    client.close(uri)


def test_a_setting_turns_it_off():
    with Client(options={"embedded": {"enabled": False}}) as client:
        uri = client.open(f'R"({WRONG})"', "file:///p/off.cc")
        assert client.settle(uri) == []
        assert client.ask("hover", uri, position=at(0, 30)) is None


@pytest.mark.parametrize(
    ("cursor", "changes"),
    [
        ("add = f32[] add(x", [("add = ", "new = ")]),
        ("x = f32[] parameter(0)\n}", [("%x =", "%new ="), ("ROOT x", "ROOT new")]),
        ("x, [[P]]", [("(%x,", "(%new,"), ("  x =", "  new ="), ("(x, x)", "(new, new)")]),
        ("f {", [("%f (", "%new ("), ("f {", "new {")]),
    ],
)
def test_rename_updates_filecheck_lines(client, cursor, changes):
    expected, uri = CHECKED, client.open(CHECKED)
    for old, new in changes:
        expected = expected.replace(old, new)
    assert (
        apply_edit(CHECKED, client.ask("rename", uri, position=place(CHECKED, cursor), newName="new"))
        == expected
    )


@pytest.mark.parametrize(
    ("cursor", "target"), [("x, [[P]]", "x = f32[] parameter(0)\n  ROOT"), ("P]]", "P:%")]
)
def test_definition_from_a_filecheck_line(client, cursor, target):
    text = f'auto a = R"({LOOP})";\nauto b = R"(\n{CHECKED})";'
    [found] = client.ask("definition", client.open(text, "file:///p/check.cc"), position=place(text, cursor))
    assert found["range"]["start"] == place(text, target)


def test_project_settings_win_and_are_read_again(tmp_path):
    def severities_become(wanted):
        deadline = time.monotonic() + 30
        while [each["severity"] for each in client.settle(uri)] != wanted:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    settings = tmp_path / "hlo-lsp.toml"
    settings.write_text('diagnostics.severity.undefined-name = "warning"')
    with Client(options={"diagnostics": {"severity": {"undefined-name": "hint"}}}) as client:
        uri = client.open(WRONG, (tmp_path / "sub" / "a.hlo").as_uri())
        assert [each["severity"] for each in client.settle(uri)] == [2]
        settings.write_text("diagnostic = 1")
        client.wait_for(lambda _: client.messages())
        assert "did you mean 'diagnostics'" in client.messages()[0]
        severities_become([2])
        settings.unlink()
        severities_become([4])


@pytest.mark.parametrize(("size", "lenses"), [("8", 2), ("$0", 0)])
def test_a_template_without_its_shapes_gets_no_figures(client, size, lenses):
    module = f"HloModule m\nENTRY e {{\n  p = f32[{size}] parameter(0)\n  ROOT r = f32[{size}] negate(p)\n}}"
    uri = client.open(f'auto hlo = R"({module})";', "file:///p/template.cc")
    assert len(client.ask("codeLens", uri)) == lenses


def test_a_wider_character_before_the_string_moves_its_diagnostics(client):
    text = 'f(/*a*/ R"(HloModule m ENTRY e { a = f32[] constant(1)\n  ROOT b = f32[] constant(2)\n}\n)");\n'
    uri = client.open(text, "file:///project/wide.cc")
    before = client.settle(uri)
    client.change(uri, (span(0, 4, 0, 5), "\U0001f600"))
    fresh = client.open(text.replace("/*a*/", "/*\U0001f600*/"), "file:///project/fresh.cc")
    assert client.settle(uri) == client.settle(fresh) != before


def test_a_hover_shows_the_value_of_an_f_string(client):
    line = 'ROOT p = f32[2]{{0}} parameter(0), metadata={{op_name="a{{b}}c"}}'
    text = f'hlo = f"""\nENTRY e {{{{\n  {line}\n}}}}"""'
    uri = client.open(text, "file:///p/hover.py")
    shown = client.ask("hover", uri, position=place(text, "p ="))["contents"]["value"]
    assert "a{b}c" in shown and "f32[2]{0}" in shown and "\t" not in shown
