"""traces.py FILE STARTUP_US [SEED]: a method trace whose answers are known by construction.

Before the first frame, the main thread spends STARTUP_US in Database.open, and up to 1% more by
SEED. Of 50 frames, 2 are slow, each by 20 ms in decodeFile. Text.measure costs more than that in
all, but mostly in the fast frames.
"""

import random
import sys
from pathlib import Path

from sources.art.art_trace import Trace

MAIN, WORKER = 1, 2
APP = "com.example.shop"
trace = Trace(threads={MAIN: "main", WORKER: "worker"})
now = 0


def run(microseconds: int, *stack: str, tid: int = MAIN) -> None:
    global now
    for method in stack:
        trace.enter(tid, method, now)
    now += microseconds
    for method in reversed(stack):
        trace.exit(tid, method, now)


def frame(is_slow: bool) -> None:
    trace.enter(MAIN, "android.view.Choreographer.doFrame", now)
    run(4000, f"{APP}.ui.List.bind", "android.text.Text.measure")
    if is_slow:
        run(20000, f"{APP}.ui.List.bind", f"{APP}.images.Cache.get", "android.Bitmaps.decodeFile")
    trace.exit(MAIN, "android.view.Choreographer.doFrame", now)


def main(path: str, startup_us: str, seed: str = "") -> None:
    noise = random.Random(seed).uniform(1, 1.01) if seed else 1
    bind = "android.app.ActivityThread.handleBindApplication"

    run(90000, "com.android.internal.os.Zygote.preload")
    run(round(int(startup_us) * noise), bind, f"{APP}.Shop.onCreate", "android.Database.open")
    run(70000, f"{APP}.data.Sync.run", tid=WORKER)
    run(5000, "android.view.LayoutInflater.inflate")
    for number in range(50):
        frame(is_slow=number in (10, 30))
    Path(path).write_bytes(trace.buffered())


if __name__ == "__main__":
    main(*sys.argv[1:])
