#!/usr/bin/env bats
# Queries in Perfetto's own words, on the trace that tests/support/system_trace.py describes.

load ../../support/common
load ../../support/exports

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    python -m support.system_trace
    tracepipe --strict system.pftrace -o out.db -o system.tps
}

@test "thread_state has each state, its reason and its waker" {
    assert_sound_database
    assert_equal "$(sql "SELECT s.ts, s.dur, s.state, s.cpu, s.io_wait, s.blocked_function,
                                waker.name, woke.ts
                         FROM thread_state s JOIN thread USING (utid)
                         LEFT JOIN thread waker ON waker.utid = s.waker_utid
                         LEFT JOIN thread_state woke ON woke.id = s.waker_id
                         WHERE thread.name = 'ui' ORDER BY s.ts")" \
        "100|100|Running|0||||
200|300|D||1|read_page||
500|100|R||||worker|200
600|300|Running|0||||
900|-1|S|||||"
    assert_equal "$(documented 'What the main thread was doing during a slice')" \
        $'D|read_page|300\nRunning||150\nR||100'
}

@test "sched has each stay on a processor" {
    assert_equal "$(sql 'SELECT ts, dur, ts_end, cpu, name, end_state, priority
                         FROM sched JOIN thread USING (utid) WHERE NOT is_idle ORDER BY ts')" \
        $'100|100|200|0|ui|D|120\n200|400|600|0|worker|S|120\n600|300|900|0|ui|S|120'
    assert_equal "$(sql 'SELECT cpu, sum(dur) FROM sched_slice JOIN cpu USING (cpu);
                         SELECT end_ts FROM trace_bounds')" $'0|800\n1000'
}

@test "counters are on the tracks of their processor, process or thread" {
    assert_equal "$(sql "SELECT ts, cpu, value, type FROM counter c
                         JOIN cpu_counter_track t ON c.track_id = t.id WHERE name = 'cpufreq'")" \
        $'150|1|1800000.0|cpu_frequency\n1000|1|300000.0|cpu_frequency'
    assert_equal "$(sql "SELECT t.name, value = 0.1, unit, thread.name FROM counter c
                         JOIN thread_counter_track t ON c.track_id = t.id JOIN thread USING (utid)")" \
        "load|1|%|worker"
    assert_equal "$(documented "Each process's largest resident memory")" "shop|2048.0"
    assert_equal "$(sql "SELECT ts, value FROM counters WHERE name = 'queue'")" "800|3.0"
    assert_equal "$(sql 'SELECT count(*) FROM counter JOIN track ON track.id = track_id;
                         SELECT count(*) FROM counter JOIN counter_track t ON t.id = track_id')" $'5\n5'
}

@test "the frame timeline has its two tables" {
    assert_equal "$(sql "SELECT a.name, a.ts, a.dur - e.dur, jank_type, present_type, a.layer_name,
                                process.name, t.name
                         FROM actual_frame_timeline_slice a
                         JOIN expected_frame_timeline_slice e USING (upid, surface_frame_token)
                         JOIN process USING (upid) JOIN process_track t ON t.id = a.track_id")" \
        "7|610|140|App Deadline Missed|Late Present|main|shop|Actual Timeline"
}

@test "slices, tracks and metadata have Perfetto's other columns" {
    assert_equal "$(sql "SELECT s.name, slice_id = s.id, cat, track_name, track.type, owner.name
                         FROM thread_slice s JOIN track ON track.id = track_id
                         LEFT JOIN thread owner ON owner.utid = track.parent_id ORDER BY ts")" \
        $'bindApplication|1|||thread_execution|\nfetch|1|net|jobs|thread_track_event|worker'
    printf '{"kind":"fact","key":"%s","value":"%s"}\n' cpus 8 hash 0123 os 6.1 | record-load |
        sqlite-export -o out.db
    assert_equal "$(sql 'SELECT name, str_value, int_value FROM metadata')" \
        $'cpus|8|8\nhash|0123|\nos|6.1|'
}

@test "several inputs keep their tracks apart, and a failed one leaves no rows" {
    without_end system.tps >cut.tps
    run sqlite-export --keep-going system.tps cut.tps system.tps -o out.db
    assert_sound_database
    assert_equal "$(sql 'SELECT count(*) - count(DISTINCT id) FROM track')" 0
    assert_equal "$(sql 'SELECT sum(size) FROM heap_profile_allocation GROUP BY upid;
                         SELECT count(*) FROM process_counter_track GROUP BY upid;
                         SELECT sum(dur) FROM sched')" $'3072\n3072\n2\n2\n1600'
}

@test "summed states have a table of their own" {
    perfetto-tokenize system.pftrace | frame-intern --totals | sqlite-export -o out.db
    assert_equal "$(sql 'SELECT state, sum(dur) FROM state_total GROUP BY state')" \
        $'runnable|100\nrunning|800\nuninterruptible|300'
}

@test "a real trace's thread states have the totals of a separate reader" {
    local name=api32_startup_warm.perfetto-trace.zst
    need_corpus
    tracepipe -q "$CORPUS/timelines/$name" -o out.db
    jq -r ".[\"$name\"].thread_states.top_threads[] |
        \"\\(.tid) \\(.running_ns)|\\(.runnable_ns)|\\(.sleeping_ns)\"" \
        "$CORPUS/timelines/EXPECTED.json" >expected
    [[ -s expected ]]
    while read -r tid times; do
        assert_equal "$(sql "SELECT sum(dur * (state = 'Running')), sum(dur * (state GLOB 'R*' AND
                                    state != 'Running')), sum(dur * (state = 'S'))
                             FROM thread_state JOIN thread USING (utid)
                             WHERE tid = $tid AND dur > 0")" "$times"
    done <expected
}
