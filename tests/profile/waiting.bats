#!/usr/bin/env bats
# Wall and waiting time in reports, filters, merges, comparisons and pprof. The schedules are
# written by hand, so each expected sum follows from the times in them.

# bats file_tags=quick
load ../support/common
load ../support/scheduling

# The main thread runs for 30 ns, sleeps for 40, is runnable for 5 and waits for a disk for 20.
make_sampled() {
    load_schedule <<'END' | tee raw.tps | frame-intern -o app.tps
1000 in main 0
1000 in worker 1
1000 sample main cycles run;parse
1020 sample main sched:sched_switch run;lock
1020 out main S
1060 wake main worker
1065 in main 1
1065 sample main cycles run;draw
1070 exit worker
1070 out main D
1090 in main 0
1095 exit main
END
}

# The main thread sleeps for 30 ns inside bind, and for 15 outside any slice.
make_traced() {
    load_schedule <<'END' | frame-intern -q -o app.tps
0 in main
10 enter main bind
20 out main S
48 wake main binder
50 in main
60 leave main
65 out main S
80 in main
85 enter main draw
90 leave main
95 out main S
END
}

folded() {
    stack-fold -q "$@" | paste -sd ,
}

# table OPTION...: prints each row's name and weight.
table() {
    profile-report --format csv "$@" | tail -n +2 | cut -d , -f 1,3 | paste -sd ' '
}

WALL="main;[waiting] 20,main;run;draw 10,main;run;lock 45,main;run;parse 20,worker;[running] 70"
WAITING="main;[waiting] 20,main;run;lock 45"

@test "wall time is running plus waiting in nanoseconds, though the samples count cycles" {
    make_sampled
    assert_equal "$(folded --weight wall app.tps)" "$WALL"
    assert_equal "$(folded --weight waiting app.tps)" "$WAITING"
    assert_equal "$(frame-intern --totals raw.tps | folded --weight wall)" "$WALL"
    assert_equal "$(frame-intern --totals app.tps | folded --weight wall)" "$WALL"
    assert_equal "$(folded app.tps)" "main;run;draw 1,main;run;parse 1"
}

@test "--event never drops thread states" {
    make_sampled
    assert_equal "$(folded --event cycles --weight wall app.tps)" "$WALL"
    assert_equal "$(record-filter --event cycles app.tps | folded --weight wall)" "$WALL"
    assert_equal "$(record-filter --event cycles raw.tps | frame-intern | folded --weight waiting)" \
        "main;[waiting] 65"
}

@test "a trace with slices counts their time once" {
    make_traced
    assert_equal "$(folded app.tps)" "main;bind 50,main;draw 5"
    assert_equal "$(folded --weight wall app.tps)" "main;bind 50,main;draw 5"
    assert_equal "$(folded --weight waiting app.tps)" "main;[waiting] 15,main;bind 30"
    assert_equal "$(folded --event thread-states app.tps)" \
        "main;[running] 25,main;[waiting] 15,main;bind 50,main;draw 5"
}

@test "a recording of switches alone is shown by wall time" {
    printf '%s\n' '0 in main' '4 out main' '10 in main' | load_schedule | frame-intern -o app.tps
    assert_equal "$(folded app.tps)" "main;[running] 4,main;[waiting] 6"
    assert_contains "$(profile-report app.tps | tr -s ' ')" $'running blocked tid thread\n 4 ns 6 ns'
}

@test "the report opens with each thread's states, under its last name" {
    make_sampled
    assert_equal "$(profile-report app.tps | sed -n 6,9p | tr -s ' ')" \
        "Thread states, busiest thread first
 running runnable sleeping uninterruptible tid thread
 70 ns 0 ns 0 ns 0 ns 101 worker
 30 ns 5 ns 40 ns 20 ns 100 main"
    printf '%s\n' '0 in main' '4 out main S' '9 in main' '9 rename main app' '11 exit app' |
        load_schedule | frame-intern -o renamed.tps
    assert_contains "$(profile-report renamed.tps | tr -s ' ')" "6 ns 0 ns 5 ns 0 ns 100 app"
}

@test "--by state and --by waker say what held up a slice, and who woke the thread" {
    make_traced
    record-filter --focus bind app.tps -o focused.tps
    assert_equal "$(table --by state focused.tps)" "sleeping,28 running,20 runnable,2"
    assert_equal "$(table --by state --weight waiting focused.tps)" "sleeping,28 runnable,2"
    assert_equal "$(table --by waker focused.tps)" "binder,30"
    assert_equal "$(record-filter --from bind --until draw app.tps | table --by waker)" \
        "binder,30 [unknown],15"
}

@test "a window cuts a wait at its edge, and one that holds no state is empty" {
    make_sampled
    assert_equal "$(record-filter --time 30ns..75ns app.tps | folded --weight waiting)" \
        "main;[waiting] 5,main;run;lock 35"
    record-filter --time 1s.. app.tps | stack-fold -q --weight waiting >empty.txt
    [[ ! -s empty.txt ]]
}

@test "a hidden frame gives its wait to its caller" {
    make_sampled
    assert_equal "$(record-filter --hide lock app.tps | folded --weight waiting)" \
        "main;[waiting] 20,main;run 45"
}

@test "--cpu keeps the runs on those processors and no wait, before or after frame-intern" {
    make_sampled
    assert_equal "$(record-filter --cpu 0 app.tps | table --by state)" "running,25"
    assert_equal "$(record-filter --cpu 0 raw.tps | frame-intern | table --by state)" "running,25"
}

@test "a choice of threads before frame-intern keeps the losses" {
    printf '%s\n' '0 out main S' '10 lost -1 0' '90 in main' | load_schedule >raw.tps
    assert_equal "$(record-filter --thread main raw.tps | frame-intern | table --by state)" \
        "sleeping,10"
}

@test "timed and aggregate merges keep states, stacks and wakers" {
    local mode
    make_sampled
    for mode in "" --aggregate; do
        record-merge ${mode:+"$mode"} app.tps app.tps -o both.tps 2>messages.txt
        [[ ! -s messages.txt ]]
        assert_equal "$(folded --weight waiting both.tps)" "main;[waiting] 40,main;run;lock 90"
        assert_equal "$(table --by waker both.tps)" "worker,90 [unknown],40"
        assert_equal "$(table --by state both.tps)" \
            "running,200 sleeping,80 uninterruptible,40 runnable,10"
    done
}

@test "a comparison shows the wait that grew" {
    make_sampled
    printf '%s\n' '0 sample main sched:sched_switch run;lock' '0 out main S' '145 in main' |
        load_schedule | frame-intern -o slow.tps
    profile-diff --weight waiting app.tps slow.tps | grep ' lock$' | grep -F '+100 ns'
}

@test "pprof's wall and waiting types read back, and leave the default alone" {
    make_sampled
    pprof-export app.tps | pprof-tokenize -o back.tps
    assert_equal "$(folded --weight wall back.tps)" "$WALL"
    assert_equal "$(folded --weight waiting back.tps)" "$WAITING"
    assert_equal "$(folded back.tps)" "$(folded app.tps)"
    assert_equal "$(pprof-export --weight waiting app.tps | pprof-tokenize | folded)" "$WAITING"
}

@test "perf's off-CPU totals are waits" {
    record-load -o app.tps <<'END'
{"kind":"event","id":1,"name":"cpu-clock","unit":"nanoseconds","has_weight":true}
{"kind":"event","id":2,"name":"offcpu-time","unit":"nanoseconds","has_weight":true}
{"kind":"sample","thread":"main","event_id":1,"weight":3,"stack":["spin"]}
{"kind":"sample","thread":"main","event_id":2,"weight":70,"stack":["read"]}
END
    assert_equal "$(folded --weight wall app.tps)" "main;read 70,main;spin 3"
    assert_equal "$(folded --weight waiting app.tps)" "main;read 70"
}

@test "an input with no switches is refused alone, and counted among others" {
    make_sampled
    echo 'main;run 5' | folded-tokenize -o plain.tps
    run ! stack-fold --weight waiting plain.tps
    assert_one_line "$output" "no context switches"
    run ! profile-report --by waker plain.tps
    assert_one_line "$output" "no context switches"
    run stack-fold --weight waiting app.tps plain.tps
    assert_contains "$output" "1 input did not record this weight"
}

# Prints the report's table of the waits that never ended, with one comma between its lines.
hangs() {
    profile-report "$@" | sed -n '/^Still waiting/,/^$/p' | sed '1,2d; /^$/d; /Each is timed/d; s/^ *//' |
        tr -s ' ' | paste -s -d ,
}

@test "the report lists a hang with its length and stack, though no sum has it" {
    local totals
    load_schedule >raw.tps <<'END'
0 in main
5 sample main sched:sched_switch run;lock
5 out main S
6 out lost S
7 out lost S
8 in lost
10 sample first sched:sched_switch pool;park
10 out first S
20 sample second sched:sched_switch pool;park
20 out second S
905 exit lost
END
    for totals in "" --totals; do
        frame-intern -q ${totals:+"$totals"} raw.tps -o app.tps
        assert_equal "$(hangs app.tps | sed -E 's/sleeping [0-9]+/sleeping/g')" \
            "900 ns sleeping main,in lock,in run,895 ns sleeping first, and 1 more,in park,in pool"
        assert_equal "$(folded --weight waiting app.tps)" "lost;[waiting] 1"
    done
    assert_equal "$(frame-intern -q raw.tps | frame-intern -q --totals | hangs)" "$(hangs app.tps)"
}

@test "a recording whose states are all unfinished still has context switches" {
    local schedule
    for schedule in '0 out main S' '0 in main'; do
        load_schedule <<<"$schedule" | frame-intern -q --totals -o app.tps
        profile-report --weight waiting app.tps
    done
    assert_contains "$(load_schedule <<<'0 out main S' | frame-intern -q | hangs)" "unknown sleeping"
}

@test "a slice holds the sampled running and waiting time inside it" {
    load_schedule <<'END' | frame-intern -q -o app.tps
0 in main
0 sample main cycles run;parse
10 enter main bind
30 sample main sched:sched_switch run;lock
30 out main S
70 in main
75 leave main
100 exit main
END
    assert_equal "$(record-filter --focus bind app.tps | table --by state)" "sleeping,40 running,25"
    assert_equal "$(folded --weight wall app.tps)" \
        "main;bind;run;lock 40,main;bind;run;parse 25,main;run;parse 35"
}
