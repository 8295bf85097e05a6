"""Writes an x86-64 program and recordings of its branch stacks: branch_stacks.py FOLDER.

loop.data has 10 samples of the program alone. mixed.data adds a library, a kernel and JIT code."""

import subprocess
import sys
from pathlib import Path

from sources.perf.perf_data import BRANCH_ANY, BRANCH_CALL_STACK, Event, Recording

# With .text at 0x401000, which is file offset 0x1000.
PROGRAM = """
        .global _start
        .type _start, @function
_start: mov $100, %ecx      # 1000
.Lloop: call step           # 1005
        dec %ecx            # 100a
        jnz .Lloop          # 100c
        ret                 # 100e
        .size _start, . - _start
        .balign 16
        .type step, @function
step:   inc %eax            # 1010
        ret                 # 1012
        .size step, . - step
"""
CALL, RETURN, REPEAT = (0x401005, 0x401010, 0), (0x401012, 0x40100A, 0), (0x40100C, 0x401005, 1)
ANY_CALL, USER_ONLY = 1 << 4, 1 << 0
LIBRARY, JIT, KERNEL = 0x7F00_0000_0000, 0x7E00_0000_0000, 0xFFFF_FFFF_8100_0000


def loop(branch_type: int = BRANCH_ANY) -> Recording:
    recording = Recording([Event("cycles", type=0, branch_type=branch_type)])
    recording.comm(1, 10, "loop")
    recording.mmap(2, 10, 0x401000, 0x1000, "/opt/loop", 0x1000)
    for time in range(10, 20):
        recording.sample(time, 10, [0x40100A], branches=[RETURN, CALL, REPEAT, RETURN, CALL])
    return recording


def mixed() -> Recording:
    """The program doubles as the kernel's image, moved by KASLR."""
    recording = loop()
    recording.mmap(0, -1, KERNEL, 0x1000, "[kernel.kallsyms]_start", KERNEL)
    recording.mmap(3, 10, LIBRARY, 0x1000, "/lib/loop", 0x5000, build_id="ab" * 8)
    recording.mmap(4, 10, JIT, 0x1000, "//anon")
    newest_first = [
        (JIT + 8, JIT, 0),
        (LIBRARY + 0x30, JIT, 0),
        (LIBRARY + 0x20, LIBRARY + 0x40, 0),  # no code runs backwards from here to the next
        (0x401005, LIBRARY + 0x10, 0),
    ]
    recording.sample(30, 10, [JIT], branches=newest_first)
    in_kernel = [(KERNEL + 0x12, KERNEL + 0xA, 0), (KERNEL + 5, KERNEL + 0x10, 0)]
    recording.sample(31, 10, kernel=[KERNEL + 0xA], branches=in_kernel)
    return recording


def main(root: Path) -> None:
    (root / "symfs").mkdir()
    flags = ["-nostdlib", "-static", "-no-pie", "-Wl,-Ttext=0x401000,--emit-relocs,--build-id=none"]
    command = ["x86_64-linux-gnu-gcc", *flags, "-xassembler", "-", "-o", str(root / "symfs/loop")]
    subprocess.run(command, input=PROGRAM, text=True, check=True)
    loop().write(root / "loop.data")
    loop(BRANCH_CALL_STACK).write(root / "open-calls.data")
    loop(ANY_CALL).write(root / "filtered.data")
    loop(ANY_CALL | BRANCH_ANY).write(root / "filtered-and-any.data")
    loop(USER_ONLY).write(root / "no-kind.data")
    mixed().write(root / "mixed.data")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
