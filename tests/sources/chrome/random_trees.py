"""random_trees.py FILE: writes a trace of complete events in no order, and prints its folded
stacks. Many events start together."""

import json
import random
import sys
from collections import Counter

rng = random.Random(1)
events, stacks = [], Counter()


def call(tid, start, callers):
    stack, end = [*callers, rng.choice("abcd")], start
    for _ in range(rng.randrange(4) if len(stack) < 5 else 0):
        gap = rng.randrange(2)
        stacks[";".join(stack)] += gap
        end = call(tid, end + gap, stack)
    own = rng.randrange(1, 3)
    stacks[";".join(stack)] += own
    events.append({"ph": "X", "tid": tid, "name": stack[-1], "ts": start, "dur": end + own - start})
    return end + own


for thread in 1, 2, 3:
    time = 0
    for _ in range(100):
        time = call(thread, time, [])
rng.shuffle(events)
with open(sys.argv[1], "w") as file:
    json.dump(events, file)
for name, microseconds in stacks.items():
    print(name, microseconds * 1000)
