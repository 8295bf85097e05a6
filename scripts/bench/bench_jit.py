"""About 180,000 samples of node under code churn, to named folded stacks."""

import shlex
import shutil
import subprocess
from pathlib import Path

import churn
from harness import Bench, check, output_of, pipeline

FOLDER = Path("churn")
RECORDING = FOLDER / "perf.data"
INJECTED = FOLDER / "injected.data"
PERF = f"perf --buildid-dir {shlex.quote(str(FOLDER.resolve() / 'cache'))}"
RESOLVE = f"perf-tokenize {RECORDING} | jit-resolve"
OURS = f"{RESOLVE} | frame-intern --totals | frame-symbolize | stack-fold"


def map_path() -> Path:
    """Where node wrote the perf map, and the only place where perf looks for it."""
    pid = next(FOLDER.glob("jit-*.dump")).stem.removeprefix("jit-")
    return Path(f"/tmp/perf-{pid}.map")


def record(workload: Path, phases: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    perf = "perf record -q -N -e cpu-clock -F 10000 -g -k mono -o perf.data".split()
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


def run(bench: Bench) -> None:
    workload = bench.corpus.resolve().parent / "workloads" / "churn.js"
    phases = bench.made("churn-phases.tsv", lambda path: record(workload, path))
    inject = f"{PERF} inject --jit -i {RECORDING} -o {INJECTED}"
    work = f"{check_answers(phases, inject):,} JIT samples to named folded stacks"

    shutil.copy(FOLDER / map_path().name, map_path())
    try:
        script = pipeline(f"{PERF} script -i {RECORDING}")
        result = bench.compare(work, pipeline(OURS), script, "perf script", RECORDING, 25)
    finally:
        map_path().unlink()
    bench.at_most("memory of all stages together", result.ours.memory, 64, "MiB")

    both = [["sh", "-c", f"{inject} && {PERF} script -i {INJECTED}"]]
    bench.compare(work, pipeline(OURS), both, "perf inject --jit, perf script", RECORDING, 100)
