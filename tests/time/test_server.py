"""Times over LSP."""

import pytest

from tests.support.client import Client, ResponseError, position_of, span
from tests.support.profiles import MODULE, PYTHON, gpu, logged, project, xspace


@pytest.fixture(scope="module")
def client():
    with Client() as started:
        yield started


@pytest.fixture
def opened(client, tmp_path):
    def open_dump(**options):
        dump = project(tmp_path, **options)
        return client.open(dump.read_text(), dump.as_uri())

    yield open_dump
    for uri in list(client.texts):
        client.close(uri)
        del client.texts[uri]


def time_hints(client, uri):
    lines = client.texts[uri].splitlines()
    hints = client.ask("inlayHint", uri, range=span(0, 0, len(lines), 0))
    return {lines[h["position"]["line"]].split()[0]: h["label"] for h in hints if "%" in h["label"]}


def python_hints(client, folder, text=PYTHON):
    found = client.command("hlo-lsp.pythonHints", uri=(folder / "model.py").as_uri(), text=text)["hints"]
    return {each["line"] + 1: each["label"] for each in found}


def test_a_profile_nearby_gives_hints_lenses_a_hover_and_a_list(client, opened):
    uri = opened()
    hints = time_hints(client, uri)
    assert (hints["sort.2"], hints["copy.3"]) == ("███ 600 µs, 60%", "10 µs, 1.0%")
    assert hints["while.4"] == "████ 700 µs, 70%"
    titles = [lens["command"]["title"] for lens in client.ask("codeLens", uri) if "command" in lens]
    assert "measured 1 ms a step" in titles
    assert "measured 700 µs a step, 70%: 350 µs in each of 2 iterations" in titles
    text = client.texts[uri]
    hover = client.ask("hover", uri, position=position_of(text, text.index("dot.1 =")))["contents"]["value"]
    assert "50 µs measured for one run, against " in hover
    assert "by our estimate for the H100, bound by" in hover
    slowest = client.command("hlo-lsp.slowest", uri=uri)
    assert slowest["title"] == "Slowest in a step of 1 ms (measured)"
    assert [item["text"].split()[3] for item in slowest["items"][:3]] == ["sort.2", "psum.5", "dot.1"]


def test_a_python_file_has_times_and_memory_until_its_lines_move(client, opened, tmp_path):
    opened()
    hints = python_hints(client, tmp_path)
    assert list(hints) == [3, 4, 5]
    assert hints[4] == "███ 600 µs, 60% · 1 MiB result"
    assert hints[5].endswith("MiB at peak")
    assert python_hints(client, tmp_path, PYTHON + "# A comment.\n") == hints
    (label,) = python_hints(client, tmp_path, "import jax\n" + PYTHON).values()
    assert "changed since" in label


def test_an_edit_that_makes_another_program_takes_the_times_away(client, opened):
    uri = opened()
    assert time_hints(client, uri)
    client.change(uri, (None, MODULE.replace("negate.6", "negate.9")))
    assert time_hints(client, uri) == {}


def test_a_profile_elsewhere_is_attached_only_if_it_fits(client, opened, tmp_path):
    uri = opened(logs="far/away")
    assert time_hints(client, uri) == {}
    other = client.open(MODULE.replace("jit_step", "jit_other"))
    profile = logged(tmp_path / "far" / "slower", xspace(gpu(sort=600))).as_uri()
    with pytest.raises(ResponseError, match="'jit_other' did not run"):
        client.command("hlo-lsp.attachProfile", uri=other, profile=profile)
    assert time_hints(client, uri) == {}
    assert "1.6 ms" in client.command("hlo-lsp.attachProfile", uri=uri, profile=profile)["message"]
    assert "1.2 ms" in time_hints(client, uri)["sort.2"]
    assert client.command("hlo-lsp.report.time", uri=uri)["data"]["measured_us"] == 1600
