"""Columns of plain text. Laid out here, because a table library takes a minute over a model's 30,000 rows."""

from collections.abc import Collection, Sequence

_WIDEST_COLUMN = 48  # A longer cell pushes the rest of its own row along.


def aligned(rows: Sequence[Sequence[str]], numeric: Collection[str]) -> list[str]:
    """The first row has the headings; the columns under those in `numeric` are set to the right."""
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    sides = [">" if heading in numeric else "<" for heading in rows[0]]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [template.format(*row).rstrip() for row in rows]
