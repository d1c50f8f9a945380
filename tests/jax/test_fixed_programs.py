"""JAX programs with dead state give the same results and effects after `fix`, once compiled and run.

XLA's verifier accepts some modules that its compiler then crashes on, so this is the stronger judge.
"""

import re
from functools import partial

import pytest

from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.verify.checked import Checked

jax = pytest.importorskip("jax")
np = pytest.importorskip("numpy")
jnp, lax, P = jax.numpy, jax.lax, jax.sharding.PartitionSpec
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)

MESH = jax.sharding.Mesh(np.array(jax.devices()), ("d",))
SPLIT = jax.sharding.NamedSharding(MESH, P("d"))
EFFECTS = []

# In each program, `tanh` marks what is dead. JAX removes dead equations itself, but not dead state.


def carries_that_only_feed_each_other(x, y):
    def step(c):
        return c[0] + 1, jnp.tanh(c[3]), c[2] + x, c[1] * 2

    return lax.while_loop(lambda c: c[0] < 4, step, (0, x, y, y))[2]


def nested_loops(x, y):
    def outer(c):
        inner = lax.while_loop(
            lambda d: d[0] < 2, lambda d: (d[0] + 1, jnp.tanh(d[1]), d[2] + x), (0, *c[1:])
        )
        return c[0] + 1, inner[1], inner[2] * 2

    return lax.while_loop(lambda c: c[0] < 3, outer, (0, x, y))[2]


def counted(x, y, step=lambda live: live + 1):
    """Both results of a loop, which JAX does not take apart."""
    return lax.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, jnp.tanh(c[1]), step(c[2])), (0, x, y))[1:]


def loop_in_branches(x, y):
    return lax.switch(x[1].astype(int), [lambda: x, lambda: counted(x, y)[1], lambda: y * 3])


def branches_in_a_loop(x, y):
    def step(c):
        pair = lax.cond(c[0] % 2 == 0, lambda: (jnp.tanh(c[1]), c[2] + 1), lambda: (c[1] + c[2], c[2] * 3))
        return c[0] + 1, *pair

    return lax.while_loop(lambda c: c[0] < 4, step, (0, x, y))[2]


def shared_callee(x, y):
    shared = jax.jit(counted)
    return shared(x, y)[1] + shared(y, x)[1]


def loop_in_a_scan(x, y):
    return lax.scan(lambda c, each: (counted(x, c)[1] + each, c.sum()), y, x)


def remat_in_a_loop(x, y):
    layer = jax.checkpoint(lambda w: (jnp.sin(w * x) * w).sum())
    return counted(x, y, lambda w: w - jax.grad(layer)(w))[1]


def barrier_in_a_loop(x, y):
    def step(c):
        return c[0] + 1, *lax.optimization_barrier((jnp.tanh(c[1]), c[2] + 1))

    return lax.while_loop(lambda c: c[0] < 3, step, (0, x, y))[2]


def barrier_that_orders(x, y):
    first = jnp.exp(y)
    later, _ = lax.optimization_barrier((counted(x, y)[1], first))
    return first, later * 2


def shard_map_with_a_dead_argument(x, y):
    body = jax.shard_map(lambda a, b: counted(a, b)[1], mesh=MESH, in_specs=P("d"), out_specs=P("d"))
    return body(x, y)


def shard_map_in_a_loop(x, y):
    @partial(jax.shard_map, mesh=MESH, in_specs=P("d"), out_specs=P("d"))
    def exchange(a, b):
        return a + 1, counted(a, lax.ppermute(b, "d", [(0, 1), (1, 0)]))[1] + lax.psum(b, "d")

    return lax.while_loop(lambda c: c[0] < 2, lambda c: (c[0] + 1, *exchange(*c[1:])), (0, x, y))[2]


def sharding_constraint_in_a_loop(x, y):
    return counted(x, y, lambda live: lax.with_sharding_constraint(live * 2, SPLIT))[1]


def record(value):
    EFFECTS.append(np.asarray(value).tolist())


def callback_reads_unreturned_state(x, y):
    def step(c):
        jax.debug.callback(record, c[1])
        return c[0] + 1, c[1] * 2, jnp.tanh(c[2]), c[3] + 1

    return lax.while_loop(lambda c: c[0] < 3, step, (0, x, y, y))[3]


def callback_in_an_unread_loop(x, y):
    def logged(live):
        lax.cond(live[0] > 8, lambda: jax.debug.callback(record, live), lambda: None)
        return live + 1

    counted(x, y, logged)
    return x


def compiled_and_run(lowered, text, arguments):
    """JAX has no public way to compile HLO text, so this goes back through StableHLO."""
    from jax._src import compiler
    from jax._src.interpreters import mlir
    from jax._src.lib import _jax, xla_client
    from jaxlib import _hlo

    sharding = arguments[0].sharding
    devices = sorted(sharding.device_set, key=lambda device: device.id)
    options = compiler.get_compile_options(1, len(devices), device_assignment=np.array([devices]))
    options.executable_build_options.use_shardy_partitioner = True
    proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    callbacks = lowered._lowering.compile_args["host_callbacks"]
    with mlir.make_ir_context():
        module = mlir.ir.Module.parse(_jax.mlir.hlo_to_stablehlo(proto))
        program = compiler.backend_compile_and_load(
            devices[0].client, module, xla_client.DeviceList(tuple(devices)), options, callbacks
        )
    EFFECTS.clear()
    results = program.execute_sharded(arguments).disassemble_into_single_device_arrays()
    return [[np.asarray(shard).tolist() for shard in result] for result in results], list(EFFECTS)


def judge(program, sharding):
    """The fixed text, and the effects that both it and the original have."""
    arguments = [jax.device_put(np.arange(start, start + 8, dtype="f"), sharding) for start in (0, 8)]
    lowered = jax.jit(program, keep_unused=True).lower(*arguments)
    before = lowered.as_text("hlo", debug_info=True)
    after = HloModuleDCE.run(Checked(before, is_dump=True)).text
    assert " tanh(" in before
    assert " tanh(" not in after
    results, effects = compiled_and_run(lowered, before, arguments)
    assert compiled_and_run(lowered, after, arguments) == (results, effects)
    return after, effects


@pytest.mark.parametrize(
    "program",
    [
        carries_that_only_feed_each_other,
        nested_loops,
        loop_in_branches,
        branches_in_a_loop,
        shared_callee,
        loop_in_a_scan,
        remat_in_a_loop,
        barrier_in_a_loop,
    ],
)
@pytest.mark.parametrize("sharding", [jax.devices()[0], SPLIT], ids=["one device", "two devices"])
def test_dead_state_goes_and_the_results_stay(program, sharding):
    judge(program, sharding)


@pytest.mark.parametrize(
    "program", [shard_map_with_a_dead_argument, shard_map_in_a_loop, sharding_constraint_in_a_loop]
)
def test_shardy_still_takes_the_program(program):
    judge(program, SPLIT)


def test_a_barrier_still_orders():
    after, _ = judge(barrier_that_orders, jax.devices()[0])
    assert re.search(r"= \(f32\[8\]\S*, f32\[8\]\S*\) opt-barrier\(", after)


@pytest.mark.parametrize(
    ("program", "count"), [(callback_reads_unreturned_state, 3), (callback_in_an_unread_loop, 2)]
)
def test_callbacks_get_the_same_values(program, count):
    _, effects = judge(program, jax.devices()[0])
    assert len(effects) == count
