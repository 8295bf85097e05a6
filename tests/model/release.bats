#!/usr/bin/env bats
# What exited processes and replaced JIT code held is released, and no name changes for it.

load ../support/common

# Runs the Python on stdin with `recording`, in which process 100 is `make`, and writes that.
# churn() runs short processes, each with its library at another address and one sample there.
construct() {
    python -c '
import itertools, sys
from sources.jit.jitdump import Dump
from sources.perf.perf_data import *

recording, clock, pids = Recording(), itertools.count(10, 10), itertools.count(1000)
now = clock.__next__
recording.comm(0, 100, "make")

def start(pid, name, path, address=0x10000):
    recording.fork(now(), pid, 100)
    recording.comm(now(), pid, name, is_exec=True)
    recording.mmap(now(), pid, address, 0x1000, path)

def churn(count):
    for pid in itertools.islice(pids, count):
        start(pid, "cc", "/gone/cc", pid << 16)
        recording.sample(now(), pid, [(pid << 16) + 8])
        recording.exit(now(), pid)
        recording.finish_round()

def start_jit():
    recording.mmap(now(), 100, 0xF000, 0x1000, "/gone/jit-100.dump")
    recording.mmap(now(), 100, 1 << 32, 1 << 32, "//anon", offset=1 << 32)
    return Dump(100)

exec(sys.stdin.read())
recording.write("perf.data")'
}

folded() {
    tracepipe -q perf.data --format folded --weight samples "$@"
}

count() {
    record-dump --kind "$1" | wc -l
}

# A build of three programs, with up to four processes at a time that each wait once. It writes what
# each program waited to `waits`, as folded stacks. $1 says how the recording shows waits.
construct_build() {
    construct <<END
import collections, random
from sources.perf.sched_data import *

how, draw, waits, running = "$1", random.Random(1), collections.Counter(), []
if how == "switches":
    recording = Recording([Event(records_switches=True)])
elif how == "off-cpu":
    recording = Recording([Event(), off_cpu_event(False)])
else:
    recording = Scheduled()
recording.comm(0, 100, "make")
totals = []

def switch(pid, state):
    if how == "switches":
        recording.add_timed(SWITCH_CPU_WIDE, bytes(8), time, pid, pid, MISC_SWITCH_OUT * bool(state))
    elif how == "tracepoints":
        out, to = (pid, 0) if state else (0, pid)
        values = [b"", out, 120, MODERN.state(state or "R"), b"", to, 120]
        raw = MODERN.raw(SWITCH, 0, out, *values)
        recording.sample(time, out, tid=-1 if state == "Z" else out, event=SWITCH, raw=raw)

def process(pid, name):
    global time
    recording.fork(time := now(), pid, 100)
    switch(pid, "")
    recording.comm(now(), pid, name, is_exec=True)
    recording.mmap(now(), pid, pid << 16, 0x1000, "/gone/" + name)
    recording.sample(now(), pid, [(pid << 16) + 8])
    since = time = now()
    switch(pid, "S")
    yield
    time = now()
    switch(pid, "")
    waits[name] += time - since
    totals.append((pid, time - since))
    recording.exit(now(), pid)
    time = now()
    if how == "tracepoints":
        switch(pid, "Z")
    yield
    recording.sample(now(), pid, [(pid << 16) + 8])
    recording.finish_round()

for pid in range(1000, 7000):
    running.append(process(pid, ["as", "cc", "ld"][pid % 3]))
    next(running[-1])
    while len(running) > (3 if pid < 6999 else 0):
        if next(chosen := draw.choice(running), True):
            running.remove(chosen)
for pid, wait in totals if how == "off-cpu" else ():
    recording.sample(TIME_OF_TOTALS, pid, [(pid << 16) + 4], event=1, period=wait)
open("waits", "w").writelines(f"{name} {waits[name]}\n" for name in sorted(waits))
END
}

@test "short processes leave one mapping and call site, and share a thread past 4,096 exits" {
    construct <<<'churn(5000)'
    assert_equal "$(folded)" "cc;cc+0x8 5000"
    perf-tokenize --pool perf.data >raw.tps
    (($(record-dump --kind process_change raw.tps | grep -c '"exit"') > 4000))
    jit-resolve raw.tps | frame-intern --totals >totals.tps
    for kind in mapping frame callsite; do
        assert_equal "$kind $(count $kind <totals.tps)" "$kind 1"
    done
    assert_equal "$(count total <totals.tps) $(count thread <totals.tps)" "4097 4098"
    assert_equal "$(frame-intern --pool raw.tps | count callsite)" 1
    assert_contains "$(tracepipe -n perf.data -o out.html)" "perf-tokenize --pool"
    assert_contains "$(tracepipe -n perf.data -o out.html)" "frame-intern --pool"
}

@test "up to 4,096 exits, every thread keeps its id" {
    construct <<<'churn(4097)'
    run -0 tracepipe -q perf.data --by thread --format csv
    assert_equal "$(cut -d, -f2 <<<"$output" | sed 1d | sort -n)" "$(seq 1000 5096)"
    [[ $(tracepipe -q perf.data) != *"no id"* ]]
}

@test "threads that are summed say so, and one with a name of its own keeps its id" {
    construct <<'END'
churn(4500)
start(200, "server", "/gone/server")
recording.sample(now(), 200, [0x10008], period=9)
churn(500)
END
    run -0 tracepipe -q perf.data --by thread --top 2 --format csv
    assert_equal "$(cut -d, -f1-3 <<<"$output" | xargs)" "name,detail,self cc,several,904 server,200,9"
    assert_contains "$(tracepipe -q perf.data --by process --format csv)" "cc,several,904,"
    assert_contains "$(tracepipe -q perf.data)" "905 threads started after 4,096 others had exited"
    assert_contains "$(tracepipe -q perf.data --format html)" '{"name":"cc","process":"cc","pid":0}'
    tracepipe -q perf.data -o out.pb.gz
    assert_equal "$(tracepipe -q out.pb.gz --where threads=several --format folded | total_weight)" 904
}

@test "the summed threads of one process keep its pid" {
    construct <<'END'
for tid in range(1000, 6000):
    recording.fork(now(), 100, 100, tid)
    recording.sample(now(), 100, [8], tid=tid)
    recording.exit(now(), 100, tid)
END
    assert_contains "$(tracepipe -q perf.data --by thread --format csv)" "make,several,904,"
    assert_equal "$(tracepipe -q perf.data --by process --format csv | sed 1d | cut -d, -f1-3)" \
        "make,100,5000"
}

@test "a pid stands for all of its process, although others have the same name" {
    construct <<'END'
def serve(pid, threads, period=1):
    for tid in itertools.islice(pids, threads):
        recording.fork(now(), pid, pid, tid)
        recording.sample(now(), pid, [8], tid=tid, period=period)
        recording.exit(now(), pid, tid)

for pid in 200, 300:
    start(pid, "early", "/gone/early")
for _ in range(3000):
    serve(200, 1, period=3)
    serve(300, 1)
for pid in 400, 500:
    start(pid, "late", "/gone/late")
    recording.sample(now(), pid, [8])
    serve(pid, 10)
start(600, "alone", "/gone/alone")
serve(600, 10)
END
    assert_equal "$(tracepipe -q perf.data --by process --format csv | sed 1d | cut -d, -f1-3 | xargs)" \
        "early,200,9000 early,300,3000 late,several,22 alone,600,10"
}

@test "filters find threads past the bound by id and by name, and streams keep all apart" {
    construct <<<'churn(5000)'
    assert_equal "$(folded --process 5900)" "cc;cc+0x8 1"
    assert_equal "$(folded --thread 5900 --thread 1007)" "cc;cc+0x8 2"
    assert_equal "$(folded --thread '^cc$')" "cc;cc+0x8 5000"
    assert_contains "$(tracepipe -n perf.data --thread cc)" "perf-tokenize --totals"
    tracepipe -q perf.data --totals -o totals.tps
    assert_equal "$(record-filter -q --thread 1007 --thread 5999 totals.tps | stack-fold -q)" \
        "cc;cc+0x8 1"
    tracepipe -q perf.data -o all.tps
    assert_equal "$(count thread <all.tps) $(count mapping <all.tps)" "5000 5000"
}

@test "the order of inputs does not matter when threads are summed" {
    construct <<<'churn(4200)'
    mv perf.data other.data
    construct <<<'churn(4300)'
    for format in csv html pprof; do
        cmp <(tracepipe -q perf.data other.data --format $format) \
            <(tracepipe -q other.data perf.data --format $format)
    done
}

@test "processes that share rows keep their own waits and last samples" {
    for how in switches tracepoints off-cpu; do
        construct_build $how
        assert_equal "$(folded --event cpu-clock | xargs)" \
            "as;as+0x8 4000 cc;cc+0x8 4000 ld;ld+0x8 4000"
        for output in folded html; do
            tracepipe -n perf.data --format $output | sed 's/| [^|]*$//' | sh >named.tps 2>errors
            run -0 stack-fold -q --weight waiting named.tps
            assert_equal "$(grep -v '^make' <<<"$output" | sed 's/;.* / /')" "$(<waits)"
            (($(record-dump --kind thread named.tps | jq -s 'map(.id) | max') < 4096 * 3 + 100))
            assert_contains "$(profile-report -q --by thread named.tps)" "several"
        done
    done
}

@test "perf record --off-cpu releases processes, and names each wait from its own mappings" {
    construct_build off-cpu
    assert_equal "$(folded --event offcpu-time | xargs)" "as;as+0x4 2000 cc;cc+0x4 2000 ld;ld+0x4 2000"
    (($(perf-tokenize --pool perf.data | record-dump --kind process_change | grep -c '"exit"') > 4000))
}

@test "a process keeps its mappings while a thread, a child or its last samples need them" {
    construct <<'END'
start(200, "worker", "/gone/worker")
recording.fork(now(), 200, 200, 201)
recording.exit(now(), 200)
start(300, "daemon", "/gone/daemon")
recording.fork(now(), 301, 300)
recording.exit(now(), 300)
start(400, "dying", "/gone/dying")
recording.exit(now(), 400)
start(500, "old", "/gone/old")
recording.exit(now(), 500)
start(500, "new", "/gone/new")
for _ in range(10):
    churn(400)
    recording.sample(now(), 400, [0x10008])
recording.sample(now(), 200, [0x10008], tid=201)
recording.sample(now(), 301, [0x10008])
recording.sample(now(), 500, [0x10008])
END
    assert_equal "$(folded)" "cc;cc+0x8 4000
daemon;daemon+0x8 1
dying;dying+0x8 10
new;new+0x8 1
worker;worker+0x8 1"
}

@test "a pid counts the earlier processes that were forgotten" {
    construct <<'END'
for _ in range(3):
    start(200, "again", "/gone/again")
    recording.sample(now(), 200, [0x10008])
    recording.exit(now(), 200)
    churn(600)
END
    run -0 bash -c "perf-tokenize perf.data | record-dump --kind thread |
        jq -r 'select(.pid == 200) | .pid_reuse // 0' | xargs"
    assert_equal "$output" "0 1 2"
}

@test "recompiled code is released, and makes no new call sites" {
    construct <<'END'
dump = start_jit()
for index in range(20000):
    address = (1 << 32) + index % 30 * 0x100
    dump.load(now(), address, 0x100, f"f{index % 4}")
    recording.sample(now(), 100, [address + 8])
dump.write("jit-100.dump")
END
    assert_equal "$(folded | xargs)" "make;f0 5000 make;f1 5000 make;f2 5000 make;f3 5000"
    perf-tokenize perf.data | jit-resolve >resolved.tps
    (($(count jit_release <resolved.tps) > 15000))
    assert_equal "$(frame-intern --totals resolved.tps | count callsite)" 4
    assert_equal "$(frame-intern resolved.tps | count callsite)" 20000
    assert_equal "$(tracepipe -q perf.data --totals --keep-code --format tps | count jit_code)" 20000

    # A user's own stage cuts the batches elsewhere.
    run -0 bash -c 'record-dump resolved.tps | record-load | frame-intern | stack-fold --weight samples'
    assert_equal "$output" "$(folded)"
}

@test "a forked process keeps the code that its parent has replaced" {
    construct <<'END'
dump = start_jit()
dump.load(now(), 1 << 32, 0x100, "inherited")
recording.fork(now(), 200, 100)
for _ in range(10000):
    dump.load(now(), 1 << 32, 0x100, "later")
    recording.sample(now(), 100, [(1 << 32) + 8])
recording.exit(now(), 100)
recording.sample(now(), 200, [(1 << 32) + 8])
dump.write("jit-100.dump")
END
    assert_equal "$(folded | xargs)" "make;inherited 1 make;later 10000"
}
