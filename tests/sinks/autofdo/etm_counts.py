"""Builds an arm64 program, and writes ETM recordings of it into the current folder.

app.data and moved.data have it loaded at two addresses. expected.autofdo, without its comments, and
expected.bolt count the ranges and branches of one run, from what QEMU executed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from sources.etm import arm_programs
from sources.etm.etm_packets import Unit
from sources.etm.etm_recordings import LINK_ADDRESS, LOAD_ADDRESS, Traced, build

UNIT = Unit(return_stack=True)
PID = 10


def write_recording(name, program, shift):
    moved = replace(program, steps=arm_programs.moved(program.steps, shift))
    recording = Traced(Path(name), [UNIT])
    recording.comm(recording.now, PID, "app", is_exec=True)
    recording.mmap(recording.now, PID, LOAD_ADDRESS + shift, 0x1000, "/data/local/tmp/app")
    recording.capture(moved.trace(UNIT, PID).packets)
    recording.save()


def count(program, base):
    """Returns the sorted ranges and taken branches, as if the program were loaded at `base`."""
    shift = base - LOAD_ADDRESS
    ranges = Counter(
        (run.start + shift, run.last.address + shift) for run in program.trace(UNIT, PID).ranges
    )
    branches = Counter(
        (step.address + shift, after.address + shift if step.kind == "direct" else 0)
        for step, after in zip(program.steps, program.steps[1:])
        if step.is_branch and (after.address != step.end or step.links)
    )
    return sorted(ranges.items()), sorted(branches.items())


def main():
    Path("symfs").mkdir()
    program = build(Path(), "app", "aarch64")
    write_recording("app", program, 0)
    write_recording("moved", program, 0x5500_0000)

    ranges, branches = count(program, LINK_ADDRESS)
    with open("expected.bolt", "w") as file:
        file.writelines(f"F {first:x} {last:x} {runs}\n" for (first, last), runs in ranges)
        file.writelines(f"B {source:x} {to:x} {runs} 0\n" for (source, to), runs in branches)

    ranges, branches = count(program, 0)
    with open("expected.autofdo", "w") as file:
        file.write(f"{len(ranges)}\n")
        file.writelines(f"{first:x}-{last:x}:{runs}\n" for (first, last), runs in ranges)
        file.write(f"0\n{len(branches)}\n")
        file.writelines(f"{source:x}->{to:x}:{runs}\n" for (source, to), runs in branches)


if __name__ == "__main__":
    main()
