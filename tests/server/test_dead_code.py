"""Quick fixes, fix-all and extraction, through a real server."""

import pytest

from tests.support.client import Client, ResponseError, at, span
from tests.support.fixes import sides

BEFORE, AFTER = sides("""
     ENTRY main {
       x = f32[2] parameter(0)
    -  y = f32[2] sine(x)
    -  spare = f32[2] abs(x)
    -  /* \U0001f600 */ pair = (f32[2], f32[2]) tuple(y, x)
    -  ROOT r = f32[2] get-tuple-element(pair), index=1
    +  /* \U0001f600 */ pair = (f32[2]) tuple(x)
    +  ROOT r = f32[2] get-tuple-element(pair), index=0
     }
""")
WITH_SPARE = AFTER.replace("  /*", "  spare = f32[2] abs(x)\n  /*")


def element_fix(client, uri):
    (warning,) = [each for each in client.settle(uri) if each["code"] == "dead-element"]
    assert warning["severity"] == 2
    return client.actions(uri, warning["range"], [warning], only=["quickfix"])[0]


def test_a_quick_fix_is_computed_when_chosen_and_carries_the_version(client):
    uri = client.open(BEFORE)
    action = element_fix(client, uri)
    assert (action["title"], action["isPreferred"], "edit" in action) == (
        "Remove element 0 of 'pair'",
        True,
        False,
    )
    (change,) = client.request("codeAction/resolve", action)["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": uri, "version": 1}
    assert client.applied(uri, action) == WITH_SPARE


def test_a_client_that_cannot_resolve_gets_the_edit_at_once():
    with Client(capabilities={}) as client:
        uri = client.open(BEFORE)
        action = element_fix(client, uri)
        assert "edit" in action
        assert client.applied(uri, action) == WITH_SPARE


def test_fix_all_is_one_edit_and_then_no_longer_offered(client):
    uri = client.open(BEFORE)
    (action,) = client.actions(uri, span(0, 0, 0, 0), only=["source.fixAll"])
    assert client.applied(uri, action) == AFTER
    client.change(uri, (None, AFTER))
    assert client.actions(uri, span(0, 0, 0, 0), only=["source.fixAll"]) == []
    assert client.settle(uri) == []


def test_typing_a_reader_revives_an_instruction(client):
    uri = client.open(BEFORE)
    client.change(uri, (span(5, 49, 5, 50), "0"))
    assert [each["message"].split("'")[1] for each in client.settle(uri)] == ["spare", "pair"]


def test_extract(client):
    uri = client.open(BEFORE)
    result = client.command("hlo-lsp.extract", uri=uri, position=at(5, 7), depth=0)
    assert "pair = (f32[2], f32[2]) parameter(0)\n  ROOT r" in result["text"]
    assert result["warnings"] == []
    assert "spare" in client.command("hlo-lsp.extract", uri=uri, position=at(0, 7))["text"]
    for argument in ({"position": at(7, 0)}, {"position": at(5, 7), "depth": "1"}, {}):
        with pytest.raises(ResponseError):
            client.command("hlo-lsp.extract", uri=uri, **argument)
