"""run.py BUILD [NAME...]: runs every bench_NAME.py beside this file, or the named ones."""

import importlib
import os
import sys
from pathlib import Path

from harness import Bench


def main() -> None:
    here = Path(__file__).resolve().parent
    build = Path(sys.argv[1]).resolve()
    every_name = sorted(path.stem.removeprefix("bench_") for path in here.glob("bench_*.py"))
    corpus = os.environ.get("TRACEPIPE_CORPUS")
    if not corpus:
        raise SystemExit("bench: set TRACEPIPE_CORPUS to the folder of public traces")

    bench = Bench(root=here.parent.parent, corpus=Path(corpus).resolve())
    sys.path.append(str(here.parent / "generate"))
    os.environ["PATH"] = f"{build}/bin:{build}/tests/programs:{os.environ['PATH']}"
    (build / "bench").mkdir(exist_ok=True)
    os.chdir(build / "bench")
    for name in sys.argv[2:] or every_name:
        print(f"\n== {name}", flush=True)
        importlib.import_module(f"bench_{name}").run(bench)
    print(f"\n{bench.misses} targets missed")


if __name__ == "__main__":
    main()
