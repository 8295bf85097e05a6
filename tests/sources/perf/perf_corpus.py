"""Checks perf-tokenize on real recordings, against other readers. See perf_corpus.bats."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORPUS = Path(os.environ["CORPUS"]) / "perf"
EXPECTED = json.loads((CORPUS / "EXPECTED.json").read_text())["files"]

Row = dict[str, Any]


def run(*commands: list[str | Path]) -> str:
    data = b""
    for command in commands:
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return data.decode(errors="replace")


def sample_fields(name: str, fields: str) -> list[list[str]]:
    text = run(
        ["perf-tokenize", "--quiet", CORPUS / name],
        ["record-dump", "--quiet", "--kind", "raw_sample", "--fields", fields],
    )
    return [line.split("\t") for line in text.splitlines()]


def require_equal(what: str, actual: Any, expected: Any) -> None:
    if actual != expected:
        sys.exit(f"{what}:\n  actual   {actual}\n  expected {expected}")


def check_counts() -> None:
    for name, expected in EXPECTED.items():
        counts = Counter(event for event, in sample_fields(name, "event"))
        # The corpus counts records. In this file each one also carries a follower's counter.
        followers = {"instructions": 12} if name.endswith("perf_with_add_counter.data") else {}
        require_equal(name, dict(counts), expected["events"] | followers)
    print(len(EXPECTED))


def perf_report(name: str) -> list[dict[tuple[int, str], tuple[int, int]]]:
    """For each event: the samples and the period of each thread, under each of its names."""
    options = "--stdio --force --no-children --no-group --no-branch-stack -g none --itrace=e"
    command = ["perf", "report", *options.split(), "-t", "\t", "-F", "sample,period,pid,comm"]
    text = subprocess.run(
        [*command, "-s", "pid,comm", "-w", "20,20,99,99", "-i", CORPUS / name],
        capture_output=True,
        check=True,
    ).stdout.decode(errors="replace")
    events = []
    for table in text.split("# Samples:")[1:]:
        threads: dict[tuple[int, str], tuple[int, int]] = {}
        for line in table.splitlines()[1:]:
            if line.strip() and not line.startswith("#"):
                count, period, thread, comm = (cell.strip() for cell in line.split("\t"))
                tid = int(thread.split(":")[0])
                key = (tid, str(tid) if comm == f":{tid}" else comm)
                old_count, old_period = threads.get(key, (0, 0))
                threads[key] = (old_count + int(count), old_period + int(period))
        if threads:
            events.append(threads)
    return events


def our_report(name: str) -> list[dict[tuple[int, str], tuple[int, int]]]:
    dump: list[str | Path] = ["record-dump", "--quiet", "--kind", "thread", "--kind", "raw_sample"]
    text = run(["perf-tokenize", "--quiet", CORPUS / name], dump)
    rows = [json.loads(line) for line in text.splitlines()]
    names = {row["id"]: row["name"] or str(row["tid"]) for row in rows if row["kind"] == "thread"}
    events: dict[str, dict[tuple[int, str], tuple[int, int]]] = {}
    for row in rows:
        if row["kind"] == "raw_sample":
            threads = events.setdefault(row["event"], {})
            key = (row["tid"], names[row["thread_id"]].strip())
            count, period = threads.get(key, (0, 0))
            threads[key] = (count + 1, period + row["weight"])
    return list(events.values())


def check_threads() -> None:
    names = [name for name, expected in EXPECTED.items() if expected["perf_6_1"] == "agrees"]
    with ThreadPoolExecutor() as pool:
        reports = list(zip(names, pool.map(our_report, names), pool.map(perf_report, names)))
    for name, ours, theirs in reports:
        require_equal(f"{name} has samples", bool(ours), True)
        for event in ours:  # perf names some events differently, so match them by content
            closest = min(theirs, key=lambda other: len(event.items() ^ other.items()))
            require_equal(name, event.items() - closest.items(), closest.items() - event.items())
    print(len(names))


@dataclass
class Frame:
    name: str
    path: str
    type: str
    rel_pc: int

    def is_java(self) -> bool:
        return self.path.startswith("[JIT") or self.is_dex()

    def is_dex(self) -> bool:
        return self.path.endswith((".vdex", ".jar", ".apk", ".dex"))

    def is_art(self) -> bool:
        return self.path.endswith("/libart.so") or self.name.endswith("jni_trampoline")

    def name_or_address(self) -> str:
        return self.name or f"{os.path.basename(self.path)}[+{self.rel_pc:x}]"


def without_art_frames(stack: list[Frame]) -> list[Frame]:
    def touches_java(index: int, step: int) -> bool:
        while 0 <= index < len(stack) and stack[index].is_art():
            index += step
        return 0 <= index < len(stack) and stack[index].is_java()

    def is_native_method(index: int) -> bool:
        called_by_trampoline = index > 0 and stack[index - 1].name.endswith("jni_trampoline")
        return called_by_trampoline and not stack[index].name.endswith("jni_trampoline")

    return [
        frame
        for index, frame in enumerate(stack)
        if not frame.is_art()
        or is_native_method(index)
        or not (touches_java(index, -1) or touches_java(index, 1))
    ]


def with_jit_as_dex(stack: list[Frame], dex_paths: dict[str, str]) -> list[Frame]:
    result: list[Frame] = []
    for index, frame in enumerate(stack):
        if frame.path.startswith("[JIT") and frame.name in dex_paths:
            if index > 0 and stack[index - 1].is_dex() and stack[index - 1].name == frame.name:
                continue
            frame = Frame(frame.name, dex_paths[frame.name], "managed", frame.rel_pc)
        result.append(frame)
    return result


def simpleperf_samples(name: str) -> list[tuple[Row, list[Frame]]]:
    """Our samples, root first, with what simpleperf's reports do to Java stacks."""
    tokenize: list[str | Path] = ["perf-tokenize", "--quiet", CORPUS / "simpleperf" / name]
    dex_paths = {}
    for line in run(tokenize, ["record-dump", "--kind", "symbol"]).splitlines():
        symbol = json.loads(line)
        if Frame("", symbol["binary"], "", 0).is_dex():
            dex_paths[symbol["name"]] = symbol["binary"]

    paths = {0: "unknown"}
    frames: dict[int, Frame] = {}
    stacks: dict[int, list[Frame]] = {0: []}
    samples = []
    stages = [[tool, "--quiet"] for tool in ("frame-intern", "frame-symbolize", "record-dump")]
    for line in run(tokenize, *stages).splitlines():
        row = json.loads(line)
        if row["kind"] == "mapping":
            paths[row["id"]] = row["name"]
        elif row["kind"] == "frame":
            path = paths[row["mapping"]]
            frames[row["id"]] = Frame(row["name"], path, row["type"], int(row["rel_pc"], 16))
        elif row["kind"] == "callsite":
            stacks[row["id"]] = [*stacks[row["parent"]], frames[row["frame"]]]
        elif row["kind"] == "sample":
            stack = with_jit_as_dex(without_art_frames(stacks[row["callsite"]]), dex_paths)
            samples.append((row, stack))
    return samples


def print_folded(name: str, *options: str) -> None:
    """Prints what simpleperf's stackcollapse.py would, from our names."""
    samples = simpleperf_samples(name)
    event = options[-1] if "--event-filter" in options else samples[0][0]["event"]
    periods: Counter[str] = Counter()
    for row, stack in samples:
        names = [row["thread"]]
        if "--pid" in options or "--tid" in options:
            names[0] += f"-{row['pid']}" + (f"/{row['tid']}" if "--tid" in options else "")
        for frame in stack[:-1]:
            is_shown = frame.name or "--addrs" in options
            names.append(frame.name_or_address() if is_shown else "unknown")
            if "--jit" in options and frame.path == "[JIT app cache]":
                names[-1] += "_[j]"
            if "--kernel" in options and frame.type == "kernel":
                names[-1] += "_[k]"
        if row["event"] == event:
            periods[";".join(names)] += row["weight"]
    for stack_text, period in sorted(periods.items()):
        print(stack_text, period)


def without_style(name: str) -> str:
    """The demanglers of GNU and LLVM bracket and space some C++ names differently."""
    if "enable_if<" in name or ".llvm." in name:
        return re.sub(r"\[clone|[]() ]", "", name)
    return name


def check_script(name: str, report: str) -> None:
    """Compares every frame with a report by simpleperf's report_sample.py."""
    expected = []
    for block in (CORPUS / "simpleperf" / report).read_text().strip().split("\n\n"):
        head, *lines = block.splitlines()
        thread, rest = head.split("\t")
        names = [re.sub(r"^\s*\w+ (.*) \(.*\)$", r"\1", line) for line in lines]
        expected.append((thread, int(rest.split()[3]), [*map(without_style, names)]))

    samples = simpleperf_samples(name)
    require_equal("samples", len(samples), len(expected))
    for (row, stack), wanted in zip(samples, expected):
        names = [without_style(frame.name_or_address()) for frame in reversed(stack)]
        require_equal(f"at {row['ts']}", (row["thread"], row["weight"], names), wanted)
    print(len(samples))


if __name__ == "__main__":
    checks: dict[str, Any] = {
        "counts": check_counts,
        "threads": check_threads,
        "folded": print_folded,
        "script": check_script,
    }
    checks[sys.argv[1]](*sys.argv[2:])
