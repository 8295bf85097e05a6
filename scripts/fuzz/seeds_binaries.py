"""Seeds that take a compiler: binaries, call frame information, and ETM traces of real code."""

import io
import json
import lzma
import struct
import subprocess
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sources.etm import arm_programs
from sources.etm import etm_samples
from sources.etm.etm_encoder import encode
from sources.etm.etm_mapped import KERNEL, KERNEL_LINK_ADDRESS, assemble, mmap, row, write_kernel
from sources.etm.etm_packets import BARRIER, IRQ, Context, Packets, Unit, frames, port_stream
from sources.etm.etm_snapshot import write_snapshot
from support.frames import Code
from support.frames import rows as unnamed_frames
from sources.perf.perf_data import words

TESTS = Path(__file__).resolve().parents[2] / "tests"
PART = b"<part>"
CODE, STACK = 0x1000, 0x7000
SMALL = ["-nostdlib", "-shared", "-fuse-ld=lld", "-Wl,-N,--build-id"]  # no page is padded
CLASS = """namespace a {
template <typename T> struct B { T inlined(T x) { return x * x; } T c(T); };
template <typename T> T B<T>::c(T x) { return inlined(x) + 1; } template struct B<int>; }"""


def compiled(source: Path, machine: str, *flags: str) -> bytes:
    target = f"--target={machine}-linux-gnu"
    command = ["clang", target, "-w", "-O2", "-fPIC", "-fdebug-compilation-dir=/src", *flags]
    subprocess.run([*command, f"-fdebug-prefix-map={TESTS}=.", source, "-o", "binary"], check=True)
    return Path("binary").read_bytes()


def with_mini_debug_info(binary: bytes) -> bytes:
    Path("binary").write_bytes(binary)
    Path("mini").write_bytes(lzma.compress(binary, preset=0))
    command = ["llvm-objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini", "binary"]
    subprocess.run(command, check=True)
    return Path("binary").read_bytes()


def in_apk(name: str, binary: bytes) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(zipfile.ZipInfo("classes.dex"), b"dex", zipfile.ZIP_DEFLATED)
        members.writestr(zipfile.ZipInfo(name), binary)
    return archive.getvalue()


def elf_seeds() -> Iterator[bytes]:
    source = TESTS / "binary/nested.c"
    for machine, version in ("x86_64", 5), ("aarch64", 4), ("armv7a", 3), ("i686", 2):
        yield compiled(source, machine, *SMALL, f"-gdwarf-{version}", "-ffunction-sections")
    yield compiled(source, "x86_64", *SMALL, "-g", "-gdwarf64", "-fcf-protection")
    yield compiled(source, "x86_64", *SMALL, "-g", "-gz")
    yield compiled(source, "aarch64", "-c")
    Path("class.cpp").write_text(CLASS)
    yield compiled(Path("class.cpp"), "x86_64", *SMALL, "-g")
    plain = compiled(source, "aarch64", *SMALL)
    yield with_mini_debug_info(plain)
    for name in "lib/a.so", "lib/b.so":
        yield in_apk(name, plain)


# Each of these describes the next four bytes of code.
FRAME_RULES = [
    ".cfi_def_cfa_offset 16",
    ".cfi_offset {return_address}, -8; .cfi_offset {frame_pointer}, -16",
    ".cfi_remember_state; .cfi_def_cfa_register {frame_pointer}",
    ".cfi_restore_state; .cfi_register 3, 4; .cfi_same_value 5; .cfi_escape 0x14, 12, 1",
    # The CFA: the stack pointer + 8 + ((15 & 3) >= 11) << 3, as in a PLT
    ".cfi_escape 0x0f, 10, 0x70 + {stack_pointer}, 8, 0x3f, 0x33, 0x1a, 0x3b, 0x2a,"
    " 0x33, 0x24, 0x22",
    # Register 3 lies at the address on top of the stack; register 4 is a branch's outcome
    ".cfi_escape 0x10, 3, 3, 0x70 + {stack_pointer}, 0, 0x06",
    ".cfi_escape 0x16, 4, 9, 0x31, 0x32, 0x16, 0x28, 1, 0, 0x96, 0x12, 0x1b",
    ".cfi_undefined {return_address}",
]
MACHINES = {
    "x86_64": {"frame_pointer": 6, "stack_pointer": 7, "return_address": 16},
    "aarch64": {"frame_pointer": 29, "stack_pointer": 31, "return_address": 30},
}


def with_frame_rules(machine: str, section: str) -> bytes:
    rules = "".join(f"{rule.format(**MACHINES[machine])}; .long 0\n" for rule in FRAME_RULES)
    Path("rules.s").write_text(
        f".cfi_sections {section}; .cfi_startproc; .long 0\n{rules}.cfi_endproc\n"
        f".cfi_startproc; .cfi_signal_frame; .long 0\n{rules}.cfi_endproc\n"
        '.section .plt, "ax"; .long 0, 0\n'
    )
    return compiled(Path("rules.s"), machine, *SMALL, f"-Wl,-Ttext={CODE:#x}")


def frame_chain() -> bytes:
    """A stack of saved frame pointers and return addresses."""
    return b"".join(words([STACK + 16 * (n + 1), CODE + 5 + 4 * (n % 7)]) for n in range(20))


def unwind_seeds() -> Iterator[bytes]:
    for machine in MACHINES:
        for section in ".eh_frame", ".debug_frame":
            yield frame_chain() + PART + with_frame_rules(machine, section)


def etm_case(unit: Unit, code: bytes, packets: bytes) -> bytes:
    core = {"A": 3, "M": 5, "M7": 2}[unit.profile]
    registers = [value for name, value in unit.registers.items() if name != "TRCTRACEIDR"]
    return struct.pack("<B6I", core, *registers) + PART.join([code, packets[:40], packets[40:]])


def odd_packets() -> bytes:
    packets = Packets()
    packets.synchronise(cycle_threshold=4)
    packets.address(CODE + 1, Context(is_64bit=False, context_id=1, vmid=2))
    packets.timestamp(1 << 40, cycles=3)
    packets.exception(IRQ, CODE + 5)
    packets.address(CODE + 9)
    packets.atoms("ENE")
    packets.q(None, CODE + 5)
    packets.overflow()
    packets.synchronise()
    packets.trace_on()
    return bytes(packets)


def etm_seeds() -> Iterator[bytes]:
    for machine in arm_programs.TOOL_PREFIXES:
        program = arm_programs.build(machine, Path(machine))
        address, code = arm_programs.text_of(machine, program)
        steps = arm_programs.moved(arm_programs.run(machine, program)[:400], CODE - address)
        context = Context(is_64bit=machine == "aarch64", context_id=7)
        for unit, style in etm_samples.CASES.values():
            yield etm_case(unit, code, encode(steps, unit, context, style).packets)
    thumb = struct.pack("<6H", *[etm_samples.T32_NOP] * 5, etm_samples.T32_BX_LR)
    for profile in "A", "M", "M7":
        yield etm_case(Unit(profile=profile), thumb, odd_packets()) + 2 * PART + odd_packets()


def snapshot_seeds() -> Iterator[bytes]:
    units, packets = [Unit(0x10), Unit(0x12, ete=True, profile="M")], odd_packets()
    framed = frames({unit.trace_id: packets for unit in units})
    names = "snapshot.ini trace.ini cpu0.ini etm0.ini cpu1.ini etm1.ini 1000.bin trace.bin".split()
    for form, trace in [
        ("coresight", framed + BARRIER + framed),
        ("dstream_coresight", port_stream(framed)),
        ("source_data", packets),
    ]:
        used = units[:1] if form == "source_data" else units
        folder = write_snapshot(Path("snapshot"), used, trace, {CODE: bytes(16)}, form)
        with (folder / "cpu0.ini").open("a") as core:
            core.write("; part\r\n[dump1]\nfile = 1000.bin\naddress=8192\noffset=4\nlength=0x8\n")
        yield PART.join((folder / name).read_bytes() for name in names)


def json_of(rows: Iterable[Mapping[str, object]]) -> bytes:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def rows_with_binaries() -> Iterator[bytes]:
    """JSON lines, then a binary that they refer to, and then a kernel."""
    binary = compiled(TESTS / "binary/nested.c", "x86_64", *SMALL, "-g")
    code = Code(offset=0, address=0, size=len(binary), build_id="")
    yield json_of(unnamed_frames(code, "/binary", range(0x200, 0x500, 0x40))) + PART + binary

    binary = with_frame_rules("x86_64", ".eh_frame")
    offset = binary.index(bytes(2 * 4 * (len(FRAME_RULES) + 1)))
    sample = {"pid": 1, "pcs": [CODE + 8], "register_abi": "abi64", "register_mask": 0x1C0}
    sample |= {"registers": [STACK, STACK, CODE + 8], "stack_bytes": frame_chain().hex()}
    rows = [row("fact", key="arch", value="x86_64"), mmap(1, "/binary", CODE, 0x100, offset)]
    yield json_of([*rows, row("raw_sample", **sample)]) + PART + binary

    Path("symfs").mkdir(exist_ok=True)
    write_kernel(Path())
    unpadded = f"-Wl,-n,-x,-Ttext={KERNEL_LINK_ADDRESS:#x},-e,_text"
    assemble(KERNEL, Path("vmlinux"), "-static", "-no-pie", unpadded)
    traced = Path("kernel.jsonl").read_bytes().replace(b"driver.ko", b"binary")
    yield PART.join([traced, Path("symfs/driver.ko").read_bytes(), Path("vmlinux").read_bytes()])
