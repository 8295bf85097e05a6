"""random_states.py SEED: prints JSON lines of thread states, in any sequence and with gaps."""

import json
import random
import sys

STATES = [
    ("running", "S"),
    ("running", "R+"),
    ("running", ""),
    ("runnable", "R"),
    ("runnable", "R+"),
    ("runnable", ""),
    ("sleeping", "S"),
    ("uninterruptible", "DK"),
    ("other", "I"),
    ("blocked", ""),
]

chance = random.Random(int(sys.argv[1]))
rows = []
for thread in range(1, 6):
    print(json.dumps({"kind": "thread", "id": thread, "pid": 10, "tid": 9 + thread, "name": "t"}))
    now = chance.randrange(1, 20)
    for _ in range(200):
        state, letters = chance.choice(STATES)
        row = {"kind": "thread_state", "ts": now, "dur": chance.randrange(6), "thread_id": thread}
        row |= {"state": state, "kernel_state": letters, "unfinished": chance.random() < 0.03}
        rows.append(row | {"cpu": chance.randrange(-1, 3) if state == "running" else -1})
        now += row["dur"] + chance.choice([0, 0, 0, 0, 3])
for row in sorted(rows, key=lambda row: row["ts"] + row["dur"]):
    print(json.dumps(row))
