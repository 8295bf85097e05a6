"""About 180,000 samples of node under code churn, to named folded stacks and to the page.

perf record leaves the kernel's symbols in $HOME/.debug, where we look first. The last row has no
such copy, as for a recording that was made with -N.
"""

import base64
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

from filters.jit import churn
from harness import Bench, Pipeline, check, output_of, pipeline
from samply import samples_in_samply, samply

FOLDER = Path("jit-recording")
RECORDING = FOLDER / "perf.data"
INJECTED = FOLDER / "injected.data"
TARGET = 10
MOST_MIB = 48
PARTS = "frame-intern", "frame-symbolize"


def record(workload: Path, phases: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    perf = "perf record -q -e cpu-clock -F 10000 -g -k mono -o perf.data".split()
    node = [*churn.NODE, str(workload), "60", "20", "260"]
    with phases.open("w") as output:
        subprocess.run(perf + node, cwd=FOLDER, stdout=output, check=True)


def planned(output_format: str) -> str:
    """The pipeline that the driver runs."""
    return output_of(pipeline(f"tracepipe -n --format {output_format} {RECORDING}")).strip()


def check_answers(phases: Path) -> int:
    """Returns the number of samples."""
    stream = FOLDER / "samples.tps"
    output_of(pipeline(f"perf-tokenize {RECORDING} | jit-resolve | frame-intern -o {stream}"))
    ours = churn.score(phases, churn.our_leaves(stream))
    output_of(pipeline(f"perf inject --jit -i {RECORDING} -o {INJECTED}"))
    peer_leaves = list(churn.perf_leaves(INJECTED))
    peer = churn.score(phases, peer_leaves)
    check(ours.wrong == 0, "no leaf is misnamed")
    check(ours.right >= peer.right > 0, "as many leaves are right as with perf inject")

    lines = output_of(pipeline(planned("folded") + " --weight samples")).splitlines()
    counts = [line.rpartition(";")[2].rpartition(" ") for line in lines]
    named = sum(int(count) for leaf, _, count in counts if churn.PHASE_IN_NAME.search(leaf))
    check(sum(int(count) for _, _, count in counts) == len(peer_leaves), "every sample is folded")
    check(named == ours.right, "the folded stacks have those leaves")
    return len(peer_leaves)


def page_names(page: Pipeline) -> str:
    column = re.search(r'id="column-frameNames"[^>]*>([^<]*)', output_of(page))
    return zlib.decompress(base64.b64decode(column[1])).decode() if column else ""


def run(bench: Bench) -> None:
    empty_home = os.environ["HOME"]
    os.environ["HOME"] = str(FOLDER.resolve())
    workload = bench.corpus.resolve().parent / "workloads" / "churn.js"
    phases = bench.made("jit-phases.tsv", lambda path: record(workload, path))
    to_folded, to_page = pipeline(planned("folded")), pipeline(planned("html"))
    samples = check_answers(phases)
    check(samples_in_samply(RECORDING) == samples, "samply reads every sample")
    check("p59_f19" in page_names(to_page), "the page has the last function compiled")
    folded = output_of(to_folded)
    peer = samply(RECORDING)

    for result, ours in ("named folded stacks", to_folded), ("the page", to_page):
        work = f"{samples:,} JIT samples to {result}"
        row = bench.compare(work, ours, peer, "samply", RECORDING, TARGET, PARTS)
        bench.at_most(f"Memory of all stages, to {result}", row.ours.memory, MOST_MIB, "MiB")

    os.environ["HOME"] = empty_home
    check(output_of(to_folded) == folded, "the running kernel gives the same names")
    work = "JIT samples to named folded stacks, with no build-id cache"
    bench.compare(work, to_folded, peer, "samply", RECORDING, TARGET)
