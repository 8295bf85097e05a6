"""Writes system.pftrace: a small trace with a known value for each table of states and counters.

On processor 0, ui (10) runs from 100 to 200 and then waits for I/O in read_page. worker (11) runs
from 200 to 600, and wakes it at 500. ui runs again from 600 to 900, and then sleeps.
"""

from pathlib import Path

from sources.perfetto import heap_dumps
from support.protobuf_files import Trace


def event(ts: int, tid: int, text: str) -> str:
    return f"event {{ timestamp: {ts} pid: {tid} {text} }}"


def switch(ts: int, previous: int, state: int, following: int) -> str:
    fields = f"prev_pid: {previous} prev_state: {state} next_pid: {following} next_prio: 120"
    return event(ts, previous, f"sched_switch {{ {fields} }}")


def add_scheduling(trace: Trace) -> None:
    read_page = trace.intern("kernel_symbols", 'str: "read_page"')
    events = [
        switch(100, 0, 0, 10),
        event(150, 10, "cpu_frequency { state: 1800000 cpu_id: 1 }"),
        switch(200, 10, 2, 11),
        event(500, 11, "sched_waking { pid: 10 }"),
        event(500, 11, f"sched_blocked_reason {{ pid: 10 caller: {read_page} io_wait: 1 }}"),
        switch(600, 11, 1, 10),
        switch(900, 10, 1, 0),
        event(1000, 0, "cpu_frequency { state: 300000 cpu_id: 1 }"),
    ]
    trace.packet('system_info { utsname { sysname: "Linux" release: "6.1.0" } }')
    trace.packet(f"ftrace_events {{ cpu: 0 {' '.join(events)} }}")
    trace.markers([(150, 10, "B|10|bindApplication"), (700, 10, "E|10"), (800, 10, "C|10|queue|3")])


def add_counters(trace: Trace) -> None:
    trace.thread(1, 10, 11, "worker")
    load = 'uuid: 2 parent_uuid: 1 name: "load" counter { unit_name: "%" }'
    trace.packet(f"track_descriptor {{ {load} }}")
    trace.packet("track_event { type: 4 track_uuid: 2 double_counter_value: 0.1 }", 300)
    trace.packet("process_stats { processes { pid: 10 vm_rss_kb: 2 } }", 400)
    trace.packet('track_descriptor { uuid: 3 parent_uuid: 1 name: "jobs" }')
    trace.packet('track_event { type: 3 track_uuid: 3 name: "fetch" categories: "net" }', 350)


def add_frame(trace: Trace) -> None:
    frame = 'token: 7 display_frame_token: 8 pid: 10 layer_name: "main"'
    late = "present_type: 2 jank_type: 64 prediction_type: 1"
    for ts, text in [
        (600, f"expected_surface_frame_start {{ cookie: 1 {frame} }}"),
        (610, f"actual_surface_frame_start {{ cookie: 2 {frame} {late} }}"),
        (700, "frame_end { cookie: 1 }"),
        (850, "frame_end { cookie: 2 }"),
    ]:
        trace.packet(f"frame_timeline_event {{ {text} }}", ts)


def main() -> None:
    trace = Trace()
    threads = 'threads { tid: 10 tgid: 10 name: "ui" } threads { tid: 11 tgid: 10 name: "worker" }'
    trace.packet(f'process_tree {{ processes {{ pid: 10 cmdline: "shop" }} {threads} }}')
    add_scheduling(trace)
    add_counters(trace)
    add_frame(trace)
    decode = heap_dumps.stack(trace, "main;decode")
    heap_dumps.dump(trace, 950, heap_dumps.totals(decode, (4096, 4), (1024, 1)))
    Path("system.pftrace").write_bytes(trace.encoded())


if __name__ == "__main__":
    main()
