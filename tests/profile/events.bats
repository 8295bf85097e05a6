#!/usr/bin/env bats
# Which event is measured, and the names that it answers to.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../support/common

# record FILE NAME=COUNT...: a recording with so many samples of each event, one event after another
# and a microsecond apart. A sample of the first event weighs 1, of the second 100, and so on.
record() {
    python - "$@" <<'END'
import sys
from sources.perf.perf_data import Event, Recording

given = [argument.rsplit("=", 1) for argument in sys.argv[2:]]
r = Recording([Event(name, type=0, period=100**i) for i, (name, _) in enumerate(given)])
time = 1000
for i, (_, count) in enumerate(given):
    r.comm(0, 7 + i, f"thread{i}")
    for _ in range(int(count)):
        r.sample(time, 7 + i, [0x1000], event=i, cpu=i)
        time += 1000
r.write(sys.argv[1])
END
}

weight() {
    tracepipe --quiet --format folded "$@" | total_weight
}

@test "kinds of core are one event, unless one is named" {
    record perf.data cpu_core/cycles/P=5 cpu_atom/cycles/P=4 cpu_atom/instructions/P=6
    assert_equal "$(weight perf.data)" 405
    assert_equal "$(weight perf.data --event cycles)" 405
    assert_equal "$(weight perf.data --event cpu_core/cycles/P)" 5
    assert_equal "$(weight perf.data --event cpu_atom/cycles/)" 400
    tracepipe -q perf.data -o out.pb.gz
    assert_equal "$(weight out.pb.gz)" 405
    tracepipe -q perf.data --aggregate -o out.tps
    assert_equal "$(weight out.tps --event cpu_core/cycles/)" 5
}

@test "events that differ in more than the kind of core stay apart" {
    record perf.data cpu_core/cycles:u/=5 cpu_atom/cycles:k/=4 cpu_clk_unhalted.thread/period=9/=1
    assert_equal "$(weight perf.data)" 5
    assert_equal "$(weight perf.data --event cycles:k)" 400
    assert_equal "$(weight perf.data --event cpu_clk_unhalted.thread)" 10000
}

@test "kinds of core are found where the recording stores no names" {
    python - <<'END'
from sources.perf.perf_data import Event, Recording

r = Recording([Event("", type=0, config=4 << 32), Event("", type=0, config=10 << 32, period=100)])
r.sample(1, 7, [0x1000], event=0)
r.sample(2, 7, [0x1000], event=1)
r.write("perf.data")
END
    assert_equal "$(weight perf.data --event cycles)" 101
}

@test "a plain name finds its event in every output" {
    need jq sqlite3
    record perf.data cycles:u=5 cpu/branch-misses,period=100/pp=2
    assert_equal "$(weight perf.data --event branch-misses)" 200
    tracepipe -q perf.data --event branch-misses -o out.db -o out.pftrace -o out.pb.gz -o out.tps
    assert_equal "$(sqlite3 out.db 'SELECT sum(weight) FROM perf_sample')" 200
    assert_equal "$(weight out.pftrace)" 200
    assert_equal "$(weight out.pb.gz)" 200
    assert_equal "$(weight out.pb.gz --event cycles:u)" 5
    assert_equal "$(record-filter --event branch-misses out.tps | stack-fold | total_weight)" 200

    record new.data cycles:Pu=7
    assert_equal "$(profile-diff -q --event cycles --format json perf.data new.data | jq -r .event)" \
        cycles:u
}

@test "a name that fits several events or none is an error, and a full name wins" {
    record two.data cycles:u=5 cycles:k=4
    record three.data cycles:u=5 cycles:k=4 cycles=3
    tracepipe -q two.data -o two.tps
    tracepipe -q three.data -o three.tps
    for tool in stack-fold pprof-export perfetto-export sqlite-export record-filter; do
        fails_with 1 "is ambiguous: it could be cycles:" "$tool" --event cycles two.tps -o out
    done
    for tool in stack-fold perfetto-export sqlite-export; do
        fails_with 1 "there is no event faults" "$tool" --event faults two.tps -o out
    done
    [[ ! -e out ]]
    assert_equal "$(weight three.tps --event cycles)" 30000
    assert_equal "$(record-filter --event cycles three.tps | stack-fold | total_weight)" 30000
}

@test "a database of one event keeps the losses of earlier stages" {
    need sqlite3
    record perf.data cycles=50 faults=2
    head -c 2000 perf.data >cut.data
    tracepipe -q cut.data -o all.db
    tracepipe -q cut.data --event cycles -o one.db
    [[ $(sqlite3 all.db 'SELECT count(*) FROM stats') -gt 0 ]]
    assert_equal "$(sqlite3 one.db 'SELECT * FROM stats')" "$(sqlite3 all.db 'SELECT * FROM stats')"
}

@test "scheduler events are the default only alone, and several events are no warning" {
    record perf.data sched:sched_switch=9 context-switches/period=1/=8 cycles=2
    assert_equal "$(tracepipe -q perf.data -o out.tps && stack-fold --strict out.tps | total_weight)" 20000
    record alone.data sched:sched_switch=9
    assert_equal "$(weight alone.data)" 9
}

@test "no filter changes the default event" {
    record perf.data cycles=5 faults=4
    assert_equal "$(weight perf.data --time 4us..)" 1
    for filter in --thread=thread1 --cpu=1 --start=5us; do
        assert_equal "$(tracepipe -q --format folded perf.data "$filter")" ""
    done

    tracepipe -q perf.data --time 4us.. -o late.tps
    record-merge late.tps -o merged.tps
    record-merge --aggregate late.tps -o summed.tps
    record-dump late.tps | record-load -o loaded.tps
    pprof-export late.tps -o late.pb.gz
    for file in merged.tps summed.tps loaded.tps late.pb.gz; do
        assert_equal "$file $(weight "$file")" "$file 1"
    done
    assert_equal "$(record-filter --event faults late.tps | stack-fold | total_weight)" 400
    fails_with 0 "the filters leave nothing of the event" stack-fold <(record-filter --cpu 1 late.tps)
}

@test "an event that a filter keeps outranks the source's default" {
    record perf.data cycles=5 faults=4
    tracepipe -q perf.data -o out.pb.gz
    assert_equal "$(pprof-tokenize out.pb.gz | record-filter --event faults | stack-fold | total_weight)" 400
}

@test "followers are events, but not the default" {
    need perf
    perf record -q -N -e '{cpu-clock,page-faults}:uS' -F 2000 -o perf.data \
        awk 'BEGIN { for (i = 0; i < 1e5; i++) a[i] = i }' || skip "perf may not record here"
    perf script -F period,event >script.txt
    assert_equal "$(weight perf.data --event page-faults)" \
        "$(awk '/page-faults/ { sum += $1 } END { print sum }' script.txt)"
    assert_equal "$(weight perf.data --weight samples)" "$(grep -c cpu-clock script.txt)"
}

@test "a thread that is named late keeps its earlier samples" {
    python - <<'END'
from sources.perf.perf_data import Recording

r = Recording()
for time in range(1, 20001):
    r.sample(time, 7, [0x1000])
r.comm(30000, 7, "late")
r.sample(30001, 7, [0x1000])
r.write("perf.data")
END
    assert_equal "$(weight perf.data --thread late)" 20001
}

@test "--cpu refuses samples that name no processor" {
    record-load -o in.tps <<<'{"kind":"sample","ts":1,"cpu":-1,"stack":["main"]}'
    fails_with 1 "its samples name no processor" record-filter --cpu 0 in.tps -o out.tps
}

@test "wall time and CPU time are never added" {
    python - <<'END'
from pathlib import Path
from sources.art.art_trace import Trace

trace = Trace(threads={1: "main"})
trace.enter(1, "A.run", 0, 0)
trace.exit(1, "A.run", 100, 7)
Path("dual.trace").write_bytes(trace.buffered())
for trace.clock in "wall", "thread-cpu":
    Path(f"{trace.clock}.trace").write_bytes(trace.buffered())
END
    assert_equal "$(weight dual.trace thread-cpu.trace)" 14000
    assert_equal "$(weight dual.trace wall.trace)" 200000
    assert_equal "$(weight wall.trace thread-cpu.trace --weight wall)" 100000
    fails_with 1 "cannot be added" tracepipe wall.trace thread-cpu.trace
    assert_equal "$(tracepipe --format csv dual.trace thread-cpu.trace | grep -c wall)" 0
}

@test "a sum past 64 bits fails the run" {
    printf 'main;%s 6000000000000000000\n' a b >in.folded
    folded-tokenize in.folded -o in.tps
    for tool in stack-fold profile-report flame-render pprof-export; do
        fails_with 1 "passes the limit of a signed 64-bit number" "$tool" in.tps -o out
    done
    fails_with 1 "passes the limit" record-merge --aggregate in.tps in.tps -o out
    [[ ! -e out ]]
}
