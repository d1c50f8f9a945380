"""Semantic tokens and inlay hints."""

import pytest

from tests.support.client import Client, apply_edit, span, text_in
from tests.support.marks import in_entry

EVERYTHING = span(0, 0, 10_000, 0)
TEXT = """HloModule m
%f (x: f32[]) -> f32[] {
  ROOT %x = f32[] parameter(0)
}
ENTRY e {
  index = f32[] constant(1)
  c = f32[] call(/*index=0*/index), to_apply=%f, control-predecessors={index}
  /* \U0001f600 */ a = f32[] add(c, abs(
    f32[] c))
  b = f32[] ad(a, nowhere
}
"""
TOKENS = [
    "m namespace declaration",
    "f function declaration",
    "x parameter declaration, parameter keyword",
    "",
    "e function declaration",
    "index variable declaration readonly, constant keyword",
    "c variable declaration, call keyword, index variable readonly, f function, index variable readonly",
    "a variable declaration, add keyword, c variable, abs keyword",
    "c variable",
    "b variable declaration, a variable",
]


def decoded(client, data):
    legend = client.capabilities["semanticTokensProvider"]["legend"]
    lines, line, column = [[] for _ in TOKENS], 0, 0
    for down, right, length, kind, bits in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, right if down else column + right
        flags = [flag for bit, flag in enumerate(legend["tokenModifiers"]) if bits >> bit & 1]
        word = text_in(TEXT, span(line, column, line, column + length))
        lines[line].append(" ".join([word, legend["tokenTypes"][kind], *flags]))
    return [", ".join(tokens) for tokens in lines]


def test_tokens(client):
    assert decoded(client, client.ask("semanticTokens/full", client.open(TEXT))["data"]) == TOKENS


def test_tokens_of_a_range(client):
    data = client.ask("semanticTokens/range", client.open(TEXT), range=span(6, 0, 8, 0))["data"]
    assert decoded(client, data) == [*[""] * 6, *TOKENS[6:8], "", ""]


@pytest.mark.parametrize(
    ("place", "text"),
    [
        (span(5, 0, 5, 0), "  n = f32[] constant(2)\n"),
        (span(5, 0, 7, 0), ""),
        (span(3, 1, 3, 1), " "),
        (EVERYTHING, ""),
    ],
)
def test_tokens_as_a_change(client, place, text):
    uri = client.open(TEXT)
    first = client.ask("semanticTokens/full", uri)
    client.change(uri, (place, text))
    data = first["data"]
    for edit in client.ask("semanticTokens/full/delta", uri, previousResultId=first["resultId"])["edits"]:
        data[edit["start"] : edit["start"] + edit["deleteCount"]] = edit["data"]
    assert data == client.ask("semanticTokens/full/delta", uri, previousResultId="forgotten")["data"]


def check_hints(client, expected, place=EVERYTHING):
    """Hints are written in «»."""
    text = "".join(piece.rpartition("»")[2] for piece in expected.split("«"))
    uri = client.open(text)
    edits = [
        {"range": {"start": hint["position"], "end": hint["position"]}, "newText": f"«{hint['label']}»"}
        for hint in client.ask("inlayHint", uri, range=place)
    ]
    assert apply_edit(text, {"changes": {uri: edits}}) == expected


SIZES = (
    "a = f32[1024,3]{1,0}«12 KiB» parameter(0)",
    "s = f32[] parameter(1)",
    "t = (f32[1024,3], f32[])«12 KiB» tuple(a, s)",
    "/* \U0001f600 */ n = «f32[1024,3]{1,0}»«12 KiB»negate(a)",
    "p = f32[65536,1]{1,0:T(8,128)}«256 KiB, padded to 32 MiB» parameter(2)",
    "d = s32[<=8]«≤ 32 B» parameter(3)",
    "u = s32[?] parameter(4)",
    "w = ((f32[]), f32[], s32[])«12 B» abs-start(s)",
    "b = f32[2]«8 B» add(a, ",
)


def test_sizes(client):
    check_hints(client, in_entry(*SIZES))


def test_hints_keep_to_the_range(client):
    check_hints(
        client,
        in_entry("a = s8[1] parameter(0)", "b = s8[1]«1 B» abs(a)", "c = s8[1] abs(a)"),
        span(3, 0, 4, 0),
    )


LAST_USES = """HloModule m, is_scheduled=true
sum {
  x = f32[] parameter(0)
  y = f32[] parameter(1)
  ROOT s = f32[] add(x, y)
}
callee {
  given = f32[2] parameter(0)
  ROOT made = f32[2] abs(given)«last use of given»
}
ENTRY e {
  p = f32[2] parameter(0)
  a = f32[2] negate(p)
  b = f32[2] add(a, p)«last use of p»
  t = (f32[2]) tuple(a)
  c = f32[2] add(f32[2] a, f32[2] b)«last use of b»
  g = f32[2] get-tuple-element(t), index=0
  d = f32[2] add(g, c)«last use of g and c»
  k = f32[2] call(d), to_apply=callee
  zero = f32[] constant(0)
  r = f32[] reduce(k, zero)«last use of zero», dimensions={0}, to_apply=sum
  ROOT out = (f32[], f32[2]) tuple(r, k)
}
"""


def test_settings():
    options = {
        "inlayHints": {"sizes": False, "shapes": False, "lastUses": True},
        "codeLens": {"callers": False, "peak": False, "cost": False},
    }
    with Client(options=options) as client:
        check_hints(client, LAST_USES)
        check_hints(client, in_entry("a = f32[] constant(1)", "b = f32[] abs(a)", "c = f32[] add(a, "))
        assert client.ask("codeLens", client.open(TEXT)) == []
