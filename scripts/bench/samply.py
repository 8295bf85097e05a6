"""samply, the fastest peer for perf.data."""

import json
import os
from pathlib import Path

from harness import Pipeline, conda_program, output_of


def samply(recording: Path, output: Path = Path(os.devnull)) -> Pipeline:
    """It only saves the profile: it starts no server, and opens no browser."""
    options = f"import --save-only --no-open -o {output} {recording}"
    return [[conda_program("samply"), *options.split()]]


def samples_in_samply(recording: Path) -> int:
    saved = Path("samply.json")
    output_of(samply(recording, saved))
    return sum(thread["samples"]["length"] for thread in json.loads(saved.read_text())["threads"])
