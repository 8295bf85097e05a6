"""Seeds for the readers of method traces, perf.data and JIT code logs."""

import gzip
import struct
from collections.abc import Iterator
from pathlib import Path

from support import export_inputs
from sources.perf import perf_data, sched_data
from sources.etm.etm_packets import Context, Packets, Unit, frames
from sources.etm.etm_recordings import FEATURE_INITIAL_RECORDS, OVERWRITE, RAW
from sources.etm.etm_recordings import SWITCH_CPU_WIDE, TRUNCATED
from sources.etm.etm_recordings import Traced, zstd
from sources.jit.jitdump import CLOSE, Dump
from sources.perf.perf_data import Event, Recording, padded, record, sized, words
from support.protobuf_files import encode

EVENT_UPDATE, TRACING_DATA = 78, 66
KALLSYMS, SPLIT, SPLIT_END, EVENT_IDS = 32769, 32772, 32773, 32774
FEATURE_HOSTNAME, FEATURE_RELEASE, FEATURE_COMMAND, FEATURE_FILES2 = 3, 4, 11, 132
KERNEL = 0xFFFF_8000_0000_0000


def art_seeds() -> Iterator[bytes]:
    trace = export_inputs.calls()
    yield gzip.compress(trace.buffered(), mtime=0)
    yield zstd(trace.streamed())
    for trace.clock in "dual", "wall", "thread-cpu":
        for version in (3,) if trace.clock == "dual" else (1, 2, 3):
            yield trace.buffered(version)
            yield trace.streamed(version)
        yield trace.streamed(summary=False)
        yield trace.layout_a()
        yield trace.layout_b("usec")
        yield trace.layout_b(split=2)
        yield trace.layout_c()
        yield trace.layout_c(from_start=True)


def linux_recording() -> Recording:
    """Every kind of record that Linux perf writes and we read."""
    branches = Event("cycles", 0, precise=True, branch_type=perf_data.BRANCH_ANY)
    calls = Event("calls", branch_type=perf_data.BRANCH_CALL_STACK)
    recording = Recording([Event(), branches, calls, Event("stacks", register_mask=0x1C0)])
    for feature in FEATURE_HOSTNAME, FEATURE_RELEASE:
        recording.features[feature] = sized(padded("6.1"))
    recording.features[FEATURE_COMMAND] = struct.pack("<I", 1) + sized(padded("perf"))
    recording.features[perf_data.FEATURE_CLOCK_DATA] = struct.pack("<IIQQ", 1, 1, 1000, 10)
    recording.build_id("/bin/app", "ab" * 20)
    recording.add(perf_data.TIME_CONV, words([3, 5, 7]))
    recording.add(EVENT_UPDATE, words([2, perf_data.FIRST_ID]) + padded("renamed"))
    recording.add(TRACING_DATA, words([0]))
    recording.mmap(0, -1, KERNEL, 0x1000, "[kernel.kallsyms]_text", KERNEL)
    recording.mmap(0, -1, KERNEL + 0x2000, 0x1000, "/lib/modules/a-b.ko.xz")
    recording.comm(1, 7, "app", is_exec=True)
    recording.mmap(2, 7, 0x1000, 0x1000, "/bin/app")
    recording.mmap(2, 7, 0x3000, 0x1000, "//anon", build_id="cd" * 8)
    recording.add_timed(perf_data.MMAP, words([7 << 32 | 7, 0x5000, 9, 0]) + padded("/a"), 3, 7, 7)
    symbol = struct.pack("<QIHH", KERNEL + 0x4000, 64, 1, 0) + padded("bpf_prog")
    recording.add_timed(perf_data.KSYMBOL, symbol, 3, 7, 7)
    recording.fork(4, 8, parent=7)
    for event in range(len(recording.events)):
        recording.sample(9 - event, 8, [0x1010, 0x3010], [KERNEL + 8], event=event,
                         branches=[(0x1020, 0x1040, 1)], registers=[1, 2, 3], stack=bytes(16))
    recording.finish_round()
    recording.sample(10, 8, kernel=[KERNEL, perf_data.MARK_DEFERRED, 5])
    recording.add_timed(perf_data.CALLCHAIN_DEFERRED, words([5, 1, 0x1010]), 11, 8, 8)
    recording.add_timed(perf_data.LOST, words([perf_data.FIRST_ID, 2]), 12, 8, 8)
    recording.add_timed(perf_data.LOST_SAMPLES, words([2]), 12, 8, 8)
    recording.finish_round()
    recording.exit(13, 8)
    return recording


def android_recording() -> Recording:
    recording = Recording([Event(), Event("sched:sched_switch", type=2)], arch="aarch64")
    recording.simpleperf_meta(
        simpleperf_version="1",
        event_type_info="cpu-clock,1,0\nsched:sched_switch,2,0",
        trace_offcpu="true",
        app_package_name="app",
        clockid="monotonic",
    )
    for kind, path in enumerate(["[kernel.kallsyms]", "/a.ko", "/a.apk!/b.so", "/c.dex", "/d.map"]):
        recording.simpleperf_file(path, kind, [(0x10, 8, "f")], base=0)
    file = 'path: "/e.so" type: 2 symbols { start: 16 size: 8 name: "g" } elf { offset: 0 }'
    recording.features[FEATURE_FILES2] = sized(encode("perf_files.File", file))
    recording.add(EVENT_IDS, words([1, 1, 2000]))
    symbols = record(KALLSYMS, sized(padded(f"{KERNEL:x} T _text\n{KERNEL + 64:x} t f\t[a]\n")))
    recording.add(SPLIT, symbols[:24])
    recording.add(SPLIT, symbols[24:])
    recording.add(SPLIT_END)
    recording.mmap(0, -1, KERNEL, 0x1000, "[kernel.kallsyms]")
    for page, path in enumerate(["/a.apk!/b.so", "/c.dex", "/d.map", "/e.so"], 1):
        recording.mmap(1, 7, page << 12, 0x1000, path)
    recording.mmap(1, 7, 0x8000, 16, "/data/jit_app_cache:0-9", protection=perf_data.PROT_ART_JIT)
    recording.sample(2, 7, [0x1010, 0x2010, 0x8000])
    recording.sample(3, 7, [0x4010], [KERNEL + 8], event=1)
    recording.add_timed(perf_data.SWITCH, b"", 4, 7, 7, perf_data.MISC_SWITCH_OUT)
    recording.add_timed(perf_data.SWITCH, b"", 5, 7, 7)
    recording.sample(6, 7, [0x3010])
    return recording


def scheduler_recordings() -> Iterator[Recording]:
    """With tracing data, which gives the layout of the tracepoints' fields."""
    for kernel, whole_machine in (sched_data.MODERN, True), (sched_data.OLD_32_BIT, False):
        recording = sched_data.Scheduled(kernel, whole_machine, records_switches=True)
        recording.fork(1, 7, parent=7, tid=8)
        recording.switch(2, 7, "D", 8, stack=[0x1010])
        recording.switch_record(3, 7, out=True)
        recording.switch_record(4, 8, out=False)
        recording.wake(5, 8, 7)
        recording.lose(7)
        recording.switch(8, 8, "X", 7)
        recording.exit(9, 7)
        yield recording
    off_cpu = Recording([sched_data.off_cpu_event(has_raw=True)])
    off_cpu.sample(1, 0, raw=sched_data.bpf_wait(7, 8, 100, [0x1010]))
    off_cpu.sample(sched_data.TIME_OF_TOTALS, 0, raw=sched_data.bpf_wait(7, 7, 5, []))
    yield off_cpu


def etm_recordings() -> Iterator[Recording]:
    packets = Packets()
    packets.synchronise()
    packets.address(0x1000, Context(context_id=10))
    packets.atoms("EENE")
    raw, framed = bytes(packets), frames({0x10: bytes(packets), 0x12: bytes(packets)})
    for version in range(3):
        recording = Traced(Path(), [Unit(0x10), Unit(0x12, ete=version > 0)], version, version != 1)
        recording.announce(0, 0x10, 7)
        recording.start(10, "app")
        recording.add_timed(SWITCH_CPU_WIDE, words([10 << 32 | 10]), recording.now, 0, 0)
        recording.capture(raw, RAW | TRUNCATED)
        recording.aux(4096 + len(framed), 2 * len(framed), OVERWRITE, cpu=1)
        recording.store(4096, framed, cpu=1)
        recording.finish_round()
        yield recording
    recording = Traced(Path(), [Unit()])
    recording.start(10, "app")
    recording.simpleperf_meta(simpleperf_version="1")
    recording.features[FEATURE_INITIAL_RECORDS] = b"".join(recording.records[1:3])
    recording.aux(0, len(raw), RAW)
    recording.records = [record(perf_data.COMPRESSED, zstd(b"".join(recording.records)))]
    recording.store(0, zstd(raw))
    yield recording


def perf_seeds() -> Iterator[bytes]:
    untimed = Recording(timed=False, clock=None)
    untimed.sample(0, 7, [0x1000])
    compressed = export_inputs.samples()
    packed = zstd(b"".join(compressed.records))
    compressed.records = [
        record(perf_data.COMPRESSED, packed[:40]),
        record(perf_data.COMPRESSED2, words([len(packed) - 40]) + packed[40:]),
    ]
    sampled = [export_inputs.samples(), linux_recording(), android_recording(), untimed, compressed]
    sampled += scheduler_recordings()
    for reader, recordings in (b"s", sampled), (b"e", list(etm_recordings())):
        for recording in recordings:
            for form in recording.as_file(), recording.as_file(killed=True), recording.as_pipe():
                yield reader + form


JIT_NAMES = ["JS:*f /app.js:1:2", "LazyCompile:~g a.js:3", "py::h:/a.py", "void a.B.c(int)"]


def jit_seeds() -> Iterator[bytes]:
    """Their code lies where the samples of export_inputs.jitted() fall."""
    start = export_inputs.JIT
    for order, ticks in ("<", False), (">", False), ("<", True):
        dump = Dump(42, ticks=ticks, order=order)
        for index, name in enumerate(JIT_NAMES):
            dump.lines(start + 8 * index, [(0, 7, b"a.js"), (4, 8, b"\xff")])
            dump.load(900 * index, start + 8 * index, 16, name, bytes(16))
        dump.move(3000, start, start + 0x18, 16)
        dump.add(CLOSE, 4000)
        yield bytes(dump.content)
    for line in "{:x} 10 {}\n", "0x{:X} 0x10 {}\r\n":
        lines = [line.format(start + 8 * index, name) for index, name in enumerate(JIT_NAMES)]
        yield "".join(lines).encode()
