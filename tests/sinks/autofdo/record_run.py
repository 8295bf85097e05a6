"""Runs an arm64 program under QEMU, and records that one run twice: record_run.py PROGRAM.

etm.data is its ETM trace, with interrupts. stacks.data has each of its taken branches once, in
branch stacks. calls.txt says how often each function began, and edges.txt how often each
conditional branch went each way, in the notation of BOLT's profiles."""

import struct
import sys
from collections import Counter
from pathlib import Path

from sources.etm import arm_programs
from sources.etm.arm_programs import Instruction
from sources.etm.etm_encoder import Style, encode
from sources.etm.etm_packets import Context, Unit
from sources.etm.etm_recordings import Traced, symbols_of
from sources.perf.perf_data import BRANCH_ANY, Event, Recording

PID, PAGE, STACK_DEPTH = 10, 0x1000, 32
LOADER = 0x7F00_0000_0000
PT_LOAD, PF_X = 1, 1


def map_code(recording: Recording, program: Path) -> None:
    image = program.read_bytes()
    (table,), (count,) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<H", image, 56)
    recording.comm(1, PID, program.name, is_exec=True)
    for header in struct.iter_unpack("<II6Q", image[table:table + 56 * count]):
        kind, flags, offset, address, _, size, _, _ = header
        if kind == PT_LOAD and flags & PF_X:
            slack = address % PAGE
            path = f"/data/local/tmp/{program.name}"
            recording.mmap(2, PID, address - slack, size + slack, path, offset - slack)


def write_trace(program: Path, steps: list[Instruction]) -> None:
    unit = Unit(return_stack=True)
    recording = Traced(Path("etm"), [unit])
    map_code(recording, program)
    recording.capture(encode(steps, unit, Context(context_id=PID), Style(interrupt=0.02)).packets)
    recording.save()


def write_stacks(program: Path, steps: list[Instruction]) -> None:
    recording = Recording([Event("cycles", type=0, branch_type=BRANCH_ANY)], arch="aarch64")
    map_code(recording, program)
    branches = [(LOADER, steps[0].address, 0)]
    branches += [
        (step.address, after.address, 0)
        for step, after in zip(steps, steps[1:])
        if step.is_branch and (after.address != step.end or step.links)
    ]
    for first in range(0, len(branches), STACK_DEPTH):
        stack = branches[first:first + STACK_DEPTH][::-1]
        recording.sample(10 + first, PID, [stack[0][1]], branches=stack)
    recording.write("stacks.data")


def write_answers(program: Path, steps: list[Instruction]) -> None:
    names = {address: name for name, address in symbols_of(program).items() if name[0] != "$"}
    calls = Counter(names[step.address] for step in steps if step.address in names)
    Path("calls.txt").write_text("".join(f"{name} {calls[name]}\n" for name in sorted(calls)))

    def place(address: int) -> str:
        start = max(start for start in names if start <= address)
        return f"{names[start]} {address - start:x}"

    pairs = Counter(
        (step.address, after.address) for step, after in zip(steps, steps[1:]) if step.is_branch
    )
    ways = Counter(source for source, _ in pairs)
    direct = {step.address for step in steps if step.kind == "direct"}
    with open("edges.txt", "w") as file:
        for (source, target), count in pairs.items():
            if source in direct and ways[source] == 2:
                print(f"1 {place(source)} 1 {place(target)} 0 {count}", file=file)


def main(program: Path) -> None:
    steps = arm_programs.run("aarch64", program)
    for write in write_trace, write_stacks, write_answers:
        write(program, steps)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
