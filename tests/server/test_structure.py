"""Outline, symbol search, call hierarchy, folding and the callers' lens."""

import pytest

from hlo_lsp.ide.symbols.outline import MOST_INSTRUCTIONS
from hlo_lsp.ide.symbols.search import MOST_RESULTS
from tests.support.client import Client, at, span, text_in
from tests.support.marks import in_entry

TEXT = """HloModule m
// Two lines
// of comment.
%step (x: f32[2]) -> f32[2] {
  %x = f32[2]{0} parameter(0)
  ROOT %neg = f32[2]{0} negate(%x), metadata={op_name="jit(f)/Attention/neg"}
}

test {
  y = f32[2] parameter(0)
  ROOT no = pred[] constant(false)
}

unused {
  z = f32[2] parameter(0)
  ROOT inner = f32[2] call(z), to_apply=step
}

ENTRY main {
  input = f32[2] parameter(0)
  loop = f32[2] while(input),
    condition=test, body=step
  ROOT negated = f32[2] call(loop), to_apply=%step
}
"""
BROKEN = TEXT.replace("negate(%x)", "negate(%x").replace("to_apply=%step\n}", "to_apply=%step")


def tree(symbols):
    return {symbol["name"]: tree(symbol.get("children", [])) for symbol in symbols}


def chain(length):
    return ["v0 = f32[] parameter(0)", *(f"v{n} = f32[] abs(v{n - 1})" for n in range(1, length))]


@pytest.mark.parametrize("text", [TEXT, BROKEN])
def test_outline(client, text):
    found = client.ask("documentSymbol", client.open(text))
    names = {name: " ".join(children) for name, children in tree(found).items()}
    assert names == {"step": "x neg", "test": "y no", "unused": "z inner", "main": "input loop negated"}
    main = found[-1]
    assert main["detail"] == "ENTRY, 3 instructions"
    assert text_in(text, main["range"]) == text[text.index("ENTRY") :].strip()
    assert text_in(text, main["selectionRange"]) == "main"
    assert [child["detail"] for child in main["children"]][1:] == ["f32[2] while", "ROOT f32[2] call"]
    assert main["children"][1]["range"] == span(20, 2, 21, 29)


def test_outline_groups_several_modules(client):
    text = (
        in_entry("a = f32[] abs(constant(1))")
        + "// -----\n"
        + in_entry("b = f32[] constant(1)").replace(" m", " n")
    )
    assert tree(client.ask("documentSymbol", client.open(text))) == {
        "m": {"e": {"a": {}}},
        "n": {"e": {"b": {}}},
    }


def test_outline_of_a_large_dump_keeps_to_landmarks(client):
    text = in_entry(*chain(MOST_INSTRUCTIONS), "ROOT out = f32[] abs(v1)")
    assert tree(client.ask("documentSymbol", client.open(text))) == {"e": {"v0": {}, "out": {}}}


def test_a_plain_client_gets_a_flat_outline_and_few_folds():
    with Client({"textDocument": {"foldingRange": {"rangeLimit": 1}}}) as client:
        uri = client.open(TEXT)
        found = client.ask("documentSymbol", uri)
        assert [(s["name"], s["containerName"]) for s in found[:2]] == [("step", ""), ("x", "step")]
        assert client.ask("foldingRange", uri) == [{"startLine": 18, "endLine": 22}]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("%NEG", ["neg", "negated"]),
        ("in", ["inner", "input", "main"]),
        ("attention", ["neg (jit(f)/Attention/neg)"]),
        ("jit(f) /neg", ["neg (jit(f)/Attention/neg)"]),
        ("op_name", []),
        ("ngtd", ["negated"]),
        ("[^\\", []),
    ],
)
def test_search(client, query, names):
    client.open(TEXT)
    assert [found["name"] for found in client.request("workspace/symbol", {"query": query})] == names


def test_search_covers_all_documents_and_is_capped(client):
    client.open(in_entry(*chain(2 * MOST_RESULTS)))
    broken = client.open(in_entry("v = f32[] abs("))
    found = client.request("workspace/symbol", {"query": "v"})
    assert len(found) == MOST_RESULTS
    assert (found[0]["location"], found[0]["containerName"]) == (
        {"uri": broken, "range": span(2, 2, 2, 3)},
        "e",
    )


def calls(client, direction, item):
    found = client.request(f"callHierarchy/{direction}Calls", {"item": item})
    end = "from" if direction == "incoming" else "to"
    return {call[end]["name"]: [place["start"]["line"] for place in call["fromRanges"]] for call in found}


@pytest.mark.parametrize("text", [TEXT, BROKEN])
def test_call_hierarchy(client, text):
    uri = client.open(text)
    (step,) = client.ask("prepareCallHierarchy", uri, position=at(21, 26))
    (main,) = client.ask("prepareCallHierarchy", uri, position=at(19, 12))
    assert calls(client, "incoming", step) == {"unused": [15], "main": [21, 22]}
    assert calls(client, "outgoing", main) == {"step": [21, 22], "test": [21]}
    client.change(uri, (span(1, 0, 1, 0), "\n" * 7))
    assert calls(client, "incoming", step) == {"unused": [22], "main": [28, 29]}


def test_call_hierarchy_sees_through_async_shorthand(client):
    uri = client.open(TEXT.replace("f32[2] call(z)", "((f32[2]), f32[2], s32[]) call-start(z)"))
    (unused,) = client.ask("prepareCallHierarchy", uri, position=at(13, 0))
    (step,) = client.ask("prepareCallHierarchy", uri, position=at(3, 2))
    assert calls(client, "outgoing", unused) == {"step": [15]}
    assert calls(client, "incoming", step)["unused"] == [15]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT, [(1, 2), (3, 5), (8, 10), (13, 15), (18, 22), (20, 21)]),
        (BROKEN, [(1, 2), (3, 5), (8, 10), (13, 15), (18, 22), (20, 21)]),
        ("// -----\n".join([in_entry("a = f32[] constant(1)")] * 2), [(0, 3), (1, 2), (5, 8), (6, 7)]),
        (
            'HloModule m\nFileNames\n1 "a"\n2 "b"\n\nFunctionNames\n1 "f"\nFileLocations\nStackFrames\n'
            "e { a = f32[] constant(1) }",
            [(1, 3), (5, 6)],
        ),
    ],
)
def test_folding(client, text, expected):
    found = client.ask("foldingRange", client.open(text))
    assert [(fold["startLine"], fold["endLine"]) for fold in found] == expected


@pytest.mark.parametrize("text", [TEXT, BROKEN])
def test_callers_lens(client, text):
    uri = client.open(text)
    commands = [lens["command"] for lens in client.ask("codeLens", uri) if "command" in lens]
    titles = [command["title"] for command in commands]
    assert titles == ["3 callers in 2 computations", "1 caller: condition of loop in main", "no callers"]
    assert commands[1]["command"] == "hlo.showLocations"
    assert commands[1]["arguments"] == [uri, at(8, 0), [{"uri": uri, "range": span(21, 14, 21, 18)}]]


def test_many_lenses_are_filled_in_on_demand(client):
    callees = "".join(f"c{n} {{\n  a = f32[] constant(1)\n}}\n" for n in range(400))
    uri = client.open(callees + "ENTRY e {\n  r = f32[] call(), to_apply=c7\n}\n")
    lens = client.ask("codeLens", uri)[7]
    assert "command" not in lens
    assert client.request("codeLens/resolve", lens)["command"]["title"] == "1 caller: r in e"
