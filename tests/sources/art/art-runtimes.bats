#!/usr/bin/env bats
# What differs between Android's runtimes: thread ids, clocks, and the losses that they do not report.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../../support/common

# Runs the Python on stdin with a Trace, `t`. Its function save(NAME, BYTES) writes a file.
construct() {
    python -c '
import sys
from sources.art.art_trace import *

t = Trace(pid=4200, threads={1: "main", 2: "worker"})
save = lambda name, data: Path(name).write_bytes(data)
exec(sys.stdin.read())'
}

# Folds slices, and fails on a warning or if the tokenizer's own totals give anything else.
fold() {
    art-tokenize --strict "$1" | frame-intern --strict | stack-fold "${@:2}" | tee sliced.folded
    art-tokenize --strict --totals "$1" | stack-fold "${@:2}" | cmp - sliced.folded
}

@test "a CPU clock that restarts loses no time, and ends what sampling left open" {
    construct <<'END'
t.enter(2, "a.A.first", 100, 0); t.enter(2, "a.A.leaf", 110, 10); t.exit(2, "a.A.leaf", 140, 40)
t.enter(2, "a.A.second", 900, 0); t.exit(2, "a.A.second", 950, 30)
t.enter(2, "a.A.third", 2000, 0); t.exit(2, "a.A.third", 2100, 70)
save("dual.trace", t.buffered())
t.batches = lambda: [t.events[:3], t.events[3:5], t.events[5:]]  # detaching ends a block
save("c.trace", t.layout_c())
t.clock = "thread-cpu"
save("cpu.trace", t.streamed())
END
    for trace in dual c cpu; do
        assert_equal "$(fold $trace.trace --weight cpu)" "worker;a.A.first 10000
worker;a.A.first;a.A.leaf 30000
worker;a.A.second 30000
worker;a.A.third 70000"
    done
    assert_equal "$(fold dual.trace | total_weight)" 190000
}

@test "an exit from a call that began before tracing is no warning" {
    construct <<'END'
t.exit(1, "a.Debug.start", 5); t.enter(1, "a.A.f", 10); t.exit(1, "a.A.f", 20); t.exit(1, "a.A.main", 30)
save("t.trace", t.buffered())
END
    assert_equal "$(fold t.trace)" "main;a.A.f 10000"
}

@test "a buffered trace that stopped at a thread's full buffer is a warning" {
    construct <<'END'
t.method("a.A.f")
call = DUAL_RECORD.pack(1, ENTER, 1, 1) + DUAL_RECORD.pack(1, EXIT, 1, 1)
head = t.buffered().replace(b"usec=0", b"usec=9000000")
# 524,288 words hold 174,762 events of three words, or 209,715 where an exit takes two.
for events in 174_762, 174_763, 174_764, 209_715, 209_716:
    save(f"{events}.trace", head + (call * events)[: events * DUAL_RECORD.size])
END
    for events in 174763 209716; do
        fails_with 0 "buffer filled" tracepipe $events.trace -o t.folded
    done
    for events in 174762 174764 209715; do
        tracepipe --strict $events.trace -o t.folded
    done
}

@test "a sampled trace of version 5 that leaves methods unnamed is a warning" {
    construct <<'END'
for tick in range(100):
    for action, depths in (ENTER, (0, 1)), (EXIT, (1, 0)):
        for depth in depths:
            t.add(1, f"a.C{tick}.m{depth}", action, 1000 * (tick + action), None)
save("named.trace", t.layout_b())
del t.methods[t.ids["a.C7.m1"]]
save("unnamed.trace", t.layout_b())
save("default.trace", t.buffered())
END
    tracepipe --strict named.trace default.trace -o t.folded
    fails_with 0 "does not name classes that load after it starts" tracepipe unnamed.trace -o t.folded
}

@test "ticks with no rate are refused, unless they are CPU time" {
    construct <<'END'
without_rate = lambda data: data[:14] + bytes(16) + data[30:]
t.first_method_id = 0x7000
t.enter(1, "a.A.f", 10); t.enter(1, "a.A.g", 20)
save("entries.trace", without_rate(t.layout_c()))
save("b.trace", t.layout_b())
t.exit(1, "a.A.g", 50)
save("dual.trace", without_rate(t.layout_c()))
t.clock = "thread-cpu"
save("cpu.trace", without_rate(t.layout_c()))
END
    fails_with 1 "raw CPU ticks" art-tokenize entries.trace
    fails_with 1 "raw CPU ticks" art-tokenize dual.trace
    assert_equal "$(fold b.trace)" "main;a.A.f 10000"
    assert_equal "$(fold cpu.trace)" $'main;a.A.f 10000\nmain;a.A.f;a.A.g 30000'
}

@test "a batch of layout C that is split runs on in its next block" {
    construct <<'END'
f, g = t.method("a.A.f"), t.method("a.A.g")
t.clock = "wall"
first = sleb(4 * 5000 + ENTER) + sleb(f) + sleb(4 * 10) + sleb(g - f)
rest = sleb(4 * 20 + EXIT) + sleb(4 * 40)
header = struct.pack("<QQQ", 0, 5000, 10**9)
save("t.trace", t.packets(header, [block(1, 2, first), block(1, 2, rest)], "nsec"))
END
    assert_equal "$(fold t.trace)" $'main;a.A.f 50\nmain;a.A.f;a.A.g 20'
}

@test "exports give no thread's number as its tid, and keep a streamed trace's pid" {
    need jq sqlite3
    construct <<'END'
for thread in 2, 1:
    t.enter(thread, "a.A.f", 10); t.exit(thread, "a.A.f", 20)
save("buffered.trace", t.buffered())
save("streamed.trace", t.streamed())
END
    for trace in buffered streamed; do
        tracepipe $trace.trace -o t.pftrace -o t.pb.gz -o t.db
        for rows in "perfetto-tokenize t.pftrace" "pprof-tokenize t.pb.gz"; do
            assert_equal "$($rows | record-dump --kind thread |
                jq -sc 'map(select(.name != "") | [.name, .pid, .tid]) | unique')" \
                '[["main",4200,4200],["worker",4200,10000002]]'
        done
        assert_equal "$(sqlite3 t.db 'select tid from thread order by tid' | xargs)" "4200 10000002"
    done
}
