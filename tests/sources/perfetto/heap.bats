#!/usr/bin/env bats
# Heap profiles. Expected values follow from the numbers that each test writes.

load ../../support/common
load perfetto

MIB=1048576

# Like `construct`, with the helpers of heap_dumps.py.
heap() {
    { echo 'from sources.perfetto.heap_dumps import *' && cat; } | construct
}

# folded EVENT [OPTION...]: of t.pftrace, or else of $INPUT.
folded() {
    tracepipe -q "${INPUT:-t.pftrace}" --format folded --event "$@"
}

@test "dumps are not added, and a stack that drops out keeps its last totals" {
    heap <<<'shop(t)'
    assert_equal "$(tracepipe --strict t.pftrace --format folded)" \
        "shop;main;cache $((3 * MIB))
shop;main;decode $((8 * MIB))"
    assert_equal "$(folded inuse_space)" "shop;main;cache $((3 * MIB))"
    assert_equal "$(folded alloc_objects)" $'shop;main;cache 3\nshop;main;decode 8'
    assert_equal "$(folded inuse_objects)" "shop;main;cache 3"
    assert_equal "$(folded alloc_space --weight samples | total_weight)" 11
    assert_equal "$(query 'SELECT ts / 1e9, sum(size >> 20), sum(count), sum(max(size, 0) >> 20)
        FROM heap_profile_allocation GROUP BY ts')" $'1.0|4|4|5\n2.0|-2|-2|5\n3.0|1|1|1'
    assert_equal "$(query 'SELECT count(*) FROM perf_sample')" 0
}

@test "windows select dumps, and filters and merges work on stacks" {
    heap <<<'shop(t)'
    assert_equal "$(folded inuse_space --time ..500ms | total_weight)" $((4 * MIB))
    assert_equal "$(folded inuse_space --time 500ms.. | total_weight)" $((-MIB))
    assert_equal "$(folded alloc_space --focus decode --process shop)" "shop;main;decode $((8 * MIB))"
    resolved >t.tps
    assert_equal "$(record-merge --aggregate t.tps t.tps | stack-fold | total_weight)" $((22 * MIB))
}

@test "people read KiB and MiB in reports, graphs and comparisons" {
    heap <<<'shop(t, leak=(3 << 20) + 2048)'
    resolved >new.tps
    heap <<<'shop(t)'
    resolved >old.tps
    assert_contains "$(profile-report old.tps)" "11.0 MiB"
    assert_contains "$(flame-render --format svg old.tps)" "8.00 MiB"
    assert_contains "$(profile-diff --event inuse_space old.tps new.tps | grep cache)" "+2.00 KiB"
}

@test "ART's heap has R8 names and no frees, and is never added to the native heap" {
    heap <<<'dump(t, 5, ART, totals(stack(t, "a.b", "/data/app/base.apk"), (700, 7), (300, 3)))'
    printf 'shop.Cart -> a:\n    void fill() -> b\n' >mapping.txt
    assert_equal "$(folded alloc_space --r8-map mapping.txt)" "10;shop.Cart.fill 700"
    fails_with 1 "there is no event inuse_space" folded inuse_space
    assert_equal "$(query 'SELECT heap_name, count, size FROM heap_profile_allocation')" \
        "com.android.art|7|700"

    mv t.pftrace art.pftrace
    heap <<<'t.sequence = 2; t.packet("sequence_flags: 1"); dump(t, 5, totals(stack(t, "f"), (9, 1)))'
    assert_equal "$(folded alloc_space art.pftrace)" "10;f 9"
    cat t.pftrace >>art.pftrace
    assert_equal "$(INPUT=art.pftrace folded alloc_space)" "10;f 9"
    assert_equal "$(INPUT=art.pftrace folded com.android.art/alloc_space/)" "10;a.b 700"
}

@test "a missing binary's warning counts each allocation once" {
    heap <<<'dump(t, 5, totals(stack(t, ""), (90, 3)), totals(stack(t, "named"), (10, 1)))'
    assert_contains "$(tracepipe t.pftrace -o t.folded 2>&1)" "3 of 4 samples"
    assert_contains "$(tracepipe t.pftrace -o t.tps 2>&1)" "3 of 4 samples"
}

@test "pprof gets its usual sample types" {
    heap <<<'shop(t)'
    tracepipe t.pftrace -o t.pb.gz
    assert_equal "$(HOME=$PWD go tool pprof -raw t.pb.gz | sed -n '/^Samples:/{n;p}')" \
        "alloc_objects/count alloc_space/bytes[dflt] inuse_objects/count inuse_space/bytes"
    assert_equal "$(INPUT=t.pb.gz folded inuse_space | total_weight)" $((3 * MIB))
}

@test "samples wait for the stacks at the end of their dump, and count without them" {
    heap <<'END'
dump(t, 5, totals(999, (64, 1)), packet="continued: true index: 0")
t.packet(f"interned_data {{ callstacks {{ iid: 999 frame_ids: {t.frame('late')} }} }}")
dump(t, 5, packet="index: 1")
dump(t, 9, totals(999, (96, 2)), totals(998, (8, 1)), packet="continued: true index: 3")
END
    assert_equal "$(folded alloc_space)" $'10;[unknown] 8\n10;late 96'
    assert_equal "$(losses)" "heapprofd_missing_packet 1
heapprofd_non_finalized_profile 1
stackprofile_invalid_callstack_id 1"
}

@test "Android 10's tables last for one dump, and its ids can come back" {
    heap <<'END'
def android10(ts, name, allocated, freed):
    tables = {"strings": ("InternedString", f'iid: 1 str: "{name}"'),
              "frames": ("Frame", "iid: 1 function_name_id: 1"),
              "callstacks": ("Callstack", f"iid: {1 << 40} frame_ids: 1")}
    packed = " ".join(f"{table}: {quoted(encode('perfetto.' + kind, text))}"
                      for table, (kind, text) in tables.items())
    dump(t, ts, totals(1 << 40, allocated, freed), packet=packed)

t.packet("previous_packet_dropped: 1")
android10(1, "first", (100, 2), (100, 2))
android10(2, "first", (30, 1), (30, 1))
android10(3, "second", (500, 5), (0, 0))
END
    assert_equal "$(folded alloc_space)" $'10;first 130\n10;second 500'
}

@test "a dump is timed by its own clock, falling totals are skipped, and a stop warns" {
    heap <<'END'
t.packet("clock_snapshot { clocks { clock_id: 6 timestamp: 1000 } clocks { clock_id: 4 timestamp: 100 } }")
leak = stack(t, "leak")
dump(t, 9000, "timestamp: 200", totals(leak, (50, 5)))
dump(t, 9001, "timestamp: 300 buffer_overran: true", totals(leak, (40, 4)))
END
    assert_equal "$(query 'SELECT ts, size FROM heap_profile_allocation')" "1100|50"
    assert_equal "$(losses)" $'heapprofd_buffer_overran 1\nheapprofd_malformed_packet 1'
}

@test "a dump at the peak gives memory in use" {
    heap <<'END'
peak = stack(t, "peak")
for ts, size in (1, 900), (2, 600):
    dump(t, ts, f"samples {{ callstack_id: {peak} self_max: {size} self_max_count: 77 }}")
END
    assert_equal "$(tracepipe --strict t.pftrace --format folded)" "10;peak 600"
    fails_with 1 "--event takes inuse_space" folded inuse_objects
    tracepipe --strict t.pftrace -o again.pftrace
    assert_equal "$(INPUT=again.pftrace folded inuse_space)" "10;peak 600"
}

@test "slices stay the default event of a trace that also has a heap profile" {
    heap <<<'shop(t); t.thread(1, 10, 10, "ui"); t.begin(5, 1, "draw"); t.end(12, 1)'
    assert_equal "$(tracepipe t.pftrace --format folded)" "ui;draw 7"
}

@test "a timeline holds the dumps, whole or cut by a window" {
    heap <<<'shop(t)'
    for window in 0s.. 500ms..; do
        tracepipe --strict t.pftrace --time $window -o again.pftrace
        for event in {alloc,inuse}_{space,objects}; do
            assert_equal "$(INPUT=again.pftrace folded "$event")" "$(folded "$event" --time $window)"
        done
    done
    tracepipe --strict t.pftrace --event alloc_space -o again.pftrace
    assert_equal "$(INPUT=again.pftrace folded alloc_space | total_weight)" $((11 * MIB))
    INPUT=again.pftrace fails_with 1 "there is no event" folded inuse_space
}

@test "a real Android 10 profile has the totals and rows of Perfetto's trace processor" {
    need_corpus
    INPUT=$CORPUS/timelines/unity.heapprofd.zst
    assert_equal "$(folded alloc_space | total_weight) $(folded inuse_space | total_weight)" \
        "17423348 119849"
    assert_equal "$(query 'SELECT count(*), sum(max(size, 0)), sum(size),
            (SELECT count(*) FROM stack_profile_callsite), (SELECT count(*) FROM stack_profile_frame)
        FROM heap_profile_allocation' "$INPUT")" "473|17423348|119849|1484|599"
    assert_equal "$(losses)" ""
}
