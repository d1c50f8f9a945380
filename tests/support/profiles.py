"""Writes small profiles, as a TPU, a GPU and a CPU would. Times are given in microseconds."""

import gzip
import json
from typing import NamedTuple

from tests.support.protos import field

TYPES = {"pred": 1, "s32": 4, "f32": 11, "tuple": 13, "bf16": 16}

PYTHON = """\
def step(x, w):
    for _ in range(2):
        y = x @ w
        x = sort(y)
    return psum(x)
"""

# What a GPU's compiler might make of that.
MODULE = """\
HloModule jit_step, is_scheduled=true, replica_count=2

sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}

less {
  left = f32[] parameter(0)
  right = f32[] parameter(1)
  ROOT is_less = pred[] compare(left, right), direction=LT
}

body {
  state = (f32[512,512], f32[512,512]) parameter(0)
  old = f32[512,512] get-tuple-element(state), index=0
  weights = f32[512,512] get-tuple-element(state), index=1
  dot.1 = f32[512,512] dot(old, weights), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(step)/mlp/dot_general" source_file="model.py" source_line=3 source_column=12}
  sort.2 = f32[512,512] sort(dot.1), dimensions={1}, to_apply=less, metadata={op_name="jit(step)/route/sort" source_file="model.py" source_line=4 source_column=12}
  ROOT next = (f32[512,512], f32[512,512]) tuple(sort.2, weights)
}

condition {
  unread = (f32[512,512], f32[512,512]) parameter(0)
  ROOT more = pred[] constant(true)
}

ENTRY main {
  x = f32[512,512] parameter(0)
  w = f32[512,512] parameter(1)
  copy.3 = f32[512,512] copy(x)
  first = (f32[512,512], f32[512,512]) tuple(copy.3, w)
  while.4 = (f32[512,512], f32[512,512]) while(first), condition=condition, body=body, backend_config={"known_trip_count":{"n":"2"}}
  last = f32[512,512] get-tuple-element(while.4), index=0
  psum.5 = f32[512,512] all-reduce-start(last), replica_groups={}, to_apply=sum, metadata={op_name="jit(step)/psum" source_file="model.py" source_line=5 source_column=11}
  negate.6 = f32[512,512] negate(w)
  done.7 = f32[512,512] all-reduce-done(psum.5)
  ROOT out = (f32[512,512], f32[512,512]) tuple(done.7, negate.6)
}
"""  # noqa: E501


class Event(NamedTuple):
    name: str
    start: float
    length: float
    stats: dict
    shared: dict | None = None  # The stats of its metadata.


def plane(name, lines, **stats):
    """`lines` has the events of each line, by its name."""
    return name, lines, stats


def xspace(*planes):
    return b"".join(field(1, _plane(*each)) for each in planes)


def _plane(name, lines, own):
    stat_ids, events = {}, {}

    def stats(number, given):
        encoded = b""
        for key, value in (given or {}).items():
            if isinstance(value, str):
                value = field(7, stat_ids.setdefault(value, len(stat_ids) + 1))
            else:
                value = field(6 if isinstance(value, bytes) else 3, value)
            encoded += field(number, field(1, stat_ids.setdefault(key, len(stat_ids) + 1)) + value)
        return encoded

    def event(each):
        key = events.setdefault((each.name, stats(5, each.shared)), len(events) + 1)
        times = field(2, round(each.start * 1e6)) + field(3, round(each.length * 1e6))
        return field(4, field(1, key) + times + stats(4, each.stats))

    data = field(2, name.encode()) + stats(6, own)
    for line, listed in lines.items():
        data += field(3, field(2, line.encode()) + b"".join(map(event, listed)))
    for (text, shared), key in events.items():
        data += field(4, field(1, key) + field(2, field(1, key) + field(2, text.encode()) + shared))
    for text, key in stat_ids.items():
        data += field(5, field(1, key) + field(2, field(1, key) + field(2, text.encode())))
    return data


def trace_json(*planes):
    """As the profiler writes it: without the stats that it calls internal."""
    events = []
    for pid, (name, lines, _) in enumerate(planes):
        events.append({"ph": "M", "pid": pid, "name": "process_name", "args": {"name": name}})
        for tid, (line, listed) in enumerate(lines.items()):
            events.append({"ph": "M", "pid": pid, "tid": tid, "name": "thread_name", "args": {"name": line}})
            for each in listed:
                args = {k: str(v) for k, v in each.stats.items() if k not in ("program_id", "_p", "_c")}
                times = {"ts": each.start, "dur": each.length}
                events.append({"ph": "X", "pid": pid, "tid": tid, "name": each.name, "args": args, **times})
    return gzip.compress(json.dumps({"displayTimeUnit": "ns", "traceEvents": [*events, {}]}).encode())


def outline_plane(module, program_id=7):
    """Holds the module's names, opcodes and shapes. jaxlib could not read it, but joining needs no more."""

    def instruction(each):
        shape = field(2, TYPES[each.shape.element_type]) + b"".join(
            field(3, size) for size in each.shape.dims
        )
        called = b"".join(field(38, callee.position + 1) for callee in each.callees)
        return field(
            2, field(1, each.name.encode()) + field(2, each.opcode.encode()) + field(3, shape) + called
        )

    bodies = (
        field(1, c.name.encode()) + field(5, c.position + 1) + b"".join(map(instruction, c.instructions))
        for c in module.computations
    )
    proto = field(1, module.name.encode()) + field(2, b"main") + b"".join(field(3, each) for each in bodies)
    holder = Event(f"{module.name}({program_id})", 0, 0, {}, {"Hlo Proto": field(1, proto)})
    return plane("/host:metadata", {"": [holder]})


def kernel(instruction, start, length, name=None, module="jit_step", program_id=7):
    stats = {
        "correlation_id": round(start) + 1,
        "hlo_op": instruction,
        "hlo_module": module,
        "program_id": program_id,
    }
    return Event(name or instruction.replace(".", "_"), start, length, stats)


def gpu(device=0, steps=3, sort=300):
    """With `sort` as it is, a step of MODULE takes 1,000 µs: 760 compute, 200 exposed and 40 idle."""
    compute, network = [], []
    for step in range(steps):
        now = 5000 * step
        compute.append(kernel("copy.3", now, 10, "MemcpyD2D"))
        now += 50
        for _ in range(2):
            compute += [kernel("dot.1", now, 5, "Memset"), kernel("dot.1", now + 5, 45, "gemm")]
            compute += [kernel("sort.2", now + 50 + part * sort / 3, sort / 3, name) for part, name in _SORT]
            now += 50 + sort
        compute.append(kernel("negate.6", now, 50))
        network.append(kernel("psum.5", now, 250, "ncclDevKernel_AllReduce"))
    lines = {"Stream #1(Compute)": compute, "Stream #2(Compute)": network, "XLA Ops": compute}
    return plane(f"/device:GPU:{device}", lines, gpu_device_name="NVIDIA H100 80GB HBM3")


_SORT = list(enumerate(("histogram", "sweep", "sweep")))


def logged(folder, data, host="host", run="run"):
    """Puts a profile where the profiler would. Gives the log folder."""
    ending = "trace.json.gz" if data.startswith(b"\x1f\x8b") else "xplane.pb"
    path = folder / "plugins" / "profile" / run / f"{host}.{ending}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return folder


def project(folder, logs="logs"):
    """A Python file, its dump and its profile. Gives the dump's path."""
    (folder / "model.py").write_text(PYTHON)
    logged(folder / logs, xspace(gpu()))
    dump = folder / "dump" / "module_0007.jit_step.sm_9.0a_gpu_after_optimizations.txt"
    dump.parent.mkdir()
    dump.write_text(MODULE.replace('"model.py"', json.dumps(str(folder / "model.py"))))
    return dump
