"""The keys of the `backend_config`s that XLA's loops, and its GPU and CPU backends, read."""

from collections.abc import Mapping, Sequence

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import camel_case
from hlo_lsp.syntax.values.backend_config import CONFIG_ATTRIBUTE

INTEGER, NUMBER, FLAG, TEXT, CHOICE, SECTION = (
    "an integer",
    "a number",
    "true or false",
    "a string",
    "a name",
    "an object",
)
ANYTHING = "any value"  # Its contents are not checked.


class ConfigKey(NamedTuple):
    name: str
    takes: str
    doc: str
    is_list: bool = False
    choices: Sequence[str] = ()  # For a string, just the usual ones.
    keys: Mapping[str, "ConfigKey"] = {}  # By both spellings: `block_m` and `blockM`.

    def at(self, path: Sequence[str]) -> "ConfigKey | None":
        found: ConfigKey | None = self
        for name in path:
            found = found.keys.get(name) if found else None
        return found

    @property
    def members(self) -> list["ConfigKey"]:
        return [key for name, key in self.keys.items() if name == key.name]

    @property
    def wants(self) -> str:
        return f"a list, each item {self.takes}" if self.is_list else self.takes


def _keys(takes: str, **docs: str) -> list[ConfigKey]:
    return [ConfigKey(name, takes, doc) for name, doc in docs.items()]


def _lists(takes: str, **docs: str) -> list[ConfigKey]:
    return [ConfigKey(name, takes, doc, is_list=True) for name, doc in docs.items()]


def _choice(name: str, doc: str, words: str, prefix: str = "") -> ConfigKey:
    return ConfigKey(name, CHOICE, doc, choices=[prefix + word for word in words.split()])


def _section(name: str, doc: str, *keys: ConfigKey) -> ConfigKey:
    spelt = {spelling: key for key in keys for spelling in (key.name, camel_case(key.name))}
    return ConfigKey(name, SECTION, doc, keys=spelt)


def _list_of(key: ConfigKey) -> ConfigKey:
    return key._replace(is_list=True)


def _dot(name: str, doc: str) -> ConfigKey:
    sides = {"lhs": "left", "rhs": "right"}
    roles = {"contracting": "are summed over", "batch": "number the separate products"}
    docs = {
        f"{side}_{role}_dimensions": f"The {sides[side]} operand's dimensions that {roles[role]}."
        for role in roles
        for side in sides
    }
    return _section(name, doc, *_lists(INTEGER, **docs))


def _newer(*names: str) -> list[ConfigKey]:
    return [ConfigKey(name, ANYTHING, "Only the newest XLAs have it.") for name in names]


def _onednn_layout(name: str, whose: str) -> ConfigKey:
    spatial = _lists(INTEGER, spatial_dims="The spatial dimensions.")
    shape = _lists(INTEGER, shape="The size of each dimension.")
    return _section(
        name,
        f"How {whose} is laid out.",
        *_keys(INTEGER, dims="Its rank."),
        _section(
            "data",
            "For an image.",
            *spatial,
            *_keys(INTEGER, batch_dim="The batch dimension.", feature_dim="The feature dimension."),
        ),
        _section(
            "filter",
            "For a kernel.",
            *spatial,
            *shape,
            *_keys(
                INTEGER,
                input_feature_dim="The dimension of input features.",
                output_feature_dim="The dimension of output features.",
            ),
        ),
        _section(
            "tensor",
            "For a factor of a product.",
            *shape,
            *_lists(INTEGER, dimensions="The order of its dimensions."),
        ),
    )


_DOT = _dot("dot_dimension_numbers", "Which dimensions are multiplied, as in a `dot`.")
_CUDNN_ALGORITHM = _section(
    "algorithm",
    "The cuDNN algorithm, which the autotuner picks.",
    *_keys(INTEGER, algo_id="cuDNN's number for the engine."),
    _choice("math_type", "Whether tensor cores are used.", "DEFAULT_MATH TENSOR_OP_MATH"),
    *_keys(
        ANYTHING, tuning_knobs="The engine's settings, by number.", workspace_size="Bytes of scratch memory."
    ),
    *_keys(FLAG, is_cudnn_frontend="No longer has any effect."),
)
_GEMM = _section(
    "gemm_backend_config",
    "GPU: a cuBLAS product, `epilogue(alpha * lhs @ rhs + beta * c)`.",
    *_keys(
        NUMBER,
        alpha_real="Scales the product. It is 0 if left out.",
        alpha_imag="The imaginary part of alpha.",
        beta="Scales the third operand, which is added. With 0, nothing is.",
    ),
    _DOT,
    _section(
        "precision_config",
        "How exact the product must be.",
        _list_of(_choice("operand_precision", "One for each operand.", "DEFAULT HIGH HIGHEST")),
        _choice(
            "algorithm",
            "The types of the operands and the sum, and the number of passes.",
            """UNSET DOT_ANY_F8_ANY_F8_F32 DOT_ANY_F8_ANY_F8_F32_FAST_ACCUM DOT_F16_F16_F16 DOT_F16_F16_F32
                DOT_BF16_BF16_BF16 DOT_BF16_BF16_F32 DOT_BF16_BF16_F32_X3 DOT_BF16_BF16_F32_X6
                DOT_BF16_BF16_F32_X9 DOT_TF32_TF32_F32 DOT_TF32_TF32_F32_X3
                DOT_F32_F32_F32 DOT_F64_F64_F64""",
            "ALG_",
        ),
    ),
    _choice(
        "epilogue",
        "A bias and an activation in the same kernel. `AUX` also gives the activation's input.",
        "DEFAULT BIAS RELU BIAS_RELU GELU GELU_AUX BIAS_GELU BIAS_GELU_AUX SILU BIAS_SILU",
    ),
    *_keys(
        INTEGER,
        selected_algorithm="The algorithm that the autotuner picked.",
        lhs_stride="Elements from one left matrix of the batch to the next.",
        rhs_stride="Elements from one right matrix of the batch to the next.",
        autotune_workspace_size="Bytes of scratch memory with which the algorithm was picked.",
        scale_mode="How the operands are scaled: not at all, as a whole, or block by block.",
    ),
    *_keys(
        FLAG,
        grad_x="Whether the left operand is a gradient.",
        grad_y="Whether the right operand is a gradient.",
        damax_output="Whether an FP8 product also gives its largest magnitude.",
    ),
)
_TRITON_LAUNCH = [
    *_keys(
        INTEGER,
        num_warps="Warps in each block of threads.",
        num_ctas="Blocks of threads in each cluster.",
        num_stages="How many steps of the loop are in flight at once, to hide loads.",
        waves_per_eu="On AMD, the waves to fit on each execution unit.",
    ),
    *_keys(
        FLAG,
        is_tma_allowed="Whether the Tensor Memory Accelerator may move the tiles.",
        is_warp_specialization_allowed="Whether some warps may only load while others compute.",
    ),
]
_GPU_FUSION = _section(
    "fusion_backend_config",
    "GPU: which emitter compiles a `kCustom` fusion, and how.",
    ConfigKey(
        "kind",
        TEXT,
        "The emitter.",
        choices=(
            "__triton",
            "__triton_gemm",
            "__triton_nested_gemm_fusion",
            "__triton_collective",
            "__cudnn$fusion",
            "__custom_fusion",
        ),
    ),
    _section(
        "block_level_fusion_config",
        "How Triton tiles and launches the fusion.",
        *_newer("group_size", "mfma_size", "sequential_tile_sizes"),
        _list_of(
            _section(
                "output_tiles",
                "For each root, the tile that one block of threads computes.",
                *_lists(INTEGER, sizes="The tile's size in each dimension."),
            )
        ),
        *_TRITON_LAUNCH,
        *_keys(INTEGER, num_tiles_per_pid="Tiles that each Triton program computes."),
    ),
    _section(
        "triton_gemm_config",
        "How Triton tiles and launches a matrix product.",
        *_keys(
            INTEGER,
            block_m="Rows of the result in a tile.",
            block_n="Columns of the result in a tile.",
            block_k="Elements of the contracting dimension in each step.",
            split_k="Parts into which the contracting dimension is split. Deprecated.",
        ),
        *_TRITON_LAUNCH,
    ),
    _section(
        "custom_fusion_config",
        "A hand-written kernel.",
        *_keys(TEXT, name="Its registered name."),
        *_keys(INTEGER, kernel_index="Which of the kernels of that name."),
    ),
    _section(
        "cudnn_fusion_config",
        "A fusion that cuDNN compiles.",
        *_keys(INTEGER, plan_id="The execution plan that the autotuner picked."),
    ),
)
_RAW = _keys(TEXT, opaque="Bytes for the target.", attributes="MLIR attributes for an FFI target.")
_GPU = [
    _GPU_FUSION,
    _GEMM,
    _section(
        "collective_backend_config",
        "GPU: how a collective runs.",
        *_newer("communication_domain"),
        *_keys(
            FLAG,
            is_sync="Whether it runs on the compute stream, so that nothing overlaps it.",
            is_pipelined="Whether it was moved to another iteration of its loop.",
            is_spmd_generated="Whether the SPMD partitioner made it.",
        ),
        _choice("backend", "The library that runs it.", "DEFAULT"),
        _choice(
            "collectives_mode",
            "Which kind of memory the devices exchange through.",
            "MODE_INVALID PRIVATE_MEMORY SYMMETRIC_MEMORY PEER_MEMORY",
            "COLLECTIVES_",
        ),
        _choice(
            "kernel_strategy",
            "The library's kernel, or one that Triton makes.",
            "DEFAULT TRITON_ONE_SHOT TRITON_TWO_SHOT",
            "KERNEL_STRATEGY_",
        ),
    ),
    _section(
        "cudnn_conv_backend_config",
        "GPU: a cuDNN convolution, `activation(scale * conv + side input + bias)`.",
        _CUDNN_ALGORITHM,
        *_keys(
            NUMBER,
            conv_result_scale="Scales the convolution.",
            side_input_scale="Scales the side input.",
            leakyrelu_alpha="The slope of `kLeakyRelu` below zero.",
        ),
        _choice(
            "activation_mode",
            "The activation.",
            "None Sigmoid Relu Relu6 ReluX Tanh BandPass Elu LeakyRelu GeluExact",
            "k",
        ),
        *_keys(
            FLAG, reordered_int8_nchw_vect="Whether the int8x32 kernel and bias are in cuDNN's order already."
        ),
        *_keys(TEXT, serialized_graph="The operations that are fused after the convolution."),
    ),
    _section(
        "cudnn_fmha_backend_config",
        "GPU: cuDNN's fused attention.",
        _CUDNN_ALGORITHM,
        *_keys(
            NUMBER,
            fmha_scale="Scales the scores before the softmax.",
            dropout_rate="The share that is dropped.",
        ),
        _choice("mask_type", "Which scores are masked.", "NO_MASK PADDING CAUSAL PADDING_CAUSAL ALIBI"),
        _dot("bmm1_dot_dimension_numbers", "The product of queries and keys."),
        _dot("bmm2_dot_dimension_numbers", "The product of weights and values."),
        *(
            _dot(
                f"bmm{product}_grad_gemm{part}_dot_dimension_numbers",
                f"Gradient {part} of product {product}.",
            )
            for product in (1, 2)
            for part in (1, 2)
        ),
        *_keys(ANYTHING, intermediate_tensor_shape="The shape of the scores."),
        *_keys(
            INTEGER,
            seed="For the dropout.",
            sliding_window_length="How far back a query sees; 0 for no limit.",
            max_seg_per_batch="The most sequences that are packed into one row of the batch.",
        ),
        *_keys(
            FLAG,
            is_flash_attention="Whether it is flash attention.",
            is_causal_mask="Whether the mask is causal.",
            force_deterministic="Whether each run must give the same bits.",
            is_paged_attention="Whether keys and values are found through page tables.",
        ),
    ),
    _section(
        "cudnn_norm_backend_config",
        "GPU: cuDNN's layer norm.",
        _CUDNN_ALGORITHM,
        *_keys(NUMBER, epsilon="Added to the variance."),
        _choice(
            "kind",
            "Inference, the forward pass of training, or its gradient.",
            "FWD_INFER FWD_TRAIN BWD",
            "LAYER_",
        ),
    ),
    _section(
        "grouped_gemm_backend_config",
        "GPU: a library's ragged dot.",
        _GEMM,
        _section(
            "ragged_dot_dimension_numbers",
            "As in a `ragged-dot`.",
            _DOT,
            *_lists(
                INTEGER,
                lhs_ragged_dimensions="The left dimension that is cut into groups.",
                rhs_group_dimensions="The right dimension that numbers the groups.",
            ),
        ),
    ),
    _section(
        "native_emitter_backend_config",
        "GPU: XLA's own emitter compiles the fusion.",
        _choice(
            "type",
            "Which emitter.",
            """INVALID LOOP IN_PLACE_DYNAMIC_UPDATE_SLICE CONCATENATE REDUCTION_ROW
            REDUCTION_MULTIROW REDUCTION_COLUMN REDUCTION_MULTICOLUMN SCATTER_SORTED_INDICES
            SCATTER_DISTRIBUTED_UPDATES TRANSPOSE PACKED_TRANSPOSE""",
            "NATIVE_EMITTER_TYPE_",
        ),
        *_keys(INTEGER, unroll_factor="Elements that each thread computes."),
    ),
    _section(
        "dynamic_slice_config",
        "GPU: a slice whose offset is `byte_offset + byte_stride * iteration`.",
        *_newer("linear"),
        *_keys(
            INTEGER,
            loop_index="Which of the loops around it counts.",
            byte_offset="The offset in the first iteration.",
            byte_stride="What each iteration adds.",
        ),
    ),
    _section(
        "block_scaled_dot_backend_config",
        "GPU: a product of block-scaled operands.",
        *_keys(INTEGER, block_size="Elements that share a scale."),
    ),
    _section(
        "bitcast_backend_config",
        "GPU: the layouts that a bitcast had when it was made.",
        *_keys(ANYTHING, source_layout="Its operand's.", result_layout="Its result's."),
    ),
    _section(
        "collective_metadata_backend_config",
        "GPU: what a collective kernel is told about its peers.",
        *_keys(ANYTHING, collective_devices="The groups of devices."),
    ),
    _section("custom_call_backend_config", "GPU: a custom call's own config.", *_RAW),
    *_keys(INTEGER, operation_queue_id="GPU: the stream that runs it. The main one is 0."),
    *_lists(
        INTEGER, wait_on_operation_queues="GPU: the streams that it waits for. Newer XLAs have dropped it."
    ),
    *_keys(FLAG, force_earliest_schedule="GPU: whether it is scheduled as early as it can be."),
    _choice(
        "device_type", "GPU: whether the device or the host runs it.", "INVALID DEVICE HOST", "DEVICE_TYPE_"
    ),
    _list_of(
        _section(
            "reification_cost",
            "GPU: what XLA's cost models estimate.",
            *_keys(TEXT, name="The model."),
            *_keys(
                NUMBER,
                end_to_end_cycles="Cycles in all.",
                exec_time_us="Microseconds in all.",
                compute_time_us="Microseconds of arithmetic.",
                memory_access_time_us="Microseconds of memory traffic.",
            ),
        )
    ),
]

_ONEDNN_FUSIONS = _section(
    "fusions",
    "What oneDNN does to the result in the same call.",
    _list_of(
        _choice(
            "ops",
            "The steps, in order.",
            """UNDEFINED BIAS RELU TANH GELU_ERF GELU_TANH BINARY_ADD LINEAR
        ELU RELU6 SIGMOID SUM SWISH""",
        )
    ),
    *_lists(NUMBER, alpha="The factors of the steps that take one."),
)
_ONEDNN_OPTIONS = _section(
    "optimization_config",
    "What is prepared for oneDNN.",
    *_keys(
        FLAG,
        weights_prepacked="Whether the weights are in oneDNN's layout already.",
        user_scratchpad="Whether XLA provides the scratch memory.",
        bias_broadcast="Whether the bias is broadcast.",
    ),
)
_THREADS = _keys(FLAG, use_threadpool="Whether it runs on several threads.")
_CPU = [
    *_lists(
        INTEGER,
        outer_dimension_partitions="CPU: the parallel tasks into which each outer dimension is split.",
    ),
    _section(
        "fusion_config",
        "CPU: which library runs a `kCustom` fusion.",
        ConfigKey("kind", TEXT, "The library.", choices=("__ynn_fusion", "__xnn_fusion", "__onednn_fusion")),
        _section("xnn_fusion_options", "For XNNPACK.", *_THREADS),
        _section("ynn_fusion_options", "For YNNPACK.", *_THREADS),
    ),
    _section(
        "llvm_kernel_options",
        "CPU: how LLVM compiles this kernel.",
        *_keys(
            FLAG,
            slp_vectorizer_disabled="Turns off the vectorizer of straight-line code.",
            disable_loop_unrolling="Turns off unrolling.",
            optimize_for_size="Prefers small code to fast code.",
            disable_platform_dependent_math="Avoids arithmetic whose results differ between processors.",
        ),
    ),
    _section(
        "onednn_matmul_config",
        "CPU: a oneDNN matrix product.",
        _ONEDNN_FUSIONS,
        _ONEDNN_OPTIONS,
        *_keys(FLAG, transpose_a="Transposes the left operand.", transpose_b="Transposes the right operand."),
        _onednn_layout("lhs", "the left operand"),
        _onednn_layout("rhs", "the right operand"),
        _onednn_layout("result", "the result"),
    ),
    _section(
        "onednn_conv_config",
        "CPU: a oneDNN convolution.",
        _ONEDNN_FUSIONS,
        _ONEDNN_OPTIONS,
        *_keys(INTEGER, dims="The input's rank.", feature_groups="As `feature_group_count`."),
        *(_onednn_layout(name, f"the {name}") for name in ("input", "kernel", "output")),
        _section(
            "window",
            "The window, with a number for each spatial dimension.",
            *_lists(
                INTEGER,
                size="Its size.",
                pad_left="The padding before.",
                pad_right="The padding after.",
                strides="Its strides.",
                window_dilations="Its dilations.",
            ),
        ),
    ),
    _section(
        "onednn_layer_norm_config",
        "CPU: a oneDNN layer norm.",
        _ONEDNN_FUSIONS,
        _choice("rescale", "What follows the normalization.", "UNDEFINED SCALE SHIFT SCALE_AND_SHIFT"),
        *_keys(INTEGER, epsilon_typecast="The bits of the f32 that is added to the variance."),
    ),
    _section(
        "onednn_softmax_config",
        "CPU: a oneDNN softmax.",
        *_keys(INTEGER, softmax_axis="The dimension that sums to 1."),
    ),
    # A TPU has a section of this name too, with other keys.
    *_keys(ANYTHING, custom_call_config="CPU and TPU: a custom call's own config."),
]

_COUNTER = _keys(INTEGER, init="Its value in the first iteration.", step="What each iteration adds to it.")
_PLACE = _keys(INTEGER, tuple_index="Its index in the loop's tuple.")
_LOOP = _section(
    CONFIG_ATTRIBUTE,
    "",
    _section("known_trip_count", "How often the loop runs.", *_keys(INTEGER, n="The number of iterations.")),
    _section("known_induction_variable", "The loop's counter.", *_PLACE),
    _section("known_init_step", "How the loop's counter moves.", *_COUNTER),
    _list_of(
        _section("dynamic_variables", "Further counters, from which slices take offsets.", *_PLACE, *_COUNTER)
    ),
    *_lists(INTEGER, dynamic_variable_tuple_indices="What older XLAs wrote for `dynamic_variables`."),
    *_GPU,
)
_OTHER = _section(
    CONFIG_ATTRIBUTE,
    "",
    *_GPU,
    *_CPU,
    *_lists(INTEGER, sizes="GPU: for a dot in a Triton fusion, the tile of its contracting dimension."),
)


def config_keys(opcode: str) -> ConfigKey:
    """The whole config, as a section. Other backends have keys of their own at its top."""
    return _LOOP if opcode == "while" else _OTHER
