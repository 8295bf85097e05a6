"""A parallel build, of hundreds of short processes, to named folded stacks.

The peer is the faster of samply and perf report. All have the build-id cache that perf record left.
"""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from bench_unwind import folded_stacks, planned_pipeline
from harness import Bench, check, output_of, pipeline, time_once
from samply import samples_in_samply, samply

TARGET = 6
UNITS = 150
FOLDER = Path("parallel-build")

UNIT = """
#include <stdio.h>
#include <stdlib.h>

void print_multiples(const char *count)
{
    for (int i = 0; i < atoi(count); i++)
        printf("%d\\n", i * FACTOR);
}
"""


def record(path: Path) -> None:
    source = FOLDER / "unit.c"
    source.write_text(UNIT)
    perf = f"perf record -q -e cpu-clock -F 4000 -g -o {path}".split()
    build = f"xargs -P 2 -I @ gcc -O2 -DFACTOR=@ -c {source} -o {FOLDER}/@.o".split()
    factors = "\n".join(map(str, range(UNITS)))
    subprocess.run(perf + build, input=factors, text=True, check=True)


def check_answer(data: Path, ours: str) -> int:
    """Returns the number of samples. Few C++ names are compared, as perf spells them otherwise."""
    script = output_of(pipeline(f"perf script -i {data} -G -F pid,ip,sym"))
    samples = [line.split(maxsplit=2) for line in script.splitlines()]
    # Where a kernel function has two names, perf may give the one for early boot or 32-bit calls.
    in_kernel = Counter(
        name
        for _, ip, name in samples
        if re.fullmatch("ffff.{12}", ip) and not name.startswith(("__pi_", "__ia32_"))
    )
    in_lexer = sum(name == "_cpp_lex_direct" for _, _, name in samples)
    leaves: Counter[str] = Counter()
    for stack, count in folded_stacks(output_of(pipeline(f"{ours} --weight samples"))).items():
        leaves[stack[-1].removesuffix("_[k]").partition("(")[0]] += count

    check(len({pid for pid, _, _ in samples}) >= 2 * UNITS, "hundreds of processes were sampled")
    check(leaves.total() == len(samples), "every sample is there")
    check((leaves & in_kernel).total() >= 0.99 * in_kernel.total(), "kernel names are perf's")
    check(leaves["_cpp_lex_direct"] == in_lexer > 0, "gcc's lexer has as many samples as in perf")
    return len(samples)


def run(bench: Bench) -> None:
    FOLDER.mkdir(exist_ok=True)
    os.environ["HOME"] = str(FOLDER.resolve())
    data = bench.made("parallel-build.data", record)
    ours = planned_pipeline(data)
    samples = check_answer(data, ours)
    check(samples_in_samply(data) == samples, "samply reads every sample")

    peers = {
        "samply": samply(data),
        "perf report": pipeline(f"perf report -i {data} --stdio --no-children -g folded"),
    }
    fastest = min(peers, key=lambda name: min(time_once(peers[name])[0] for _ in range(3)))
    work = f"{samples:,} samples of {UNITS} runs of gcc to named folded stacks"
    bench.compare(work, pipeline(ours), peers[fastest], fastest, data, TARGET, ("frame-intern",))
