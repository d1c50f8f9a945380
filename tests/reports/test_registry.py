"""Each report in the registry is a command, a Python method and an LSP command, which agree."""

import ast
import json

import pytest

import hlo_lsp
from hlo_lsp.base.records import plain
from hlo_lsp.reports.registry import REPORTS
from tests.support.client import ResponseError
from tests.support.commands import run
from tests.support.modules import ROOT, jax_dump

DUMP = jax_dump("*dead_carry.cpu_after_optimizations.txt")


@pytest.mark.parametrize("name", REPORTS)
def test_the_three_doors_agree(name, client):
    result = getattr(hlo_lsp.load(DUMP), name)(top=3)
    uri = client.open(DUMP.read_text(), DUMP.as_uri())
    reply = client.command(f"hlo-lsp.report.{name}", uri=uri, top=3)
    printed = json.loads(run(name, DUMP, "--top", 3, "--format", "json").stdout)
    assert printed == {"path": str(DUMP), **plain(result)}
    assert reply["data"] == plain(result)
    assert run(name, DUMP, "--top", 3).stdout.endswith(f"\n\n{result}\n")


@pytest.mark.parametrize("name", ["memory", "cost", "analyze"])
def test_an_editor_s_markdown_links_to_lines(name, client):
    reply = client.command(f"hlo-lsp.report.{name}", uri=client.open(DUMP.read_text(), DUMP.as_uri()))
    assert f"]({DUMP.as_uri()}#L" in reply["markdown"]


def test_a_type_checker_knows_each_method_and_its_options():
    (module,) = (
        node
        for node in ast.parse((ROOT / "hlo_lsp" / "api.py").read_text()).body
        if getattr(node, "name", "") == "Module"
    )
    stubs = (stub for node in module.body if isinstance(node, ast.If) for stub in node.body)
    assert {stub.name: {each.arg for each in stub.args.kwonlyargs} for stub in stubs} == {
        name: set(report.load().options.declared()) for name, report in REPORTS.items()
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": "lots"}, "limit: expected a size"),
        ({"top": -1}, "top: expected"),
        ({"limt": 1}, "no option"),
    ],
)
def test_a_bad_option_is_named(options, message, client):
    with pytest.raises(hlo_lsp.HloError, match=message):
        hlo_lsp.load(DUMP).memory(**options)
    with pytest.raises(ResponseError, match=message):
        client.command("hlo-lsp.report.memory", uri=client.open(DUMP.read_text()), **options)


def test_a_folder_gets_an_overview():
    output = run("cost", DUMP.parent, "--top", 2).stdout
    assert "6 programs, largest first" in output
    assert "and 4 smaller\n\nmodule_0002.jit_demo_scan_rnn.* is the largest.\n\nTotal: " in output
