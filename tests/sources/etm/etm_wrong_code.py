"""Writes the recordings that wrong-code.bats reads: etm_wrong_code.py FOLDER.

In each, some code at hand is not what ran, or may not be. Traces are written packet by packet."""

import struct
import sys
from pathlib import Path

from sources.etm.etm_mapped import KERNEL_LINK_ADDRESS, KERNEL_SHIFT, MODULE_ADDRESS, assemble
from sources.etm.etm_packets import Context, Packets, Unit
from sources.etm.etm_recordings import ITRACE_START, RAW, Traced

PID = 10
PROGRAM, LIBRARY, KERNEL = 0x70_0000, 0x80_0000, KERNEL_LINK_ADDRESS + KERNEL_SHIFT
TEXT_OFFSET, PAGE = 0x10000, 0x1000
READ_WRITE_EXECUTE = 7

# Each function has 16 bytes. The tables list the second instruction of each.
PATCHED = """
        .global _text
_text:  nop; key: nop; ret; far: ret
        nop; to_branch: nop; ret; ret
        nop; from_branch: b far; ret; ret
        nop; harmless: nop; ret; ret
        nop; generated: nop; ret; ret
        nop; mcount: bl far; ret; ret
        nop; ftrace_nop: nop; ret; ret
jump:   b far
plain:  yield

        .macro alternative site, replacement, size
        .word \\site - ., \\replacement - .
        .hword 1
        .byte 4, \\size
        .endm
        .section {alternatives}, "a"
__alt_instructions:
        alternative to_branch, jump, 4
        alternative from_branch, plain, 4
        alternative harmless, plain, 4
        alternative generated, plain, 0
__alt_instructions_end:
        .section {keys}, "aw"
        .balign 8
__start___jump_table:
        {key}
__stop___jump_table:
        .section {ftrace}, "aw"
        .balign 8
__start_mcount_loc:
        .quad mcount, ftrace_nop
__stop_mcount_loc:
"""
PATCHED_FUNCTIONS = 7
RELATIVE_KEY, ABSOLUTE_KEY = ".word key - ., far - .; .quad 0", ".quad key, far, 0"
IN_KERNEL = {"alternatives": ".rodata", "keys": ".data", "ftrace": ".data"}
IN_MODULE = {"alternatives": ".altinstructions", "keys": "__jump_table", "ftrace": "__mcount_loc"}

# The loader makes room in .plt for a veneer, which moves the code after it.
AFTER_VENEERS = """
        .section .plt, "ax", @nobits
        .skip 1
        .section .text.later, "ax"
        .balign {}
        nop; ret; bl elsewhere
"""


class Scenario(Traced):
    def __init__(self, path: Path) -> None:
        super().__init__(path, [Unit()])
        self.trace = b""

    def map(self, name: str, start: int = PROGRAM, **more: int) -> None:
        self.mmap(self.now, PID, start, PAGE, f"/opt/{name}", TEXT_OFFSET, **more)

    def exec(self, name: str) -> None:
        self.comm(self.now, PID, name, is_exec=True)
        self.map(name)

    def session(self) -> None:
        self.add_timed(ITRACE_START, struct.pack("<ii", PID, PID), self.now, PID, PID)

    def calls(self, *addresses: int, level: int = 0) -> None:
        """Ends a capture in which one branch was taken after each address."""
        packets = Packets()
        packets.synchronise()
        for address in addresses:
            packets.address(address, Context(exception_level=level, context_id=PID))
            packets.atoms("E")
        self.aux(len(self.trace), len(bytes(packets)), RAW)
        self.trace += bytes(packets)

    def __enter__(self) -> "Scenario":
        return self

    def __exit__(self, *_: object) -> None:
        self.store(0, self.trace)
        self.save()


def write_processes(root: Path) -> None:
    """A range tells its file by its length."""
    linking = "-static", "-no-pie", f"-Wl,-Ttext={PROGRAM:#x},-e,0"
    for length, name in enumerate(["one", "two", "three", "jitted-10-1.so"], 1):
        assemble("nop;" * (length - 1) + "ret", root / "symfs" / name, *linking)

    for name, second in ("exec", "two"), ("same-exec", "one"):
        with Scenario(root / name) as run:
            run.exec("one")
            run.session()
            run.exec(second)
            run.map("three", LIBRARY)
            run.calls(PROGRAM, LIBRARY, PROGRAM)
            run.calls(PROGRAM)

    run = Scenario(root / "missing-bytes")
    run.exec("one")
    run.session()
    run.exec("two")
    run.calls(PROGRAM)
    run.records.pop()  # in place of its AUX record comes one that spans two copies and a hole
    run.aux(0, PAGE + len(run.trace), RAW)
    run.store(PAGE, run.trace)
    run.store(0, run.trace)
    run.save()

    with Scenario(root / "exec-between") as run:
        run.exec("one")
        run.session()
        run.calls(PROGRAM)
        run.exec("two")
        run.session()
        run.calls(PROGRAM)

    with Scenario(root / "shared-buffer") as run:
        for name in "one", "two":
            run.exec(name)
            run.session()
        run.calls(PROGRAM)

    with Scenario(root / "reloaded") as run:
        run.exec("one")
        run.map("two", LIBRARY)
        run.session()
        run.calls(LIBRARY)
        run.map("three", LIBRARY)
        run.map("two", LIBRARY)
        run.calls(LIBRARY, PROGRAM)
        run.calls(LIBRARY)

    with Scenario(root / "in-a-hole") as run:
        run.session()
        run.mmap(run.now, PID, PROGRAM, 2 * (LIBRARY - PROGRAM), "/opt/one", TEXT_OFFSET)
        run.map("two", LIBRARY)
        run.calls(PROGRAM, LIBRARY)

    with Scenario(root / "writable") as run:
        run.exec("one")
        run.map("two", LIBRARY)
        run.session()
        run.calls(LIBRARY)
        run.map("two", LIBRARY, protection=READ_WRITE_EXECUTE)
        run.map("two", LIBRARY)
        run.session()
        run.calls(LIBRARY, PROGRAM)

    with Scenario(root / "jit") as run:
        run.exec("one")
        run.map("jitted-10-1.so", LIBRARY)
        run.session()
        run.calls(LIBRARY, PROGRAM)


def write_kernels(root: Path) -> None:
    linking = f"-Wl,-Ttext={KERNEL_LINK_ADDRESS:#x},-e,_text"
    movable = "-static-pie", "-Wl,--no-apply-dynamic-relocs"
    for name, key in ("relative", RELATIVE_KEY), ("absolute", ABSOLUTE_KEY):
        source = PATCHED.format(key=key, **IN_KERNEL)
        assemble(source, root / f"{name}.vmlinux", "-static", "-no-pie", linking)
        assemble(source, root / f"movable-{name}.vmlinux", *movable, linking)
        assemble(PATCHED.format(key=key, **IN_MODULE), root / f"symfs/{name}.ko", "-c")
        with Scenario(root / f"{name}-module") as run:
            run.mmap(0, -1, MODULE_ADDRESS, PAGE, f"/lib/modules/{name}.ko")
            run.calls(*(MODULE_ADDRESS + 16 * i for i in range(PATCHED_FUNCTIONS)), level=1)

    with Scenario(root / "kernel") as run:
        run.mmap(0, -1, KERNEL, PAGE, "[kernel.kallsyms]_text", KERNEL)
        run.calls(*(KERNEL + 16 * i for i in range(PATCHED_FUNCTIONS)), level=1)

    for name, alignment in ("tight", 4), ("padded", PAGE):
        assemble(AFTER_VENEERS.format(alignment), root / f"symfs/{name}.ko", "-c")
        with Scenario(root / name) as run:
            run.mmap(0, -1, MODULE_ADDRESS, 2 * PAGE, f"/lib/modules/{name}.ko")
            run.calls(MODULE_ADDRESS + alignment, level=1)


if __name__ == "__main__":
    (Path(sys.argv[1]) / "symfs").mkdir(exist_ok=True)
    write_processes(Path(sys.argv[1]))
    write_kernels(Path(sys.argv[1]))
