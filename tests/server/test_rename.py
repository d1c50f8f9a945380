import pytest

from tests.support.client import ResponseError, apply_edit, text_in
from tests.support.marks import in_entry

CALLED = """HloModule m
%f (x: f32[]) -> f32[] {
  ROOT %x = f32[] parameter(0)
}
g {
  ROOT x = f32[] parameter(0)
}
ENTRY e {
  f = f32[] parameter(0)
  i = s32[] parameter(1)
  c = f32[] call(f), to_apply=%f
  ROOT s = f32[] conditional(i, c, c), branch_computations={g, f}
}
"""


@pytest.mark.parametrize(
    ("old", "template"),
    [
        (
            "p",
            "ENTRY e (q: f32[], @: f32[]) -> f32[] {\r\n"
            "  %$0@ = f32[] parameter(1)\r\n  q = f32[] parameter(0)\r\n"
            '  a = f32[] add(f32[] %@, /*p*/ @), metadata={op_name="p"} // p\r\n'
            "  ROOT pp = f32[] negate(a), control-predecessors={%@}\r\n}\r\n",
        ),
        ("x", CALLED.replace("(x:", "($0@:").replace("%x", "%@")),
        ("f", CALLED.replace("%f", "%@").replace("{g, f}", "{g, $0@}")),
        ("f", CALLED.replace("  f =", "  $0@ =").replace("(f)", "(@)")),
        ("add", in_entry("$0@ = f32[] parameter(0)", "a = f32[ add(@, @)", "b = f32[] add(@,")),
        ("p", in_entry("p = f32[] parameter(0)", "$0@ = f32[] parameter(1)", "n = f32[] negate(p)")),
        ("t", in_entry("@ = (f32[]) parameter(0)", "n = f32[] add($0@#0, negate(@#0))")),
        ("n", in_entry('$0@ = f32[] parameter(0), metadata={op_name="n" scheduling_name="@"}')),
    ],
)
def test_renames(client, old, template):
    uri, position = client.open_at_cursor(template.replace("@", old))
    prepared = client.ask("prepareRename", uri, position=position)
    assert text_in(client.texts[uri], prepared["range"]) == prepared["placeholder"] == old
    edit = client.ask("rename", uri, position=position, newName="%new.1")
    assert apply_edit(client.texts[uri], edit) == template.replace("$0", "").replace("@", "new.1")


@pytest.mark.parametrize(
    ("before", "name", "reason"),
    [
        ("c = ", "i", "An instruction of this computation is already named 'i', on line 10."),
        ("g {", "f", "A computation is already named 'f', on line 2."),
        ("c = ", "", "is not a name"),
        ("c = ", "1st", "is not a name"),
        ("c = ", "a b", "is not a name"),
        ("c = ", "caf\xe9", "is not a name"),
        ("c = ", "f32", "is an element type"),
        ("c = ", "ROOT", "is a keyword"),
        ("c = ", "__x", "reserved"),
        ("call(", "x", "Put the cursor on the name"),
    ],
)
def test_refuses(client, before, name, reason):
    uri, position = client.open_at_cursor(CALLED.replace(before, "$0" + before))
    with pytest.raises(ResponseError, match=reason):
        client.ask("rename", uri, position=position, newName=name)
