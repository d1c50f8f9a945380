"""Reads the files of one run of the profiler."""

import os
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from google.protobuf.message import DecodeError

from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.bundles import is_profile
from hlo_lsp.workspace.profiles import Profile
from hlo_lsp.workspace.recordings.cpu import read_cpu
from hlo_lsp.workspace.recordings.finding import MOST_NEAR, Run, is_trace
from hlo_lsp.workspace.recordings.gpu import read_gpu
from hlo_lsp.workspace.recordings.planes import Plane, number_in
from hlo_lsp.workspace.recordings.programs import CPU, Recording
from hlo_lsp.workspace.recordings.tpu import read_tpu
from hlo_lsp.workspace.recordings.trace_json import planes_of_trace

# An AMD GPU's plane has no name. These go by its compute capability, its cores and its GiB.
_AMD_MODELS = {(9, 4, 304, 192): "AMD MI300X"}


def recording_of(run: Run) -> Recording:
    """Raises `Refused` if a file is damaged, or if no XLA program ran."""
    return _recording(run, tuple(map(disk.version, run)))


@lru_cache(maxsize=MOST_NEAR)
def _recording(run: Run, _: object) -> Recording:
    recording = Recording(run[0] if len(run) == 1 else os.path.dirname(run[0]))
    for path in run:
        data = disk.read_bytes(path)
        host = (
            f"{os.path.basename(path).rpartition('.xplane')[0] or os.path.basename(path)} " if run[1:] else ""
        )
        with disk.naming(path):
            _read_host(path, data, host, recording)
    recording.programs = {key: each for key, each in recording.programs.items() if each.instruction_names}
    if not recording.programs:
        raise Refused(
            f"{recording.path} records no operation of any XLA program. "
            "Run one while the profiler is on, and wait for it with jax.block_until_ready"
        )
    for program in recording.programs.values():
        for track in program.tracks.values():
            for spans in track.kernels.values():
                spans.sort()
    return recording


def _read_host(path: str, data: bytes, host: str, recording: Recording) -> None:
    if is_trace(data):
        _read_planes(planes_of_trace(data), host, recording)
        return
    if not is_profile(data):
        raise Refused("it is not a profile (.xplane.pb or .trace.json.gz)" if data else "it is empty")
    profile = Profile(data)
    try:
        _read_planes(profile.planes, host, recording)
    except DecodeError:
        raise Refused("this profile is cut short or damaged") from None
    for module in profile.modules():
        # A TPU's program has no name yet if none of its steps began during the profile.
        known = recording.programs.get
        program = known((module.name, module.program_id)) or known(("", module.program_id))
        if program and not program.hlo_proto:
            program.name, program.hlo_proto = module.name, module.hlo_proto
            program.holder = path


def _read_planes(messages: Iterable[Any], host: str, recording: Recording) -> None:
    planes = list(map(Plane, messages))
    for plane in planes:
        device = plane.name.partition("/device:")[2]
        if device.startswith(("TPU", "GPU")):
            read = read_tpu if device.startswith("TPU") else read_gpu
            read(plane, host + device, recording)
            recording.device = recording.device or _model_name(plane)
    # Beside an accelerator, the host's events only say when work was handed to it.
    if recording.device in ("", CPU) or not recording.programs:
        for plane in planes:
            if plane.name.endswith("/host:CPU"):
                read_cpu(plane, host, recording)
        recording.device = CPU


def _model_name(plane: Plane) -> str:
    stats = plane.stats
    if name := stats.get("gpu_device_name") or stats.get("device_type_string"):
        return str(name)
    keys = "compute_cap_major", "compute_cap_minor", "core_count", "memory_size"
    major, minor, cores, size = (number_in(stats, key) or 0 for key in keys)
    kind = "TPU" if "TPU" in plane.name else f"{stats.get('device_vendor', '')} GPU".strip()
    return _AMD_MODELS.get((major, minor, cores, round(size / 2**30)), kind)
