"""Two spellings are merged only where the modules differ in them."""

import hlo_lsp

BOTH_FORMS = """HloModule m
wrapped {
  p = f32[4] parameter(0)
  ROOT half = f32[2] slice(p), slice={[0:2]}
}
ENTRY main {
  x = f32[4] parameter(0), sharding={mesh['a'=2], manual}
  start = ((f32[4]), f32[2], s32[]) async-start(x), calls=wrapped
  done = f32[2] async-done(start)
  copying = (f32[2], f32[2], u32[]) copy-start(done)
  ROOT copied = f32[2] copy-done(copying)
}
"""


def test_every_instruction_is_listed_if_both_modules_have_both_async_forms():
    assert len(hlo_lsp.diff(BOTH_FORMS, BOTH_FORMS).unchanged) == 7


def test_the_mesh_of_a_manual_sharding_counts():
    (change,) = hlo_lsp.diff(BOTH_FORMS, BOTH_FORMS.replace("'a'=2", "'a'=4")).changed
    assert (change.before, change.what) == ("main/x", ("sharding",))
