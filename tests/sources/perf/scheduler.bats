#!/usr/bin/env bats
# Context switches and waits from perf, simpleperf and Android Studio.

# bats file_tags=quick
load ../../support/common

# Runs the Python on stdin with a Scheduled in `r`, and saves that as perf.data and pipe.data.
generate() {
    python -c "from sources.perf.perf_data import *
from sources.perf.sched_data import Scheduled
from sources.perf import sched_data as s
r = Scheduled()
$(cat)
r.write('perf.data')
r.write('pipe.data', pipe=True)"
}

lines() {
    printf '%s\n' "$@"
}

# columns KIND NAME...: the named columns of each row of the stream on stdin, with - for empty.
columns() {
    record-dump --quiet --kind "$1" | python -c 'import json, sys
for row in map(json.loads, sys.stdin):
    print(*(str(row[name]) or "-" for name in sys.argv[1:]))' "${@:2}"
}

folded() {
    frame-intern --quiet | frame-symbolize --quiet | stack-fold --quiet "$@"
}

events() {
    perf-tokenize --quiet "${1:-perf.data}" | columns sched_event ts action tid kernel_state
}

# The finished states of the stream on stdin.
finished_states() {
    frame-intern --quiet | columns thread_state tid ts dur state unfinished |
        awk '$5 == "False" { print $1, $2, $3, $4 }' | sort -n -k1,1 -k2,2
}

states() {
    perf-tokenize --quiet perf.data | finished_states
}

@test "fields and state letters are read as the tracing data describes them" {
    for kernel in 'MODERN, "I", "P"' 'OLD_32_BIT, "DN", "DK"'; do
        generate <<END
kernel, idle, other = s.$kernel
r = Scheduled(kernel)
for time, state in enumerate(["R", "R+", "S", "D", idle, other], 1):
    r.switch(time, 7 + time, state, 0)
r.switch(9, 0, "R", 8)
END
        other=${kernel##*, \"}
        for file in perf.data pipe.data; do
            assert_equal "$(events $file)" "$(lines '1 switch_out 8 R' '2 switch_out 9 R+' \
                '3 switch_out 10 S' '4 switch_out 11 D' '5 switch_out 12 I' \
                "6 switch_out 13 ${other%\"}" '9 switch_in 8 -')"
        done
    done
    assert_equal "$(perf-tokenize perf.data | columns sched_event priority | tail -n 1)" 110
}

@test "a switch that a tracepoint and a record both tell counts once" {
    for whole_machine in True False; do
        generate <<END
r = Scheduled(whole_machine=$whole_machine, records_switches=True)
for time in 100, 200:
    r.switch(time, 7, "D", 8)
    r.switch_record(time + 1, 7, out=True)
    r.switch_record(time + 2, 8, out=False)
    r.switch(time + 50, 8, "S", 7)
    r.switch_record(time + 51, 8, out=True)
    r.switch_record(time + 52, 7, out=False)
END
        assert_equal "$(events | cut -d' ' -f2- | paste -s)" "$(for _ in 1 2; do
            lines 'switch_out 7 D' 'switch_in 8 -' 'switch_out 8 S' 'switch_in 7 -'
        done | paste -s)"
    done
}

@test "switch records alone tell preemption from blocking, from exec to exit" {
    generate <<'END'
r = Scheduled(whole_machine=False, records_switches=True)
r.comm(10, 7, "app", is_exec=True)
r.switch_record(20, 7, out=True, preempted=True)
r.switch_record(25, 7, out=False)
r.fork(30, 7, parent=7, tid=8)
r.switch_record(40, 7, out=True)
r.switch_record(41, 8, out=False)
r.exit(50, 7, tid=8)
r.switch_record(90, 7, out=False)
r.exit(99, 7)
END
    assert_equal "$(states)" "$(lines '7 10 10 running' '7 20 5 runnable' '7 25 15 running' \
        '7 40 50 blocked' '7 90 9 running' '8 30 11 runnable' '8 41 9 running')"
}

@test "a recording of one program gives no states to the threads around it" {
    generate <<'END'
r = Scheduled(whole_machine=False, records_switches=True)
r.wake(5, 7, 99)
r.switch(10, 7, "S", 99)
r.switch_record(30, 7, out=False)
END
    assert_equal "$(events)" "$(lines '10 switch_out 7 S' '30 switch_in 7 -')"
}

@test "waits whose ends were not recorded are not timed, and the report says so" {
    generate <<'END'
r = Scheduled(whole_machine=False)
r.switch(10, 7, "S", 99)
r.switch(30, 7, "S", 99)
END
    assert_equal "$(events)" ""
    assert_contains "$(tracepipe perf.data | tr -s '\n ' ' ')" "Record with --switch-events"
}

@test "the report counts a thread that never runs again" {
    generate <<'END'
r.switch(200, 7, "S", 8)
r.switch(9000, 8, "X", 0)
END
    assert_contains "$(tracepipe perf.data --weight waiting)" "1 thread was still waiting"
}

@test "the waker is the thread of sched_waking, unless it was in an interrupt" {
    generate <<'END'
r.switch(10, 7, "S", 8)
r.wake(20, 8, 7)
r.wake(21, 9, 7, event=s.WAKEUP)
r.wake(30, 8, 9, flags=s.IN_INTERRUPT)
END
    assert_equal "$(perf-tokenize perf.data | columns sched_event action thread_id waker)" \
        "$(lines 'switch_out 1 0' 'switch_in 2 0' 'wake 1 2' 'wake 3 0')"
}

@test "a thread that is first seen by its tid alone stays one thread" {
    generate <<'END'
r.switch(10, 0, "R", 8)
r.switch(30, 8, "X", 0)
END
    assert_equal "$(states)" "8 10 20 running"
    assert_equal "$(perf-tokenize perf.data | columns thread id pid tid name | tail -n 1)" "2 7 8 t8"
}

@test "a loss ends waits where the buffer filled, not where the kernel reported it" {
    generate <<'END'
r.switch(100, 7, "S", 8, cpu=0)
r.sample(200, 7, tid=8, cpu=0)
r.switch(110, 0, "R", 9, cpu=1)
r.switch(300, 9, "S", 0, cpu=1)
r.finish_round()
r.lose(900, cpu=0)
r.switch(900, 8, "S", 7, cpu=0)
r.switch(950, 7, "S", 9, cpu=0)
r.finish_round()
END
    assert_equal "$(states)" \
        "$(lines '7 100 100 sleeping' '7 900 50 running' '8 100 100 running' '9 110 190 running')"
}

@test "raw data that is too short for its fields is a loss" {
    generate <<'END'
r.switch(100, 7, "S", 0)
r.sample(150, 7, event=s.SWITCH, raw=bytes(12))
r.switch(900, 0, "R", 7)
END
    assert_equal "$(states)" "7 100 50 sleeping"
    run perf-tokenize --strict -o out.tps perf.data
    assert_contains "$output" "1 record is malformed"
}

@test "each thread runs as long as perf sched timehist says" {
    python -c 'from sources.perf.sched_data import BusyMachine
machine = BusyMachine(5000)
machine.write("perf.data")
for tid, total in sorted(machine.running.items()):
    print(tid, total)' >known
    states | awk '$4 == "running" { sum[$1] += $3 } END { for (t in sum) print t, sum[t] }' |
        sort -n >ours
    assert_equal "$(cat ours)" "$(cat known)"

    need perf
    perf sched timehist -s -i perf.data |
        sed -nE 's/^ *t([0-9]+)\[[0-9/]+\] +\S+ +\S+ +(\S+).*/\1 \2/p' | sort -n >theirs
    assert_equal "$(awk '{ printf "%d %d.%03d\n", $1, $2 / 1e6, $2 % 1e6 / 1e3 }' ours)" \
        "$(cat theirs)"
}

@test "both layouts of perf record --off-cpu give each wait its thread, stack and time" {
    for has_raw in True False; do
        generate <<END
r = Recording([Event(), s.off_cpu_event($has_raw)])
r.comm(1, 7, "app")
r.comm(1, 7, "worker", tid=8)
r.mmap(2, 7, 0x1000, 0x1000, "/bin/app")
r.sample(10, 7, [0x1010], period=5)
for time, tid, wait in (1000, 7, 700), (s.TIME_OF_TOTALS, 8, 250):
    stack = [0x1000 + tid, 0x1101]
    if $has_raw:
        r.sample(time, 99, kernel=[2**63], event=1, raw=s.bpf_wait(7, tid, wait, stack))
    else:
        r.sample(time, 7, stack, tid=tid, event=1, period=wait)
END
        assert_equal "$(perf-tokenize perf.data | folded --event offcpu-time)" \
            "$(lines 'app;app+0x100;app+0x7 700' 'worker;app+0x100;app+0x8 250')"
    done
}

@test "simpleperf without switch records ends a wait at the thread's next sample" {
    generate <<'END'
r = Recording([Event(), Event("sched:sched_switch", type=2)])
r.simpleperf_meta(trace_offcpu="true")
for time, event in (10, 0), (20, 1), (70, 0), (80, 1), (95, 1):
    r.sample(time, 7, [0x1000], event=event)
END
    assert_equal "$(states | grep blocked)" "$(lines '7 20 50 blocked' '7 80 15 blocked')"
}

@test "Android Studio's switch samples weigh their waits, and one with no end is counted" {
    need protoc
    python -c 'from support.protobuf_files import studio_recording
def stop(time, symbol):
    return f"""sample {{ time: {time} thread_id: 7 event_count: 1 event_type_id: 1
        callchain {{ file_id: 0 symbol_id: {symbol} }} }}"""
def switch(time, on):
    return f"context_switch {{ time: {time} thread_id: 7 switch_on: {on} }}"
open("t.trace", "wb").write(studio_recording([
    stop(100, 0), switch(101, "false"), switch(500, "true"),
    stop(600, 1), switch(601, "false"), switch(630, "true"), stop(700, 1), switch(701, "false"),
    """file { id: 0 path: "/a.so" symbol: ["lock", "read"] }""",
    """meta_info { event_type: ["cpu-clock", "sched:sched_switch"] trace_offcpu: true }"""]))'
    assert_equal "$(perfetto-tokenize t.trace | folded --event sched:sched_switch | cut -d';' -f2)" \
        "$(lines 'lock 400' 'read 30')"
    assert_equal "$(perfetto-tokenize t.trace | finished_states | grep blocked)" \
        "$(lines '7 101 399 blocked' '7 601 29 blocked')"
    assert_contains "$(tracepipe t.trace)" "1 off-CPU sample has no weight"
}

@test "a real Android Studio recording has the waits that a separate reader found" {
    need_corpus
    perfetto-tokenize "$CORPUS/timelines/simpleperf-cpu-clock.trace.zst" | finished_states >ours
    python - "$CORPUS/timelines/EXPECTED.json" <<'END'
import json, sys
expected = json.load(open(sys.argv[1]))["simpleperf-cpu-clock.trace.zst"]["off_cpu_ns"]
waits = [line.split() for line in open("ours") if "running" not in line]
found = {tid: sum(int(wait[2]) for wait in waits if wait[0] == tid) for tid in expected}
assert found == expected, found
END
}

@test "a real simpleperf recording waits as long as its switch samples weigh" {
    need_corpus
    perf-tokenize -o real.tps "$CORPUS/perf/simpleperf/perf_with_trace_offcpu_v2.data"

    # A sample comes some microseconds before its switch record, so the two differ a little.
    columns raw_sample event tid weight <real.tps | grep sched_switch >samples
    finished_states <real.tps | grep -v running >waits
    awk 'FILENAME == "samples" { weight[$2] += $3; next } { waited[$1] += $3 }
        END { for (tid in weight) print (waited[tid] / weight[tid] > 0.99 && waited[tid] <= weight[tid]) }' \
        samples waits >agreed
    assert_equal "$(paste -s -d ' ' agreed)" "1 1 1 1 1 1"
}

wall_times_agree() {
    local name expected found
    while read -r name expected; do
        found=$(grep -E ";main;${name}[; ]" wall.folded | total_weight)
        echo "$name: $found, and $expected by its own clock"
        ((found * 100 > expected * 95 && found * 100 < expected * 105)) || return
    done <measured
}

# Records blocker.c with these events for its switches, and compares with what it measured itself.
# A virtual machine takes no samples while its host holds it up, so a recording can lack time that
# the program saw. That spoils one recording, while a wrong sum spoils them all.
check_wall_times() {
    need perf
    cc -g -pthread -o blocker "$BATS_TEST_DIRNAME/blocker.c"
    for _ in {1..5}; do
        perf record -q -N -m 16M -e cpu-clock/period=1000000/ "$@" --switch-events \
            --call-graph dwarf,4096 -o perf.data ./blocker >measured ||
            skip "perf may not record that here"
        [[ $(perf evlist -i perf.data) != *:u* ]] || skip "perf may not sample the kernel here"
        tracepipe perf.data --weight wall -o wall.folded
        assert_equal "$(wc -l <measured)" 4
        if wall_times_agree; then return 0; fi
    done
    return 1
}

@test "wall time by function is within 5% of a program's own clock, with context-switches" {
    check_wall_times -e context-switches/period=1/
}

@test "wall time by function is within 5% of a program's own clock, with sched_switch" {
    check_wall_times -e sched:sched_switch -e sched:sched_waking
}

@test "summing repeated samples at the source changes no sum, across renames and kernel mappings" {
    generate <<'END'
r = Scheduled(has_chains=False)
r.comm(1, 7, "t7")
for lap in range(30):
    time = 100 * (lap + 1)
    if lap == 10:
        r.comm(time, 7, "renamed")
    if lap == 20:
        r.mmap(time, -1, s.SCHEDULER_ADDRESS, 0x1000, "[module]")
    r.switch(time + 10, 7, "S", 8)
    r.wake(time + 30, 8, 7)
    r.switch(time + 50, 8, "D", 7)
END
    local input options
    for input in perf.data pipe.data; do
        perf-tokenize "$input" -o each.tps
        perf-tokenize --totals "$input" -o summed.tps
        (($(columns raw_sample ts <summed.tps | wc -l) < 20))
        assert_equal "$(folded --weight waiting <summed.tps)" \
            "$(lines 'renamed;[waiting] 800' 't7;[waiting] 400' 't8;[waiting] 1740')"
        for options in --event=sched:sched_switch --event=sched:sched_waking --weight=wall; do
            assert_equal "$(folded "$options" <summed.tps)" "$(folded "$options" <each.tps)"
        done
        assert_equal "$(frame-intern -q --totals summed.tps | profile-report)" \
            "$(frame-intern -q each.tps | profile-report)"
    done
    assert_contains "$(tracepipe -n perf.data)" "perf-tokenize --totals"
    [[ $(tracepipe -n perf.data --cpu 0) != *"perf-tokenize --totals"* ]]
    [[ $(tracepipe -n perf.data -o out.db) != *"perf-tokenize --totals"* ]]
}
