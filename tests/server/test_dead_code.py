"""Quick fixes, fix-all and extraction, through a real server."""

import pytest

from tests.support.client import Client, ResponseError, at, span
from tests.support.fixes import sides

BEFORE, AFTER = sides("""
     ENTRY main {
       x = f32[2] parameter(0)
    -  y = f32[2] sine(x)
    -  spare = f32[2] abs(x)
    -  /* \U0001f600 */ pair = (f32[2], f32[2]) tuple(y, x)
    -  ROOT r = f32[2] get-tuple-element(pair), index=1
    +  /* \U0001f600 */ pair = (f32[2]) tuple(x)
    +  ROOT r = f32[2] get-tuple-element(pair), index=0
     }
""")
WITH_SPARE = AFTER.replace("  /*", "  spare = f32[2] abs(x)\n  /*")


def element_fix(client, uri):
    (warning,) = [each for each in client.settle(uri) if each["code"] == "dead-element"]
    assert warning["severity"] == 2
    return client.actions(uri, warning["range"], [warning], only=["quickfix"])[0]


def test_a_quick_fix_is_computed_when_chosen_and_carries_the_version(client):
    uri = client.open(BEFORE)
    action = element_fix(client, uri)
    assert (action["title"], action["isPreferred"], "edit" in action) == (
        "Remove element 0 of 'pair'",
        True,
        False,
    )
    (change,) = client.request("codeAction/resolve", action)["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": uri, "version": 1}
    assert client.applied(uri, action) == WITH_SPARE


def test_a_client_that_cannot_resolve_gets_the_edit_at_once():
    with Client(capabilities={}) as client:
        uri = client.open(BEFORE)
        action = element_fix(client, uri)
        assert "edit" in action
        assert client.applied(uri, action) == WITH_SPARE


def test_fix_all_is_one_edit_and_then_no_longer_offered(client):
    uri = client.open(BEFORE)
    (action,) = client.actions(uri, span(0, 0, 0, 0), only=["source.fixAll"])
    assert client.applied(uri, action) == AFTER
    client.change(uri, (None, AFTER))
    assert client.actions(uri, span(0, 0, 0, 0), only=["source.fixAll"]) == []
    assert client.settle(uri) == []


def test_typing_a_reader_revives_an_instruction(client):
    uri = client.open(BEFORE)
    client.change(uri, (span(5, 49, 5, 50), "0"))
    assert [each["message"].split("'")[1] for each in client.settle(uri)] == ["spare", "pair"]


def test_extract(client):
    uri = client.open(BEFORE)
    result = client.command("hlo-lsp.extract", uri=uri, position=at(5, 7), depth=0)
    assert "pair = (f32[2], f32[2]) parameter(0)\n  ROOT r" in result["text"]
    assert result["warnings"] == []
    assert "spare" in client.command("hlo-lsp.extract", uri=uri, position=at(0, 7))["text"]
    for argument in ({"position": at(7, 0)}, {"position": at(5, 7), "depth": "1"}, {}):
        with pytest.raises(ResponseError):
            client.command("hlo-lsp.extract", uri=uri, **argument)


def unpacking(numbers, more=""):
    taken = "".join(f"  e{n} = f32[] get-tuple-element(t), index={n}\n" for n in numbers)
    start = f"ENTRY main {{\n  t = ({', '.join(['f32[]'] * 50)}) parameter(0)\n"
    return f"{start}{taken}{more}  ROOT r = f32[] negate(e20)\n}}\n"


def test_a_long_run_of_dead_lines_is_one_diagnostic_with_one_fix(client):
    uri = client.open(unpacking(range(40)))
    run, *others = client.settle(uri)
    assert run["message"] == "Nothing uses these 20 get-tuple-element instructions, from 'e0' to 'e19'"
    assert (run["code"], run["tags"], run["range"]) == ("dead-instruction", [1], span(2, 2, 21, 44))
    assert [each["message"] for each in others] == [f"'e{n}' is never used" for n in range(21, 40)]
    action = client.actions(uri, run["range"], [run], only=["quickfix"])[0]
    assert action["title"] == "Remove these 20 instructions"
    assert client.applied(uri, action) == unpacking(range(20, 40))


def test_a_line_in_a_run_keeps_its_own_fix(client):
    uri = client.open(unpacking(range(21), "  twice = f32[] add(e3, e3)\n"))
    own, whole = client.actions(uri, span(7, 3, 7, 3), only=["quickfix"])
    assert (own["title"], own["isPreferred"], whole["isPreferred"]) == ("Remove 'e5'", True, False)
    assert whole["title"] == "Remove these 20 instructions and the dead code that reads them"
    assert client.applied(uri, whole) == unpacking([20])


def test_a_run_is_split_by_a_line_that_becomes_live(client):
    uri = client.open(unpacking([*range(20), *range(21, 42), 20]))
    assert len(client.settle(uri)) == 1
    client.change(uri, (span(44, 24, 44, 27), "e21"))
    assert [each["message"] for each in client.settle(uri)] == [
        "Nothing uses these 20 get-tuple-element instructions, from 'e0' to 'e19'",
        "Nothing uses these 21 get-tuple-element instructions, from 'e22' to 'e20'",
    ]


def test_a_long_run_of_dead_computations_is_one_diagnostic_with_one_fix(client):
    spare = "".join(f"g{n} {{\n  ROOT c = f32[] constant({n})\n}}\n\n" for n in range(25))
    rest = "ENTRY main {\n  ROOT x = f32[] parameter(0)\n}\n"
    uri = client.open(f"HloModule m\n\n{spare}{rest}")
    (run,) = client.settle(uri)
    assert run["message"] == "These 25 computations, from 'g0' to 'g24', are never called"
    assert (run["code"], run["range"]) == ("dead-computation", span(2, 0, 100, 1))
    whole, own = client.actions(uri, span(6, 0, 6, 0), [run], only=["quickfix"])
    assert (whole["title"], own["title"]) == ("Remove these 25 computations", "Remove the computation 'g1'")
    assert client.applied(uri, whole) == f"HloModule m\n\n{rest}"
