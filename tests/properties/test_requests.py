"""No text and no position makes any request fail."""

import random

import pytest

from tests.support.client import ResponseError, position_of, span
from tests.support.programs import random_module
from tests.support.samples import EFFORT, as_edit, sample_texts, slip

TEXTS = sample_texts()
AT_A_POSITION = (
    *("hover", "definition", "declaration", "implementation", "typeDefinition"),
    *("documentHighlight", "completion", "prepareRename"),
)
REQUEST_FAILED = -32803  # A refusal with a message for the user, such as a name that is taken.


def allowing_refusal(request, *arguments, **named):
    try:
        return request(*arguments, **named)
    except ResponseError as error:
        assert error.code == REQUEST_FAILED, error
        return None


def ask_everything_at(client, uri, position, other):
    for method in AT_A_POSITION:
        allowing_refusal(client.ask, method, uri, position=position)
    client.ask("references", uri, position=position, context={"includeDeclaration": True})
    allowing_refusal(client.ask, "rename", uri, position=position, newName="renamed")
    for item in client.ask("prepareCallHierarchy", uri, position=position) or ():
        client.request("callHierarchy/incomingCalls", {"item": item})
        client.request("callHierarchy/outgoingCalls", {"item": item})
    allowing_refusal(client.command, "hlo-lsp.interference", uri=uri, first=position, second=other)
    allowing_refusal(client.command, "hlo-lsp.liveBuffers", uri=uri, position=position)
    allowing_refusal(client.command, "hlo-lsp.extract", uri=uri, position=position, depth=1)


def ask_everything(client, text, rng):
    uri, whole = client.open(text), span(0, 0, 10**6, 0)
    found = client.settle(uri)
    for method in ("documentSymbol", "foldingRange", "semanticTokens/full"):
        client.ask(method, uri)
    for method in ("semanticTokens/range", "inlayHint"):
        client.ask(method, uri, range=whole)
    for lens in (client.ask("codeLens", uri) or [])[-3:]:
        client.request("codeLens/resolve", lens)
    client.request("workspace/symbol", {"query": "a"})
    allowing_refusal(client.command, "hlo-lsp.memoryPage", uri=uri)
    actions = client.actions(uri, whole, only=["source.fixAll"])
    for item in rng.sample(found, min(len(found), 3)):
        actions += client.actions(uri, item["range"], [item], ["quickfix"])[:3]
    for action in actions:
        allowing_refusal(client.request, "codeAction/resolve", action)
    positions = [position_of(text, rng.randint(0, len(text))) for _ in range(3)]
    positions += [item["range"]["start"] for item in found[:2]]
    positions += [{**position, "character": 4} for position in positions[:2]]
    for position in positions:
        ask_everything_at(client, uri, position, rng.choice(positions))


@pytest.mark.parametrize("seed", range(60 * EFFORT))
def test_damaged_text(client, seed):
    rng = random.Random(seed)
    text = rng.choice(TEXTS) if seed % 3 else random_module(seed)
    for _ in range(rng.randint(0, 3)):
        *_, text = as_edit(text, *slip(text, rng))
    ask_everything(client, text, rng)


DEEP = "(" * 1000 + "f32[]" + ")" * 1000
HUGE = "f32[4611686018427387904,4611686018427387904]"
AWKWARD = {
    "deep tuple": f"ENTRY e {{\n  p = {DEEP} parameter(0)\n  q = {DEEP} copy(p)\n  ROOT r = {DEEP[1:-1]} "
    "get-tuple-element(q), index=0\n}",
    "deep calls": "HloModule m\nlevel0 {\n  ROOT r = f32[] parameter(0)\n}\n"
    + "".join(
        f"level{n + 1} {{\n  p = f32[] parameter(0)\n  ROOT r = f32[] call(p), to_apply=level{n}\n}}\n"
        for n in range(999)
    ),
    "recursive calls": "a {\n  ROOT r = f32[] call(), to_apply=b\n}\n"
    "ENTRY b {\n  ROOT r = f32[] call(), to_apply=a\n}",
    "cyclic operands": "ENTRY e {\n  a = f32[] negate(b), control-predecessors={b}\n"
    "  ROOT b = f32[] negate(a)\n}",
    "huge dimensions": f"ENTRY e {{\n  p = {HUGE} parameter(0)\n  ROOT r = {HUGE} negate(p)\n}}",
    "large dimensions": "ENTRY e {\n  p = f32[] parameter(0)\n"
    "  ROOT r = f32[1073741824,1073741824] broadcast(p), dimensions={}\n}",
    "lone surrogate": 'ENTRY e {\n  /* \ud800 */ p = f32[] parameter(0), metadata={op_name="\udc00"}\n}',
    "empty computation": "HloModule m\nf {\n}\nENTRY e {\n  r = f32[] call(), to_apply=f\n}",
    "header alone": "HloModule m, input_output_alias={ {}: (0, {}) }",
    "nothing": "",
    "not hlo": "module @f {\n}",
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_text(client, name):
    ask_everything(client, AWKWARD[name], random.Random(0))
