"""Numbers, lists and long texts, as messages show them."""

from collections.abc import Sequence


def size_text(size: int) -> str:
    """`96 B`, `1.5 KiB`, `32 MiB`"""
    if size < 1024:
        return f"{size} B"
    for power, unit in enumerate(("KiB", "MiB", "GiB", "TiB", "PiB", "EiB"), 1):
        if size < 1024 ** (power + 1):
            return (
                f"{size / 1024**power:.{1 if size < 100 * 1024**power else 0}f}".removesuffix(".0")
                + f" {unit}"
            )
    return "over 1024 EiB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def shortened(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def abridged(text: str) -> str:
    """Keeps the end too, where a long shape or index is closed."""
    return text if len(text) <= 96 else f"{text[:48]}...{text[-8:]}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def camel_case(name: str) -> str:
    """`lastUses` for `last_uses`."""
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))


def time_text(microseconds: float) -> str:
    """`850 µs`, `12.3 ms`, `1.5 s`"""
    rounded = float(f"{microseconds:.3g}")
    if rounded < 1000:
        return f"{round(rounded, 3):g} µs"
    return f"{rounded / 1000:g} ms" if rounded < 10**6 else f"{rounded / 10**6:,g} s"
