"""mixed_recording.py LIBRARY ADDRESS: writes mixed.data and jit-100.dump, with one sample at that
link-time address of the library, called from JIT code."""

import sys

from sources.jit.jitdump import Dump
from sources.perf.perf_data import Recording
from support.frames import LOAD_ADDRESS, code_of

PID, JIT_CODE = 100, 0x10000

library, address = sys.argv[1], int(sys.argv[2], 16)
code = code_of(library)

dump = Dump(PID)
dump.load(5, JIT_CODE, 0x80, "checkout")
dump.write(f"jit-{PID}.dump")

recording = Recording()
recording.comm(0, PID, "app")
recording.mmap(1, PID, 0x1000, 0x1000, f"/jit-{PID}.dump")
recording.mmap(2, PID, JIT_CODE, 0x1000, "//anon")
start = LOAD_ADDRESS + code.address
recording.mmap(3, PID, start, code.size, f"/{library}", code.offset, code.build_id)
recording.sample(10, PID, [LOAD_ADDRESS + address, JIT_CODE + 8])
recording.write("mixed.data")
