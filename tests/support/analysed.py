"""Modules to analyse, and their values by name."""

from textwrap import dedent

from hlo_lsp.analysis.program import program_of
from hlo_lsp.reports.values.build import value_report
from tests.support.modules import module_of

SUM = "sum {\n lhs = f32[] parameter(0)\n rhs = f32[] parameter(1)\n ROOT total = f32[] add(lhs, rhs)\n}\n"


def text_of(entry, callees="", header=""):
    """`V` is short for `f32[4]`, which takes 16 bytes."""
    text = f"HloModule m{header and ', '}{header}\n{dedent(callees)}\nENTRY main {{\n{dedent(entry)}\n}}\n"
    return text.replace("V", "f32[4]")


def program(entry, callees="", header=""):
    return program_of(module_of(text_of(entry, callees, header)))


def loop(body, state="(V, V)", name="body", condition=""):
    """A body whose parameter is `state`, and a condition `NAME_test`."""
    return (
        f"{name} {{\n state = {state} parameter(0)\n{dedent(body)}\n}}\n"
        f"{name}_test {{\n tested = {state} parameter(0)\n{condition}\n ROOT go = pred[] constant(true)\n}}\n"
    )


def short(name):
    """Without the computation, unless it is a later call site's copy."""
    return name if "#" in name else name.partition("/")[2]


def value_named(program, name):
    (value,) = [value for value in program.dataflow.values() if name in (value.name, short(value.name))]
    return value


def facts(program, key):
    """One key of each value, as `analyze --format json` gives it."""
    found = {short(name): getattr(value, key) for name, value in value_report(program.module).values.items()}
    return {name: list(fact) if key in ("positions", "uses") else fact for name, fact in found.items()}
