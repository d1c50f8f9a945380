"""Generated modules, each hard in one way. `size` is roughly the number of lines."""

from collections.abc import Callable
from itertools import product

A = "f32[8,128]{1,0}"


def _module(*lines: str, header: str = "") -> str:
    return "\n".join([f"HloModule generated{header}", "", *lines, ""])


def _entry(*lines: str) -> list[str]:
    return ["ENTRY %main {", f"  %v0 = {A} parameter(0)", *lines, "}"]


def reducer(name: str) -> list[str]:
    return [
        f"%{name} (a: f32[], b: f32[]) -> f32[] {{",
        "  %a = f32[] parameter(0)",
        "  %b = f32[] parameter(1)",
        "  ROOT %sum = f32[] add(%a, %b)",
        "}",
    ]


def chain(size: int) -> str:
    return _module(*_entry(*(f"  %v{n + 1} = {A} add(%v{n}, %v0)" for n in range(size))))


def wide_loop(size: int) -> str:
    """Each element of the state is computed from the next, and every other result is read."""
    width = size // 3
    state = f"(pred[], {', '.join([A] * width)})"
    take = f"  %s = {state} parameter(0)", "  %go = pred[] get-tuple-element(%s), index=0"
    return _module(
        *("%condition {", *take, "}", "%body {", *take),
        *(f"  %e{n} = {A} get-tuple-element(%s), index={n + 1}" for n in range(width)),
        *(f"  %n{n} = {A} add(%e{n}, %e{n})" for n in range(width)),
        f"  ROOT %next = {state} tuple(%go, {', '.join(f'%n{n}' for n in range(width))})",
        "}",
        *_entry(
            "  %no = pred[] constant(false)",
            *(f"  %copy{n} = {A} copy(%v0)" for n in range(width)),
            f"  %init = {state} tuple(%no, {', '.join(f'%copy{n}' for n in range(width))})",
            f"  ROOT %loop = {state} while(%init), condition=%condition, body=%body",
        ),
    )


def loop_nests(count: int, depth: int, width: int) -> str:
    """Nests that run one after another. Each level adds to every element of the state."""
    state = f"(pred[], {', '.join([A] * width)})"
    take = f"  %s = {state} parameter(0)", "  %go = pred[] get-tuple-element(%s), index=0"

    def loop(name: str, start: str, nest: int, level: int) -> str:
        callees = f"condition=%condition{nest}_{level}, body=%body{nest}_{level}"
        return f"%{name} = {state} while(%{start}), {callees}"

    lines = []
    for nest, level in product(range(count), range(depth)):
        packed = f"%next = {state} tuple(%go, {', '.join(f'%n{n}' for n in range(width))})"
        last = (packed, f"ROOT {loop('inner', 'next', nest, level - 1)}") if level else (f"ROOT {packed}",)
        lines += [f"%condition{nest}_{level} {{", *take, "}", f"%body{nest}_{level} {{", *take]
        lines += [f"  %e{n} = {A} get-tuple-element(%s), index={n + 1}" for n in range(width)]
        lines += [f"  %n{n} = {A} add(%e{n}, %e{n})" for n in range(width)]
        lines += [*(f"  {line}" for line in last), "}"]
    return _module(
        *lines,
        *_entry(
            "  %no = pred[] constant(false)",
            *(f"  %copy{n} = {A} copy(%v0)" for n in range(width)),
            f"  %loop0 = {state} tuple(%no, {', '.join(f'%copy{n}' for n in range(width))})",
            *(f"  {loop(f'loop{nest + 1}', f'loop{nest}', nest, depth - 1)}" for nest in range(count)),
        ),
    )


def nested_loops(size: int) -> str:
    return loop_nests(size // 56, depth=4, width=2)


def wide_nested_loops(size: int) -> str:
    return loop_nests(max(size // 280, 1), depth=4, width=30)


def deep_loops(size: int) -> str:
    return loop_nests(max(size // 7000, 1), depth=500, width=2)


def copying_loop_nest(depth: int) -> str:
    """Counted loops. Each body copies an array that comes from outside them all."""
    state = f"(s32[], {A}, {A})"
    take = f"  %s = {state} parameter(0)", "  %i = s32[] get-tuple-element(%s), index=0"

    def enter(level: int) -> list[str]:
        return [
            "  %zero = s32[] constant(0)",
            f"  %fresh = {A} copy(%v0)",
            f"  %start = {state} tuple(%zero, %fresh, %v0)",
            f"  %loop = {state} while(%start), condition=%condition{level}, body=%body{level}",
            f"  %out = {A} get-tuple-element(%loop), index=1",
        ]

    lines = []
    for level in range(depth):
        lines += [f"%condition{level} {{", *take, "  %limit = s32[] constant(2)"]
        lines += ["  ROOT %more = pred[] compare(%i, %limit), direction=LT", "}", f"%body{level} {{", *take]
        lines += [f"  %x = {A} get-tuple-element(%s), index=1", f"  %v0 = {A} get-tuple-element(%s), index=2"]
        lines += enter(level - 1) if level else [f"  %out = {A} negate(%v0)"]
        lines += ["  %one = s32[] constant(1)", "  %j = s32[] add(%i, %one)", f"  %sum = {A} add(%x, %out)"]
        lines += [f"  ROOT %next = {state} tuple(%j, %sum, %v0)", "}"]
    return _module(*lines, *_entry(*enter(depth - 1)))


def call_nest(depth: int) -> str:
    """Each level holds an array while the one below it runs."""
    lines = ["%level0 {", f"  %x = {A} parameter(0)", f"  ROOT %y = {A} add(%x, %x)", "}"]
    for level in range(1, depth):
        lines += [f"%level{level} {{", f"  %x = {A} parameter(0)", f"  %held = {A} copy(%x)"]
        lines += [f"  %inner = {A} call(%x), to_apply=%level{level - 1}"]
        lines += [f"  ROOT %y = {A} add(%held, %inner)", "}"]
    return _module(*lines, *_entry(f"  ROOT %result = {A} call(%v0), to_apply=%level{depth - 1}"))


def fusion_nest(depth: int) -> str:
    """The parameter goes down through every level."""
    lines = ["%level0 {", f"  %x = {A} parameter(0)", f"  ROOT %y = {A} negate(%x)", "}"]
    for level in range(1, depth):
        lines += [f"%level{level} {{", f"  %x = {A} parameter(0)"]
        lines += [f"  %inner = {A} fusion(%x), kind=kLoop, calls=%level{level - 1}"]
        lines += [f"  ROOT %y = {A} add(%x, %inner)", "}"]
    return _module(*lines, *_entry(f"  ROOT %result = {A} fusion(%v0), kind=kLoop, calls=%level{depth - 1}"))


def model(size: int) -> str:
    """Like a compiled model, and hard in no one way: layers of products, fusions and collectives."""
    fused, steps = [], []
    for n in range(max(size // 13, 1)):

        def source(primitive: str, line: int, n: int = n) -> str:
            name = f"jit(step)/layer{n % 40}/{primitive}"
            return f'metadata={{op_name="{name}" source_file="/project/model.py" source_line={line}}}'

        fused += [
            f"%fused{n} (x: f32[8,128], y: f32[8,128]) -> f32[8,128] {{",
            f"  %x.{n} = {A} parameter(0)",
            f"  %y.{n} = {A} parameter(1)",
            f"  %tanh.{n} = {A} tanh(%y.{n}), {source('tanh', 12)}",
            f"  ROOT %add.{n} = {A} add(%x.{n}, %tanh.{n}), {source('add', 13)}",
            "}",
            "",
        ]
        contracting = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
        groups = f"channel_id={n + 1}, replica_groups={{{{0}}}}, to_apply=%sum"
        steps += [
            f'  %w.{n} = f32[128,128]{{1,0}} parameter({n + 1}), metadata={{op_name="params[{n}]"}}',
            f"  %dot.{n} = {A} dot(%v{n}, %w.{n}), {contracting}, {source('dot_general', 10)}",
            f"  %psum.{n} = {A} all-reduce(%dot.{n}), {groups}, {source('psum', 11)}",
            f"  %fusion.{n} = {A} fusion(%v{n}, %psum.{n}), kind=kLoop, calls=%fused{n}, {source('add', 13)}",
            f"  %gate.{n} = {A} multiply(%fusion.{n}, %v0), {source('mul', 14)}",
            f"  %v{n + 1} = {A} add(%gate.{n}, %v{n // 2}), {source('add', 15)}",
        ]
    return _module(*reducer("sum"), *fused, *_entry(*steps), header=", is_scheduled=true")


def small_computations(size: int) -> str:
    count = size // 8
    steps = [
        line
        for n in range(count)
        for line in (
            f"  %r{n} = f32[8]{{0}} reduce(%v{n}, %zero), dimensions={{1}}, to_apply=%sum{n}",
            f"  %b{n} = {A} broadcast(%r{n}), dimensions={{0}}",
            f"  %v{n + 1} = {A} add(%v{n}, %b{n})",
        )
    ]
    reducers = [line for n in range(count) for line in reducer(f"sum{n}")]
    return _module(*reducers, *_entry("  %zero = f32[] constant(0)", *steps))


def many_callers(size: int) -> str:
    callee = ["%callee {", f"  %x = {A} parameter(0)", f"  ROOT %y = {A} add(%x, %x)", "}"]
    return _module(
        *callee, *_entry(*(f"  %v{n + 1} = {A} call(%v{n}), to_apply=%callee" for n in range(size)))
    )


def big_constant(size: int) -> str:
    """A megabyte of text for each 10,000."""
    count = size * 15
    values = ", ".join(f"{n % 9000 / 1000:.3f}" for n in range(count))
    shape = f"f32[{count}]{{0}}"
    return _module(
        "ENTRY %main {", f"  %c = {shape} constant({{{values}}})", f"  ROOT %r = {shape} add(%c, %c)", "}"
    )


def scheduled_fusions(size: int) -> str:
    """Each fusion updates its operand in place."""
    count = size // 8
    fused = [
        line
        for n in range(count)
        for line in (
            f"%fused{n} {{",
            f"  %p = {A} parameter(0)",
            "  %at = s32[] constant(0)",
            "  %one = f32[] constant(1)",
            "  %row = f32[1,128]{1,0} broadcast(%one), dimensions={}",
            f"  ROOT %update = {A} dynamic-update-slice(%p, %row, %at, %at)",
            "}",
        )
    ]
    steps = (f"  %v{n + 2} = {A} fusion(%v{n + 1}), kind=kLoop, calls=%fused{n}" for n in range(count))
    return _module(*fused, *_entry(f"  %v1 = {A} add(%v0, %v0)", *steps), header=", is_scheduled=true")


def all_errors(size: int) -> str:
    faults = (f"{A} add(%v0, %nothing)", "s32[3] add(%v0, %v0)", f"{A} add(%v0, %v0", f"{A} ad(%v0, %v0)")
    return _module(*_entry(*(f"  %v{n + 1} = {faults[n % 4]}" for n in range(size))))


def all_dead(size: int) -> str:
    dead = (f"  %v{n + 1} = {A} add(%v{n}, %v0)" for n in range(size))
    return _module(*_entry(*dead, f"  ROOT %result = {A} negate(%v0)"))


def many_modules(size: int) -> str:
    return "".join(chain(3) for _ in range(size // 8))


def broken_lines(size: int) -> str:
    """Every instruction has a syntax error."""
    faults = (
        f"= {A} add(%v0, %v0",
        f"= {A} add(%v0 %v0)",
        "= f32[8,128 add(%v0, %v0)",
        f"{A} add(%v0, %v0)",
        f"= {A} add(%v0, %v0), sharding={{",
        f"= {A} add %v0, %v0)",
    )
    return _module(*_entry(*(f"  %v{n + 1} {faults[n % len(faults)]}" for n in range(size))))


KINDS: list[Callable[[int], str]] = [
    chain,
    wide_loop,
    nested_loops,
    wide_nested_loops,
    deep_loops,
    small_computations,
    many_callers,
    big_constant,
    scheduled_fusions,
    all_errors,
    all_dead,
    many_modules,
    broken_lines,
]
