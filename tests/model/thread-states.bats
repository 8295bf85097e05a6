#!/usr/bin/env bats
# bats file_tags=quick
# frame-intern turns scheduler events into thread states. The events are written by hand, so each
# expected interval follows from the times in them.

load ../support/common
load ../support/scheduling

states() {
    load_schedule | frame-intern |
        record-dump --kind thread_state --fields "${1:-thread,ts,dur,state,unfinished}" |
        tr '\t' ' ' | sed 's/ *$//'
}

@test "a thread runs, sleeps, is woken and runs again" {
    run states thread,ts,dur,state,kernel_state,waker,unfinished <<'END'
0 in main
10 out main S
40 wake main worker
45 in main
50 out main R+
END
    [ "$output" = "main 0 10 running S 0 false
main 10 30 sleeping S 2 false
main 40 5 runnable R 2 false
main 45 5 running R+ 0 false
main 50 0 runnable R+ 0 true" ]
}

@test "a reason that follows the waking describes the wait before it" {
    run states state,io_wait,blocked_function <<'END'
0 out main D
10 wake main worker
11 reason main read_page
12 in main
13 reason main too_late
END
    [ "$output" = "uninterruptible yes read_page
runnable unknown
running unknown" ]
}

@test "waking a thread that runs or is runnable changes nothing" {
    run states <<'END'
0 in main
5 wake main worker
10 out main R
15 wake main worker
20 in main
END
    [ "$output" = "main 0 10 running false
main 10 10 runnable false
main 20 0 running true" ]
}

@test "a wait whose switch in is missing stays unfinished" {
    run states <<'END'
0 out main S
30 out main D
40 in main
END
    [ "${lines[0]}" = "main 0 30 sleeping true" ]
    [ "${lines[1]}" = "main 30 10 uninterruptible false" ]
}

@test "lost events end every wait, and none begins until recording resumes" {
    run states <<'END'
0 out main S
0 in worker 1
10 lost 0 50
20 out worker S
100 in main
100 in worker 1
END
    [ "$output" = "main 0 10 sleeping false
worker 0 20 running false
main 100 0 running true
worker 100 0 running true" ]
}

@test "a wait with no end is left out of sums, and the report says so" {
    printf '%s\n' '0 in main' '3 out main S' '90 in worker' | load_schedule | frame-intern -o hang.tps
    assert_equal "$(stack-fold -q --weight wall hang.tps)" "main;[running] 3"
    assert_contains "$(profile-report hang.tps)" "1 thread was still waiting"
}

@test "a run ends at the thread's exit" {
    run states <<'END'
0 in worker
7 exit worker
9 in main
20 out main S
END
    [ "$output" = "worker 0 7 running false
main 9 11 running false
main 20 0 sleeping true" ]
}

@test "a state goes on across a rename" {
    run states <<'END'
0 out main S
5 rename main renamed
9 in renamed
END
    [ "${lines[0]}" = "main 0 9 sleeping false" ]
}

@test "a wait has the stack of the sample on either side of its switch, below the open slice" {
    run states state,stack <<'END'
0 enter main frame
9 sample main sched:sched_switch before
10 out main S
20 in main
30 out main D
31 sample main sched:sched_switch after
40 in main
50 out main R
60 in main
END
    [ "$(grep -v running <<<"$output")" = "sleeping frame;before
uninterruptible frame;after
runnable frame" ]
}

@test "running time is divided at each CPU sample and each slice" {
    load_schedule <<'END' | frame-intern >"states.tps"
0 in main
2 enter main frame
5 sample main cycles parse
12 sample main cycles draw
20 out main S
END
    run record-dump --kind running_part --fields ts,dur,stack "states.tps"
    [ "$(xargs <<<"$output")" = "0 2 2 3 frame 5 7 frame;parse 12 8 frame;draw" ]
}

@test "samples prove a run with no switches only if every switch is recorded" {
    printf '%s\n' '0 in worker' '5 sample main cycles parse' '6 sample worker cycles parse' \
        '12 sample main cycles draw' '20 sample main cycles draw' |
        python "$ROOT/tests/support/schedule.py" >rows.jsonl
    assert_equal "$(record-load rows.jsonl | frame-intern | stack-fold -q --weight wall)" ""
    sed -i '2i {"kind":"fact","key":"context_switches","value":"yes"}' rows.jsonl
    assert_equal "$(record-load rows.jsonl | frame-intern | stack-fold --weight wall | xargs)" \
        "main;draw 8 main;parse 7 worker;[running] 6"
}
