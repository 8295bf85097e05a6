#!/usr/bin/env bats
# What a system trace holds besides slices: scheduler events, counters and the frame timeline.

load ../../support/common
load perfetto

# Prints each finished state of a thread, by tid.
states() {
    resolved | rows thread_state "select(.tid == $1 and (.unfinished | not)) |
        \"\(.state) \(.ts)+\(.dur)\"" | paste -sd,
}

# Prints each counter's scope, owner, name and value, in time order.
counters() {
    perfetto-tokenize --quiet t.pftrace | record-dump | jq -rs '
        def by_id(kind): map(select(.kind == kind) | {key: "\(.id)", value: .}) | from_entries;
        by_id("counter_track") as $tracks | by_id("thread") as $threads |
        .[] | select(.kind == "counter") | $tracks["\(.track)"] as $track |
        "\($track.scope) \($threads["\($track.thread_id)"].tid // $track.cpu) \($track.name) " +
        if .real == "" then "\(.value)" else .real end'
}

notes() {
    perfetto-tokenize t.pftrace | record-dump | jq -r "select(.kind == \"end\") | .losses[] |
        select(.name == \"$1\") | \"\(.count): \(.detail)\""
}

@test "plain and compact events of several processors give the same states" {
    local expected="running 100+100,uninterruptible 200+100,runnable 300+50,running 350+50"
    construct <<'END'
t.markers([], """cpu: 1
    event { timestamp: 50 sched_switch { next_pid: 20 next_comm: "disk" } }
    event { timestamp: 300 pid: 20 sched_waking { pid: 10 } }
    event { timestamp: 320 pid: 20 sched_wakeup { pid: 10 } }""")
t.markers([], """
    event { timestamp: 100 sched_switch { next_pid: 10 } }
    event { timestamp: 200 sched_switch { prev_pid: 10 prev_state: 2 } }
    event { timestamp: 350 sched_switch { next_pid: 10 } }
    event { timestamp: 400 sched_switch { prev_pid: 10 prev_state: 1 } }""")
END
    assert_equal "$(states 10)" "$expected"
    construct <<'END'
symbol = t.intern("kernel_symbols", 'str: "folio_wait"')
t.markers([], """cpu: 1 event { timestamp: 301 sched_blocked_reason { pid: 10 io_wait: 1 caller: %d } }
    compact_sched { intern_table: "disk" switch_timestamp: 50 switch_prev_state: 0
        switch_next_pid: 20 switch_next_comm_index: 0 waking_timestamp: 300 waking_pid: 10 }""" % symbol)
t.markers([], """compact_sched { switch_timestamp: [10, 90, 100, 150, 50]
    switch_prev_state: [0, 0, 2, 0, 1] switch_next_pid: [0, 10, 0, 10, 0] }""")
END
    assert_equal "$(states 10)" "$expected"
    assert_equal "$(query "SELECT io_wait, blocked_function FROM thread_state WHERE state = 'D'")" \
        "1|folio_wait"
    assert_equal "$(query "SELECT name FROM thread_state JOIN thread ON thread.utid = waker_utid
        WHERE state = 'R'")" disk
}

@test "wakeups count where there are no wakings" {
    construct <<'END'
t.markers([], """
    event { timestamp: 200 sched_switch { prev_pid: 10 prev_state: 1 } }
    event { timestamp: 320 sched_wakeup { pid: 10 } }
    event { timestamp: 350 sched_switch { next_pid: 10 } }""")
END
    assert_equal "$(states 10)" "sleeping 200+120,runnable 320+30"
}

@test "state bits are read by the kernel's version, wherever the trace gives it" {
    local release expected
    while read -r release expected; do
        RELEASE=$release construct <<'END'
import os
for bits in (0x80, 0x82, 0x100, 0x402, 0x800):
    t.markers([], f"event {{ timestamp: {bits} sched_switch {{ prev_pid: 10 prev_state: {bits} }} }}")
t.packet('system_info { utsname { sysname: "Linux" release: "%s" } }' % os.environ["RELEASE"])
END
        assert_equal "$(perfetto-tokenize t.pftrace |
            rows sched_event 'select(.action == "switch_out").kernel_state' | paste -sd,)" "$expected"
    done <<'END'
4.4.177-g0a K,DK,W,I,R+
4.9.1 K,DK,W,I,
5.10.43-android12 I,DK,R+,I,R+
END
}

@test "no state is bridged over lost events, or starts before all processors are recorded" {
    construct <<'END'
def switch(ts, prev, next):
    return f" event {{ timestamp: {ts} sched_switch {{ prev_pid: {prev} prev_state: 1 next_pid: {next} }} }}"

t.packet("service_event { tracing_started: true }", 20)
t.markers([], switch(10, 0, 10) + switch(30, 10, 0) + switch(100, 0, 10) + switch(200, 10, 0) + switch(250, 0, 11))
t.markers([], "cpu: 1 previous_bundle_end_timestamp: 50" + switch(60, 0, 12))
t.markers([], "lost_events: true" + switch(900, 0, 10) + switch(950, 10, 0))
END
    assert_equal "$(resolved | rows thread_state 'select(.tid == 10 and .ts < 950) | "\(.ts)+\(.dur)"' |
        paste -sd,)" "100+100,200+50,900+50"
    assert_equal "$(perfetto-tokenize --quiet t.pftrace | rows span .start)" 30
}

@test "a new task joins or starts a process, takes its last name, and may reuse a tid" {
    construct <<'END'
def run(ts, tid, comm):
    return f"""event {{ timestamp: {ts} sched_switch {{ next_pid: {tid} next_comm: "{comm}" }} }}
        event {{ timestamp: {ts + 5} sched_switch {{ prev_pid: {tid} prev_state: 1 }} }}"""

t.packet('process_tree { processes { pid: 10 cmdline: "zygote" } }')
t.markers([], 'cpu: 1 event { timestamp: 150 pid: 30 task_rename { pid: 30 newcomm: "shop" } }')
t.markers([], """
    event { timestamp: 100 pid: 10 task_newtask { pid: 20 comm: "zygote" clone_flags: 65536 } }
    event { timestamp: 110 pid: 10 task_newtask { pid: 30 comm: "zygote" } }"""
    + run(120, 20, "first") + run(130, 30, "zygote") + """
    event { timestamp: 200 sched_process_free { pid: 20 } }
    event { timestamp: 300 pid: 30 task_newtask { pid: 20 comm: "shop" clone_flags: 65536 } }"""
    + run(320, 20, "second"))
END
    assert_equal "$(query "SELECT ts, tid, thread.name, pid, process.name FROM sched JOIN thread USING (utid)
        JOIN process USING (upid) WHERE tid > 0 ORDER BY ts")" "120|20|first|10|zygote
130|30|shop|30|shop
320|20|second|30|shop"
}

@test "counters of ftrace, atrace and /proc get their owners" {
    construct <<'END'
t.packet("process_tree { threads { tid: 11 tgid: 10 } threads { tid: 12 tgid: 10 } }")
t.markers([], """cpu: 1 event { timestamp: 6 pid: 99 rss_stat_throttled { member: 1 size: 4096 mm_id: 7 } }
    event { timestamp: 7 pid: 99 rss_stat { member: 1 size: 1 curr: 0 mm_id: 8 } }""")
t.markers([(1, 99, "C|10|queue|a|-3"), (2, 99, "C|10|load|0.25|cat"), (2, 99, "C|10|none")], """
    event { timestamp: 3 cpu_frequency { state: 300000 cpu_id: 2 } }
    event { timestamp: 4 cpu_idle { state: 4294967295 cpu_id: 3 } }
    event { timestamp: 5 pid: 11 rss_stat { member: 1 size: 8192 curr: 1 mm_id: 7 } }""")
t.packet("process_stats { processes { pid: 10 rss_anon_kb: 2 oom_score_adj: -900 } }", 8)
t.packet("sys_stats { meminfo { key: 3 value: 5 } vmstat { key: 50 value: 9 } }", 9)
END
    assert_equal "$(counters)" "process 10 queue|a -3
process 10 load 0.25
cpu 2 cpufreq 300000
cpu 3 cpuidle 4294967295
process 10 mem.rss.anon 8192
process 10 mem.rss.anon 4096
process 10 mem.rss.anon 2048
process 10 oom_score_adj -900
global -1 MemAvailable 5120
global -1 pgmajfault 9"
    assert_equal "$(perfetto-tokenize -q t.pftrace | rows counter_track .name | grep -c anon)" 1
    assert_equal "$(losses)" "systrace_parse_failure 1"
    assert_equal "$(counter rss_stat_unknown_thread_for_mm_id)" 1
}

@test "counter tracks are scaled and added up, and thread time is not one of them" {
    construct <<'END'
t.thread(1, 10, 11, "worker")
t.packet('track_descriptor { uuid: 2 parent_uuid: 1 name: "read" counter { unit_multiplier: 10 is_incremental: true } }')
t.packet('track_descriptor { uuid: 3 name: "ratio" counter {} }')
t.packet('track_descriptor { uuid: 4 parent_uuid: 1 counter { type: 1 } }')
t.packet("track_event { type: 4 track_uuid: 2 counter_value: 3 }", 100)
t.packet("track_event { type: 4 track_uuid: 3 double_counter_value: 0.1 }", 200)
t.packet("""track_event { type: 3 track_uuid: 1 extra_counter_track_uuids: [4, 2] extra_counter_values: [7, 4]
    extra_double_counter_track_uuids: 3 extra_double_counter_values: 2 }""", 300)
END
    assert_equal "$(counters)" "thread 11 read 30
global -1 ratio 0.1
thread 11 read 70
global -1 ratio 2"
}

@test "frames pair by cookie, and say how they turned out" {
    construct <<'END'
def frame(kind, cookie, start, end, fields):
    t.packet(f"frame_timeline_event {{ {kind}_frame_start {{ cookie: {cookie} {fields} }} }}", start)
    if end:
        t.packet(f"frame_timeline_event {{ frame_end {{ cookie: {cookie} }} }}", end)

app = "pid: 10 token: 5 display_frame_token: 6"
frame("expected_surface", 1, 100, 116, app + ' layer_name: "a"')
frame("expected_surface", 2, 100, 116, app + ' layer_name: "b"')
frame("actual_surface", 3, 101, 140, app + " jank_type: 192 present_type: 2")
frame("actual_surface", 4, 102, 110, app + " jank_type: 8 present_type: 2")
frame("actual_display", 5, 120, 150, "pid: 7 token: 6 jank_type: 8 present_type: 2")
frame("actual_display", 6, 160, 2**63 - 5, "pid: 7 token: 7 jank_type: 1 present_type: 1")
END
    assert_equal "$(resolved | rows timeline_frame '[.pid, .ts, .dur, .unfinished, .present_type,
        .jank_type, .jank_tag] | join("|")')" "10|100|16|false|||
10|101|39|false|Late Present|App Deadline Missed, Buffer Stuffing|Self Jank
10|102|8|false|Late Present|Display HAL|Other Jank
7|120|30|false|Late Present|Display HAL|Self Jank
7|160|0|true|On-time Present|None|No Jank"

    # Old frames do not move the start from which --time counts.
    mv t.pftrace frames
    construct <<<'t.markers([(500, 10, "I|10|tick")])'
    cat frames >>t.pftrace
    assert_equal "$(perfetto-tokenize --quiet t.pftrace | rows span .start)" 500
}

@test "ftrace events and packets that are not read are listed once, with their counts" {
    construct <<'END'
t.markers([(1, 10, "I|10|tick"), (2, 10, "free text")])
events = [field(50, b"")] * 3 + [field(327, field(1, b"my_probe"))] * 2 + [field(999, b"")]
bundle = field(1, b"".join(field(2, b"\x08\x05" + event) for event in events))
data = t.encoded() + field(1, bundle) + field(1, field(200, b"")) * 2 + field(1, field(201, b""))
END
    assert_equal "$(notes perfetto_unread_ftrace_event)" \
        "7: 3 binder_transaction, 2 my_probe, 1 print, 1 of field 999"
    assert_equal "$(notes perfetto_unread_other)" "3: 2 of field 200, 1 of field 201"
}

# The reference reads no sched_wakeup, so for a trace that has only those it differs in its waits.
@test "real traces have the thread totals that a separate reader found" {
    local expected file
    need_corpus
    expected=$CORPUS/timelines/EXPECTED.json
    for file in api32_startup_warm.perfetto-trace.zst ../perfetto/real/android-{traced-perf,ftrace-one-event}.pftrace; do
        perfetto-tokenize "${expected%/*}/$file" | frame-intern |
            record-dump --kind thread_state >states.jsonl
        python - "$expected" "$file" <<'END'
import collections, json, sys

expected = json.load(open(sys.argv[1]))[sys.argv[2]]
sums = collections.Counter()
for row in map(json.loads, open("states.jsonl")):
    if row["kind"] == "thread_state" and not row["unfinished"]:
        for key in row["state"], (row["tid"], row["state"]):
            sums[key] += row["dur"]
assert sums["running"] == expected["thread_states"]["running_ns"]
for thread in expected["thread_states"]["top_threads"]:
    assert sums[thread["tid"], "running"] == thread["running_ns"], thread
    if "_note" in expected:
        assert round(sums[547, "runnable"] / 1e6, 1) == 68.3
        continue
    for state in "runnable", "sleeping", "uninterruptible", "other":
        assert sums[thread["tid"], state] == thread[state.replace("uninterruptible", "d") + "_ns"], thread
END
    done
}
