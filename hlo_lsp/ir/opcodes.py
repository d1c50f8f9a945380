"""The one table of opcodes."""

from typing import NamedTuple

from hlo_lsp.ir.attribute_table import COMMON_ATTRIBUTES, OPCODE_ATTRIBUTES, Attribute
from hlo_lsp.ir.attributes import flag, partition_count
from hlo_lsp.ir.nodes import UNKNOWN, Instruction

XLA_VERSION = "the XLA of JAX 0.12.1"


class Opcode(NamedTuple):
    name: str
    arity: int | None  # None if it varies.
    attributes: dict[str, Attribute]  # Its own, and then those of every instruction.
    required: tuple[str, ...]
    doc: str
    elementwise: bool
    side_effect: bool  # Always; `has_side_effect` also knows those that depend on attributes.
    legacy: bool  # Today's XLA no longer has it.


def _opcode(name: str, arity: int | None, keys: str, doc: str, traits: str = "") -> Opcode:
    """`keys` are those of OPCODE_ATTRIBUTES; `!` after one makes it required."""
    own = [OPCODE_ATTRIBUTES[key.rstrip("!")]._replace(required=key[-1] == "!") for key in keys.split()]
    attributes = {attribute.name: attribute for attribute in own} | COMMON_ATTRIBUTES
    required = tuple(attribute.name for attribute in own if attribute.required)
    return Opcode(name, arity, attributes, required, doc, _EACH in traits, _EFFECT in traits, _OLD in traits)


def _each(name: str, arity: int, doc: str, keys: str = "") -> Opcode:
    return _opcode(name, arity, keys, doc, _EACH)


def _approximate(name: str, doc: str) -> Opcode:
    return _each(name, 1, doc, "result_accuracy")


_EACH, _EFFECT, _OLD = "elementwise", "side effect", "legacy"
OLD_COMPARISONS = {
    "equal-to": "EQ",
    "not-equal-to": "NE",
    "less-than": "LT",
    "less-than-or-equal-to": "LE",
    "greater-than": "GT",
    "greater-than-or-equal-to": "GE",
}
"""The opcodes that `compare` replaced in 2019, with the direction of each."""

_GROUPS = "replica_groups channel_id"
_GLOBAL = f"{_GROUPS} use_global_device_ids constrain_layout"
_ALL_GATHER = f"dimensions:join! {_GLOBAL}"
_ALL_REDUCE = f"to_apply:reducer! {_GLOBAL} mode"
_PERMUTE = "source_target_pairs! channel_id slice_sizes:permute"
_TRANSFER = "channel_id is_host_transfer"
_ALIASING = "output_to_operand_aliasing"
_DOT = "lhs_batch_dims lhs_contracting_dims rhs_batch_dims rhs_contracting_dims operand_precision"
_PACKING = "sparsity_config block_scaling_config"
_NORM = "epsilon! feature_index!"
_WINDOWED = "window feature_group_count batch_group_count operand_precision"
_CONVOLUTION = f"dim_labels! {_WINDOWED} algorithm convolution_kind {_PACKING}"
_GATHER = """offset_dims! collapsed_slice_dims! start_index_map! index_vector_dim! slice_sizes!
    operand_batching_dims start_indices_batching_dims indices_are_sorted"""
_SCATTER = """update_window_dims! inserted_window_dims! scatter_dims_to_operand_dims! index_vector_dim!
    to_apply:reducer! input_batching_dims scatter_indices_batching_dims indices_are_sorted unique_indices"""
_CUSTOM_CALL = f"""custom_call_target! api_version custom_call_has_side_effect operand_layout_constraints
    {_ALIASING} to_apply called_computations schedule literal dim_labels padding_type {_WINDOWED}"""

# fmt: off
_TABLE = (
    # Element by element.
    _each("abs", 1, "The absolute value of each element; of a complex one, its magnitude."),
    _each("negate", 1, "Each element with its sign flipped."),
    _each("sign", 1, "-1, 0 or 1 by the sign of each element; NaN stays NaN."),
    _each("ceil", 1, "Rounds each element up to a whole number."),
    _each("floor", 1, "Rounds each element down to a whole number."),
    _each("round-nearest-afz", 1, "Rounds each element to a whole number; halves go away from zero."),
    _each("round-nearest-even", 1, "Rounds each element to a whole number; halves go to the even one."),
    _each("is-finite", 1, "Whether each element is neither infinite nor NaN."),
    _each("real", 1, "The real part of each element."),
    _each("imag", 1, "The imaginary part of each element."),
    _each("not", 1, "Flips each pred, or every bit of each integer."),
    _each("popcnt", 1, "How many bits are set in each integer."),
    _each("count-leading-zeros", 1, "How many zero bits lead each integer."),
    _each("copy", 1, "The same value in a buffer of its own, perhaps with another layout."),
    _each("convert", 1, "Each element as a value of another type."),
    _each("bitcast-convert", 1, "The bits of each element, read as another type."),
    _each("reduce-precision", 1, "Rounds each element to fewer bits, keeping its type.",
          "exponent_bits! mantissa_bits!"),
    _approximate("exponential", "e to the power of each element."),
    _approximate("exponential-minus-one", "exp(x) - 1, accurate near zero."),
    _approximate("exp2", "2 to the power of each element."),
    _approximate("log2", "The base-2 logarithm of each element."),
    _approximate("log", "The natural logarithm of each element."),
    _approximate("log-plus-one", "log(1 + x), accurate near zero."),
    _approximate("logistic", "The sigmoid, 1 / (1 + exp(-x))."),
    _approximate("erf", "The error function of each element."),
    _approximate("sqrt", "The square root of each element."),
    _approximate("rsqrt", "One over the square root of each element."),
    _approximate("cbrt", "The cube root of each element."),
    _approximate("sine", "The sine of each element, in radians."),
    _approximate("cosine", "The cosine of each element, in radians."),
    _approximate("tan", "The tangent of each element, in radians."),
    _approximate("asin", "The angle whose sine is each element."),
    _approximate("acos", "The angle whose cosine is each element."),
    _approximate("sinh", "The hyperbolic sine of each element."),
    _approximate("cosh", "The hyperbolic cosine of each element."),
    _approximate("tanh", "The hyperbolic tangent of each element."),
    _approximate("asinh", "The inverse hyperbolic sine of each element."),
    _approximate("acosh", "The inverse hyperbolic cosine of each element."),
    _approximate("atanh", "The inverse hyperbolic tangent of each element."),
    _each("add", 2, "The sum of each pair of elements."),
    _each("subtract", 2, "Each element of the first operand minus that of the second."),
    _each("multiply", 2, "The product of each pair of elements."),
    _each("mulhi", 2, "The upper half of the double-width product of each pair of integers."),
    _each("divide", 2, "Each element of the first operand over that of the second; integers truncate."),
    _each("remainder", 2, "What is left of each division, with the sign of the dividend."),
    _each("power", 2, "Each element of the first operand to the power of that of the second."),
    _each("maximum", 2, "The larger of each pair of elements; NaN wins."),
    _each("minimum", 2, "The smaller of each pair of elements; NaN wins."),
    _each("atan2", 2, "The angle of each point, given as y and then x."),
    _each("complex", 2, "Complex numbers from real and imaginary parts."),
    _each("and", 2, "Logical and of preds, or bitwise and of integers."),
    _each("or", 2, "Logical or of preds, or bitwise or of integers."),
    _each("xor", 2, "Exclusive or of preds, or of the bits of integers."),
    _each("shift-left", 2, "Shifts each integer left by the second operand's element."),
    _each("shift-right-arithmetic", 2, "Shifts each integer right, filling with its sign bit."),
    _each("shift-right-logical", 2, "Shifts each integer right, filling with zeros."),
    _each("stochastic-convert", 2, "Converts each element, rounding up or down by the given random bits."),
    _each("compare", 2, "Compares each pair of elements, giving preds.", "direction! type order"),
    *(_opcode(name, 2, "", f"Today, a compare with direction={direction}.", f"{_EACH}, {_OLD}")
      for name, direction in OLD_COMPARISONS.items()),
    _each("fma", 3, "a * b + c for each three elements, rounded only once."),
    _each("select", 3, "Each element from the second operand where the first is true, else from the third."),
    _each("clamp", 3, "Holds each element of the second operand between the first and the third."),
    # Sources.
    _opcode("parameter", 0, "parameter_replication", "The computation's argument that has this number."),
    _opcode("constant", 0, "", "A value that is written out in the text."),
    _opcode("iota", 0, "iota_dimension!", "An array that counts 0, 1, 2, ... along one dimension."),
    _opcode("replica-id", 0, "", "The number of the replica that runs this."),
    _opcode("partition-id", 0, "", "The number of the partition that runs this."),
    _opcode("rng", None, "distribution!", "Random numbers, from state that the runtime holds.", _EFFECT),
    _opcode("rng-bit-generator", 1, "algorithm:rng!", "From a state, the next state and random bits."),
    _opcode("rng-get-and-update-state", 0, "delta!", "Reads the global random state and moves it on.",
            _EFFECT),
    # Moving data.
    _opcode("broadcast", 1, "dimensions:broadcast", "Repeats the operand along new dimensions."),
    _opcode("reshape", 1, "inferred_dimension", "The same elements, in row-major order, in a new shape."),
    _opcode("dynamic-reshape", None, "", "A reshape whose dynamic sizes are further operands."),
    _opcode("bitcast", 1, "", "The operand's own buffer, seen as another shape; it costs nothing."),
    _opcode("transpose", 1, "dimensions:transpose!", "Reorders the dimensions."),
    _opcode("reverse", 1, "dimensions:reverse!", "Reverses the elements along some dimensions."),
    _opcode("shuffle", 1, "dimensions:shuffle! mode:shuffle! shifts!",
            "Moves the elements round along some dimensions, keeping the shape."),
    _opcode("concatenate", None, "dimensions:join!", "Joins arrays along one dimension."),
    _opcode("pad", 2, "padding!", "Puts a value around and between the elements; negative edges trim."),
    _opcode("slice", 1, "slice!", "A box of the operand, at fixed bounds."),
    _opcode("dynamic-slice", None, "dynamic_slice_sizes!",
            "A box of fixed size, starting at indices that are operands."),
    _opcode("dynamic-update-slice", None, "",
            "The first operand with the second written into it at the given indices, in place."),
    _opcode("gather", 2, _GATHER, "Collects slices of the first operand, at the indices in the second."),
    _opcode("scatter", None, _SCATTER, "Combines updates into arrays at the given indices, in place."),
    _opcode("get-dimension-size", 1, "dimensions:size!", "The size that a dimension has at run time."),
    _opcode("set-dimension-size", 2, "dimensions:size!", "Makes a dimension dynamic, with the given size."),
    _opcode("copy-start", 1, "cross_program_prefetch_index", "Begins a copy in the background."),
    _opcode("copy-done", 1, "", "Waits for a copy-start, and gives the copy."),
    # Tuples and order.
    _opcode("tuple", None, "", "Groups its operands, without copying them."),
    _opcode("get-tuple-element", 1, "index!", "One element of a tuple, without copying it."),
    _opcode("tuple-select", 3, "", "One of two tuples, by a pred. Today, use a conditional.", _OLD),
    _opcode("after-all", None, "", "A token that is ready once all the given tokens are."),
    _opcode("add-dependency", 2, "", "The first operand, but only once the second is ready."),
    _opcode("opt-barrier", 1, "", "Its operand; no optimisation moves work across it."),
    # JAX's XLA has dropped this one, but TensorFlow's still reads it.
    _opcode("domain", 1, "domain!", "Its operand; marks where one sharding ends and another begins."),
    # Calls and control flow.
    _opcode("call", None, "to_apply! is_composite", "Runs a computation on the operands."),
    _opcode("fusion", None, f"kind! calls! {_ALIASING}",
            "Runs a computation as one kernel, whose inner values need no buffers."),
    _opcode("while", 1, "condition! body!", "Applies the body to a state while the condition holds."),
    _opcode("conditional", None, "true_computation false_computation branch_computations",
            "Runs one branch, picked by a pred or an index, on that branch's operand."),
    _opcode("custom-call", None, _CUSTOM_CALL, "Calls a function outside XLA, or marks a place for a pass."),
    _opcode("async-start", None, f"calls! async_execution_thread {_ALIASING}",
            "Begins a computation in the background; gives (operands, result, context)."),
    _opcode("async-update", None, f"calls async_execution_thread {_ALIASING}",
            "A step between an async-start and its async-done."),
    _opcode("async-done", 1, "calls async_execution_thread", "Waits for an async-start, giving its result."),
    # Reductions.
    _opcode("map", None, "to_apply! dimensions:map", "Applies a scalar computation at each index."),
    _opcode("reduce", None, "dimensions:reduce! to_apply:reducer!",
            "Folds dimensions away; the arrays come first, and then their initial values."),
    _opcode("reduce-window", None, "window to_apply:reducer!", "Reduces each position of a sliding window."),
    _opcode("select-and-scatter", 3, "window select! scatter!",
            "Sends each source value to the element picked in its window: the gradient of pooling."),
    _opcode("scan", None, "dimensions:along! num_carries! to_apply! is_reverse is_associative",
            "Steps along a dimension, carrying values and collecting each step's outputs."),
    _opcode("sort", None, "dimensions:along! to_apply:sort! is_stable",
            "Sorts arrays together along one dimension."),
    _opcode("topk", 1, "k! largest is_stable", "The k largest along the last dimension, and their indices."),
    # Linear algebra.
    _opcode("dot", 2, f"{_DOT} algorithm {_PACKING}",
            "A matrix product, over any contracting and batch dimensions."),
    _opcode("dot-general", None, f"{_DOT} algorithm {_PACKING}",
            "A dot of sparse or block-scaled operands, whose masks and scales are further operands."),
    _opcode("ragged-dot", 3, f"{_DOT} lhs_ragged_dims rhs_group_dims",
            "A dot in groups, whose sizes the third operand gives."),
    _opcode("scaled-dot", 4, f"{_DOT} algorithm", "A dot of two operands, each scaled block by block."),
    _opcode("convolution", None, _CONVOLUTION, "Slides a kernel over the input, summing the products."),
    _opcode("fft", 1, "fft_type! fft_length!", "A Fourier transform of the last dimensions."),
    _opcode("cholesky", 1, "lower", "The triangular factor of each positive definite matrix."),
    _opcode("triangular-solve", 2, "left_side lower unit_diagonal transpose_a",
            "Solves linear systems whose matrix is triangular."),
    _opcode("batch-norm-training", 3, _NORM, "Normalises each feature; also gives its mean and variance."),
    _opcode("batch-norm-inference", 5, _NORM, "Normalises each feature by a given mean and variance."),
    _opcode("batch-norm-grad", 5, _NORM, "The gradients of batch normalisation: input, scale and offset."),
    # Communication.
    _opcode("all-reduce", None, _ALL_REDUCE, "Combines the operand of each device of a group; all get it."),
    _opcode("all-reduce-start", None, _ALL_REDUCE, "Begins an all-reduce in the background.", _EFFECT),
    _opcode("all-reduce-done", 1, "", "Waits for an all-reduce-start, and gives its result.", _EFFECT),
    _opcode("all-gather", None, _ALL_GATHER, "Joins the operand of each device of a group; all get it."),
    _opcode("all-gather-start", None, _ALL_GATHER, "Begins an all-gather in the background.", _EFFECT),
    _opcode("all-gather-done", 1, "", "Waits for an all-gather-start, and gives its result.", _EFFECT),
    _opcode("reduce-scatter", None, f"dimensions:split! {_ALL_REDUCE}",
            "An all-reduce of which each device keeps one piece."),
    _opcode("all-to-all", None, f"dimensions:split {_GROUPS} constrain_layout",
            "Each device sends one piece to every device of its group."),
    _opcode("ragged-all-to-all", 6, f"dimensions:split {_GROUPS}",
            "An all-to-all whose pieces have offsets and sizes that are operands."),
    _opcode("collective-broadcast", None, f"{_GROUPS} has_dynamic_root",
            "Gives every device of a group the operand of the first.", _EFFECT),
    _opcode("collective-reduce", None, f"to_apply:reducer! {_GLOBAL} has_dynamic_root",
            "Combines the operand of each device of a group, for one of them."),
    _opcode("collective-permute", None, _PERMUTE, "Sends the operand from each source device to its target."),
    _opcode("collective-permute-start", None, _PERMUTE, "Begins a collective-permute in the background.",
            _EFFECT),
    _opcode("collective-permute-done", 1, "", "Waits for a collective-permute-start, and gives its result.",
            _EFFECT),
    _opcode("send", 2, _TRANSFER, "Begins to send the operand over a channel.", _EFFECT),
    _opcode("send-done", 1, _TRANSFER, "Waits until a send is over.", _EFFECT),
    _opcode("recv", 1, _TRANSFER, "Begins to receive from a channel.", _EFFECT),
    _opcode("recv-done", 1, _TRANSFER, "Waits for a recv, and gives the data and a token.", _EFFECT),
    _opcode("infeed", 1, "infeed_config", "Takes the next value from the host's queue.", _EFFECT),
    _opcode("outfeed", 2, "outfeed_shape outfeed_config", "Puts a value on the queue to the host.", _EFFECT),
)
# fmt: on

OPCODES = {opcode.name: opcode for opcode in _TABLE}
ELEMENTWISE = frozenset(opcode.name for opcode in _TABLE if opcode.elementwise)

_ALWAYS = frozenset({UNKNOWN, *(opcode.name for opcode in _TABLE if opcode.side_effect)})
_BY_CHANNEL = frozenset(
    {"all-gather", "all-reduce", "all-to-all", "reduce-scatter", "collective-permute", "collective-reduce"}
)
MAY_HAVE_SIDE_EFFECT = _ALWAYS | _BY_CHANNEL | {"custom-call"}
"""The only kinds for which `has_side_effect` can be true."""


def has_side_effect(instruction: Instruction) -> bool:
    """Of the instruction itself, whatever its callees do."""
    kind = instruction.kind
    if kind not in MAY_HAVE_SIDE_EFFECT:
        return False
    if kind in _BY_CHANNEL:
        # Unless one program runs on all partitions, another program waits at the channel's other end.
        awaited = (
            "channel_id" in instruction.attributes and partition_count(instruction.computation.module) == 1
        )
        return awaited or flag(instruction, "constrain_layout") or "all_reduce_id" in instruction.attributes
    return kind in _ALWAYS or flag(instruction, "custom_call_has_side_effect")
