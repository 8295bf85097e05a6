"""Writes a system trace in which an app starts: shop_launch.py FILE [MILLISECOND MARKER]...

The markers are system_server's. The app's main thread runs from 20 to 30 ms, sleeps until a binder
thread wakes it at 70, runs from 75 to 90, and sleeps until it draws a late frame at 150.
"""

import sys
from pathlib import Path

from support.protobuf_files import Trace

MS = 1_000_000
NO_JANK, DISPLAY_HAL, APP_DEADLINE = 1, 8, 64

PROCESSES = """process_tree {
    processes { pid: 5 cmdline: "system_server" } threads { tid: 6 tgid: 5 name: "binder" }
    processes { pid: 10 cmdline: "com.shop" } processes { pid: 30 cmdline: "com.shopping" } }"""


def runs(tid, *intervals):
    return "".join(
        f" event {{ timestamp: {start * MS} sched_switch {{ next_pid: {tid} }} }}"
        f" event {{ timestamp: {end * MS} sched_switch {{ prev_pid: {tid} prev_state: 1 }} }}"
        for start, end in intervals
    )


def frame(trace, pid, start, end, jank):
    fields = f"cookie: {start} token: {start} pid: {pid} jank_type: {jank}"
    event = f"actual_surface_frame_start {{ {fields} }}"
    trace.packet(f"frame_timeline_event {{ {event} }}", start * MS)
    trace.packet(f"frame_timeline_event {{ frame_end {{ cookie: {start} }} }}", end * MS)


def main(path, *words):
    trace = Trace()
    trace.packet(PROCESSES)

    waking = f" event {{ timestamp: {70 * MS} pid: 6 sched_waking {{ pid: 10 }} }}"
    markers = [(int(ms) * MS, 6, text) for ms, text in zip(words[::2], words[1::2])]
    trace.markers(markers, "cpu: 1" + runs(6, (1, 200)) + waking)

    begins = {22: "bindApplication", 24: "inflate", 26: "inflate", 151: "draw"}
    markers = [(ms * MS, 10, f"B|10|{name}") for ms, name in begins.items()]
    markers += [(ms * MS, 10, "E") for ms in (80, 82, 84, 169)]
    trace.markers(markers, runs(10, (20, 30), (75, 90), (150, 170)))

    # Another app, with a like name, is busier during the launch.
    markers = [(ms * MS, 30, text) for ms in range(20, 60, 2) for text in ("B|30|other", "E")]
    trace.markers(markers, "cpu: 2" + runs(30, (19, 61)))

    frame(trace, 10, 120, 128, NO_JANK)
    frame(trace, 10, 130, 148, DISPLAY_HAL)
    frame(trace, 10, 150, 180, APP_DEADLINE)
    frame(trace, 30, 100, 190, APP_DEADLINE)
    Path(path).write_bytes(trace.encoded())


if __name__ == "__main__":
    main(*sys.argv[1:])
