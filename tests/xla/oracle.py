#!/usr/bin/env python3
"""Ask XLA itself about an HLO module.

    oracle.py VERB FILE     prints the reply as JSON

    with Oracle() as xla:
        xla.ask("analyze", text)

    parse, verify   {}. The verifier ignores layouts, and allows mixed precision and unbounded dimensions
    print           "text" as XLA prints it, and the counts "instructions", "effects" and "work"
                    (all but parameter, tuple and get-tuple-element)
    flatten, dce    the same, after giving each call site its own callee, or after HloDCE
    prune           the same, after HloDCE, TupleSimplifier and dead loop parameter removal
    analyze         "values", "schedule" and, up to 400 values, "interference"
    evaluate        "result", on arguments that depend on the parameter shapes alone
    canonical       "text" of the entry and its callees, without names or metadata
    time            processor seconds for "parse", "verify" and "analyze"

A refusal is {"failed": STAGE, "message": ...}. The stage "abort" is a crash or hang, and no verdict.

The first use installs XLA's libraries from the tensorflow-cpu wheel (1.3 GB) and compiles
xla_oracle.cc against them (about a minute, Linux with g++), under ~/.cache/hlo-oracle.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

WHEEL = "tensorflow-cpu==2.22.0"
SOURCE = Path(__file__).with_name("xla_oracle.cc")
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hlo-oracle"
THIRD_PARTY = ["highwayhash", "farmhash_archive/src", "com_googlesource_code_re2"]


def build() -> Path:
    """Return the oracle's executable, building it if this version is not cached."""
    site = CACHE / WHEEL.replace("==", "-")
    program = site / f"oracle-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}"
    if program.exists():
        return program
    print("Building the XLA oracle; this happens once.", file=sys.stderr)
    home = site / "tensorflow"
    if not home.exists():
        pip = [sys.executable, "-m", "pip"]
        if subprocess.run([*pip, "--version"], capture_output=True).returncode:
            pip = ["pip"]
        subprocess.run(
            [*pip, "install", "-q", "--no-deps", "--no-compile", "--target", site, WHEEL], check=True
        )
    partial = program.with_suffix(f".{os.getpid()}")
    includes = [home / "include", *(home / "include" / "external" / name for name in THIRD_PARTY)]
    subprocess.run(
        [
            "g++",
            "-std=c++17",
            "-O1",
            "-w",
            "-DNDEBUG",
            *(f"-I{folder}" for folder in includes),
            SOURCE,
            f"-L{home}",
            "-l:libtensorflow_cc.so.2",
            "-l:libtensorflow_framework.so.2",
            f"-Wl,-rpath,{home}",
            "-o",
            partial,
        ],
        check=True,
    )
    return partial.replace(program)


class Oracle:
    """One oracle process, answering one request at a time."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([build()], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def ask(self, verb: str, text: str) -> dict[str, Any]:
        """A reply with the key "failed" names the stage that refused the module."""
        data = text.encode()
        self._process.stdin.write(f"{verb} {len(data)}\n".encode() + data)
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline().decode(errors="replace"))

    def __enter__(self) -> "Oracle":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.stdin.close()
        self._process.wait()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with Oracle() as xla:
        print(json.dumps(xla.ask(sys.argv[1], Path(sys.argv[2]).read_text()), indent=1))
