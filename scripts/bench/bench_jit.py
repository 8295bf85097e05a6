"""About 180,000 samples of node under code churn, to named folded stacks.

perf record leaves the kernel's symbols in $HOME/.debug, where both sides look first. The last row
has no such copy, as for a recording that was made with -N.
"""

import os
import shutil
import subprocess
from pathlib import Path

from filters.jit import churn
from harness import Bench, check, output_of, pipeline
from results import Timing

FOLDER = Path("jit-recording")
RECORDING = FOLDER / "perf.data"
INJECTED = FOLDER / "injected.data"
RESOLVE = f"perf-tokenize {RECORDING} | jit-resolve"
OURS = f"{RESOLVE} | frame-intern --totals | frame-symbolize | stack-fold"


def map_path() -> Path:
    """Where node wrote the perf map, and the only place where perf looks for it."""
    pid = next(FOLDER.glob("jit-*.dump")).stem.removeprefix("jit-")
    return Path(f"/tmp/perf-{pid}.map")


def record(workload: Path, phases: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    perf = "perf record -q -e cpu-clock -F 10000 -g -k mono -o perf.data".split()
    node = [*churn.NODE, "--perf-basic-prof", str(workload), "60", "20", "260"]
    with phases.open("w") as output:
        subprocess.run(perf + node, cwd=FOLDER, stdout=output, check=True)
    shutil.move(map_path(), FOLDER)


def check_answers(phases: Path, inject: str) -> int:
    """Returns the number of samples."""
    stream = FOLDER / "samples.tps"
    planned = output_of(pipeline(f"tracepipe -n --format folded {RECORDING}")).strip()
    check(planned == OURS, "this is the pipeline that the driver runs")
    output_of(pipeline(f"{RESOLVE} | frame-intern -o {stream}"))
    ours = churn.score(phases, churn.our_leaves(stream))
    output_of(pipeline(inject))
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


def beside_script(bench: Bench, work: str) -> Timing:
    shutil.copy(FOLDER / map_path().name, map_path())
    try:
        script = pipeline(f"perf script -i {RECORDING}")
        return bench.compare(work, pipeline(OURS), script, "perf script", RECORDING, 25).ours
    finally:
        map_path().unlink()


def run(bench: Bench) -> None:
    empty_home = os.environ["HOME"]
    os.environ["HOME"] = str(FOLDER.resolve())
    workload = bench.corpus.resolve().parent / "workloads" / "churn.js"
    phases = bench.made("jit-phases.tsv", lambda path: record(workload, path))
    inject = f"perf inject --jit -i {RECORDING} -o {INJECTED}"
    work = f"{check_answers(phases, inject):,} JIT samples to named folded stacks"
    folded = output_of(pipeline(OURS))

    bench.at_most("Memory of all stages", beside_script(bench, work).memory, 64, "MiB")
    both = [["sh", "-c", f"{inject} && perf script -i {INJECTED}"]]
    bench.compare(work, pipeline(OURS), both, "perf inject --jit, perf script", RECORDING, 100)

    os.environ["HOME"] = empty_home
    check(output_of(pipeline(OURS)) == folded, "the running kernel gives the same names")
    beside_script(bench, "The same, with no build-id cache")
