"""Every attribute, with its kind of value and a line of documentation. The opcode table lists them."""

from typing import Any

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.value_kinds import FLAG, INTEGER, INTEGERS, STRING, ValueKind, choice


class Attribute(NamedTuple):
    name: str
    kind: ValueKind[Any]
    doc: str
    default: str | None  # The value that means the same as leaving it out, if there is one.
    required: bool = False


_DEFAULTS_BY_KIND: dict[ValueKind[Any], str] = {
    **dict.fromkeys((FLAG, kinds.FLAG_OR_FLAGS), "false"),
    **dict.fromkeys((STRING, kinds.CONFIG), '""'),
    **dict.fromkeys((INTEGERS, kinds.WINDOW, kinds.PRECISIONS, kinds.REPLICA_GROUPS), "{}"),
    **dict.fromkeys((kinds.OPERAND_ALIASES, kinds.PARAMETER_ALIASES, kinds.DONORS), "{}"),
    **dict.fromkeys((kinds.FRONTEND_ATTRIBUTES, kinds.SPARSITY, kinds.BLOCK_SCALING), "{}"),
    kinds.RESULT_ACCURACY: "{mode=default}",
}
_DEFAULTS = {
    **dict.fromkeys(("num_partitions", "replica_count", "feature_group_count", "batch_group_count"), "1"),
    **dict.fromkeys(("execution_thread", "async_execution_thread"), '"main"'),
    **dict.fromkeys(("largest", "is_stable:topk"), "true"),
    **dict.fromkeys(("algorithm", "convolution_kind"), "unset"),
    "inferred_dimension": "-1",
    "transpose_a": "TRANSPOSE_INVALID",
    "api_version": "API_VERSION_ORIGINAL",
    "schedule": "SCHEDULE_NONE",
    "padding_type": "PADDING_INVALID",
}


def _table(*rows: tuple[str, ValueKind[Any], str]) -> dict[str, Attribute]:
    """A key such as `dimensions:sort` is one opcode's own meaning of a shared name."""
    return {
        key: Attribute(key.partition(":")[0], kind, doc, _DEFAULTS.get(key, _DEFAULTS_BY_KIND.get(kind)))
        for key, kind, doc in rows
    }


_DOT_ALGORITHMS = """unset dot_any_f8_any_f8_f32 dot_any_f8_any_f8_f32_fast_accum dot_f16_f16_f16
    dot_f16_f16_f32 dot_bf16_bf16_bf16 dot_bf16_bf16_f32 dot_bf16_bf16_f32_x3 dot_bf16_bf16_f32_x6
    dot_bf16_bf16_f32_x9 dot_tf32_tf32_f32 dot_tf32_tf32_f32_x3 dot_f32_f32_f32 dot_f64_f64_f64
    dot_bf16_bf16_fp8x3 dot_bf16_bf16_fp8x4"""
_API_VERSIONS = """API_VERSION_TYPED_FFI API_VERSION_ORIGINAL API_VERSION_STATUS_RETURNING
    API_VERSION_STATUS_RETURNING_UNIFIED"""
_GROUP_MODES = "cross_replica cross_partition cross_replica_and_partition flattened_id"
_CALLEE = kinds.COMPUTATION
_ONE = kinds.ONE_DIMENSION

# fmt: off
COMMON_ATTRIBUTES = _table(
    ("metadata", kinds.METADATA, "Where it came from: the framework's operation and source line."),
    ("sharding", kinds.SHARDING, "How the result is spread over devices."),
    ("backend_config", kinds.CONFIG, "Settings that only the backend reads, usually JSON."),
    ("frontend_attributes", kinds.FRONTEND_ATTRIBUTES, "Hints from the framework to compiler passes."),
    ("control-predecessors", kinds.INSTRUCTIONS, "Instructions that must run first, though no data flows."),
    ("origin", kinds.ORIGIN, "The values of the unoptimised module that this result equals."),
    ("statistics", kinds.STATISTICS, "Figures to show in a drawing of the graph."),
)

MODULE_ATTRIBUTES = _table(
    ("entry_computation_layout", kinds.ENTRY_LAYOUT, "The shapes and layouts that callers pass and get."),
    ("is_scheduled", FLAG, "Whether instructions run in the order of the text."),
    ("input_output_alias", kinds.PARAMETER_ALIASES, "Outputs that are written into a parameter's buffer."),
    ("buffer_donor", kinds.DONORS, "Parameters whose buffers XLA may reuse for outputs of its choice."),
    ("alias_passthrough_params", FLAG, "Whether a parameter that is also an output goes uncopied."),
    ("num_partitions", INTEGER, "Over how many devices each replica is sharded."),
    ("replica_count", INTEGER, "How many copies of the program run side by side."),
    ("allow_spmd_sharding_propagation_to_parameters", kinds.FLAG_OR_FLAGS,
     "For each parameter, whether XLA may choose its sharding."),
    ("allow_spmd_sharding_propagation_to_output", kinds.FLAG_OR_FLAGS,
     "For each output, whether XLA may choose its sharding."),
    ("frontend_attributes", kinds.FRONTEND_ATTRIBUTES, "Hints from the framework to compiler passes."),
    ("backend_config", kinds.CONFIG, "Settings that only the backend reads, usually JSON."),
    ("origin_recovery_table", kinds.RECOVERY_TABLE, "How to get back values that were optimised away."),
    ("debug_attributes", kinds.DEBUG_TABLE, "Which values of the unoptimised module to log."),
)

COMPUTATION_ATTRIBUTES = _table(
    ("execution_thread", STRING, 'The thread that runs this computation; "main" if left out.'),
    ("backend_config", kinds.CONFIG, "Settings that only the backend reads, usually JSON."),
)

OPCODE_ATTRIBUTES = _table(
    # Callees.
    ("to_apply", _CALLEE, "The computation to call."),
    ("to_apply:reducer", _CALLEE, "The computation that combines two values into one."),
    ("to_apply:sort", _CALLEE, "The comparator: true if its first value goes before its second."),
    ("calls", _CALLEE, "The computation that this instruction stands for."),
    ("condition", _CALLEE, "Takes the loop's state, and returns whether to go round again."),
    ("body", _CALLEE, "Takes the loop's state, and returns the next."),
    ("true_computation", _CALLEE, "Runs on the second operand if the predicate is true."),
    ("false_computation", _CALLEE, "Runs on the third operand if the predicate is false."),
    ("branch_computations", kinds.COMPUTATIONS, "The branches; an index out of range picks the last."),
    ("called_computations", kinds.COMPUTATIONS, "Computations that the target may call."),
    ("select", _CALLEE, "Picks between two elements of a window: true keeps the first."),
    ("scatter", _CALLEE, "Combines the source values that land on one element."),
    ("kind", choice("kLoop kInput kOutput kCustom"), "How the backend generates the fusion's code."),
    ("is_composite", FLAG, "Whether the callee spells out an operation named in the frontend attributes."),
    ("async_execution_thread", STRING, "The thread that runs the wrapped work."),
    ("output_to_operand_aliasing", kinds.OPERAND_ALIASES, "Outputs written into an operand's buffer."),
    # Dimensions.
    ("dimensions:broadcast", INTEGERS, "For each operand dimension, the result dimension it becomes."),
    ("dimensions:transpose", INTEGERS, "For each result dimension, the operand dimension it comes from."),
    ("dimensions:reduce", INTEGERS, "The dimensions that are reduced away."),
    ("dimensions:reverse", INTEGERS, "The dimensions whose order is reversed."),
    ("dimensions:shuffle", INTEGERS, "The dimensions along which elements move."),
    ("mode:shuffle", choice("rotate"), "How the elements move."),
    ("shifts", INTEGERS, "For each of the dimensions, by how many places to rotate."),
    ("dimensions:map", INTEGERS, "The dimensions to map over: all of them, in order."),
    ("dimensions:join", _ONE, "The dimension along which the pieces are joined."),
    ("dimensions:split", _ONE, "The dimension that is split among the devices."),
    ("dimensions:along", _ONE, "The dimension to work along."),
    ("dimensions:size", _ONE, "The dimension whose size is meant."),
    ("index", INTEGER, "Which element of the tuple, from 0."),
    ("iota_dimension", INTEGER, "The dimension along which the values count up."),
    ("inferred_dimension", INTEGER, "The result dimension that takes up a dynamic size."),
    ("slice", kinds.SLICES, "For each dimension, [start:limit] or [start:limit:stride]."),
    ("dynamic_slice_sizes", INTEGERS, "The size of the slice in each dimension."),
    ("padding", kinds.PADDING, "For each dimension, what to add before, after and between elements."),
    # Arithmetic.
    ("direction", choice("EQ NE LT LE GT GE"), "The comparison to make."),
    ("type", choice("FLOAT TOTALORDER SIGNED UNSIGNED"), "How to order values; TOTALORDER ranks NaN too."),
    ("order", choice("TOTAL PARTIAL WEAK"), "Whether NaN and signed zeros have a place in the order."),
    ("result_accuracy", kinds.RESULT_ACCURACY, "How close to the exact result it must be."),
    ("exponent_bits", INTEGER, "The exponent bits to keep."),
    ("mantissa_bits", INTEGER, "The mantissa bits to keep."),
    ("epsilon", kinds.NUMBER, "Added to the variance, so that nothing is divided by zero."),
    ("feature_index", INTEGER, "The dimension that holds the features."),
    ("fft_type", choice("FFT IFFT RFFT IRFFT"), "Forward or inverse (I), of complex or real (R) data."),
    ("fft_length", INTEGERS, "The lengths of the last dimensions, which are transformed."),
    ("lower", FLAG, "Whether the lower triangle is used, rather than the upper."),
    ("left_side", FLAG, "Whether to solve a x = b, rather than x a = b."),
    ("unit_diagonal", FLAG, "Whether the diagonal is taken to be ones, and not read."),
    ("transpose_a", choice("NO_TRANSPOSE TRANSPOSE ADJOINT", hidden="TRANSPOSE_INVALID"),
     "What to do to the triangular matrix first."),
    ("k", INTEGER, "How many elements to keep."),
    ("largest", FLAG, "Whether to keep the largest elements, rather than the smallest."),
    ("is_stable", FLAG, "Whether equal elements keep their order."),
    ("is_stable:topk", FLAG, "Whether equal elements keep their order; true if left out."),
    ("num_carries", INTEGER, "How many of the last operands are carried from step to step."),
    ("is_reverse", FLAG, "Whether to go from the last element to the first."),
    ("is_associative", FLAG, "Whether the steps may be regrouped, and so run in parallel."),
    ("distribution", choice("rng_uniform rng_normal", any_case=True, hidden="rng_invalid"),
     "The distribution to draw from."),
    ("algorithm:rng", choice("rng_default rng_three_fry rng_philox", any_case=True), "The generator."),
    ("delta", INTEGER, "How far the generator's state moves on."),
    # Products and windows.
    ("lhs_contracting_dims", INTEGERS, "The left operand's dimensions that are summed over."),
    ("rhs_contracting_dims", INTEGERS, "The right operand's dimensions that are summed over."),
    ("lhs_batch_dims", INTEGERS, "The left operand's dimensions that index separate products."),
    ("rhs_batch_dims", INTEGERS, "The right operand's dimensions that index separate products."),
    ("lhs_ragged_dims", INTEGERS, "The left operand's dimension that is cut into groups."),
    ("rhs_group_dims", INTEGERS, "The right operand's dimension that has an entry for each group."),
    ("operand_precision", kinds.PRECISIONS, "For each operand, how much speed to give up for accuracy."),
    ("algorithm", choice(_DOT_ALGORITHMS, any_case=True), "The types to multiply and accumulate in."),
    ("window", kinds.WINDOW, "The sliding window: size, stride, padding and dilation, by dimension."),
    ("dim_labels", kinds.DIM_LABELS,
     "What each dimension is: b batch, f feature, i and o kernel features, digits spatial."),
    ("feature_group_count", INTEGER, "Into how many groups the input features are split."),
    ("batch_group_count", INTEGER, "Into how many groups the batch is split."),
    ("convolution_kind", choice("fprop dgrad wgrad unset"), "Forward pass, or data or weight gradient."),
    ("sparsity_config", kinds.SPARSITY, "The structured sparsity of an operand."),
    ("block_scaling_config", kinds.BLOCK_SCALING, "The operands that scale blocks of the first two."),
    # Gather and scatter.
    ("offset_dims", INTEGERS, "The result dimensions that run within a slice."),
    ("collapsed_slice_dims", INTEGERS, "The operand dimensions sliced to size 1 and dropped."),
    ("start_index_map", INTEGERS, "For each part of an index vector, the operand dimension it indexes."),
    ("slice_sizes", INTEGERS, "The size of a slice in each operand dimension."),
    ("operand_batching_dims", INTEGERS, "The operand's batch dimensions."),
    ("start_indices_batching_dims", INTEGERS, "The indices' batch dimensions."),
    ("index_vector_dim", INTEGER, "The dimension of the indices that holds an index vector."),
    ("indices_are_sorted", FLAG, "A promise that the indices ascend."),
    ("update_window_dims", INTEGERS, "The dimensions of the updates that run within a window."),
    ("inserted_window_dims", INTEGERS, "The operand dimensions, of size 1, that a window leaves out."),
    ("scatter_dims_to_operand_dims", INTEGERS,
     "For each part of an index vector, the operand dimension it indexes."),
    ("input_batching_dims", INTEGERS, "The operand's batch dimensions."),
    ("scatter_indices_batching_dims", INTEGERS, "The indices' batch dimensions."),
    ("unique_indices", FLAG, "A promise that no element is updated twice."),
    # Communication.
    ("parameter_replication", kinds.FLAGS, "For each array, whether it is equal on all replicas."),
    ("channel_id", INTEGER, "Matches this with its counterparts on other devices."),
    ("replica_groups", kinds.REPLICA_GROUPS, "The groups of devices that talk together; `{}` is all."),
    ("use_global_device_ids", FLAG, "Whether the groups number all devices, rather than replicas."),
    ("constrain_layout", FLAG, "Whether the layout is fixed, to agree with another program."),
    ("mode", choice(_GROUP_MODES), "What the numbers in the groups stand for."),
    ("has_dynamic_root", FLAG, "Whether the last operand says which device is the root."),
    ("source_target_pairs", kinds.PAIRS, "Which device sends to which."),
    ("slice_sizes:permute", kinds.INTEGER_LISTS, "The sizes of the slices that are sent in place."),
    ("is_host_transfer", FLAG, "Whether the other end is the host."),
    ("infeed_config", STRING, "Settings of the queue, for the backend."),
    ("outfeed_config", STRING, "Settings of the queue, for the backend."),
    ("outfeed_shape", kinds.SHAPE, "The shape and layout that the host receives."),
    ("cross_program_prefetch_index", kinds.INT32, "Which prefetch, kept between runs, this copy fills."),
    ("domain", kinds.DOMAIN, "The shardings on the two sides of the boundary."),
    # Custom calls.
    ("custom_call_target", STRING, "The name of the function to call."),
    ("custom_call_has_side_effect", FLAG, "Whether it must run even if its result is unused."),
    ("api_version", choice(_API_VERSIONS, any_case=True), "The target's calling convention."),
    ("operand_layout_constraints", kinds.SHAPES, "The layout that the target needs of each operand."),
    ("schedule", choice("SCHEDULE_NONE SCHEDULE_EARLIEST SCHEDULE_LATEST", any_case=True),
     "Asks the scheduler to run it early or late."),
    ("padding_type", choice("PADDING_VALID PADDING_SAME", hidden="PADDING_INVALID"),
     "How a dynamic convolution pads."),
    ("literal", kinds.LITERAL, "A constant for the target."),
)
# fmt: on

# Attributes that older XLA printed and today's refuses, with the opcodes that had them ("" for all).
LEGACY_ATTRIBUTES = {
    "outer_dimension_partitions": "",
    "original_value": "",
    "async_group_id": "async-start async-update async-done",
    "async_thread_name": "async-start async-update async-done",
    "is_cross_program_prefetch": "copy-start",
    "all_reduce_id": "all-reduce",
    "barrier": "all-reduce all-to-all",
    "sparsity": "dot",
    "opaque": "custom-call",
}

# Values that older XLA or a vendor's printed: the part that today's refuses, and that can be left out.
LEGACY_VALUES = {
    "api_version": regex(r"\AAPI_VERSION_UNSPECIFIED\Z"),
    "sharding": regex(r"(?<=\{)[a-z]++[0-9]*+\[[0-9,]*+\] (?=devices=)"),  # The shape of a tile.
}
