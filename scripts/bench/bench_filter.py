"""record-filter on the slices of 10 million ART records: what a cut costs, and its memory."""

from pathlib import Path

from bench_art import RECORDS, replayed_trace
from harness import Bench, Pipeline, check, measure, output_of, peak_memory, pipeline

CUT = "100.0000005s"
EVERYTHING = "--from=onCreate --thread=main --hide=^java --fold-recursion"


def filtered(trace: Path, options: str) -> Pipeline:
    stages = f"frame-intern -q | record-filter {options} | stack-fold --weight=cpu"
    return pipeline(f"art-tokenize {trace} | {stages}")


def cpu_time(trace: Path, options: str) -> int:
    lines = output_of(filtered(trace, options)).splitlines()
    return sum(int(line.rpartition(" ")[2]) for line in lines)


def run(bench: Bench) -> None:
    trace, smaller = replayed_trace(bench), replayed_trace(bench, RECORDS // 10)
    before, after = cpu_time(trace, f"--end={CUT}"), cpu_time(trace, f"--start={CUT}")
    check(before > 0 and after > 0, "the cut divides the trace")
    check(before + after == cpu_time(trace, ""), "two windows sum to the whole")

    copy, cut = measure(filtered(trace, ""), filtered(trace, f"--start={CUT}"))
    bench.at_most("CPU time with a cut, to that with a copy", cut.cpu / copy.cpu, 2, "times")
    growth = peak_memory(filtered(trace, EVERYTHING)) / peak_memory(filtered(smaller, EVERYTHING))
    bench.at_most("Memory of filtering ten times the records", growth, 1.1, "times")
