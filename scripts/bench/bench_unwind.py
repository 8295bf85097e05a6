"""A DWARF recording of node to named folded stacks, beside `perf script --no-inline`.

node runs with --jitless. perf stops at the first JIT frame and tracepipe goes on, so with JIT code
the two would neither do the same work nor give stacks that can be compared whole.
"""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import Bench, check, output_of, pipeline

LEAST_SAMPLES = 20_000
LEAST_AGREEMENT = 0.99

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

Stack = tuple[str, ...]


def record(path: Path) -> None:
    perf = "perf record -q -N -e cpu-clock:u -F 4000 --call-graph dwarf".split()
    node = ["node", "--jitless", "--no-expose-wasm", "-e", WORKLOAD]
    subprocess.run([*perf, "-o", str(path), *node], check=True)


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


def run(bench: Bench) -> None:
    data = bench.made("node-dwarf.data", record)
    unwound = f"perf-tokenize {data} | frame-unwind | jit-resolve | frame-intern"
    fold = "stack-fold --root none --weight samples"
    peer = f"perf script -i {data} --no-inline"

    # Addresses are compared, as the two programs spell C++ names differently.
    expected = perf_stacks(output_of(pipeline(f"{peer} -F tid,ip,dso")))
    actual = folded_stacks(output_of(pipeline(f"{unwound} | {fold}")))
    samples = expected.total()
    agreement = (expected & as_far_as_perf(actual, expected)).total() / samples
    check(samples >= LEAST_SAMPLES, f"the recording has {LEAST_SAMPLES} samples ({samples})")
    check(actual.total() == samples, "every sample is there")
    check(agreement >= LEAST_AGREEMENT, f"the stacks are perf's ({agreement:.2%} are)")

    named = folded_stacks(output_of(pipeline(f"{unwound} | frame-symbolize | {fold}")))
    with_name = sum(count for stack, count in named.items() if "+0x" not in stack[-1])
    check(with_name >= 0.9 * samples, "nine leaves in ten have a name")

    print(f"{agreement:.2%} of the stacks are perf's, address for address")
    bench.compare(
        f"DWARF recording of {samples} samples to named folded stacks",
        pipeline(f"{unwound} | frame-symbolize | stack-fold"),
        pipeline(peer),
        "perf script --no-inline",
        data,
        target=20,
    )
