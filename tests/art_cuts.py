"""Cuts a small trace of each layout at many places, and checks what art-tokenize makes of it."""

import gzip
import subprocess
import zlib

from art_trace import Trace


def trace_of(event_count):
    trace = Trace()
    for name in ("a.A.f", "a.A.g"):
        trace.method(name)
    for number in range(event_count):
        record = trace.enter if number % 4 < 2 else trace.exit
        record(1, "a.A.f" if number % 4 in (0, 3) else "a.A.g", 1000 * number)
    return trace


def check(data, expected_records, what):
    tokenized = subprocess.run(["art-tokenize"], input=data, capture_output=True, check=True)
    dump = ["record-dump", "--kind", "call", "--fields", "ts"]
    times = subprocess.run(dump, input=tokenized.stdout, capture_output=True, check=True).stdout
    assert times.split() == [b"%d" % (n * 10**6) for n in range(expected_records)], what
    assert tokenized.stderr.count(b"\n") == 1 and b"cut short" in tokenized.stderr, what


def record_ends(layout, whole):
    """Where each record ends: the length of a trace that stops there, less what follows records."""
    ends = []
    for count in range(1, EVENTS + 1):
        trace = trace_of(count)
        if layout == "buffered":
            ends.append(len(whole) - 14 * (EVENTS - count))
        elif layout == "streamed":
            ends.append(len(trace.streamed(summary=False)))
        else:
            ends.append(getattr(trace, layout)().index(b"\1" + bytes(8) + b"\x11\0a.A\tf"))
    return ends


EVENTS = 6
for layout in ("buffered", "streamed", "layout_b", "layout_c"):
    whole = getattr(trace_of(EVENTS), layout)()
    ends = record_ends(layout, whole)
    header_end = whole.index(b"SLOW") + 32
    sizes = {*range(header_end, len(whole), 11), *ends, *(end - 1 for end in ends), len(whole) - 1}
    for size in sorted(sizes - {len(whole)}):
        check(whole[:size], sum(end <= size for end in ends), f"{layout} cut at {size}")

    packed = gzip.compress(whole)
    for size in range(len(packed) - 1, 0, -9):
        readable = len(zlib.decompressobj(31).decompress(packed[:size]))
        if readable >= header_end:
            check(packed[:size], sum(end <= readable for end in ends), f"{layout}.gz cut at {size}")
