"""Seeds for record streams and the formats that are text. The tools must be on PATH."""

import functools
import json
import subprocess
import zlib
from collections.abc import Iterator

from support import export_inputs
import seeds_protobuf
from sources.etm.etm_mapped import row
from seeds_binaries import PART, TESTS, json_of, rows_with_binaries
from seeds_recordings import KERNEL, android_recording, linux_recording

TOOL_CHOICES = 22  # the commands in tests/fuzz/harness/tools.c

ROWS_BY_HAND: list[dict[str, object]] = [
    {"kind": "sample", "thread": "main", "event": "a", "weight": 3, "stack": ["run", "draw"]},
    {"kind": "slice", "ts": 1, "dur": 9, "depth": 0, "tid": 7, "name": "a"},
    {"kind": "slice", "ts": 2, "dur": 3, "depth": 1, "tid": 7, "name": "e", "mine": [1, 2]},
    {"kind": "total", "stack": ["a"], "weight": "0x10", "count": 2},
    {"kind": "call", "ts": 3, "tid": 7, "method": "a.B.c", "action": "enter"},
    {"kind": "novel", "text": "a", "flag": True, "texts": ["b"]},
]
SHARED_TAILS = [row("raw_sample", pcs=[leaf, *range(12)]) for leaf in range(6)]


def output_of(tool: str, content: bytes) -> bytes:
    command = [*tool.split(), "--quiet"]
    return subprocess.run(command, input=content, stdout=subprocess.PIPE, check=True).stdout


@functools.cache
def streams() -> list[bytes]:
    """Of each source, as its tokenizer writes it and as it reaches a sink."""
    stored = [path.read_bytes() for path in sorted((TESTS / "stored").glob("*/*.tps"))]
    traces = seeds_protobuf.track_events(), seeds_protobuf.stack_samples(), seeds_protobuf.v8_code()
    raw = [output_of("perfetto-tokenize", trace.encoded()) for trace in traces]
    for recording in linux_recording(), android_recording():
        raw.append(output_of("perf-tokenize", recording.as_file()))
    raw += [output_of("record-load", json_of(rows)) for rows in (ROWS_BY_HAND, SHARED_TAILS)]
    calls = output_of("art-tokenize", export_inputs.calls().buffered())
    totals = [output_of("frame-intern --totals", calls)]
    totals.append(output_of("pprof-tokenize", next(seeds_protobuf.pprof_seeds())))
    interned = [output_of("frame-intern", content) for content in raw]
    return [*stored, *raw, *interned, *totals, b"".join(totals)]


def for_each_tool(contents: list[bytes]) -> Iterator[bytes]:
    return (bytes([choice]) + content for choice in range(TOOL_CHOICES) for content in contents)


def stream_seeds() -> Iterator[bytes]:
    return for_each_tool(streams())


def shortened(dump: bytes) -> bytes:
    """A missing key is zero or empty."""
    rows = [json.loads(line) for line in dump.splitlines()]
    return json_of({key: each[key] for key in each if each[key] or key == "ts"} for each in rows)


def json_seeds() -> Iterator[bytes]:
    dumps = [shortened(output_of("record-dump", content)) for content in streams()]
    return for_each_tool([json_of(ROWS_BY_HAND), *dumps, *rows_with_binaries()])


def text_seeds() -> Iterator[bytes]:
    yield b"# a comment\nmain;run it;leaf_[k] 12\nmain;jit_[j];inlined_[i] 0.5\n\nmain 1e3\n"
    yield b"\xef\xbb\xbfmain;a\t3 \r\nmain;b -2\r\nmain;c 1 2"
    names = ["T _text", "t f", "W g", "t h", "D data", "T _etext", "t m\t[module]", "t p\t[bpf]"]
    for layout in "{:016x} {}\n", "{:X}  {}\r\n":
        yield "".join(layout.format(KERNEL + 48 * n, name) for n, name in enumerate(names)).encode()


def perf_script_seeds() -> Iterator[bytes]:
    for name in "chains.txt", "switches.txt":
        yield (TESTS / "sources/perf_script" / name).read_bytes()
    records = ["FORK(7:8):(7:7)", "COMM: b:7/8", "SWITCH OUT preempt", "SWITCH IN", "LOST lost 3"]
    yield "".join(f"a 8 [000] 1.000001: PERF_RECORD_{record}\n" for record in records).encode()
    yield b"a 7 K 2024-01-01 10:00:00.5 1.000000: 5 cs:             1f00 JS:*f (/tmp/perf-7.map)\n"
    yield b"a 1 \n\t1 f\n  a.h:1 (inlined)\n\t1 g (a.so)\n  a.so[1]\n\n\t2 h\n\ttracing data:\n"


def systrace_seeds() -> Iterator[bytes]:
    trace = (TESTS / "sources/systrace/atrace.txt").read_bytes()
    events = [
        "task_newtask: pid=12 comm=b clone_flags=10000 oom_score_adj=0",
        "task_rename: pid=12 oldcomm=b newcomm=c oom_score_adj=0",
        "sched_wakeup: c:12 [120] CPU:000\nCPU:0 [LOST 1 EVENTS]",
        "clock_set_rate: bus state=5 cpu_id=0\n##### CPU 0 buffer started ####",
        "sched_process_free: comm=c pid=12 prio=120",
    ]
    yield trace + "".join(f"a-10 [000] 101.0: {event}\n" for event in events).encode()
    yield b"TRACE:\n" + zlib.compress(trace)
    element = b'<script class="trace-data">\n%s</script>\n'
    listing = b"PROCESS DUMP\nu 10 1 0 0 0 0 S name\nUSER PID TID CMD\nu 10 11 io\n"
    yield b"<!DOCTYPE html>\n" + element % listing + element % trace + element % b"{}"


def r8_seeds() -> Iterator[bytes]:
    frames = ["2 a.b.a", "6 a.b.a|(La/c;)V", "0 a.b.b|()I", "0 void a.b.a(a.c, int[])", "3 a.d.run"]
    frames += ["1 a.d.a", "1 a.e.a|(Ljava/lang/Object;)V", "1 a.e.b", "1 a.f.a"]
    frames += ["0 x.y.z [DEDUPED]", "0 x.y.z|([La/c;)La/b;"]
    yield "\n".join(frames).encode() + PART + (TESTS / "filters/r8/mapping.txt").read_bytes()
    yield b"1 a.a" + PART + b"Cart -> a:\r\n    1:2:void add(int):7:8 -> a\r\n"
