"""Turns a schedule into JSON lines. Each line is a time, an action and its words:

    in THREAD [CPU]      out THREAD [STATE]     wake THREAD WAKER    reason THREAD FUNCTION
    exit THREAD          lost CPU UNTIL         rename THREAD NAME
    enter THREAD SLICE   leave THREAD           sample THREAD EVENT ROOT;...;LEAF

The threads `main` and `worker` exist from the start, and others from their first mention.
"""

import json
import sys
from collections import defaultdict


class Schedule:
    def __init__(self):
        self.rows = [{"kind": "header", "source": "test", "clock": "boottime", "order": "global"}]
        self.ids = defaultdict(dict)
        self.thread("main")
        self.thread("worker")

    def define(self, kind, name, **columns):
        known = self.ids[kind]
        if name not in known:
            known[name] = len(known) + 1
            self.rows.append({"kind": kind, "id": known[name], "name": name, **columns})
        return known[name]

    def thread(self, name):
        tid = 100 + len(self.ids["thread"])
        return self.define("thread", name, pid=100, tid=tid, process="app", is_main=tid == 100)

    def sched(self, ts, action, thread, **columns):
        thread_id = self.thread(thread) if thread else 0
        self.rows.append(
            {"kind": "sched_event", "ts": ts, "action": action, "thread_id": thread_id, **columns}
        )

    def call(self, ts, action, thread, name=None):
        self.define("event", "slices", type="calls", unit="nanoseconds", has_weight=True)
        method = self.define("method", name) if name else 0
        row = {"ts": ts, "action": action, "thread_id": self.thread(thread), "method_id": method}
        self.rows.append({"kind": "call", **row})

    def sample(self, ts, thread, event, stack):
        event_id = self.define(
            "event", event, type="samples", has_weight=True, at_switch="switch" in event
        )
        frames = [self.define("frame", name) for name in reversed(stack.split(";"))]
        row = {"ts": ts, "pid": 100, "thread_id": self.thread(thread), "event_id": event_id}
        row |= {"weight": 1, "pcs": frames, "frames": frames}
        self.rows.append({"kind": "raw_sample", **row})

    def rename(self, ts, thread, name):
        previous = self.thread(thread)
        self.define("thread", name, pid=100, tid=99 + previous, previous=previous, since=ts)

    def add(self, line):
        time, action, *words = line.split()
        ts = int(time)
        {
            "in": lambda thread, cpu=0: self.sched(ts, "switch_in", thread, cpu=int(cpu)),
            "out": lambda thread, why="": self.sched(ts, "switch_out", thread, kernel_state=why),
            "wake": lambda thread, waker: self.sched(ts, "wake", thread, waker=self.thread(waker)),
            "reason": lambda thread, function: self.sched(
                ts, "blocked_reason", thread, io_wait=True, blocked_function=function
            ),
            "exit": lambda thread: self.sched(ts, "exit", thread),
            "lost": lambda cpu, until: self.sched(ts, "lost", None, cpu=int(cpu), until=int(until)),
            "rename": lambda thread, name: self.rename(ts, thread, name),
            "enter": lambda thread, name: self.call(ts, "enter", thread, name),
            "leave": lambda thread: self.call(ts, "exit", thread),
            "sample": lambda thread, event, stack: self.sample(ts, thread, event, stack),
        }[action](*words)


if __name__ == "__main__":
    schedule = Schedule()
    lines = [line for line in sys.stdin if line.strip()]
    for line in lines:
        schedule.add(line)
    times = [int(line.split()[0]) for line in lines]
    schedule.rows.insert(1, {"kind": "span", "start": min(times), "end": max(times)})
    for row in [*schedule.rows, {"kind": "end"}]:
        print(json.dumps(row))
