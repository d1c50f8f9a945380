"""Holds hlo-lsp against XLA itself: `pytest tests/xla --xla [--hlo-folder DIR]`."""

import random
import re
from math import prod

import pytest

from hlo_lsp.base.records import plain
from hlo_lsp.base.text import apply_edits
from hlo_lsp.cli import files
from hlo_lsp.reports.values.build import interfering_pairs, value_report
from hlo_lsp.rewrite.dce.hlo_module_dce import remove_all
from hlo_lsp.rewrite.extract import extract
from hlo_lsp.rewrite.real import real
from hlo_lsp.verify.async_trace import reaches_loop
from hlo_lsp.verify.checked import Checked
from tests.support.modules import DATA
from tests.support.programs import random_module
from tests.support.samples import EFFORT
from tests.xla.oracle import Oracle

SMALL = 200_000


@pytest.fixture(scope="module")
def xla(request):
    if not request.config.getoption("xla"):
        pytest.skip("pass --xla to compare with XLA itself")
    with Oracle() as oracle:
        yield oracle


@pytest.fixture(scope="module")
def verdicts(xla, request):
    """Each module's label and text, and whether XLA accepts it."""
    texts = {f"generated {seed}": random_module(seed) for seed in range(100 * EFFORT)}
    folders = [DATA / name for name in ("opcodes", "liveness", "syntax", "jax")]
    for path in files.expand([str(folder) for folder in folders + request.config.getoption("hlo_folder")]):
        parts = re.split(r"(?m)^// -----\n", files.read(path).text)
        texts |= {f"{path} part {n}": part for n, part in enumerate(parts)}
    replies = ((label, text, xla.ask("verify", text).get("failed")) for label, text in texts.items())
    return [(label, text, failed is None) for label, text, failed in replies if failed != "abort"]


@pytest.fixture(scope="module")
def valid(verdicts):
    return [(label, text) for label, text, accepted in verdicts if accepted and len(text) < SMALL]


def is_refused(text):
    return any(d.severity == "error" or d.code == "legacy-syntax" for d in Checked(text).diagnostics())


def test_errors_exactly_where_xla_refuses(verdicts):
    assert [label for label, text, accepted in verdicts if is_refused(text) == accepted] == []


def test_errors_after_a_number_or_an_operand_changes(xla, valid):
    rng, wrong = random.Random(0), []
    for label, text in valid:
        text = xla.ask("print", text)["text"]
        spots = list(
            re.compile(r"(?<=[\[,{=])\d+|(?<=[( ])%[\w.-]+(?=[,)])").finditer(text, text.index("{\n"))
        )
        if spots:
            spot = rng.choice(spots)
            new = str(int(spot[0]) + 1) if spot[0].isdigit() else rng.choice(re.findall(r"%[\w.-]+", text))
            mutant = text[: spot.start()] + new + text[spot.end() :]
            failed = xla.ask("verify", mutant).get("failed")
            if failed != "abort" and is_refused(mutant) != bool(failed):
                wrong.append((label, mutant))
    assert wrong == []


def without_computations(item):
    """XLA's names are unique in a module, so its places lack the computation."""
    if isinstance(item, list | tuple):
        return [without_computations(part) for part in item]
    return item.rpartition("/")[2] if isinstance(item, str) else item


def facts(values, keys):
    named = {without_computations(name): value for name, value in values.items()}
    first_of = {value["buffer"]: name for name, value in sorted(named.items(), reverse=True)}
    return {
        name: [
            first_of[value["buffer"]],
            *(sorted(without_computations(value[key])) for key in ("positions", "uses")),
            *(without_computations(value[key]) for key in keys),
        ]
        for name, value in named.items()
    }


def is_known_to_differ(module, theirs):
    """See "Differences from XLA" in docs/analyses.md."""
    if any(i.kind == "async-start" and reaches_loop(i) for i in module.instructions()):
        return True
    ours = set(without_computations(list(value_report(module).values)))
    return ours < theirs.keys() and all(theirs[name]["phi"] for name in theirs.keys() - ours)


@pytest.mark.parametrize("header", ["", ", is_scheduled=true"])
def test_analyses(xla, valid, header):
    wrong, compared = [], 0
    for label, text in valid:
        text = xla.ask("flatten", xla.ask("dce", text).get("text", "")).get("text", "")
        if "is_scheduled" not in text:
            text = re.sub(r"HloModule [^,\s]+", rf"\g<0>{header}", text, count=1)
        theirs = xla.ask("analyze", text)
        if "values" not in theirs:
            continue
        (module,) = Checked(text).document.modules
        if is_known_to_differ(module, theirs["values"]):
            continue
        compared += 1
        keys = ["phi", "bytes", "live_out", *["range"] * bool(theirs["schedule"])]
        if facts(plain(value_report(module))["values"], keys) != facts(theirs["values"], keys):
            wrong.append(f"values of {label}")
        elif theirs["interference"] is not None and "channel_id" not in text:  # XLA dropped channel order.
            ours, expected = (
                without_computations(p) for p in (interfering_pairs(module), theirs["interference"])
            )
            if sorted(map(sorted, ours)) != sorted(map(sorted, expected)):
                wrong.append(f"interference of {label}")
    assert compared
    assert wrong == []


def can_run(text):
    sizes = (prod(map(int, dims.split(","))) for dims in re.findall(r"\w\[(\d+(?:,\d+)*)\]", text))
    return max(sizes, default=0) <= 5000 and not re.search(r"\.\.\.|rng|infeed", text)


def test_fixes_keep_the_result_and_remove_what_xla_does(xla, valid):
    wrong = []
    for label, text in valid:
        checked = Checked(re.sub(r"(?m)^\s*//.*\n", "", text))
        after = apply_edits(checked.document.lines, remove_all(checked))
        left = xla.ask("print", after)
        if "failed" in left or left["effects"] < xla.ask("dce", text).get("effects", 0):
            wrong.append(f"{label} is broken")
        elif left["work"] > xla.ask("prune", text).get("work", left["work"]) and "control-" not in text:
            # XLA's passes lose some control edges, and then remove what those kept. Fixes never do.
            wrong.append(f"{label} keeps dead code")
        elif can_run(text) and "result" in (result := xla.ask("evaluate", text)):
            wrong += [f"{label} gives another result"] * (xla.ask("evaluate", after) != result)
    assert wrong == []


def test_extracts_are_valid(xla, valid):
    rng, wrong = random.Random(0), []
    for label, text in valid:
        document = Checked(text).document
        instruction = rng.choice([i for i in document.modules[0].instructions() if not i.anonymous])
        if "failed" in xla.ask(
            "verify", extract(real(document, instruction), rng.choice([None, 0, 1, 3])).text
        ):
            wrong.append(f"{instruction.name} of {label}")
    assert wrong == []
