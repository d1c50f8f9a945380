"""What the tests of both editors share."""

import os
import shutil

from tests.support.modules import ROOT

EXTENSION = ROOT / "editors" / "vscode"
PATIENCE = 90  # Seconds to wait for anything. Only a failing test waits that long.


def path_without_server():
    folders = os.environ["PATH"].split(os.pathsep)
    return os.pathsep.join(folder for folder in folders if not shutil.which("hlo-lsp", path=folder))
