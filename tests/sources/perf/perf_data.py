"""Builds perf.data files for tests and benchmarks. lib/sources/perf/format.h describes the format.

    recording = Recording()
    recording.comm(0, 100, "app")
    recording.mmap(0, 100, 0x1000, 0x2000, "/bin/app")
    recording.sample(10, 100, [0x1100, 0x1200])
    recording.write("perf.data")

Records go into the file in the order of the calls, whatever their times.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2 = 1, 2, 3, 4, 7, 9, 10
LOST_SAMPLES, SWITCH, KSYMBOL, CALLCHAIN_DEFERRED = 13, 14, 17, 22
HEADER_ATTR, BUILD_ID, FINISHED_ROUND, AUXTRACE_INFO, AUXTRACE = 64, 67, 68, 70, 71
TIME_CONV, HEADER_FEATURE, COMPRESSED, COMPRESSED2 = 79, 80, 81, 83

MODE_KERNEL, MODE_USER, MODE_GUEST_KERNEL = 1, 2, 4
MISC_EXEC = MISC_SWITCH_OUT = 1 << 13
MISC_MMAP_BUILD_ID, MISC_BUILD_ID_SIZE = 1 << 14, 1 << 15
MARK_KERNEL, MARK_USER, MARK_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
CLOCK_MONOTONIC = 1
PROT_READ, PROT_CODE, PROT_ART_JIT = 1, 5, 0x4000

FEATURE_BUILD_IDS, FEATURE_ARCH, FEATURE_EVENTS, FEATURE_CLOCK_DATA = 2, 6, 12, 29
FEATURE_FILES, FEATURE_META = 128, 129
FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP = range(5)

HAS_IP, HAS_TID, HAS_TIME, HAS_CALLCHAIN, HAS_CPU, HAS_PERIOD = 1, 2, 4, 1 << 5, 1 << 7, 1 << 8
HAS_BRANCHES, HAS_REGISTERS, HAS_STACK, HAS_IDENTIFIER = 1 << 11, 1 << 12, 1 << 13, 1 << 16
HAS_RAW, FLAG_CONTEXT_SWITCH = 1 << 10, 1 << 26
FLAG_PRECISE, FLAG_SAMPLE_ID_ALL, FLAG_USE_CLOCK = 1 << 15, 1 << 18, 1 << 25
BRANCH_ANY, BRANCH_CALL_STACK = 1 << 3, 1 << 11

ATTR_SIZE = 128
FILE_HEADER_SIZE = 104
FIRST_ID = 1000


def words(values: Iterable[int]) -> bytes:
    return b"".join(value.to_bytes(8, "little") for value in values)


def padded(string: str) -> bytes:
    encoded = string.encode(errors="surrogateescape")
    return encoded + bytes(8 - len(encoded) % 8)


def sized(content: bytes) -> bytes:
    return struct.pack("<I", len(content)) + content


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    period: int = 1
    precise: bool = False
    branch_type: int = 0  # if set, samples have a branch stack
    register_mask: int = 0  # if set, samples have user registers and a stack
    has_raw: bool = False
    records_switches: bool = False
    has_chain: bool = True


class Recording:
    def __init__(
        self,
        events: Sequence[Event] = (Event(),),
        arch: str = "x86_64",
        clock: int | None = CLOCK_MONOTONIC,
        timed: bool = True,
    ) -> None:
        self.events = events
        self.clock = clock
        self.timed = timed
        self.records: list[bytes] = []
        self.features = {FEATURE_ARCH: sized(padded(arch))}
        self.features[FEATURE_EVENTS] = struct.pack("<II", len(events), ATTR_SIZE) + b"".join(
            self._attr(event) + struct.pack("<I", 1) + sized(padded(event.name)) + words([number])
            for number, event in enumerate(events, FIRST_ID)
        )

    def _attr(self, event: Event) -> bytes:
        fields = HAS_IDENTIFIER | HAS_IP | HAS_TID | HAS_CPU | HAS_PERIOD
        fields |= HAS_CALLCHAIN if event.has_chain else 0
        fields |= HAS_TIME if self.timed else 0
        fields |= HAS_RAW if event.has_raw else 0
        fields |= HAS_BRANCHES if event.branch_type else 0
        fields |= HAS_REGISTERS | HAS_STACK if event.register_mask else 0
        flags = FLAG_SAMPLE_ID_ALL | (FLAG_PRECISE if event.precise else 0)
        flags |= FLAG_CONTEXT_SWITCH if event.records_switches else 0
        flags |= 0 if self.clock is None else FLAG_USE_CLOCK
        attr = struct.pack("<II", event.type, ATTR_SIZE)
        attr += words([event.config, event.period, fields, 0, flags, 0, 0, 0])
        attr += struct.pack("<QQIi", event.branch_type, event.register_mask, 0, self.clock or 0)
        return attr.ljust(ATTR_SIZE, b"\0")

    def _place(self, time: int, pid: int, tid: int, cpu: int) -> bytes:
        return struct.pack("<ii", pid, tid) + words([time, cpu] if self.timed else [cpu])

    def add(self, kind: int, body: bytes = b"", misc: int = 0) -> None:
        """Adds a record as it is."""
        self.records.append(record(kind, body, misc))

    def add_timed(
        self, kind: int, body: bytes, time: int, pid: int, tid: int, misc: int = 0, cpu: int = 0
    ) -> None:
        """Adds one of the kernel's records, with its trailer."""
        self.add(kind, body + self._place(time, pid, tid, cpu) + words([FIRST_ID]), misc)

    def comm(self, time: int, pid: int, name: str, tid: int = 0, is_exec: bool = False) -> None:
        body = struct.pack("<ii", pid, tid or pid) + padded(name)
        self.add_timed(COMM, body, time, pid, tid or pid, MISC_EXEC if is_exec else 0)

    def fork(self, time: int, pid: int, parent: int, tid: int = 0) -> None:
        """Starts a process, or with `pid` equal to `parent` the thread `tid`."""
        body = struct.pack("<iiiiQ", pid, parent, tid or pid, parent, time)
        self.add_timed(FORK, body, time, parent, parent)

    def exit(self, time: int, pid: int, tid: int = 0) -> None:
        body = struct.pack("<iiiiQ", pid, pid, tid or pid, pid, time)
        self.add_timed(EXIT, body, time, pid, tid or pid)

    def mmap(
        self,
        time: int,
        pid: int,
        start: int,
        size: int,
        path: str,
        offset: int = 0,
        build_id: str = "",
        protection: int = PROT_CODE,
    ) -> None:
        """A `pid` of -1 maps the kernel or a module."""
        misc = (MODE_KERNEL if pid == -1 else MODE_USER) | (MISC_MMAP_BUILD_ID if build_id else 0)
        body = struct.pack("<iiQQQ", pid, pid, start, size, offset)
        body += struct.pack("<I20sII", len(build_id) // 2, bytes.fromhex(build_id), protection, 0)
        self.add_timed(MMAP2, body + padded(path), time, pid, pid, misc)

    def sample(
        self,
        time: int,
        pid: int,
        user: Sequence[int] = (),
        kernel: Sequence[int] = (),
        tid: int = 0,
        event: int = 0,
        period: int | None = None,
        cpu: int = 0,
        ip: int | None = None,
        mode: int | None = None,
        branches: Sequence[tuple[int, int, int]] = (),
        registers: Sequence[int] = (),
        stack: bytes = b"",
        stack_size: int = 0,
        raw: bytes = b"",
    ) -> None:
        """Chains are leaf first. `stack_size` pads the stack with bytes that are not valid."""
        source = self.events[event]
        chain = ([MARK_KERNEL, *kernel] if kernel else []) + ([MARK_USER, *user] if user else [])
        body = words([FIRST_ID + event, [*kernel, *user, 0][0] if ip is None else ip])
        body += self._place(time, pid, tid or pid, cpu)
        body += words([source.period if period is None else period])
        body += words([len(chain), *chain]) if source.has_chain else b""
        if source.has_raw:
            body += sized(raw + bytes(-(len(raw) + 4) % 8))
        if source.branch_type:
            body += words([len(branches)]) + b"".join(map(words, branches))
        if source.register_mask:
            copy = stack.ljust(stack_size, b"\xee")
            body += words([2, *registers] if registers else [0])
            body += words([len(copy)]) + (copy + words([len(stack)]) if copy else b"")
        self.add(SAMPLE, body, mode or (MODE_KERNEL if kernel else MODE_USER))

    def finish_round(self) -> None:
        self.add(FINISHED_ROUND)

    def build_id(self, path: str, build_id: str, sized_id: bool = True) -> None:
        size = len(build_id) // 2 if sized_id else 0
        body = struct.pack("<i20sI", -1, bytes.fromhex(build_id), size) + padded(path)
        entry = record(BUILD_ID, body, MODE_USER | (MISC_BUILD_ID_SIZE if sized_id else 0))
        self.features[FEATURE_BUILD_IDS] = self.features.get(FEATURE_BUILD_IDS, b"") + entry

    def simpleperf_meta(self, **values: str) -> None:
        self.features[FEATURE_META] = "".join(f"{k}\0{v}\0" for k, v in values.items()).encode()

    def simpleperf_file(
        self,
        path: str,
        kind: int,
        symbols: Sequence[tuple[int, int, str]],
        min_vaddr: int = 0,
        base: int | None = None,
    ) -> None:
        """Embeds symbols, each a start, a size and a name."""
        entry = path.encode() + struct.pack("<xIQI", kind, min_vaddr, len(symbols))
        for start, size, name in symbols:
            entry += struct.pack("<QI", start, size) + name.encode() + b"\0"
        entry += b"" if base is None else words([base])
        self.features[FEATURE_FILES] = self.features.get(FEATURE_FILES, b"") + sized(entry)

    def as_pipe(self) -> bytes:
        start = [b"PERFILE2" + words([16])]
        for number, event in enumerate(self.events, FIRST_ID):
            start.append(record(HEADER_ATTR, self._attr(event) + words([number])))
        for feature, content in self.features.items():
            start.append(record(HEADER_FEATURE, words([feature]) + content))
        return b"".join(start + self.records)

    def as_file(self, killed: bool = False) -> bytes:
        """A killed recorder leaves the size of the records 0, and writes no features."""
        ids = words(range(FIRST_ID, FIRST_ID + len(self.events)))
        attrs = b"".join(
            self._attr(event) + words([FILE_HEADER_SIZE + 8 * index, 8])
            for index, event in enumerate(self.events)
        )
        data = b"".join(self.records)
        attrs_at = FILE_HEADER_SIZE + len(ids)
        data_at = attrs_at + len(attrs)

        header = b"PERFILE2" + words([FILE_HEADER_SIZE, ATTR_SIZE + 16, attrs_at, len(attrs)])
        header += words([data_at, 0 if killed else len(data), 0, 0])
        header += sum(1 << feature for feature in self.features).to_bytes(32, "little")

        table = contents = b""
        contents_at = data_at + len(data) + 16 * len(self.features)
        for _, content in sorted(self.features.items()):
            table += words([contents_at + len(contents), len(content)])
            contents += content
        return header + ids + attrs + data + (b"" if killed else table + contents)

    def write(self, path: str | Path, pipe: bool = False) -> None:
        Path(path).write_bytes(self.as_pipe() if pipe else self.as_file())
