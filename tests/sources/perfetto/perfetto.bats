#!/usr/bin/env bats
# perfetto-tokenize on constructed traces: slices, samples, clocks and damage.
# shellcheck disable=SC2154 # run sets stderr

load ../../support/common
load perfetto

@test "slices nest by time, whatever the order of their packets" {
    construct <<'END'
t.end(900, 1)
t.begin(200, 1, "inner")
t.end(500, 1)
t.begin(500, 1, "sibling")
t.end(600, 1)
t.begin(100, 1, "outer")
t.end(950, 1)
t.thread(1, 10, 11, "named late")
END
    assert_equal "$(slices)" "named late 0 outer 100+800
named late 1 inner 200+300
named late 1 sibling 500+100"
    assert_equal "$(counter misplaced_end_event)" 1
}

@test "complete events nest, and one that is over goes before its sibling begins" {
    construct <<'END'
t.thread(1, 10, 11, "main")
t.legacy(3000, "X", "second", "duration_us: 1")
t.legacy(1000, "X", "first", "duration_us: 2")
t.legacy(1000, "X", "child", "duration_us: 1")
t.legacy(5000, "B", "short parent")
t.legacy(5000, "X", "cut", "duration_us: 9")
t.legacy(6000, "E", "")
END
    assert_equal "$(slices)" "main 0 first 1000+2000
main 1 child 1000+1000
main 0 second 3000+1000
main 0 short parent 5000+1000
main 1 cut 5000+1000"
    assert_equal "$(counter perfetto_overlapping_slice)" 1
}

@test "overlapping asynchronous slices get a track each, and idle tracks are used again" {
    construct <<'END'
t.thread(1, 10, 11, "main")
t.legacy(100, "b", "load", "unscoped_id: 1")
t.legacy(200, "b", "load", "unscoped_id: 2")
t.legacy(210, "b", "parse", "unscoped_id: 2")
t.legacy(220, "e", "parse", "unscoped_id: 2")
t.legacy(300, "e", "load", "unscoped_id: 1")
t.legacy(700, "e", "load", "unscoped_id: 2")
for id in range(3, 50):
    t.legacy(id * 1000, "S", "load", f"unscoped_id: {id}")
    t.legacy(id * 1000 + 1, "F", "load", f"unscoped_id: {id}")
END
    assert_equal "$(slices | sed -n 1,4p)" "load 0 load 100+200
load 0 load 200+500
load 1 parse 210+10
load 0 load 3000+1"
    assert_equal "$(resolved | rows thread '"\(.pid) \(.labels[])"')" "10 track=async
10 track=async"
}

@test "a slice that begins with no CPU time is not charged with the thread's past" {
    construct <<'END'
t.thread(1, 10, 11, "timed")
t.thread(2, 10, 12, "untimed")
t.begin(1000, 1, "outer")
t.packet('track_event { type: 1 track_uuid: 1 name: "inner" thread_time_absolute_us: 700 }', 2000)
t.packet("track_event { type: 2 track_uuid: 1 thread_time_absolute_us: 703 }", 8000)
t.end(9000, 1)
t.begin(1000, 2, "wait")
t.end(9000, 2)
END
    assert_equal "$(resolved | stack-fold --weight cpu)" "timed;outer;inner 3000"
    assert_equal "$(resolved | stack-fold --weight wall | total_weight)" 16000
}

@test "atrace markers pair across CPUs, and the scheduler names their threads" {
    construct <<'END'
t.markers([(300, 11, "E|10"), (400, 11, "E"), (500, 12, "F|10|fetch|7"), (600, 12, "H|10|Net|3")])
t.markers([(100, 11, "B|10|draw a|b"), (200, 11, "B|10|measure"), (250, 11, "I|10|tick"),
           (260, 11, "S|10|fetch|7"), (270, 11, "G|10|Net|get|3"), (280, 11, "N|10|Log|hello"),
           (290, 11, "C|10|frames|3"), (291, 11, "free text"), (292, 11, "B|ten|x")],
          'compact_sched { intern_table: "Render" switch_timestamp: 90 '
          "switch_next_pid: 11 switch_next_comm_index: 0 }")
t.markers([(5, 13, "B|10|shifted"), (6, 13, "E|10")],
          'event { sched_switch { next_pid: 13 next_comm: "Worker" } }'
          "ftrace_clock: 2 ftrace_timestamp: 10 boot_timestamp: 1010")
END
    assert_equal "$(slices)" "Render 0 draw a|b 100+300
Render 1 measure 200+100
Render 2 tick 250+0
fetch 0 fetch 260+240
Net 0 get 270+330
Log 0 hello 280+0
Worker 0 shifted 1005+1"
    assert_equal "$(losses)" "systrace_parse_failure 1"
}

@test "times follow incremental, scaled and chained clocks, and snapshots that come late" {
    construct <<'END'
def snapshot(*clocks):
    t.packet("clock_snapshot {" + "".join(f"clocks {{ {c} }}" for c in clocks) + "}")

t.thread(1, 10, 11, "main")
snapshot("clock_id: 3 timestamp: 5000",
         "clock_id: 64 timestamp: 5 unit_multiplier_ns: 1000 is_incremental: true")
t.begin(1, 1, "a", "timestamp_clock_id: 64")
t.packet("timestamp_clock_id: 64", 10)
t.end(2, 1, "timestamp_clock_id: 64")
t.begin(50_000, 1, "after suspend", "timestamp_clock_id: 3")
t.end(50_007, 1, "timestamp_clock_id: 3")
snapshot("clock_id: 3 timestamp: 40000", "clock_id: 6 timestamp: 940000")
snapshot("clock_id: 3 timestamp: 10000", "clock_id: 6 timestamp: 110000")
END
    assert_equal "$(slices)" "main 0 a 106000+12000
main 0 after suspend 950000+7"
}

@test "Chrome's streaming samples share their thread's running time" {
    construct <<'END'
t.thread(1, 10, 11, "main", "reference_timestamp_us: 100")
a, b = (t.callstack(t.frame("main"), t.frame(name)) for name in "ab")
t.packet(f"streaming_profile_packet {{ callstack_iid: {[a, b]} timestamp_delta_us: [1, 2] }}")
t.packet(f"streaming_profile_packet {{ callstack_iid: {a} timestamp_delta_us: 10 }}")
END
    assert_equal "$(resolved | rows sample '"\(.ts) \(.thread) \(.stack | join(";"))"')" \
        "101000 main main;a
103000 main main;b
113000 main main;a"
}

@test "a sample weighs its counter's gain on its CPU, but not the gaps before it" {
    construct <<'END'
t.packet("trace_packet_defaults { perf_sample_defaults {"
         "timebase { counter: 1 frequency: 1000000 } followers { counter: 11 } } }")
stack = t.callstack(t.frame("f"))
for ts, cpu, count in [(3, 0, 2010), (1, 0, 1001), (2, 1, 990), (4, 0, 90000)]:
    t.sample(ts, stack, more=f"cpu: {cpu} timebase_count: {count} follower_counts: {ts * 5}")
END
    assert_equal "$(resolved | rows sample '"\(.event) \(.weight)"' | xargs)" \
        "cpu-clock 1001 cpu-clock 990 cpu-clock 1009 cpu-clock 1000"
    # The followers gain 5, 10, 10 and 5, and nearly all of the last belongs to the gap.
    assert_equal "$(resolved --followers t.pftrace | stack-fold --event instructions)" "10;f 25"
}

# sample_cycles [FIELDS]: a CPU runs 2,000 cycles and 6,000 instructions in each microsecond, and is
# sampled once in each. Process 10 runs in six of them. With FIELDS, the rest are recorded too.
sample_cycles() {
    construct <<END
t.packet("trace_packet_defaults { perf_sample_defaults {"
         "timebase { counter: 10 frequency: 1000000 } followers { counter: 11 } } }")
ours, other = t.callstack(t.frame("f")), "${1-}"
for tick in range(1, 901):
    counts = f"cpu: 0 timebase_count: {tick * 2000} follower_counts: {tick * 6000} "
    if tick in (50, 51, 52, 400, 402, 900):
        t.sample(tick * 1000, ours, more=counts)
    elif other:
        t.sample(tick * 1000, 0, pid=20, more=counts + other)
END
}

@test "cycles sampled by frequency do not inherit the cycles of unrecorded processes" {
    sample_cycles
    assert_equal "$(resolved | rows sample .weight | xargs)" "2000 2000 2000 2000 2000 2000"
    assert_equal "$(resolved --followers t.pftrace | stack-fold --event instructions)" "10;f 36000"
    assert_equal "$(counter perfetto_sample_gap)" 4

    # A recorder that leaves nothing out gives the same answer.
    sample_cycles "sample_skipped_reason: 4"
    assert_equal "$(resolved | stack-fold | grep ';f ')" "10;f 12000"
}

@test "a late sample keeps its gain if its CPU was idle, or if no sample was left out" {
    for last in "timebase_count: 6500" "timebase_count: 9000 sample_skipped_reason: 4"; do
        construct <<END
t.packet("trace_packet_defaults { perf_sample_defaults {"
         "timebase { counter: 10 frequency: 1000000 } } }")
stack = t.callstack(t.frame("f"))
for ts, count in [(1000, "timebase_count: 2000"), (2000, "timebase_count: 4000"), (90000, "$last")]:
    t.sample(ts, stack, more="cpu: 0 " + count)
END
        resolved | rows sample .weight >>weights
    done
    assert_equal "$(xargs <weights)" "2000 2000 2500 2000 2000 5000"
}

@test "late symbols apply by path, build id and address, with their inlined functions" {
    construct <<'END'
ours, other = (t.mapping("/lib/a.so", id, "start: 0x7000 end: 0x9000 exact_offset: 0x1000")
               for id in (b"\0\1", b"\0\2"))
t.sample(1, t.callstack(t.frame("", ours, 0x1010), t.frame("", ours, 0x1020)))
t.sample(2, t.callstack(t.frame("", other, 0x1010)))
t.packet(r'''module_symbols { path: "/lib/a.so" build_id: "\0\1" address_symbols { address: 0x1010
    lines { function_name: "inner" source_file_name: "a.h" line_number: 3 }
    lines { function_name: "outer" source_file_name: "a.c" line_number: 9 } } }''')
END
    assert_equal "$(stacks)" "outer;inner;a.so+0x1020
a.so+0x1010"
    assert_equal "$(perfetto-tokenize t.pftrace | rows raw_sample '.pcs | join(" ")')" \
        "0x7020 0x7010
0x7010"
}

@test "a mapping's name is a path, split or whole, or a name in brackets" {
    construct <<'END'
whole = t.intern("mappings", "path_string_ids: %d" % t.intern("mapping_paths", 'str: "/lib/b.so"'))
mappings = [t.mapping("/[vdso]"), whole, t.mapping("/lib/a.so")]
t.sample(1, t.callstack(*(t.frame("", mapping) for mapping in mappings)))
t.packet('module_symbols { path: "/[vdso]" address_symbols { lines { function_name: "time" } } }')
END
    assert_equal "$(resolved | rows mapping .name | xargs)" "/lib/a.so /lib/b.so [vdso]"
    assert_equal "$(stacks)" "time;b.so+0x0;a.so+0x0"
}

@test "a deobfuscation map applies to its own package, and lists what a line cannot decide" {
    construct <<'END'
ours = t.mapping("/data/app/~~x/com.ours-y/base.apk")
theirs = t.mapping("/data/app/com.theirs-y/base.apk")
jitted = t.mapping("/memfd:jit-cache (deleted)")
for ts, (mapping, line) in enumerate([(ours, 6), (ours, 0), (theirs, 6), (jitted, 1)]):
    t.sample(ts, t.callstack(t.frame("a.b", mapping, ts, line)))
t.packet('''deobfuscation_mapping { package_name: "com.ours" obfuscated_classes {
    obfuscated_name: "a" deobfuscated_name: "Main"
    obfuscated_methods { obfuscated_name: "b" deobfuscated_name: "stop"
        obfuscated_line_start: 1 obfuscated_line_end: 4 }
    obfuscated_methods { obfuscated_name: "b" deobfuscated_name: "Other.go"
        obfuscated_line_start: 5 obfuscated_line_end: 7 source_line_start: 20 source_line_end: 22 }
} }''')
END
    assert_equal "$(resolved | rows frame '"\(.name):\(.line)"')" "Other.go:21
Main.stop | Other.go:0
a.b:6
Main.stop:1"
}

@test "interned ids belong to one sequence, until it is cleared" {
    construct <<'END'
for ts, (sequence, name) in enumerate([(1, "first"), (2, "other"), (1, "again")]):
    t.sequence, t.last_iid = sequence, 0
    t.packet("sequence_flags: 1")
    t.sample(ts, t.callstack(t.frame(name)))
t.sequence = 2
t.sample(3, 3)
END
    assert_equal "$(stacks | xargs)" "first other again other"
}

@test "a dangling id loses only its sample's stack" {
    construct <<'END'
good = t.frame("good")
nameless = t.intern("frames", "function_name_id: 7")
stacks = [7, t.callstack(good, 7), t.callstack(t.frame("x", 7)), t.callstack(nameless)]
for ts, stack in enumerate(stacks + [t.callstack(good)]):
    t.sample(ts, stack)
END
    assert_equal "$(resolved | stack-fold)" "10;[unknown] 4
10;good 1"
    assert_equal "$(losses)" "stackprofile_invalid_callstack_id 1
stackprofile_invalid_frame_id 1
stackprofile_invalid_mapping_id 1
stackprofile_invalid_string_id 1"
}

@test "a lost packet costs its sequence's packets until the next clear" {
    construct <<'END'
stack = t.callstack(t.frame("before"))
t.sample(1, stack)
t.packet("previous_packet_dropped: 1")
t.sample(2, stack)
t.sample(3, stack)
t.sequence = 2
t.packet("sequence_flags: 1 previous_packet_dropped: 1")
t.sample(4, t.callstack(t.frame("elsewhere")))
t.sequence = 1
t.packet("sequence_flags: 1")
t.sample(5, t.callstack(t.frame("after")))
t.packet("sequence_flags: 1 previous_packet_dropped: 1 first_packet_on_sequence: true")
END
    assert_equal "$(stacks | xargs)" "before elsewhere after"
    assert_equal "$(losses)" "packet_skipped_seq_needs_incremental_state_invalid 2
traced_buf_sequence_packet_loss 1"
}

@test "an unknown clock loses only its own events, and fails under --strict" {
    construct <<'END'
t.thread(1, 10, 11, "main")
t.begin(5, 1, "lost", "timestamp_clock_id: 200")
t.end(6, 1, "timestamp_clock_id: 200")
t.begin(1, 1, "kept")
t.end(9, 1)
END
    assert_equal "$(slices)" "main 0 kept 1+8"
    assert_equal "$(losses)" "clock_sync_failure 2"
    run --separate-stderr perfetto-tokenize --strict t.pftrace -o t.tps
    assert_contains "$stderr" "2 of 4 events (50%) were skipped: no clock snapshot relates clock 200"
    assert_equal "$status" 1
}

@test "a cut file keeps every whole packet, and a malformed packet loses only itself" {
    construct <<'END'
stack = t.callstack(t.frame("f"))
for ts in range(1, 4):
    t.sample(ts, stack)
data = t.encoded() + field(1, field(66, b"\x0a\x00")) + field(1, b"\x40")
t.packets.clear()
t.sample(4, stack)
t.sample(5, stack)
data += t.encoded()[:-1]
END
    assert_equal "$(resolved | rows sample .ts | xargs)" "1 2 3 4"
    assert_equal "$(losses)" "cut_input 1
perfetto_malformed_packet 2"
}

@test "compressed packets, padded lengths and foreign fields change nothing" {
    construct <<'END'
t.thread(1, 10, 11, "main")
t.begin(1, 1, "work")
head = t.encoded()
t.packets.clear()
t.end(8, 1)
tail = t.encoded()
zstd = subprocess.run(["zstd"], input=tail, stdout=subprocess.PIPE, check=True).stdout
zstd = field(133, zstd)
padded = bytes([0x0A, len(zstd) | 0x80, 0x80, 0x80, 0]) + zstd
data = field(1, b"") + deflated(head) + field(9, b"other") + padded
END
    assert_equal "$(slices --strict t.pftrace)" "main 0 work 1+7"
    assert_equal "$(gzip <t.pftrace | slices --strict -)" "main 0 work 1+7"
}

@test "names that are not UTF-8 break no reader" {
    construct <<'END'
t.thread(1, 10, 10, "main")
t.begin(1, 1, b"slice\xff")
t.end(2, 1)
t.sample(1, t.callstack(t.frame(b"frame\xc3")))
END
    resolved >t.tps
    assert_equal "$(stack-fold --event slices t.tps)" "main;slice� 1"
    assert_equal "$(rows sample '.stack[0]' <t.tps)" "frame�"
    assert_equal "$(query 'SELECT name FROM slice')" "slice�"
    assert_equal "$(perfetto-export t.tps | resolved - | stack-fold --event samples)" "main;frame� 1"
    assert_equal "$(pprof-export --event samples t.tps | pprof-tokenize | stack-fold)" "main;frame� 1"
}

@test "unread packets are counted by kind, and a trace with nothing else says what it holds" {
    construct <<<'data = field(1, field(56, b"")) * 3 + field(1, field(200, b""))'
    fails_with 1 "no samples, slices or JIT code; its packets are 3 heap_graph, 1 of field 200" \
        perfetto-tokenize t.pftrace -o t.tps

    mv t.pftrace unread
    construct <<<'t.begin(1, 1, "x")'
    cat unread >>t.pftrace
    assert_equal "$(counter perfetto_unread_heap_graph) $(counter perfetto_unread_other)" "3 1"
    assert_equal "$(losses)" ""
}

@test "Android Studio's export of simpleperf is read" {
    construct <<'END'
data = studio_recording([
    'meta_info { event_type: "cpu-clock" app_package_name: "com.app" }',
    """sample { time: 20 thread_id: 11 event_count: 300
        callchain { file_id: 0 symbol_id: 1 } callchain { file_id: 0 symbol_id: 0 } }""",
    "sample { time: 10 thread_id: 11 event_count: 5 callchain { vaddr_in_file: 255 symbol_id: -1 } }",
    "lost { lost_count: 4 }",
    'file { id: 0 path: "/lib/a.so" symbol: ["main", "work"] }',
    'thread { thread_id: 11 process_id: 10 thread_name: "worker" }'])
END
    assert_equal "$(resolved | stack-fold)" "worker;a.so+0xff 5
worker;main;work 300"
    assert_equal "$(resolved | rows thread .process)" com.app
    assert_equal "$(losses)" "perf_cpu_lost_records 4"

    run --separate-stderr perfetto-tokenize -o t.tps <(head -c -8 t.pftrace)
    assert_contains "$stderr" "cut short"
    assert_equal "$(rows raw_sample .ts <t.tps | xargs)" "10 20"

    run --separate-stderr perfetto-tokenize -o t.tps <(cat t.pftrace t.pftrace)
    assert_contains "$stderr" "more follows the end at byte $(stat -c %s t.pftrace)"
}

@test "another format is refused by name" {
    echo 'main;work 1' >stacks
    fails_with 1 "this is folded stacks, not a Perfetto trace" perfetto-tokenize stacks -o t.tps
}

# Two tracks that are not threads, one of the process and one of its thread, and a global one.
construct_async_tracks() {
    construct <<'END'
t.packet('track_descriptor { uuid: 1 process { pid: 10 process_name: "app" } }')
t.thread(2, 10, 11, "ui")
t.packet('track_descriptor { uuid: 3 parent_uuid: 1 name: "frames" }')
t.packet('track_descriptor { uuid: 4 parent_uuid: 2 name: "child" }')
t.packet('track_descriptor { uuid: 5 name: "global" }')
t.packet('track_event { type: 1 track_uuid: 2 name: "run" categories: "gfx" thread_time_absolute_us: 1 }', 1000)
t.packet("track_event { type: 2 track_uuid: 2 thread_time_absolute_us: 3 }", 9000)
for uuid in 3, 4, 5:
    t.begin(2000 + uuid, uuid, f"on {uuid}")
    t.end(3000, uuid)
t.js_code(4000, t.isolate(0x1000, 0x1000), "f", 0x1000, 16)
t.packets[-1] = t.packets[-1].replace("tid: 10", "tid: 11")
END
}

@test "a timeline keeps categories, and makes no threads of asynchronous tracks" {
    construct_async_tracks
    resolved | perfetto-export -o back.pftrace
    assert_equal "$(protoc --decode perfetto.Trace -I "$ROOT/schemas" perfetto.proto <back.pftrace |
        awk '$1 == "tid:" { print $2 }')" 11
    assert_equal "$(slices back.pftrace)" "$(slices)"
    assert_equal "$(query "SELECT pid, name, category FROM thread_slice ORDER BY ts" back.pftrace)" \
        "10|run|gfx
10|on 3|
10|on 4|
0|on 5|"
}

@test "in SQL, asynchronous tracks have names and no CPU time, and load no code" {
    construct_async_tracks
    assert_equal "$(query "SELECT t.name, s.name, thread_dur FROM slice s
                           JOIN track t ON t.id = s.track_id ORDER BY ts")" "|run|2000
frames|on 3|
child|on 4|
global|on 5|"
    assert_equal "$(query "SELECT t.name FROM process_track t JOIN process USING (upid)
                           WHERE process.name = 'app'")" frames
    assert_equal "$(query "SELECT name FROM jit_code JOIN thread USING (utid)")" ui
}
