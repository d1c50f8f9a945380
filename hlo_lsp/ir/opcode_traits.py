"""The columns of the opcode table: what the layers above may ask about an opcode."""

from enum import Enum, Flag, auto

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attribute_table import Attribute
from hlo_lsp.ir.element_types import Types


class Family(Enum):
    """What kind of work an opcode does. Each has exactly one family."""

    ELEMENTWISE = auto()  # Each element of the result comes from the same element of each operand.
    SOURCE = auto()  # It makes a value out of no operands.
    RANDOM = auto()  # It makes random numbers, or their state.
    MOVEMENT = auto()  # It selects, repeats or rearranges elements.
    STRUCTURE = auto()  # It groups or orders values, and touches no element.
    CALL = auto()  # It runs computations on its operands, and its result is a callee's root.
    CUSTOM = auto()  # XLA does not know what it does.
    ASYNC = auto()  # It is a step of a computation that runs in the background.
    REDUCTION = auto()  # It folds, maps or sorts arrays, mostly by a scalar computation.
    PRODUCT = auto()  # It sums products, as a dot or a convolution does.
    NUMERIC = auto()  # It is a numerical routine with a rule of its own.
    COLLECTIVE = auto()  # It exchanges data within a group of devices.
    TRANSFER = auto()  # It sends or receives data, in the order of a token.


class Trait(Flag):
    NONE = 0
    LEGACY = auto()  # Today's XLA no longer has it.
    TRANSCENDENTAL = auto()  # XLA's HloCostAnalysis counts it apart from FLOPs.
    # Effects and order.
    SIDE_EFFECT = auto()  # It always has a side effect.
    CHANNEL_EFFECT = auto()  # It has a side effect if a channel or a layout ties it to another program.
    CHANNEL_ORDER = auto()  # Instructions that share its channel add to its dependencies.
    START = auto()  # It leaves work unfinished, which a later step must take up.
    DONE = auto()  # It takes up the work of a START. An async-update is both.
    MESSAGE = auto()  # It begins to exchange data with one peer, over a channel.
    ALL_REDUCES = auto()  # It is an all-reduce, or begins one.
    RESHARDS = auto()  # The partitioner uses it to give an array another sharding.
    ONE_TO_ONE = auto()  # Each device gets the whole of one other device's array.
    NAMES_DEVICE = auto()  # Its result tells one device from another.
    # Values.
    GIVEN = auto()  # Its value comes from the caller or from the text, so nothing computes it.
    NAMES_A_VALUE = auto()  # It only names a value that is made elsewhere.
    FILLS = auto()  # It makes a large array out of little or nothing, so it is cheap to make again.
    COPIES = auto()  # It copies its operand, or begins to.
    SLICES = auto()  # Its result is one box of its first operand.
    KEEPS_DIMENSIONS = auto()  # Each dimension of its result stands for the same one of its first operand.
    MAPS_DIMENSIONS = auto()  # It moves, joins or adds dimensions, and changes no element.
    ONLY_INDEXES = auto()  # Inside a fusion it costs nothing, since it only changes how elements are found.
    HAS_INITIAL_VALUES = auto()  # The second half of its operands are those with which it starts to fold.
    # Callees.
    OWNS_CALLEE = auto()  # Its callee is a part of it, which no other instruction may call.
    HAS_BODY = auto()  # Its first callee runs on its operands, step by step, and makes its result.
    INLINABLE = auto()  # Its callee's instructions can stand in its place.
    PASSES_OPERANDS = auto()  # Its operands are its callees' parameters, whole.
    CONTROL_FLOW = auto()  # Its callees' instructions have buffers of their own, unlike fused ones.
    CALLS_ONCE = auto()  # It runs one callee once, and its result is that callee's root.
    BRANCHES = auto()  # Which callee it runs, or how often, is decided as the program runs.
    APPLIES_TO_ELEMENTS = auto()  # Its callee takes one element of each operand, in order.
    # Buffers.
    PRUNABLE = auto()  # Liveness follows each element of its tuples, and a fix may remove the dead ones.
    MAY_BE_IN_PLACE = auto()  # It can be bound to write an output into an operand's buffer.
    READS_ACROSS = auto()  # It reads other elements than it writes, so it never overwrites its operand.
    READS_PART = auto()  # Of its first operand, it reads only as many elements as it gives.
    READS_TOP_LEVEL = auto()  # Of a tuple, it reads the table of pointers and no element.
    REARRANGES = auto()  # Its result has its one operand's elements, each once.
    TAKES_BUFFERS = auto()  # An operand may have a buffer shape, such as b(f32[8]).
    READS_ASYNC_STATE = auto()  # It may take an unfinished async state, though it does not carry it on.
    # Shapes.
    NEEDS_SHAPE = auto()  # XLA's parser does not infer its shape.
    IGNORES_SHAPE = auto()  # XLA infers its shape, whatever is written.
    EXACT_PRECISION = auto()  # No backend lets its floating-point type differ from the inferred one.
    SAME_PRECISION = auto()  # Only some backends let its operands' floating-point types differ.


class Opcode(NamedTuple):
    name: str
    operands: tuple[str, ...]  # Their names. One that ends in `...` stands for any number.
    arity: int | None  # None if it varies.
    attributes: dict[str, Attribute]  # Its own, and then those of every instruction.
    required: tuple[str, ...]
    usual: tuple[str, ...]  # XLA reads it without these attributes, but it is seldom of use so.
    doc: str
    traits: Trait
    reused_operand: int | None  # The one operand whose buffer its result may take over.
    types: Types | None = None  # What the operands of an elementwise opcode may be; None for any array.
    family: Family = Family.ELEMENTWISE

    @property
    def legacy(self) -> bool:
        return Trait.LEGACY in self.traits
