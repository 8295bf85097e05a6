#!/usr/bin/env bats
# The text of perf script gives what the recording itself gives.
load ../../support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -g -O0 -fno-omit-frame-pointer -pthread "$BATS_TEST_DIRNAME/threads.c" -o threads
}

# record FILE OPTION...
record() {
    need perf
    perf record -q -N -o "$@" "$BATS_FILE_TMPDIR/threads" || skip "perf may not record this here"
}

fold() {
    tracepipe -q --format folded "$@"
}

# Prints the stacks that end in the program's own loop. Which of its names a function of libc gets,
# if any, depends on the debug files that are installed.
own_stacks() {
    fold "$@" | sed -nE '/;work;spin [0-9]+$/ { s/;.*;main;/;main;/; /;main;/! s/;.*;work;/;work;/; p }'
}

thread_totals() {
    fold "$@" | awk -F ';' '{ n = split($0, words, " "); sum[$1] += words[n] }
        END { for (name in sum) printf "%s %.0f\n", name, sum[name] }' | sort
}

@test "frame pointers give the same stacks and weights, whichever fields are printed" {
    local options expected
    record perf.data -e cpu-clock:u -F 2000 -g
    expected=$(own_stacks perf.data)
    assert_contains "$expected" "pool 1: io 2;work;spin "
    assert_contains "$expected" "top dog;main;work;spin "
    for options in '' '--header --ns -F +pid' '-F +srcline,+misc' '-F comm,tid,period,event,ip,sym' \
        '-F comm,pid,period,ip,sym,dso' '--show-task-events --show-mmap-events'; do
        # shellcheck disable=SC2086 # the options are several words
        perf script $options >text
        perf-script-tokenize --strict text >text.tps
        assert_equal "$options: $(own_stacks text)" "$options: $expected"
        assert_equal "$options: $(thread_totals text)" "$options: $(thread_totals perf.data)"
    done
}

@test "without call chains, with DWARF and with two events, each thread has the same totals" {
    local file event
    record flat.data -e cpu-clock:u,page-faults:u -F 2000
    record dwarf.data -e cpu-clock:u,page-faults:u -F 300 --call-graph dwarf
    for file in flat.data dwarf.data; do
        perf script -i $file >text
        perf-script-tokenize --strict text >text.tps
        for event in cpu-clock page-faults; do
            [[ -n $(thread_totals --event $event $file) ]]
            assert_equal "$(thread_totals --event $event text)" "$(thread_totals --event $event $file)"
        done
    done
}

# Prints the finished waits and runs of the recording's threads.
states() {
    tracepipe -q --format tps "$1" |
        record-dump -q --kind thread_state --fields ts,dur,state,kernel_state,unfinished | grep false | sort
}

@test "switches and wakings give the same thread states and waiting stacks" {
    record perf.data -g -e cpu-clock -e sched:sched_switch -e sched:sched_waking --switch-events
    perf script --ns --show-switch-events --show-task-events >text

    # The program sleeps 20 times for 2 ms, but a thread that is held up may find its timer expired.
    (($(states text | grep -c sleeping) >= 10))
    assert_equal "$(states text | grep -v running)" "$(states perf.data | grep -v running)"
    (($(fold --weight waiting text | grep nanosleep | total_weight) >= 20000000))
    assert_equal "$(fold --weight waiting text | grep nanosleep | total_weight)" \
        "$(fold --weight waiting perf.data | grep nanosleep | total_weight)"
}
