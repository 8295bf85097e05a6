"""run.py BUILD [NAME...]: runs every bench_NAME.py beside this file, or the named ones.

Then it writes performance.md and performance.svg in BUILD/bench, from the latest results of each.
"""

import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

import page
import results
from harness import Bench

HERE = Path(__file__).resolve().parent

# These would lead tracepipe or a peer to symbols that another machine does not have.
PERSONAL_SETTINGS = "DEBUGINFOD_URLS", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "PERF_BUILDID_DIR"


def run_one(name: str, corpus: Path) -> int:
    """Returns how many targets it missed."""
    print(f"\n== {name}", flush=True)
    started = time.perf_counter()
    bench = Bench(corpus=corpus)
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        importlib.import_module(f"bench_{name}").run(bench)
    results.save(bench.results, Path(), name)
    print(f"{name} took {time.perf_counter() - started:.0f} s")
    return bench.results.misses


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    names = sys.argv[2:] or page.benchmark_names()
    if not set(names) <= set(page.benchmark_names()):
        raise SystemExit(f"bench: ONLY takes any of: {' '.join(page.benchmark_names())}")
    if not os.environ.get("TRACEPIPE_CORPUS"):
        raise SystemExit("bench: set TRACEPIPE_CORPUS to the folder of public traces")
    corpus = Path(os.environ["TRACEPIPE_CORPUS"]).resolve()

    sys.path.append(str(HERE.parents[1] / "tests"))
    os.environ["PATH"] = f"{build}/bin:{build}/tests/programs:{os.environ['PATH']}"
    for setting in PERSONAL_SETTINGS:
        os.environ.pop(setting, None)
    folder = build / "bench"
    folder.mkdir(exist_ok=True)
    os.chdir(folder)

    misses = sum(run_one(name, corpus) for name in names)
    page.write(folder)
    print(f"\n{misses} targets missed; the tables and the chart are {folder}/performance.*")


if __name__ == "__main__":
    main()
