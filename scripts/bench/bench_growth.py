"""Each source and each hard shape beside a tenth of it, and inputs that do not repeat.

bench_art.py and bench_etm.py measure the growth of those two sources.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bench_etm
import bench_unwind
from support import large_inputs as inputs
from harness import Bench, Pipeline, check, output_of, peak_memory, pipeline

NAMING = "frame-intern --totals | frame-symbolize | stack-fold"
PERF = f"perf-tokenize {{0}}/perf.data | jit-resolve --symfs {{0}} | {NAMING}"
POOLED = PERF.replace("perf-tokenize", "perf-tokenize --totals")
DWARF = f"perf-tokenize {{0}} | frame-unwind | jit-resolve | {NAMING}"
PERFETTO = "perfetto-tokenize {0} | frame-intern --totals | stack-fold"
PPROF = "pprof-tokenize {0} | stack-fold"
FOLDED = "folded-tokenize {0} | stack-fold"
ART = "art-tokenize --totals {0} | stack-fold"


@dataclass
class Case:
    work: str  # of the count
    write: Callable[[Path, int], None]
    count: int
    command: str  # of the input's path
    answer: Callable[[int], tuple[int, int]]  # by the count: the weight, and the fewest stacks


def usual(count: int) -> tuple[int, int]:
    """A few of the usual stacks may never be drawn."""
    return count, inputs.STACKS - 100


# Only the number of events grows.
SOURCES = {
    "JIT": Case("{:,} JIT samples", inputs.jit_samples, 1_800_000, PERF, usual),
    "Perfetto": Case(
        "{:,} Perfetto slices", inputs.slices, 2_000_000, PERFETTO, lambda n: (n // 10, 900)
    ),
    "pprof": Case("{:,} pprof samples", inputs.pprof_samples, 1_000_000, PPROF, usual),
    "Folded": Case("{:,} folded lines", inputs.folded_lines, 1_000_000, FOLDED, usual),
}

DISTINCT = Case("{:,} distinct stacks", inputs.distinct_stacks, 1_000_000, FOLDED, lambda n: (n, n))

SHAPES = [
    Case("Stacks {:,} deep", inputs.deep_slices, 10_000, PERFETTO, lambda _: (50, 25)),
    Case("{:,} threads", inputs.threads, 10_000, PERF, lambda n: (20 * n, 4 * n)),
    Case("{:,} short-lived forks", inputs.forks, 10_000, PERF, lambda n: (10 * n, 10)),
    Case("{:,} falling JIT loads", inputs.falling_loads, 1_000_000, PERF, lambda n: (n // 100, 1)),
    Case("{:,} JIT samples, recompiled every 10", inputs.jit_churn, 300_000, PERF, usual),
    Case("{:,} mappings", inputs.mappings, 100_000, PERF, lambda n: (n, 1)),
]

# What these cases count comes and goes, and the stacks stay the same.
PASSING = [
    Case("{:,} JIT reloads", inputs.jit_reloads, 500_000, POOLED, lambda n: (n, inputs.FUNCTIONS)),
]
MOST_PASSING_GROWTH = 1.2

EXITS = 200_000
BUILDS = {
    "exited processes": inputs.short_processes,
    "exited processes with thread states": inputs.switched_processes,
    "exited processes with --off-cpu": inputs.off_cpu_processes,
}
SUMMED_FORMATS = ["folded", "text", "svg", "html", "pprof"]
MOST_MIB_FOR_DISTINCT_STACKS = 135


def stacks_of(stages: Pipeline) -> Counter[tuple[str, ...]]:
    return bench_unwind.folded_stacks(output_of(stages))


def checked(bench: Bench, case: Case, count: int) -> Pipeline:
    path = bench.made(f"{case.write.__name__}-{count}", lambda path: case.write(path, count))
    stages = pipeline(case.command.format(path))
    stacks = stacks_of(stages)
    weight, fewest_stacks = case.answer(count)
    check(stacks.total() == weight, f"{path} weighs {weight}")
    check(len(stacks) >= fewest_stacks, f"the stacks of {path} stay apart")
    check({stack[-1] for stack in stacks} <= {"leaf", "leaf+0x8"}, f"{path} has the right leaves")
    return stages


def grow(bench: Bench, case: Case, flat_memory: bool) -> None:
    tenth, whole = checked(bench, case, case.count // 10), checked(bench, case, case.count)
    bench.grow(case.work.format(case.count), tenth, whole, flat_memory)


def planned(arguments: str) -> Pipeline:
    return pipeline(output_of(pipeline(f"tracepipe -n {arguments}")).strip())


def checked_build(bench: Bench, write: Callable[[Path, int], None], count: int) -> Path:
    path = bench.made(f"{write.__name__}-{count}", lambda path: write(path, count)) / "perf.data"
    stacks = stacks_of(planned(f"--format folded --event cpu-clock {path}"))
    check(list(stacks.values()) == [count] * 3, f"each process of {path} has three stacks")
    return path


def summing_pipelines(path: Path) -> dict[str, Pipeline]:
    """By output. profile-diff reads the stream that the driver writes for it."""
    pipelines = {name: planned(f"--format {name} {path}") for name in SUMMED_FORMATS}
    to_stream = planned(f"--totals --format tps {path}")
    output_of(planned(f"--totals {path} -o {path.with_suffix('.tps')}"))
    pipelines["diff"] = [*to_stream, ["profile-diff", "-", str(path.with_suffix(".tps"))]]
    return pipelines


def limit_memory_of_exits(bench: Bench) -> None:
    for work, write in BUILDS.items():
        tenth = summing_pipelines(checked_build(bench, write, EXITS // 10))
        for output, whole in summing_pipelines(checked_build(bench, write, EXITS)).items():
            growth = peak_memory(whole) / peak_memory(tenth[output])
            what = f"Memory of {EXITS:,} {work} to {output}, to that of a tenth"
            bench.at_most(what, growth, MOST_PASSING_GROWTH, "times")


def limit_memory_of_reloads(bench: Bench) -> None:
    """The page is left out, since here it grows with the time buckets that each stack fills."""
    (case,) = PASSING
    folders = [f"{case.write.__name__}-{count}" for count in (case.count // 10, case.count)]
    for output in ("text", "svg", "pprof"):
        tenth, whole = (
            peak_memory(planned(f"--format {output} --symfs {folder} {folder}/perf.data"))
            for folder in folders
        )
        what = f"Memory of {case.work.format(case.count)} to {output}, to that of a tenth"
        bench.at_most(what, whole / tenth, MOST_PASSING_GROWTH, "times")


def limit_memory(bench: Bench) -> None:
    limit_memory_of_exits(bench)
    for case in PASSING:
        tenth, whole = checked(bench, case, case.count // 10), checked(bench, case, case.count)
        tenfold = Counter({stack: 10 * weight for stack, weight in stacks_of(tenth).items()})
        work = case.work.format(case.count)
        check(stacks_of(whole) == tenfold, f"{work} have the stacks of a tenth")
        growth = peak_memory(whole) / peak_memory(tenth)
        bench.at_most(f"Memory of {work}, to that of a tenth", growth, MOST_PASSING_GROWTH, "times")
    limit_memory_of_reloads(bench)

    grow(bench, DISTINCT, flat_memory=False)
    memory = bench.results.growths[-1].whole.memory
    work = DISTINCT.work.format(DISTINCT.count)
    bench.at_most(f"Memory of {work}", memory, MOST_MIB_FOR_DISTINCT_STACKS, "MiB")


def grow_dwarf(bench: Bench) -> None:
    seed = bench.made("node-dwarf.data", bench_unwind.record)
    replay = bench.made("node-dwarf-10.data", lambda path: inputs.replay_recording(path, seed, 10))
    tenth, whole = pipeline(DWARF.format(seed)), pipeline(DWARF.format(replay))
    once = stacks_of(pipeline(DWARF.format(seed) + " --weight samples"))
    tenfold = stacks_of(pipeline(DWARF.format(replay) + " --weight samples"))
    alike = sum(min(10 * count, tenfold[stack]) for stack, count in once.items())
    check(tenfold.total() == 10 * once.total(), "ten laps have ten times the samples")
    check(alike >= 0.99 * tenfold.total(), "the later laps have the stacks of the first")
    bench.grow(f"{tenfold.total():,} DWARF samples", tenth, whole, flat_memory=True)
    bench.rate("DWARF: node, as recorded", tenth, once.total(), "samples")


def rate_drawn_inputs(bench: Bench) -> None:
    for source, case in SOURCES.items():
        count, unit = case.count // 10, case.work.split()[-1]
        bench.rate(f"{source}: stacks drawn at random", checked(bench, case, count), count, unit)

    records = 3_000_000
    trace = bench.made(f"art_walk-{records}", lambda path: inputs.art_walk(path, records))
    stages = pipeline(ART.format(trace))
    check(stacks_of(stages).total() == (records - 1) * 1000, "each record takes a microsecond")
    bench.rate("ART: stacks drawn at random", stages, records, "records")

    atoms = 30_000_000
    snapshot = bench.made(f"etm_walk-{atoms}", lambda path: inputs.etm_walk(path, atoms))
    found = bench_etm.totals(bench_etm.digests(snapshot))
    check(found == [atoms, 4 * atoms, 0], "each atom ends a range of four instructions")
    bench.rate("ETM: branches drawn at random", bench_etm.decoding(snapshot), atoms, "ranges")


def run(bench: Bench) -> None:
    for case in SOURCES.values():
        grow(bench, case, flat_memory=True)
    grow_dwarf(bench)
    limit_memory(bench)
    for case in SHAPES:
        grow(bench, case, flat_memory=False)
    rate_drawn_inputs(bench)
