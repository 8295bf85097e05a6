"""Whole jobs: the cost of starting, many small inputs, a second job, and the memory of a merge."""

import json
import shutil
import subprocess
from pathlib import Path

from harness import Bench, Pipeline, check, measure, output_of, peak_memory

SMALL_TRACES = {
    "art/perflib-basic.trace.gz": "ART",
    "perf/simpleperf/runtest_two_functions_arm64_perf.data": "perf",
    "perfetto/synthetic/track-event-tracks.pftrace": "Perfetto",
    "pprof/go-sample-cpu.pb.gz": "pprof",
}
START_ALLOWANCE_MS = 5

COMPARED_TRACE = "art/perflib-basic.trace.gz"
RUNS_OF_A_SIDE = 100

PACKED_TRACE = "perfetto/real/chrome-track-event.pftrace.gz"
PACKED_COPIES = 8
LEAST_GAIN = 1.7

FEW_RECORDINGS, MANY_RECORDINGS = 5, 50
MOST_GROWTH = 1.1

# It takes each of 64 paths through `left` and `right` in turn, and goes 60 calls deeper. So a few
# runs show nearly all of its stacks, and each run alone has thousands of call sites.
WORKLOAD = """
static volatile int sink;
void dive(int depth) {
    if (depth > 0)
        dive(depth - 1);
    else
        for (int i = 0; i < 50000; i++) sink++;
}
void descend(int path);
void left(int path) { descend(path); }
void right(int path) { descend(path); }
void descend(int path) {
    if (path == 1)
        dive(60);
    else
        (path & 1 ? left : right)(path >> 1);
}
int main(void) { for (int i = 0; i < 1024; i++) descend(64 + i % 64); }
"""


def folding(*arguments: str) -> Pipeline:
    return [["tracepipe", "--quiet", "--format=folded", *arguments]]


def weights(stages: Pipeline) -> dict[str, int]:
    lines = (line.rpartition(" ") for line in output_of(stages).splitlines())
    return {stack: int(weight) for stack, _, weight in lines}


def start_up(bench: Bench) -> None:
    for name, source in SMALL_TRACES.items():
        trace = str(bench.corpus / name)
        printed = output_of(folding("--dry-run", trace))
        folded = output_of(folding(trace))
        check(folded != "" and folded == output_of([["sh", "-c", printed]]), f"{name} folds")

        processes = len(printed.split(" | ")) + 1  # the stages and the driver
        copying = [["cat", trace]] + [["cat"]] * (processes - 1)
        cats, ours = (timing.wall * 1000 for timing in measure(copying, folding(trace)))
        what = f"a small {source} trace to folded stacks ({processes} cats: {cats:.2f} ms)"
        bench.at_most(what, ours, 2 * cats + START_ALLOWANCE_MS, "ms")


def many_small_inputs(bench: Bench) -> None:
    def copies(side: str) -> list[str]:
        names = (f"{side}.{run}.trace.gz" for run in range(RUNS_OF_A_SIDE))
        return [str(bench.made(name, lambda path: shutil.copyfile(trace, path))) for name in names]

    trace = bench.corpus / COMPARED_TRACE
    base, new = copies("base"), copies("new")
    diff, driver = ["profile-diff", "--base", *base, "--new", *new], ["tracepipe", *base, *new]
    weight = sum(weights(folding(str(trace))).values())
    compared = json.loads(output_of([[*diff, "--format=json"]]))
    check(compared["base_inputs"] + compared["new_inputs"] == sorted(base + new), "all are read")
    check(compared["overall"]["base"] == weight == compared["overall"]["new"], "means are a copy")

    ours, drivers = measure([diff], [driver])
    what = f"profile-diff of {2 * RUNS_OF_A_SIDE} small traces, to the driver's time on them"
    bench.at_most(what, ours.wall / drivers.wall, 2, "times")


def second_job(bench: Bench) -> None:
    """The tokenizer does nine tenths of this work, so one job leaves a core idle. It is not so for
    ART traces, even gzipped ones, whose two main stages share the work."""
    packed = str(bench.corpus / PACKED_TRACE)
    expected = {stack: weight * PACKED_COPIES for stack, weight in weights(folding(packed)).items()}
    one, two = (folding(f"--jobs={jobs}", *[packed] * PACKED_COPIES) for jobs in (1, 2))
    check(weights(one) == expected == weights(two), "the copies add up under any --jobs")

    alone, paired = measure(one, two)
    print(f"{PACKED_COPIES} gzipped Perfetto traces to folded stacks")
    for name, timing in (("1 job", alone), ("2 jobs", paired)):
        print(f"  {name:8} {timing.wall:8.3f} s wall {timing.cpu / timing.wall:6.2f} cores busy")
    share = paired.wall / alone.wall
    bench.at_most("Time of 2 jobs, to that of 1", share, 1 / LEAST_GAIN, "times")


def compile_workload(path: Path) -> None:
    compiler = ["gcc", "-O0", "-fPIE", "-pie", "-x", "c", "-o", str(path), "-"]
    subprocess.run(compiler, input=WORKLOAD.encode(), check=True)


def record_workload(path: Path) -> None:
    perf = "perf record -q -N -B -e cpu-clock:u -F 10000 -g --no-bpf-event -o jobs.data ./paths"
    subprocess.run(perf.split(), check=True)
    subprocess.run(["tracepipe", "--quiet", "--format=tps", "jobs.data", "-o", path], check=True)


def merge_memory(bench: Bench) -> None:
    """Each recording has its own pid and addresses."""
    bench.made("paths", compile_workload)
    streams = [str(bench.made(f"paths.{n}.tps", record_workload)) for n in range(MANY_RECORDINGS)]
    peaks = []
    for count in FEW_RECORDINGS, MANY_RECORDINGS:
        merge = [["record-merge", "--aggregate", *streams[:count]]]
        merged = weights([*merge, ["stack-fold"]])
        check(merged == weights([["stack-fold", *streams[:count]]]), "a merge folds as its inputs")
        peaks.append(peak_memory(merge))
        print(f"merging {count} perf recordings: {len(merged)} stacks, {peaks[-1]:.1f} MiB")
    bench.at_most("growth of a merge's memory", peaks[1] / peaks[0], MOST_GROWTH, "times")


def run(bench: Bench) -> None:
    start_up(bench)
    many_small_inputs(bench)
    second_job(bench)
    merge_memory(bench)
