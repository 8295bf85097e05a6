"""Builds Arm programs and tells which instructions they execute, without any help from tracepipe:
objdump says what each instruction is, and QEMU in which order they ran."""

import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

WORKLOAD = Path(__file__).with_name("arm_workload.c")
TOOL_PREFIXES = {"aarch64": "aarch64-linux-gnu-", "arm": "arm-linux-gnueabihf-"}

CONDITION = "(eq|ne|cs|cc|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
LISTED = re.compile(r"\s*([0-9a-f]+):\t([0-9a-f ]+?)\s*\t(\S+)\s*(.*)")
EXECUTED = re.compile(r"\[[0-9a-f]+/([0-9a-f]+)/")


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    opcode: int
    thumb: bool
    kind: str  # other, direct, indirect, barrier or system_call
    links: bool

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def is_branch(self) -> bool:
        return self.kind in ("direct", "indirect")


def build(machine: str, output: Path, *flags: str, source: Path = WORKLOAD) -> Path:
    """`machine` is aarch64 or arm. The program is static and uses no library."""
    common = ["-O2", "-nostdlib", "-static", "-fno-pic", "-no-pie", "-Wl,--build-id"]
    compiler = TOOL_PREFIXES[machine] + "gcc"
    subprocess.run([compiler, *common, *flags, str(source), "-o", str(output)], check=True)
    return output


def kind_of(mnemonic: str, operands: str) -> str:
    mnemonic = re.sub(r"\.[nw]$", "", mnemonic)
    if re.fullmatch(rf"(b|b\.|bl|blx){CONDITION}|[ct]bn?z", mnemonic) and "<" in operands:
        return "direct"
    if re.fullmatch(rf"(bx|blx){CONDITION}|br|blr|ret|tb[bh]", mnemonic):
        return "indirect"
    if operands.startswith("pc,") or mnemonic.startswith(("pop", "ldm")) and "pc}" in operands:
        return "indirect"
    return {"isb": "barrier", "svc": "system_call"}.get(mnemonic, "other")


def disassemble(machine: str, program: Path) -> dict[int, Instruction]:
    command = [TOOL_PREFIXES[machine] + "objdump", "-d", str(program)]
    instructions = {}
    for line in subprocess.check_output(command, text=True).splitlines():
        if match := LISTED.fullmatch(line):
            address, words, mnemonic = int(match[1], 16), match[2].split(), match[3]
            instructions[address] = Instruction(
                address=address,
                size=len("".join(words)) // 2,
                opcode=int("".join(words), 16),
                thumb=len(words[0]) == 4,
                kind=kind_of(mnemonic, match[4]),
                links=re.fullmatch(f"(bl|blx|blr){CONDITION}", mnemonic) is not None,
            )
    return instructions


def run(machine: str, program: Path) -> list[Instruction]:
    """Returns every instruction that the program executes, in order."""
    command = [f"qemu-{machine}", "-singlestep", "-d", "exec,nochain", str(program)]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    instructions = disassemble(machine, program)
    return [instructions[int(address, 16)] for address in EXECUTED.findall(log)]


def moved(steps: list[Instruction], distance: int) -> list[Instruction]:
    """The same run, had the code been loaded `distance` bytes higher."""
    return [replace(step, address=step.address + distance) for step in steps]


def text_of(machine: str, program: Path) -> tuple[int, bytes]:
    """Returns the address and the bytes of the program's .text section."""
    copy = program.with_suffix(".text")
    objcopy = TOOL_PREFIXES[machine] + "objcopy"
    subprocess.run([objcopy, "-O", "binary", "-j", ".text", str(program), str(copy)], check=True)
    return min(disassemble(machine, program)), copy.read_bytes()
