"""Writes the small traces that the tests of the exporters share, into the current folder.

The tests' expected values are worked out from the numbers here.
"""

import json
import struct
from pathlib import Path

from sources.art.art_trace import Trace
from sources.etm.etm_packets import Context, Packets, Unit
from sources.etm.etm_snapshot import write_snapshot
from sources.jit.jitdump import Dump
from sources.perf.perf_data import Event, Recording

APP = 0x400000
JIT = 0x7F0000001000
ELF_FILE = 2  # simpleperf's type of binary


def calls(leaf: str = "app.Disk.read") -> Trace:
    """Several calls begin or end at one instant. `Worker.loop` never returns."""
    trace = Trace(pid=7, threads={7: "main", 8: "worker"})
    trace.methods[trace.method("app.Main.run")] += "\t12"
    trace.enter(7, "app.Main.run", 0, 0)
    trace.enter(7, "app.Config.load", 0, 0)
    trace.enter(7, "app.Log.flush", 0, 0)
    trace.exit(7, "app.Log.flush", 0, 0)
    trace.enter(7, leaf, 0, 0)
    trace.enter(8, "app.Worker.loop", 1000, 50)
    trace.enter(8, leaf, 2000, 150)
    trace.exit(8, leaf, 3000, 160)
    trace.exit(7, leaf, 6000, 100)
    trace.exit(7, "app.Config.load", 6000, 100)
    trace.enter(7, "app.View.draw(I)V", 6000, 100)
    trace.exit(7, "app.View.draw(I)V", 9000, 3100)
    trace.exit(7, "app.Main.run", 10000, 4100)
    return trace


def samples() -> Recording:
    """Two events. Process 42 takes a new name, and later another process takes its pid."""
    recording = Recording([Event("cpu-clock", period=1000), Event("page-faults", config=2)])
    symbols = [(0x100, 0x100, "main"), (0x200, 0x100, "parse"), (0x300, 0x100, "emit")]
    main, parse, emit = (APP + start + 8 for start, _, _ in symbols)

    recording.simpleperf_file("/bin/app", ELF_FILE, symbols, base=0)
    recording.comm(10, 1, "init")
    recording.mmap(10, 1, APP, 0x1000, "/bin/app", build_id="ab" * 20)
    recording.fork(20, 42, parent=1)
    recording.sample(100, 42, [main])
    recording.comm(150, 42, "compiler")
    recording.fork(160, 42, parent=42, tid=43)
    recording.comm(170, 42, "lexer", tid=43)
    recording.sample(200, 42, [parse, main], tid=43, cpu=1)
    recording.sample(300, 42, [parse, main], tid=43, period=3000)
    recording.sample(400, 42, [emit, main])
    recording.sample(450, 42, [emit, main], event=1, period=7)
    recording.exit(500, 42, tid=43)
    recording.exit(500, 42)
    recording.fork(600, 42, parent=1)
    recording.comm(610, 42, "linker")
    recording.sample(700, 42, [emit, main], period=500)
    return recording


def jitted() -> tuple[Recording, Dump]:
    """`second` overwrites `first`, and each is sampled."""
    recording, dump = Recording(), Dump(42)
    recording.comm(10, 42, "node")
    dump.load(1000, JIT, 4, "stub", code=b"\x90\xff\x00\xc3")
    dump.load(2000, JIT + 0x10, 0x20, "first")
    recording.sample(2500, 42, [JIT + 0x18], period=10)
    dump.load(3000, JIT + 0x10, 0x20, "second")
    recording.sample(3500, 42, [JIT + 0x18], period=20)
    return recording, dump


def write_etm(folder: Path) -> None:
    """A function of two instructions runs three times, with an overflow before the last."""
    nop, ret, address = 0xD503201F, 0xD65F03C0, 0x1000
    packets = Packets()
    packets.synchronise()
    packets.address(address, Context())
    packets.atoms("E")
    packets.address(address)
    packets.atoms("E")
    packets.overflow()
    packets.synchronise()
    packets.address(address, Context())
    packets.atoms("E")
    write_snapshot(folder, [Unit()], bytes(packets), {address: struct.pack("<2I", nop, ret)})


def main() -> None:
    Path("calls.trace").write_bytes(calls().buffered())
    odd_name = "app.Disk.r\udce9ad'\udcff"  # Latin-1, a quote and a byte that is never UTF-8
    odd = calls(odd_name)
    odd.threads[8] = "w\udcf6rker"
    Path("odd.trace").write_bytes(odd.buffered())

    samples().write("samples.data")
    recording, dump = jitted()
    recording.write("jit.data")
    dump.write("jit-42.dump")
    write_etm(Path("snapshot"))
    events = [{"ph": "X", "tid": 1, "name": f"f{ts}", "ts": ts, "dur": 1} for ts in range(200)]
    Path("trace.json").write_text(json.dumps(events))


if __name__ == "__main__":
    main()
