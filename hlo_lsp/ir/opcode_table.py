"""The one table of opcodes: a row for each, under its family. `opcodes.py` answers questions about it."""

from hlo_lsp.ir.attribute_table import COMMON_ATTRIBUTES, OPCODE_ATTRIBUTES
from hlo_lsp.ir.element_types import BITS, FLOAT, HAS_SIGN, INEXACT, INTEGER, NUMBER, Types
from hlo_lsp.ir.opcode_traits import Family, Opcode
from hlo_lsp.ir.opcode_traits import Trait as T


def _op(
    name: str, operands: int | str, keys: str, doc: str, traits: T = T.NONE, reuses: int | None = None
) -> Opcode:
    """`operands` are their names, where `...` stands for any number, or just how many there are.

    `keys` are those of OPCODE_ATTRIBUTES. A `!` after one makes it required, and a `?` usual.
    """
    names = tuple((("", "operand", "lhs rhs")[operands] if isinstance(operands, int) else operands).split())
    arity = None if any(each.endswith("...") for each in names) else len(names)
    own = [(OPCODE_ATTRIBUTES[key.rstrip("!?")], key[-1]) for key in keys.split()]
    attributes = {each.name: each._replace(required=mark == "!") for each, mark in own} | COMMON_ATTRIBUTES
    required, usual = (tuple(each.name for each, mark in own if mark == wanted) for wanted in "!?")
    return Opcode(name, names, arity, attributes, required, usual, doc, traits, reuses)


def _each(name: str, operands: int | str, types: Types | None, doc: str, traits: T = T.NONE) -> Opcode:
    """An elementwise opcode whose operands and result have one shape. It needs no shape rule of its own."""
    return _op(name, operands, "", doc, traits)._replace(types=types)


def _approximate(name: str, doc: str, types: Types = INEXACT) -> Opcode:
    return _op(name, 1, "result_accuracy", doc, T.TRANSCENDENTAL)._replace(types=types)


def _family(family: Family, shared: T, rows: list[Opcode]) -> list[Opcode]:
    """Every row has the `shared` traits besides its own."""
    return [row._replace(family=family, traits=row.traits | shared) for row in rows]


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
_PLAIN_DOT = f"""lhs_batch_dims lhs_contracting_dims? rhs_batch_dims rhs_contracting_dims?
    operand_precision algorithm {_PACKING}"""
_NORM = "epsilon! feature_index!"
_WINDOWED = "feature_group_count batch_group_count operand_precision"
_CONVOLUTION = f"dim_labels! window? {_WINDOWED} algorithm convolution_kind {_PACKING}"
_GATHER = """offset_dims! collapsed_slice_dims! start_index_map! index_vector_dim! slice_sizes!
    operand_batching_dims start_indices_batching_dims indices_are_sorted"""
_SCATTER = """update_window_dims! inserted_window_dims! scatter_dims_to_operand_dims! index_vector_dim!
    to_apply:reducer! input_batching_dims scatter_indices_batching_dims indices_are_sorted unique_indices"""
_CUSTOM_CALL = f"""custom_call_target! api_version custom_call_has_side_effect operand_layout_constraints
    {_ALIASING} to_apply called_computations schedule literal dim_labels padding_type window {_WINDOWED}"""

# fmt: off
TABLE = (
    *_family(Family.ELEMENTWISE, T.SAME_PRECISION, [
        _each("abs", 1, HAS_SIGN, "The absolute value of each element; of a complex one, its magnitude."),
        _each("negate", 1, NUMBER, "Each element with its sign flipped."),
        _each("sign", 1, HAS_SIGN, "-1, 0 or 1 by the sign of each element; NaN stays NaN."),
        _each("ceil", 1, FLOAT, "Rounds each element up to a whole number."),
        _each("floor", 1, FLOAT, "Rounds each element down to a whole number."),
        _each("round-nearest-afz", 1, FLOAT,
              "Rounds each element to a whole number; halves go away from zero."),
        _each("round-nearest-even", 1, FLOAT,
              "Rounds each element to a whole number; halves go to the even one."),
        _each("is-finite", 1, FLOAT, "Whether each element is neither infinite nor NaN."),
        _each("real", 1, INEXACT, "The real part of each element."),
        _each("imag", 1, INEXACT, "The imaginary part of each element."),
        _each("not", 1, BITS, "Flips each pred, or every bit of each integer."),
        _each("popcnt", 1, INTEGER, "How many bits are set in each integer."),
        _each("count-leading-zeros", 1, INTEGER, "How many zero bits lead each integer."),
        _op("copy", 1, "", "The same value in a buffer of its own, perhaps with another layout.",
            T.REARRANGES | T.COPIES | T.READS_TOP_LEVEL),
        _op("convert", 1, "", "Each element as a value of another type.", T.NEEDS_SHAPE),
        _op("bitcast-convert", 1, "", "The bits of each element, read as another type.", T.NEEDS_SHAPE),
        _op("reduce-precision", 1, "exponent_bits! mantissa_bits!",
            "Rounds each element to fewer bits, keeping its type.", T.NEEDS_SHAPE),
        _approximate("exponential", "e to the power of each element."),
        _approximate("exponential-minus-one", "exp(x) - 1, accurate near zero."),
        _approximate("exp2", "2 to the power of each element."),
        _approximate("log2", "The base-2 logarithm of each element."),
        _approximate("log", "The natural logarithm of each element."),
        _approximate("log-plus-one", "log(1 + x), accurate near zero."),
        _approximate("logistic", "The sigmoid, 1 / (1 + exp(-x))."),
        _approximate("erf", "The error function of each element.", FLOAT),
        _approximate("sqrt", "The square root of each element."),
        _approximate("rsqrt", "One over the square root of each element."),
        _approximate("cbrt", "The cube root of each element.", FLOAT),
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
        _each("add", 2, None, "The sum of each pair of elements."),
        _each("subtract", 2, NUMBER, "Each element of the first operand minus that of the second."),
        _each("multiply", 2, None, "The product of each pair of elements."),
        _each("mulhi", 2, None, "The upper half of the double-width product of each pair of integers."),
        _each("divide", "dividend divisor", NUMBER,
              "Each element of the first operand over that of the second; integers truncate."),
        _each("remainder", "dividend divisor", NUMBER,
              "What is left of each division, with the sign of the dividend."),
        _each("power", "base exponent", NUMBER,
              "Each element of the first operand to the power of that of the second.", T.TRANSCENDENTAL),
        _each("maximum", 2, None, "The larger of each pair of elements; NaN wins."),
        _each("minimum", 2, None, "The smaller of each pair of elements; NaN wins."),
        _each("atan2", "y x", INEXACT, "The angle of each point, given as y and then x.", T.TRANSCENDENTAL),
        _op("complex", "real imag", "", "Complex numbers from real and imaginary parts."),
        _each("and", 2, BITS, "Logical and of preds, or bitwise and of integers."),
        _each("or", 2, BITS, "Logical or of preds, or bitwise or of integers."),
        _each("xor", 2, BITS, "Exclusive or of preds, or of the bits of integers."),
        _each("shift-left", "operand amount", NUMBER,
              "Shifts each integer left by the second operand's element."),
        _each("shift-right-arithmetic", "operand amount", NUMBER,
              "Shifts each integer right, filling with its sign bit."),
        _each("shift-right-logical", "operand amount", NUMBER,
              "Shifts each integer right, filling with zeros."),
        _op("stochastic-convert", "operand random_bits", "",
            "Converts each element, rounding up or down by the given random bits.", T.NEEDS_SHAPE),
        _op("compare", 2, "direction! type order", "Compares each pair of elements, giving preds."),
        _op("fma", "a b c", "", "a * b + c for each three elements, rounded only once."),
        _op("select", "pred on_true on_false", "",
            "Each element from the second operand where the first is true, else from the third."),
        _op("clamp", "min operand max", "",
            "Holds each element of the second operand between the first and the third."),
    ]),
    *_family(Family.ELEMENTWISE, T.LEGACY, [
        _op(name, 2, "", f"Today, a compare with direction={direction}.")
        for name, direction in OLD_COMPARISONS.items()
    ]),
    *_family(Family.SOURCE, T.NONE, [
        _op("parameter", 0, "parameter_replication", "The computation's argument that has this number.",
            T.PRUNABLE | T.NEEDS_SHAPE | T.GIVEN | T.NAMES_A_VALUE),
        _op("constant", 0, "", "A value that is written out in the text.", T.NEEDS_SHAPE | T.GIVEN),
        _op("iota", 0, "iota_dimension!", "An array that counts 0, 1, 2, ... along one dimension.",
            T.NEEDS_SHAPE | T.FILLS),
        _op("replica-id", 0, "", "The number of the replica that runs this.", T.NAMES_DEVICE),
        _op("partition-id", 0, "", "The number of the partition that runs this.", T.NAMES_DEVICE),
    ]),
    *_family(Family.RANDOM, T.NEEDS_SHAPE, [
        _op("rng", "low_or_mean high_or_deviation", "distribution!",
            "Random numbers, from state that the runtime holds.", T.SIDE_EFFECT),
        _op("rng-bit-generator", "state", "algorithm:rng!", "From a state, the next state and random bits.",
            T.EXACT_PRECISION),
        _op("rng-get-and-update-state", 0, "delta!", "Reads the global random state and moves it on.",
            T.SIDE_EFFECT),
    ]),
    *_family(Family.MOVEMENT, T.NONE, [
        _op("broadcast", 1, "dimensions:broadcast?", "Repeats the operand along new dimensions.",
            T.FILLS | T.MAPS_DIMENSIONS | T.ONLY_INDEXES),
        _op("reshape", 1, "inferred_dimension", "The same elements, in row-major order, in a new shape.",
            T.REARRANGES | T.NEEDS_SHAPE | T.MAPS_DIMENSIONS | T.ONLY_INDEXES),
        _op("dynamic-reshape", "operand sizes...", "", "A reshape whose dynamic sizes are further operands.",
            T.NEEDS_SHAPE),
        _op("bitcast", 1, "", "The operand's own buffer, seen as another shape; it costs nothing.",
            T.REARRANGES | T.NEEDS_SHAPE | T.ONLY_INDEXES),
        _op("transpose", 1, "dimensions:transpose!", "Reorders the dimensions.",
            T.READS_ACROSS | T.REARRANGES | T.MAPS_DIMENSIONS),
        _op("reverse", 1, "dimensions:reverse!", "Reverses the elements along some dimensions.",
            T.READS_ACROSS),
        _op("shuffle", 1, "dimensions:shuffle! mode:shuffle! shifts!",
            "Moves the elements round along some dimensions, keeping the shape.", T.READS_ACROSS),
        _op("concatenate", "operands...", "dimensions:join!", "Joins arrays along one dimension.",
            T.READS_ACROSS | T.SAME_PRECISION | T.KEEPS_DIMENSIONS),
        _op("pad", "operand padding_value", "padding!",
            "Puts a value around and between the elements; negative edges trim.",
            T.READS_ACROSS | T.SAME_PRECISION | T.KEEPS_DIMENSIONS),
        _op("slice", 1, "slice!", "A box of the operand, at fixed bounds.",
            T.NEEDS_SHAPE | T.READS_PART | T.SLICES | T.KEEPS_DIMENSIONS),
        _op("dynamic-slice", "operand start_indices...", "dynamic_slice_sizes!",
            "A box of fixed size, starting at indices that are operands.",
            T.NEEDS_SHAPE | T.READS_PART | T.SLICES | T.KEEPS_DIMENSIONS),
        _op("dynamic-update-slice", "operand update start_indices...", "",
            "The first operand with the second written into it at the given indices, in place.",
            T.MAY_BE_IN_PLACE | T.TAKES_BUFFERS | T.NEEDS_SHAPE | T.EXACT_PRECISION | T.SAME_PRECISION
            | T.KEEPS_DIMENSIONS, reuses=0),
        _op("gather", "operand start_indices", _GATHER,
            "Collects slices of the first operand, at the indices in the second.",
            T.READS_ACROSS | T.READS_PART),
        _op("scatter", "operands... scatter_indices updates...", _SCATTER,
            "Combines updates into arrays at the given indices, in place.",
            T.MAY_BE_IN_PLACE | T.KEEPS_DIMENSIONS, reuses=0),
        _op("get-dimension-size", 1, "dimensions:size!", "The size that a dimension has at run time."),
        _op("set-dimension-size", "operand size", "dimensions:size!",
            "Makes a dimension dynamic, with the given size.", T.MAY_BE_IN_PLACE, reuses=0),
        _op("copy-start", 1, "cross_program_prefetch_index", "Begins a copy in the background.",
            T.START | T.NEEDS_SHAPE | T.EXACT_PRECISION | T.COPIES),
        _op("copy-done", "start", "", "Waits for a copy-start, and gives the copy.",
            T.DONE | T.NEEDS_SHAPE | T.EXACT_PRECISION),
    ]),
    *_family(Family.STRUCTURE, T.NONE, [
        _op("tuple", "elements...", "", "Groups its operands, without copying them.",
            T.PRUNABLE | T.TAKES_BUFFERS | T.EXACT_PRECISION),
        _op("get-tuple-element", "tuple", "index!", "One element of a tuple, without copying it.",
            T.PRUNABLE | T.EXACT_PRECISION | T.NAMES_A_VALUE | T.READS_TOP_LEVEL),
        _op("tuple-select", "pred on_true on_false", "",
            "One of two tuples, by a pred. Today, use a conditional.", T.LEGACY | T.EXACT_PRECISION),
        _op("after-all", "tokens...", "",
            "A token that is ready once all the given tokens are.", T.IGNORES_SHAPE),
        _op("add-dependency", "operand token", "", "The first operand, but only once the second is ready.",
            T.IGNORES_SHAPE),
        _op("opt-barrier", 1, "", "Its operand; no optimisation moves work across it.",
            T.PRUNABLE | T.NEEDS_SHAPE | T.EXACT_PRECISION),
        # JAX's XLA has dropped this one, but TensorFlow's still reads it.
        _op("domain", 1, "domain!", "Its operand; marks where one sharding ends and another begins.",
            T.READS_ASYNC_STATE),
    ]),
    *_family(Family.CALL, T.PASSES_OPERANDS | T.PRUNABLE | T.EXACT_PRECISION, [
        _op("call", "operands...", "to_apply! is_composite", "Runs a computation on the operands.",
            T.CONTROL_FLOW | T.CALLS_ONCE | T.READS_ASYNC_STATE | T.INLINABLE | T.HAS_BODY),
        _op("fusion", "operands...", f"kind! calls! {_ALIASING}",
            "Runs a computation as one kernel, whose inner values need no buffers.",
            T.CALLS_ONCE | T.MAY_BE_IN_PLACE | T.NEEDS_SHAPE | T.OWNS_CALLEE | T.INLINABLE),
        _op("while", "init", "condition! body!", "Applies the body to a state while the condition holds.",
            T.CONTROL_FLOW | T.BRANCHES | T.TAKES_BUFFERS | T.HAS_BODY),
        _op("conditional", "selector branch_operands...",
            "true_computation false_computation branch_computations?",
            "Runs one branch, picked by a pred or an index, on that branch's operand.",
            T.CONTROL_FLOW | T.BRANCHES | T.CALLS_ONCE | T.READS_ASYNC_STATE),
    ]),
    *_family(Family.CUSTOM, T.NONE, [
        _op("custom-call", "operands...", _CUSTOM_CALL,
            "Calls a function outside XLA, or marks a place for a pass.",
            T.MAY_BE_IN_PLACE | T.TAKES_BUFFERS | T.NEEDS_SHAPE | T.EXACT_PRECISION),
    ]),
    *_family(Family.ASYNC, T.MAY_BE_IN_PLACE | T.NEEDS_SHAPE | T.EXACT_PRECISION, [
        _op("async-start", "operands...", f"calls! async_execution_thread {_ALIASING}",
            "Begins a computation in the background; gives (operands, result, context).",
            T.START | T.PASSES_OPERANDS | T.CONTROL_FLOW | T.TAKES_BUFFERS | T.OWNS_CALLEE),
        _op("async-update", "start more_operands...", f"calls async_execution_thread {_ALIASING}",
            "A step between an async-start and its async-done.", T.START | T.DONE | T.TAKES_BUFFERS),
        _op("async-done", "start", "calls async_execution_thread",
            "Waits for an async-start, giving its result.", T.DONE),
    ]),
    *_family(Family.REDUCTION, T.NONE, [
        _op("map", "operands...", "to_apply! dimensions:map", "Applies a scalar computation at each index.",
            T.APPLIES_TO_ELEMENTS),
        _op("reduce", "operands... init_values...", "dimensions:reduce! to_apply:reducer!",
            "Folds dimensions away; the arrays come first, and then their initial values.",
            T.APPLIES_TO_ELEMENTS | T.HAS_INITIAL_VALUES),
        _op("reduce-window", "operands... init_values...", "window? to_apply:reducer!",
            "Reduces each position of a sliding window.", T.APPLIES_TO_ELEMENTS | T.HAS_INITIAL_VALUES),
        _op("select-and-scatter", "operand source init_value", "window? select! scatter!",
            "Sends each source value to the element picked in its window: the gradient of pooling.",
            T.SAME_PRECISION),
        _op("scan", "inputs... init_carries...",
            "dimensions:along! num_carries! to_apply! is_reverse is_associative",
            "Steps along a dimension, carrying values and collecting each step's outputs.",
            T.EXACT_PRECISION),
        _op("sort", "operands...", "dimensions:along! to_apply:sort! is_stable",
            "Sorts arrays together along one dimension."),
        _op("topk", 1, "k! largest is_stable:topk",
            "The k largest along the last dimension, and their indices."),
    ]),
    *_family(Family.PRODUCT, T.NONE, [
        _op("dot", 2, _PLAIN_DOT, "A matrix product, over any contracting and batch dimensions.",
            T.READS_ACROSS),
        _op("dot-general", "lhs rhs masks_and_scales...", f"{_DOT} algorithm {_PACKING}",
            "A dot of sparse or block-scaled operands, whose masks and scales are further operands.",
            T.READS_ACROSS),
        _op("ragged-dot", "lhs rhs group_sizes", f"{_DOT} lhs_ragged_dims rhs_group_dims",
            "A dot in groups, whose sizes the third operand gives."),
        _op("scaled-dot", "lhs rhs lhs_scale rhs_scale", f"{_DOT} algorithm",
            "A dot of two operands, each scaled block by block."),
        _op("convolution", "input kernel masks_and_scales...", _CONVOLUTION,
            "Slides a kernel over the input, summing the products.", T.READS_ACROSS),
    ]),
    *_family(Family.NUMERIC, T.NONE, [
        _op("fft", 1, "fft_type! fft_length!", "A Fourier transform of the last dimensions."),
        _op("cholesky", "a", "lower", "The triangular factor of each positive definite matrix."),
        _op("triangular-solve", "a b", "left_side lower unit_diagonal transpose_a",
            "Solves linear systems whose matrix is triangular.", reuses=1),
        _op("batch-norm-training", "operand scale offset", _NORM,
            "Normalises each feature; also gives its mean and variance.", T.SAME_PRECISION),
        _op("batch-norm-inference", "operand scale offset mean variance", _NORM,
            "Normalises each feature by a given mean and variance.", T.SAME_PRECISION),
        _op("batch-norm-grad", "operand scale mean variance grad_output", _NORM,
            "The gradients of batch normalisation: input, scale and offset.", T.SAME_PRECISION),
    ]),
    *_family(Family.COLLECTIVE, T.NEEDS_SHAPE, [
        _op("all-reduce", "operands...", _ALL_REDUCE,
            "Combines the operand of each device of a group; all get it.",
            T.CHANNEL_EFFECT | T.CHANNEL_ORDER | T.ALL_REDUCES | T.KEEPS_DIMENSIONS),
        _op("all-reduce-start", "operands...", _ALL_REDUCE, "Begins an all-reduce in the background.",
            T.SIDE_EFFECT | T.START | T.MAY_BE_IN_PLACE | T.ALL_REDUCES),
        _op("all-reduce-done", "start", "", "Waits for an all-reduce-start, and gives its result.",
            T.SIDE_EFFECT | T.DONE),
        _op("all-gather", "operands...", _ALL_GATHER,
            "Joins the operand of each device of a group; all get it.", T.CHANNEL_EFFECT | T.RESHARDS),
        _op("all-gather-start", "operands...", _ALL_GATHER, "Begins an all-gather in the background.",
            T.SIDE_EFFECT | T.START),
        _op("all-gather-done", "start", "", "Waits for an all-gather-start, and gives its result.",
            T.SIDE_EFFECT | T.DONE),
        _op("reduce-scatter", "operands...", f"dimensions:split! {_ALL_REDUCE}",
            "An all-reduce of which each device keeps one piece.", T.CHANNEL_EFFECT),
        _op("all-to-all", "operands...", f"dimensions:split {_GROUPS} constrain_layout",
            "Each device sends one piece to every device of its group.", T.CHANNEL_EFFECT | T.RESHARDS),
        _op("ragged-all-to-all", "input output input_offsets send_sizes output_offsets recv_sizes",
            f"dimensions:split {_GROUPS}",
            "An all-to-all whose pieces have offsets and sizes that are operands.", T.MAY_BE_IN_PLACE,
            reuses=1),
        _op("collective-broadcast", "operands...", f"{_GROUPS} has_dynamic_root",
            "Gives every device of a group the operand of the first.", T.SIDE_EFFECT | T.ONE_TO_ONE),
        _op("collective-reduce", "operands...", f"to_apply:reducer! {_GLOBAL} has_dynamic_root",
            "Combines the operand of each device of a group, for one of them.", T.CHANNEL_EFFECT),
        _op("collective-permute", "operands...", _PERMUTE,
            "Sends the operand from each source device to its target.",
            T.CHANNEL_EFFECT | T.MAY_BE_IN_PLACE | T.RESHARDS | T.ONE_TO_ONE),
        _op("collective-permute-start", "operands...", _PERMUTE,
            "Begins a collective-permute in the background.", T.SIDE_EFFECT | T.START | T.MAY_BE_IN_PLACE),
        _op("collective-permute-done", "start", "",
            "Waits for a collective-permute-start, and gives its result.", T.SIDE_EFFECT | T.DONE),
    ]),
    *_family(Family.TRANSFER, T.SIDE_EFFECT | T.NEEDS_SHAPE | T.IGNORES_SHAPE, [
        _op("send", "operand token", _TRANSFER,
            "Begins to send the operand over a channel.",
            T.CHANNEL_ORDER | T.START | T.MESSAGE | T.ONE_TO_ONE),
        _op("send-done", "send", _TRANSFER, "Waits until a send is over.", T.DONE),
        _op("recv", "token", _TRANSFER, "Begins to receive from a channel.",
            T.START | T.MESSAGE | T.ONE_TO_ONE),
        _op("recv-done", "recv", _TRANSFER, "Waits for a recv, and gives the data and a token.",
            T.CHANNEL_ORDER | T.DONE),
        _op("infeed", "token", "infeed_config", "Takes the next value from the host's queue."),
        _op("outfeed", "operand token", "outfeed_shape outfeed_config",
            "Puts a value on the queue to the host."),
    ]),
)
# fmt: on
