"""Editors that are older, newer or stranger than the usual ones."""

import pytest

from tests.support.client import CAPABILITIES, Client, ResponseError, apply_edit, at, patched_server, span

MODULE = "ENTRY e {\n  v = f32[3] parameter(0)\n  spare = f32[3] abs(v)\n  ROOT r = f32[3] negate(v)\n}\n"
ON_SPARE = span(2, 2, 2, 2)


def sent(client, method):
    return [message["params"] for message in client.notifications if message["method"] == method]


def test_unknown_values_of_enumerations_fail_no_message():
    capabilities = {
        "general": {"positionEncodings": ["utf-64", "utf-16"]},
        "workspace": {
            "symbol": {"symbolKind": {"valueSet": [1, 99]}},
            "workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"},
        },
        "textDocument": {
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 9]}},
            "completion": {"completionItemKind": {"valueSet": [99]}, "insertTextMode": 7},
        },
    }
    with Client(capabilities, trace="compact") as client:
        uri = client.open(MODULE)
        assert client.ask("hover", uri, position=at(1, 2))["contents"]["kind"] == "markdown"
        assert client.ask("completion", uri, position=at(3, 25), context={"triggerKind": 9})["items"]
        foreign = {"range": ON_SPARE, "message": "x", "severity": 9, "tags": [9]}
        context = {"diagnostics": [foreign], "triggerKind": 9, "only": ["quickfix", "novel"]}
        assert client.ask("codeAction", uri, range=ON_SPARE, context=context)


@pytest.mark.parametrize("dynamic", [True, False])
def test_registers_for_changes_of_settings_where_it_may(dynamic):
    with Client({"workspace": {"didChangeConfiguration": {"dynamicRegistration": dynamic}}}) as client:
        client.settle(client.open(MODULE))
        registered = [each for p in sent(client, "client/registerCapability") for each in p["registrations"]]
        expected = [("workspace/didChangeConfiguration", {"section": "hlo-lsp"})] if dynamic else []
        assert [(each["method"], each["registerOptions"]) for each in registered] == expected


def test_python_sources_are_found_in_the_folders_of_the_moment(tmp_path):
    (tmp_path / "model.py").touch()
    folder = {"uri": tmp_path.as_uri(), "name": "added"}
    with Client() as client:
        assert client.capabilities["workspace"]["workspaceFolders"]["changeNotifications"]
        uri = client.open('v = f32[] constant(0), metadata={source_file="model.py" source_line=1}')
        for added, removed, found in [([folder], [], [f"{folder['uri']}/model.py"]), ([], [folder], [])]:
            event = {"added": added, "removed": removed}
            client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
            assert [each["uri"] for each in client.ask("typeDefinition", uri, position=at(0, 0))] == found


@pytest.mark.parametrize("versioned", [True, False])
def test_a_client_without_literals_gets_commands_that_apply_the_edit(versioned):
    with Client(
        {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": versioned}}}
    ) as client:
        uri = client.open(MODULE)
        fix, fix_all, make_root, *_ = offered = client.actions(uri, ON_SPARE)
        assert all(set(command) == {"title", "command", "arguments"} for command in offered)
        assert fix["command"] in client.capabilities["executeCommandProvider"]["commands"]
        client.answers["workspace/applyEdit"] = {"applied": True}
        for command in (fix, fix_all):
            client.request("workspace/executeCommand", command)
        texts = [apply_edit(MODULE, params["edit"]) for params in sent(client, "workspace/applyEdit")]
        assert texts == [MODULE.replace("  spare = f32[3] abs(v)\n", "")] * 2
        client.request("workspace/executeCommand", make_root)
        assert "ROOT spare" in apply_edit(MODULE, sent(client, "workspace/applyEdit")[-1]["edit"])
        client.answers["workspace/applyEdit"] = {"applied": False, "failureReason": "read-only"}
        with pytest.raises(ResponseError, match="read-only"):
            client.request("workspace/executeCommand", fix)
        client.change(uri, (span(0, 0, 0, 0), "\n"))
        with pytest.raises(ResponseError, match="text has changed"):
            client.request("workspace/executeCommand", fix)


def test_resolving_an_action_only_adds_its_edit(client):
    action = client.actions(client.open(MODULE), ON_SPARE)[0] | {"group": "the editor's own"}
    assert {"diagnostics", "isPreferred"} <= set(action)
    resolved = client.request("codeAction/resolve", action)
    assert resolved.pop("edit")
    assert resolved == action


@pytest.mark.parametrize(
    ("uri", "target"),
    [
        ("untitled:Untitled-1", "untitled:Untitled-1#L4,8"),
        ("git:/a.hlo?ref=HEAD&path=%2Fa", "git:/a.hlo?ref=HEAD&path=%2Fa#L4,8"),
        ("cell:/a.ipynb?x=1#W0sZmlsZQ==", "cell:/a.ipynb?x=1#W0sZmlsZQ=="),
        ("odd://[host/a (1).hlo?a) &lt;", "odd://%5Bhost/a%20%281%29.hlo?a%29%20&lt%3B#L4,8"),
    ],
)
def test_any_uri_works_and_stays_whole_in_links(client, uri, target):
    client.open(MODULE, uri)
    assert [item["code"] for item in client.settle(uri)] == ["dead-instruction"]
    assert f"]({target})" in client.ask("hover", uri, position=at(1, 2))["contents"]["value"]
    assert client.command("hlo-lsp.memoryPage", uri=uri)["html"]


def test_a_late_reply_to_a_request_for_progress_is_dropped():
    patch = "import hlo_lsp.server.progress as p; p._NOTICEABLE = 0"
    with Client(
        CAPABILITIES | {"window": {"workDoneProgress": True}}, command=patched_server(patch)
    ) as client:
        client.unanswered.add("window/workDoneProgress/create")
        uri = client.open(
            MODULE.replace("}", "".join(f"c{n} = f32[] constant(0)\n" for n in range(2000)) + "}")
        )
        client.settle(uri)
        asked = [message for message in client.notifications if message["method"] in client.unanswered]
        assert asked
        for message in asked:
            client.send(id=message["id"], result=None)
        client.settle(uri)
        assert client.messages() == []
