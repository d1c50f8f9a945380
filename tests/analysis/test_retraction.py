"""Liveness that an edit takes back is derived again wherever something still needs it."""

import pytest

from hlo_lsp.analysis.liveness.hlo_liveness_analysis import liveness_of
from hlo_lsp.base.text import Edit
from hlo_lsp.verify.checked import Checked

REDUCE = "reduce(v, v), dimensions={}, to_apply=sum"
TEXT = f"""HloModule m
sum {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
body {{
  v = f32[] parameter(0)
  spare = f32[] {REDUCE}
  total = f32[] negate(v)
  y = f32[] negate(total)
  x = f32[] add(OPERANDS)
  ROOT r = f32[] add(x, y)
}}
more {{
  s = f32[] parameter(0)
  ROOT go = pred[] compare(s, s), direction=LT
}}
ENTRY main {{
  p = f32[] parameter(0)
  ROOT loop = f32[] while(p), condition=more, body=body
}}
"""


@pytest.mark.parametrize("operands", ["y, total", "total, y"])
def test_a_reducer_that_is_gained_and_taken_back_in_one_update_is_live_again(operands):
    """`total` makes `sum` live. Both go with `x`, and in one of the two orders come back only with `y`."""
    checked = Checked(TEXT.replace("OPERANDS", operands))
    (module,) = checked.document.modules
    before, body = liveness_of(module), module.names["body"]
    checked.apply(
        [
            Edit(body.names["total"].parts.whole.range, f"total = f32[] {REDUCE}"),
            Edit(body.root.parts.operands[0].name.range, "y"),
        ]
    )
    assert liveness_of(module) is before  # It followed the edits, and did not start over.
    assert ([each.name for each in before.dead], before.dead_computations) == (["spare", "x"], [])
