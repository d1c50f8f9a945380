"""XLA's parser takes an array of more elements than a float can count, so every report must too."""

import pytest

import hlo_lsp

RANK = 20
AXES = ",".join(map(str, range(RANK)))
SIZES = ",".join([str(2**62)] * RANK)
HUGE = f"f32[{SIZES}]"
WINDOW = "x".join([str(2**62)] * RANK)
OPERATIONS = [
    f"{HUGE} exponential(p)",
    f"{HUGE}{{{AXES}:T(8,128)}} copy(p)",
    f"{HUGE} fusion(p), kind=kLoop, calls=negated",
    f"{HUGE} all-reduce(p), replica_groups={{{{0,1}}}}, to_apply=sum",
    f"{HUGE} dot(p, p), lhs_batch_dims={{{AXES}}}, rhs_batch_dims={{{AXES}}}",
    f"f32[] dot(p, p), lhs_contracting_dims={{{AXES}}}, rhs_contracting_dims={{{AXES}}}",
    f"f32[] reduce(p, zero), dimensions={{{AXES}}}, to_apply=sum",
    f"f32[{','.join('1' * RANK)}] reduce-window(p, zero), window={{size={WINDOW}}}, to_apply=sum",
]


def module_with(operation, size=HUGE):
    return hlo_lsp.load(f"""HloModule m, is_scheduled=true, replica_count=2
sum {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
negated {{
  a = {size} parameter(0)
  ROOT b = {size} negate(a)
}}
ENTRY e {{
  p = {size} parameter(0)
  zero = f32[] constant(0)
  ROOT r = {operation}
}}""")


@pytest.mark.parametrize("operation", OPERATIONS, ids=range(len(OPERATIONS)))
def test_figures_stop_at_a_limit_and_can_be_shown(operation):
    module = module_with(operation)
    cost, memory = module.cost(), module.memory(advice=True)
    times = [module.time(device=device) for device in ("h100", "v5e")]
    assert cost.total.bytes == 10**40 and memory.peak_bytes >= 2**63
    assert all(each.estimated.total_us > 10**20 for each in times)
    assert all(each._repr_html_() for each in (cost, memory, *times))


def test_a_fusion_that_reads_all_its_operand_keeps_every_digit():
    size = f"f32[{10**17 + 1}]"
    cost = module_with(f"{size} fusion(p), kind=kLoop, calls=negated", size).cost()
    assert cost.instructions["e/r"].corrected is None
