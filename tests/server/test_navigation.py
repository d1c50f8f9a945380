import pytest

from tests.support.client import Client, at, text_in
from tests.support.marks import check_places, in_entry

ADD = "{} (x: f32[]) -> f32[] {{\n  x = f32[] parameter(0)\n  ROOT s = f32[] add(x, x)\n}}\n"
REDUCE = (
    "ENTRY e {{\n  p = f32[] parameter(0)\n  ROOT r = f32[] reduce(p, p), dimensions={{}}, to_apply={}\n}}\n"
)


@pytest.mark.parametrize(
    "marked",
    [
        in_entry("%«p» = f32[] parameter(0)", "ROOT %n = f32[] negate($0%p)"),
        in_entry("«p» = f32[] parameter(0)", "ROOT n = f32[] negate(f32[] p$0)"),
        in_entry("«p» = f32[] parameter(0)", "n = f32[] constant(1), control-predecessors={$0p}"),
        in_entry("/* \U0001f600 */ «p» = f32[] parameter(0)", "n = f32[] /* \U0001f600 */ negate(\n    $0p)"),
        in_entry("«p» = f32[] parameter(0)", "n = f32[] add($0p, "),
        in_entry("«p» = f32[ parameter(0)", "n = f32[] negate($0p)"),
        in_entry("n = f32[] negate($0late)", "«late» = f32[] parameter(0)"),
        in_entry("n = f32[] negate($0nowhere)"),
        in_entry("p = f32[] para$0meter(0)"),
        ADD.format("%«sum»") + REDUCE.format("%s$0um"),
        "ENTRY «$0ENTRY_» {\n  p = f32[] parameter(0)\n}\n",
        "ENTRY «$0E» {\n  p = f32[] parameter(0)\n}\n",
        "«$0myENTRY» {\n  p = f32[] parameter(0)\n}\n" + in_entry("p = f32[] parameter(0)")[12:],
        "ENTRY e ($0arg: f32[]) -> f32[] {\n  «p» = f32[] parameter(0)\n}\n",
        in_entry("p = f32[] parameter(0)")
        + "// -----\n"
        + in_entry("«p» = f32[] parameter(0)", "n = f32[] abs($0p)"),
    ],
)
def test_definition(client, marked):
    check_places(client, "definition", marked)


@pytest.mark.parametrize(
    "marked",
    [
        in_entry(
            "$0p = f32[] parameter(0)",
            'a = f32[] add(«p», %«p»), metadata={op_name="p"} // p',
            "b = f32[] negate(a), control-predecessors={«p», a}",
            "c = f32[] add(«p», ",
        ),
        in_entry(
            "$0t = (f32[]) parameter(0)", "n = f32[] negate(«t»#0)", "m = f32[] abs(get-tuple-element(«t»))"
        ),
        ADD.format("$0p") + REDUCE.format("«p»"),
        ADD.format("p") + REDUCE.format("p").replace("(p, p)", "(«p», «$0p»)"),
        ADD.format("$0f") + in_entry("a = ((), f32[], s32[]) call-start(), to_apply=«f»")[12:],
        in_entry("p = f32[] parameter(0)", "$0p = f32[] parameter(1)", "n = f32[] negate(p)"),
    ],
)
def test_references(client, marked):
    check_places(client, "references", marked, context={"includeDeclaration": False})


def test_references_with_the_declaration(client):
    marked = (
        "ENTRY e («p»: f32[]) -> f32[] {\n  «p» = f32[] parameter(0)\n  ROOT n = f32[] negate($0«p»)\n}\n"
    )
    check_places(client, "references", marked, context={"includeDeclaration": True})


def test_highlights_tell_definitions_uses_and_the_same_value_apart(client):
    text = in_entry(
        "$0p = f32[] parameter(0)",
        "t = (f32[]) tuple(p)",
        "g = f32[] get-tuple-element(t), index=0",
        "b = f32[",
    )
    uri, position = client.open_at_cursor(text)
    found = client.ask("documentHighlight", uri, position=position)
    listed = [(h["range"]["start"]["line"], text_in(client.texts[uri], h["range"]), h["kind"]) for h in found]
    assert listed == [(2, "p", 3), (3, "p", 2), (4, "g", 1)]


TABLES = """HloModule m

FileNames
1 "/usr/lib/python3/site-packages/flax/linear.py"
2 "/job/train.py"

FunctionNames
1 "dense"
2 "step"

FileLocations
1 {file_name_id=2 function_name_id=2 line=12 end_line=12 column=4 end_column=9}
2 {file_name_id=1 function_name_id=1 line=99 end_line=99 column=0 end_column=9}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}

fused {
  x = f32[] parameter(0)
  ROOT y = f32[] negate(x), metadata={source_file="/job/model.py" source_line=7}
}

ENTRY e {
  p = f32[] parameter(0), metadata={op_name="p" stack_frame_id=2}
  ROOT f = f32[] fusion(p), kind=kLoop, calls=fused
}
"""


@pytest.mark.parametrize(
    ("method", "before", "expected"),
    [
        ("typeDefinition", "parameter(0), meta", ("train.py", at(11, 4))),
        ("typeDefinition", "p), kind", ("train.py", at(11, 4))),
        ("typeDefinition", "negate", ("model.py", at(6, 0))),
        ("typeDefinition", "fusion(", ("model.py", at(6, 0))),
        ("typeDefinition", "HloModule", None),
        ("definition", "stack_frame_id=2}", ("train.py", at(11, 4))),
        ("definition", "negate", None),
    ],
)
def test_python_line(client, tmp_path, method, before, expected):
    for name in ("train.py", "model.py"):
        (tmp_path / name).write_text("")
    expected = expected and ((tmp_path / expected[0]).as_uri(), expected[1])
    uri, position = client.open_at_cursor(
        TABLES.replace(before, "$0" + before).replace("/job", tmp_path.as_posix())
    )
    found = client.ask(method, uri, position=position)
    assert [(place["uri"], place["range"]["start"]) for place in found] == ([expected] if expected else [])


def test_python_line_is_mapped_to_a_file_that_exists(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "train.py").write_text("")
    with Client(options={"sourceMap": {"/job": "src"}}, rootUri=tmp_path.as_uri()) as client:
        uri = client.open(TABLES, (tmp_path / "dumps" / "m.txt").as_uri())
        (found,) = client.ask("typeDefinition", uri, position=at(24, 2))
        assert found["uri"] == (tmp_path / "src" / "train.py").as_uri()
        assert not client.messages()
        assert client.ask("typeDefinition", uri, position=at(20, 7)) == []
        client.settle(uri)
        (message,) = client.messages()
        assert "line 7 of src/model.py, which is not on this machine" in message
