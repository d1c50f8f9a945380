from tests.support.client import CAPABILITIES, Client, apply_edit, at, span

UNTIDY = (
    "ENTRY main {\n%a.1 = f32[4]{0}  parameter(0)\n%b.2 = f32[4] sine(%a.1)\nROOT c = f32[4] rsqrt(%b.2)\n}\n"
)
OPTIONS = {"tabSize": 8, "insertSpaces": False}


def after(client, method, text=UNTIDY, **params):
    edits = client.ask(method, client.open(text), options=OPTIONS, **params)
    return apply_edit(text, {"changes": {"": edits}})


def test_formatting(client):
    indented = UNTIDY.replace("%b.2 =", "  %b.2 =")
    whole = indented.replace("%a.1 = f32[4]{0} ", "  %a.1 = f32[4]{0}").replace("ROOT", "  ROOT")
    assert after(client, "formatting") == whole
    assert after(client, "rangeFormatting", range=span(2, 0, 3, 0)) == indented
    typed = after(client, "onTypeFormatting", UNTIDY.replace("ROOT", "\nROOT"), position=at(3, 0), ch="\n")
    assert typed == indented.replace("ROOT", "  \nROOT")


def test_a_page_is_not_formatted(client):
    uri = client.open(f"```\n{UNTIDY}```\n", "file:///notes.md")
    assert client.ask("formatting", uri, options=OPTIONS) is None


def test_formatting_is_offered_for_hlo_alone_where_the_client_can_do_that():
    documents = CAPABILITIES["textDocument"] | {"formatting": {"dynamicRegistration": True}}
    with Client({"textDocument": documents}) as client:
        assert not client.capabilities.get("documentFormattingProvider")
        assert client.capabilities["documentRangeFormattingProvider"]
        assert after(client, "formatting") != UNTIDY
        (asked,) = (each for each in client.notifications if each["method"] == "client/registerCapability")
        (registration,) = asked["params"]["registrations"]
        assert registration["method"] == "textDocument/formatting"
        assert registration["registerOptions"] == {"documentSelector": [{"language": "hlo"}]}
