"""Builds jitdumps for tests and benchmarks. lib/sources/jit/jitdump.h describes the format.

    dump = Dump(pid=100)
    dump.load(10, 0x1000, 0x80, "JS:*f /app.js:1:1")
    dump.write("jit-100.dump")

Records go into the file in the order of the calls, whatever their times.
"""

import struct
from collections.abc import Sequence
from pathlib import Path

LOAD, MOVE, LINES, CLOSE, UNWINDING = range(5)
MAGIC, VERSION, HEADER_SIZE, X86_64 = 0x4A695444, 1, 40, 62


class Dump:
    def __init__(self, pid: int, time: int = 0, ticks: bool = False, order: str = "<") -> None:
        """`order` is the byte order, as struct spells it."""
        self.pid = pid
        self.order = order
        self.content = bytearray(
            self._pack("6I2Q", MAGIC, VERSION, HEADER_SIZE, X86_64, 0, pid, time, ticks)
        )

    def _pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def add(self, kind: int, time: int, body: bytes = b"") -> None:
        self.content += self._pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time: int, start: int, size: int, name: str, code: bytes = b"") -> None:
        fields = self._pack("2I4Q", self.pid, self.pid, start, start, size, 0)
        self.add(LOAD, time, fields + name.encode() + b"\0" + code)

    def move(self, time: int, old_start: int, start: int, size: int) -> None:
        self.add(MOVE, time, self._pack("2I5Q", self.pid, self.pid, 0, old_start, start, size, 0))

    def lines(self, start: int, entries: Sequence[tuple[int, int, bytes]]) -> None:
        """Each entry is an offset, a line and a file. They come before their load."""
        body = self._pack("2Q", start, len(entries))
        for offset, line, file in entries:
            body += self._pack("Q2I", start + offset, line, 0) + file + b"\0"
        self.add(LINES, 0, body)

    def unwinding(self, eh_frame: bytes, address: int | None = None) -> None:
        """For the next load, as V8 writes it; or with the section's address, as LLVM does."""
        header = bytes([1, 0x0C, 0xFF, 0xFF]) + self._pack("I", (address or 0) & 0xFFFFFFFF)
        data = eh_frame + header if address is None else header + eh_frame
        self.add(UNWINDING, 0, self._pack("3Q", len(data), len(header), 0) + data)

    def write(self, path: str | Path) -> None:
        Path(path).write_bytes(self.content)
