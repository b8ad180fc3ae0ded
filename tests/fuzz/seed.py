"""seed.py FOLDER: writes each fuzzer's first inputs, from the conformance cases, to FOLDER/<fuzzer>."""

from __future__ import annotations

import hashlib
import sys
from pathlib import Path

from conformance import Suite

CASES = Path(__file__).resolve().parents[1] / "conformance" / "cases"
PLAIN_CSV_IN_BLOCKS_OF_8 = bytes([0, 7])


def main() -> None:
    corpora = {name: Path(sys.argv[1], name) for name in ("sql", "csv", "frame")}
    for corpus in corpora.values():
        corpus.mkdir(parents=True, exist_ok=True)

    def add(fuzzer: str, content: bytes) -> None:
        (corpora[fuzzer] / hashlib.sha1(content).hexdigest()).write_bytes(content)

    for suite in map(Suite.load, CASES.rglob("*.cases")):
        for case in suite.cases:
            with suite.script(case, 1) as script:
                add("sql", script.read_bytes().replace(bytes(script.parent), b"."))
                for file in script.parent.rglob("*.csv"):
                    add("csv", PLAIN_CSV_IN_BLOCKS_OF_8 + file.read_bytes())


if __name__ == "__main__":
    main()
