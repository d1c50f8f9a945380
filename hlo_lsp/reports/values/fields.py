"""The fields of a value's record. A model has tens of thousands, so this stands apart, to be compiled."""

from typing import Any

from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis, stays_put
from hlo_lsp.analysis.hlo_value import HloValue, bytes_of, place_name
from hlo_lsp.syntax.shape import Index


def value_fields(
    dataflow: HloDataflowAnalysis, value: HloValue, buffer: int, steps: tuple[int, int] | None
) -> dict[str, Any]:
    frame, instruction, path = value.frame, value.instruction, value.path
    names, is_live_out = [place_name(frame, instruction, path)], False
    uses: list[tuple[str, int, Index]] = []
    if stays_put(value):  # This case only makes it quicker.
        home = frame.name
        for user in instruction.users:
            for number in dataflow.users.operand_numbers(user, instruction):
                uses.append((f"{home}/{user.name}", number, path))
    else:
        positions, found = dataflow.follow(value)
        names += [place_name(at, holder, index) for at, holder, index in positions[1:]]
        uses = [(f"{at.name}/{user.name}", number, index) for at, user, number, index in found]
        entry = frame.computation.module.entry
        is_live_out = entry is not None and any(holder is entry.root for _, holder, _ in positions)
    return {
        "phi": value.is_phi,
        "live_out": is_live_out,
        "bytes": bytes_of(value),
        "buffer": buffer,
        "range": steps,
        "positions": tuple(names),
        "uses": tuple(uses),
    }
