"""Costs in a few characters, the same in tables, hovers, hints and lenses."""

from hlo_lsp.base.wording import listed, shortened, size_text


def amount(count: int, unit: str = "") -> str:
    """`512`, `4.19 M`, or with a unit `4.19 MFLOP`. The prefixes are powers of 1,000."""
    rounded = float(f"{count:.3g}")
    for power, prefix in enumerate(("", "k", "M", "G", "T", "P", "E")):
        if rounded < 1000 ** (power + 1):
            return f"{rounded / 1000**power:.3g} {prefix}{unit}".rstrip()
    return f"{rounded:.3g} {unit}".rstrip()


def intensity(flops: int, size: int) -> str:
    """FLOPs for each byte; empty if either is 0."""
    if not flops or not size:
        return ""
    ratio = flops / size
    return f"{ratio:,.0f}" if ratio >= 9.95 else f"{ratio:.2g}" if ratio >= 0.01 else "<0.01"


def figures_text(flops: int, transcendentals: int, size: int) -> str:
    """`4.19 MFLOP, 528 KiB accessed (7.8 FLOP/B)`"""
    ratio = intensity(flops, size)
    parts = [
        amount(flops, "FLOP") if flops else "",
        f"{amount(transcendentals)} transcendental{'s' * (transcendentals > 1)}" if transcendentals else "",
        f"{size_text(size)} accessed" + f" ({ratio} FLOP/B)" * bool(ratio),
    ]
    return ", ".join(filter(None, parts))


def transfer_text(kind: str, size: int, axes: tuple[str, ...]) -> str:
    """`2 MiB of all-gather over 'model'`"""
    names = listed([f"'{shortened(axis, 40)}'" for axis in axes])
    return f"{size_text(size)} of {kind}" + f" over {names}" * bool(axes)


def share_text(share: float) -> str:
    """It rounds down, so that only the whole is 100%."""
    return f"{int(100 * share + 1e-9)}%"


def estimate_basis(device: str, is_assumed: bool) -> str:
    return f"our estimate, assuming the {device}" if is_assumed else f"our estimate for the {device}"


def runs_text(runs: int | None) -> str:
    return "?" if runs is None else f"{runs:,}"
