"""ETM trace to AutoFDO text, beside OpenCSD's C API with a callback that only counts."""

import json
import shutil
from pathlib import Path

from sources.etm.etm_packets import BARRIER
from sources.etm.etm_snapshot import opencsd_arguments
from harness import Bench, Pipeline, check, measure, output_of, pipeline

SEED = "snapshots/etmv4/bugfix-exact-match"
COPIES = 256


def decoding(snapshot: Path) -> Pipeline:
    return [["etm-tokenize", str(snapshot)], ["etm-decode"]]


def digests(snapshot: Path) -> list[list[str]]:
    """For each trace id: the id, ranges, instructions, exceptions and hash."""
    lines = output_of(decoding(snapshot) + pipeline("etm-list --digest")).splitlines()
    return [line.split()[1:] for line in lines]


def totals(rows: list[list[str]]) -> list[int]:
    return [sum(int(row[column]) for row in rows) for column in (1, 2, 3)]


def to_autofdo(snapshot: Path, binary: str) -> Pipeline:
    return decoding(snapshot) + [["autofdo-export", "--binary", binary]]


def ranges_in_text(stages: Pipeline) -> int:
    count, *lines = output_of(stages).splitlines()
    return sum(int(line.rpartition(":")[2]) for line in lines[: int(count)])


def repeat(seed: Path, copies: int, folder: Path) -> None:
    """A barrier between the copies makes each decode as the first does."""
    folder.mkdir(exist_ok=True)
    for file in seed.iterdir():
        shutil.copyfile(file, folder / file.name)
    trace = (seed / "cstrace.bin").read_bytes()
    with (folder / "cstrace.bin").open("wb") as output:
        for _ in range(copies):
            output.write(trace + BARRIER)


def run(bench: Bench) -> None:
    seed = bench.corpus / "etm" / SEED
    if not seed.is_dir():
        print("ETM: skipped, as TRACEPIPE_CORPUS does not name the corpus")
        return
    listed = json.loads((bench.corpus / "etm/EXPECTED.json").read_text())["inputs"][f"{SEED}:etr_0"]
    keys = "ranges", "instructions", "exceptions", "hash"
    expected = [[trace_id, *(str(unit[key]) for key in keys)] for trace_id, unit in listed.items()]

    peer = [["opencsd-list", "count", *opencsd_arguments(seed)]]
    check(digests(seed) == expected, "we find the listed ranges")
    check(list(map(int, output_of(peer).split())) == totals(expected), "OpenCSD counts the same")
    counted = sum(ranges_in_text(to_autofdo(seed, section)) for section in ("text", "fini"))
    check(counted == totals(expected)[0], "AutoFDO's text has every range")
    ours, trace = to_autofdo(seed, "text"), seed / "cstrace.bin"
    work = "ETM trace to AutoFDO text"
    bench.compare(work, ours, peer, "OpenCSD, counting", trace, 20, up_to=("etm-decode",))

    decodings = []
    for copies in COPIES // 10, COPIES:
        long = bench.made(f"etm-{copies}", lambda folder: repeat(seed, copies, folder))
        wanted = [copies * total for total in totals(expected)]
        check(totals(digests(long)) == wanted, f"{copies} copies have {copies} times the ranges")
        decodings.append(decoding(long))
    short, full = measure(*decodings)
    print(f"ETM, {COPIES} MiB: {full.wall:.2f} s wall, {full.cpu:.2f} s CPU")
    bench.at_most(f"ETM memory on {COPIES} MiB", full.memory, 64, "MiB")
    bench.at_most("ETM time for ten times the trace", full.wall / short.wall, 12, "times")
    bench.at_most("ETM memory for ten times the trace", full.memory / short.memory, 1.1, "times")
