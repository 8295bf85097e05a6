"""A small sample of each format that a tool reads, and what is known about it by construction."""

import json
import subprocess
import zlib
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sources.perf import perf_data
from sources.art.art_trace import Trace
from sources.etm.etm_packets import Context, Packets, Unit, frames, port_stream
from sources.etm.etm_recordings import Traced, zstd
from sources.etm.etm_snapshot import write_snapshot
from sources.jit.jitdump import Dump
from sources.perf.perf_data import Event, Recording
from support.protobuf_files import Trace as Perfetto
from support.protobuf_files import field as proto_field
from support.protobuf_files import profile, studio_recording

COUNT = 6  # of events in a sample
NUMBERS = list(range(1, COUNT + 1))


@dataclass
class Sample:
    tool: str
    data: bytes
    kind: str  # its rows are the sample's events
    key: str
    values: list  # of that key, for each event
    ends: list  # how much of the data it takes to read each event
    whole_sizes: set = field(default_factory=set)  # where a cut leaves a file that is whole
    cut_fails: bool = False  # rather than warns
    ends_are_exact: bool = True  # or else a part of an event may be read
    beside: dict = field(default_factory=dict)  # the other files of a snapshot


def ends_of(parts, start=0):
    return [start + sum(map(len, parts[: count + 1])) for count in range(len(parts))]


def ends_in(data, parts):
    return [data.index(part) + len(part) for part in parts]


def field_ends(data):
    """Of a protobuf message whose fields are all messages or strings."""
    ends, at = [], 0
    while at < len(data):
        size, shift, at = 0, 0, at + 1
        while shift == 0 or data[at - 1] & 0x80:
            size, shift, at = size | (data[at] & 0x7F) << shift, shift + 7, at + 1
        at += size
        ends.append(at)
    return ends


def art_trace(count, clock):
    trace = Trace(clock=clock)
    for name in ("a.A.f", "a.A.g"):
        trace.method(name)
    for number in range(count):
        record = trace.enter if number % 4 < 2 else trace.exit
        record(1, "a.A.f" if number % 4 in (0, 3) else "a.A.g", 1000 * number)
    return trace


def art(layout, clock, *version):
    def written(count, *more):
        return getattr(art_trace(count, clock), layout)(*version, *more)

    data = written(COUNT)
    if layout == "buffered":
        trace = art_trace(COUNT, clock)
        ends = ends_in(data, [trace.record(event, *version) for event in trace.events[1:]])
        ends.insert(0, 2 * ends[0] - ends[1])
    elif layout == "streamed":
        ends = [len(written(count, False)) for count in NUMBERS]
    else:
        ends = [written(count).index(b"\1" + bytes(8) + b"\x11\0a.A\tf") for count in NUMBERS]
    return Sample("art-tokenize", data, "call", "ts", [n * 10**6 for n in range(COUNT)], ends)


def perf_recording(simpleperf):
    events = [Event(branch_type=perf_data.BRANCH_CALL_STACK, register_mask=3), Event("other")]
    recording = Recording(events)
    if simpleperf:
        recording.simpleperf_meta(simpleperf_version="1", event_type_info="a,1,0\nb,2,3")
        recording.simpleperf_file("/a.so", perf_data.FILE_ELF, [(0x10, 8, "f")], base=0)
    recording.build_id("/a.so", "ab" * 20)
    recording.comm(0, 7, "app", is_exec=True)
    recording.mmap(0, -1, 0xF000, 0x1000, "[kernel.kallsyms]_text")
    recording.mmap(0, 7, 0x1000, 0x1000, "/a.so")
    recording.fork(0, 8, parent=7)
    for time in NUMBERS:
        recording.sample(time, 8, [0x1010], [0xF010], event=time % 2,
                         branches=[(1, 2, 3)], registers=[1, 2], stack=bytes(8))  # fmt: skip
        if time % 2 == 0:
            recording.finish_round()
    return recording


def pipe_record_ends(data):
    ends = [16]
    while ends[-1] < len(data):
        ends.append(ends[-1] + int.from_bytes(data[ends[-1] + 6:ends[-1] + 8], "little"))
    return set(ends)


def perf(pipe=False, simpleperf=False, compressed=False):
    recording = perf_recording(simpleperf)
    samples = [record for record in recording.records if record[0] == perf_data.SAMPLE]
    if compressed:
        samples = [perf_data.record(perf_data.COMPRESSED, zstd(record)) for record in samples]
        recording.records[4:] = samples
    data = recording.as_pipe() if pipe else recording.as_file()
    return Sample("perf-tokenize", data, "raw_sample", "ts", NUMBERS, ends_in(data, samples),
                  pipe_record_ends(data) if pipe else set())  # fmt: skip


def studio():
    samples = [f"sample {{ time: {time} thread_id: 11 callchain {{ symbol_id: 0 }} }}"
               for time in NUMBERS]  # fmt: skip
    tables = ['file { id: 0 path: "/a.so" symbol: "f" }', "thread { thread_id: 11 process_id: 1 }"]
    records = ['meta_info { event_type: "cpu-clock" }', *samples, *tables]
    ends = [len(studio_recording(records[: count + 1])) - 4 for count in NUMBERS]
    return Sample("perfetto-tokenize", studio_recording(records), "raw_sample", "ts", NUMBERS, ends)


def perfetto(compress=None, field_number=0):
    trace = Perfetto()
    trace.thread(1, 10, 11, "main", "reference_timestamp_us: 1")
    trace.packet("clock_snapshot { clocks { clock_id: 3 timestamp: 1 } clocks { clock_id: 6 } }")
    stack = trace.callstack(trace.frame("f", trace.mapping("/a.so")))
    trace.js_code(0, trace.isolate(0x1000, 0x1000), "合計", 0x1000, 16)
    trace.legacy(3, "X", "x", "duration_us: 1")
    trace.legacy(4, "b", "b", "local_id: 1")
    trace.markers([(5, 11, "G|10|a|b|1")])
    for time in NUMBERS:
        trace.sample(time, stack)
    data = trace.encoded()
    if compress:
        bounds = [0, *field_ends(data)[-COUNT:]]
        pieces = [compress(data[start:end]) for start, end in zip(bounds, bounds[1:])]
        data = b"".join(proto_field(1, proto_field(field_number, piece)) for piece in pieces)
    ends = field_ends(data)
    return Sample("perfetto-tokenize", data, "raw_sample", "ts", NUMBERS, ends[-COUNT:], set(ends))


def pprof(strings_last=False):
    tables = profile(
        """sample_type { type: 1 unit: 2 } function { id: 1 name: 3 }
        mapping { id: 1 memory_start: 0x4000 memory_limit: 0x5000 filename: 4 }
        location { id: 1 line { function_id: 1 } } location { id: 2 mapping_id: 1 address: 1 }""",
        ["samples", "count", "main", "/bin/app"],
    )
    stack = proto_field(1, b"\2\1")
    samples = [proto_field(2, stack + proto_field(2, bytes([number]))) for number in NUMBERS]
    data = tables + b"".join(samples)
    ends = ends_of(samples, len(tables))
    if strings_last:  # as Go writes them, and then nothing can be read before the type's name
        data = b"".join(samples) + tables
        ends = ends_in(data, [b"samples"] * COUNT)
    whole_sizes = set() if strings_last else set(field_ends(data))
    return Sample("pprof-tokenize", data, "total", "weight", NUMBERS, ends, whole_sizes,
                  ends_are_exact=not strings_last)  # fmt: skip


def etm_pieces():
    pieces = []
    for number in NUMBERS:
        packets = Packets()
        packets.synchronise()
        packets.address(0x1000, Context(context_id=10))
        packets.atoms("E" * number)
        pieces.append(bytes(packets).ljust(32, b"\x70"))
    return pieces


def etm_recording(pipe=False, compressed=False):
    recording = Traced(Path(), [Unit()])
    recording.start(10, "app")
    for number, piece in enumerate(etm_pieces()):
        recording.aux(32 * number, 32, 0x100)
        recording.store(32 * number, zstd(piece) if compressed else piece)
    data = recording.as_pipe() if pipe else recording.as_file()
    stored = [record for record in recording.records if record[0] == perf_data.AUXTRACE]
    ends = ends_in(data, stored)
    first = data.index(recording.records[0])
    whole_sizes = set(ends_of(recording.records[:4], first) + ends) if pipe else set()
    return Sample("etm-tokenize", data, "etm_data", "bytes", etm_pieces(), ends, whole_sizes,
                  ends_are_exact=False)  # fmt: skip


def snapshot(form):
    """The sample is the buffer. Only its frames say where it should end."""
    unit, pieces = Unit(), etm_pieces()
    framed = [frames({unit.trace_id: piece}) for piece in pieces]
    data = b"".join(pieces if form == "source_data" else framed)
    data = port_stream(data) if form == "dstream_coresight" else data
    code = bytes.fromhex("00000014")  # a branch to itself
    folder = write_snapshot(Path("snapshot"), [unit], data, {0x1000: code}, form)
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    data = files.pop("trace.bin")
    ends = ends_of(framed if form == "coresight" else pieces)
    whole_sizes = set(range(0, len(data), 16 if form == "coresight" else 1))
    if form == "dstream_coresight":
        ends = [len(data)] * COUNT
    return Sample("etm-tokenize", data, "etm_data", "bytes", pieces, ends, whole_sizes,
                  ends_are_exact=False, beside=files)  # fmt: skip


def jitdump(order):
    dump = Dump(100, order=order)
    ends, whole_sizes = [], {len(dump.content)}
    for time in NUMBERS:
        if time % 3 == 0:
            dump.move(time, 0x1000 * (time - 1), 0x1000 * time, 16)
        else:
            dump.lines(0x1000 * time, [(4, 7, b"a.js"), (8, 8, b"\xff")])
            whole_sizes.add(len(dump.content))
            dump.load(time, 0x1000 * time, 16, "JS:*f a.js:1:2", bytes(16))
        ends.append(len(dump.content))
    data = bytes(dump.content)
    return Sample("jit-tokenize", data, "code_change", "ts", NUMBERS, ends, whole_sizes | set(ends))


def lines(tool, texts, kind, key, is_whole):
    """`is_whole` tells whether the start of a line could be a line."""
    data = "".join(texts).encode()
    ends = [end - 1 for end in ends_of(texts)]
    last_lines = {size: data[:size].rpartition(b"\n")[2] for size in range(len(data))}
    whole_sizes = {size for size, line in last_lines.items() if not line or is_whole(line)}
    return Sample(tool, data, kind, key, NUMBERS, ends, whole_sizes)


def perf_map():
    texts = [f"{number:x}000 {number} JS:*f a.js:1:{number}\n" for number in NUMBERS]
    sample = lines("jit-tokenize", texts, "code_change", "size", lambda line: len(line.split()) > 2)
    sample.ends = ends_in(sample.data, [text[:8].encode() for text in texts])  # any name will do
    return sample


def folded():
    texts = [f"main;run it;leaf{number} {number}\n" for number in NUMBERS]
    return lines("folded-tokenize", texts, "total", "weight", lambda line: line[-2:-1] == b" "
                 and line[-1:].isdigit())  # fmt: skip


def perf_script():
    texts = [f"a b 7 {number}.000000: {number} cycles: 1f f (/a)\n" for number in NUMBERS]
    sample = lines("perf-script-tokenize", texts, "raw_sample", "weight",
                   lambda line: line.endswith(b")"))  # fmt: skip
    sample.whole_sizes |= set(range(len(texts[0])))  # nothing shows yet what a line should have
    sample.ends_are_exact = False
    return sample


def systrace():
    texts = [f"a-7 [000] {number}.0: cpu_idle: state={number} cpu_id=0\n" for number in NUMBERS]
    return lines("systrace-tokenize", texts, "counter", "value", lambda line: b"id=0" in line)


def json_lines():
    rows = [{"kind": "sample", "ts": time, "tid": 7, "stack": ["main", "f"]} for time in NUMBERS]
    texts = [json.dumps(row) + "\n" for row in rows]
    sample = lines("record-load", texts, "sample", "ts", lambda line: line.endswith(b"}"))
    sample.cut_fails = True
    return sample


def json_trace():
    """A bare array is whole between its events."""
    events = [json.dumps({"ph": "C", "name": "n", "ts": n, "args": {"v": n}}) for n in NUMBERS]
    data = f"[{','.join(events)}]".encode()
    ends = ends_in(data, [event.encode() for event in events])
    whole_sizes = {*ends, *(end + 1 for end in ends)}
    return Sample("json-trace-tokenize", data, "counter", "value", NUMBERS, ends, whole_sizes)


def cpu_profile():
    nodes = [{"id": 1, "callFrame": {"functionName": "f", "url": "a.js"}, "children": [2]}]
    nodes.append({"id": 2, "callFrame": {"functionName": "g"}})
    profile = {"nodes": nodes, "samples": [1, 2] * (COUNT // 2), "timeDeltas": [1] * COUNT}
    data = json.dumps(profile).encode()
    ends = [len(data) - 1 - len("1, ") * (COUNT - number) for number in NUMBERS]
    return Sample("json-trace-tokenize", data, "sample", "ts", [1000 * n for n in NUMBERS], ends)


def stream():
    """Its samples are one batch, so all are there once the end record has begun."""
    tokenize = subprocess.run(["perf-tokenize"], input=perf().data, capture_output=True, check=True)
    data = tokenize.stdout
    ends = [data.rindex(b"\x93\xa3end")] * COUNT
    return Sample("record-filter", data, "raw_sample", "ts", NUMBERS, ends, cut_fails=True)


SAMPLES = {
    "art-1": partial(art, "buffered", "wall", 1),
    "art-2": partial(art, "buffered", "wall", 2),
    "art-3": partial(art, "buffered", "dual", 3),
    "art-2-streamed": partial(art, "streamed", "wall", 2),
    "art-3-streamed": partial(art, "streamed", "dual", 3),
    "art-4-b": partial(art, "layout_b", "wall"),
    "art-5-b": partial(art, "layout_b", "dual"),
    "art-4-c": partial(art, "layout_c", "wall"),
    "art-5-c": partial(art, "layout_c", "dual"),
    "perf-file": perf,
    "perf-pipe": partial(perf, pipe=True),
    "perf-compressed": partial(perf, compressed=True),
    "perf-simpleperf": partial(perf, simpleperf=True),
    "studio": studio,
    "perfetto": perfetto,
    "perfetto-deflated": partial(perfetto, zlib.compress, 50),
    "perfetto-zstd": partial(perfetto, zstd, 133),
    "pprof": pprof,
    "pprof-strings-last": partial(pprof, strings_last=True),
    "etm-file": etm_recording,
    "etm-pipe": partial(etm_recording, pipe=True),
    "etm-compressed": partial(etm_recording, compressed=True),
    "snapshot-raw": partial(snapshot, "source_data"),
    "snapshot-frames": partial(snapshot, "coresight"),
    "snapshot-dstream": partial(snapshot, "dstream_coresight"),
    "jitdump": partial(jitdump, "<"),
    "jitdump-big-endian": partial(jitdump, ">"),
    "perf-map": perf_map,
    "folded": folded,
    "perf-script": perf_script,
    "systrace": systrace,
    "json-lines": json_lines,
    "json-trace": json_trace,
    "cpu-profile": cpu_profile,
    "stream": stream,
}


def write_all():
    """Into the current folder, for comparing two builds."""
    for name, make in SAMPLES.items():
        sample = make()
        if sample.beside:
            Path(name).mkdir()
            for file_name, data in {**sample.beside, "trace.bin": sample.data}.items():
                Path(name, file_name).write_bytes(data)
        else:
            Path(name).write_bytes(sample.data)


if __name__ == "__main__":
    write_all()
