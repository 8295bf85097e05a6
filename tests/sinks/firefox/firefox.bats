# What firefox-export writes. The expected values come from tests/support/export_inputs.py.
load ../../support/common
load ../../support/exports

# view FILTER ARGUMENT...: runs a filter of profile.jq on what firefox-export makes of the arguments.
view() {
    firefox-export --quiet "${@:2}" | gunzip | jq -r -L "$BATS_TEST_DIRNAME" "include \"profile\"; $1"
}

@test "a call is a sample for each stretch in which it is the innermost, and a marker" {
    assert_equal "$(view samples calls.tps)" "\
main 0 6 app.Main.run;app.Config.load;app.Disk.read
main 6 3 app.Main.run;app.View.draw
main 9 1 app.Main.run
main 10 0 -
worker 1 1 app.Worker.loop
worker 2 1 app.Worker.loop;app.Disk.read
worker 3 0 -"
    assert_equal "$(view markers calls.tps | grep ^main)" "\
main methods 0 0 app.Log.flush
main methods 0 10 app.Main.run
main methods 0 6 app.Config.load
main methods 0 6 app.Disk.read
main methods 6 9 app.View.draw"
}

@test "CPU time goes to the stretch that used it" {
    assert_equal "$(view samples --weight cpu calls.tps | grep ^worker)" "\
worker 1 0.1 app.Worker.loop
worker 2 0.01 app.Worker.loop;app.Disk.read
worker 3 0 -"
    assert_equal "$(view '.threads[0].samples.threadCPUDelta | @csv' calls.tps)" 0,100000,3000000,1000000
    assert_equal "$(view total --weight calls calls.tps)" 7
}

@test "samples keep their times and weights, under the last name of their thread" {
    assert_equal "$(view samples samples.tps)" "\
compiler 0 0.001 main
compiler 0.0003 0.001 main;emit
lexer 0.0001 0.001 main;parse
lexer 0.0002 0.003 main;parse
linker 0.0006 0.0005 main;emit"
    assert_equal "$(view samples --event page-faults samples.tps)" "compiler 0.00035 7 main;emit"
}

@test "a pid that is used again, or is in two inputs, is another process" {
    assert_equal "$(view '.threads[] | "\(.pid) \(.tid)"' samples.tps samples.tps | paste -sd,)" \
        "42 42,42 43,42.1 42.1,42.2 42.2,42.2 43.1,42.3 42.3"
}

@test "a thread has no stack while it sleeps between samples" {
    for ms in 0 1 2 50; do
        echo "{\"kind\":\"sample\",\"ts\":$((ms * 1000000)),\"thread\":\"t\",\"stack\":[\"f\"]}"
    done | record-load >sleepy.tps
    assert_equal "$(view samples sleepy.tps | paste -sd,)" "t 0 1 f,t 1 1 f,t 2 1 f,t 3 0 -,t 49 0 -,t 50 1 f"
}

@test "totals are laid end to end, and the profile says so" {
    printf 'main;parse 30\nmain 4\n' | folded-tokenize >stacks.tps
    assert_equal "$(view samples stacks.tps)" $'stdin 0 4 main\nstdin 1 30 main;parse\nstdin 2 0 -'
    assert_contains "$(view .meta.extra stacks.tps)" "recorded with no time"
}

@test "frames have their category, binary, file and line, inlined ones too" {
    # shellcheck disable=SC2016 # these are jq's variables
    local frames='. as $profile | .shared as $shared | $shared.frameTable | range(.length) as $i
        | .func[$i] as $function | [($i | function_of($profile)),
            $profile.meta.categories[.category[$i]].name,
            ($shared.funcTable.resource[$function] | if . < 0 then "-" else $profile.libs[.].path end),
            ($shared.funcTable.source[$function] | if . then $shared.stringArray[$shared.sources.filename[.]] else "-" end),
            .line[$i] // "-"] | join(" ")'
    assert_equal "$(view "$frames" --short-names inlined.tps)" "\
libc.so.6+0x20 Native /lib/libc.so.6 - -
tick Native /opt/game loop.cc 10
step Native /opt/game body.h 20
dot Native /opt/game vec.h 30
[unknown] Other - - -"
    assert_contains "$(view "$frames" jit.tps)" "first JIT"
    assert_contains "$(view "$frames" calls.tps)" "app.Main.run Java"
}

@test "thread states are markers, and counters are graphs" {
    record-load >states.tps <<'END'
{"kind":"thread","id":1,"pid":1,"tid":1,"name":"main"}
{"kind":"counter_track","id":1,"name":"rss","unit":"bytes","scope":"process","thread_id":1}
{"kind":"sample","ts":0,"thread_id":1,"stack":["f"]}
{"kind":"counter","ts":1000000,"track":1,"value":4096}
{"kind":"thread_state","ts":2000000,"dur":3000000,"thread_id":1,"state":"uninterruptible","blocked_function":"io_schedule"}
{"kind":"counter","ts":6000000,"track":1,"real":"0.5"}
END
    assert_equal "$(view markers states.tps)" "\
main rss (bytes) 1 null 4096
main Thread state 2 5 uninterruptible in io_schedule
main rss (bytes) 6 null 0.5"
}

@test "waiting and wall time come from thread states, or from samples that stand in for them" {
    record-load >states.tps <<'END'
{"kind":"thread","id":1,"pid":1,"tid":1,"name":"main"}
{"kind":"frame","id":1,"name":"read"}
{"kind":"callsite","id":1,"frame":1}
{"kind":"thread_state","ts":0,"dur":2000000,"thread_id":1,"state":"running"}
{"kind":"thread_state","ts":2000000,"dur":3000000,"thread_id":1,"state":"sleeping","callsite":1}
END
    assert_equal "$(view samples --weight waiting states.tps)" $'main 2 3 read\nmain 5 0 -'
    assert_equal "$(view samples --weight wall states.tps | grep -v ' -$')" \
        $'main 0 2 [running]\nmain 2 3 read'
    assert_equal "$(record-merge --aggregate states.tps | view total --weight waiting)" 3000000

    record-load >off-cpu.tps <<'END'
{"kind":"event","id":1,"name":"cpu-clock","unit":"nanoseconds","has_weight":true}
{"kind":"event","id":2,"name":"offcpu-time","unit":"nanoseconds","has_weight":true}
{"kind":"sample","ts":0,"event_id":1,"weight":20,"stack":["spin"]}
{"kind":"sample","ts":20,"event_id":2,"weight":500,"stack":["read"]}
END
    assert_equal "$(view total --weight waiting off-cpu.tps) $(view total --weight wall off-cpu.tps)" "500 520"
}

@test "a failed input, and what a filter removed, leave no trace" {
    without_end calls.tps >cut.tps
    assert_equal "$(view 'del(.meta)' --keep-going cut.tps samples.tps)" "$(view 'del(.meta)' samples.tps)"
    record-filter --hide Disk calls.tps -o hidden.tps
    [[ $(view . hidden.tps) != *Disk* ]]
    assert_equal "$(view total hidden.tps)" 12000000
}
