import re

import pytest

from tests.support.client import position_of, text_in

LOOP = """HloModule m
fused {
  fa = f32[4] parameter(0)
  fb = f32[4] parameter(1)
  product = f32[4] multiply(fa, fb)
  ROOT both = (f32[4], f32[4]) tuple(product, fb)
}
body {
  state = (f32[4], f32[4], pred[]) parameter(0)
  carried = f32[4] get-tuple-element(state), index=0
  fixed = f32[4] get-tuple-element(state), index=1
  flag = pred[] get-tuple-element(state), index=2
  pair = (f32[4], f32[4]) fusion(carried, fixed), kind=kLoop, calls=fused
  next = f32[4] get-tuple-element(pair), index=0
  flipped = pred[] not(flag)
  ROOT onward = (f32[4], f32[4], pred[]) tuple(next, fixed, flipped)
}
condition {
  seen = (f32[4], f32[4], pred[]) parameter(0)
  ROOT again = pred[] get-tuple-element(seen), index=2
}
ENTRY main {
  x = f32[4] parameter(0)
  w = f32[4] parameter(1)
  go = pred[] parameter(2)
  start = (f32[4], f32[4], pred[]) tuple(x, w, go)
  loop = (f32[4], f32[4], pred[]) while(start), condition=condition, body=body
  result = f32[4] get-tuple-element(loop), index=0
  same = f32[4] get-tuple-element(loop), index=1
  ROOT total = f32[4] add(result, same)
}
"""
CALLS = """HloModule m
identity {
  ROOT given = f32[] parameter(0)
}
doubled {
  half = f32[] parameter(0)
  ROOT twice = f32[] add(half, half)
}
ENTRY main {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  pick = pred[] parameter(2)
  first = f32[] call(a), to_apply=identity
  second = f32[] call(b), to_apply=identity
  either = f32[] conditional(pick, first, second), true_computation=identity, false_computation=doubled
  begun = ((f32[]), f32[], s32[]) negate-start(either)
  done = f32[] negate-done(begun)
  ROOT last = f32[] abs(done)
}
"""
BROKEN = LOOP.replace("flipped = pred[] not(flag)", "flipped = pred[] not(flag, fixed").replace(
    "add(result,", "ad(result,"
)


def followed(client, method, text, name):
    position = position_of(text, re.search(rf"\b{name}\b(?= [={{])", text).start())
    found = client.ask(method, client.open(text), position=position)
    return " ".join(text_in(text, place["range"]) for place in found)


@pytest.mark.parametrize(
    ("text", "name", "makers"),
    [
        (LOOP, "same", "w"),
        (LOOP, "fb", "w"),
        (LOOP, "next", "product"),
        (LOOP, "result", "product x"),
        (LOOP, "fa", "product x"),
        (LOOP, "again", "flipped go"),
        (LOOP, "total", "total"),
        (LOOP, "body", "body"),
        (CALLS, "first", "a"),
        (CALLS, "second", "b"),
        (CALLS, "given", "a b"),
        (CALLS, "either", "twice a"),
        (CALLS, "done", "begun"),
        (BROKEN, "next", "product"),
        (BROKEN, "flipped", "flipped"),
    ],
)
def test_who_made_it(client, text, name, makers):
    assert followed(client, "declaration", text, name) == makers


@pytest.mark.parametrize(
    ("text", "name", "readers"),
    [
        (LOOP, "w", "product total"),
        (LOOP, "x", "product total"),
        (LOOP, "product", "product total"),
        (LOOP, "go", "flipped loop"),
        (LOOP, "result", "total"),
        (LOOP, "start", "product flipped loop total"),
        (LOOP, "total", ""),
        (CALLS, "a", "begun"),
        (CALLS, "b", "twice"),
        (CALLS, "pick", "either"),
        (CALLS, "twice", "begun"),
        (BROKEN, "fixed", "product flipped total"),
    ],
)
def test_who_reads_it(client, text, name, readers):
    assert followed(client, "implementation", text, name) == readers
