"""Writes ART method traces in every layout, for tests, benchmarks and the demo.

    trace = Trace()
    trace.enter(1, "com.example.App.run", wall=0)
    trace.exit(1, "com.example.App.run", wall=50)
    Path("app.trace").write_bytes(trace.buffered())

Times are microseconds. A method is `class.name`, with its descriptor after it if that matters.
"""

import gzip
import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

ENTER, EXIT, UNWIND = range(3)
LOW_32 = 0xFFFFFFFF
DUAL_RECORD = struct.Struct("<HIII")
HEADER_SIZE = 32


class Event(NamedTuple):
    tid: int
    method: int
    action: int
    wall: int
    cpu: int


def uleb(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded) + bytes([value])


def sleb(value: int) -> bytes:
    encoded = bytearray()
    while not -0x40 <= value < 0x40:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded) + bytes([value & 0x7F])


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def sized(text: str) -> bytes:
    return struct.pack("<H", len(encode(text))) + encode(text)


@dataclass
class Trace:
    clock: str = "dual"
    pid: int = 1
    start: int = 5_000_000
    first_method_id: int = 0
    threads: dict[int, str] = field(default_factory=lambda: {1: "main"})
    methods: dict[int, str] = field(default_factory=dict)  # each id's line, without the id
    events: list[Event] = field(default_factory=list)
    ids: dict[str, int] = field(default_factory=dict)

    def method(self, method: str, file: str = "") -> int:
        """Declares a method unless it is declared, and returns its id."""
        if method not in self.ids:
            full_name, bracket, rest = method.partition("(")
            class_name, _, name = full_name.rpartition(".")
            file = file or class_name.rpartition(".")[2].partition("$")[0] + ".java"
            descriptor = bracket + rest or "()V"
            self.ids[method] = self.first_method_id + 4 * len(self.ids)
            self.methods[self.ids[method]] = f"{class_name}\t{name}\t{descriptor}\t{file}"
        return self.ids[method]

    def add(self, tid: int, method: str | int, action: int, wall: int, cpu: int | None) -> None:
        method_id = self.method(method) if isinstance(method, str) else method
        self.events.append(Event(tid, method_id, action, wall, wall if cpu is None else cpu))

    def enter(self, tid: int, method: str | int, wall: int, cpu: int | None = None) -> None:
        self.add(tid, method, ENTER, wall, cpu)

    def exit(self, tid: int, method: str | int, wall: int, cpu: int | None = None) -> None:
        self.add(tid, method, EXIT, wall, cpu)

    def times(self, event: Event) -> list[int]:
        """In the order of versions 1 to 3."""
        if self.clock == "dual":
            return [event.cpu, event.wall]
        return [event.cpu if self.clock == "thread-cpu" else event.wall]

    def options(self, version: int, unit: str = "usec") -> str:
        elapsed = max((event.wall for event in self.events), default=0)
        elapsed *= 1000 if unit == "nsec" else 1
        return (
            f"*version\n{version}\ndata-file-overflow=false\nclock={self.clock}\n"
            f"elapsed-time-{unit}={elapsed}\nvm=art\npid={self.pid}\n"
        )

    def thread_section(self) -> str:
        return "*threads\n" + "".join(f"{tid}\t{name}\n" for tid, name in self.threads.items())

    def header(self, version: int) -> bytes:
        record_size = 14 if self.clock == "dual" else 10
        header = b"SLOW" + struct.pack("<HHQ", version, HEADER_SIZE, self.start)
        if version & 0xF == 3:
            header += struct.pack("<H", record_size)
        return header.ljust(HEADER_SIZE, b"\0")

    def record(self, event: Event, version: int) -> bytes:
        times = [time & LOW_32 for time in self.times(event)]
        layout = f"<{'B' if version == 1 else 'H'}I{len(times)}I"
        return struct.pack(layout, event.tid, event.method | event.action, *times)

    def buffered(self, version: int = 3) -> bytes:
        methods = "".join(f"{number:#x}\t{line}\n" for number, line in self.methods.items())
        keys = self.options(version) + f"num-method-calls={len(self.events)}\n"
        keys += self.thread_section() + f"*methods\n{methods}*end\n"
        records = b"".join(self.record(event, version) for event in self.events)
        return encode(keys) + self.header(version) + records

    def streamed(self, version: int = 3, summary: bool = True) -> bytes:
        parts = [self.header(0xF0 | version)]
        threads, methods = dict(self.threads), dict(self.methods)
        for event in self.events:
            if event.tid in threads:
                parts.append(b"\0\0\2" + struct.pack("<H", event.tid))
                parts.append(sized(threads.pop(event.tid)))
            if event.method in methods:
                parts.append(b"\0\0\1" + sized(f"{event.method:#x}\t{methods.pop(event.method)}\n"))
            parts.append(self.record(event, version))
        if summary:
            keys = encode(self.options(version) + self.thread_section() + "*methods\n*end\n")
            parts.append(b"\0\0\3" + struct.pack("<I", len(keys)) + keys)
        return b"".join(parts)

    def packets(self, header: bytes, blocks: Iterator[bytes], unit: str) -> bytes:
        """Methods follow the blocks that use them, as they can on a device."""
        version = 5 if self.clock == "dual" else 4
        parts = [(b"SLOW" + struct.pack("<H", 0xF0 | version) + header).ljust(HEADER_SIZE, b"\0")]
        parts += [struct.pack("<BI", 0, tid) + sized(name) for tid, name in self.threads.items()]
        parts += blocks
        for number, line in self.methods.items():
            parts.append(struct.pack("<BQ", 1, number) + sized(line + "\n"))
        return b"".join(parts) + b"\3" + sized(self.options(version, unit) + "*end\n")

    def batches(self) -> Iterator[list[Event]]:
        for _, batch in itertools.groupby(self.events, key=lambda event: event.tid):
            yield list(batch)

    def b_events(self, batch: list[Event], scale: int) -> list[bytes]:
        encoded = []
        word, times = 0, [0, 0]
        for event in batch:
            new_times = [time * scale for time in reversed(self.times(event))]
            steps = [new - old for new, old in zip(new_times, times)]
            mask = LOW_32 if scale == 1 else (1 << 64) - 1
            encoded.append(
                sleb((event.method | event.action) - word)
                + b"".join(uleb(step & mask) for step in steps)
            )
            word, times = event.method | event.action, new_times
        return encoded

    def layout_a(self) -> bytes:
        def blocks() -> Iterator[bytes]:
            for batch in self.batches():
                first, rest = batch[0], b"".join(self.b_events(batch, 1)[1:])
                times = self.times(first)
                head = struct.pack(f"<BIQ{len(times)}I", 2, first.tid, first.method, *times)
                yield head + struct.pack("<HH", len(batch) - 1, len(rest)) + rest

        return self.packets(struct.pack("<Q", self.start), blocks(), "usec")

    def layout_b(self, unit: str = "nsec", split: int = 1 << 30) -> bytes:
        """A batch longer than `split` runs on over several blocks."""
        scale = 1000 if unit == "nsec" else 1

        def blocks() -> Iterator[bytes]:
            for batch in self.batches():
                events = self.b_events(batch, scale)
                for first in range(0, len(events), split):
                    part = events[first : first + split]
                    yield block(batch[0].tid, (first + len(part)) & 0xFFFF, b"".join(part))

        return self.packets(struct.pack("<Q", self.start * scale), blocks(), unit)

    def layout_c(self, ticks_per_microsecond: int = 3000, from_start: bool = False) -> bytes:
        cpu_only = self.clock == "thread-cpu"
        start_tick, frequency = (0, 1) if cpu_only else (1 << 50, ticks_per_microsecond * 10**6)

        def blocks() -> Iterator[bytes]:
            for batch in self.batches():
                body, stamp, cpu, method = bytearray(), 0, 0, 0
                for event in batch:
                    wall_ticks = event.wall * ticks_per_microsecond
                    wall_ticks += 0 if from_start else start_tick
                    new_stamp = (event.cpu * 1000 if cpu_only else wall_ticks) * 4 + event.action
                    body += sleb(new_stamp - stamp)
                    if self.clock == "dual":
                        body += uleb(event.cpu * 1000 - cpu)
                    if event.action == ENTER:
                        body += sleb(event.method - method)
                        method = event.method
                    stamp, cpu = new_stamp, event.cpu * 1000
                yield block(batch[0].tid, len(batch), bytes(body))

        header = struct.pack("<QQQ", self.start * 1000, start_tick, frequency)
        return self.packets(header, blocks(), "nsec")


def block(tid: int, count: int, events: bytes) -> bytes:
    head = struct.pack("<BI", 2, tid) + count.to_bytes(3, "little")
    return head + struct.pack("<I", len(events)) + events


def read_buffered(path: Path) -> tuple[bytes, list[Event]]:
    """Splits a gzipped, buffered, dual-clock trace into all that precedes its events, and those."""
    data = gzip.decompress(path.read_bytes())
    first_record = data.index(b"*end\n") + len(b"*end\n") + HEADER_SIZE
    records = DUAL_RECORD.iter_unpack(data[first_record:])
    events = [Event(tid, word & ~3, word & 3, wall, cpu) for tid, word, cpu, wall in records]
    return data[:first_record], events
