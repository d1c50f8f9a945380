"""The child process, with a stand-in for jaxlib that misbehaves as it is told to."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from hlo_lsp.backend import client
from hlo_lsp.backend.client import Limits, NoJaxlib, ask
from hlo_lsp.base.cancellation import Cancelled, stopped_by
from hlo_lsp.base.refusal import Refused
from tests.support.modules import ROOT
from tests.support.protos import bare_python

ROOMY = Limits(60, 2**30)
STAND_IN = """
import os, sys, time, types

class XlaComputation: pass
class HloPrintOptions: pass

def convert(order, **_):
    print("Noise on standard output.", flush=True)
    if order == b"abort":
        print("F1231 10:11:12 77 shape.cc:8] Check failed: has_layout\\n*** Check failure", file=sys.stderr)
        os.abort()
    if order == b"grow":
        bytearray(2**31)
    if order.startswith(b"hang "):
        with open(order[5:], "w") as file:
            file.write(str(os.getpid()))
        time.sleep(600)
    text = f"{os.getpid()} {os.environ.get('XLA_FLAGS')}"
    module = types.SimpleNamespace(to_string=lambda _: text)
    return types.SimpleNamespace(get_hlo_module=lambda: module)

_xla = types.SimpleNamespace(mlir=types.SimpleNamespace(mlir_module_to_xla_computation=convert))
"""


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    """Its Python has neither hlo-lsp nor protobuf."""
    package = tmp_path / "packages" / "jaxlib"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "version.py").write_text("__version__ = '1.0'")
    (package / "xla_client.py").write_text(STAND_IN)
    monkeypatch.setenv("HLO_LSP_PYTHON", bare_python(tmp_path / "venv"))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    yield
    client.end_warm_child()


def order(words, limits=ROOMY):
    return ask("print-stablehlo", [words], limits).blobs[0].decode()


def eventually(get):
    deadline = time.monotonic() + 30
    while not (value := get()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def process_in(path):
    return int(eventually(lambda: path.exists() and path.read_text()))


def is_running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def test_the_child_stays_warm_and_never_sees_the_users_flags(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_dump_to=here")
    first = order(b"")
    assert first.endswith(" None")
    assert order(b"") == first


def test_an_abort_is_reported_with_its_message_and_the_next_request_works():
    before = order(b"")
    with pytest.raises(Refused, match=r"^XLA aborted: Check failed: has_layout$"):
        order(b"abort")
    assert order(b"") != before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited():
    with pytest.raises(Refused, match="more than 1 GiB of memory"):
        order(b"grow")


def test_time_is_limited(tmp_path):
    process = int(order(b"").split()[0])
    with pytest.raises(Refused, match="XLA took more than 1 s"):
        order(b"hang " + bytes(tmp_path / "pid"), Limits(1, 2**30))
    assert not is_running(process)


def test_stopping_a_job_ends_its_child_and_another_job_need_not_wait(tmp_path):
    stop, outcomes = threading.Event(), []

    def job():
        with stopped_by(stop), pytest.raises(Cancelled) as raised:
            order(b"hang " + bytes(tmp_path / "pid"))
        outcomes.append(raised.type)

    thread = threading.Thread(target=job)
    thread.start()
    process = process_in(tmp_path / "pid")
    assert int(order(b"").split()[0]) != process
    stop.set()
    thread.join()
    assert outcomes == [Cancelled]
    assert not is_running(process)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its time limit")
def test_a_busy_child_ends_with_a_parent_that_is_killed(tmp_path):
    code = "import sys; from hlo_lsp.backend.client import *; "
    code += "ask('print-stablehlo', [b'hang ' + sys.argv[1].encode()], Limits(600, 2**30))"
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "pid"], cwd=ROOT) as parent:
        process = process_in(tmp_path / "pid")
        os.kill(parent.pid, signal.SIGKILL)
    eventually(lambda: not is_running(process))


def test_a_python_without_a_working_jaxlib_says_what_is_wrong(tmp_path, monkeypatch):
    (tmp_path / "packages" / "jaxlib" / "xla_client.py").write_text("import numpy_of_the_future")
    with pytest.raises(NoJaxlib, match=r"could not load it .*numpy_of_the_future"):
        order(b"")
    monkeypatch.delenv("PYTHONPATH")
    with pytest.raises(NoJaxlib, match=r"python does not have it\. Install jaxlib there"):
        order(b"")
    monkeypatch.setenv("HLO_LSP_PYTHON", str(tmp_path / "absent"))
    with pytest.raises(NoJaxlib, match="absent cannot be run"):
        order(b"")


def test_a_package_in_the_working_folder_is_not_taken_for_jaxlib(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.chdir(tmp_path / "packages")
    with pytest.raises(NoJaxlib, match="does not have it"):
        order(b"")
