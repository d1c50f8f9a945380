"""What is sent after an edit, to clients that pull diagnostics and to those that do not."""

from tests.support.client import CAPABILITIES, Client, patched_server, span

DEAD = "ENTRY e {\n  v = f32[3] parameter(0)\n  spare = f32[3] abs(v)\n  ROOT r = f32[3] negate(v)\n}\n"
LONG = DEAD + "\n" * 2000
PULLING = {
    "textDocument": {**CAPABILITIES["textDocument"], "diagnostic": {}},
    "workspace": {"diagnostics": {"refreshSupport": True}},
}


def pushed(client):
    return [each for each in client.notifications if each["method"] == "textDocument/publishDiagnostics"]


def test_a_pull_gets_all_and_then_only_what_differs():
    with Client(PULLING) as client:
        uri = client.open(DEAD)
        first = client.ask("diagnostic", uri)
        assert [item["code"] for item in first["items"]] == ["dead-instruction"]
        client.change(uri, (span(4, 1, 4, 1), " // A note."))
        assert client.ask("diagnostic", uri, previousResultId=first["resultId"])["kind"] == "unchanged"
        client.change(uri, (span(3, 25, 3, 26), "spare"))
        assert client.ask("diagnostic", uri, previousResultId=first["resultId"])["items"] == []
        assert not pushed(client)


def test_errors_in_a_long_file_come_first_and_a_refresh_brings_the_rest():
    slow = "from hlo_lsp.server import open_document\nopen_document._PAUSE = 1000"
    with Client(PULLING, command=patched_server(slow)) as client:
        uri = client.open(LONG)
        client.actions(uri, span(0, 0, 0, 0))
        client.change(uri, (span(3, 25, 3, 26), "spare"))
        assert [item["code"] for item in client.ask("diagnostic", uri)["items"]] == ["dead-instruction"]
        client.start(
            "textDocument/codeAction",
            {"textDocument": {"uri": uri}, "range": span(0, 0, 0, 0), "context": {"diagnostics": []}},
        )
        client.wait_for(lambda message: message.get("method") == "workspace/diagnostic/refresh")
        assert client.ask("diagnostic", uri)["items"] == []


def test_a_keystroke_that_changes_no_error_is_published_once(client):
    uri = client.open(LONG)
    client.actions(uri, span(0, 0, 0, 0))
    client.notifications.clear()
    client.change(uri, (span(1, 0, 1, 0), "  one = f32[] constant(1)\n"))
    client.actions(uri, span(0, 0, 0, 0))
    (sent,) = pushed(client)
    assert [item["range"]["start"]["line"] for item in sent["params"]["diagnostics"]] == [1, 3]
