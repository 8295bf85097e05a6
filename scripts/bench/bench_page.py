"""The page in Chromium with a million distinct stacks, and its size for the JIT recording."""

import json
import os
import random
from pathlib import Path

import bench_jit
from harness import Bench, check, output_of, pipeline

STACKS = 1_000_000
FUNCTIONS = 20_000
DEPTH = 16
MARKED_EVERY = 100
SPEED = Path(__file__).resolve().parents[2] / "tests" / "browser" / "speed.js"


def write_stacks(path: Path) -> None:
    """A walk through a call graph in which each function calls four others."""
    generator = random.Random(1)
    callees = [generator.sample(range(FUNCTIONS), 4) for _ in range(FUNCTIONS)]
    with path.open("w") as output:
        for index, route in enumerate(generator.sample(range(4**DEPTH), STACKS)):
            function, names = 0, ["main"]
            for level in range(DEPTH):
                function = callees[function][route >> 2 * level & 3]
                names.append(f"step{function}")
            if index % MARKED_EVERY == 0:
                names.append("marked")
            output.write(f"{';'.join(names)} 1\n")


def time_large_page(bench: Bench) -> None:
    stacks = bench.made("million.folded", write_stacks)
    output_of(pipeline(f"tracepipe {stacks} -o million.html"))
    times = json.loads(output_of([["node", str(SPEED), "million.html"]]))
    expected = f"{100 / MARKED_EVERY:.1f}% matched ({STACKS // MARKED_EVERY:,})"
    check(times["found"] == expected, "a search finds every marked stack")

    page = "The page of a million distinct stacks"
    bench.at_most(f"{page}: opening it", times["open"], 2000, "ms")
    bench.at_most(f"{page}: the slowest of five zooms", max(times["zooms"]), 100, "ms")
    bench.at_most(f"{page}: the slowest of five searches", max(times["searches"]), 100, "ms")


def weigh_jit_page(bench: Bench) -> None:
    os.environ["HOME"] = str(bench_jit.FOLDER.resolve())
    workload = bench.corpus.resolve().parent / "workloads" / "churn.js"
    bench.made("jit-phases.tsv", lambda path: bench_jit.record(workload, path))
    output_of(pipeline(f"tracepipe {bench_jit.RECORDING} -o jit.html"))
    bench.at_most("The page of the JIT recording", Path("jit.html").stat().st_size / 1e6, 1, "MB")


def run(bench: Bench) -> None:
    time_large_page(bench)
    weigh_jit_page(bench)
