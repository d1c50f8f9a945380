"""How time and memory grow with a module's size, and with hours of use."""

from benchmarks.session import Session, seconds


def cost(text: str) -> dict[str, float]:
    """Of one size. Memory is what the document adds to an idle server."""
    with Session("") as idle:
        base = idle.megabytes()
    with Session(text) as session:
        line, column = session.operand_ends()[-1]
        hover = seconds(lambda: session.hover(line, column - 1))
        edit = session.settled(line, column, "", " ")
        return {
            "Open": session.open_seconds,
            "First hover": hover,
            "Edit": edit,
            "Memory": session.megabytes() - base,
        }


def tenfold(small: str, large: str) -> dict[str, float]:
    before, after = cost(small), cost(large)
    return {"MB of text": len(large) / 2**20, "Open, seconds": after["Open"]} | {
        f"{name}, multiple": after[name] / before[name] for name in before
    }


def endurance(text: str, edits: int = 5000, opens: int = 50) -> dict[str, float]:
    """Resident megabytes along the way."""
    figures = {}
    with Session(text) as session:
        spots = session.operand_ends()
        for n in range(edits // 2):
            line, column = spots[n * 7919 % len(spots)]
            session.type(line, column, "", "q")
            session.type(line, column, "q", "")
            if n % 50 == 0:
                session.settle()
                session.hover(line, column - 1)
            if (n + 1) % (edits // 10) == 0:
                figures[f"After {2 * (n + 1):,} edits"] = session.megabytes("VmRSS")
        for n in range(1, opens + 1):
            session.client.close(session.uri)
            session.open()
            if n % (opens // 5) == 0:
                figures[f"After {n} opens and closes"] = session.megabytes("VmRSS")
    return figures
