"""Each LSP request and command, as the wait for its first answer after an edit.

A second answer would come from a cache, so each is timed once. One server answers for all the inputs, and
for the small one twice, so that no time includes an import.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.inputs import Input, Inputs
from benchmarks.session import Session
from benchmarks.timing import Cell, Row, seconds
from tests.support.client import ResponseError, at, span
from tests.support.interfaces import FOLLOWING, command_params, following_params, requests, server_commands
from tests.support.protos import PROFILE, PROTOS, saved

_ATTACH = "hlo-lsp.attachProfile"
_SCREEN = 100  # Lines.
_DEAD = "  unused = f32[] constant(0)\n"


def of_files(inputs: Inputs, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Row]]:
    times: dict[str, dict[Input, Cell]] = defaultdict(dict)
    methods = requests()
    with Session("") as session:
        for input in (inputs.small, *inputs):
            session.client.close(session.uri)
            session.open(input.path.read_text(), input.path.as_uri())
            session.send(input.line, 0, "", _DEAD)  # It gives the fixes something to do.
            session.settle()
            for label, method, params in _questions(session, methods, input, inputs.small):
                if is_wanted(label):
                    times[label][input] = _wait(session, input, method, params)
    if is_wanted(label := f"`{_ATTACH}`"):
        times[label][inputs.small] = _attaching(inputs.small.path.parent.parent)
    yield from ((label, inputs.row(row)) for label, row in times.items())


def _attaching(scratch: Path) -> Cell:
    """A small profile, to its Python file. It gets a server of its own, as it changes later answers."""
    profile = saved(scratch / "profile" / "host.xplane.pb", PROFILE)
    params = command_params(_ATTACH, {"uri": (PROTOS / "make.py").as_uri(), "profile": profile.as_uri()}, "")
    with Session("") as session:
        try:
            return seconds(lambda: session.client.request("workspace/executeCommand", params))
        except ResponseError:  # There is no jaxlib.
            return "refused"


def _wait(session: Session, input: Input, method: str, params: Callable[[], Any]) -> Cell:
    session.send(input.line, 0, "", " ")
    session.send(input.line, 0, " ", "")
    session.settle()
    try:
        given = params()
        return seconds(lambda: session.client.request(method, given)) if given else "nothing to ask"
    except ResponseError:
        return "refused"


def _questions(
    session: Session, methods: list[str], input: Input, small: Input
) -> Iterator[tuple[str, str, Callable[[], Any]]]:
    """Each request takes what it needs from one set of parameters, and passes over the rest."""
    client, uri, here = session.client, session.uri, at(input.line + 1, input.column)
    values = {
        "textDocument": {"uri": uri},
        "position": here,
        "range": span(input.line, 0, input.line + _SCREEN, 0),
        "context": {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1, "isRetrigger": False},
        "newName": "renamed",
        "options": {"tabSize": 2, "insertSpaces": True},
        "ch": "}",
        "query": "zq9",
        "previousResultId": "1",
    }

    def following(method: str, kind: str = "") -> Any:
        items = client.request(FOLLOWING[method], values) or []
        item = next((each for each in items if str(each.get("kind")).startswith(kind)), None)
        return item and following_params(method, item)

    def fix_all() -> Any:
        found = client.actions(uri, values["range"], only=["source.fixAll"])
        return found and found[0]

    for method in methods:
        label = f"`{method.removeprefix('textDocument/')}`"
        if method == "codeAction/resolve":
            yield f"{label} of a quick fix", method, partial(following, method, "quickfix")
            yield f"{label} of fix-all", method, fix_all
        elif method in FOLLOWING:
            yield label, method, partial(following, method)
        else:
            yield label, method, lambda: values
    whole = values | {"range": span(0, 0, len(session.lines), 0)}
    yield "`inlayHint` for the whole file", "textDocument/inlayHint", lambda: whole

    argument = {
        "uri": uri,
        "position": here,
        "first": here,
        "second": at(input.line + 1, session.lines[input.line].index(" =") - 1),
        "before": input.earlier.as_uri(),
        "direction": "previous",
    }

    def params(command: str) -> Any:
        given = argument
        if command == "hlo-lsp.programs":
            given = {"uri": input.path.parent.as_uri()}
        elif command == "hlo-lsp.reportedInstruction":
            given = {"uri": uri.replace(".txt", "-buffer-assignment.txt")}
        elif command == "hlo-lsp.applyFix" and (action := following("codeAction/resolve", "quickfix")):
            given = action["data"] | {"title": action["title"]}
        return command_params(command, given, f"value: <1 {input.name.partition('/')[2]} @0>")

    for command in server_commands(client):
        if command != _ATTACH and (command != "hlo-lsp.run" or input is small):
            yield f"`{command}`", "workspace/executeCommand", partial(params, command)
