import pytest

from tests.support.client import CAPABILITIES, Client, at, span

UNTIDY = (
    "ENTRY main {\n%a.1 = f32[4]{0}  parameter(0)\n%b.2 = f32[4] sine(%a.1)\nROOT c = f32[4] rsqrt(%b.2)\n}\n"
)


def test_tidy_and_copy_as_a_test(client):
    uri = client.open(UNTIDY)
    assert "  a = f32[4] parameter(0)\n" in client.command("hlo-lsp.tidy", uri=uri, strip=["layout"])["text"]
    test = client.command("hlo-lsp.cppTest", uri=uri, position=at(2, 2), extract=True, depth=0)
    assert test["warnings"] == []
    assert test["text"].startswith("TEST_F(")
    assert "sine(" in test["text"]
    assert "rsqrt(" not in test["text"]
    with pytest.raises(Exception, match="strip must be"):
        client.command("hlo-lsp.tidy", uri=uri, strip=["names"])


def test_extract_is_offered_only_to_a_client_that_can_show_the_result(client):
    def offered(to):
        return to.actions(to.open(UNTIDY), span(2, 2, 2, 2), only=["refactor.extract"])

    assert offered(client) == []
    with Client(CAPABILITIES | {"experimental": {"hloExtract": True}}) as able:
        assert [each["command"]["command"] for each in offered(able)] == ["hlo.extract"]
