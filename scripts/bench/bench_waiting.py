"""Context switches, as perf sched record saves them, to each thread's running and waiting time."""

import json
from collections import Counter
from pathlib import Path

from harness import Bench, Pipeline, check, output_of, pipeline
from sources.perf.sched_data import BusyMachine

SWITCHES = 1_000_000
SWITCHES_PER_LAP = 50_000
TOTALS = "perf-tokenize {0} | jit-resolve | frame-intern --totals | frame-symbolize"


def running_times(path: Path) -> Counter[int]:
    times: Counter[int] = Counter()
    dump = pipeline(TOTALS.format(path) + " | record-dump --kind state_total")
    for row in map(json.loads, output_of(dump).splitlines()):
        if row["state"] == "running":
            times[row["tid"]] += int(row["weight"])
    return times


def recording(bench: Bench, machine: BusyMachine, switches: int) -> tuple[Path, Pipeline]:
    laps = switches // SWITCHES_PER_LAP
    path = bench.made(f"switches-{switches}.data", lambda path: machine.write(path, laps))
    known = {tid: laps * time for tid, time in machine.running.items()}
    check(running_times(path) == known, f"each thread of {path} runs as long as it was made to")
    return path, pipeline(TOTALS.format(path) + " | profile-report")


def run(bench: Bench) -> None:
    machine = BusyMachine(SWITCHES_PER_LAP)
    path, ours = recording(bench, machine, SWITCHES)
    peer = pipeline(f"perf sched timehist -s -i {path}")
    check(f"context switches: {SWITCHES}\n" in output_of(peer), "perf reads every switch")
    work = f"{SWITCHES:,} context switches to a report"
    bench.compare(work, ours, peer, "perf sched timehist -s", path, target=3)

    large_path, large = recording(bench, machine, 10 * SWITCHES)
    work = f"{10 * SWITCHES:,} context switches"
    bench.grow(work, ours, large, flat_memory=True)
    bench.at_most(f"Memory for {work}", bench.results.growths[-1].whole.memory, 64, "MiB")
    large_path.unlink()  # It takes 3 GB, and only seconds to write again.
