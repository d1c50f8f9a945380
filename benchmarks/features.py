"""python -m benchmarks.features FILE: how long each editing feature takes, just after an edit."""

import argparse
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.session import Session, seconds
from tests.support.client import at, span

_RUNS = 5
_SCREEN = 100  # Lines.


def _requests(session: Session, line: int, column: int) -> dict[str, Callable[[], object]]:
    client, uri, here = session.client, session.uri, at(line, column)
    screen, whole = span(line, 0, line + _SCREEN, 0), span(0, 0, len(session.lines), 0)
    (item,) = client.ask("prepareCallHierarchy", uri, position=here)
    tokens = {"resultId": ""}

    def ask(method: str, **params: object) -> Callable[[], object]:
        return lambda: client.ask(method, uri, **params)

    def changed_tokens() -> None:
        tokens.update(client.ask("semanticTokens/full/delta", uri, previousResultId=tokens["resultId"]))

    def first_tokens() -> None:
        client.ask("semanticTokens/range", uri, range=span(1, 0, len(session.lines), 0))  # Not remembered.

    return {
        "Definition": ask("definition", position=here),
        "References": ask("references", position=here, context={"includeDeclaration": True}),
        "Highlights": ask("documentHighlight", position=here),
        "What made a value": ask("declaration", position=here),
        "What reads a value": ask("implementation", position=here),
        "Python line": ask("typeDefinition", position=here),
        "Rename": ask("rename", position=here, newName="renamed"),
        "Completion of operands": ask("completion", position=here),
        "Symbol search, no match": lambda: client.request("workspace/symbol", {"query": "zq9"}),
        "Outline": ask("documentSymbol"),
        "Folding": ask("foldingRange"),
        "Code lenses": ask("codeLens"),
        "Callees of the computation": lambda: client.request("callHierarchy/outgoingCalls", {"item": item}),
        f"Semantic tokens, {_SCREEN} lines": ask("semanticTokens/range", range=screen),
        "Semantic tokens, whole file, first time": first_tokens,
        "Semantic tokens, change": changed_tokens,
        f"Size hints, {_SCREEN} lines": ask("inlayHint", range=screen),
        "Size hints, whole file": ask("inlayHint", range=whole),
    }


def _processor_seconds(session: Session) -> float:
    """Linux only. Unlike the wait, it hardly depends on what else the machine is doing."""
    threads = Path(f"/proc/{session.client.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.features", description="Prints a Markdown table."
    )
    parser.add_argument("file", type=Path, help="a dump that has an add or a multiply")
    with Session(parser.parse_args().file.read_text()) as session:
        ends = session.operand_ends()
        line, column = ends[len(ends) * 2 // 3]
        print("| Request | Wait, ms | Server's processor time, ms |\n|---|---|---|")
        for name, request in _requests(session, line, column).items():
            waits, work = [], []
            for _ in range(_RUNS):
                session.send(line, 0, "", " ")
                session.send(line, 0, " ", "")
                session.settle()
                before = _processor_seconds(session)
                waits.append(seconds(request))
                work.append(_processor_seconds(session) - before)
            print(f"| {name} | {1000 * median(waits):.0f} | {1000 * median(work):.0f} |", flush=True)


if __name__ == "__main__":
    main()
