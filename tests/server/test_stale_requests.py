"""Requests about what an edit has removed. `tests/properties/test_no_internal_error.py` has the rest."""

from tests.support.client import at
from tests.support.marks import in_entry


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
