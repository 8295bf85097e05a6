"""A method trace to a timeline, beside dmtracedump, and to SQLite, beside sqlite3's own import."""

import json
import subprocess
from pathlib import Path

from bench_art import RECORDS, check_answers, check_peer, replayed_trace, to_folded
from harness import Bench, Pipeline, check, output_of, peak_memory, pipeline

SQL_RECORDS = RECORDS // 10


def exporting(trace: Path, sink: str) -> Pipeline:
    return pipeline(f"art-tokenize {trace} | frame-intern | {sink}")


def sql(database: str, query: str) -> str:
    return output_of([["sqlite3", database, query]]).strip()


def compare_timeline(bench: Bench, trace: Path, smaller_trace: Path) -> None:
    ours = exporting(trace, "perfetto-export")
    folded_again = pipeline("perfetto-tokenize | frame-intern --totals | stack-fold")
    check(output_of(ours + folded_again) == output_of(to_folded(trace)), "the timeline reads back")
    check_peer(trace)

    work = "10 million ART records to a Perfetto timeline"
    peer = [["dmtracedump", str(trace)]]
    memory = bench.compare(work, ours, peer, "dmtracedump", trace, target=1 / 1.5).ours.memory
    smaller = peak_memory(exporting(smaller_trace, "perfetto-export"))
    bench.at_most("Memory against a tenth of the records", memory / smaller, 1.1, "times")


def compare_database(bench: Bench, trace: Path) -> None:
    """The peer gets the same table and no journal, and is spared our indexes and other tables."""
    ours = exporting(trace, "sqlite-export -o export.db")
    output_of(ours)
    folded = output_of(to_folded(trace)).splitlines()
    wall = sum(int(line.rpartition(" ")[2]) for line in folded)
    check(int(sql("export.db", "SELECT sum(self_dur) FROM slice")) == wall, "the slices add up")

    with open("slices.csv", "wb") as rows:
        dump = ["sqlite3", "-csv", "export.db", "SELECT * FROM slice"]
        subprocess.run(dump, stdout=rows, check=True)
    peer = [
        [
            "sqlite3",
            ":memory:",
            ".open --new import.db",
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
            sql("export.db", "SELECT sql FROM sqlite_master WHERE name = 'slice'"),
            ".import --csv slices.csv slice",
        ]
    ]
    output_of(peer)
    digest = "SELECT count(*), sum(self_dur), sum(depth), sum(length(name)) FROM slice"
    check(sql("import.db", digest) == sql("export.db", digest), "sqlite3 imports the same rows")

    bench.compare("1 million ART records to SQLite", ours, peer, "sqlite3 .import", trace, target=1)
    for name in "export.db", "import.db", "slices.csv":
        Path(name).unlink()


def measure_firefox(bench: Bench, trace: Path, smaller_trace: Path) -> None:
    """No other program writes this format from a method trace, so there is no peer."""
    smaller = exporting(smaller_trace, "firefox-export")
    threads = json.loads(output_of(smaller + [["gunzip"]]))["threads"]
    weights = [round(ms * 1e6) for thread in threads for ms in thread["samples"]["weight"]]
    folded = output_of(to_folded(smaller_trace)).splitlines()
    wall = sum(int(line.rpartition(" ")[2]) for line in folded)
    check(sum(weights) == wall, "the samples add up")

    ours = exporting(trace, "firefox-export")
    bench.grow("ART records to the Firefox Profiler", smaller, ours, flat_memory=True)


def run(bench: Bench) -> None:
    trace, smaller_trace = replayed_trace(bench), replayed_trace(bench, SQL_RECORDS)
    check_answers(bench, trace, RECORDS)
    compare_timeline(bench, trace, smaller_trace)
    compare_database(bench, smaller_trace)
    measure_firefox(bench, trace, smaller_trace)
