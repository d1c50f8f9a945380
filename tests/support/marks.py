"""Texts that say what a request should answer: `$0` is the cursor, and «» surround each expected range."""

from textwrap import dedent

from tests.support.client import offset_of


def unmarked(marked):
    return marked.replace("«", "").replace("»", "")


def with_marks(text, ranges):
    spans = sorted((offset_of(text, place["start"]), offset_of(text, place["end"])) for place in ranges)
    for start, end in reversed(spans):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text


def check_places(client, method, marked, **params):
    uri, position = client.open_at_cursor(unmarked(marked))
    found = client.ask(method, uri, position=position, **params)
    expected = dedent(marked).lstrip("\n").replace("$0", "")
    assert with_marks(client.texts[uri], [item["range"] for item in found]) == expected


def in_entry(*lines):
    return "HloModule m\nENTRY e {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
