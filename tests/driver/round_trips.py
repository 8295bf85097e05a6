"""Seeded properties of saved outputs and of partitions, for round-trips.bats.

The expected stacks come from the calls and samples that made each input, never from the tools."""

import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from filters.select.filter_checks import THREADS, random_trace, require, require_equal
from filters.select.filter_checks import shown, windows

NAMES = ["main", "f(int, char)", "operator new[]", "größe", "retry 3", "a.b$c", "x_samples"]
EVENTS = ["cycles", "cycles_samples", "cpu-clock", "wall", "calls"]
Options = tuple[str, ...]


@dataclass
class Subject:
    """An input, and its stacks under each choice of event and weight."""

    path: str
    stacks: dict[Options, Counter[str]]
    duration: int


def tracepipe(*words: str) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(["tracepipe", *words], capture_output=True, text=True, check=False)
    require(f"tracepipe {words} succeeds", result.returncode == 0, result.stderr)
    return result


def folded(path: str, *options: str) -> Counter[str]:
    lines = tracepipe(path, "--format=folded", *options).stdout.splitlines()
    return Counter({stack: int(n) for stack, _, n in (line.rpartition(" ") for line in lines)})


def method_trace(dice: random.Random, filters: Options = ()) -> Subject:
    trace, calls = random_trace(dice, 80)
    Path("in.trace").write_bytes(trace.buffered())
    wall, cpu, counts = Counter[str](), Counter[str](), Counter[str]()
    for call in calls:
        stack, is_called = shown(call.stack, list(filters))
        if stack:
            line = ";".join([call.thread, *stack])
            wall[line] += call.self_in(0, sys.maxsize)
            cpu[line] += call.cpu_self
            counts[line] += is_called
    stacks: dict[Options, Counter[str]] = {
        ("--weight=wall",): wall,
        ("--weight=cpu",): cpu,
        ("--weight=calls",): counts,
    }
    return Subject("in.trace", stacks, max(call.start for call in calls))


def samples(dice: random.Random) -> Subject:
    """Event names are chosen to look like the names of pprof's sample types."""
    events, time = dice.sample(EVENTS, dice.randint(1, 3)), 0
    stacks: dict[Options, Counter[str]] = {}
    rows: list[dict[str, object]] = [{"kind": "header", "clock": "monotonic"}]
    for number, event in enumerate(events, 1):
        rows.append({"kind": "event", "id": number, "name": event, "has_weight": True})
    for _ in range(100):
        time += dice.choice([0, 1, 1000])
        event, tid = dice.choice(events), dice.choice(list(THREADS))
        stack, period = dice.choices(NAMES, k=dice.randint(1, 4)), dice.randrange(1, 2**40)
        rows.append(
            {"kind": "sample", "ts": time, "pid": 1, "tid": tid, "thread": THREADS[tid]}
            | {"event_id": events.index(event) + 1, "cpu": dice.randint(-1, 1)}
            | {"stack": stack, "weight": period}
        )
        for weight, amount in (("period", period), ("samples", 1)):
            sums = stacks.setdefault((f"--event={event}", f"--weight={weight}"), Counter())
            sums[";".join([THREADS[tid], *stack])] += amount
    rows.insert(1, {"kind": "span", "start": 0, "end": time})
    rows.append({"kind": "end"})
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return Subject("in.jsonl", stacks, time)


def check_saved(subject: Subject, output: str, dice: random.Random, *filters: str) -> None:
    """Every weight comes back, and one that was chosen at the export comes back unasked."""
    chosen = dice.choice(list(subject.stacks)) if output.endswith((".folded", ".pb.gz")) else ()
    said = tracepipe(subject.path, *filters, *chosen, "-o", output).stderr
    require(f"{output} is written without a word", said == "", said)
    if chosen:
        require_equal(f"the default of {output} {chosen}", folded(output), subject.stacks[chosen])
    if not output.endswith(".folded"):
        for options, stacks in subject.stacks.items():
            require_equal(f"{output} {filters} by {options}", folded(output, *options), stacks)


def check_round_trips(dice: random.Random) -> None:
    for subject in method_trace(dice), samples(dice):
        for output in "out.folded", "out.pb.gz", "out.pftrace", "out.tps":
            check_saved(subject, output, dice)


def check_filtered_round_trips(dice: random.Random) -> None:
    keeps_time = dice.choice(["--hide=T.a", "--fold-recursion"])
    check_saved(method_trace(dice, (keeps_time,)), "out.pftrace", dice, keeps_time)

    removes_time = dice.choice(["--focus=T.a", "--ignore=T.b"])
    subject = method_trace(dice, (removes_time,))
    check_saved(subject, dice.choice(["out.pb.gz", "out.tps"]), dice, removes_time)
    said = tracepipe(subject.path, removes_time, "-o", "out.pftrace").stderr
    is_same = all(
        folded("out.pftrace", weight) == subject.stacks[(weight,)]
        for weight in ("--weight=wall", "--weight=cpu")
    )
    require("a timeline warns exactly when it differs", is_same != ("removed" in said), said)


def check_partitions(dice: random.Random) -> None:
    """Each part is one window of one thread, saved in a format of its own and read back."""
    for subject in method_trace(dice), samples(dice):
        parts = []
        for window in windows(dice.sample(range(1, subject.duration), 2)):
            for thread in THREADS.values():
                parts.append(f"part{len(parts)}" + dice.choice([".tps", ".pb.gz"]))
                tracepipe(subject.path, window, f"--thread=^{thread}$", "-o", parts[-1])
        for options, stacks in subject.stacks.items():
            require_equal(f"the parts' sum by {options}", folded(*parts, *options), stacks)


if __name__ == "__main__":
    checks = [check_round_trips, check_filtered_round_trips, check_partitions]
    for seed in sys.argv[2:]:
        print("seed", seed)
        {check.__name__: check for check in checks}[sys.argv[1]](random.Random(seed))
