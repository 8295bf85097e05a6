#!/usr/bin/env bats
# A kind that is added to schemas/, with no other change, is carried by the generic tools.

load ../support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp -r "$ROOT"/{Makefile,lib,schemas,scripts,tools} .
    cat >schemas/trial.toml <<'EOF'
[trial_wait]
role = "event"
doc = "A sample with a duration."
columns.ts = ["time", "Start"]
columns.dur = ["i64", "Length"]
columns.weight = ["i64", "Weight"]
columns.continued = ["bool", "It began before the window"]
columns.thread_id = ["ref(thread)", "Its thread"]
columns.event_id = ["ref(event)", "Its event"]
columns.callsite = ["ref(callsite)", "Its stack"]
columns.cpu = ["i32", "Its processor"]

[trial_counter]
role = "event"
doc = "A value over time, with no thread."
columns.ts = ["time", "When"]
columns.value = ["i64", "The value"]

[trial_page]
role = "definition"
doc = "A page of memory."
columns.start = ["address", "First address"]
columns.end = ["address", "Address after the last"]

[trial_faults]
role = "event"
alias = "fault"
doc = "Pages that were touched."
columns.pages = ["ref(trial_page)[]", "The pages"]
items.keys.start = "pages.start"
items.keys.page = "pages"
items.implied."pages.end" = "start + 4096"
EOF
    env -u MAKEFLAGS make -s -j2 BUILD=build CFLAGS=-O0 build/bin/record-{load,filter,merge,dump}
}

setup() {
    common_setup
    PATH=$BATS_FILE_TMPDIR/build/bin:$PATH
    record-load -o in.tps <<'EOF'
{"kind":"trial_wait","ts":100,"dur":30,"weight":10,"thread":"ui","tid":7,"stack":["run","lock"],"cpu":2}
{"kind":"trial_wait","ts":200,"dur":5,"thread":"io","tid":8,"stack":["read"],"cpu":3}
{"kind":"trial_counter","ts":105,"value":42}
EOF
}

# waits FIELDS OPTION...: prints those fields of the waits that the filter keeps, on one line.
waits() {
    record-filter "${@:2}" in.tps | record-dump --kind trial_wait --fields "$1" | paste -s | tr '\t' ' '
}

@test "names in place of ids are loaded, and dumped again" {
    assert_equal "$(waits tid,thread,event,stack,weight)" "7 ui samples run;lock 10 8 io samples read 1"
    record-dump in.tps >first
    record-load first | record-dump | cmp - first
}

@test "a view in the schema shows each item of a list as a row, and loads it again" {
    printf '{"kind":"fault","start":"%s"}\n' 0x1000 0x5000 0x1000 | record-load -o faults.tps
    assert_equal "$(record-dump --kind trial_page --fields start,end faults.tps)" \
        $'0x1000\t0x2000\n0x5000\t0x6000'
    assert_equal "$(record-dump --kind fault --fields start,page faults.tps)" \
        $'0x1000\t1\n0x5000\t2\n0x1000\t1'
}

@test "a window clips an interval" {
    assert_equal "$(waits ts,dur,continued --end @110ns)" "100 10 false"
    assert_equal "$(waits ts,dur,continued --time @110ns..@120ns)" "110 10 true"
    assert_equal "$(waits ts,dur,continued --time @120ns..@200ns)" "120 10 true"
    assert_equal "$(waits ts --time @130ns..@200ns)" ""
    assert_equal "$(record-filter --end @110ns in.tps | record-dump --kind trial_counter --fields value)" 42
}

@test "threads, processors and stacks select it" {
    assert_equal "$(waits ts --thread io)" 200
    assert_equal "$(waits ts --cpu 2 --kind trial_wait)" 100
    assert_equal "$(waits stack --focus lock --hide run)" lock
}

@test "a merge renumbers its threads and stacks" {
    echo '{"kind":"trial_wait","ts":1,"thread":"gc","tid":9,"stack":["mark"]}' | record-load -o other.tps
    assert_equal "$(record-merge other.tps in.tps | record-dump --kind trial_wait --fields thread,stack)" \
        $'gc\tmark\nui\trun;lock\nio\tread'
}
