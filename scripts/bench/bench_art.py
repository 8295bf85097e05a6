"""A method trace to folded stacks, beside dmtracedump."""

import json
import re
from collections import defaultdict
from pathlib import Path

from sources.art.art_trace import DUAL_RECORD, ENTER, EXIT, LOW_32, Event, read_buffered
from support.large_inputs import art_walk
from harness import Bench, Pipeline, check, measure, output_of, pipeline

RECORDS = 10_000_000
DRAWN_RECORDS = 3_000_000


def balanced(events: list[Event]) -> list[Event]:
    """Adds exits for the calls that are open at the end, so that replays do not nest."""
    stacks: dict[int, list[int]] = defaultdict(list)
    latest = {event.tid: event for event in events}
    for event in events:
        if event.action == ENTER:
            stacks[event.tid].append(event.method)
        else:
            stacks[event.tid].pop()
    return events + [
        latest[tid]._replace(method=method, action=EXIT)
        for tid, stack in stacks.items()
        for method in reversed(stack)
    ]


def seed(bench: Bench) -> tuple[bytes, list[Event]]:
    head, events = read_buffered(bench.corpus / "art/fenix-buffered.trace.gz")
    return head, balanced(events)


def laps_for(records: int, events: list[Event]) -> int:
    return -(-records // len(events))


def write_replay(path: Path, head: bytes, events: list[Event], laps: int) -> None:
    """Each lap's clocks go on from the last one's, and wrap as a device's would."""
    wall_lap = max(event.wall for event in events)
    cpu_laps = {event.tid: event.cpu for event in events}
    with path.open("wb") as file:
        file.write(head)
        for lap in range(laps):
            records = (
                DUAL_RECORD.pack(
                    tid,
                    method | action,
                    (cpu + lap * cpu_laps[tid]) & LOW_32,
                    (wall + lap * wall_lap) & LOW_32,
                )
                for tid, method, action, wall, cpu in events
            )
            file.write(b"".join(records))


def replayed_trace(bench: Bench, records: int = RECORDS) -> Path:
    """fenix-buffered, replayed until it has at least this many records."""
    head, events = seed(bench)
    laps = laps_for(records, events)
    return bench.made(f"art-{records}.trace", lambda path: write_replay(path, head, events, laps))


def to_folded(trace: Path, options: str = "") -> Pipeline:
    return pipeline(f"art-tokenize --totals {trace} | stack-fold {options}")


def calls_by_leaf(trace: Path) -> dict[str, int]:
    calls: dict[str, int] = defaultdict(int)
    for line in output_of(to_folded(trace, "--weight calls")).splitlines():
        stack, _, weight = line.rpartition(" ")
        calls[stack.rpartition(";")[2]] += int(weight)
    return calls


def check_answers(bench: Bench, trace: Path, records: int) -> None:
    """The seed's published totals, times the laps."""
    expected = json.loads((bench.corpus / "art/EXPECTED.json").read_text())
    seed_wall = expected["files"]["fenix-buffered.trace.gz"]["total_wall_ns"]
    folded = output_of(to_folded(trace)).splitlines()
    wall = sum(int(line.rpartition(" ")[2]) for line in folded)
    check(wall == seed_wall * laps_for(records, seed(bench)[1]), "wall time is the seed's per lap")


def check_peer(trace: Path, method: str = "android.view.View.measure") -> None:
    report = output_of([["dmtracedump", str(trace)]])
    counts = re.findall(rf"^\[\d+\].* (\d+)\+(\d+) +\d+ {re.escape(method)} ", report, re.M)
    peer_calls = sum(int(calls) + int(recursive) for calls, recursive in counts)
    ours = calls_by_leaf(trace)[method]
    check(peer_calls == ours > 0, f"dmtracedump counts the same calls of {method}")


def compare_on_drawn_stacks(bench: Bench) -> None:
    trace = bench.made(f"art_walk-{DRAWN_RECORDS}", lambda path: art_walk(path, DRAWN_RECORDS))
    wall = sum(int(line.rpartition(" ")[2]) for line in output_of(to_folded(trace)).splitlines())
    check(wall == (DRAWN_RECORDS - 1) * 1000, "each record takes a microsecond")
    check_peer(trace, "app.Walk.leaf")
    work = f"{DRAWN_RECORDS:,} ART records that do not repeat, to folded stacks"
    bench.compare(work, to_folded(trace), [["dmtracedump", str(trace)]], "dmtracedump", trace, 12)


def run(bench: Bench) -> None:
    compare_on_drawn_stacks(bench)
    trace = replayed_trace(bench)
    check_answers(bench, trace, RECORDS)
    check_peer(trace)
    planned = output_of(pipeline(f"tracepipe -n --format folded {trace}"))
    check(pipeline(planned) == to_folded(trace), "this is the pipeline that the driver runs")
    ours = bench.compare(
        "10 million replayed ART records to folded stacks",
        to_folded(trace),
        [["dmtracedump", str(trace)]],
        "dmtracedump",
        trace,
        target=8,
    ).ours
    bench.at_most("Memory of all stages", ours.memory, 32, "MiB")

    larger_trace = replayed_trace(bench, 10 * RECORDS)
    check_answers(bench, larger_trace, 10 * RECORDS)
    usual, larger = measure(to_folded(trace), to_folded(larger_trace))
    bench.at_most("Time at 100 million records", larger.wall / usual.wall, 12, "times")
    bench.at_most("Memory at 100 million records", larger.memory / usual.memory, 1.1, "times")
