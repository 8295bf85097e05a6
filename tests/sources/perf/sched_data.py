"""Builds perf.data files that hold the scheduler's events, with tracing data that perf reads too.

    recording = Scheduled()
    recording.switch(100, 7, "S", 8)  # at time 100, thread 7 sleeps and thread 8 runs
    recording.wake(150, 8, 7)         # thread 8 wakes thread 7

Every thread is in process 7, and thread N is named tN.
"""

import random
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sources.perf import perf_data
from sources.perf.perf_data import Event, Recording, record, sized, words

TRACING_DATA, THREAD_MAP, SWITCH_CPU_WIDE = 66, 73, 15
FEATURE_TRACING_DATA, FEATURE_CPU_COUNT = 1, 7
MISC_PREEMPT = 1 << 14
IN_INTERRUPT = 0x08
TIME_OF_TOTALS = 0xFFFFFFFF << 32
PID, CPUS = 7, 4
SCHEDULER_ADDRESS = 0xFFFFFFFF81100000
SWITCH, WAKING, RUNTIME, WAKEUP = 1, 2, 3, 4  # each is an event's index and its tracepoint's id
NAMES = {
    SWITCH: "sched_switch",
    WAKING: "sched_waking",
    RUNTIME: "sched_stat_runtime",
    WAKEUP: "sched_wakeup",
}


@dataclass
class Kernel:
    long: str  # the struct code of a long
    letters: str  # of the bits of prev_state
    preempted: int
    padding: int  # bytes of a vendor's own common fields

    def fields(self, tracepoint: int) -> list[tuple[str, str]]:
        common = [("H", "common_type"), ("B", "common_flags"), ("B", "common_preempt_count")]
        common += [("i", "common_pid")] + [("i", "common_padding")] * (self.padding // 4)
        task = [("16s", "comm"), ("i", "pid"), ("i", "prio")]
        if tracepoint == RUNTIME:
            return common + task[:2] + [("i", "unused"), ("q", "runtime")]
        if tracepoint != SWITCH:
            return common + task + [("i", "target_cpu")]
        before = [(code, "prev_" + name) for code, name in task]
        after = [(code, "next_" + name) for code, name in task]
        return common + before + [(self.long, "prev_state")] + after

    def raw(self, tracepoint: int, flags: int, tid: int, *values: int | bytes) -> bytes:
        layout = "<" + "".join(code for code, _ in self.fields(tracepoint))
        return struct.pack(layout, tracepoint, flags, 0, tid, *[0] * (self.padding // 4), *values)

    def state(self, name: str) -> int:
        if name.startswith("R"):
            return self.preempted if name == "R+" else 0
        return sum(1 << self.letters.index(letter) for letter in name)

    def format(self, tracepoint: int) -> str:
        types = {"H": "unsigned short", "B": "unsigned char", "i": "int", "q": "long"}
        text, offset = f"name: {NAMES[tracepoint]}\nID: {tracepoint}\nformat:\n", 0
        for code, name in self.fields(tracepoint):
            size = struct.calcsize(code)
            declared = f"{types[code]} {name}" if code in types else f"char {name}[16]"
            text += f"\tfield:{declared};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
            text += "\n" if offset + size == 8 + self.padding else ""
            offset += size
        if tracepoint != SWITCH:
            return text + '\nprint fmt: "pid=%d", REC->pid\n'
        pair = '{{ {:#x}, "{}" }}' if self.long == "q" else '{{ {}, "{}"}} '
        pairs = ", ".join(pair.format(1 << bit, letter) for bit, letter in enumerate(self.letters))
        return text + f'\nprint fmt: "%s", __print_flags(REC->prev_state, "|", {pairs})\n'

    def tracing_data(self) -> bytes:
        def file(text: str) -> bytes:
            return words([len(text)]) + text.encode()

        data = b"\x17\x08\x44tracing0.6\0"
        data += struct.pack("<BBI", 0, struct.calcsize(self.long), 4096)
        page = "".join(
            f"\tfield: u64 {name};\toffset:{8 * index};\tsize:8;\tsigned:0;\n"
            for index, name in enumerate(["timestamp", "commit", "overwrite", "data"])
        )
        data += b"header_page\0" + file(page) + b"header_event\0" + file("\n")
        data += struct.pack("<II", 0, 1) + b"sched\0" + struct.pack("<I", len(NAMES))
        data += b"".join(file(self.format(tracepoint)) for tracepoint in NAMES)
        data += sized(b"") + sized(b"") + file("")  # kallsyms, printk's formats, and names
        return data + bytes(-len(data) % 8)


MODERN = Kernel("q", "SDTtXZPI", 0x100, 0)
OLD_32_BIT = Kernel("i", "SDTtXZxKWPN", 0x800, 4)


def comm(tid: int) -> bytes:
    return f"t{tid}".encode() if tid else b"swapper"


class Scheduled(Recording):
    def __init__(
        self,
        kernel: Kernel = MODERN,
        whole_machine: bool = True,
        records_switches: bool = False,
        has_chains: bool = True,
    ) -> None:
        tracepoints = [
            Event(f"sched:{name}", 2, number, has_raw=True, has_chain=has_chains)
            for number, name in NAMES.items()
        ]
        super().__init__([Event(records_switches=records_switches), *tracepoints])
        self.kernel, self.whole_machine = kernel, whole_machine
        self.features[FEATURE_TRACING_DATA] = kernel.tracing_data()
        self.features[FEATURE_CPU_COUNT] = struct.pack("<II", CPUS, CPUS)
        self.add(THREAD_MAP, struct.pack("<Qq16x", 1, -1 if whole_machine else PID))

    def tracepoint(
        self,
        event: int,
        time: int,
        tid: int,
        values: Sequence[int | bytes],
        cpu: int,
        stack: Sequence[int] = (),
        flags: int = 0,
    ) -> None:
        raw = self.kernel.raw(event, flags, tid, *values)
        leaf = [] if self.events[event].has_chain else [SCHEDULER_ADDRESS + 0x100 * event]
        self.sample(time, PID if tid else 0, stack, leaf, tid=tid, event=event, cpu=cpu, raw=raw)

    def switch(
        self, time: int, out: int, state: str, to: int, cpu: int = 0, stack: Sequence[int] = ()
    ) -> None:
        values: list[int | bytes] = [comm(out), out, 120, self.kernel.state(state)]
        self.tracepoint(SWITCH, time, out, [*values, comm(to), to, 110], cpu, stack)

    def wake(
        self, time: int, waker: int, tid: int, cpu: int = 0, flags: int = 0, event: int = WAKING
    ) -> None:
        self.tracepoint(event, time, waker, [comm(tid), tid, 120, cpu], cpu, flags=flags)

    def switch_record(
        self, time: int, tid: int, out: bool, preempted: bool = False, cpu: int = 0
    ) -> None:
        misc = perf_data.MISC_SWITCH_OUT * out | MISC_PREEMPT * preempted
        kind, body = (SWITCH_CPU_WIDE, bytes(8)) if self.whole_machine else (perf_data.SWITCH, b"")
        self.add_timed(kind, body, time, PID if tid else 0, tid, misc, cpu)

    def lose(self, time: int, cpu: int = 0) -> None:
        self.add_timed(perf_data.LOST, words([perf_data.FIRST_ID, 5]), time, PID, PID, cpu=cpu)

    def as_pipe(self) -> bytes:
        """In a pipe, tracing data follows a record of its own."""
        features, records = dict(self.features), self.records
        data = self.features.pop(FEATURE_TRACING_DATA)
        self.records = [record(TRACING_DATA, words([len(data)])) + data, *records]
        pipe = super().as_pipe()
        self.features, self.records = features, records
        return pipe


def off_cpu_event(has_raw: bool) -> Event:
    return Event("offcpu-time", config=10, has_raw=has_raw)


def bpf_wait(pid: int, tid: int, nanoseconds: int, stack: Sequence[int]) -> bytes:
    chain = [perf_data.MARK_USER, *stack]
    return struct.pack("<II", pid, tid) + words([nanoseconds, len(chain), *chain, 0])


class BusyMachine:
    """What perf sched record saves of threads that run, sleep and wake at random.

    The machine is idle at both ends, so the same events can be written again at later times.
    `running` has each thread's nanoseconds in one such lap.
    """

    THREADS = range(PID, PID + 40)
    SWITCHES_PER_ROUND = 2000
    LAP_MARK = 0x7A5C3E1D  # the upper half of each time, until write() replaces it

    def __init__(self, switches: int) -> None:
        self.recording = Scheduled(has_chains=False)
        self.running: Counter[int] = Counter()
        self.random = random.Random(1)
        self.now = self.LAP_MARK << 32
        self.on_cpu = [(0, 0)] * CPUS  # a tid, and since when
        self.asleep = list(self.THREADS)
        self.runnable: list[int] = []
        self.buffers: list[list[bytes]] = [[] for _ in range(CPUS)]
        self.lap: list[bytes] = []

        for tid in self.THREADS:
            self.recording.comm(0, PID, comm(tid).decode(), tid)
        self.start, self.recording.records = self.recording.records, []
        for number in range(switches):
            at_edge = not CPUS <= number < switches - CPUS
            cpu = number % CPUS if at_edge else self.random.randrange(CPUS)
            self.step(cpu, to_idle=at_edge)
            if (number + 1) % self.SWITCHES_PER_ROUND == 0 or number == switches - 1:
                self.lap += [*sum(self.buffers, []), record(perf_data.FINISHED_ROUND)]
                self.buffers = [[] for _ in range(CPUS)]

    def tick(self) -> int:
        self.now += self.random.randrange(1000, 20_000)
        return self.now

    def step(self, cpu: int, to_idle: bool) -> None:
        out, since = self.on_cpu[cpu]
        if not to_idle and len(self.runnable) < 3:
            self.runnable.append(self.asleep.pop(self.random.randrange(len(self.asleep))))
            self.recording.wake(self.tick(), out, self.runnable[-1], cpu)
        to = 0 if to_idle else self.runnable.pop(0)
        state = self.random.choice(["S", "S", "S", "D", "R"]) if out else "R"
        state = "S" if to_idle and out else state
        if out:
            ran = self.tick() - since
            self.recording.tracepoint(RUNTIME, self.now, out, [comm(out), out, 0, ran], cpu)
        self.recording.switch(self.tick(), out, state, to, cpu)
        if out:
            self.running[out] += self.now - since
            (self.runnable if state == "R" else self.asleep).append(out)
        self.on_cpu[cpu] = to, self.now
        self.buffers[cpu] += self.recording.records
        self.recording.records = []

    def laps(self, count: int) -> Iterator[bytes]:
        lap, mark = b"".join(self.lap), struct.pack("<I", self.LAP_MARK)
        assert self.now >> 32 == self.LAP_MARK and lap.count(mark) == sum(
            len(entry) > 8 for entry in self.lap
        ), "the mark stands once in each sample"
        for number in range(1, count + 1):
            yield lap.replace(mark, struct.pack("<I", number))

    def write_pipe(self, file: IO[bytes], laps: int) -> None:
        self.recording.records = self.start
        file.write(self.recording.as_pipe())
        file.writelines(self.laps(laps))

    def write(self, path: str | Path, laps: int = 1) -> None:
        self.recording.records = self.start
        content = self.recording.as_file()
        start, size = struct.unpack_from("<QQ", content, 40)
        added, end = laps * sum(map(len, self.lap)), start + size
        table_end = end + 16 * len(self.recording.features)
        with open(path, "wb") as file:
            file.write(content[:48] + words([size + added]) + content[56:end])
            file.writelines(self.laps(laps))
            for offset, length in struct.iter_unpack("<QQ", content[end:table_end]):
                file.write(words([offset + added, length]))
            file.write(content[table_end:])
