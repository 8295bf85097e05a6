#!/usr/bin/env bats
# Slices of a system trace that never end, and what "the main thread" means there.

load ../../support/common
load perfetto

# Prints the name, start and duration of each unfinished slice.
unfinished() {
    resolved | rows slice 'select(.unfinished) | "\(.name) \(.ts)+\(.dur)"' | sort
}

@test "an open slice lasts until the recording ends, unless its track is some other async one" {
    construct <<'END'
t.markers([(100, 10, "B|10|hang"), (150, 10, "B|10|wait"), (200, 11, "S|10|fetch|7")])
t.thread(1, 10, 12, "worker")
t.begin(300, 1, "task")
t.packet('track_descriptor { uuid: 2 name: "frames" }')
t.begin(400, 2, "frame")
t.markers([], "cpu: 1 compact_sched { switch_timestamp: [4000, 1000] switch_next_pid: [7, 8] }")
END
    assert_equal "$(unfinished)" "fetch 200+4800
frame 400+0
hang 100+4900
task 300+4700
wait 150+4850"
    assert_equal "$(losses)" ""
    assert_equal "$(perfetto-tokenize --quiet t.pftrace | rows span .end)" 5000
}

@test "an open slice ends with its thread, and an async one with its process" {
    construct <<'END'
t.markers([(100, tid, f"B|10|on {tid}") for tid in range(10, 16)] + [(100, 11, "S|10|fetch|7")], """
    event { timestamp: 200 pid: 11 sched_process_exit { pid: 11 } }
    event { timestamp: 300 sched_process_free { pid: 12 } }
    event { timestamp: 400 sched_switch { prev_pid: 13 prev_state: 16 } }
    event { timestamp: 450 sched_switch { prev_pid: 15 prev_state: 2 } }
    event { timestamp: 700 sched_process_free { pid: 10 } }""")
t.markers([], """cpu: 1 compact_sched { switch_timestamp: [150, 350, 500]
    switch_prev_state: [1, 32, 0] switch_next_pid: [14, 0, 9] }""")
END
    assert_equal "$(unfinished)" "fetch 100+600
on 10 100+600
on 11 100+100
on 12 100+200
on 13 100+300
on 14 100+400
on 15 100+900"
}

@test "lost ftrace events cut off a slice that never ends, and spare one that does" {
    construct <<'END'
t.markers([(100, 10, "B|10|end lost"), (100, 11, "B|10|whole"), (100, 11, "S|10|async|1"),
           (300, 12, "C|10|count|1")])
t.markers([(600, 10, "B|10|later"), (700, 10, "E|10"), (800, 11, "E|10"), (850, 11, "B|10|hang"),
           (1000, 12, "C|10|count|2")], "lost_events: true")
END
    assert_equal "$(unfinished)" $'async 100+200\nend lost 100+200\nhang 850+150'
    assert_equal "$(slices | grep -E 'whole|later')" $'11 0 whole 100+700\n10 0 later 600+100'
}

@test "lost packets cut off the open slices of their own sequence" {
    construct <<'END'
t.thread(1, 10, 11, "loses")
t.begin(100, 1, "end lost")
t.packet('track_event { type: 3 track_uuid: 1 name: "tick" }', 300)
t.packet("previous_packet_dropped: 1", 600)
t.sequence = 2
t.thread(2, 10, 12, "keeps")
t.begin(100, 2, "hang")
t.packet("track_event { type: 4 track_uuid: 9 counter_value: 1 }", 1000)
END
    assert_equal "$(unfinished)" $'end lost 100+200\nhang 100+900'
}

two_processes() {
    construct <<'END'
t.packet('process_tree { processes { pid: 10 cmdline: "shop" } processes { pid: 20 cmdline: "system" } }')
t.markers([(0, 20, "B|20|launch"), (2, 20, "E|20"), (5, 10, "B|10|bind"), (10, 20, "B|20|doFrame"),
           (11, 20, "E|20"), (20, 11, "B|10|decode"), (30, 11, "E|10"), (125, 10, "E|10"),
           (130, 10, "B|10|doFrame"), (140, 10, "E|10")])
END
}

@test "--from and --until look in the chosen process first, and then in the others" {
    two_processes
    local start=$'11;decode 10\nshop;bind 120'
    assert_equal "$(tracepipe t.pftrace --strict --format folded --process shop --from bind --until doFrame)" "$start"
    assert_equal "$(tracepipe t.pftrace --strict --format folded --process shop --from launch --until doFrame)" "$start"
    assert_equal "$(tracepipe t.pftrace --format folded --from bind --until doFrame)" "shop;bind 5"
}

@test "a process's main thread answers to main, and the report never adds two of them" {
    two_processes
    assert_equal "$(tracepipe t.pftrace --strict --format folded --process shop --thread '^main$')" \
        $'shop;bind 120\nshop;doFrame 10'
    assert_equal "$(tracepipe t.pftrace | grep -c 'main thread')" 0
    assert_equal "$(tracepipe t.pftrace --process shop | grep -c 'of the main thread by')" 1
}

@test "packets of another machine are left out with a warning" {
    construct <<'END'
t.markers([(100, 10, "B|10|host"), (200, 10, "E|10")])
t.packet('machine_id: 5 ftrace_events { event { timestamp: 150 pid: 10 print { buf: "E|10" } } }')
END
    assert_equal "$(slices)" "10 0 host 100+100"
    assert_equal "$(losses)" "perfetto_other_machine 1"
}
