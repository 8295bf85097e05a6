"""Checks that a refactoring changes nothing for users.

Runs two builds over every corpus file and sample, into every output format, and compares exit
statuses and outputs, apart from the wording of messages. Where they differ, both are left in the
work folder. The old build's results are kept there too, so that later runs take half the time.
"""

import argparse
import hashlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from outputs import READERS

ROOT = Path(__file__).resolve().parents[2]
SAMPLE_WRITERS = ["tests/support/export_inputs.py", "tests/support/damage_samples.py"]
NOT_A_RECORDING = re.compile(r"/(licenses|listings|snapshots)/|(\.md|\.tsv|EXPECTED\.json)$")


@dataclass(frozen=True)
class Run:
    source: Path
    output_format: str
    options: str

    @property
    def name(self) -> str:
        digest = hashlib.sha256(repr(self).encode()).hexdigest()
        return f"{self.source.name}.{digest[:8]}.{self.output_format}"

    def result(self, tools: Path) -> str:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "output")
            command = [str(tools / "tracepipe"), str(self.source), "--format", self.output_format]
            command += ["-o", str(output), *shlex.split(self.options)]
            status = subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode
            content = READERS[self.output_format](output) if output.exists() else ""
        return f"exit status {status}\n{content}\n"


def corpus_files() -> list[Path]:
    if "TRACEPIPE_CORPUS" not in os.environ:
        print("TRACEPIPE_CORPUS is not set, so only the project's samples are compared")
        return []
    corpus = Path(os.environ["TRACEPIPE_CORPUS"]).resolve()
    files = [path for path in corpus.glob("*/**/*") if not NOT_A_RECORDING.search(str(path))]
    snapshots = [path.parent for path in corpus.rglob("snapshot.ini")]
    return [path for path in files if path.is_file()] + snapshots


def sample_files(folder: Path) -> list[Path]:
    if not folder.exists():
        folder.mkdir(parents=True)
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
        for writer in SAMPLE_WRITERS:
            command = [sys.executable, "-B", str(ROOT / writer)]
            subprocess.run(command, cwd=folder, env=environment, check=True)
        for stored in ROOT.glob("tests/stored/*/*.tps"):
            (folder / f"{stored.parent.name}-{stored.name}").write_bytes(stored.read_bytes())
    return list(folder.iterdir())


def digest_of_build(tools: Path) -> str:
    digest = hashlib.sha256()
    for path in [*sorted(tools.iterdir()), Path(__file__).with_name("outputs.py")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the folder with the old build's tools")
    parser.add_argument("new", type=Path, help="the folder with the new build's tools")
    parser.add_argument("extra", type=Path, nargs="*", help="more recordings to compare")
    parser.add_argument("--only", default="", help="compare inputs whose path matches this")
    parser.add_argument("--formats", default=",".join(READERS), help="such as folded,pprof")
    parser.add_argument("--options", default="", help="for both builds, as in --options=--lines")
    parser.add_argument("--work", type=Path, default=ROOT / "build/compare", help="work folder")
    return parser.parse_args()


def main() -> int:
    options = arguments()
    old, new, work = options.old.resolve(), options.new.resolve(), options.work.resolve()
    os.environ["PATH"] = f"{new}:{os.environ['PATH']}"
    old_results = work / f"old-{digest_of_build(old)}"
    new_results = work / f"new-{digest_of_build(new)}"
    sources = corpus_files() + sample_files(work / "samples") + options.extra
    runs = [
        Run(source.resolve(), output_format, options.options)
        for source in sorted(sources)
        if re.search(options.only, str(source))
        for output_format in options.formats.split(",")
    ]
    old_results.mkdir(exist_ok=True)

    def differs(run: Run) -> bool:
        expected = old_results / run.name
        if not expected.exists():
            expected.write_text(run.result(old))
        actual = run.result(new)
        if actual.encode() == expected.read_bytes():
            return False
        new_results.mkdir(exist_ok=True)
        (new_results / run.name).write_text(actual)
        print(f"differs: diff {expected} {new_results / run.name}", flush=True)
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        differences = sum(pool.map(differs, runs))
    print(f"{len(runs) - differences} the same, {differences} different")
    return 0 if runs and not differences else 1


if __name__ == "__main__":
    sys.exit(main())
