"""Reads a JSON list of modules, and prints what the installed jaxlib's verifier says of each, or "".

jaxlib has no call for that. But it verifies any module that a hook swaps in as it compiles another.
"""

import json
import sys

from jaxlib import _hlo, _xla, xla_client

BEFORE_SCHEDULING, AFTER_SCHEDULING = 0, 1
PASSED = "it passed the verifier"
CLIENT = xla_client.make_cpu_client()


def stop(_):
    raise RuntimeError(PASSED)  # The CPU has no kernel for many opcodes, and XLA would abort on some.


def stand_in(module):
    """A module with the same signature."""
    signature = xla_client.XlaComputation(module).program_shape()
    lines = [f"p{n} = {shape} parameter({n})" for n, shape in enumerate(signature.parameter_shapes())]
    lines.append(f'ROOT r = {signature.result_shape()} custom-call(), custom_call_target="none"')
    stub = _hlo.hlo_module_from_text("HloModule m\nENTRY e {\n" + "\n".join(lines) + "\n}")
    return xla_client._xla.mlir.hlo_to_stablehlo(stub.as_serialized_hlo_module_proto())


def verdict(text):
    try:
        module = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
        _xla.register_xla_transform("swap", BEFORE_SCHEDULING, lambda _: module)
        CLIENT.compile_and_load(stand_in(module), xla_client.DeviceList(tuple(CLIENT.devices())))
    except RuntimeError as error:
        return "" if PASSED in str(error) else str(error)
    finally:
        _xla.clear_xla_transform("swap", BEFORE_SCHEDULING)
    raise AssertionError("the hooks did not run")


_xla.register_xla_transform("stop", AFTER_SCHEDULING, stop)
print(json.dumps([verdict(text) for text in json.load(sys.stdin)]))
