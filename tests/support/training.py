"""A small training step with JAX's metadata: a forward scan that stacks a residual, and a backward pass."""

import re

_TEXT = """HloModule jit_step, is_scheduled=true
fill {
  old = f32[4,256] parameter(0)
  new = f32[256] parameter(1)
  at = s32[] parameter(2)
  zero = s32[] constant(0)
  row = f32[1,256] bitcast(new) @jvp()/while/body/broadcast_in_dim:20
  ROOT update = f32[4,256] dynamic-update-slice(old, row, at, zero) @jvp()/while/body/dynamic_update_slice:20
}
body {
  state = (s32[], f32[256], f32[4,256]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  carry = f32[256] get-tuple-element(state), index=1
  rows = f32[4,256] get-tuple-element(state), index=2
  hidden = f32[256] tanh(carry) @jvp()/while/body/mlp/tanh:7
  filled = f32[4,256] fusion(rows, hidden, i), kind=kLoop, calls=fill @jvp()/while/body/update:20
  ROOT next = (s32[], f32[256], f32[4,256]) tuple(i, hidden, filled)
}
test {
  tested = (s32[], f32[256], f32[4,256]) parameter(0)
  ROOT go = pred[] constant(true)
}
ENTRY main {
  x = f32[256] parameter(0), metadata={op_name="layers/0/x"}
  first = s32[] constant(0)
  start = f32[256] copy(x)
  stack = f32[4,256] custom-call(), custom_call_target="AllocateBuffer" @jvp()/broadcast_in_dim:20
  initial = (s32[], f32[256], f32[4,256]) tuple(first, start, stack)
  loop = (s32[], f32[256], f32[4,256]) while(initial), condition=test, body=body @jvp()/while:20
  residuals = f32[4,256] get-tuple-element(loop), index=2
  scores = f32[2,256] broadcast(x), dimensions={1} @jvp(attention)/broadcast_in_dim:12
  logged = f32[3,256] broadcast(x), dimensions={1} @jvp(attention)/broadcast_in_dim:13
  both = f32[6,256] concatenate(residuals, scores), dimensions={0} @transpose(jvp(attention))/concatenate:12
  loss = f32[3,256] negate(logged) @jvp()/neg:30
  ROOT result = (f32[6,256], f32[3,256]) tuple(both, loss)
}
"""
_METADATA = r', metadata={op_name="jit(step)/\1" source_file="model.py" source_line=\2}'


def step(*replacements):
    """`@NAME:LINE` is short for the metadata. Each replacement is a pair of texts."""
    text = _TEXT
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return re.sub(r" @(\S+):(\d+)", _METADATA, text)
