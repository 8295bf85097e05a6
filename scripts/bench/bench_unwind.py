"""DWARF recordings of node and of clang to named folded stacks, beside samply.

node runs with --jitless. perf stops at the first JIT frame and tracepipe goes on, so with JIT code
the two would neither do the same work nor give stacks that can be compared whole.
"""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import Bench, check, output_of, pipeline
from samply import samples_in_samply, samply

TARGET = 4
LEAST_AGREEMENT = 0.99
PERF = "perf record -q -N -e cpu-clock:u -F 4000 --call-graph dwarf".split()
FOLD = "stack-fold --root none --weight samples"

# It stops by its own CPU time, so that a busy machine records as many samples as an idle one.
WORKLOAD = """
const zlib = require('zlib');
const tree = (depth) => depth === 0 ? { text: 'leaf ' + Math.random() }
                                    : { left: tree(depth - 1), right: tree(depth - 1), depth };
const spent = () => process.cpuUsage().user + process.cpuUsage().system;
while (spent() < 6e6) {
    const text = JSON.stringify(tree(10));
    JSON.parse(zlib.inflateSync(zlib.deflateSync(text)).toString());
    text.replace(/leaf (\\d)/g, (match, digit) => digit).split(',').sort();
}
"""

TEMPLATES = """
#include <regex>
bool matches(const std::string &text) { return std::regex_match(text, std::regex("a+b")); }
bool matches(const std::wstring &text) { return std::regex_match(text, std::wregex(L"a+b")); }
"""

Stack = tuple[str, ...]


def record(path: Path) -> None:
    node = ["node", "--jitless", "--no-expose-wasm", "-e", WORKLOAD]
    subprocess.run([*PERF, "-o", str(path), *node], check=True)


def record_clang(path: Path) -> None:
    clang = ["clang++", "-O2", "-x", "c++", "-c", "-", "-o", os.devnull]
    subprocess.run([*PERF, "-o", str(path), *clang], input=TEMPLATES, text=True, check=True)


def folded_stacks(folded: str) -> Counter[Stack]:
    stacks: Counter[Stack] = Counter()
    for line in folded.splitlines():
        frames, count = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";"))] += int(count)
    return stacks


def perf_stacks(script: str) -> Counter[Stack]:
    """Spells frames as tracepipe spells unnamed ones. perf marks a cut stack with address -1."""
    stacks: Counter[Stack] = Counter()
    for sample in script.strip().split("\n\n"):
        frames = re.findall(r"^\s*([0-9a-f]+) \((.*)\)$", sample, re.MULTILINE)
        stacks[
            tuple(
                f"{os.path.basename(binary)}+0x{offset}"
                for offset, binary in reversed(frames)
                if offset != "f" * 16
            )
        ] += 1
    return stacks


def as_far_as_perf(ours: Counter[Stack], perfs: Counter[Stack]) -> Counter[Stack]:
    """perf never reads the last word of a stack copy, so it can lack the outermost caller."""
    shortened = ours & perfs
    for stack, count in (ours - perfs).items():
        shortened[stack[1:]] += count
    return shortened


def planned_pipeline(data: Path) -> str:
    return output_of(pipeline(f"tracepipe -n --format folded {data}")).strip()


def check_stacks(data: Path) -> int:
    """Returns the number of samples. It compares addresses, as perf spells C++ names otherwise."""
    unwound = f"perf-tokenize {data} | frame-unwind | jit-resolve | frame-intern"
    expected = perf_stacks(output_of(pipeline(f"perf script -i {data} --no-inline -F tid,ip,dso")))
    actual = folded_stacks(output_of(pipeline(f"{unwound} | {FOLD}")))
    samples = expected.total()
    agreement = (expected & as_far_as_perf(actual, expected)).total() / samples
    check(actual.total() == samples, "every sample is there")
    check(agreement >= LEAST_AGREEMENT, f"the stacks are perf's ({agreement:.2%} are)")
    print(f"{agreement:.2%} of the stacks are perf's, address for address")
    return samples


def compare(bench: Bench, program: str, data: Path, least_samples: int, named_share: float) -> None:
    samples = check_stacks(data)
    check(samples >= least_samples, f"the recording has {least_samples} samples ({samples})")
    check(samples_in_samply(data) == samples, "samply reads every sample")

    ours = planned_pipeline(data)
    named = folded_stacks(output_of(pipeline(f"{ours} --weight samples")))
    with_name = sum(count for stack, count in named.items() if "+0x" not in stack[-1])
    check(with_name >= named_share * samples, f"{named_share:.0%} of the leaves have a name")

    work = f"{samples:,} DWARF samples of {program} to named folded stacks"
    parts = "perf-tokenize", "frame-unwind"
    bench.compare(work, pipeline(ours), samply(data), "samply", data, TARGET, parts)


def run(bench: Bench) -> None:
    compare(bench, "node", bench.made("node-dwarf.data", record), 20_000, named_share=0.9)
    # Debian strips clang, so only what its libraries export has a name.
    compare(bench, "clang", bench.made("clang-dwarf.data", record_clang), 5_000, named_share=0.4)
