"""Makes the files in this folder, with JAX 0.10.2 so that every jaxlib that we allow can read them."""

import lzma
import os
import shutil
import tempfile
from pathlib import Path

HERE, SCRATCH = Path(__file__).parent, Path(tempfile.mkdtemp())
os.environ["XLA_FLAGS"] = (
    f"--xla_dump_to={SCRATCH} --xla_dump_hlo_as_text --xla_dump_hlo_as_proto --xla_dump_hlo_snapshots "
    "--xla_force_host_platform_device_count=2"
)

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")


@jax.jit
def layer(x, w):
    return jnp.tanh(x @ w) * np.arange(16, dtype=np.float32)


@jax.jit
def total(x):
    return x.sum(0)


mesh = jax.sharding.Mesh(np.array(jax.devices()), ("data",))
rows = jax.device_put(np.ones((8, 4), np.float32), jax.NamedSharding(mesh, jax.P("data")))
x, w = np.ones((4, 8), np.float32), np.ones((8, 16), np.float32)
layer(x, w), total(rows)
options = jax.profiler.ProfileOptions()
options.python_tracer_level = 0
with jax.profiler.trace(SCRATCH / "log", profiler_options=options):
    jax.block_until_ready((layer(x, w), total(rows)))

for pattern, name in {
    "*layer.cpu_after_optimizations.txt": "layer.txt",
    "*layer.cpu_after_optimizations-buffer-assignment.txt": "layer-buffer-assignment.txt",
    "*layer.cpu_after_optimizations.hlo.pb": "layer.hlo.pb",
    "*layer.before_optimizations.hlo.pb": "layer_unoptimized.hlo.pb",
    "*layer.snapshot.*.pb": "layer.snapshot.pb",
    "*total.cpu_after_optimizations.txt": "total.txt",
    "*total.cpu_after_optimizations.hlo.pb": "total.hlo.pb",
}.items():
    shutil.copyfile(min(SCRATCH.glob(pattern)), HERE / name)
(HERE / "host.xplane.pb.xz").write_bytes(lzma.compress(min(SCRATCH.glob("log/**/*.xplane.pb")).read_bytes()))
(HERE / "layer.mlir").write_text(layer.lower(x, w).as_text())
(HERE / "layer.mlirbc").write_bytes(jax.export.export(layer)(x, w).mlir_module_serialized)
shutil.rmtree(SCRATCH)
