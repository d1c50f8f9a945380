"""Random modules that XLA accepts and can run, with much dead code, written in many styles.

Loops count to two. They nest, share bodies and conditions, take their state from parameters and
from each other, and pass elements through.
"""

import random
from dataclasses import dataclass, field

ARRAY, COUNT, FLAG = "f32[3]", "s32[]", "pred[]"


def random_module(seed):
    return _Module(seed).text()


@dataclass(eq=False)
class _Value:
    name: str
    shape: object  # A string, or a tuple of shapes.
    opcode: str
    operands: tuple = ()
    arguments: str = ""  # Of a constant or a parameter.
    attributes: list = field(default_factory=list)


def _leaf_count(shape):
    return sum(map(_leaf_count, shape)) if isinstance(shape, tuple) else 1


class _Module:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.style = _Style(self.random)
        self.has_effects = self.chance(0.2)
        self.has_control_edges = self.chance(0.2)
        self.names = 0
        self.paragraphs = []
        self.functions = []  # Name, parameter shapes, result.
        self.loops = []  # State, body, condition.

    def text(self):
        parameters = [ARRAY, self.state() if self.chance(0.4) else self.shape()]
        self.function(parameters, self.shape(), depth=2, keyword="ENTRY ")
        return "\n\n".join([f"HloModule generated_{self.seed}", *self.paragraphs]) + "\n"

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, stem):
        self.names += 1
        return f"{self.style.sigil}{stem}.{self.names}"

    def shape(self, depth=2):
        if not depth or self.chance(0.35 if depth == 2 else 0.75):
            return ARRAY
        return tuple(self.shape(depth - 1) for _ in range(self.random.choice([1, 2, 2, 3])))

    def state(self):
        if self.loops and self.chance(0.4):
            return self.random.choice(self.loops)[0]
        return (COUNT, *(self.shape(1) for _ in range(self.random.choice([1, 2, 3, 3, 6]))))

    def function(self, parameters, result, depth, keyword=""):
        block = _Block(self, parameters)
        block.fill(depth)
        return block.close(block.value(result), keyword)


class _Block:
    def __init__(self, module, parameters):
        self.module, self.random, self.chance = module, module.random, module.chance
        self.values = []
        self.parameters = [
            self.add(shape, "parameter", arguments=str(n)) for n, shape in enumerate(parameters)
        ]

    def add(self, shape, opcode, *operands, arguments="", **attributes):
        written = [f"{key}={value}" for key, value in attributes.items()]
        self.values.append(_Value(self.module.name(opcode), shape, opcode, operands, arguments, written))
        return self.values[-1]

    def number(self, value):
        return self.add(COUNT, "constant", arguments=str(value))

    def element(self, holder, index):
        return self.add(holder.shape[index], "get-tuple-element", holder, index=index)

    def open_up(self, holder):
        for index in range(len(holder.shape) if isinstance(holder.shape, tuple) else 0):
            if holder.shape[index] != COUNT and self.chance(0.6):
                self.open_up(self.element(holder, index))

    def value(self, shape):
        known = [value for value in self.values if value.shape == shape]
        if shape == COUNT:
            return self.number(0)
        if known and (shape == ARRAY or self.chance(0.5)):
            return self.random.choice(known[-4:])
        if isinstance(shape, tuple):
            return self.add(shape, "tuple", *map(self.value, shape))
        return self.add(ARRAY, "constant", arguments=f"{{{self.random.randrange(9)}, 1, 2}}")

    def fill(self, depth):
        for parameter in self.parameters:
            self.open_up(parameter)
        nested = [self.loop, self.loop, self.call, self.conditional]
        for _ in range(self.random.randint(2, 5)):
            if depth and self.chance(0.35):
                self.open_up(self.random.choice(nested)(depth - 1))
            else:
                self.open_up(self.random.choice([self.compute] * 4 + [self.fusion, self.route])())

    def compute(self):
        first, second = self.value(ARRAY), self.value(ARRAY)
        if self.module.has_effects and self.chance(0.15):
            return self.add(
                (), "custom-call", first, custom_call_target='"log"', custom_call_has_side_effect="true"
            )
        if self.module.has_control_edges and self.chance(0.15):
            return self.add(ARRAY, "cosine", first, **{"control-predecessors": f"{{{second.name}}}"})
        if self.chance(0.3):
            return self.add(ARRAY, self.random.choice(["sine", "negate", "copy"]), first)
        return self.add(ARRAY, self.random.choice(["add", "subtract"]), first, second)

    def route(self):
        holder = self.value(self.module.shape())
        return self.add(holder.shape, self.random.choice(["opt-barrier", "opt-barrier", "copy"]), holder)

    def fusion(self):
        count = self.random.randint(2, 3)
        fused = _Block(self.module, [ARRAY] * count)
        outputs = [
            fused.add(ARRAY, "add", each, self.random.choice(fused.parameters)) for each in fused.parameters
        ]
        callee = fused.close(fused.add((ARRAY,) * count, "tuple", *outputs))
        made = self.add(
            (ARRAY,) * count, "fusion", *map(self.value, [ARRAY] * count), kind="kLoop", calls=callee
        )
        if self.chance(0.3):
            made.attributes.append(
                f"output_to_operand_aliasing={{{{0}}: (0, {{}}), {{{count - 1}}}: (1, {{}})}}"
            )
        return made

    def call(self, depth):
        module = self.module
        if not module.functions or self.chance(0.6):
            shapes = [
                module.state() if self.chance(0.2) else module.shape()
                for _ in range(self.random.randint(1, 3))
            ]
            result = self.random.choice([*shapes, module.shape(), module.shape()])
            module.functions.append((module.function(shapes, result, depth), shapes, result))
        callee, shapes, result = self.random.choice(module.functions)
        return self.add(result, "call", *map(self.value, shapes), to_apply=callee)

    def conditional(self, depth):
        module, result = self.module, self.module.shape()
        branches = [
            (module.function([shape], result, depth), [shape], result) for shape in (module.shape(), result)
        ]
        module.functions.append(branches[0])
        branches += self.random.choice([[], branches[:1]])
        operands = [
            self.number(self.random.randrange(3)),
            *(self.value(shapes[0]) for _, shapes, _ in branches),
        ]
        names = ", ".join(name for name, _, _ in branches)
        return self.add(result, "conditional", *operands, branch_computations=f"{{{names}}}")

    def loop(self, depth):
        module = self.module
        at_hand = [
            value.shape for value in self.values if isinstance(value.shape, tuple) and COUNT in value.shape
        ]
        state = self.random.choice(at_hand) if at_hand and self.chance(0.5) else module.state()
        earlier = [loop for loop in module.loops if loop[0] == state]
        body = self.random.choice(earlier)[1] if earlier and self.chance(0.4) else self.body(state, depth)
        condition = self.random.choice(earlier)[2] if earlier and self.chance(0.4) else self.condition(state)
        module.loops.append((state, body, condition))
        return self.add(state, "while", self.value(state), condition=condition, body=body)

    def body(self, state, depth):
        block = _Block(self.module, [state])
        (carried,) = block.parameters
        block.fill(depth)
        count = block.add(COUNT, "add", block.element(carried, 0), block.number(1))
        rest = [
            block.unchanged(block.element(carried, n)) if self.chance(0.35) else block.value(state[n])
            for n in range(1, len(state))
        ]
        return block.close(block.add(state, "tuple", count, *rest))

    def unchanged(self, value):
        if not isinstance(value.shape, tuple) or self.chance(0.5):
            return value
        return self.add(value.shape, "tuple", *(self.element(value, n) for n in range(len(value.shape))))

    def condition(self, state):
        block = _Block(self.module, [state])
        block.open_up(block.parameters[0])
        count = block.element(block.parameters[0], 0)
        return block.close(block.add(FLAG, "compare", count, block.number(2), direction="LT"))

    def close(self, root, keyword=""):
        name = self.module.name("computation")
        self.module.paragraphs.append(self.module.style.computation(keyword + name, self, root))
        return name


class _Style:
    """One of the many ways to write the same module."""

    def __init__(self, rng):
        self.random = rng
        self.sigil = rng.choice(["", "%"])
        self.signatures, self.typed, self.numbered, self.sharded, self.untidy = (
            rng.random() < 0.4 for _ in range(5)
        )

    def sometimes(self, text):
        return text if self.untidy and self.random.random() < 0.1 else ""

    def listed(self, items):
        marked = [
            f"/*index={n}*/{x}" if self.numbered and n and not n % 5 else x for n, x in enumerate(items)
        ]
        gaps = [self.sometimes(",\n    ") or self.sometimes(", /* note */ ") or ", " for _ in marked]
        return "".join(gap * bool(n) + item for n, (gap, item) in enumerate(zip(gaps, marked, strict=True)))

    def shape(self, shape):
        return f"({self.listed(map(self.shape, shape))})" if isinstance(shape, tuple) else shape

    def computation(self, head, block, root):
        if self.signatures:
            parameters = ", ".join(f"{p.name.lstrip('%')}: {self.shape(p.shape)}" for p in block.parameters)
            head += f" ({parameters}) -> {self.shape(root.shape)}"
        marks_root = root is not block.values[-1] or not self.untidy
        lines = [
            (self.sometimes(" ") or self.sometimes(" // remark\n  ") or "\n  ")
            + "ROOT " * (value is root and marks_root)
            + self.instruction(value)
            for value in block.values
        ]
        return f"{head} {{{''.join(lines)}\n}}"

    def instruction(self, value):
        operands = [f"{self.shape(each.shape)} " * self.typed + each.name for each in value.operands]
        is_inferred = value.opcode in ("tuple", "get-tuple-element", "add") and self.sometimes("yes")
        shape = "" if is_inferred else f"{self.shape(value.shape)} "
        attributes = list(value.attributes)
        if self.sharded and isinstance(value.shape, tuple) and value.shape and self.random.random() < 0.5:
            devices = [f"{{maximal device={n % 2}}}" for n in range(_leaf_count(value.shape))]
            attributes.append(f"sharding={{{self.listed(devices)}}}")
        operation = f"{value.opcode}({value.arguments}{self.listed(operands)})"
        return ", ".join([f"{value.name} = {shape}{operation}", *attributes])
