"""Names, shapes and amounts, as every report, hover and diagnostic words them."""

from collections.abc import Callable

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.base.wording import listed, shortened, size_text
from hlo_lsp.ir.nodes import ImplicitInstruction, Instruction
from hlo_lsp.reports.blocks import Column, Row
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.verify.compatibility import brief


def label(value: HloValue | HloPosition) -> str:
    """`add`, or `loop{1}` for a tuple's element."""
    return shortened(value.instruction.name + (index_text(value.path) if value.path else ""))


def quoted(value: HloValue | HloPosition) -> str:
    return f"'{label(value)}'"


def written_name(instruction: Instruction) -> str:
    """`body/dot.3`. What an async shorthand wraps has no name in the text, and goes by that of its start."""
    written = instruction.host if isinstance(instruction, ImplicitInstruction) else instruction
    return f"{written.computation.name}/{written.name}"


def short_name(name: str, width: int = 32) -> str:
    """Leaves out the computation, and the middle of a long name, since its number tells it from others."""
    name = name.rpartition("/")[2].removesuffix("{}")
    return name if len(name) <= width else f"{name[: width - 15]}…{name[-14:]}"


def path_end(path: str, width: int) -> str:
    """The end of a scope or an `op_name` says most."""
    return path if len(path) <= width else f"…{path[1 - width :]}"


def shape_text(shape: Shape | None) -> str:
    """Shows the layout only if it affects the size or the memory space."""
    if shape is None:
        return "?"
    return shortened(str(shape)) if shape.layout and shape.layout.attributes else brief(shape)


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
    ratio, noun = intensity(flops, size), "transcendental" if transcendentals == 1 else "transcendentals"
    parts = [
        amount(flops, "FLOP") if flops else "",
        f"{amount(transcendentals)} {noun}" if transcendentals else "",
        f"{size_text(size)} accessed ({ratio} FLOP/B)" if ratio else f"{size_text(size)} accessed",
    ]
    return ", ".join(filter(None, parts))


def transfer_text(kind: str, size: int, axes: tuple[str, ...]) -> str:
    """`2 MiB of all-gather over 'model'`"""
    return f"{size_text(size)} of {kind}{axes_text(axes)}"


def axes_text(axes: tuple[str, ...]) -> str:
    names = listed([f"'{shortened(axis, 40)}'" for axis in axes])
    return names and f" over {names}"


def share_text(share: float) -> str:
    """It rounds down, so that only the whole is 100%."""
    return f"{int(100 * share + 1e-9)}%"


def percent_text(part: float, whole: float) -> str:
    """`64%`, or `1.5%` for a small part."""
    share = part / whole if whole else 0
    return f"{share:.1%}" if 0.0005 <= share < 0.0995 else f"{share:.0%}"


def estimate_basis(device: str, is_assumed: bool) -> str:
    return f"our estimate, assuming the {device}" if is_assumed else f"our estimate for the {device}"


def runs_text(runs: int | None) -> str:
    """None stands for a loop whose trip count is unknown."""
    return "?" if runs is None else f"{runs:,}"


def runs_column(runs: Callable[[Row], int | None]) -> Column[Row]:
    return Column(
        "runs", lambda row: "" if runs(row) == 1 else runs_text(runs(row)), lambda row: runs(row) or 0
    )


def result_text(frame: CallFrame) -> str:
    """What being at the frame's root makes of a value."""
    if frame.site is None:
        is_entry = frame.computation is frame.computation.module.entry
        return "an output of the program" if is_entry else "a result of its computation"
    if frame.site.caller.kind == "while":
        return (
            "needed after the loop's condition" if frame.site.is_condition else "kept for the next iteration"
        )
    return "a result of the branch" if frame.site.caller.kind == "conditional" else "a result of the call"
