"""Small modules around the one line under test, and what the verifier says of them."""

from hlo_lsp.base.text import Edit, apply_edits
from hlo_lsp.verify.checked import Checked


def around(operation, options=""):
    """A module in which `r = operation` is not the root, and may use `v`, `i`, `m`, `z` and `sum`."""
    return f"""HloModule m{options}
sum {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
ENTRY main {{
  v = f32[4] parameter(0)
  i = s32[4] parameter(1)
  m = f32[4,4] parameter(2)
  z = f32[] parameter(3)
  r = {operation}
  ROOT out = f32[] negate(z)
}}
"""


def check_clean(text):
    assert [found.message for found in Checked(text).diagnostics()] == []


def check_one(text, verdict, underlined, says):
    """`verdict` is the code, after the severity if that is not "error"."""
    (found,) = Checked(text).diagnostics()
    assert f"{found.severity} {found.code}".removeprefix("error ") == verdict
    assert found.span.text == underlined
    assert says in found.message


def check_fix(before, after):
    """The first fix of the one diagnostic gives `after`, which is clean."""
    checked = Checked(before)
    (found,) = checked.diagnostics()
    fix = found.replacements[0]
    assert apply_edits(checked.document.lines, [Edit(fix.span.range, fix.text)]) == after
    check_clean(after)
