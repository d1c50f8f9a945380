"""Numbers and long texts, as messages show them."""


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


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
