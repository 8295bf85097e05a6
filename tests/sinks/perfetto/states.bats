#!/usr/bin/env bats
# Thread states and counters in the exported timeline, read back by perfetto-tokenize.

load ../../support/common
load ../../support/exports

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    python -m support.system_trace
}

# totals INPUT [OPTION...]: each thread's time in each state.
totals() {
    tracepipe -q "$@" -o out.db
    sql "SELECT tid, CASE state WHEN 'Running' THEN state ELSE substr(state, 1, 1) END, sum(dur)
         FROM thread_state JOIN thread USING (utid) WHERE dur > 0 GROUP BY 1, 2"
}

# counters INPUT: every value, with its track.
counters() {
    tracepipe -q "$1" -o out.db
    sql "SELECT ts, t.name, unit, cpu, pid, tid, value
         FROM counter JOIN other_track t ON t.id = track_id
         LEFT JOIN process USING (upid) LEFT JOIN thread ON thread.utid = t.utid ORDER BY 1, 2, 4, 5, 7"
}

@test "states keep their times, processors, reasons and wakers" {
    tracepipe --strict system.pftrace -o again.pftrace
    tracepipe --strict again.pftrace -o out.db
    assert_equal "$(sql "SELECT ts, dur, thread.name, state, cpu, io_wait, blocked_function, waker.name
                         FROM thread_state JOIN thread USING (utid)
                         LEFT JOIN thread waker ON waker.utid = waker_utid ORDER BY 3, 1")" \
        "100|100|ui|Running|0|||
200|300|ui|D||1|read_page|
500|100|ui|R||||worker
600|300|ui|Running|0|||
900|-1|ui|S||||
200|400|worker|Running|0|||
600|-1|worker|S||||"
}

@test "counters keep their values, units and owners" {
    tracepipe --strict system.pftrace -o again.pftrace
    assert_equal "$(counters again.pftrace)" "$(counters system.pftrace)"
    assert_equal "$(sql 'SELECT count(*) FROM counter')" 5
}

@test "a window cuts waits at both its edges" {
    tracepipe --strict system.pftrace --time 200ns..450ns -o again.pftrace
    assert_equal "$(totals again.pftrace)" $'10|D|200\n10|R|50\n11|Running|250'
}

@test "two inputs that ran at one time do not share a processor" {
    tracepipe system.pftrace system.pftrace -o again.pftrace
    tracepipe again.pftrace -o out.db
    assert_equal "$(sql 'SELECT cpu, sum(dur) FROM sched GROUP BY cpu')" $'0|800\n512|800'
}

@test "random states read back with the same totals" {
    for seed in 1 2 3 4 5; do
        python "$BATS_TEST_DIRNAME/random_states.py" $seed | record-load -o random.tps
        perfetto-export --strict random.tps -o again.pftrace
        assert_equal "$(totals again.pftrace)" "$(totals random.tps)"
        assert_equal "$(sql 'SELECT count(*) FROM thread_state')" 1000
    done
}

@test "a real trace reads back with the same states and counters" {
    need_corpus
    tracepipe -q "$CORPUS/timelines/api32_startup_warm.perfetto-trace.zst" -o real.tps -o again.pftrace
    assert_equal "$(totals again.pftrace)" "$(totals real.tps)"
    assert_equal "$(counters again.pftrace)" "$(counters real.tps)"
    assert_equal "$(sql 'SELECT count(*) > 1000 FROM counter')" 1
}
