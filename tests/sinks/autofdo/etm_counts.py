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
RETURN = 0xD65F03C0


def write_recording(name, program, shift):
    moved = replace(program, steps=arm_programs.moved(program.steps, shift))
    recording = Traced(Path(name), [UNIT])
    recording.comm(recording.now, PID, "app", is_exec=True)
    recording.mmap(recording.now, PID, LOAD_ADDRESS + shift, 0x1000, "/data/local/tmp/app")
    recording.capture(moved.trace(UNIT, PID).packets)
    recording.save()


def count(program):
    """Returns the sorted ranges and taken branches, as file offsets."""
    shift = -LOAD_ADDRESS
    ranges = Counter(
        (run.start + shift, run.last.address + shift) for run in program.trace(UNIT, PID).ranges
    )
    branches = Counter(
        (step.address + shift, after.address + shift if step.kind == "direct" else 0)
        for step, after in zip(program.steps, program.steps[1:])
        if step.is_branch and (after.address != step.end or step.links)
    )
    return sorted(ranges.items()), sorted(branches.items())


def count_for_bolt(program):
    """Returns the lines for the stretches between taken branches, and for those branches."""
    steps = arm_programs.moved(program.steps, LINK_ADDRESS - LOAD_ADDRESS)
    ranges, branches = Counter(), Counter({(0, steps[0].address): 1})
    letter, first = "f", steps[0].address
    for step, after in zip(steps, steps[1:]):
        if step.is_branch and (after.address != step.end or step.links):
            ranges[letter, first, step.address] += 1
            branches[step.address, after.address] += 1
            letter, first = "f" if step.opcode == RETURN else "F", after.address
    ranges[letter, first, steps[-1].address] += 1
    lines = [f"{kind} {a:x} {b:x} {runs}\n" for (kind, a, b), runs in sorted(ranges.items())]
    return lines + [f"B {a:x} {b:x} {runs} 0\n" for (a, b), runs in sorted(branches.items())]


def main():
    Path("symfs").mkdir()
    program = build(Path(), "app", "aarch64")
    write_recording("app", program, 0)
    write_recording("moved", program, 0x5500_0000)

    Path("expected.bolt").write_text("".join(count_for_bolt(program)))

    ranges, branches = count(program)
    with open("expected.autofdo", "w") as file:
        file.write(f"{len(ranges)}\n")
        file.writelines(f"{first:x}-{last:x}:{runs}\n" for (first, last), runs in ranges)
        file.write(f"0\n{len(branches)}\n")
        file.writelines(f"{source:x}->{to:x}:{runs}\n" for (source, to), runs in branches)


if __name__ == "__main__":
    main()
