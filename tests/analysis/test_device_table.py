import pytest

from hlo_lsp.analysis.device_table import DEVICES, device_named
from hlo_lsp.workspace.devices import device_beside, model_beside


@pytest.mark.parametrize(
    ("kind", "gib"),
    [
        ("TPU v2", 7.48),
        ("TPU v3", 15.48),
        ("TPU v4", 30.75),
        ("TPU v4 lite", 6.75),
        ("TPU v5 lite", 15.75),
        ("TPU v5e", 15.75),
        ("TPU v5", 95.74),
        ("TPU v5p", 95.74),
        ("TPU v6 lite", 31.25),
        ("TPU v6e", 31.25),
        ("TPU7", 94.75),
        ("TPU7x", 94.75),
        ("TPU8i", 142.75),
        ("TPU8t", 213.75),
    ],
)
def test_a_tpu_has_less_than_its_nominal_size(tmp_path, kind, gib):
    (tmp_path / "module_0000.jit_f").mkdir()
    (tmp_path / "module_0000.jit_f/topology.textproto").write_text(f'platform_version: "TFRT {kind}\\nBuilt"')
    dump = str(tmp_path / "module_0000.jit_f.after_optimizations.txt")
    assert device_beside(dump).bytes == model_beside(dump).memory_bytes == int(gib * 2**30)


@pytest.mark.parametrize(
    ("description", "key"),
    [
        ("NVIDIA H100 80GB HBM3", "h100"),
        ("NVIDIA H100 PCIe", "h100-pcie"),
        ("NVIDIA A100-SXM4-40GB", "a100-40gb"),
        ("NVIDIA A100-SXM4-80GB", "a100"),
        ("NVIDIA GB200", "gb200"),
        ("NVIDIA B200", "b200"),
        ("AMD Instinct MI300X", "mi300x"),
        ("Radeon 7", None),
        ("TPU v99", None),
        ("", None),
    ],
)
def test_a_device_is_found_by_its_description(description, key):
    assert device_named(description) == DEVICES.get(key)


def test_every_key_names_its_device():
    assert {key: device_named(key) for key in DEVICES} == DEVICES
