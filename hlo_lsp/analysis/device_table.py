"""Every fact that we hold about a device, with its source. A device is what JAX calls one.

That is a whole chip, except on a TPU v2, v3, 7, 7x or 8i, where it is one of the chip's two cores.

| Fact | Of a TPU, from | Of a GPU, from |
|---|---|---|
| Memory | the size in its compiler's out-of-memory errors | XLA's `target_config/specs` |
| Rates, cache, cores | JAX's `tpu_info.py` | the same specs |
| Clock | its bf16 rate over the size of its matrix units | the same specs |
| Links | the book How to Scale Your Model | XLA's `gpu_collective_performance_model.cc` |
| Link to the host | the same book | its generation of PCIe |
| Memory's share | a public profile of a v6e | the H100's table in `gpu_dot_fusion_cost_model.cc` |
| Products' share | assumed | a fit to XLA's `default_matmul_perf_table.txtpb` |

A comment gives the source of any figure that comes from elsewhere.
"""

from collections.abc import Mapping

from hlo_lsp.base.tuples import NamedTuple

_MIB, _GIB, _GIGA, _TERA = 2**20, 2**30, 10**9, 10**12
_USUAL_PRODUCT_SHARE = 0.85  # For a device without a table, we assume the H100's in bf16.


class Device(NamedTuple):
    name: str
    is_gpu: bool
    memory_bytes: int  # What a program can have. On a GPU, JAX's allocator takes only a part of it.
    memory_bandwidth: float  # All bandwidths are in bytes a second.
    memory_share: float  # The part of that which a large copy reaches.
    cache_bytes: int  # A GPU's L2, or a TPU's VMEM.
    cores: int  # A GPU's multiprocessors, or a TPU's TensorCores.
    clock: float  # Cycles a second.
    product_flops: Mapping[str, float]  # The matrix unit's peak by `bf16`, `f32`, `f8` and `s8`, if known.
    product_share: float  # The part of that peak that a large product reaches.
    vector_flops: float  # The peak of all other arithmetic, in f32.
    link_bandwidth: float  # What it can send to the others of a group.
    linked_devices: int | None  # How many those links join. None if they join all that run one program.
    network_bandwidth: float  # What it can send to any other.
    host_bandwidth: float  # In each direction.
    is_checked: bool  # Whether our estimates were held against times that were measured on its chip.


def _tpu(
    name: str,
    gib: float,
    memory: float,
    vmem_mib: int,
    link: float,
    network: float,
    *,
    ghz: float,
    cores: int = 1,
    host: float = 16,
    is_checked: bool = False,
    **teraflops: float,
) -> Device:
    """Bandwidths are in GB/s. `link` is one link's in one direction, and a ring sends along two."""
    return Device(
        name=f"TPU {name}",
        is_gpu=False,
        memory_bytes=int(gib * _GIB),
        memory_bandwidth=memory * _GIGA,
        memory_share=0.8,
        cache_bytes=vmem_mib * _MIB,
        cores=cores,
        clock=ghz * _GIGA,
        product_flops={element_type: rate * _TERA for element_type, rate in teraflops.items()},
        product_share=_USUAL_PRODUCT_SHARE,
        vector_flops=cores * 8 * 128 * 4 * ghz * _GIGA,  # The book gives 4 units in each of 8 by 128 lanes.
        link_bandwidth=2 * link * _GIGA,
        linked_devices=None,
        network_bandwidth=network * _GIGA,
        host_bandwidth=host * _GIGA,
        is_checked=is_checked,
    )


class _Chip(NamedTuple):
    """What several models of GPU share."""

    cores: int
    ghz: float
    teraflops: Mapping[str, float]  # `f32` is TF32, and `vector` is all other arithmetic.
    host: float = 64  # In GB/s.
    product_share: float = _USUAL_PRODUCT_SHARE
    memory_share: float = 0.9
    is_checked: bool = False


def _gpu(name: str, size: int, memory: float, l2_mib: float, link: float, linked: int, chip: _Chip) -> Device:
    """Bandwidths are in GB/s. We assume one network card of 400 Gbit/s for each GPU."""
    rates = {unit: rate * _TERA for unit, rate in chip.teraflops.items()}
    vector = rates.pop("vector")
    return Device(
        name=name,
        is_gpu=True,
        memory_bytes=size,
        memory_bandwidth=memory * _GIGA,
        memory_share=chip.memory_share,
        cache_bytes=int(l2_mib * _MIB),
        cores=chip.cores,
        clock=chip.ghz * _GIGA,
        product_flops=rates,
        product_share=chip.product_share,
        vector_flops=vector,
        link_bandwidth=link * _GIGA,
        linked_devices=linked,
        network_bandwidth=50 * _GIGA,
        host_bandwidth=chip.host * _GIGA,
        is_checked=chip.is_checked,
    )


def _rates(vector: float, bf16: float) -> dict[str, float]:
    """Since the H100 and the MI300X, TF32 has half the rate of bf16, and types of 8 bits have twice."""
    return {"vector": vector, "bf16": bf16, "f32": bf16 / 2, "f8": 2 * bf16, "s8": 2 * bf16}


# XLA's specs have no matrix rates for the V100 and A100, and no MI300X. Those are the makers' stated peaks.
_V100 = _Chip(80, 1.53, {"vector": 15.7, "bf16": 125}, host=16)  # That is f16.
_A100 = _Chip(108, 1.41, {"vector": 19.5, "bf16": 312, "f32": 156, "s8": 624}, host=32, is_checked=True)
# Its shares are fitted to two of the profiles in AMD's TraceLens.
_MI300X = _Chip(304, 2.1, _rates(163.4, 1307), product_share=0.65, memory_share=0.65, is_checked=True)
_H100 = _Chip(132, 1.98, _rates(66.9, 989.2), product_share=0.8)
_H100_PCIE = _Chip(114, 1.755, _rates(51.2, 757), product_share=0.8)
_B200 = _Chip(148, 1.965, _rates(74.4, 2225), product_share=0.75)
_B300 = _Chip(158, 1.965, _rates(79.5, 2376), product_share=0.75)
# Two of these share their host's NVLink-C2C, for which NVIDIA states 450 GB/s.
_GB200 = _Chip(152, 2.062, _rates(80.2, 2398), host=225, product_share=0.75)
_GB300 = _Chip(152, 2.07, _rates(80.5, 2407), host=225, product_share=0.75)
_PCIE = 32

DEVICES = {
    # For the v2 we assume the v3's links, and for the v4i the v4's.
    "v2": _tpu("v2", 7.48, 358, 16, 50, 3.125, ghz=0.7, bf16=23),
    "v3": _tpu("v3", 15.48, 412.5, 16, 50, 3.125, ghz=0.94, bf16=70),  # Google's papers give this clock.
    "v4": _tpu("v4", 30.75, 1230, 16, 45, 6.25, ghz=1.05, cores=2, bf16=275),
    "v5e": _tpu("v5e", 15.75, 820, 128, 45, 3.125, ghz=1.5, bf16=197, s8=394),
    "v5p": _tpu("v5p", 95.74, 2460, 64, 90, 6.25, ghz=1.75, cores=2, bf16=459, s8=918),
    # From here on we take a matrix unit to do two products a cycle, which a profile of the v6e bears out.
    "v6e": _tpu(
        "v6e", 31.25, 1640, 128, 90, 12.5, ghz=1.75, host=32, is_checked=True, bf16=920, f8=920, s8=1840
    ),
    "7x": _tpu("7x", 94.75, 3700, 64, 45, 6.25, ghz=2.2, host=32, bf16=1155, f8=2300),
    # No error of these is known. Each has its nominal size less 1.25 GiB, the most that another reserves.
    # The last three have the 7x's links, by our assumption.
    "v4i": _tpu("v4i", 6.75, 614, 16, 45, 6.25, ghz=1.05, bf16=137),
    "7": _tpu("7", 94.75, 3700, 64, 45, 6.25, ghz=2.2, host=32, bf16=1155, f8=2300),
    "8i": _tpu("8i", 142.75, 4300, 192, 45, 6.25, ghz=2.1, host=32, bf16=550.5, f8=4404),
    "8t": _tpu("8t", 213.75, 6400, 128, 90, 12.5, ghz=1.9, host=32, bf16=996.1, f8=5976.9, s8=996.1),
    "v100": _gpu("V100", 16_935_682_048, 898, 6, 120, 8, _V100),
    "a100": _gpu("A100 80GB", 85_100_068_864, 2039, 40, 240, 8, _A100),
    "a100-40gb": _gpu("A100 40GB", 42_331_013_120, 1555, 40, 240, 8, _A100),
    "a100-pcie": _gpu("A100 PCIe", 79_050_250_240, 2039, 40, _PCIE, 8, _A100),
    "h100": _gpu("H100", 84_942_979_072, 3352, 50, 360, 8, _H100),
    "h100-pcie": _gpu("H100 PCIe", 84_942_979_072, 2039, 50, _PCIE, 8, _H100_PCIE),
    "h200": _gpu("H200", 151_397_597_184, 4800, 50, 360, 8, _H100),
    "b200": _gpu("B200", 191_514_411_008, 7672, 126.5, 720, 8, _B200),
    "b300": _gpu("B300", 297_021_865_984, 7936, 129.25, 720, 8, _B300),
    "gb200": _gpu("GB200", 197_897_748_480, 7928, 129.25, 720, 72, _GB200),
    "gb300": _gpu("GB300", 297_021_079_552, 7928, 129.25, 720, 72, _GB300),
    "mi300x": _gpu("MI300X", 192 * _GIB, 5300, 32, 448, 8, _MI300X),
}

_OTHER_NAMES = {"v4 lite": "v4i", "v5 lite": "v5e", "v5": "v5p", "v6 lite": "v6e", "v7x": "7x", "v7": "7"}


def device_named(name: str) -> Device | None:
    """By its key in `DEVICES`, or as XLA and JAX describe it: `TPU v5 lite`, `NVIDIA A100-SXM4-40GB`."""
    name = name.lower()
    if name.startswith("tpu"):
        model = name.removeprefix("tpu").strip()
        return DEVICES.get(_OTHER_NAMES.get(model, model))
    words = name.replace("-", " ").split()
    gpus = [key for key, device in DEVICES.items() if device.is_gpu and set(key.split("-")).issubset(words)]
    return DEVICES.get(max(gpus, key=len, default=name))
