"""past_limits.py [CASE...]: gives a tool input that is past a limit, or that declares far more than
it holds. The tool must name the cause and fail, in a second of CPU time and 1 GiB of address space.
Prints the time that each took."""

import gzip
import json
import os
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import msgpack
from sources.perf import perf_data
from sources.art.art_trace import Trace as Art
from sources.art.art_trace import block
from sources.etm.etm_packets import Context, Packets, Unit
from sources.etm.etm_recordings import Traced, zstd
from sources.etm.etm_snapshot import write_snapshot
from sources.jit.jitdump import Dump
from sources.perf.perf_data import Recording, record, words
from support.protobuf_files import deflated, field, profile, studio_recording, varint

MIB = 1 << 20
LONG_NAME = "n" * (MIB + 1)
TOO_DEEP = 1_000_001
HEADER = {"version": [1, 0], "order": "none"}
HUGE = 0xFFFF_FFF0
NAME, DEPTH, RATIO = "limit of 1 MiB", "limit of 1000000", "limit of 24000 to 1"


def number(key, value):
    return varint(key << 3) + varint(value)


def run_of(byte, mebibytes=1 << 14):
    """A zstd frame of blocks that each repeat one byte 128 Ki times."""
    return b"\x28\xb5\x2f\xfd\0\x58" + (b"\2\0\x10" + byte) * 8 * mebibytes + b"\1\0\0"


def stream(*records):
    records = [("tracepipe", HEADER), *records, ("end", {"status": "ok"})]
    return b"".join(msgpack.packb([kind, 1, body]) for kind, body in records)


def batch(kind, rows, types=None, **columns):
    schema = {"kind": kind, "columns": types or {}}
    return stream(("schema", schema), (kind, {"rows": rows, "columns": columns}))


def crowd(streams, kinds):
    """Each kind of each stream has one row, as wide as can be."""
    columns = {f"c{n}": "string" for n in range(64)}
    records = []
    for stream_id in range(1, streams + 1):
        records.append(["tracepipe", stream_id, HEADER])
        for kind in map("k{}".format, range(kinds)):
            records.append(["schema", stream_id, {"kind": kind, "columns": columns}])
            records.append([kind, stream_id, {"rows": 1, "columns": {}}])
    return b"".join(map(msgpack.packb, records))


def json_lines(*rows):
    return "\n".join(map(json.dumps, rows)).encode()


def art(name="a.A.f"):
    trace = Art()
    trace.enter(1, name, 0)
    trace.exit(1, name, 1)
    return trace


def deep_art():
    trace = art()
    del trace.events[1]
    data = trace.streamed(summary=False)
    return data + data[-14:] * TOO_DEEP


def perf(*records, **features):
    recording = Recording()
    recording.comm(0, 1, "app")
    recording.records += records
    recording.features.update({getattr(perf_data, name): data for name, data in features.items()})
    return recording.as_file()


def etm(*payloads):
    recording = Traced(Path(), [Unit()])
    for payload in payloads:
        recording.store(0, payload)
    return recording.as_file()


def jitdump(name="f", tail=b""):
    dump = Dump(1)
    dump.load(1, 0x1000, 1, name)
    return bytes(dump.content) + tail


def packet(*fields):
    return field(1, number(10, 1) + b"".join(fields))


def deep_perfetto():
    tables = field(6, number(1, 1)) + field(7, number(1, 1) + number(2, 1) * TOO_DEEP)
    return packet(number(13, 1), field(12, tables), field(66, number(2, 1) + number(4, 1)))


def chained_clocks():
    """Each converts to the one before, and the first to the trace's own."""
    clocks = [field(1, number(1, clock) + number(2, 1)) for clock in (6, *range(200, 209))]
    snapshots = [packet(field(6, first + second)) for first, second in zip(clocks, clocks[1:])]
    event = field(11, number(9, 3) + number(11, 1))
    return b"".join(snapshots) + packet(number(8, 1), number(58, 208), event)


def pprof(more=b"", name="f"):
    tables = """sample_type { type: 1 } function { id: 1 name: 2 }
        location { id: 1 line { function_id: 1 } } sample { location_id: 1 value: 1 }"""
    return profile(tables, ["samples"]) + field(6, name.encode()) + more


def studio(content, size=0):
    start = studio_recording(["sample { time: 1 }"])[:-4]
    return start + struct.pack("<I", size or len(content)) + content + bytes(4)


def snapshot(script=b"", ini="", unit=None, code=bytes(4)):
    packets = Packets()
    packets.synchronise()
    packets.address(0x1000, Context())
    packets.put(script)
    write_snapshot(Path("snapshot"), [unit or Unit()], bytes(packets), {0x1000: code})
    with open("snapshot/snapshot.ini", "a") as file:
        file.write(ini)
    return b""


def frame_and(path, text, **frame):
    """A stream of one frame, and a file that names it."""
    Path(path).write_text(text)
    mapping = {"kind": "mapping", "id": 1, "type": "kernel", "name": "[kernel.kallsyms]"}
    rows = json_lines(mapping, {"kind": "frame", "id": 1, "mapping": 1, **frame})
    return subprocess.check_output(["record-load"], input=rows)


# Each case has its commands, a part of the message, and its input.
CASES = {
    "ratio-folded": ("folded-tokenize", RATIO, lambda: run_of(b"\n")),
    "ratio-json": ("record-load", RATIO, lambda: run_of(b"\n")),
    "ratio-spooled": ("perf-tokenize", RATIO, lambda: zstd(perf()) + run_of(b"\0")),
    "ratio-perfetto": ("perfetto-tokenize", RATIO, lambda: zstd(packet() * 9999) + run_of(b"\x10")),
    "ratio-packets": ("perfetto-tokenize", RATIO,
                      lambda: packet(field(133, run_of(b"\x10", 8))) * 2000),
    "ratio-records": ("perf-tokenize", RATIO, lambda: perf(
        *[record(perf_data.COMPRESSED, zstd(record(32900, misc=960)) + run_of(b"\0", 60))] * 99)),
    "ratio-etm": ("etm-tokenize", RATIO, lambda: etm(*[run_of(b"\0", 8)] * 2000)),
    "zstd-window": ("folded-tokenize", "limit of 128 MiB", lambda: b"\x28\xb5\x2f\xfd\0\xa8\1\0\0"),
    "line": ("folded-tokenize", "limit of 16 MiB", lambda: gzip.compress(b"a;" * 9 * MIB, 1)),
    "name-folded": ("folded-tokenize", NAME, lambda: f"{LONG_NAME} 1".encode()),
    "name-perf-script": ("perf-script-tokenize", NAME,
                         lambda: f"a 1 1.000000: cycles:\n\t1 {LONG_NAME} (/a)\n".encode()),
    "name-systrace": ("systrace-tokenize", NAME,
                      lambda: f"a-1 [0] 1.0: tracing_mark_write: B|1|{LONG_NAME}\n".encode()),
    "line-atrace": ("systrace-tokenize", "limit of 16 MiB",
                    lambda: b"TRACE:\n" + zlib.compress(b"ab" * 9 * MIB, 1)),
    "name-perf-map": ("jit-tokenize", NAME, lambda: f"1 1 f\n2 1 {LONG_NAME}\n".encode()),
    "name-jitdump": ("jit-tokenize", NAME, lambda: jitdump(LONG_NAME)),
    "name-art": ("art-tokenize", NAME, lambda: art(f"a.A.{LONG_NAME}").buffered()),
    "name-perf": ("perf-tokenize", NAME,
                  lambda: perf(FEATURE_ARCH=perf_data.sized(b"n" * 2 * MIB + b"\0"))),
    "name-perfetto": ("perfetto-tokenize", NAME, lambda: packet(
        number(8, 1), field(11, number(9, 3) + number(11, 1) + field(23, LONG_NAME.encode())))),
    "name-pprof": ("pprof-tokenize", NAME, lambda: pprof(name=LONG_NAME)),
    "name-json": ("record-load", NAME,
                  lambda: json_lines({"kind": "sample", "stack": [LONG_NAME]})),
    "name-stream": ("stack-fold", NAME,
                    lambda: stream(("strings", {"first": 1, "texts": [LONG_NAME]}))),
    "name-kallsyms": ("frame-symbolize --kallsyms list", NAME,
                      lambda: frame_and("list", f"1 T {LONG_NAME}", type="kernel", rel_pc=1)),
    "name-r8": ("frame-symbolize --r8-map list", NAME,
                lambda: frame_and("list", f"{LONG_NAME} -> a:", type="managed", name="a.f")),
    "depth-folded": ("folded-tokenize", DEPTH, lambda: b"a;" * TOO_DEEP + b"a 1"),
    "depth-perf-script": ("perf-script-tokenize", DEPTH,
                          lambda: b"a 1 1.000000: cycles:\n" + b"\t1 f\n" * TOO_DEEP),
    "depth-json": ("record-load", DEPTH,
                   lambda: json_lines({"kind": "sample", "stack": [""] * TOO_DEEP})),
    "depth-art": ("art-tokenize -q | frame-intern", DEPTH, deep_art),
    "depth-sample": ("frame-intern", DEPTH, lambda: batch(
        "raw_sample", 1, {"pcs": "address[]"}, pcs=[[TOO_DEEP, b""], [0, bytes(TOO_DEEP)]])),
    "depth-perfetto": ("perfetto-tokenize", DEPTH, deep_perfetto),
    "depth-pprof": ("pprof-tokenize", DEPTH,
                    lambda: pprof(field(2, field(1, b"\1" * TOO_DEEP) + number(2, 1)))),
    "depth-studio": ("perfetto-tokenize", DEPTH,
                     lambda: studio(field(1, field(3, b"") * TOO_DEEP))),
    "record-size": ("record-dump", "limit of 64 MiB",
                    lambda: stream() + b"\x93\xc6\xff\xff\xff\xff"),
    "record-values": ("record-dump", "1048576 values", lambda: stream() + b"\xdd\x7f\xff\xff\xff"),
    "record-nesting": ("record-dump", "more than 32 deep",
                       lambda: stream() + b"\x91" * 9999 + b"\0"),
    "batch-rows": ("record-dump", "limit of 65536 rows", lambda: batch("span", 10**9)),
    "batch-columns": ("record-dump", "limit of 64",
                      lambda: batch("x", 1, {f"c{n}": "u64" for n in range(65)})),
    "batch-items": ("record-dump", "limit on list items", lambda: batch(
        "x", 1, {"c": "u64[]"}, c=[[8 * MIB + 1, b""], [0, b""]])),
    "batch-tails": ("record-dump", "lists that share tails", lambda: batch(
        "x", 2, {"c": "u64[]"},
        c=[[0, words([99999, 0])], [0, bytes(99999)], [0, words([0, 99999])], [0, b"\0\1"]])),
    "batch-repeats": ("record-dump", "column that has repeats", lambda: batch(
        "x", 1, {"c": "bytes"}, c=[[2 * MIB + 1, b""], b"", b""])),
    "kinds": ("frame-intern", "limit of 1024 kinds", lambda: crowd(1, 1025)),
    "loss-counters": ("record-dump", "limit of 4096 loss", lambda: stream(
        ("end", {"status": "ok", "losses": [{"name": f"l{n}"} for n in range(4097)]}))),
    "open-streams": ("frame-intern", "limit of 4096 streams", lambda: crowd(4097, 0)),
    "open-wide-streams": ("frame-intern", "cut before its end", lambda: crowd(600, 1)),
    "json-streams": ("record-load", "limit of 4096 streams", lambda: json_lines(
        *[{"kind": "sample", "stream": n, "stack": ["f"]} for n in range(4097)])),
    "json-nesting": ("record-load", "nested 32 deep", lambda: b'{"a":' + b"[" * 99999),
    "json-containers": ("record-load", "limit of 65536 arrays",
                        lambda: b'{"a":[' + b"{}," * 5 * MIB),
    "name-json-trace": ("json-trace-tokenize", NAME,
                        lambda: json_lines([{"ph": "i", "ts": 1, "name": LONG_NAME}])),
    "json-trace-nesting": ("json-trace-tokenize", "limit of 100000 deep",
                           lambda: b'{"traceEvents":' + b"[" * 100000),
    "json-trace-value": ("json-trace-tokenize", "limit of 128 MiB",
                         lambda: gzip.compress(b'{"traceEvents":"' + b"ab" * 65 * MIB, 1)),
    "art-summary": ("art-tokenize", "limit of 256 MiB",
                    lambda: art().streamed(summary=False) + b"\0\0\3" + struct.pack("<I", HUGE)),
    "art-block": ("art-tokenize", "limit of 256 MiB",
                  lambda: art().layout_c() + block(1, 1, b"")[:-4] + struct.pack("<I", HUGE)),
    "perf-events": ("perf-tokenize", "limit of 65536 events", lambda: b"PERFILE2" + words(
        [104, 80, 104, 80 * 65537, 0, 0, 0, 0, 0, 0, 0, 0]) + bytes(80 * 65537)),
    "perf-record": ("perf-tokenize", "limit of 64 MiB", lambda: perf(record(32769, misc=0xFFFF))),
    "studio-record": ("perfetto-tokenize", "limit of 64 MiB", lambda: studio(b"", HUGE)),
    "jitdump-record": ("jit-tokenize", "limit of 16 MiB",
                       lambda: jitdump(tail=struct.pack("<IIQ", 0, HUGE, 0))),
    "perfetto-packet": ("perfetto-tokenize", "size limit of 64 MiB",
                        lambda: zstd(packet() + b"\n" + varint(65 * MIB)) + zstd(b"ab" * 33 * MIB)),
    "perfetto-inflated": ("perfetto-tokenize", "limit of 64 MiB",
                          lambda: deflated(field(2, bytes(65 * MIB)))),
    "perfetto-clocks": ("perfetto-tokenize", "limit is 32", lambda: packet(
        field(6, b"".join(field(1, number(1, 200 + n)) for n in range(33))))),
    "protobuf-growth": ("pprof-tokenize", "limit on memory",
                        lambda: pprof(field(2, field(3, b"") * 20 * MIB))),
    "protobuf-nesting": ("pprof-tokenize", "malformed", lambda: pprof(field(2, b"\x1b" * MIB))),
    "pprof-size": ("truncate -s 513M input; pprof-tokenize", "limit of 512 MiB",
                   lambda: pprof(field(6, bytes(MIB)))),
    "pprof-unpacked": ("pprof-tokenize", "limit of 512 MiB",
                       lambda: zstd(pprof()) + zstd(field(6, b"ab" * 8 * MIB)) * 1000),
    "ini-keys": ("etm-tokenize snapshot", "limit of 4096 keys",
                 lambda: snapshot(ini="a=1\n" * 4097)),
    "ini-line": ("etm-tokenize snapshot", "of 8192 bytes", lambda: snapshot(ini="a=" + "1" * 8192)),
    "etm-range": ("etm-tokenize snapshot | etm-decode", "limit of 65536",
                  lambda: snapshot(b"\xf7", code=bytes(MIB))),
    "etm-speculation": ("etm-tokenize snapshot | etm-decode", "limit of 4096",
                        lambda: snapshot(b"\xf7" * 5000, unit=Unit(max_speculation=1 << 20))),
    "clock-chain": ("perfetto-tokenize", "clock", chained_clocks),
    # Counts that the input does not back
    "declared-frames": ("perf-tokenize", "malformed", lambda: perf(
        record(perf_data.SAMPLE, words([perf_data.FIRST_ID, 0, 0, 0, 0, 1, HUGE])))),
    "declared-events": ("perf-tokenize", "header is damaged",
                        lambda: perf(FEATURE_EVENTS=struct.pack("<II", HUGE, 128))),
    "declared-symbols": ("perf-tokenize", "header is damaged", lambda: perf(
        FEATURE_META=b"simpleperf_version\x001\0",
        FEATURE_FILES=perf_data.sized(b"/a\0" + struct.pack("<IQI", 2, 0, HUGE)))),
    "declared-lines": ("jit-tokenize", "cut short", lambda: jitdump(
        tail=struct.pack("<IIQQQ", 2, 32, 0, 0x1000, HUGE) + jitdump()[40:-1])),
    "declared-packet": ("perfetto-tokenize", "cut short",
                        lambda: packet() + b"\n" + varint(1 << 60)),
    "declared-field": ("pprof-tokenize", "limit of 64 MiB",
                       lambda: pprof(b"\x12" + varint(1 << 60))),
    "declared-items": ("record-dump", "wrong size",
                       lambda: batch("x", 1, {"c": "u64[]"}, c=[[8 * MIB, b""], [0, b""]])),
}  # fmt: skip

# These must fill half a gigabyte, or open 4,096 streams, to reach their limit. That is too near a
# second to be tested against one.
HEAVY_CASES = {
    "json-trace-value", "json-streams", "pprof-unpacked", "protobuf-growth", "ratio-folded",
    "ratio-json",
}


def is_sanitized():
    return b"libasan" in subprocess.check_output("ldd $(command -v record-dump)", shell=True)


def main(*names):
    """A sanitizer takes terabytes of address space, and is several times slower."""
    sanitized = is_sanitized()
    faults = 0
    for name in names or CASES:
        commands, part, make_input = CASES[name]
        Path("input").write_bytes(make_input())
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = 5 if name in HEAVY_CASES else 1
        limits = f"-t {20 * seconds}" if sanitized else f"-t {seconds} -v {MIB}"
        script = f"ulimit {limits}; {{ {commands} --strict; }} <input >{os.devnull}"
        result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=300)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{name}: {sum(after[:2]) - sum(before[:2]):.2f} s")
        if result.returncode != 1 or part not in result.stderr or "out of memory" in result.stderr:
            print(f"    expected 1 and {part!r}, got {result.returncode}: {result.stderr[:300]}")
            faults += 1
    return faults > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
