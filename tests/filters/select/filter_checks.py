"""Seeded properties of record-filter, and other tools' stacks in folded form, for filter.bats."""

import json
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from sources.art.art_trace import Trace
from sources.perf.perf_data import Recording

Row = dict[str, Any]
Stack = tuple[str, ...]
NANOSECONDS = 1000  # in a trace's microsecond
THREADS = {1: "main", 2: "worker"}


def run(data: bytes, *command: str) -> bytes:
    return subprocess.run([*command, "-q"], input=data, stdout=subprocess.PIPE, check=True).stdout


def rows_of(stream: bytes, *kinds: str) -> list[Row]:
    dump = run(stream, "record-dump", *(f"--kind={kind}" for kind in kinds))
    return [json.loads(line) for line in dump.splitlines()]


def folded(stream: bytes, *options: str) -> Counter[str]:
    lines = run(stream, "stack-fold", *options).decode().splitlines()
    return Counter({stack: int(n) for stack, _, n in (line.rpartition(" ") for line in lines)})


def require(claim: str, holds: bool, *details: object) -> None:
    if not holds:
        raise SystemExit(f"it is not so that {claim}: {str(details)[:2000]}")


def require_equal(what: str, ours: Counter[str], expected: Counter[str]) -> None:
    require(f"{what} is as expected", ours == expected, ours - expected, expected - ours)


def check_nesting(stream: bytes, gapless: bool) -> None:
    """Every slice has a caller around it, one level up. If `gapless`, callees and self fill it."""
    rows = rows_of(stream, "callsite", "slice")
    parents = {row["id"]: row["parent"] for row in rows if row["kind"] == "callsite"}
    waiting: dict[int, list[Row]] = defaultdict(list)
    for row in (row for row in rows if row["kind"] == "slice"):
        stack, callees = waiting[row["thread_id"]], []
        while stack and stack[-1]["depth"] > row["depth"]:
            callees.append(stack.pop())
        for callee in callees:
            inside = row["ts"] <= callee["ts"] <= row["ts"] + row["dur"] - callee["dur"]
            below = callee["depth"] == row["depth"] + 1
            called = parents[callee["callsite"]] == row["callsite"]
            require("a callee lies in its caller", inside and below and called, row, callee)
        for total, own in (("dur", "self"), ("cpu_dur", "cpu_self")):
            gap = row[total] - row[own] - sum(callee[total] for callee in callees)
            require(f"{total} adds up", row[own] >= 0 and (gap == 0 if gapless else gap >= 0), row)
        stack.append(row)
    require("roots have depth 0", all(r["depth"] == 0 for rows in waiting.values() for r in rows))


def span_of(stream: bytes) -> tuple[int, int]:
    spans = rows_of(stream, "span")
    return min(span["start"] for span in spans), max(span["end"] for span in spans)


def windows(cuts: Iterable[int]) -> list[str]:
    ends = ["", *(f"{cut}ns" for cut in sorted(cuts)), ""]
    return [f"--time={start}..{end}" for start, end in zip(ends, ends[1:])]


def check_partition(path: str, seed: str, *measures: str) -> None:
    """Cuts at random, and at the very start and end of events, and sums the windows."""
    stream, dice = Path(path).read_bytes(), random.Random(seed)
    start, end = span_of(stream)
    kinds = ["--kind=slice", "--kind=sample", "--kind=thread_state"]
    times = run(stream, "record-dump", *kinds, "--fields=ts,dur")
    cuts = [dice.randrange(end - start) for _ in range(2)]
    for line in dice.sample(times.splitlines(), 2):
        ts, dur = (int(cell or 0) for cell in line.split(b"\t"))
        cuts += {ts - start, ts + dur - start}
    parts = [run(stream, "record-filter", window) for window in windows(cuts)]
    for measure in measures:
        whole = folded(stream, measure)
        shares = [folded(part, measure) for part in parts]
        require("the cuts divide the trace", sum(map(bool, shares)) > 1)
        require_equal(f"the sum by {measure}", sum(shares, Counter()), whole)
    spans = [span_of(part) for part in parts]
    require("spans add up", sum(last - first for first, last in spans) == end - start, spans)


@dataclass
class Call:
    thread: str
    stack: Stack
    start: int
    cpu_self: int = 0
    stretches: list[tuple[int, int]] = field(default_factory=list)  # on top of the stack

    def self_in(self, start: int, end: int) -> int:
        return sum(max(0, min(last, end) - max(first, start)) for first, last in self.stretches)

    def cpu_in(self, start: int, end: int) -> Fraction:
        wall = sum(last - first for first, last in self.stretches)
        if wall == 0:
            return Fraction(self.cpu_self if start <= self.start < end else 0)
        return Fraction(self.cpu_self * self.self_in(start, end), wall)


def random_trace(dice: random.Random, records: int) -> tuple[Trace, list[Call]]:
    """Few methods and many ties, so that recursion and calls of no length are common."""
    trace, calls = Trace(threads=THREADS), []
    for tid, thread in THREADS.items():
        wall = cpu = 0
        stack: list[Call] = []
        for _ in range(records):
            step, cpu_step = dice.choice([0, 0, 1, 3, 7]), dice.choice([0, 1, 2])
            if stack:
                stack[-1].stretches.append((wall * NANOSECONDS, (wall + step) * NANOSECONDS))
                stack[-1].cpu_self += cpu_step * NANOSECONDS
            wall, cpu = wall + step, cpu + cpu_step
            if stack and dice.random() < 0.47:
                trace.exit(tid, stack.pop().stack[-1], wall, cpu)
                continue
            names = (*(stack[-1].stack if stack else ()), "T." + dice.choice("abcd"))
            stack.append(Call(thread, names, wall * NANOSECONDS))
            calls.append(stack[-1])
            trace.enter(tid, names[-1], wall, cpu)
    return trace, calls


def shown(stack: Stack, options: list[str]) -> tuple[Stack, bool]:
    """What is left of a stack, and whether its leaf is."""
    asked = dict(option.partition("=")[::2] for option in options)
    if "--focus" in asked and asked["--focus"] not in stack or asked.get("--ignore") in stack:
        return (), False
    left: list[str] = []
    stays = False
    for name in stack:
        recurs = "--fold-recursion" in asked and left[-1:] == [name]
        stays = name != asked.get("--hide") and not recurs
        left += [name] * stays
    return tuple(left), stays


def check_against_calls(
    stream: bytes, calls: list[Call], options: list[str], start: int, end: int
) -> None:
    wall: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    cpu: dict[str, list[Fraction]] = defaultdict(list)
    for call in calls:
        stack, is_called = shown(call.stack, options)
        if stack:
            line = ";".join([call.thread, *stack])
            wall[line] += call.self_in(start, end)
            counts[line] += is_called and start <= call.start < end
            cpu[line].append(call.cpu_in(start, end))
    require_equal(f"wall time with {options}", folded(stream, "--weight=wall"), wall)
    require_equal(f"calls with {options}", folded(stream, "--weight=calls"), counts)
    ours = folded(stream, "--weight=cpu")
    for line in ours.keys() | cpu.keys():
        error = abs(sum(cpu[line], Fraction(-ours[line])))
        rounding = sum(share.denominator != 1 for share in cpu[line])
        require("CPU time is in proportion", error <= rounding, line)


def check_model(seed: str) -> None:
    """Compares slices and totals with what the calls that made the trace come to."""
    dice = random.Random(seed)
    trace, calls = random_trace(dice, 150)
    raw = run(trace.buffered(), "art-tokenize")
    slices, totals = run(raw, "frame-intern"), run(raw, "frame-intern", "--totals")
    choices = ["--focus=T.a", "--ignore=T.b", "--hide=T.a", "--fold-recursion"]
    for options in [dice.sample(choices, count) for count in (0, 1, 3)]:
        start, end = sorted(call.start + dice.choice([0, 333]) for call in dice.sample(calls, 2))
        cut = run(slices, "record-filter", f"--start={start}ns", f"--end={end}ns", *options)
        check_against_calls(cut, calls, options, start, end)
        check_nesting(cut, gapless=not {"--focus=T.a", "--ignore=T.b"} & set(options))
        check_against_calls(run(totals, "record-filter", *options), calls, options, 0, sys.maxsize)


def write_trace(seed: str) -> None:
    sys.stdout.buffer.write(random_trace(random.Random(seed), 6000)[0].buffered())


def write_recording(seed: str) -> None:
    """Long enough for its span to arrive after the first samples."""
    dice, recording, time = random.Random(seed), Recording(), 10**12
    recording.comm(0, 100, "app")
    recording.mmap(0, 100, 0x1000, 0x2000, "/bin/app")
    for _ in range(10000):
        time += dice.choice([0, 1, 1000])
        stack = dice.choices(range(0x1100, 0x1104), k=3)
        recording.sample(time, 100, stack, period=dice.randrange(1, 99))
    sys.stdout.buffer.write(recording.as_file())


def write_schedule(seed: str) -> None:
    """For support/schedule.py. It fills many batches, and leaves its own sums in `expected`."""
    dice, time = random.Random(seed), 10**9
    sums: Counter[str] = Counter()
    since = dict.fromkeys(THREADS.values(), time)
    running = dict.fromkeys(since, "[running]")
    waiting: dict[str, str] = {}
    print(*(f"{time} in {thread}" for thread in since), sep="\n")
    for step in range(20000 + len(since)):
        is_last = step >= 20000
        time += dice.choice([1, 2, 500])
        thread = list(since)[step % 2] if is_last else dice.choice(list(since))
        sums[f"{thread};{waiting.get(thread, running[thread])}"] += time - since[thread]
        since[thread] = time
        stack = ";".join(dice.choices("abc", k=2))
        if is_last:
            print(f"{time} in {thread}\n{time} exit {thread}")
        elif thread in waiting and dice.random() < 0.3:
            print(f"{time} wake {thread} {dice.choice(list(since))}")
        elif waiting.pop(thread, None):
            print(f"{time} in {thread}")
        elif dice.random() < 0.5:
            running[thread] = stack
            print(f"{time} sample {thread} cycles {stack}")
        else:
            waiting[thread] = dice.choice([f"{stack};wait", "[waiting]"])
            if waiting[thread] != "[waiting]":
                print(f"{time} sample {thread} context-switches {waiting[thread]}")
            print(f"{time} out {thread} {dice.choice('SDR')}")
    Path("expected").write_text("".join(sorted(f"{line} {n}\n" for line, n in sums.items())))


def print_folded(weights: Counter[str]) -> None:
    for line in sorted(f"{stack} {weight}" for stack, weight in weights.items()):
        print(line)


def fold_pprof() -> None:
    """Reads `pprof -traces -sample_index=0`."""
    weights: Counter[str] = Counter()
    for block in re.split(r"^-+\+-+\n", sys.stdin.read(), flags=re.M)[1:-1]:
        count, names = block.split(maxsplit=1)
        stack = [name.strip().removesuffix(" (inline)") for name in names.splitlines()]
        weights[";".join(reversed(stack))] += int(count)
    print_folded(weights)


def fold_like_simpleperf(*options: str) -> None:
    """Its stackcollapse.py drops the leaf, and has its own words for frames with no name."""
    weights: Counter[str] = Counter()
    for line in sys.stdin:
        stack, _, weight = re.sub(r"_\[[jk]\]", "", line).rpartition(" ")
        names = [re.sub(r".*\+0x\w+$|^\[unknown\]$", "unknown", name) for name in stack.split(";")]
        weights[";".join(names[:-1] if "--drop-leaf" in options else names)] += int(weight)
    print_folded(weights)


if __name__ == "__main__":
    commands: list[Callable[..., None]] = [
        check_model,
        check_partition,
        fold_like_simpleperf,
        fold_pprof,
        write_recording,
        write_schedule,
        write_trace,
    ]
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
