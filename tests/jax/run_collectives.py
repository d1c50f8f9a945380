"""Runs collectives on four CPU devices, and prints each one's HLO, operands and results as JSON."""

import json

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, PartitionSpec

jax.config.update("jax_num_cpu_devices", 4)
GROUPS = {"axis_name": "d", "axis_index_groups": [[2, 0], [1, 3]]}
COLLECTIVES = [
    lambda x: lax.psum(x, "d"),
    lambda x: lax.pmax(x, **GROUPS),
    lambda x: lax.all_gather(x, "d", axis=1, tiled=True),
    lambda x: lax.all_gather(x, axis=0, tiled=True, **GROUPS),
    lambda x: lax.psum_scatter(x, "d", scatter_dimension=1, tiled=True),
    lambda x: lax.psum_scatter(x, scatter_dimension=0, tiled=True, **GROUPS),
    lambda x: lax.all_to_all(x, "d", split_axis=1, concat_axis=1, tiled=True),
    lambda x: lax.all_to_all(x, split_axis=0, concat_axis=0, tiled=True, **GROUPS),
    lambda x: lax.ppermute(x, "d", [(0, 2), (2, 1), (1, 0)]),
]

mesh, spec = Mesh(np.array(jax.devices("cpu")), ("d",)), PartitionSpec("d")
data = np.random.default_rng(0).integers(0, 99, (4 * 4, 8), dtype=np.int32)
runs = []
for collective in COLLECTIVES:
    function = jax.jit(jax.shard_map(collective, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False))
    text = function.lower(data).as_text("hlo")
    runs.append([text, *(np.asarray(each).reshape(4, -1).tolist() for each in (data, function(data)))])
print(json.dumps(runs))
