"""Holds our verifier against the installed jaxlib's, on the opcodes that TensorFlow's XLA lacks."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from hlo_lsp.verify.checked import Checked
from tests.support.modules import DATA

jaxlib = pytest.importorskip("jaxlib.version")


@pytest.mark.skipif(jaxlib.__version_info__ < (0, 12, 2), reason="this jaxlib lacks some of the opcodes")
def test_errors_exactly_where_the_newest_xla_refuses():
    cases = (DATA / "newest" / "opcodes.hlo").read_text().split("// -----\n")
    texts = [text for text in cases if "<=" not in text and "?" not in text]  # StableHLO needs static sizes.
    script = Path(__file__).with_name("verify_with_jaxlib.py")
    theirs = json.loads(subprocess.check_output([sys.executable, script], input=json.dumps(texts), text=True))
    ours = [any(each.severity == "error" for each in Checked(text).diagnostics()) for text in texts]
    assert [(text, why) for text, why, own in zip(texts, theirs, ours, strict=True) if bool(why) != own] == []
    assert min(sum(ours), len(ours) - sum(ours)) > 5
