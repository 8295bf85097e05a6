"""The text of perf script to folded stacks, beside md5sum and whichever collapsers are on PATH.
Also how that source and ftrace's text grow."""

import random
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Bench, Pipeline, check, output_of, pipeline

SAMPLES = 200_000
SWITCHES = 500_000
PERIOD = 250_000
SLICE_NANOSECONDS = 2000
COLLAPSERS = {"inferno-collapse-perf": 1, "stackcollapse-perf.pl": 10}  # with the target ratio


def write_script(path: Path, count: int) -> None:
    """As `perf record -g` gives for a C++ program: 5,000 paths of callers, and many leaves."""
    dice = random.Random(1)

    def frame(function: int, offset: int) -> str:
        name = f"app::Part{function % 97}::step{function}"
        return f"\t{function * 256 + offset:16x} {name}+{offset:#x} (/usr/lib/libapp.so)\n"

    paths = [[frame(1, 8)]]
    while len(paths) < 5000:
        callers = [frame(dice.randrange(2000), 16) for _ in range(dice.randint(1, 4))]
        paths.append(callers + dice.choice(paths))
    with path.open("w") as text:
        for number in range(count):
            thread, callers_index = dice.randrange(4), dice.randrange(len(paths))
            seconds = 1000 + number / 4000
            text.write(f"worker {thread} {100 + thread:5} [{thread:03}] {seconds:12.6f}: ")
            text.write(f"{PERIOD:10} cpu-clock: \n{frame(callers_index % 2000, dice.randrange(8))}")
            text.write("".join(paths[callers_index]) + "\n")


def write_flat_script(path: Path, count: int) -> None:
    """The same without -g, so that each sample is one line."""
    dice = random.Random(1)
    with path.open("w") as text:
        for number in range(count):
            thread, address = dice.randrange(4), dice.randrange(4000)
            seconds = 1000 + number / 4000
            text.write(f"        worker {thread} {100 + thread:5} [{thread:03}] {seconds:12.6f}: ")
            text.write(f"{PERIOD:10} cpu-clock:  {address:16x} app::step{address // 8}")
            text.write(f"+{address % 8:#x} (/usr/lib/libapp.so)\n")


def write_ftrace(path: Path, count: int) -> None:
    """Eight threads take turns, and each turn has one slice."""
    with path.open("w") as text:
        for turn in range(count):
            tid, next_tid = 10 + turn % 8, 10 + (turn + 1) % 8
            events = [
                f"tracing_mark_write: B|10|step{turn % 100}",
                f"sched_waking: comm=app pid={next_tid} prio=120 target_cpu=000",
                "tracing_mark_write: E|10",
                f"sched_switch: prev_comm=app prev_pid={tid} prev_prio=120 prev_state=S ==> "
                f"next_comm=app next_pid={next_tid} next_prio=120",
            ]
            for step, event in enumerate(events):
                seconds = 1000 + (4 * turn + step) / 1e6
                text.write(f"  app-{tid} (   10) [000] ...1 {seconds:.6f}: {event}\n")


def weight_of(stages: Pipeline) -> int:
    return sum(int(line.rpartition(" ")[2]) for line in output_of(stages).splitlines())


def checked(
    bench: Bench, write: Callable[[Path, int], None], count: int, weight: int
) -> tuple[Path, Pipeline]:
    path = bench.made(f"{write.__name__}-{count}", lambda path: write(path, count))
    stages = pipeline(output_of(pipeline(f"tracepipe -n --format folded {path}")).strip())
    check(weight_of(stages) == count * weight, f"{path} weighs {count * weight}")
    return path, stages


def run(bench: Bench) -> None:
    script = partial(checked, bench, write_script, weight=PERIOD)
    path, ours = script(SAMPLES)
    work = f"{SAMPLES:,} samples of perf script's text"
    bench.compare(f"{work} to folded stacks", ours, [["md5sum", str(path)]], "md5sum", path, 1)
    for collapser, target in COLLAPSERS.items():
        if shutil.which(collapser):
            peer = [[collapser, str(path)]]
            check(weight_of(peer) == SAMPLES * PERIOD, f"{collapser} finds every sample")
            bench.compare("The same", ours, peer, collapser, path, target)
    bench.grow(work, script(SAMPLES // 10)[1], ours, flat_memory=True)

    path, ours = checked(bench, write_flat_script, 5 * SAMPLES, PERIOD)
    work = f"{5 * SAMPLES:,} such samples without call chains"
    bench.compare(work, ours, [["md5sum", str(path)]], "md5sum", path, 1)

    ftrace = partial(checked, bench, write_ftrace, weight=SLICE_NANOSECONDS)
    tenth, whole = ftrace(SWITCHES // 10)[1], ftrace(SWITCHES)[1]
    bench.grow(f"{4 * SWITCHES:,} events of ftrace's text", tenth, whole, flat_memory=True)
