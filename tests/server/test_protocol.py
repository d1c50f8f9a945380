"""The server as a process: its life, its replies to bad messages, and its text."""

import subprocess
import sys

import pytest

from tests.support.client import CAPABILITIES, Client, ResponseError, at, patched_server, span

MODULE = "ENTRY e {\n  v = f32[3] parameter(0)\n  spare = f32[3] abs(v)\n  ROOT r = f32[3] negate(v)\n}\n"


def long_module(count):
    chain = "".join(f"  v{n + 1} = f32[3] negate(v{n})\n" for n in range(count))
    return f"ENTRY e {{\n  v0 = f32[3] parameter(0)\n  spare = f32[3] abs(v0)\n{chain}}}\n"


def codes(diagnostics):
    return [item["code"] for item in diagnostics]


def error_code(client, method, params):
    with pytest.raises(ResponseError) as caught:
        client.request(method, params)
    return caught.value.code


def published(client, uri):
    sent = [n["params"] for n in client.notifications if n["method"] == "textDocument/publishDiagnostics"]
    return [params for params in sent if params["uri"] == uri]


def test_diagnostics_carry_the_version_and_tags(client):
    uri = client.open(MODULE)
    (dead,) = client.settle(uri)
    assert (dead["code"], dead["severity"], dead["tags"]) == ("dead-instruction", 4, [1])
    assert dead["range"] == span(2, 2, 2, 23)
    client.change(uri, (span(3, 25, 3, 26), "w"))
    assert "undefined-name" in codes(client.settle(uri))
    assert published(client, uri)[-1]["version"] == 2


def test_whole_module_diagnostics_move_with_the_text_and_do_not_flicker(client):
    uri = client.open(MODULE)
    client.settle(uri)
    client.change(uri, (span(1, 0, 1, 0), "\n\n"))
    client.settle(uri)
    for params in [p for p in published(client, uri) if p["version"] == 2] or [None]:
        assert [item["range"]["start"]["line"] for item in params["diagnostics"]] == [4]


def test_closing_clears_the_diagnostics_and_later_requests_get_null(client):
    uri = client.open(MODULE)
    client.settle(uri)
    client.close(uri)
    assert client.ask("hover", uri, position=at(1, 2)) is None
    assert client.actions(uri, span(0, 0, 0, 0)) is None
    assert client.diagnostics[uri] == []


def test_changes_apply_in_turn_and_past_the_end(client):
    uri = client.open("nothing yet")
    client.change(
        uri, (None, "ENTRY e {"), (span(0, 99, 7, 0), "\n  c = f32[] constant(0)"), (span(9, 9, 9, 9), "\n}")
    )
    assert client.settle(uri) == []


def test_hundreds_of_changes_at_once(client):
    uri, made = client.open(MODULE), ["constant({0, 1})", "iota(), iota_dimension=0"]
    client.change(uri, *[(span(2, 0, 2, 0), f"  d{n} = s32[2] {made[n % 2]}\n") for n in range(1200)])
    found = client.settle(uri)
    assert len(found) == 1000
    assert "201 more" in found[-1]["message"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "codec", "unit"),
    [("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2), ("utf-32", "utf-32-le", 4)],
)
def test_positions_in_each_encoding(encoding, codec, unit, line_end):
    before = "  /* \U0001f600é\f\u2028 */ ROOT r = f32[3] negate("
    text = line_end.join(["ENTRY e {", "  v = f32[3] parameter(0) // \u2028\f", before + "vv)", "}"])
    column = len(before.encode(codec)) // unit
    with Client({**CAPABILITIES, "general": {"positionEncodings": [encoding]}}) as client:
        assert client.capabilities["positionEncoding"] == encoding
        uri = client.open(text)
        assert [item["range"] for item in client.settle(uri)] == [span(2, column, 2, column + 2)]
        client.change(uri, (span(2, column, 2, column + 1), ""))
        assert client.settle(uri) == []


def test_bad_requests_get_an_error_and_the_server_goes_on(client):
    uri = client.open(MODULE)
    assert error_code(client, "textDocument/hover", {"textDocument": {"uri": uri}}) == -32602
    assert (
        error_code(client, "textDocument/hover", {"textDocument": {"uri": uri}, "position": at(-1, 0)})
        == -32602
    )
    assert error_code(client, "textDocument/hover", None) == -32602
    assert error_code(client, "textDocument/nonsense", {}) == -32601
    assert error_code(client, "workspace/executeCommand", {"command": "nonsense"}) == -32602
    assert (
        error_code(client, "workspace/executeCommand", {"command": "hlo-lsp.extract", "arguments": [3]})
        == -32602
    )
    assert error_code(client, "codeAction/resolve", {"title": "x", "data": "y"}) == -32602
    for body, code in [
        (b"{nonsense", -32700),
        (b"\xff\xfe\xfd", -32700),
        (b"[1]", -32600),
        (b'{"id": 1}', -32600),
    ]:
        client.send_bytes(body)
        assert client.wait_for(lambda message: "error" in message)["error"]["code"] == code
    client.notify("textDocument/didChange", {"nonsense": 1})
    client.notify("$/cancelRequest", {"id": 12345})
    assert client.ask("hover", uri, position=at(2**31 - 1, 2**31 - 1)) is None
    assert codes(client.settle(uri)) == ["dead-instruction"]


def test_a_request_that_waits_for_a_document_can_be_cancelled_and_blocks_no_other(client):
    big, small = client.open(long_module(60_000)), client.open(MODULE)
    waiting = client.start("textDocument/hover", {"textDocument": {"uri": big}, "position": at(5, 3)})
    client.notify("$/cancelRequest", {"id": waiting})
    with pytest.raises(ResponseError) as caught:
        client.reply(waiting)
    assert caught.value.code == -32800
    assert codes(client.settle(small)) == ["dead-instruction"]


def test_requests_in_flight_are_answered_across_edits(client):
    uri = client.open(long_module(5000))
    numbers = []
    for _ in range(20):
        numbers.append(
            client.start("textDocument/hover", {"textDocument": {"uri": uri}, "position": at(1, 3)})
        )
        client.change(uri, (span(3, 0, 3, 0), "\n"))
    assert all("v0" in client.reply(number)["contents"]["value"] for number in numbers)
    assert codes(client.settle(uri)) == ["dead-instruction"]


def test_a_fix_for_older_text_is_refused(client):
    uri = client.open(MODULE)
    (dead,) = client.settle(uri)
    action = client.actions(uri, dead["range"], [dead])[0]
    assert "edit" not in action
    client.change(uri, (span(0, 0, 0, 0), "\n"))
    assert error_code(client, "codeAction/resolve", action) == -32801


def test_a_client_that_cannot_resolve_gets_the_edit_at_once():
    with Client({}) as client:
        uri = client.open(MODULE)
        action = client.actions(uri, span(2, 0, 2, 0))[0]
        assert list(action["edit"]) == ["changes"]
        assert "spare" not in client.applied(uri, action)


def test_settings_apply_without_a_restart():
    def severity(level):
        return {"diagnostics": {"severity": {"dead-instruction": level}}}

    with Client(options=severity("warning")) as client:
        uri = client.open(MODULE)
        assert [item["severity"] for item in client.settle(uri)] == [2]
        client.notify("workspace/didChangeConfiguration", {"settings": {"hlo-lsp": severity("off")}})
        assert client.settle(uri) == []
        for bad, reason in (
            (severity("loud"), "the severity of 'dead-instruction' must be one of"),
            ({"inlayHints": {"lastUses": "yes"}}, "'inlayHints.lastUses' must be true or false"),
            ({"diagnostics": {"severity": {"sintax": "off"}}}, "did you mean 'syntax'?"),
            (3, "'hlo-lsp' must be a table"),
        ):
            client.notify("workspace/didChangeConfiguration", {"settings": {"hlo-lsp": bad}})
            shown = client.wait_for(lambda message: message.get("method") == "window/showMessage")
            assert reason in shown["params"]["message"]
        assert client.settle(uri) == []
        # An editor adds keys of its own and nulls, and Lua writes an empty table as a list.
        loose = severity("error") | {
            "python": "python3",
            "passHistory": None,
            "sourceMap": [],
            "codeLens": [],
        }
        client.notify("workspace/didChangeConfiguration", {"settings": {"hlo-lsp": loose}})
        assert [item["severity"] for item in client.settle(uri)] == [1]


def test_settings_are_pulled_where_the_client_allows():
    with Client({"workspace": {"configuration": True}}, initialize=False) as client:
        client.answers["workspace/configuration"] = [
            {"diagnostics": {"severity": {"dead-instruction": "error"}}}
        ]
        client.request(
            "initialize", {"processId": None, "capabilities": {"workspace": {"configuration": True}}}
        )
        client.notify("initialized", {})
        uri = client.open(MODULE)
        client.wait_for(lambda _: [item["severity"] for item in client.diagnostics.get(uri, [])] == [1])


def test_a_bug_in_one_analysis_is_reported_once_and_the_rest_goes_on():
    patch = "import hlo_lsp.ide.diagnostics.interference as i; i.program_of = lambda module: 1 / 0"
    with Client(command=patched_server(patch)) as client:
        for _ in range(3):
            uri = client.open(MODULE + "\n" * 200)  # A shorter one would be spared this analysis.
            assert codes(client.settle(uri)) == ["dead-instruction"]
        assert client.ask("hover", uri, position=at(1, 2))
        (message,) = client.messages()
        assert "interference" in message
        assert "Traceback" not in message


def test_a_bug_in_following_an_edit_loses_no_text():
    patch = "import hlo_lsp.ir.patching as p; p.Patch = lambda *_: 1 / 0"
    with Client(command=patched_server(patch)) as client:
        uri = client.open(MODULE)
        client.settle(uri)
        client.change(uri, (span(3, 25, 3, 26), "spar"), (span(3, 29, 3, 29), "e"))
        assert client.settle(uri) == []
        assert len(client.messages()) == 1


def test_long_work_shows_progress():
    patch = "import hlo_lsp.server.progress as p; p._NOTICEABLE = 0"
    with Client({"window": {"workDoneProgress": True}}, command=patched_server(patch)) as client:
        client.open(long_module(40_000))
        begin = client.wait_for(lambda message: message.get("method") == "$/progress")["params"]
        end = client.wait_for(
            lambda m: m.get("method") == "$/progress" and m["params"]["token"] == begin["token"]
        )
        assert (begin["value"]["kind"], end["params"]["value"]["kind"]) == ("begin", "end")


COUNTING = """
import gc, hlo_lsp.server.app as app, hlo_lsp.server.server as s
from hlo_lsp.ir.nodes import Instruction
s._RECLAIM_DELAY = 0.01
create, collect, collections = app.create, gc.collect, []
gc.collect = lambda: collections.append(collect())
def counting():
    server = create()
    @server.feature("count")
    def count(_):
        gc.unfreeze()
        return sum(type(o) is Instruction for o in gc.get_objects())
    @server.feature("collections")
    async def later(_):
        await s.asyncio.sleep(10 * s._RECLAIM_DELAY)
        return len(collections)
    @server.feature("discardDuringAJob")
    async def busy(_):
        with s.collector.paused():
            server.discarded(2000)
            return await later(None)
    return server
app.create = counting"""


@pytest.mark.parametrize("replaced", [False, True])
def test_closing_or_replacing_a_document_frees_it(replaced):
    with Client(command=patched_server(COUNTING)) as client:
        uri = client.open(long_module(10_000))
        client.ask("hover", uri, position=at(1, 3))
        assert client.request("count", {}) > 10_000
        client.change(uri, (None, long_module(4000))) if replaced else client.close(uri)
        assert any(client.request("count", {}) < (4100 if replaced else 100) for _ in range(3000))


def test_closing_a_small_document_does_not_walk_the_large_ones():
    with Client(command=patched_server(COUNTING)) as client:
        small, large, other = map(client.open, [MODULE, long_module(5000), long_module(5000)])
        for uri in (small, large, other):
            client.settle(uri)
        client.close(small)
        assert client.request("collections", {}) == 0
        client.close(large)
        assert any(client.request("collections", {}) for _ in range(100))
        assert client.request("count", {}) < 5100


def test_freeing_a_lesser_document_waits_for_a_pause():
    with Client(command=patched_server(COUNTING)) as client:
        client.settle(client.open(long_module(5000)))
        assert client.request("discardDuringAJob", {}) == 0
        assert any(client.request("collections", {}) for _ in range(100))


def test_requests_before_initialize_and_after_shutdown():
    with Client(initialize=False) as client:
        assert error_code(client, "workspace/symbol", {"query": ""}) == -32002
        client.request("initialize", {"processId": None, "capabilities": {}})
        assert client.request("shutdown", None) is None
        assert error_code(client, "workspace/symbol", {"query": ""}) == -32600
        client.notify("exit", None)
        assert client.process.wait(60) == 0


def test_exits_when_its_input_ends_even_if_busy():
    with Client() as client:
        client.open(long_module(60_000))
        client.process.stdin.close()
        assert client.process.wait(60) == 0


def test_exits_when_its_client_dies():
    editor = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with Client(processId=editor.pid) as client:
        editor.communicate(b"\n")
        assert client.process.wait(60) == 1


def test_log_file(tmp_path):
    log = tmp_path / "server.log"
    with Client(command=("-m", "hlo_lsp", "--stdio", "--log-file", str(log))) as client:
        assert client.capabilities["textDocumentSync"]["change"] == 2
    assert "started" in log.read_text()


def test_the_reports_and_rewrites_are_not_imported_until_they_are_used():
    program = "import sys, hlo_lsp.server.app as app; app.create(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "hlo_lsp.server.features.memory" in loaded
    unused = (
        "reports.cost",
        "reports.comparison",
        "ide.graph",
        "reports.memory",
        "rewrite.reduce",
        "rewrite.tidy",
    )
    assert [name for name in loaded if name.removeprefix("hlo_lsp.").startswith(unused)] == []


WITHOUT_SHORT_CUT = """
import hlo_lsp.server.conversion, pygls.protocol
hlo_lsp.server.conversion.new_converter = pygls.protocol.default_converter
"""


def test_the_capabilities_are_sent_as_lsprotocol_would_write_them():
    with Client() as quick, Client(command=patched_server(WITHOUT_SHORT_CUT)) as usual:
        assert quick.capabilities == usual.capabilities
        assert quick.capabilities["codeActionProvider"]["resolveProvider"] is True
