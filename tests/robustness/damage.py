"""damage.py cuts|flips|reads [SAMPLE...]: damages each sample, plain and compressed, and checks
what its tool makes of that. One process reads many damaged copies, so that there can be many."""

import gzip
import json
import os
import random
import subprocess
import sys
import threading
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from support.damage_samples import SAMPLES
from sources.etm.etm_recordings import zstd

HANG_SECONDS = 300
LATER_STAGES = {
    "etm-tokenize": ["etm-decode", "frame-intern"],
    "jit-tokenize": ["frame-intern"],
}
USUAL_STAGES = ["frame-unwind", "jit-resolve", "frame-intern", "frame-symbolize"]
SINKS = [
    "stack-fold",
    "profile-report",
    "flame-render",
    "pprof-export",
    "perfetto-export",
    "firefox-export",
]
STREAM_READER = "record-filter"


@dataclass
class Form:
    """A sample's data, perhaps compressed. Two members or frames meet at `seam`."""

    name: str
    data: bytes
    seam: int = 0
    first_part: int = 0  # the size of what lies before the seam, unpacked

    def readable(self, size):
        """How much can at least be unpacked from the first `size` bytes."""
        if self.name == "plain":
            return size
        done, start = (self.first_part, self.seam) if size >= self.seam else (0, 0)
        if self.name == "zstd":
            return done
        return done + len(zlib.decompressobj(31).decompress(self.data[start:size]))


def forms_of(sample):
    yield Form("plain", sample.data)
    half = sample.ends[len(sample.ends) // 2] - 3
    for name, pack in ("gzip", lambda data: gzip.compress(data, mtime=0)), ("zstd", zstd):
        first = pack(sample.data[:half])
        yield Form(name, first + pack(sample.data[half:]), len(first), half)


@dataclass
class Outcome:
    values: list = field(default_factory=list)
    messages: list = field(default_factory=list)
    failed: bool = False


def run(command, **options):
    """Neither a crash nor a hang."""
    result = subprocess.run(command, capture_output=True, timeout=HANG_SECONDS, **options)
    assert result.returncode in (0, 1), (command[0], result.returncode, result.stderr[-3000:])
    return result


def save(sample, name, data):
    if not sample.beside:
        Path(name).write_bytes(data)
        return
    Path(name).mkdir(exist_ok=True)
    for file, content in {**sample.beside, "trace.bin": data}.items():
        Path(name, file).write_bytes(content)


def read_together(sample, names):
    """Returns the outcome for each file, and the streams."""
    result = run([sample.tool, "--keep-going", *names])
    outcomes, ended = defaultdict(Outcome), 0
    for line in run(["record-dump", "--keep-going"], input=result.stdout).stdout.splitlines():
        row = json.loads(line)
        if row["kind"] == sample.kind:
            outcomes[ended].values.append(row.get(sample.key, 0))
        elif row["kind"] == "end":
            outcomes[ended].failed = row["status"] != "ok"
            ended += 1
    assert ended == len(names) or sample.tool == STREAM_READER, f"only {ended} streams end"
    said = result.stderr.decode(errors="replace").splitlines()
    for number, name in enumerate(names):
        outcomes[number].messages = [line for line in said if name in line or len(names) == 1]
    return [outcomes[number] for number in range(len(names))], result.stdout


def read(sample, copies):
    suffix = ".snapshot" if sample.beside else ""
    names = [f"copy-{number:04}{suffix}" for number in range(len(copies))]
    for name, data in zip(names, copies):
        save(sample, name, data)
    if sample.tool != STREAM_READER:
        return read_together(sample, names)
    results = [read_together(sample, [name]) for name in names]  # one can become several streams
    return [outcome for (outcome,), _ in results], b"".join(streams for _, streams in results)


def count_kept(sample, outcome):
    """Returns how many events were read, or -1 if they are not the first ones of the sample."""
    if sample.kind == "etm_data":  # its rows need not be the sample's pieces
        kept = bytes.fromhex("".join(filter(None, outcome.values)))
        is_start = b"".join(sample.values).startswith(kept)
        return len(kept) // len(sample.values[0]) if is_start else -1
    return len(outcome.values) if outcome.values == sample.values[: len(outcome.values)] else -1


def cut_sizes(sample, form, dice):
    limit = 200 if form.name == "plain" else 40
    sizes = set(dice.sample(range(len(form.data)), min(limit, len(form.data))))
    landmarks = [*sample.ends, *sorted(sample.whole_sizes)[:30]] if not form.seam else [form.seam]
    sizes |= {at + step for at in [*landmarks, 1, len(form.data)] for step in (-1, 0, 1)}
    return sorted(size for size in sizes if 0 <= size < len(form.data))


def check_cuts(sample, form, dice):
    sizes = cut_sizes(sample, form, dice)
    outcomes, _ = read(sample, [form.data[:size] for size in sizes])
    for size, outcome in zip(sizes, outcomes):
        readable = form.readable(size)
        expected = sum(end <= readable for end in sample.ends)
        is_whole = readable in sample.whole_sizes and (form.name == "plain" or size == form.seam)
        if sample.beside and size < 4:  # too short to be told from a plain buffer
            continue
        if not outcome.messages and not is_whole:
            yield f"a cut at {size} is silent"
        if len(outcome.messages) > 1 and sample.tool == "art-tokenize":
            yield f"a cut at {size} gives several messages: {outcome.messages}"
        if count_kept(sample, outcome) < expected:
            yield f"a cut at {size} keeps {outcome.values}, not {expected}: {outcome.messages}"
        if count_kept(sample, outcome) > expected and form.name != "zstd" and sample.ends_are_exact:
            yield f"a cut at {size} gives {outcome.values}, where only {expected} are whole"
        if outcome.failed and expected > 0 and not sample.cut_fails:
            yield f"a cut at {size} fails: {outcome.messages}"


def flipped(data, dice):
    copy = bytearray(data)
    for _ in range(dice.choice([1, 1, 1, 4])):
        at = dice.randrange(len(copy))
        copy[at] = dice.choice([0, 1, 0x7F, 0x80, 0xFF, copy[at] ^ 1 << dice.randrange(8)])
    return bytes(copy)


def check_flips(sample, form, dice):
    """Only compression has checksums. Without them, a changed byte can be another good file."""
    copies = [flipped(form.data, dice) for _ in range(150 if form.name == "plain" else 30)]
    outcomes, streams = read(sample, copies)
    for number, (copy, outcome) in enumerate(zip(copies, outcomes)):
        has_checksum = form.name != "plain" and copy[:4] == form.data[:4]
        is_intact = count_kept(sample, outcome) == len(sample.values)
        if (outcome.failed or (has_checksum and not is_intact)) and not outcome.messages:
            yield f"copy {number} silently gives {outcome.values}"
    if form.name != "plain":
        return
    for stage in LATER_STAGES.get(sample.tool, USUAL_STAGES):
        streams = run([stage, "--keep-going", "--quiet"], input=streams).stdout
        if streams.count(b"\x93\xa3end") < len(copies):
            yield f"{stage} does not pass every input on"
    for sink in SINKS:
        run([sink, "--keep-going", "--quiet"], input=streams)


def run_with_reads(tool, data, sizes):
    """A read from a pipe in packet mode returns one write, however many are waiting."""
    reading, writing = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)

    def feed():
        at = 0
        with open(writing, "wb", buffering=0) as pipe:
            while at < len(data):
                at += pipe.write(data[at:at + sizes()])

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    with open(reading, "rb") as pipe:
        return run([tool], stdin=pipe)


def check_reads(sample, form, dice):
    (outcome,), _ = read(sample, [form.data])
    if outcome.messages or count_kept(sample, outcome) != len(sample.values):
        yield f"the whole sample gives {outcome}"
    if sample.beside:  # a snapshot has only regular files
        return
    for what, data in ("whole", form.data), ("cut", form.data[: len(form.data) * 4 // 5]):
        save(sample, "input", data)
        with open("input", "rb") as file:
            expected = run([sample.tool], stdin=file)
        if what == "whole" and expected.stdout != run([sample.tool], input=sample.data).stdout:
            yield "the plain sample gives other bytes"
        for sizes in lambda: 1, lambda: dice.randint(1, 99):
            result = run_with_reads(sample.tool, data, sizes)
            if (result.stdout, result.stderr) != (expected.stdout, expected.stderr):
                yield f"small reads of the {what} sample give other bytes: {result.stderr}"


def main(check_name, *names):
    """SEED in the environment gives other damage than the usual."""
    check = {"cuts": check_cuts, "flips": check_flips, "reads": check_reads}[check_name]
    faults = 0
    for name in names or SAMPLES:
        sample = SAMPLES[name]()
        for form in forms_of(sample):
            try:
                found = list(check(sample, form, random.Random(name + os.getenv("SEED", ""))))
            except AssertionError as error:
                found = [str(error)]
            faults += len(found)
            for fault in found[:3]:
                print(f"{name}, {form.name}: {fault}")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
