"""python -m benchmarks.running FILE...: showing every value with the child warm, against jaxlib's own run.

It runs in a Python that has both hlo-lsp and JAX.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from hlo_lsp.reports.run.records import RunOptions
from hlo_lsp.reports.run.runner import Runner, Wanted
from hlo_lsp.reports.run.values import shown_instructions
from hlo_lsp.verify.checked import Checked

_ROUNDS = 9


def _ours(text: str) -> None:
    """As an editor's Run does."""
    checked = Checked(text)
    runner = Runner(checked, checked.document.modules[0], RunOptions())
    probed = runner.probed()
    shown_instructions(runner.run(Wanted(most_values=16, most_runs=1), probed), probed, 1)


def _theirs(text: str) -> None:
    """Only the result, on arguments of ones."""
    import jax
    import jax.extend
    from jaxlib import _hlo, xla_client

    proto, client = (
        _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto(),
        jax.extend.backend.get_backend(),
    )
    program = client.compile_and_load(xla_client._xla.mlir.hlo_to_stablehlo(proto), client.devices()[:1])
    shapes = xla_client.XlaComputation(proto).program_shape().parameter_shapes()
    arrays = [jax.device_put(jax.numpy.ones(each.dimensions(), each.numpy_dtype())) for each in shapes]
    jax.block_until_ready(program.execute_sharded(arrays).disassemble_into_single_device_arrays())


def _seconds(work: Callable[[str], None], text: str) -> float:
    start = time.perf_counter()
    work(text)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.running", description="Prints a table.")
    parser.add_argument(
        "files", nargs="+", type=Path, help="modules for one device, whose parameters are arrays"
    )
    print("| | jaxlib, ms | every value, ms | ratio |\n|---|---|---|---|")
    for path in parser.parse_args().files:
        text = path.read_text()
        _, *rounds = [(_seconds(_theirs, text), _seconds(_ours, text)) for _ in range(1 + _ROUNDS)]
        theirs, ours = (1000 * statistics.median(each) for each in zip(*rounds, strict=True))
        print(
            f"| {path.name} | {theirs:.0f} | {ours:.0f} | {statistics.median(b / a for a, b in rounds):.1f} |"
        )


if __name__ == "__main__":
    main()
