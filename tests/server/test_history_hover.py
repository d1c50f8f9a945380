import json
import re
import time
from urllib.parse import unquote

import pytest

from tests.support.client import CAPABILITIES, Client, position_of
from tests.support.pass_dumps import PLACED, write_passes


@pytest.fixture
def uris(tmp_path):
    return [path.as_uri() for path in write_passes(tmp_path)]


def on(text, word):
    return position_of(text, text.index(word))


def history_line(client, uri):
    """Once the dumps are read. The first hover does not wait for that."""

    def line():
        hover = client.ask("hover", uri, position=on(PLACED, "copy ="))["contents"]["value"]
        return re.search(r"History:\*\* (.*)", hover)[1]

    assert line().startswith("reading")
    deadline = time.monotonic() + 60
    while line().startswith("reading") and time.monotonic() < deadline:
        time.sleep(0.02)
    return line()


def test_the_hover_names_the_passes(client, uris):
    assert history_line(client, client.open(PLACED, uris[6])) == (
        f"Made by [layout-assignment (probably)]({uris[3]}#L5,1); "
        f"moved to S(1) by [memory-space-assignment]({uris[6]}#L11,1)"
    )


def test_the_hovers_links_open_a_comparison(uris):
    with Client(CAPABILITIES | {"experimental": {"hloLspCommandLinks": True}}) as client:
        line = history_line(client, client.open(PLACED, uris[6]))
        link = re.search(r"\(command:hlo-lsp.openComparison\?([^)]*)\)", line)[1]
        assert json.loads(unquote(link)) == [{"uri": uris[3], "before": uris[2], "instruction": "main/copy"}]
