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

@test "short processes leave one thread, mapping and call site for folded stacks" {
    construct <<<'churn(5000)'
    assert_equal "$(folded)" "cc;cc+0x8 5000"
    assert_contains "$(tracepipe -n perf.data -o out.folded)" "perf-tokenize --pool-threads"
    perf-tokenize --pool-threads perf.data >raw.tps
    (($(record-dump --kind process_change raw.tps | grep -c '"exit"') > 4000))
    jit-resolve raw.tps | frame-intern --totals >totals.tps
    for kind in thread mapping frame callsite; do
        assert_equal "$kind $(count $kind <totals.tps)" "$kind 1"
    done
    assert_equal "$(frame-intern --pool-code raw.tps | count callsite)" 1
    assert_contains "$(tracepipe -n perf.data -o out.html)" "frame-intern --pool-code"
}

@test "outputs and filters that use ids keep the processes apart" {
    construct <<<'churn(600)'
    assert_equal "$(folded --process 1007)" "cc;cc+0x8 1"
    tracepipe -q perf.data -o all.tps
    assert_equal "$(count thread <all.tps) $(count mapping <all.tps)" "600 600"
    assert_equal "$(tracepipe -q perf.data --by thread --format csv | grep -c '^cc,')" 600
}

@test "the totals of exited processes go out before the stream ends, and once" {
    construct <<'END'
recording.sample(now(), 100, [8])
churn(6000)
recording.sample(now(), 100, [8])
END
    perf-tokenize perf.data | frame-intern --totals >totals.tps
    assert_equal "$(count total <totals.tps)" 6001
    assert_equal "$(stack-fold --weight samples totals.tps | total_weight)" 6002
    assert_contains "$(record-dump --kind total totals.tps | head -n 1)" '"count":1,'
}

@test "threads that have states are not pooled" {
    construct <<'END'
for tid in (101, 102):
    recording.fork(now(), 100, 100, tid)
    recording.add_timed(14, b"", now(), 100, tid)
    recording.sample(now(), 100, [8], tid=tid)
END
    assert_equal "$(perf-tokenize --pool-threads perf.data | record-dump)" \
        "$(perf-tokenize perf.data | record-dump)"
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
