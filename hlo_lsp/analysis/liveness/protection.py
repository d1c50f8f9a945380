"""Frontend attributes that tell XLA to leave an instruction as it is.

    loop = (s32[], f32[8]) while(start), ..., frontend_attributes={xla_preserve_tuple_indices="true"}

XLA adds such attributes from one release to the next. So every key that starts with `xla` or `_xla` protects
its instruction, unless it is listed here as saying only how the instruction is run.
"""

from functools import lru_cache

from hlo_lsp.ir.attributes import Owner
from hlo_lsp.ir.value_kinds import FRONTEND_ATTRIBUTES

# XLA spells one key as `xla_name`, `_xla_name` or `xla.name`, so these lists have only the name.
_SWITCHES = frozenset({"disable_while_loop_dce", "preserve_tuple_indices"})  # "false" turns these off.
_HINTS = frozenset(
    """
    allow_dce_side_effecting_op buffer_placement collective_matmul compute_type cpu_small_call
    cse_safe_zero_operand disable_loop_instr_hoisting disable_while_loop_copies disjoint_read_write_regions
    feature_width gpu_collective_stream host_transfer_handler_name host_transfer_rendezvous log_tag
    loop_unroll_strategy max_ids_per_partition max_unique_ids_per_partition max_valency metadata_payload
    multi_recv_count no_invariant_operands pad_value pdl_launch quantization_high_value quantization_low_value
    quantization_num_buckets_value sample_count send_recv_pipeline send_recv_source_target_pairs
    send_recv_validation sharding_strategy skip_custom_call_alias_shape_check stream_annotation table_id
    table_name vocab_size
    """.split()  # noqa: SIM905
)


def protecting_attribute(instruction: Owner) -> str | None:
    """The key of a frontend attribute because of which no rewrite may remove, reshape or replace it."""
    text = instruction.attributes.get("frontend_attributes")
    return _protecting_key(text) if text else None


@lru_cache(maxsize=256)  # A dump repeats a few of these on thousands of lines.
def _protecting_key(written: str) -> str | None:
    attributes = FRONTEND_ATTRIBUTES.read(written)
    for key, text in attributes.items() if isinstance(attributes, dict) else ():
        name = xla_name(key)
        if name is None or name in _HINTS or name.startswith("sdy."):
            continue
        if not (name in _SWITCHES and text == "false"):
            return key
    return None


def xla_name(key: str) -> str | None:
    """The key without XLA's prefix, or None if it is not one of XLA's."""
    if not key.startswith(("xla", "_xla")):
        return None
    return key.partition("xla")[2].lstrip("._")
