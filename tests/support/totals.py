"""Turns a table of stacks on stdin into JSON lines for record-load.

A line is `THREAD STACK WEIGHT [COUNT [CPU_TIME]]`, with % escapes for awkward characters.
THREAD is `name[|tid[|pid]]`; a thread is a main one if its tid is its pid, as that of `main` is.
STACK is frames joined by `;`, each `name[|type[|binary[|file[|line]]]]`.
"""

import argparse
import json
import sys
from urllib.parse import unquote

EVENTS: dict[str, dict[str, object]] = {
    "calls": {"name": "method calls", "type": "calls", "unit": "nanoseconds", "has_cpu": True},
    "cycles": {"name": "cycles", "type": "samples"},
    "instructions": {"name": "instructions", "type": "instructions"},
}
PID = 100


def put(kind: str, **row: object) -> None:
    print(json.dumps({"kind": kind, **row}))


def fields(text: str, *defaults: object) -> list[str]:
    given = [unquote(field) for field in text.split("|")]
    return given + [str(default) for default in defaults[len(given) - 1:]]


class Definitions:
    def __init__(self) -> None:
        self.ids: dict[str, dict[tuple[object, ...], int]] = {}

    def id_of(self, kind: str, **row: object) -> int:
        ids, key = self.ids.setdefault(kind, {}), tuple(row.values())
        if key not in ids:
            ids[key] = len(ids) + 1
            put(kind, id=ids[key], **row)
        return ids[key]

    def thread(self, text: str) -> int:
        name, tid, pid = fields(text, PID if text == "main" else PID + 1, PID)
        return self.id_of(
            "thread", name=name, tid=int(tid), pid=int(pid), process=f"app{pid}", is_main=tid == pid
        )

    def callsite(self, stack: str, default_type: str) -> int:
        callsite = 0
        for text in stack.split(";"):
            name, kind, binary, file, line = fields(text, default_type, "", "", 0)
            mapping = self.id_of("mapping", name=binary) if binary else 0
            frame = self.id_of("frame", name=name, type=kind, mapping=mapping, file=file, line=line)
            callsite = self.id_of("callsite", parent=callsite, frame=frame)
        return callsite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--event", choices=EVENTS, default="calls", help="calls take milliseconds")
    parser.add_argument("--sampled", action="store_true", help="calls are appearances")
    options = parser.parse_args()
    scale, frame_type = (10**6, "managed") if options.event == "calls" else (1, "native")
    definitions = Definitions()

    put("event", id=1, has_weight=True, appearances=options.sampled, **EVENTS[options.event])
    put("span", start=0, end=10**9)
    for line in sys.stdin:
        thread, stack, *numbers = line.split()
        weight, count, cpu_time = map(float, fields("|".join(numbers), 1, 0))
        put(
            "total",
            thread_id=definitions.thread(thread),
            callsite=definitions.callsite(stack, frame_type),
            event_id=1,
            count=round(count),
            weight=round(weight * scale),
            cpu_time=round(cpu_time * scale),
        )


if __name__ == "__main__":
    main()
