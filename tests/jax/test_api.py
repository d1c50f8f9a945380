"""Real JAX objects through the Python API, its manual and its notebook."""

import ast
import json
import re

import pytest

import hlo_lsp
from tests.support.modules import ROOT

jax = pytest.importorskip("jax")
jnp = jax.numpy


def loss(w, x):
    with jax.named_scope("mlp"):
        hidden = jnp.tanh(x @ w)
    return jnp.sum(jax.nn.softmax(hidden @ w.T) ** 2)


def lowered(function):
    return jax.jit(function).lower(jnp.ones((64, 32)), jnp.ones((8, 64)))


@pytest.mark.parametrize("compile_it", [False, True])
def test_a_program_without_loops_costs_what_jax_says(compile_it):
    stage = lowered(jax.grad(loss))
    stage = stage.compile() if compile_it else stage
    module, theirs = hlo_lsp.load(stage), stage.cost_analysis()
    cost = module.cost()
    assert (cost.total.flops, cost.total.transcendentals) == (theirs["flops"], theirs["transcendentals"])
    assert cost.total.bytes == theirs["bytes accessed"]
    assert {("mlp", "forward"), ("mlp", "backward")} <= {(row.scope, row.phase) for row in cost.by_scope}
    assert __file__ in {row.python.file for row in cost.by_python_line if row.python}
    assert not [each for each in module.diagnostics() if each.severity in ("error", "warning")]


def test_a_compiled_program_brings_its_allocation_and_its_device():
    step = jax.jit(lambda w, x: w - jax.grad(loss)(w, x), donate_argnums=0)
    compiled = step.lower(jnp.ones((64, 32)), jnp.ones((8, 64))).compile()
    theirs, module = compiled.memory_analysis(), hlo_lsp.load(compiled)
    assert theirs.alias_size_in_bytes == theirs.output_size_in_bytes
    needed, verdict = theirs.argument_size_in_bytes + theirs.temp_size_in_bytes, module.memory().verdict
    assert (verdict.fits, verdict.needed_bytes, verdict.judged_by) == (True, needed, "xla")
    assert [module.memory(limit=size).verdict.fits for size in (needed - 1, needed)] == [False, True]
    assert hlo_lsp.load(lowered(loss)).memory().verdict is None


def test_a_program_too_large_for_this_machine_does_not_fit():
    huge = jax.ShapeDtypeStruct((1_000_003, 1_000_003), jnp.float32)
    assert hlo_lsp.load(jax.jit(jnp.tanh).lower(huge).compile()).memory().verdict.fits is False


def test_operations_that_only_the_newest_xla_has():
    stage = lowered(lambda w, x: jnp.exp2(x) + jax.random.normal(jax.random.key(0, impl="rbg"), x.shape))
    total, theirs = hlo_lsp.load(stage).cost().total, stage.cost_analysis()
    assert (total.flops, total.transcendentals) == (theirs["flops"], theirs["transcendentals"])


def test_scanned_layers_cost_what_unrolled_ones_do():
    def layers(unroll):
        def run(w, x):
            return jax.lax.scan(lambda h, _: (jnp.tanh(h @ w) @ w.T, None), x, length=6, unroll=unroll)[0]

        return hlo_lsp.load(lowered(run).compile()).cost().total.flops

    assert layers(1) == pytest.approx(layers(True), rel=1e-3)


def test_a_function_that_is_not_lowered_yet():
    for early in (jax.jit(loss), jax.jit(loss).trace(jnp.ones((4, 4)), jnp.ones((4, 4)))):
        with pytest.raises(hlo_lsp.HloError, match=r"call its \.lower"):
            hlo_lsp.load(early)


def test_the_manuals_first_example():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    exec(example, {})


def test_the_notebook_runs_and_draws_each_result():
    cells = json.loads((ROOT / "examples" / "notebook.ipynb").read_text())["cells"]
    names, drawn = {}, []
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        *statements, last = ast.parse("".join(cell["source"])).body
        exec(compile(ast.Module(statements, []), "<cell>", "exec"), names)
        result = eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)
        drawn += [result._repr_html_()] if hasattr(result, "_repr_html_") else []
    assert len(drawn) == 6
    assert "<iframe" in drawn[1]
    assert "attention" in drawn[2]


def test_an_export_and_an_xla_computation_are_the_lowered_program():
    stage = lowered(loss)
    exported = jax.export.export(jax.jit(loss))(jnp.ones((64, 32)), jnp.ones((8, 64)))
    for source in (exported, stage.compiler_ir("hlo"), stage.as_text()):
        assert hlo_lsp.load(source).cost().total == hlo_lsp.load(stage).cost().total
