"""About 180,000 samples of node under code churn, to named folded stacks and to the page.

perf record leaves the kernel's symbols in $HOME/.debug, where we look first. The last row has no
such copy, as for a recording that was made with -N.
"""

import base64
import json
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

from filters.jit import churn
from harness import Bench, Pipeline, check, conda_program, output_of, pipeline

FOLDER = Path("jit-recording")
RECORDING = FOLDER / "perf.data"
INJECTED = FOLDER / "injected.data"
RESOLVE = f"perf-tokenize {RECORDING} | jit-resolve"
OURS = f"{RESOLVE} | frame-intern --totals | frame-symbolize | stack-fold"
PAGE = f"{RESOLVE} | frame-intern | frame-symbolize --lines | flame-render --format=html"
TARGET = 10
MOST_MIB = 48


def record(workload: Path, phases: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    perf = "perf record -q -e cpu-clock -F 10000 -g -k mono -o perf.data".split()
    node = [*churn.NODE, str(workload), "60", "20", "260"]
    with phases.open("w") as output:
        subprocess.run(perf + node, cwd=FOLDER, stdout=output, check=True)


def check_answers(phases: Path) -> int:
    """Returns the number of samples."""
    stream = FOLDER / "samples.tps"
    for output_format, command in ("folded", OURS), ("html", PAGE):
        planned = output_of(pipeline(f"tracepipe -n --format {output_format} {RECORDING}"))
        check(planned.strip() == command, "this is the pipeline that the driver runs")
    output_of(pipeline(f"{RESOLVE} | frame-intern -o {stream}"))
    ours = churn.score(phases, churn.our_leaves(stream))
    output_of(pipeline(f"perf inject --jit -i {RECORDING} -o {INJECTED}"))
    peer_leaves = list(churn.perf_leaves(INJECTED))
    peer = churn.score(phases, peer_leaves)
    check(ours.wrong == 0, "no leaf is misnamed")
    check(ours.right >= peer.right > 0, "as many leaves are right as with perf inject")

    lines = output_of(pipeline(f"{OURS} --weight samples")).splitlines()
    counts = [line.rpartition(";")[2].rpartition(" ") for line in lines]
    named = sum(int(count) for leaf, _, count in counts if churn.PHASE_IN_NAME.search(leaf))
    check(sum(int(count) for _, _, count in counts) == len(peer_leaves), "every sample is folded")
    check(named == ours.right, "the folded stacks have those leaves")
    return len(peer_leaves)


def page_names() -> str:
    column = re.search(r'id="column-frameNames"[^>]*>([^<]*)', output_of(pipeline(PAGE)))
    return zlib.decompress(base64.b64decode(column[1])).decode() if column else ""


def samply(output: Path) -> Pipeline:
    """It only saves the profile: it starts no server, and opens no browser."""
    options = f"import --save-only --no-open -o {output} {RECORDING}"
    return [[conda_program("samply"), *options.split()]]


def samples_in_samply() -> int:
    saved = FOLDER / "samply.json"
    output_of(samply(saved))
    return sum(thread["samples"]["length"] for thread in json.loads(saved.read_text())["threads"])


def run(bench: Bench) -> None:
    empty_home = os.environ["HOME"]
    os.environ["HOME"] = str(FOLDER.resolve())
    workload = bench.corpus.resolve().parent / "workloads" / "churn.js"
    phases = bench.made("jit-phases.tsv", lambda path: record(workload, path))
    samples = check_answers(phases)
    check(samples_in_samply() == samples, "samply reads every sample")
    check("p59_f19" in page_names(), "the page has the last function that was compiled")
    folded = output_of(pipeline(OURS))
    peer = samply(Path(os.devnull))

    for result, command in ("named folded stacks", OURS), ("the page", PAGE):
        work = f"{samples:,} JIT samples to {result}"
        row = bench.compare(work, pipeline(command), peer, "samply", RECORDING, TARGET)
        bench.at_most(f"Memory of all stages, to {result}", row.ours.memory, MOST_MIB, "MiB")

    os.environ["HOME"] = empty_home
    check(output_of(pipeline(OURS)) == folded, "the running kernel gives the same names")
    work = "JIT samples to named folded stacks, with no build-id cache"
    bench.compare(work, pipeline(OURS), peer, "samply", RECORDING, TARGET)
