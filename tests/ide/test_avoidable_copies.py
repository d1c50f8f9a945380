"""A dump is said to need a copy only where XLA's passes cannot do without one."""

import pytest

from hlo_lsp.verify.checked import Checked
from tests.support.samples import all_diagnostics

V, STATE = "f32[8,8]", "(f32[8,8], f32[8,8])"
PRODUCT = "dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}"
BOTH_CHANGE = f"c = {V} negate(a)\n d = {V} negate(b)"


def messages(entry, body=BOTH_CHANGE, is_dump=True):
    text = f"""HloModule m
        step {{
          old = {V} parameter(0)
          new = {V} tanh(old)
          ROOT both = {STATE} tuple(new, old)
        }}
        body {{
          s = {STATE} parameter(0)
          a = {V} get-tuple-element(s), index=0
          b = {V} get-tuple-element(s), index=1
          {body}
          ROOT next = {STATE} tuple(c, d)
        }}
        more {{
          s = {STATE} parameter(0)
          ROOT go = pred[] constant(true)
        }}
        ENTRY main {{
          x = {V} parameter(0)
          at = s32[] parameter(1)
          row = f32[1,8] parameter(2)
          zero = f32[] constant(0)
          {entry}
        }}"""
    checked = Checked(text, is_dump=is_dump)
    assert not checked.has_errors(checked.document.modules[0])
    return [found.message for found in all_diagnostics(checked) if found.code == "interference"]


def loop(first, second):
    return f"t = {STATE} tuple({first}, {second})\nloop = {STATE} while(t), condition=more, body=body"


@pytest.mark.parametrize(
    ("maker", "copies"),
    [("broadcast(zero), dimensions={}", 0), ("iota(), iota_dimension=0", 0), ("sine(x)", 0), (PRODUCT, 1)],
)
def test_a_cheap_value_that_starts_two_elements_is_made_again(maker, copies):
    entry = f"z = {V} {maker}\n{loop('z', 'z')}"
    assert len(messages(entry)) == copies
    (by_hand,) = messages(entry, is_dump=False)
    assert ("unless it fills each buffer anew" in by_hand) == maker.startswith(("broadcast", "iota"))


@pytest.mark.parametrize(
    ("reader", "copies"), [("add(updated, z)", 0), (PRODUCT.replace("x, x", "updated, z"), 1)]
)
def test_an_update_that_is_fused_into_its_reader_needs_no_copy(reader, copies):
    entry = f"z = {V} {PRODUCT}\n updated = {V} dynamic-update-slice(z, row, at, at)\n r = {V} {reader}"
    assert len(messages(entry)) == copies


@pytest.mark.parametrize(("reader", "copies"), [("negate(old)", 0), (PRODUCT.replace("x, x", "c, old"), 1)])
def test_only_a_real_dependency_outlasts_a_call(reader, copies):
    body = f"""both = {STATE} call(a), to_apply=step
        c = {V} get-tuple-element(both), index=0
        old = {V} get-tuple-element(both), index=1
        kept = {V} {reader}
        d = {V} add(b, kept)"""
    assert len(messages(f"y = {V} negate(x)\n z = {V} sine(x)\n{loop('y', 'z')}", body)) == copies


def test_the_size_of_a_copy_counts_its_padding():
    entry = f"z = {V}{{1,0:T(8,128)}} {PRODUCT}\n{loop('z', 'z')}"
    assert "a copy of 4,096 bytes" in messages(entry)[0]
