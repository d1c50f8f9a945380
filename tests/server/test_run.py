"""Running a module from an editor."""

import re

import pytest
from lsprotocol import types

from tests.editors.samples import COUNTDOWN, COUNTDOWN_TEST, SLIP
from tests.support.client import CAPABILITIES, Client, ResponseError, at, position_of, span, text_in
from tests.support.installed import jaxlib_python

ENDLESS = COUNTDOWN.replace("constant(-2)", "constant(-inf)")


@pytest.fixture(scope="module")
def able():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HLO_LSP_PYTHON", jaxlib_python())
        with Client(CAPABILITIES | {"experimental": {"hloRun": True}}) as client:
            yield client
            assert not client.messages()


def on(client, uri, word):
    return position_of(client.texts[uri], client.texts[uri].index(word))


def values(client, uri):
    """The hints that are values, by the name on their line."""
    lines, hints = client.texts[uri].splitlines(), client.ask("inlayHint", uri, range=span(0, 0, 999, 0))
    return {
        re.search(r"(\w+) =", lines[hint["position"]["line"]])[1]: hint["label"]
        for hint in hints
        if "→" in hint["label"]
    }


def lenses(client, uri):
    commands = [lens["command"] for lens in client.ask("codeLens", uri) if "command" in lens]
    ours = ("hlo.run", "hlo.pickIteration", "hlo.clearValues")
    return {each["title"]: each["arguments"][0] for each in commands if each["command"] in ours}


def replace(client, uri, old, new):
    client.texts[uri] = client.texts[uri].replace(old, new, 1)
    client.change(uri, (None, client.texts[uri]))


def test_only_a_client_that_can_run_gets_the_lens(client):
    assert not lenses(client, client.open(COUNTDOWN))


def test_values_show_go_stale_and_are_cleared(able):
    uri = able.open(COUNTDOWN)
    assert not values(able, uri)
    able.command("hlo-lsp.run", **lenses(able, uri)["Run"], iterations=[1], seed=7)
    shown = values(able, uri)
    assert (shown["squares"], shown["root"]) == ("→ {0, 1, 4}", "→ 1 (iteration 1)")
    assert (shown["more"], shown["loop"]) == ("→ true (iteration 1)", "→ (-2; nan)")
    assert re.fullmatch(r"→ \S+ to \S+, mean \S+", shown["noise"])
    hover = able.ask("hover", uri, position=on(able, uri, "root ="))["contents"]["value"].replace("\\", "")
    assert re.search(r"Value:\*\* 1, in iteration 1 .* 4 runs.* CPU .*seed 7", hover)

    replace(able, uri, "multiply", "add")
    assert values(able, uri)["squares"] == "stale → {0, 1, 4}"
    assert "Stale" in able.ask("hover", uri, position=on(able, uri, "root ="))["contents"]["value"]
    able.command("hlo-lsp.run", **lenses(able, uri)["Run again (the values are stale)"])
    assert values(able, uri).items() >= {"squares": "→ {0, 2, 4}", "noise": shown["noise"]}.items()

    able.command("hlo-lsp.clearValues", **lenses(able, uri)["Clear values"])
    assert not values(able, uri) and list(lenses(able, uri)) == ["Run"]


def test_the_first_nan_in_a_string_whose_values_stay_with_it(able):
    other = COUNTDOWN_TEST.replace("squares", "others")
    uri = able.open(other + COUNTDOWN_TEST, "file:///project/a_test.cc")
    answer = able.command("hlo-lsp.run", uri=uri, position=on(able, uri, "squares ="), findNan=True)
    place = answer["location"]["range"]
    assert text_in(able.texts[uri], place) == "root"
    assert place["start"]["line"] == other.count("\n") + on(able, uri, "root =")["line"]
    assert f"sqrt body/root on line {place['start']['line'] + 1}, in iteration 3" in answer["message"]
    shown = values(able, uri)
    assert shown["root"] == "→ nan (iteration 3)" and "others" not in shown
    for added in ("// A comment.\n", other):
        replace(able, uri, "TEST_F", f"{added}TEST_F")
        assert values(able, uri) == shown


def test_an_edit_does_not_wait_for_a_run_and_clearing_stops_it(able):
    uri = able.open(ENDLESS)
    running = able.start("workspace/executeCommand", {"command": "hlo-lsp.run", "arguments": [{"uri": uri}]})
    assert not values(able, uri)
    replace(able, uri, "sqrt(left)", "sqrt(lift)")
    assert any("lift" in each["message"] for each in able.settle(uri))
    able.command("hlo-lsp.clearValues", uri=uri)
    with pytest.raises(ResponseError) as stopped:
        able.reply(running)
    assert stopped.value.code == types.LSPErrorCodes.RequestCancelled


@pytest.mark.parametrize(
    ("argument", "reason"),
    [({"position": at(0, 0)}, "has errors"), ({"iterations": [-1]}, "from 0"), ({"seed": "1"}, "from 0")],
)
def test_refusals(client, argument, reason):
    with pytest.raises(ResponseError, match=reason):
        client.command("hlo-lsp.run", uri=client.open(SLIP), **argument)
