"""The kinds of value that attributes take: how each is read, and what one looks like."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar, cast

from hlo_lsp.syntax.values import basics, devices, metadata, names, shapes, sharding
from hlo_lsp.syntax.values.grammar import Malformed

T = TypeVar("T", covariant=True)
_LONG = 2_000


@dataclass(frozen=True, eq=False, slots=True)
class Kind(Generic[T]):
    name: str  # Completes "takes ...".
    example: str  # A well-formed value.
    reader: Callable[[str], T]
    choices: tuple[str, ...] = ()  # The words that it is made of, if they are few.

    def read(self, text: str) -> T | Malformed:
        """Remembered, so the result must not be changed."""
        return cast(T | Malformed, (_read_short if len(text) < _LONG else _read_long)(self, text))


def _read(kind: Kind[Any], text: str) -> object:
    try:
        return kind.reader(text)
    except Malformed as problem:
        return problem.moved(0)  # A copy, which keeps no frames alive.


# Typing in a long value makes a new one for each key pressed, so few of those are kept.
_read_short = lru_cache(maxsize=4096)(_read)
_read_long = lru_cache(maxsize=64)(_read)


def choice(words: str, any_case: bool = False, hidden: str = "") -> Kind[str]:
    """One of `words`. XLA also reads the `hidden` ones, which are no use to offer."""
    choices = tuple(words.split())
    reader = partial(basics.read_choice, choices=(*choices, *hidden.split()), any_case=any_case)
    return Kind("one of " + ", ".join(choices), choices[0], reader, choices)


_TRUTHS = ("true", "false")
_PRECISIONS = ("default", "high", "highest")

INTEGER = Kind("an integer", "0", basics.read_integer)
INT32 = Kind("an integer", "0", basics.read_int32)
NUMBER = Kind("a number", "0.001", basics.read_number)
FLAG = Kind("true or false", "true", basics.read_flag, _TRUTHS)
FLAGS = Kind("a list of true and false", "{true,false}", basics.read_flags, _TRUTHS)
FLAG_OR_FLAGS = Kind("true, false or a list of them", "{true}", basics.read_flag_or_flags, _TRUTHS)
STRING = Kind("a quoted string", '"name"', basics.read_string)
INTEGERS = Kind("a list of integers", "{0,1}", basics.read_integers)
ONE_DIMENSION = Kind("one dimension in braces", "{0}", basics.read_one_dimension)
INTEGER_LISTS = Kind("a list of lists of integers", "{{0,1},{2,3}}", basics.read_integer_lists)
PAIRS = Kind("a list of pairs", "{{0,1},{1,0}}", basics.read_pairs)
SLICES = Kind("a [start:limit:stride] for each dimension", "{[0:4], [0:8:2]}", basics.read_slices)
PADDING = Kind("a low_high_interior for each dimension", "0_1x2_2_1", basics.read_padding)
WINDOW = Kind("a window", "{size=3x3 stride=2x2 pad=1_1x1_1}", basics.read_window)
DIM_LABELS = Kind("labels for input_kernel->output", "b01f_01io->b01f", basics.read_dim_labels)
PRECISIONS = Kind(
    "a precision for each operand",
    "{highest,highest}",
    partial(basics.read_choices, choices=_PRECISIONS),
    _PRECISIONS,
)
RESULT_ACCURACY = Kind("a mode or a tolerance", "{mode=highest}", basics.read_result_accuracy)
SPARSITY = Kind(
    "the sparsity of lhs or rhs",
    "{rhs={sparsity=2x4 dimension=0 stride=1 idx=2}}",
    partial(basics.read_operand_configs, rule="sparsity"),
)
BLOCK_SCALING = Kind(
    "the scaling of lhs or rhs",
    "{lhs={scale_idx=2 strides=1x32 steps=1x1}}",
    partial(basics.read_operand_configs, rule="block_scaling"),
)
OPERAND_ALIASES = Kind("{output}: (operand, {index}) pairs", "{{0}: (1, {})}", basics.read_operand_aliases)
PARAMETER_ALIASES = Kind(
    "{output}: (parameter, {index}) pairs", "{ {0}: (1, {}, may-alias) }", basics.read_parameter_aliases
)
DONORS = Kind("(parameter, {index}) pairs", "{ (0, {}) }", basics.read_donors)

REPLICA_GROUPS = Kind("groups of devices", "{{0,1},{2,3}}", devices.read_replica_groups)
SHARDING = Kind(
    "a sharding",
    "{devices=[2,1]<=[2]}",
    sharding.read_sharding,
    ("replicated", "manual", "maximal", "unknown", "unreduced", "last_tile_dim_replicate"),
)
DOMAIN = Kind(
    "the shardings on both sides",
    '{kind="sharding", entry={replicated}, exit={replicated}}',
    sharding.read_domain,
)

METADATA = Kind("fields in braces", '{op_name="name" source_line=1}', metadata.read_metadata)
CONFIG = Kind("a quoted string or a JSON object", '{"key":"value"}', metadata.read_config)
FRONTEND_ATTRIBUTES = Kind("keys with quoted values", '{key="value"}', metadata.read_frontend_attributes)
STATISTICS = Kind("keys with numbers", "{visualizing_index=0,time=1.5}", metadata.read_statistics)
ORIGIN = Kind("an instruction's name for each array", '{{"name"}}', metadata.read_origin)
RECOVERY_TABLE = Kind("pairs of origins", '{{"old"}: {"new"}}', metadata.read_recovery_table)
DEBUG_TABLE = Kind("settings by origin", '{{"name"}: {log_mode=default}}', metadata.read_debug_table)

SHAPE = Kind("a shape", "f32[8]{0}", shapes.read_shape)
SHAPES = Kind("a list of shapes", "{f32[8]{0}, s32[]}", shapes.read_shapes)
ENTRY_LAYOUT = Kind("the entry's signature", "{(f32[8]{0})->f32[8]{0}}", shapes.read_entry_layout)
LITERAL = Kind("a shape and its literal", "s32[2]{0} {1, 2}", shapes.read_typed_literal)

COMPUTATION = Kind("a computation", "name", names.read_computation)
COMPUTATIONS = Kind("a list of computations", "{first, second}", names.read_computations)
INSTRUCTIONS = Kind("a list of instructions", "{first, second}", names.read_instructions)
