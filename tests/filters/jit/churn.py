"""Scores profiles of the churn.js and workers.js workloads, whose right answer is known.

Phase P runs only functions named p<P>_f<N>, at addresses that earlier phases used, and prints its
number, start, end and perhaps thread. Such a name at another time or on another thread is wrong.

usage: churn.py PHASES (STREAM.tps | PERF.data)      prints the right and wrong leaves
"""

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

NODE = ["node", "--expose-gc", "--perf-prof", "--interpreted-frames-native-stack"]
PHASE_IN_NAME = re.compile(r"\bp(\d+)_f\d")


class Leaf(NamedTuple):
    time: int
    tid: int
    name: str


class Score(NamedTuple):
    right: int
    wrong: int


def output_lines(*command: str) -> list[str]:
    result = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    return result.stdout.decode(errors="replace").splitlines()


def our_leaves(stream: Path) -> Iterator[Leaf]:
    def rows(kind: str, fields: str) -> Iterator[list[str]]:
        dump = ["record-dump", "--quiet", "--kind", kind, "--fields", fields, str(stream)]
        return (line.split("\t") for line in output_lines(*dump))

    names = {number: name for number, name in rows("frame", "id,name")}
    leaves = {number: names[frame] for number, frame in rows("callsite", "id,frame")}
    for time, tid, callsite in rows("sample", "ts,tid,callsite"):
        yield Leaf(int(time), int(tid), leaves.get(callsite, ""))


def perf_leaves(recording: Path) -> Iterator[Leaf]:
    perf = ["perf", "--buildid-dir", str(recording.resolve().parent / "cache")]
    for line in output_lines(*perf, "script", f"-i{recording}", "-G", "--ns", "-Ftid,time,ip,sym"):
        tid, time, rest = line.split(maxsplit=2)
        yield Leaf(int(time.rstrip(":").replace(".", "")), int(tid), rest)


def score(phases_file: Path, leaves: Iterable[Leaf]) -> Score:
    """Leaves after the last phase that was printed do not count: the run may have been stopped."""
    lines = [list(map(int, line.split())) for line in phases_file.read_text().splitlines()]
    phases = {line[0]: line[1:] for line in lines}
    last_end = max(phase[1] for phase in phases.values())
    right = wrong = 0
    for leaf in leaves:
        match = PHASE_IN_NAME.search(leaf.name)
        if match is None or leaf.time > last_end:
            continue
        start, end, *tid = phases.get(int(match[1]), [0, 0])
        if start <= leaf.time <= end and tid in ([], [leaf.tid]):
            right += 1
        else:
            wrong += 1
    return Score(right, wrong)


if __name__ == "__main__":
    profile = Path(sys.argv[2])
    read = our_leaves if profile.suffix == ".tps" else perf_leaves
    print(*score(Path(sys.argv[1]), read(profile)))
