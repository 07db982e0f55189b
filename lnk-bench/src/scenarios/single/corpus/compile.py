"""Runs each command of a compile database as far as its errors, and fails if one does."""

import json
import shlex
import subprocess
import sys
from pathlib import Path


def main(database: Path) -> int:
    has_failed = False
    for entry in json.loads(database.read_text()):
        words: list[str] = entry.get("arguments") or shlex.split(entry["command"])
        if subprocess.run([*words, "-fsyntax-only"], cwd=entry["directory"], check=False).returncode != 0:
            has_failed = True
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
