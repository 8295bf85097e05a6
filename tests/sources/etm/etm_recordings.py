"""Writes the perf.data files that etm-recordings.bats reads: etm_recordings.py FOLDER.

For NAME.data, NAME.expected is what etm-list must print and NAME.folded what stack-fold must. Each
NAME.N.snapshot has the bytes of one capture, with one process's code, for OpenCSD."""

import struct
import subprocess
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sources.etm import arm_programs
from sources.perf import perf_data
from sources.etm.arm_programs import Instruction
from sources.etm.etm_encoder import Style, Trace, encode
from sources.etm.etm_mapped import KERNEL_LINK_ADDRESS, KERNEL_SHIFT, MODULE_ADDRESS, assemble
from sources.etm.etm_packets import CALL, Context, Packets, Unit, frames
from sources.etm.etm_snapshot import write_snapshot
from sources.perf.perf_data import MISC_SWITCH_OUT, Event, Recording, words

AUX, ITRACE_START, SWITCH_CPU_WIDE, AUX_OUTPUT_HW_ID = 11, 12, 15, 21
TRUNCATED, OVERWRITE, RAW = 0x1, 0x2, 0x100
IGNORE = b"\x70"
INTEL_PT, CORESIGHT = 1, 3
ETMV3, ETMV4, ETE = (int(digit * 8, 16) for digit in ("30", "40", "50"))
FEATURE_BRANCH_LISTS, FEATURE_INITIAL_RECORDS = 133, 134

LINK_ADDRESS, LOAD_ADDRESS = 0x40_0000, 0x70_0000
INTERRUPTED = Style(interrupt=0.005, shared_address=0)


def symbols_of(path: Path) -> dict[str, int]:
    listing = subprocess.check_output(["nm", "--defined-only", str(path)], text=True)
    fields = [line.split() for line in listing.splitlines()]
    return {name: int(address, 16) for address, kind, name in fields if kind in "tT"}


def zstd(content: bytes) -> bytes:
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


@dataclass
class Program:
    name: str
    is_64bit: bool
    steps: list[Instruction]  # at their run-time addresses
    image: dict[int, bytes]
    functions: list[tuple[int, str]]

    def trace(self, unit: Unit, tid: int | None) -> Trace:
        return encode(self.steps, unit, Context(self.is_64bit, context_id=tid), INTERRUPTED)

    def folded(self) -> str:
        """Follows the steps with a stack of return addresses."""
        stacks: Counter[str] = Counter()
        callers: list[tuple[int, str]] = []
        for step in self.steps:
            if callers and callers[-1][0] == step.address:
                callers.pop()
            function = self.functions[bisect_right(self.functions, (step.address, "~")) - 1][1]
            stacks[";".join([self.name, *(name for _, name in callers), function])] += 1
            if step.links:
                callers.append((step.end, function))
        return "".join(sorted(f"{stack} {count}\n" for stack, count in stacks.items()))


def build(root: Path, name: str, machine: str, *flags: str) -> Program:
    linking = f"-Wl,-Ttext-segment={LINK_ADDRESS:#x}"
    path = arm_programs.build(machine, root / "symfs" / name, linking, *flags)
    shift = LOAD_ADDRESS - LINK_ADDRESS
    address, text = arm_programs.text_of(machine, path)
    starts = symbols_of(path).items()
    functions = sorted(((at & ~1) + shift, symbol) for symbol, at in starts if symbol[0] != "$")
    steps = arm_programs.moved(arm_programs.run(machine, path), shift)
    return Program(name, machine == "aarch64", steps, {address + shift: text}, functions)


class Traced(Recording):
    """A recording with a unit for each CPU, whose clock ticks with each record."""

    def __init__(self, path: Path, units: Sequence[Unit], version: int = 1, timed: bool = True):
        super().__init__([Event("cs_etm//", type=8)], arch="aarch64", timed=timed)
        self.path = path
        self.lines: dict[int, list[str]] = {}
        self.snapshots = 0
        self.describe(list(enumerate(units)), version)

    @property
    def now(self) -> int:
        return len(self.records) + 1

    def describe(self, units: Sequence[tuple[int, Unit]], version: int) -> None:
        header = [CORESIGHT, version, 8 << 32 | len(units), 0]
        for cpu, unit in units:
            *registers, architecture = unit.registers.values()
            parameters = [*registers, 0xCC] + [architecture] * unit.ete + [1] * (version == 2)
            header += [ETE if unit.ete else ETMV4, cpu] + [len(parameters)] * (version > 0)
            header += parameters
        self.add(perf_data.AUXTRACE_INFO, words(header))

    def start(self, pid: int, name: str, cpu: int = 0, offset: int = 0) -> None:
        self.comm(self.now, pid, name, is_exec=True)
        self.mmap(self.now, pid, LOAD_ADDRESS, 0x1000, f"/opt/{name}", offset)
        self.add_timed(ITRACE_START, struct.pack("<ii", pid, pid), self.now, pid, pid, cpu=cpu)

    def announce(self, cpu: int, trace_id: int, sink: int) -> None:
        body = words([1 << 56 | sink << 8 | trace_id])
        self.add_timed(AUX_OUTPUT_HW_ID, body, self.now, 0, 0, cpu=cpu)

    def aux(self, position: int, size: int, flags: int, cpu: int = 0, tid: int = 0) -> None:
        self.add_timed(AUX, words([position, size, flags]), self.now, tid, tid, cpu=cpu)

    def store(self, position: int, payload: bytes, cpu: int = 0, tid: int = -1) -> None:
        payload += bytes(-len(payload) % 8)
        body = struct.pack("<QQQIiiI", len(payload), position, 0, 0, tid, cpu, 0)
        self.records.append(perf_data.record(perf_data.AUXTRACE, body) + payload)

    def capture(self, payload: bytes, flags: int = RAW, cpu: int = 0) -> None:
        """A buffer's only capture."""
        self.aux(0, len(payload), flags, cpu)
        self.store(0, payload, cpu)

    def expect(self, program: Program, unit: Unit, trace: Trace, framed: bytes = b"") -> None:
        self.lines.setdefault(unit.trace_id, []).extend(trace.lines)
        self.snapshots += 1
        folder = self.path.with_suffix(f".{self.snapshots}.snapshot")
        form = "coresight" if framed else "source_data"
        write_snapshot(folder, [unit], framed or trace.packets, program.image, form)

    def save(self, pipe: bool = False) -> None:
        self.write(self.path.with_suffix(".data"), pipe)
        lines = [f"{key:02x} {line}\n" for key in sorted(self.lines) for line in self.lines[key]]
        if lines:
            self.path.with_suffix(".expected").write_text("".join(lines))


def write_shared_sink(path: Path, fast: Program, small: Program, version: int, pipe: bool) -> None:
    """Two programs at one address, in frames. Only a context switch tells whose thread 21 is."""
    units = [Unit(0x10), Unit(0x12, ete=version > 0)]
    recording = Traced(path, units, version)
    recording.start(10, fast.name)
    recording.start(20, small.name, cpu=1)
    incoming = struct.pack("<ii", 20, 21)
    recording.add_timed(SWITCH_CPU_WIDE, incoming, recording.now, 0, 0, MISC_SWITCH_OUT, 1)
    traces = fast.trace(units[0], 10), small.trace(units[1], 21)
    framed = frames({unit.trace_id: trace.packets for unit, trace in zip(units, traces)})
    recording.capture(framed, flags=0, cpu=1)
    recording.finish_round()
    for program, unit, trace in zip((fast, small), units, traces):
        recording.expect(program, unit, trace, framed)
    recording.save(pipe)


def write_announced(path: Path, fast: Program, small: Program) -> None:
    """CPUs 1 and 2 get one id, on two sinks. It is also the fallback id of the idle CPU 0."""
    recording = Traced(path, [Unit(1 << 31 | 0x10 + 2 * cpu) for cpu in range(4)], version=2)
    for cpu, trace_id, sink in (1, 0x10, 7), (2, 0x10, 8), (3, 0x01, 8):
        recording.announce(cpu, trace_id, sink)
    for pid, program, collector in (10, fast, 1), (20, small, 3):
        trace = program.trace(Unit(0x10), pid)
        framed = frames({0x10: trace.packets})
        recording.start(pid, program.name, collector)
        recording.capture(framed, flags=0, cpu=collector)
        recording.expect(program, Unit(0x10), trace, framed)
    recording.save()


def write_per_thread(path: Path, fast: Program, small: Program) -> None:
    """No times, no CPUs and no context ids: only the buffer tells the thread."""
    unit = Unit()
    recording = Traced(path, [unit], timed=False)
    for pid, program in (10, fast), (20, small):
        trace = program.trace(unit, None)
        framed = frames({unit.trace_id: trace.packets})
        recording.start(pid, program.name, cpu=2**32 - 1)
        recording.aux(0, len(framed), 0, cpu=2**32 - 1, tid=pid)
        recording.store(0, framed, cpu=-1, tid=pid)
        recording.expect(program, unit, trace, framed)
    recording.save()


def write_overwritten(path: Path, fast: Program) -> None:
    """Two snapshots overlap, and their AUX record covers more than the buffer held."""
    unit = Unit()
    trace = fast.trace(unit, 10)
    framed = frames({unit.trace_id: trace.packets})
    start = 1 << 20
    recording = Traced(path, [unit])
    recording.start(10, fast.name)
    recording.aux(start + len(framed), len(framed) + 4096, OVERWRITE)
    recording.store(start, framed[:320])
    recording.store(start + 160, framed[160:])
    recording.expect(fast, unit, trace, framed)
    recording.save()


def write_lives(path: Path, fast: Program, small: Program, compress: bool) -> None:
    """A child runs its parent's code and then its own. Slices are padded, and cut a capture."""
    unit = Unit(ete=True)
    recording = Traced(path, [unit])
    recording.start(10, fast.name)
    if compress:
        opening = perf_data.record(perf_data.COMPRESSED, zstd(b"".join(recording.records[1:3])))
        recording.features[FEATURE_INITIAL_RECORDS] = opening
        recording.simpleperf_meta(simpleperf_version="1")
        del recording.records[1:3]
    recording.fork(recording.now, 20, 10)
    stream = b""
    for program in fast, small:
        trace = program.trace(unit, 20)
        if program is small:
            recording.start(20, small.name)
        recording.aux(len(stream), len(trace.packets), RAW)
        recording.expect(program, unit, trace)
        stream += trace.packets
    if compress:
        records = perf_data.record(perf_data.COMPRESSED, zstd(b"".join(recording.records)))
        recording.records = [records]
    for start in range(0, len(stream), 1001):
        piece = stream[start:start + 1001]
        recording.store(start, zstd(piece) if compress else piece)
    recording.save()


def write_padded(path: Path, fast: Program) -> None:
    """As from a TRBE: Ignore packets, which no AUX record covers, follow each capture."""
    unit = Unit(ete=True)
    trace = fast.trace(unit, 10)
    recording = Traced(path, [unit])
    recording.start(10, fast.name)
    stream = b""
    for _ in range(2):
        recording.aux(len(stream), len(trace.packets), RAW)
        recording.expect(fast, unit, trace)
        stream += trace.packets + IGNORE * 2000
    for start in range(0, len(stream), 1024):
        recording.store(start, stream[start:start + 1024])
    recording.save()


def write_kernel_run(root: Path) -> None:
    """The workload, linked as a kernel is and moved by KASLR. In kernel-part.data, the mapping
    holds only a little of it."""
    linking = "-Wl,-Ttext-segment={:#x}".format
    built = arm_programs.build("aarch64", root / "workload", linking(LINK_ADDRESS))
    image = arm_programs.build("aarch64", root / "workload.vmlinux", linking(KERNEL_LINK_ADDRESS))
    distance = KERNEL_LINK_ADDRESS - LINK_ADDRESS
    address, text = arm_programs.text_of("aarch64", image)
    landmark = symbols_of(image)["_start"] + KERNEL_SHIFT
    steps = arm_programs.moved(arm_programs.run("aarch64", built), distance + KERNEL_SHIFT)
    kernel = Program("kernel", True, steps, {address + KERNEL_SHIFT: text}, [])

    unit = Unit()
    trace = encode(steps, unit, Context(exception_level=1, context_id=10), INTERRUPTED)
    extents = {"kernel-run": (address + KERNEL_SHIFT, len(text)), "kernel-part": (landmark + 8, 8)}
    for name, (start, size) in extents.items():
        recording = Traced(root / name, [unit])
        recording.mmap(0, -1, start, size, "[kernel.kallsyms]_start", landmark)
        recording.capture(trace.packets)
        recording.expect(kernel, unit, trace)
        recording.save()


def write_whole_run(root: Path, program: Program) -> None:
    unit = Unit(return_stack=True)
    recording = Traced(root / program.name, [unit])
    recording.start(10, program.name)
    recording.capture(program.trace(unit, 10).packets)
    recording.save()
    recording.path.with_suffix(".folded").write_text(program.folded())


def functions(**bodies: str) -> str:
    return "".join(
        f".global {name}; .type {name}, %function; {name}: {body}; .size {name}, . - {name}\n"
        for name, body in bodies.items()
    )


PATHS = functions(
    main="bl first; bl outside; nop; ret",
    first="bl leaf; ret",
    outside="br x16",
    callback="bl leaf; ret",
    leaf="nop; ret",
    ping="b pong",
    pong="b ping",
    runaway="bl runaway",
    caller="bl system_call; ret",
    system_call="svc #0; ret",
)
KERNEL = functions(_text="nop", vector="blr x1; eret", helper="nop; nop; ret")
MODULE = functions(probe="bl helper; ret")
NO_CODE = 0x9000_0000
USER = Context(context_id=10)


def write_paths(root: Path) -> None:
    """Traces written packet by packet. In a script, a string is atoms and a number an address."""
    fixed = "-static", "-no-pie"
    assemble(PATHS, root / "symfs/paths", *fixed, f"-Wl,-Ttext={LOAD_ADDRESS:#x},-e,main")
    assemble(KERNEL, root / "vmlinux", *fixed, f"-Wl,-Ttext={KERNEL_LINK_ADDRESS:#x},-e,_text")
    assemble(MODULE, root / "symfs/driver.ko", "-c")
    at = symbols_of(root / "symfs/paths")
    main, text = at["main"], KERNEL_LINK_ADDRESS + KERNEL_SHIFT

    def run(packets: Packets, start: int, context: Context, *script: str | int) -> Packets:
        packets.address(start, context)
        for step in script:
            if isinstance(step, str):
                packets.atoms(step)
            else:
                packets.address(step)
        return packets

    def begin(start: int, *script: str | int, earlier: Packets | None = None) -> Packets:
        packets = earlier or Packets()
        packets.synchronise()
        return run(packets, start, USER, *script)

    def save(name: str, *captures: Packets) -> None:
        recording = Traced(root / name, [Unit()])
        recording.mmap(0, -1, text, 0x1000, "[kernel.kallsyms]_text", text)
        recording.mmap(0, -1, MODULE_ADDRESS, 0x1000, "/lib/modules/driver.ko")
        recording.start(10, "paths", offset=0x10000)
        stream = b""
        for packets in map(bytes, captures):
            recording.aux(len(stream), len(packets), RAW)
            stream += packets
        recording.store(0, stream)
        recording.save()

    save("tail-calls", begin(at["ping"], *["E" * 20] * 500))
    save("runaway", begin(at["runaway"], *["E" * 20] * 500))
    lost_call: list[str | int] = ["EE", NO_CODE, "E", main + 4]
    save("lost-returns", begin(main + 4, *lost_call * 3000))
    called_back: list[str | int] = [at["callback"], "EE", at["callback"] + 4, "E", NO_CODE, "E"]
    save("callback", begin(main, "EEE", at["first"] + 4, "E", main + 4, "E", "E", NO_CODE, "E",
                           *called_back, main + 8, "E"))  # fmt: skip
    save("resumed", begin(main, "EE"), begin(at["leaf"], "E", at["first"] + 4, "E"))
    overflowed = begin(main, "EE")
    overflowed.put(b"\x00\x05")
    save("overflowed", begin(at["leaf"], "E", at["first"] + 4, "E", earlier=overflowed))

    packets = begin(at["caller"], "E")
    packets.exception(CALL, at["system_call"] + 4)
    run(packets, text + 4, replace(USER, exception_level=1), "E", MODULE_ADDRESS, "EE",
        MODULE_ADDRESS + 4, "E", text + 8, "E")  # fmt: skip
    packets.put(0x07)
    save("kernel", run(packets, at["system_call"] + 4, USER, "E", at["caller"] + 4, "E"))


def write_faults(root: Path, fast: Program) -> None:
    packets = fast.trace(Unit(), 10).packets
    size = len(packets)
    recording = Traced(root / "losses", [Unit()])
    recording.start(10, fast.name)
    recording.aux(0, size, RAW | TRUNCATED)
    recording.aux(0, size, RAW)  # a repeat
    recording.aux(1 << 20, 500, RAW)
    recording.store(0, packets)
    recording.store(2 << 20, bytes(104))
    recording.save()

    faulty = {name: Traced(root / name, [Unit()]) for name in
              ("same-cpu", "two-sets", "two-ids", "etmv3", "intel-pt", "version-3", "branch-lists")}
    faulty["same-cpu"].describe([(3, Unit(0x10)), (3, Unit(0x12))], 1)
    faulty["two-sets"].describe([(0, Unit(0x20)), (1, Unit(0x22))], 1)
    faulty["two-ids"].announce(0, 1, 0)
    faulty["two-ids"].announce(0, 2, 0)
    faulty["version-3"].describe([(0, Unit())], 3)
    for name in "etmv3", "intel-pt", "branch-lists":
        faulty[name].records.clear()
    faulty["etmv3"].add(perf_data.AUXTRACE_INFO, words([CORESIGHT, 0, 1, 0, ETMV3, 0, 0, 0, 0, 0]))
    faulty["intel-pt"].add(perf_data.AUXTRACE_INFO, words([INTEL_PT, 0]))
    faulty["branch-lists"].comm(1, 10, "app")
    faulty["branch-lists"].features[FEATURE_BRANCH_LISTS] = b"\n\x18simpleperf:EtmBranchList"
    for recording in faulty.values():
        recording.save()


def main(root: Path) -> None:
    (root / "symfs").mkdir(exist_ok=True)
    fast, small = build(root, "fast", "aarch64"), build(root, "small", "aarch64", "-Os")
    for name, version in ("version-0", 0), ("version-1", 1), ("pipe", 2):
        write_shared_sink(root / name, fast, small, version, name == "pipe")
    write_announced(root / "announced", fast, small)
    write_per_thread(root / "per-thread", fast, small)
    write_overwritten(root / "overwritten", fast)
    write_padded(root / "padded", fast)
    write_kernel_run(root)
    for name in "lives", "zstd":
        write_lives(root / name, fast, small, name == "zstd")
    for program in fast, build(root, "thumb", "arm"):
        write_whole_run(root, program)
    write_paths(root)
    write_faults(root, fast)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
