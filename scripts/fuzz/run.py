"""Runs the fuzz targets of tests/fuzz/, one on each processor. See docs/fuzzing.md."""

import argparse
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The seeds of tests/fuzz/NAME.c come from a function NAME_seeds() in any seeds_*.py here.
SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    name.removesuffix("_seeds"): function
    for path in sorted(HERE.glob("seeds_*.py"))
    for name, function in vars(importlib.import_module(path.stem)).items()
    if name.endswith("_seeds")
}

# No input is long enough to need such a time, or more memory than zstd's window of 128 MiB.
LIMITS = ["-max_len=16384", "-malloc_limit_mb=160", "-timeout=60"]

# The tools print nothing, and inputs grow slowly. Weighing them by entropy would be slower.
SETTINGS = ["-close_fd_mask=3", "-len_control=100", "-entropic=0"]

# Addresses differ from run to run. Comparisons show them, and so do the counts of hash probes.
SHORT_PASS = ["-seed=1", "-runs=3000", "-use_cmp=0", "-use_counters=0", "-reload=0"]

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=8",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def write_seeds(target: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for number, seed in enumerate(SEEDS[target]()):
            (folder / f"{number:03}").write_bytes(seed)


def fuzz(home: Path, target: str, seconds: int | None) -> str:
    """Returns the result as TAP. A short pass keeps nothing, so that the next is the same."""
    log, findings = home / "logs" / target, home / "findings"
    with tempfile.TemporaryDirectory() as scratch:
        corpus = home / "corpus" / target if seconds else Path(scratch, "corpus")
        for folder in corpus, log.parent, findings:
            folder.mkdir(parents=True, exist_ok=True)
        options = [f"-max_total_time={seconds}"] if seconds else SHORT_PASS
        options = [*options, *LIMITS, *SETTINGS, f"-artifact_prefix={findings}/{target}-"]
        with log.open("w") as output:
            status = subprocess.call(
                [home / "targets" / target, *options, corpus, home / "seeds" / target],
                stderr=output,
                env={**SANITIZER_OPTIONS, **os.environ, "TMPDIR": scratch},
            )

    lines = log.read_text(errors="replace").splitlines()
    done = re.search(r"^#(\d+)\s+DONE +cov: (\d+)", "\n".join(lines), re.MULTILINE)
    if status == 0 and done:
        return f"ok - fuzz {target}: {done[1]} runs, {done[2]} edges"
    progress = "#", "Base64", "INFO", "\tNEW_FUNC"
    report = [line for line in lines if not line.startswith(progress)]
    return "\n# ".join([f"not ok - fuzz {target}: see {log}", *report[:60]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, help="for each target; without it, a short pass")
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("targets", nargs="*")
    arguments = parser.parse_args()

    sources = HERE.parents[1].glob("tests/fuzz/*.c")
    targets = arguments.targets or sorted(source.stem for source in sources)
    home = arguments.build / "fuzz"
    os.environ["PATH"] = f"{arguments.build}/bin:{os.environ['PATH']}"
    for target in targets:
        if target not in SEEDS:
            parser.error(f"there is no {target}_seeds(); the targets are {', '.join(SEEDS)}")
        write_seeds(target, home / "seeds" / target)

    failures = 0
    processors = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(processors) as pool, (home / "test.tap").open("w") as report:
        for result in pool.map(lambda target: fuzz(home, target, arguments.seconds), targets):
            print(result, flush=True)
            print(result, file=report)
            failures += not result.startswith("ok")
    print(f"{len(targets) - failures} passed, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
