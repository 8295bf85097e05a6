"""A JSON trace of a million events to a report, beside jq, which only parses it."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, check, output_of, peak_memory, pipeline

EVENTS = 1_000_000
THREADS = 8
NAMES = 500
DEEPEST = 12


def call_tree(rng: random.Random, start: int, depth: int) -> list[tuple[int, int]]:
    """Returns the start and duration of each call, children first, as compilers write them."""
    calls: list[tuple[int, int]] = []
    end = start + rng.randrange(3)
    for _ in range(rng.randrange(3) if depth < DEEPEST else 0):
        calls += call_tree(rng, end, depth + 1)
        end = sum(calls[-1]) + rng.randrange(5)
    return [*calls, (start, end + rng.randrange(1, 40) - start)]


def events(count: int) -> Iterator[str]:
    rng = random.Random(1)
    clocks = [9_000_000_000] * THREADS
    while count > 0:
        tid = rng.randrange(THREADS)
        calls = call_tree(rng, clocks[tid], 0)[-count:]
        clocks[tid] = sum(calls[-1]) + 1
        count -= len(calls)
        for start, duration in calls:
            name = min(int(rng.paretovariate(1.5)), NAMES)
            yield (
                f'{{"pid":4200,"tid":{4200 + tid},"ph":"X","ts":{start},"dur":{duration},'
                f'"cat":"build","name":"Stage{name}::run",'
                f'"args":{{"detail":"src/part{count % 997}.cc"}}}}'
            )


def write_trace(path: Path, count: int) -> None:
    path.write_text('{"traceEvents":[\n' + ",\n".join(events(count)) + "\n]}\n")


def run(bench: Bench) -> None:
    trace = bench.made("trace.json", lambda path: write_trace(path, EVENTS))
    report = json.loads(output_of(pipeline(f"tracepipe {trace} --format json")))
    check(report["count"] == EVENTS, "every event is a call in the report")

    work = f"{EVENTS:,} events of a JSON trace to a report"
    ours, peer = pipeline(f"tracepipe {trace}"), pipeline(f"jq length {trace}")
    row = bench.compare(work, ours, peer, "jq length", trace, target=4)

    # The driver's own figure is only that of its largest stage.
    stages = pipeline(f"json-trace-tokenize {trace} | frame-intern --totals | profile-report")
    share = 100 * peak_memory(stages) / row.peer.memory
    bench.at_most("Memory on that trace, beside jq's", share, 20, "%")
