"""Traces whose code is in mapped binaries, as JSON lines for record-load: etm_mapped.py FOLDER.

They stand for what a tokenizer of perf recordings writes. NAME.jsonl has the rows, and
NAME.expected what etm-list must print."""

import json
import subprocess
import sys
from pathlib import Path

from sources.etm import arm_programs
from sources.etm.etm_encoder import Trace, encode
from sources.etm.etm_packets import Context, Packets, Unit
from sources.etm.etm_snapshot import write_snapshot

Row = dict[str, object]

KERNEL_LINK_ADDRESS = 0xFFFF_8000_0800_0000
KERNEL_SHIFT = 0x2A0_0000
MODULE_ADDRESS = KERNEL_LINK_ADDRESS + KERNEL_SHIFT - 0x100_0000

KERNEL = """
    .global _text, helper
_text:  nop
        nop
helper: nop
        ret
"""
MODULE = """
    .global inner
entry:  bl inner
        bl helper
        bl elsewhere
        ret
    .section .init.text, "ax"
        .fill 64, 4, 0
    .section .text.unlikely, "ax"
    .balign 64
inner:  ret
    .section .plt, "ax", @nobits
        .skip 1
"""


def row(kind: str, **columns: object) -> Row:
    return {"kind": kind, **columns}


def mmap(pid: int, name: str, start: int, size: int, offset: int = 0, **more: object) -> Row:
    place = {"start": hex(start), "end": hex(start + size), "exact_offset": hex(offset)}
    return row("mmap", pid=pid, name=name, executable=True, **place, **more)


class Recording:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        registers = {name.lower(): hex(value) for name, value in unit.registers.items()}
        del registers["trctraceidr"]
        self.rows = [row("etm_configuration", id=1, set_id=1, trace_id=unit.trace_id, **registers)]
        self.lines: list[str] = []
        self.chunks = 0

    def add_chunk(self, trace: Trace, piece_size: int = 1 << 20, tid: int = 0) -> None:
        """Each has its own session, so the mappings before it did not change during it."""
        self.chunks += 1
        self.rows.append(row("etm_session", id=self.chunks, configuration=1, start_ts=self.chunks))
        chunk = {"id": self.chunks, "configuration": 1, "trace_id": self.unit.trace_id, "tid": tid}
        self.rows.append(row("etm_chunk", **chunk))
        for start in range(0, len(trace.packets), piece_size):
            piece = trace.packets[start:start + piece_size]
            self.rows.append(row("etm_data", chunk=self.chunks, bytes=piece.hex()))
        self.rows.append(row("etm_data", chunk=self.chunks, then="last"))
        self.lines += trace.lines

    def save(self, path: Path) -> None:
        path.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        expected = "".join(f"{self.unit.trace_id:02x} {line}\n" for line in self.lines)
        path.with_suffix(".expected").write_text(expected)


def write_processes(root: Path) -> None:
    """Two programs at one address: in a parent's second thread, its child, and that after exec."""
    flags = "-Wl,-Ttext-segment=0x400000"
    programs = {
        name: arm_programs.build("aarch64", root / "symfs" / name, flags, level)
        for name, level in (("fast", "-O2"), ("small", "-Os"))
    }
    fast, small = (arm_programs.run("aarch64", path)[:3000] for path in programs.values())
    unit = Unit(vmid_is_thread=True)
    recording = Recording(unit)
    recording.rows += [row("thread", pid=10, tid=11), row("thread", pid=20, tid=20)]
    recording.rows.append(mmap(10, "/opt/fast", 0x700000, 0x1000))
    recording.rows.append(row("process_change", pid=20, action="fork", parent=10))

    fast, small = arm_programs.moved(fast, 0x300000), arm_programs.moved(small, 0x300000)
    recording.add_chunk(encode(fast, unit, Context(vmid=11, context_id=7)), piece_size=1)
    recording.add_chunk(encode(fast, unit, Context(vmid=20)), piece_size=67)
    recording.rows.append(row("process_change", pid=20, action="exec"))
    recording.rows.append(mmap(20, "/opt/small", 0x700000, 0x1000))
    recording.add_chunk(encode(small, unit, Context(vmid=20)))
    recording.add_chunk(encode(fast, unit, Context()), tid=11)
    recording.save(root / "processes")


def assemble(source: str, output: Path, *flags: str) -> None:
    command = ["aarch64-linux-gnu-gcc", "-nostdlib", "-Wa,-W", *flags, "-o", str(output)]
    subprocess.run([*command, "-xassembler", "-"], input=source, text=True, check=True)


def write_kernel(root: Path) -> None:
    """A module calls into another of its sections, into the kernel, and into another module."""
    linking = f"-Wl,-Ttext={KERNEL_LINK_ADDRESS:#x},-e,_text"
    assemble(KERNEL, root / "vmlinux", "-static", "-no-pie", linking)
    assemble(MODULE, root / "symfs/driver.ko", "-c")
    text, module = KERNEL_LINK_ADDRESS + KERNEL_SHIFT, MODULE_ADDRESS

    packets = Packets()
    packets.synchronise()
    packets.address(module, Context(exception_level=1))
    for atoms, returns_to in ("EE", module + 4), ("EE", module + 8), ("EEE", module + 12):
        packets.atoms(atoms)
        packets.address(returns_to)
    packets.atoms("E")

    def line(start: int, count: int, ending: str) -> str:
        return f"range {start:x} {start + 4 * count:x} {count} {ending} taken"

    lines = ["context 1 0 0", line(module, 1, "direct link"), line(module + 64, 1, "indirect")]
    lines += [line(module + 4, 1, "direct link"), line(text + 8, 2, "indirect")]
    lines += [line(module + 8, 1, "direct link"), "missing 0", line(module + 12, 1, "indirect")]

    recording = Recording(Unit())
    recording.rows += [
        row("fact", key="kernel_symbol", value="_text"),
        row("fact", key="kernel_symbol_address", value=hex(text)),
        mmap(-1, "[kernel.kallsyms]", text, 0x1000, text, type="kernel"),
        mmap(-1, "/lib/modules/driver.ko", module, 0x1000, module, type="module"),
    ]
    recording.add_chunk(Trace(bytes(packets), lines=lines))
    recording.save(root / "kernel")


def write_kernel_snapshot(root: Path) -> None:
    """It has no dumps, and runs the kernel where it was linked."""
    packets = Packets()
    packets.synchronise()
    packets.address(KERNEL_LINK_ADDRESS, Context(exception_level=1))
    packets.atoms("E")
    write_snapshot(root / "bare-kernel", [Unit()], bytes(packets), {})


def write_overlay(root: Path) -> None:
    """A direct branch leads into a page that another file is then mapped over."""
    linking = "-static", "-no-pie", "-Wl,-Ttext=0x10000,-e,0"
    assemble("b far; .balign 4096; far: ret", root / "symfs/lower", *linking)
    assemble("nop; nop; ret", root / "symfs/upper", *linking)
    packets = Packets()
    packets.synchronise()
    packets.address(0x50000, Context(context_id=5))
    packets.atoms("EE")

    recording = Recording(Unit())
    for name, start, size, count in ("lower", 0x50000, 0x2000, 1), ("upper", 0x51000, 0x1000, 3):
        recording.rows.append(mmap(5, f"/opt/{name}", start, size, 0x10000))
        lines = ["context 0 5 0", "range 50000 50004 1 direct taken"]
        lines.append(f"range 51000 {0x51000 + 4 * count:x} {count} indirect taken")
        recording.add_chunk(Trace(bytes(packets), lines=lines))
    recording.save(root / "overlay")


if __name__ == "__main__":
    (Path(sys.argv[1]) / "symfs").mkdir(exist_ok=True)
    for write in write_processes, write_kernel, write_kernel_snapshot, write_overlay:
        write(Path(sys.argv[1]))
