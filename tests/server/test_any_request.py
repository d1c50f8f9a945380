"""Every editing request gets a proper answer, whatever the text and the position."""

from contextlib import suppress

import pytest

from tests.support.client import ResponseError, at, span
from tests.support.marks import in_entry

AT_A_POSITION = "definition declaration implementation typeDefinition documentHighlight completion hover"
DEEP = "(" * 990 + "f32[4]" + ")" * 990
HUGE = ",".join(["9" * 18] * 300)
TEXTS = {
    "empty": "",
    "not hlo": "module @jit_f {\n  func.func @main() {\n}\n",
    "cut off": "HloModule m\nENTRY e {\n  a = f32[] add(",
    "no opening": "a = f32[] parameter(0)\nb = f32[] add(a, f32[] c)\n}",
    "bare": "f32[2] add(f32[2] a, f32[2])",
    "no names": "HloModule\nENTRY {\n  ROOT = f32[] call(), to_apply=\n}\n",
    "empty computation": "HloModule m\nf {\n}\nENTRY e {\n  a = f32[] fusion(), kind=kLoop, calls=f\n}",
    "inline": in_entry("a = f32[] call(), to_apply={\n  ROOT b = f32[] constant(1)\n  }"),
    "cycle": in_entry("a = f32[] call(b), to_apply=e", "b = f32[] abs(a)"),
    "odd characters": "\ufeffHloModule m\rENTRY e { /*\U0001f600\u2028\f*/\r\n\ta = s8[1] constant({1})\r}",
    "deep": in_entry(f"a = {DEEP} parameter(0)", f"b = {DEEP} copy(a)"),
    "huge": in_entry(f"a = f32[{HUGE}] parameter(0), sharding={{devices=[{HUGE}]<=[4]}}"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_answers(client, name):
    """The fixture fails the test if the server reports a bug."""
    text = TEXTS[name]
    uri = client.open(text)
    lines = text.splitlines()
    places = [at(number, len(line) * step // 4) for number, line in enumerate(lines) for step in range(5)]
    for position in [*places, at(0, 2**31 - 1), at(2**31 - 1, 0)]:
        for method in AT_A_POSITION.split():
            client.ask(method, uri, position=position)
        client.ask("references", uri, position=position, context={"includeDeclaration": True})
        with suppress(ResponseError):
            assert client.ask("rename", uri, position=position, newName="other")["documentChanges"]
        for item in client.ask("prepareCallHierarchy", uri, position=position) or ():
            for direction in ("incoming", "outgoing"):
                assert isinstance(client.request(f"callHierarchy/{direction}Calls", {"item": item}), list)
    backwards = span(2**31 - 1, 0, 0, 0)
    assert len(client.ask("semanticTokens/range", uri, range=backwards)["data"]) % 5 == 0
    assert isinstance(client.ask("inlayHint", uri, range=backwards), list)
    assert isinstance(client.ask("foldingRange", uri), list)
    assert all(symbol["name"] for symbol in client.ask("documentSymbol", uri))
    assert isinstance(client.request("workspace/symbol", {"query": ""}), list)
    for lens in client.ask("codeLens", uri):
        assert client.request("codeLens/resolve", lens)["command"]["title"]


def test_what_an_edit_removed_is_still_answered_for(client):
    uri = client.open(in_entry("a = f32[] constant(1)"))
    lens, _ = client.ask("codeLens", uri)
    (item,) = client.ask("prepareCallHierarchy", uri, position=at(1, 6))
    client.change(uri, (None, ""))
    assert client.request("codeLens/resolve", lens)["command"]["command"] == ""
    assert client.request("callHierarchy/incomingCalls", {"item": item}) == []
    client.close(uri)
    assert client.request("codeLens/resolve", lens) == lens
    assert client.ask("documentSymbol", uri) is None
