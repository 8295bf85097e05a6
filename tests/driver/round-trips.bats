#!/usr/bin/env bats
# What is saved reads back the same, and the parts of a trace add up to it.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../support/common

check() {
    python "$ROOT/tests/driver/round_trips.py" "$@"
}

@test "folded, pprof, Perfetto and stream outputs read back with every weight of every event" {
    check check_round_trips 1 2 3
}

@test "filtered outputs read back too, but for a timeline that says why it cannot" {
    check check_filtered_round_trips 1 2 3 4
}

@test "windows and threads that partition a trace add up to the whole" {
    check check_partitions 1 2 3
}

@test "a timeline says when its running count cannot hold a sample's weight" {
    printf '{"kind":"sample","ts":%d,"tid":1,"weight":%d,"stack":["f"]}\n' 9 5 3 7 >late.jsonl
    fails_with 1 "out of time order" tracepipe --strict late.jsonl -o out.pftrace
}

@test "of several outputs, no file is replaced unless every sink succeeds" {
    echo 'main;work 5' >in.folded
    mkdir out
    echo old >out/report.txt
    mkfifo late.svg

    # The SVG's sink opens its output, and fails, long after the others have finished.
    (sleep 0.2 && cat late.svg >/dev/null) 3>&- &
    fails_with 1 "--weight cpu" tracepipe in.folded --weight cpu -o out/a.db -o out/a.tps -o late.svg
    ln -s /dev/full full.html
    fails_with 1 "No space left" tracepipe in.folded -o out/report.txt -o out/a.db -o full.html
    assert_equal "$(ls -A out) $(<out/report.txt)" "report.txt old"

    chmod 640 out/report.txt
    tracepipe in.folded -o out/report.txt -o out/a.db -o out/a.folded
    assert_equal "$(find out -type f | sort | xargs)" "out/a.db out/a.folded out/report.txt"
    assert_equal "$(stat -c %a out/report.txt)" 640
    assert_contains "$(<out/report.txt)" work
    cmp in.folded out/a.folded
}
