import time

import pytest

from tests.support.client import Client, ResponseError, at, position_of, span, text_in

TEXT = """HloModule m
fused {
  p = f32[4] parameter(0)
  ROOT inner = f32[4] reverse(p), dimensions={0}
}
ENTRY main {
  x = f32[4] parameter(0)
  y = f32[4] parameter(1)
  /* \U0001f600 */ a = f32[4] sine(x)
  b = f32[4] cosine(x)
  c = f32[4] add(a, b)
  d = f32[4] fusion(c), kind=kLoop, calls=fused
  e = f32[4] negate(d)
  f = f32[4] add(d, e)
  ROOT out = (f32[4], f32[4]) tuple(f, y)
}
"""


def named(name):
    return position_of(TEXT, TEXT.index(f" {name} = ") + 1)


def test_hover_has_a_range_and_follows_edits(client):
    uri = client.open(TEXT)
    found = client.ask("hover", uri, position=named("a"))
    assert text_in(TEXT, found["range"]) == "a"
    assert found["contents"]["kind"] == "markdown"
    assert f"last read by [c]({uri}#L11,3)" in found["contents"]["value"]
    client.change(uri, (span(11, 0, 11, 0), "  late = f32[4] abs(a)\n  half = f32[4] add(\n"))
    assert (
        f"last read by [late]({uri}#L12,3)"
        in client.ask("hover", uri, position=named("a"))["contents"]["value"]
    )


def test_a_large_programs_peak_arrives_after_a_pause_and_is_never_stale(client):
    chain = "".join(f"v{n + 1} = f32[4] negate(v{n})\n" for n in range(3000))
    uri = client.open(f"HloModule m, is_scheduled=true\nENTRY e {{\nv0 = f32[4] parameter(0)\n{chain}}}\n")

    def hovered():
        return client.ask("hover", uri, position=at(2, 0))["contents"]["value"]

    def complete():
        for _ in range(100):
            if "Still working out" not in (text := hovered()):
                return text
            time.sleep(0.5)

    assert "Still working out the peak" in hovered()
    assert "of 32 B" in complete()
    client.change(uri, (span(4, 0, 4, 0), "big = f32[4,1000] broadcast(v0), dimensions={0}\n"))
    assert "**Peak" not in hovered()
    assert "of 15.7 KiB" in complete()


def test_no_hover(client):
    assert client.ask("hover", client.open(TEXT), position=at(99, 0)) is None
    assert client.ask("hover", client.open("this is not HLO"), position=at(0, 1)) is None
    assert client.ask("hover", "file:///closed.hlo", position=at(0, 0)) is None


def test_plain_text_for_a_client_without_markdown():
    with Client({"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}) as client:
        contents = client.ask("hover", client.open(TEXT), position=named("a"))["contents"]
    assert contents["kind"] == "plaintext"
    assert contents["value"].startswith("a = f32[4] sine\n")
    assert "- Users: c\n" in contents["value"]


@pytest.mark.parametrize(
    ("pair", "interfere", "says", "places"),
    [
        ("a b", True, "neither depends on the other", "a b"),
        ("x a", True, "'b' uses 'x', and no operand or control edge makes it run before 'a'", "b x a"),
        ("d e", True, "'f' uses 'd' after 'e' is defined", "f d e"),
        ("c d", True, "this fusion cannot work in place", "d c"),
        ("y a", True, "'y' is an output of the program", "out y a"),
        ("x y", True, "entry parameters are all live from the start", "x y"),
        ("f out", True, "Both hold the same value, 'f'", "f"),
        ("c a", False, "'c' is the last to read 'a', and can write its result over it", "c a"),
        ("a e", False, "the last use of 'a', by 'c', comes before 'e' is defined", "c a e"),
    ],
)
def test_interference(client, pair, interfere, says, places):
    first, second = map(named, pair.split())
    answer = client.command("hlo-lsp.interference", uri=client.open(TEXT), first=first, second=second)
    assert answer["interfere"] is interfere
    assert says in answer["message"]
    assert " ".join(text_in(TEXT, place["range"]) for place in answer["locations"]) == places


@pytest.mark.parametrize(
    ("second", "says"),
    [
        (at(0, 0), "no instruction on line 1"),
        (named("inner"), "'inner' runs inside 'd'"),
        (at(19, 9), "different modules"),
        ("nowhere", "Expected a Position"),
    ],
)
def test_interference_refuses(client, second, says):
    uri = client.open(TEXT + "// -----\nHloModule other\nENTRY e {\n  ROOT z = f32[] parameter(0)\n}\n")
    with pytest.raises(ResponseError, match=says):
        client.command("hlo-lsp.interference", uri=uri, first=named("a"), second=second)


def test_a_hazard_is_published_with_its_other_places(client):
    text = TEXT.replace(
        "e = f32[4] negate(d)", "i = s32[] constant(0)\n  e = f32[4] dynamic-update-slice(d, a, i)"
    )
    (hazard,) = [item for item in client.settle(client.open(text)) if item["code"] == "interference"]
    assert (text_in(text, hazard["range"]), hazard["severity"]) == ("e", 3)
    assert [text_in(text, item["location"]["range"]) for item in hazard["relatedInformation"]] == ["d", "f"]
