"""Runs the hlo-lsp bundled with the extension. Start it with `python -I -S`, so that no other is seen."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "dist" / "python"))

    from hlo_lsp.cli.main import main

    sys.exit(main())
