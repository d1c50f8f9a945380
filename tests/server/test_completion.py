import re

import pytest

from hlo_lsp.ide.completion.completer import MOST_NAMES
from hlo_lsp.ide.completion.tables import opcodes
from hlo_lsp.ir.opcodes import OPCODES
from tests.support.client import Client, apply_edit
from tests.support.marks import in_entry

AROUND = """HloModule m
sum {
  x = f32[] parameter(0)
  ROOT y = f32[] add(x, x)
}
%other {
  ROOT z = s32[] constant(0)
}
ENTRY e {
  p = f32[8]{0} parameter(0)
  %t = (s32[], f32[2]) parameter(1)
  @
  ROOT later = f32[8] negate(p)
}
"""


def offered(client, typed):
    uri, position = client.open_at_cursor(typed if "HloModule" in typed else AROUND.replace("@", typed))
    return uri, client.ask("completion", uri, position=position)


def labels(found):
    return [item["label"] for item in sorted(found["items"], key=lambda item: item["sortText"])]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("$0", "ROOT"),
        ("RO$0", "ROOT"),
        ("a = $0", "(s32[], f32[2]) f32[8]{0} f32 bf16 ..."),
        ("a = (f32[], bf$0", "(s32[], f32[2]) f32[8]{0} f32 bf16 ..."),
        ("a = b$0[8] abs(p)", "f32 bf16 ..."),
        ("a = f32[8] $0", "abs acos ..."),
        ("ROOT %a = (f32[8]{0}, s32[]) tu$0", "abs acos ..."),
        ("a = f32[8] add($0", "t p"),
        ("a = f32[8] add(p, %$0)", "t p"),
        ("a = f32[8] add(p,\n    $0", "t p"),
        ("a = f32[8] add(f32[8]{0} $0", "t p"),
        ("a = f32[8] add(bf$0", "t p bf16"),
        ("a = add($0", "t p"),
        ("a = f32[] parameter($0)", "2"),
        ("a = f32[] reduce(p, p), $0", "dimensions to_apply metadata ..."),
        ("a = f32[] reduce(p, p), dimensions={0,1},\n    t$0", "to_apply metadata ..."),
        ("a = f32[] reduce(p, p), $0, to_apply=sum", "dimensions metadata ..."),
        ("a = f32[] fusion-start(p), $0", "kind calls ..."),
        ("a = f32[] nonsense(p), $0", "metadata sharding ..."),
        ("a = f32[] reduce(p, p), to_apply=$0", "other sum"),
        ("a = f32[] conditional(p), branch_computations={sum, $0}", "other sum"),
        ("a = f32[] abs(p), control-predecessors={$0", "t p"),
        ("a = pred[] compare(p, p), direction=$0", "EQ NE LT LE GT GE"),
        ("a = f32[] sort(p), is_stable=t$0", "true false"),
        ("a = f32[] dot(p, p), operand_precision={high,$0}", "default high highest"),
        ("a = s32[] get-tuple-element(t), index=$0", "0 1"),
        ("a = f32[] abs(p), sharding={$0}", "replicated devices=[2,1]<=[2] ..."),
        ('a = f32[] abs(p), metadata={op_name="a, b" $0}', "op_type op_name ..."),
        ("a = f32[] reduce-window(p), window={size=2 $0", "size stride pad ..."),
        ("a = f32[] outfeed(p), outfeed_shape=$0", "f32 bf16 ..."),
        ("a = f32[] abs(p) b = f32[] abs($0", "a t p"),
        ("a =$0", ""),
        ("a = f32[$0", ""),
        ("a = f32[8]{$0", ""),
        ("a = f32[] constant($0", ""),
        ("a = f32[] abs(p) // see add($0", ""),
        ("a = f32[] abs(/* $0 */ p)", ""),
        ('a = f32[] abs(p), metadata={op_name="a, $0"}', ""),
        (
            "HloModule m, is_sch$0\nENTRY e {\n  p = f32[] parameter(0)\n}",
            "entry_computation_layout is_scheduled ...",
        ),
        ("HloModule m, is_scheduled=$0\nENTRY e {\n  p = f32[] parameter(0)\n}", "true false"),
        ("HloModule m\nEN$0", "ENTRY"),
        ("HloModule m\nENTRY e {$0", ""),
        ("HloModule m\nENTRY e (p: $0", "f32 bf16 ..."),
        ("HloModule m\nENTRY e (p: f32[]) -> $0 {\n  p = f32[] parameter(0)\n}", "f32 bf16 ..."),
        ("HloModule m\nENTRY e {\n  p = f32[] parameter(0)\n}, $0", "execution_thread backend_config"),
        ("HloModule m\nENTRY e {\n  p = f32[] parameter(0)\n  a = f32[] abs($0", "p"),
        ("HloModule m\nENTRY e { p = f32[] parameter(0) a = f32[] abs($0) }", "p"),
    ],
)
def test_offers(client, typed, expected):
    found = " ".join(labels(offered(client, typed)[1]))
    assert found.startswith(expected.removesuffix("...")) if expected.endswith("...") else found == expected


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("a = f32[] red$0", "reduce", "a = f32[] reduce($1, $2), dimensions={$3}, to_apply=$4"),
        ("a = pred[] $0", "compare", "a = pred[] compare($1, $2), direction=${3|EQ,NE,LT,LE,GT,GE|}"),
        ("a = f32[] par$0", "parameter", "a = f32[] parameter(${1:2})"),
        ("a = f32[] get-t$0(t)", "get-tuple-element", "a = f32[] get-tuple-element(t)"),
        ("a = bf$0", "bf16", "a = bf16[$1]"),
        ("a = f32[] abs($0)", "p", "a = f32[] abs(p)"),
        ("a = f32[] abs($0)", "t", "a = f32[] abs(%t)"),
        ("/* \U0001f600 */ a = f32[] abs(%$0)", "p", "/* \U0001f600 */ a = f32[] abs(%p)"),
        ("a = f32[] abs(p), con$0", "control-predecessors", "a = f32[] abs(p), control-predecessors={$1}"),
        ("a = f32[] abs(p), control-predecessors=$0", "p", "a = f32[] abs(p), control-predecessors={p}"),
        ("a = f32[] call(p), to$0=sum", "to_apply", "a = f32[] call(p), to_apply=sum"),
    ],
)
def test_inserts(client, typed, label, result):
    uri, found = offered(client, typed)
    edits = [item["textEdit"] for item in found["items"] if item["label"] == label]
    assert apply_edit(client.texts[uri], {"changes": {uri: edits}}) == AROUND.replace("@", result)


def test_names_come_with_their_shapes(client):
    operands = offered(client, "a = f32[] abs($0")[1]["items"]
    assert [item["detail"] for item in operands] == ["(s32[], f32[2]) parameter", "f32[8] parameter"]
    assert offered(client, "a = f32[] call(), to_apply=$0")[1]["items"][1]["detail"] == "(f32[]) -> f32[]"


def test_a_huge_computation_is_filtered_and_capped(client):
    lines = ["w.0 = f32[] parameter(0)", *(f"v{n} = f32[] abs(w.0)" for n in range(3 * MOST_NAMES))]
    found = offered(client, in_entry(*lines, "a = f32[] abs($0"))[1]
    assert found["isIncomplete"]
    assert labels(found) == [f"v{3 * MOST_NAMES - 1 - n}" for n in range(MOST_NAMES)]
    assert labels(offered(client, in_entry(*lines, "a = f32[] abs(%w0$0"))[1]) == ["w.0"]


def test_without_snippets():
    with Client({}) as client:
        items = offered(client, "a = f32[] $0")[1]["items"]
        assert all(item["textEdit"]["newText"] == item["label"] for item in items)


def test_each_snippet_has_the_required_attributes():
    for item in opcodes(0):
        assert set(OPCODES[item.label].required) <= set(re.findall(r", (\w+)=", item.snippet))
