"""A coverage-guided search for text that breaks the parser or the analyses.

    pip install atheris
    python -m tests.properties.fuzz CORPUS_FOLDER -max_total_time=600

Add what it finds to `tests/properties/test_fuzz_findings.py`.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hlo_lsp.syntax", "hlo_lsp.ir", "hlo_lsp.verify"]):
    from tests.support.samples import check_every_reading, sample_texts


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(dict.fromkeys(text for text in sample_texts() if len(text) < 1500)):
        (folder / f"sample-{number}").write_bytes(text.encode())
    atheris.Setup(
        [*sys.argv, "-max_len=1500"], lambda data: check_every_reading(data.decode(errors="replace"))
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
