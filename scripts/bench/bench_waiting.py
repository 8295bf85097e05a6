"""Context switches, as perf sched record saves them, to each thread's running and waiting time."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from harness import Bench, Pipeline, check, output_of, pipeline
from sources.perf.sched_data import BusyMachine

SWITCHES = 1_000_000
SWITCHES_PER_LAP = 50_000
SWITCHES_PER_SHORT_LAP = 2000  # zstd finds each of these laps in the one before
TOTALS = "perf-tokenize --totals {0} | jit-resolve | frame-intern --totals | frame-symbolize"


def running_times(path: Path) -> Counter[int]:
    times: Counter[int] = Counter()
    dump = pipeline(TOTALS.format(path) + " | record-dump --kind state_total")
    for row in map(json.loads, output_of(dump).splitlines()):
        if row["state"] == "running":
            times[row["tid"]] += int(row["weight"])
    return times


def checked_report(path: Path, machine: BusyMachine, laps: int) -> Pipeline:
    known = {tid: laps * time for tid, time in machine.running.items()}
    check(running_times(path) == known, f"each thread of {path} runs as long as it was made to")
    return pipeline(TOTALS.format(path) + " | profile-report")


def compare_with_perf(bench: Bench) -> None:
    machine, laps = BusyMachine(SWITCHES_PER_LAP), SWITCHES // SWITCHES_PER_LAP
    path = bench.made(f"sched-{SWITCHES}.data", lambda path: machine.write(path, laps))
    ours = checked_report(path, machine, laps)
    peer = pipeline(f"perf sched timehist -s -i {path}")
    check(f"context switches: {SWITCHES}\n" in output_of(peer), "perf reads every switch")
    work = f"{SWITCHES:,} context switches to a report"
    bench.compare(work, ours, peer, "perf sched timehist -s", path, target=3)


def compressed_report(bench: Bench, machine: BusyMachine, switches: int) -> Pipeline:
    """Ten million switches take 3 GB. In pipe mode they can be read as they are decompressed."""
    laps = switches // SWITCHES_PER_SHORT_LAP

    def make(path: Path) -> None:
        with subprocess.Popen(["zstd", "-qfo", path], stdin=subprocess.PIPE) as zstd:
            assert zstd.stdin is not None
            machine.write_pipe(zstd.stdin, laps)

    return checked_report(bench.made(f"sched-{switches}.data.zst", make), machine, laps)


def run(bench: Bench) -> None:
    compare_with_perf(bench)

    machine = BusyMachine(SWITCHES_PER_SHORT_LAP)
    tenth, whole = (compressed_report(bench, machine, size) for size in (SWITCHES, 10 * SWITCHES))
    work = f"{10 * SWITCHES:,} context switches"
    bench.grow(work, tenth, whole, flat_memory=True)
    bench.at_most(f"Memory for {work}", bench.results.growths[-1].whole.memory, 64, "MiB")
