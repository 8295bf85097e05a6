"""Large inputs whose answers are known, for the benchmark of growth.

Each function writes an input of `count` of something, in an order that is drawn and not replayed.
Those that have stacks give every one the leaf `leaf`, and a weight of 1 unless they say otherwise.
"""

import itertools
import random
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sources.art import art_trace
from sources.perf import perf_data
from sources.etm.etm_packets import Context, Packets, Unit
from sources.etm.etm_snapshot import write_snapshot
from sources.jit.jitdump import Dump
from sources.perf.perf_data import MISC_SWITCH_OUT, SWITCH, Event, Recording
from sources.perf.sched_data import TIME_OF_TOTALS, off_cpu_event
from support.protobuf_files import field, profile, varint

PID = 100
CODE, CODE_SIZE = 0x7F00_0000_0000, 0x1000
FUNCTIONS, STACKS = 1000, 5000
SAMPLES_PER_ROUND = 1000
TIME = struct.Struct("<Q")


def number(field_number: int, value: int) -> bytes:
    return varint(field_number << 3) + varint(value)


def usual_stacks() -> list[list[int]]:
    """Functions by number, root first. Each stack branches from an earlier one and ends in 0."""
    draw = random.Random(1)
    callers = [[1]]
    while len(callers) < STACKS:
        earlier = draw.choice(callers)
        callers.append(earlier[: draw.randint(1, 30)] + draw.choices(range(1, FUNCTIONS), k=3))
    return [[*stack, 0] for stack in callers]


def name_of(function: int) -> str:
    return f"f{function}" if function else "leaf"


def drawn(choices: Sequence[bytes], count: int) -> list[bytes]:
    return random.Random(2).choices(choices, k=count)


# perf. Each input is a folder with perf.data, and the jitdump if there is one.


def new_recording(folder: Path) -> Recording:
    folder.mkdir(exist_ok=True)
    recording = Recording()
    recording.comm(0, PID, "app")
    return recording


def sample_record(stack: Sequence[int]) -> bytes:
    """Of addresses, root first."""
    recording = Recording()
    recording.sample(0, PID, stack[::-1])
    return recording.records[0]


def add_samples(recording: Recording, samples: Iterable[bytes]) -> None:
    """Gives the samples the times 1, 2, 3 and so on."""
    time_at = 32
    for time, sample in enumerate(samples, 1):
        recording.records.append(sample[:time_at] + TIME.pack(time) + sample[time_at + TIME.size :])
        if time % SAMPLES_PER_ROUND == 0:
            recording.finish_round()


def write_with_dump(folder: Path, recording: Recording, dump: Dump) -> None:
    dump.write(folder / f"jit-{PID}.dump")
    recording.write(folder / "perf.data")


def new_jit_recording(folder: Path) -> Recording:
    recording = new_recording(folder)
    recording.mmap(0, PID, CODE - CODE_SIZE, CODE_SIZE, f"/recorded/jit-{PID}.dump")
    recording.mmap(0, PID, CODE, 1 << 40, "//anon")
    return recording


def jit_samples(folder: Path, count: int, reloads: Iterable[int] = ()) -> None:
    """At each time in `reloads`, the next function is compiled again."""
    recording, dump = new_jit_recording(folder), Dump(PID)
    times = [0] * FUNCTIONS + list(reloads)
    for time, function in zip(times, itertools.cycle(range(FUNCTIONS))):
        dump.load(time, CODE + function * CODE_SIZE, CODE_SIZE, name_of(function))
    stacks = ([CODE + function * CODE_SIZE + 8 for function in stack] for stack in usual_stacks())
    add_samples(recording, drawn(list(map(sample_record, stacks)), count))
    write_with_dump(folder, recording, dump)


def jit_churn(folder: Path, count: int) -> None:
    jit_samples(folder, count, reloads=range(1, count, 10))


def jit_reloads(folder: Path, count: int) -> None:
    """Each load replaces one of the functions, at the next of twice as many addresses, and is
    sampled as the caller of `leaf`."""
    recording, dump = new_jit_recording(folder), Dump(PID)
    starts = [CODE + (1 + index % (2 * FUNCTIONS)) * CODE_SIZE for index in range(count)]
    dump.load(0, CODE, CODE_SIZE, "leaf")
    for index, start in enumerate(starts):
        dump.load(index + 1, start, CODE_SIZE, name_of(1 + index % FUNCTIONS))
    records = {start: sample_record([start + 8, CODE + 8]) for start in set(starts)}
    add_samples(recording, (records[start] for start in starts))
    write_with_dump(folder, recording, dump)


def falling_loads(folder: Path, count: int) -> None:
    """All the code stays live. Every hundredth load is a `leaf`, and is sampled at the end."""
    recording, dump = new_jit_recording(folder), Dump(PID)
    starts = range(CODE + count * CODE_SIZE, CODE, -CODE_SIZE)
    for index, start in enumerate(starts):
        dump.load(0, start, CODE_SIZE, name_of(index if index % 100 else 0))
    add_samples(recording, (sample_record([start + 8]) for start in starts[::100]))
    write_with_dump(folder, recording, dump)


def map_code(recording: Recording, time: int, pid: int, slot: int, path: str) -> int:
    """Returns an address in the new mapping. A frame there is named `leaf+0x8` for /leaf."""
    recording.mmap(time, pid, CODE + slot * CODE_SIZE, CODE_SIZE, path)
    return CODE + slot * CODE_SIZE + 8


def threads(folder: Path, count: int) -> None:
    """All live at once, each with a name of its own and 20 samples."""
    recording = new_recording(folder)
    leaf = map_code(recording, 0, PID, 0, "/recorded/leaf")
    tids = range(PID + 1, PID + 1 + count)
    for tid in tids:
        recording.fork(0, PID, PID, tid)
        recording.comm(0, PID, f"worker {tid}", tid)
    for time in range(1, 21):
        for tid in tids:
            recording.sample(time, PID, [leaf, leaf + 16 * (time % 4 + 1)], tid=tid)
            if tid % SAMPLES_PER_ROUND == 0:
                recording.finish_round()
    recording.write(folder / "perf.data")


def forks(folder: Path, count: int) -> None:
    """Each child inherits 1,000 mappings, adds one, has 10 samples and exits."""
    recording = new_recording(folder)
    inherited = [map_code(recording, 0, PID, slot, f"/recorded/{slot}") for slot in range(1, 1001)]
    for time, child in enumerate(range(PID + 1, PID + 1 + count), 1):
        recording.fork(time * 10, child, PID)
        leaf = map_code(recording, time * 10 + 1, child, 0, "/recorded/leaf")
        for caller in inherited[::100]:
            recording.sample(time * 10 + 2, child, [leaf, caller])
        recording.exit(time * 10 + 3, child)
        recording.finish_round()
    recording.write(folder / "perf.data")


def write_build(folder: Path, count: int, events: Sequence[Event]) -> None:
    """As in a build, each process runs one program at an address of its own. It has three samples,
    and a wait of 2 ns if the events record waits."""
    folder.mkdir(exist_ok=True)
    recording = Recording(events)
    recording.comm(0, PID, "app")
    leaves = {}
    for index, child in enumerate(range(PID + 1, PID + 1 + count), 1):
        time = index * 10
        recording.fork(time, child, PID)
        if events[0].records_switches:
            recording.add_timed(SWITCH, b"", time, child, child)
        recording.comm(time + 1, child, "cc1", is_exec=True)
        leaf = leaves[child] = map_code(recording, time + 2, child, index, "/recorded/leaf")
        for caller in range(1, 4):
            recording.sample(time + 3, child, [leaf, leaf + 16 * caller])
        if events[0].records_switches:
            recording.add_timed(SWITCH, b"", time + 4, child, child, MISC_SWITCH_OUT)
            recording.add_timed(SWITCH, b"", time + 6, child, child)
        recording.exit(time + 7, child)
        if index % 100 == 0:
            recording.finish_round()
    for child, leaf in leaves.items() if len(events) > 1 else ():
        recording.sample(TIME_OF_TOTALS, child, [leaf], event=1, period=2)
    recording.write(folder / "perf.data")


def short_processes(folder: Path, count: int) -> None:
    write_build(folder, count, [Event()])


def switched_processes(folder: Path, count: int) -> None:
    write_build(folder, count, [Event(records_switches=True)])


def off_cpu_processes(folder: Path, count: int) -> None:
    write_build(folder, count, [Event(), off_cpu_event(has_raw=False)])


def mappings(folder: Path, count: int) -> None:
    """Of as many files, in falling order, each with a sample as soon as it is mapped."""
    recording = new_recording(folder)
    for time, slot in enumerate(range(count, 0, -1), 1):
        leaf = map_code(recording, time, PID, slot, f"/recorded/{slot}/leaf")
        recording.sample(time, PID, [leaf])
        if time % SAMPLES_PER_ROUND == 0:
            recording.finish_round()
    recording.write(folder / "perf.data")


def records_in(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record of a perf.data's data section, after its type."""
    start = 0
    while start < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, start)
        yield kind, data[start : start + size]
        start += size


def replay_recording(path: Path, seed: Path, laps: int) -> None:
    """The samples of a real recording of one event, again and again in processes that go on."""
    content = seed.read_bytes()
    section_at, features_at, time_at, lap_time = 40, 72, 24, 3600 * 10**9
    start, size = struct.unpack_from("<QQ", content, section_at)
    records = records_in(content[start : start + size])
    first = [pair for pair in records if pair[0] != perf_data.EXIT]
    again = [pair for pair in first if pair[0] in (perf_data.SAMPLE, perf_data.FINISHED_ROUND)]
    with path.open("wb") as file:
        file.write(content[:start])
        for lap in range(laps):
            for kind, record in again if lap else first:
                if kind == perf_data.SAMPLE:
                    time = TIME.pack(TIME.unpack_from(record, time_at)[0] + lap * lap_time)
                    record = record[:time_at] + time + record[time_at + TIME.size :]
                file.write(record)

        # The table of features follows the data, and gives offsets in the file.
        added = file.tell() - start - size
        features = int.from_bytes(content[features_at : features_at + 32], "little").bit_count()
        table_end = start + size + 16 * features
        for offset, length in struct.iter_unpack("<QQ", content[start + size : table_end]):
            file.write(struct.pack("<QQ", offset + added, length))
        file.write(content[table_end:])
        file.seek(section_at)
        file.write(struct.pack("<QQ", start, size + added))


# Perfetto


def write_slices(path: Path, stacks: Sequence[list[int]], count: int) -> None:
    """Opens and closes `count` drawn stacks of slices. Only the leaves have time of their own."""
    sequence, track = number(10, 1), number(11, 1)
    thread = field(4, number(1, PID) + number(2, PID) + field(5, b"app"))
    begins = [
        sequence + field(11, number(9, 1) + track + field(23, name_of(function).encode()))
        for function in range(FUNCTIONS)
    ]
    end = sequence + field(11, number(9, 2) + track)
    with path.open("wb") as file:
        file.write(field(1, sequence + field(60, number(1, 1) + thread)))
        for time, stack in enumerate(random.Random(2).choices(stacks, k=count), 1):
            now = number(8, time)
            file.write(b"".join(field(1, now + begins[function]) for function in stack))
            file.write(field(1, number(8, time + 1) + end) * len(stack))


def slices(path: Path, count: int) -> None:
    """`count` / 10 stacks of 10 slices."""
    stacks = [stack[-10:] for stack in usual_stacks() if len(stack) >= 10]
    write_slices(path, stacks[:1000], count // 10)


def deep_slices(path: Path, depth: int) -> None:
    """50 different stacks, with 50 draws of them."""
    draw = random.Random(3)
    stacks = [[*draw.choices(range(1, FUNCTIONS), k=depth - 1), 0] for _ in range(50)]
    write_slices(path, stacks, len(stacks))


# pprof and folded stacks


def pprof_samples(path: Path, count: int) -> None:
    tables = "sample_type { type: 1 unit: 2 }" + "".join(
        f" function {{ id: {id} name: {id + 2} }}"
        f" location {{ id: {id} line {{ function_id: {id} }} }}"
        for id in range(1, FUNCTIONS + 1)
    )
    chains = (b"".join(varint(function + 1) for function in s[::-1]) for s in usual_stacks())
    samples = [field(2, field(1, chain) + number(2, 1)) for chain in chains]
    strings = ["samples", "count", *map(name_of, range(FUNCTIONS))]
    path.write_bytes(profile(tables, strings) + b"".join(drawn(samples, count)))


def folded_lines(path: Path, count: int) -> None:
    lines = [f"{';'.join(map(name_of, stack))} 1\n".encode() for stack in usual_stacks()]
    path.write_bytes(b"".join(drawn(lines, count)))


def distinct_stacks(path: Path, count: int) -> None:
    """Folded, in no order. The callers spell a number in base 100."""
    numbers = random.Random(4).sample(range(100**3), count)
    lines = (f"main;a{n // 10000};b{n // 100 % 100};c{n % 100};leaf 1\n" for n in numbers)
    path.write_text("".join(lines))


# ART and ETM


def art_walk(path: Path, count: int) -> None:
    """`count` records a microsecond apart, which go from one drawn stack to the next."""
    trace = art_trace.Trace()
    ids = [trace.method(f"app.Walk.{name_of(function)}") for function in range(FUNCTIONS)]
    draw, stacks = random.Random(5), usual_stacks()
    actions = [trace.method("app.Walk.main") | art_trace.ENTER]
    while len(actions) < count:
        stack = draw.choice(stacks)
        actions += [ids[function] | art_trace.ENTER for function in stack]
        actions += [ids[function] | art_trace.EXIT for function in reversed(stack)]
    pack = art_trace.DUAL_RECORD.pack
    records = (pack(1, action, time, time) for time, action in enumerate(actions[:count]))
    path.write_bytes(trace.buffered() + b"".join(records))


def etm_walk(folder: Path, count: int) -> None:
    """`count` drawn atoms, through 65,536 blocks of three NOPs and a branch to a drawn block."""
    nop, branch_if_equal, three_atoms = 0xD503201F, 0x54000000, 0xF8
    blocks, draw = 1 << 16, random.Random(6)
    targets = blocks - 100  # to run off the end would take 100 branches in a row not taken
    code: list[int] = []
    for block in range(blocks):
        words_away = 4 * (draw.randrange(targets) - block) - 3
        code += [nop, nop, nop, branch_if_equal | words_away % (1 << 19) << 5]

    packets = Packets()
    packets.synchronise()
    packets.address(CODE, Context(is_64bit=True))
    atoms = bytes(three_atoms | byte & 7 for byte in draw.randbytes(count // 3))
    image = struct.pack(f"<{len(code)}I", *code)
    write_snapshot(folder, [Unit()], bytes(packets) + atoms, {CODE: image})
