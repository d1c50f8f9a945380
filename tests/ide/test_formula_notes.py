"""How formulas read. `tests/xla/test_formulas.py` holds what they mean against XLA."""

import pytest

from hlo_lsp.ide.explain.explanation import explain
from hlo_lsp.ide.formulas.notes import formula_notes
from hlo_lsp.ide.hover.hover import hover
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.verify.checked import Checked
from tests.support.modules import module_of, with_cursor

AROUND = """HloModule m
sum {
  p = f32[] parameter(0)
  q = f32[] parameter(1)
  ROOT r = f32[] add(p, q)
}
second {
  p = f32[] parameter(0)
  ROOT q = f32[] parameter(1)
}
ENTRY e {
  table = f32[100,8] parameter(0)
  ids = s32[2,3,1] parameter(1)
  rows = f32[2,3,8] parameter(2)
  i = s32[] parameter(3)
  kernel = f32[3,4,6] parameter(4)
  loose = f32[<=4] parameter(5)
  zero = s32[] constant(0)
  half = f32[] constant(0.5)
  ...
}
"""
GATHER = (
    "f32[2,3,8] gather(table, ids), offset_dims={2}, collapsed_slice_dims={0}, start_index_map={0}, "
    "index_vector_dim=2, slice_sizes={1,8}"
)
SCATTER = (
    "f32[100,8] scatter(table, ids, rows), update_window_dims={2}, inserted_window_dims={0}, "
    "scatter_dims_to_operand_dims={0}, index_vector_dim=2, to_apply="
)


def notes(operation):
    root = module_of(AROUND.replace("...", f"y = {operation}")).entry.root
    return " ".join(text for _, text in formula_notes(root))


@pytest.mark.parametrize(
    ("operation", "said"),
    [
        (GATHER, "`y[i,j,k] = table[ids[i,j,0], k]` XLA clamps `ids[i,j,0]` to `[0, 99]`"),
        (
            SCATTER + "sum",
            "a copy of `table`, then `y[ids[i,j,0], k] += rows[i,j,k]` for `i < 2, j < 3, k < 8`",
        ),
        (SCATTER + "sum", "skipped, with the rest of its window, unless `ids[i,j,0]` is in `[0, 99]`"),
        (SCATTER + "second", "`y[ids[i,j,0], k] = rows[i,j,k]`"),
        (SCATTER + "second", "either may win"),
        (
            "f32[4,8] dynamic-slice(table, i, zero), dynamic_slice_sizes={4,8}",
            "`y[j,k] = table[i + j, k]` XLA clamps `i` to `[0, 96]`,",
        ),
        (
            "f32[99,15] pad(table, half), padding=-1_0_0x0_0_1",
            "`y[i,j] = table[i + 1, j / 2]` `table` reads as `0.5` where an index is outside it or not whole",
        ),
        (
            "f32[2,3,100] dot(rows, table), lhs_contracting_dims={2}, rhs_contracting_dims={1}",
            "`y[i,m,j] = sum(rows[i,m,k] * table[j,k] for k < 8)` "
            "As an einsum `imk,jk->imj`, with M = 6, N = 100, K = 8.",
        ),
        (
            "f32[2,2,6] convolution(rows, kernel), window={size=3 stride=2 pad=1_1}, "
            "dim_labels=b0f_0io->b0f, feature_group_count=2",
            "`y[b,i,o] = sum(rows[b, 2*i + u - 1, 4*(o // 3) + c] * kernel[u,c,o] for u < 3, c < 4)`",
        ),
        (
            "f32[50,8] reduce-window(table, half), window={size=2x1 stride=2x1}, to_apply=second",
            "`y[i,j] = %second(table[2*i + u, j] for u < 2; from 0.5)`",
        ),
        ("f32[100,8] all-reduce(table), to_apply=sum", "`y[i,j] = sum(table@d[i,j] for d < group_size)`"),
        ("f32[100,32] all-gather(table), dimensions={1}", "`y[i,j] = table@(j // 8)[i, j % 8]`"),
        (
            "f32[100,8] all-to-all(table), dimensions={1}, replica_groups={{0,1}}",
            "`y[i,j] = table@(j // 4)[i, 4*me + j % 4]`",
        ),
        (
            "((f32[100,8]), f32[25,8]) reduce-scatter-start(table), dimensions={0}, to_apply=sum\n"
            "z = f32[25,8] reduce-scatter-done(y)",
            "`z[i,j] = sum(table@d[25*me + i, j] for d < 4)`",
        ),
        ("f32[100,8] collective-broadcast(table), replica_groups={{1,0}}", "`y[i,j] = table@0[i,j]`"),
    ],
)
def test_what_it_says(operation, said):
    assert said in notes(operation)


def test_a_dynamic_size_would_make_the_limits_wrong():
    assert notes("f32[2] dynamic-slice(loose, i), dynamic_slice_sizes={2}") == ""


def test_a_broken_instruction_has_none():
    (module,) = Checked(AROUND.replace("...", "y = f32[2] gather(table)")).document.modules
    assert formula_notes(module.entry.root) == []


def test_the_opcode_has_it_with_a_link():
    text, position = with_cursor(AROUND.replace("...", f"y = {GATHER}".replace("gather", "gat$0her")))
    said = explain(Checked(text).document, position).markdown
    assert "**Formula:** `y[i,j,k]" in said
    assert "(https://openxla.org/xla/operation_semantics#gather)" in said


def test_the_name_has_it_first():
    text, position = with_cursor(AROUND.replace("...", f"$0y = {GATHER}"))
    said = hover(Checked(text).document, position, Sources("file:///m.hlo")).markdown
    assert said.split("\n- ")[1] == "**Formula:** `y[i,j,k] = table[ids[i,j,0], k]`"
