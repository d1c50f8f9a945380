"""Costs in hovers, lenses and inlay hints."""

import re

from tests.support.client import Client, position_of, span
from tests.support.modules import DATA

MESH = ', frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["data"=2, "model"=2]>}}\n'
TEXT = (DATA / "cost" / "collectives.hlo").read_text().replace("\n", MESH, 1)
UNKNOWN = TEXT.replace('backend_config={"known_trip_count":{"n":"4"}}, ', "")


def said(client, text, name):
    position = position_of(text, text.index(f" {name} =") + 1)
    hover = client.ask("hover", client.open(text), position=position)["contents"]["value"]
    return dict(re.findall(r"\*\*(Cost|Transfer):\*\* (.*)", hover))


def titles(client, text):
    lenses = [lens for lens in client.ask("codeLens", client.open(text)) if "cost" in lens.get("data", {})]
    return [client.request("codeLens/resolve", lens)["command"]["title"] for lens in lenses]


def test_hover(client):
    assert said(client, TEXT, "next") == {"Cost": "1.02 kFLOP, 12 KiB accessed (0.083 FLOP/B); runs 4 times"}
    assert said(client, TEXT, "loop") == {"Cost": "4 iterations, 4.1 kFLOP, 80 KiB accessed (0.05 FLOP/B)"}
    assert said(client, TEXT, "square") == {"Cost": "8 FLOP"}
    assert said(client, TEXT, "x") == {}
    assert said(client, TEXT, "shuffle")["Transfer"] == "4 KiB of all-to-all over 'model', not overlapped"
    for carrier in ("begin", "gather.2", "end"):
        assert (
            said(client, TEXT, carrier)["Transfer"]
            == "64 B of all-gather over 'data', 10% overlapped by 8 FLOP (our estimate, assuming the H100)"
        )


def test_hover_says_that_a_trip_count_is_unknown(client):
    assert said(client, UNKNOWN, "next")["Cost"].endswith("in a loop whose trip count is unknown")
    assert said(client, UNKNOWN, "loop")["Cost"].startswith("an unknown trip count, at least 1.02 kFLOP")


def test_hover_in_a_long_module_makes_no_pass_over_it(client):
    long = TEXT.replace("sum {", "\n" * 5_000 + "sum {")
    assert said(client, long, "loop") == {"Cost": "4 iterations"}
    assert said(client, long, "shuffle") == {
        "Cost": "8 KiB accessed; runs 4 times",
        "Transfer": "4 KiB of all-to-all over 'model'",
    }


def test_lenses(client):
    body, entry = titles(client, TEXT)
    assert body == "each of 4 iterations: 1.02 kFLOP, 20 KiB accessed, 4 KiB in collectives"
    assert re.fullmatch(r"4.12 kFLOP, 8\d.* KiB accessed, 16.2 KiB in collectives", entry)
    body, entry = titles(client, UNKNOWN)
    assert body.startswith("each iteration: 1.02 kFLOP")
    assert entry.startswith("at least 1.05 kFLOP")


def test_hints_are_off_until_asked_for(client):
    def labels(client):
        hints = client.ask("inlayHint", client.open(TEXT), range=span(0, 0, 99, 0))
        return [hint["label"] for hint in hints if "FLOP" in hint["label"]]

    assert labels(client) == []
    with Client(options={"inlayHints": {"flops": True}}) as asking:
        assert labels(asking) == ["8 FLOP", "1.02 kFLOP", "8 FLOP", "8 FLOP", "8 FLOP"]
