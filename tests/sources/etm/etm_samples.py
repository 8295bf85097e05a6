"""Writes the snapshots that tests/sources/etm/etm.bats decodes: etm_samples.py FOLDER.

Each is a folder of its own, with the file `expected` if the answer is known by construction."""

import random
import struct
import sys
from pathlib import Path

from sources.etm import arm_programs
from sources.etm.etm_encoder import Style, encode
from sources.etm.etm_packets import BARRIER, IRQ, Context, Packets, Unit, frames, port_stream
from sources.etm.etm_snapshot import write_snapshot

BUSY = Style(interrupt=0.01, count=0.05)
FRAMED = Style(interrupt=0.01, count=0.05, shared_address=0)
CASES = {
    "plain": (Unit(), Style()),
    "busy": (Unit(), BUSY),
    "returns": (Unit(return_stack=True), Style(interrupt=0.002, shared_address=0)),
    "sources": (Unit(ete=True), Style(source_address=0.5, interrupt=0.01)),
    "q": (Unit(ete=True), Style(q=0.3)),
    "speculation": (Unit(max_speculation=24), BUSY),
    "everything": (
        Unit(ete=True, return_stack=True, max_speculation=12),
        Style(interrupt=0.01, count=0.05, source_address=0.1, q=0.05, starts_speculating=True),
    ),
}
HIGH = 0xFFFF_8000_0000_0000

A64_NOP, A64_RET, A64_LOOP = 0xD503201F, 0xD65F03C0, 0x14000000
A32_NOP, A32_BX_LR, A32_ERET = 0xE320F000, 0xE12FFF1E, 0xE160006E
T32_NOP, T32_BX_LR = 0xBF00, 0x4770


def write_expected(folder: Path, lines: dict[int, list[str]]) -> None:
    text = "".join(f"{trace_id:02x} {line}\n" for trace_id in lines for line in lines[trace_id])
    (folder / "expected").write_text(text)


def write_program_cases(root: Path, machine: str) -> None:
    program = arm_programs.build(machine, root / machine)
    steps = arm_programs.run(machine, program)
    address, text = arm_programs.text_of(machine, program)
    context = Context(is_64bit=machine == "aarch64", context_id=4321)
    listing = "".join(f"0x{step.address:x}\t0x{step.opcode:x}\t{step.size}\n" for step in steps)
    (root / f"{machine}.instructions").write_text(listing)

    for seed, (name, (unit, style)) in enumerate(CASES.items()):
        shift = HIGH if machine == "aarch64" and seed % 2 else 0
        trace = encode(arm_programs.moved(steps, shift), unit, context, style, seed)
        folder = write_snapshot(
            root / f"{machine}-{name}", [unit], trace.packets, {address + shift: text}
        )
        write_expected(folder, {unit.trace_id: trace.lines})

    units = [Unit(trace_id=0x10), Unit(trace_id=0x12, return_stack=True), Unit(trace_id=0x6F)]
    traces = {unit.trace_id: encode(steps, unit, context, FRAMED, unit.trace_id) for unit in units}
    aligned = frames({trace_id: trace.packets for trace_id, trace in traces.items()})
    lines = {trace_id: trace.lines for trace_id, trace in traces.items()}
    for name, data in ("coresight", aligned), ("dstream_coresight", port_stream(aligned)):
        folder = write_snapshot(root / f"{machine}-{name}", units, data, {address: text}, name)
        write_expected(folder, lines)

    # After a barrier, nothing may count until a synchronisation: neither atoms nor unowned bytes.
    stray = frames({trace_id: b"\x90\xf7" * 20 for trace_id in traces})
    data = aligned + BARRIER + b"\x90\xf7" * 8 + stray + aligned
    folder = write_snapshot(root / f"{machine}-barrier", units, data, {address: text}, "coresight")
    write_expected(folder, {trace_id: 2 * lines[trace_id] for trace_id in lines})


def write_m_profile(root: Path, profile: str) -> None:
    """A numbered interrupt, a tail-chained one, and the packets that only these cores send. Each
    of those takes a place in the commit at the end."""
    packets = Packets()
    packets.synchronise()
    packets.address(0x1001, Context(is_64bit=False))
    packets.exception(0x208, 0x1005)
    packets.address(0x1009)
    packets.atoms("E")
    packets.put(0x07)
    packets.exception(IRQ, 0xFFFFFFFF)
    packets.address(0x1009)
    packets.atoms("E")
    packets.put(0x07 if profile == "M7" else 0x05)
    packets.address(0x1005)
    packets.atoms("E")
    packets.atoms("N")  # stays speculative
    packets.put(0x2D, 7)
    code = struct.pack("<8H", *[T32_NOP] * 5, T32_BX_LR, T32_NOP, T32_NOP)
    units = [Unit(profile=profile, max_speculation=16)]
    folder = write_snapshot(root / profile, units, bytes(packets), {0x1000: code})
    handler = "range 1008 100c 2 indirect taken"
    lines = ["context 0 0 0", "range 1000 1004 2 none", "exception 520 1004", handler]
    lines += ["exception 14 fffffffe", handler, "range 1004 100c 4 indirect taken"]
    write_expected(folder, {0x10: lines})


def write_oddities(root: Path) -> None:
    """A32's ERET, and Q elements whose path cannot be known."""
    packets = Packets()
    packets.synchronise()
    packets.address(0x1000, Context(is_64bit=False))
    packets.atoms("E")
    packets.address(0x1000)
    packets.q(None, 0x1004)
    packets.q(9, 0x1000)
    packets.q(1, 0x1004)
    code = struct.pack("<3I", A32_NOP, A32_ERET, A32_NOP)
    folder = write_snapshot(root / "oddities", [Unit()], bytes(packets), {0x1000: code})
    lines = ["context 0 0 0", "range 1000 1008 2 indirect taken", "unknown 0", "unknown 9"]
    write_expected(folder, {0x10: [*lines, "range 1000 1004 1 none"]})


# Bits that make a random opcode likely to be a waypoint, or a near miss: (mask, value).
SWEEP_FAMILIES = {
    "a64": [(0x1C000000, 0x14000000), (0xFE1FF000, 0xD61F0000), (0xFF9FF3FF, 0xD61F03E0),
            (0xFFDFF3FF, 0xD65F03FF), (0xFF5FF3FF, 0xD61F03FF), (0xFFFFF01F, 0xD503301F),
            (0xFFFFFF1F, 0xD503201F), (0xFFFFFF00, 0xD5233000), (0xFFFFFF80, 0xD5031000)],
    "a32": [(0x0000F000, 0x0000F000), (0x0FF00000, 0x01200000), (0x0FFFFF00, 0x012FFF00),
            (0x0FFFFFF0, 0x0320F000), (0xFFFFFF00, 0xF57FF000), (0xF0000000, 0xF0000000),
            (0x0FFF0F0F, 0x0E070F05), (0x0C00F000, 0x0000F000)],
    "t32": [(0xE0000000, 0xE0000000), (0xF8008000, 0xF0008000), (0xFF00F000, 0xF800F000),
            (0xFE000000, 0xE8000000), (0xFFF0FF00, 0xE8D0F000), (0xFF80D000, 0xF3808000),
            (0xFFFFFF00, 0xF3BF8F00), (0xFFFFFFF0, 0xF3AF8000), (0xFC000000, 0x44000000),
            (0xF0000000, 0xB0000000), (0xFF0F0000, 0xBF000000), (0xFFFF0F0F, 0xEE070F05),
            (0xFFF0FF00, 0xF850F000)],
}  # fmt: skip

# Where OpenCSD 1.3.3 differs. It lacks the newer A64 and T32 branches, which the corpus covers, and
# A32's ERET; and it takes an undefined MCR2 for an ISB.
DISPUTED = {
    "a64": [(0x7E000000, 0x74000000), (0xFFC0001F, 0x5500001F), (0xFFFFFBE0, 0xD65F0BE0),
            (0xFFFFFBFF, 0xD6FF03E0)],
    "a32": [(0x0FFFFFFF, 0x0160006E), (0xFFFF0FFF, 0xFE070F95)],
    "t32": [(0xFF80F001, 0xF000C001)],
}  # fmt: skip


def sweep_opcodes(isa: str, count: int) -> list[int]:
    chooser = random.Random(isa)
    opcodes: list[int] = []
    while len(opcodes) < count:
        mask, value = chooser.choice([(0, 0), *SWEEP_FAMILIES[isa]])
        opcode = chooser.getrandbits(32) & ~mask | value
        if chooser.random() < 0.2:
            opcode ^= 1 << chooser.randrange(32)
        if not any(opcode & mask == value for mask, value in DISPUTED[isa]):
            opcodes.append(opcode)
    return opcodes


def write_sweep(root: Path, isa: str, count: int = 20000) -> None:
    """Each opcode is followed by returns, and gets two atoms: the first range shows its kind and
    size, and what comes next its target."""
    base, cell_size = 0x4000_0000, 8
    code = bytearray()
    packets = Packets()
    packets.synchronise()
    packets.address(base, Context(is_64bit=isa == "a64"))
    for opcode in sweep_opcodes(isa, count):
        packets.address(base + len(code) + (isa == "t32"))
        packets.atoms("EE")
        if isa == "t32":
            second = opcode & 0xFFFF if opcode >= 0xE800_0000 else T32_BX_LR
            code += struct.pack("<4H", opcode >> 16, second, T32_BX_LR, T32_BX_LR)
        else:
            code += struct.pack("<2I", opcode, A64_RET if isa == "a64" else A32_BX_LR)
    code += bytes(cell_size)
    write_snapshot(root / f"sweep-{isa}", [Unit(ete=True)], bytes(packets), {base: bytes(code)})


def write_faults(root: Path) -> None:
    """Three passes through a function, of which the second meets the fault."""
    code = struct.pack("<4I", A64_NOP, A64_RET, A64_LOOP, A64_NOP)
    images = {0x1000: code, 0x100_0000: bytes(1 << 20)}

    def passes(name: str, unit: Unit, fault: bytes = b"", goes_to: int = 0x1000) -> None:
        packets = Packets()
        packets.synchronise()
        packets.address(0x1000, Context())
        packets.atoms("E")
        packets.put(fault)
        packets.address(goes_to)
        packets.atoms("EEE" if goes_to != 0x1000 else "E")
        if fault:
            packets.synchronise()
        packets.address(0x1000, Context() if fault else None)
        packets.atoms("E")
        write_snapshot(root / name, [unit], bytes(packets), images)

    passes("overflow", Unit(), b"\x00\x05")
    passes("reserved-header", Unit(), b"\x08")
    passes("long-varint", Unit(), b"\x2d" + b"\xff" * 70)
    passes("excess-commit", Unit(), b"\x2d\x05")
    passes("zeros", Unit(), bytes(40))
    passes("no-code", Unit(), goes_to=0x9000)
    passes("end-of-code", Unit(), goes_to=0x100C)
    passes("endless", Unit(), goes_to=0x100_0000)
    passes("self-loop", Unit(), goes_to=0x1008)
    passes("data-trace", Unit(more_config=1 << 16))
    passes("conditional-trace", Unit(more_config=1 << 8))


def main(root: Path) -> None:
    for machine in arm_programs.TOOL_PREFIXES:
        write_program_cases(root, machine)
    for profile in "M", "M7":
        write_m_profile(root, profile)
    for isa in SWEEP_FAMILIES:
        write_sweep(root, isa)
    write_oddities(root)
    write_faults(root)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
