load ../../support/common
load ../../support/exports

# Prints "NAME SELF TOTAL" for each function, and then the sum, as Go's pprof sees a profile.
top_by_pprof() {
    pprof -top -nodefraction=0 -unit=ns "$1" | awk '
        /^Showing nodes/ { sum = $(NF - 1) }
        in_table {
            self = $1; total = $4
            sub(/^ *[^ ]+ +[^ ]+ +[^ ]+ +[^ ]+ +[^ ]+  /, ""); sub(/ \((partial-)?inline\)$/, "")
            printf "%s %.0f %.0f\n", $0, self, total
        }
        $1 == "flat" { in_table = 1 }
        END { printf "sum %.0f\n", sum }' | sort
}

top_by_report() {
    profile-report -q --exact-names --by function --format json "$@" |
        jq -r '(.rows[] | select(.total != 0) | "\(.name) \(.self) \(.total)"), "sum \(.total)"' | sort
}

# same_top STREAM [OPTION...]
same_top() {
    pprof-export "$@" -o out.pb.gz
    assert_equal "$(top_by_pprof out.pb.gz)" "$(top_by_report "$@")"
}

sample_types() {
    pprof-export "$@" -o out.pb.gz
    pprof -raw out.pb.gz | sed -n '/^Samples:/ { n; p }'
}

# Prints what speedscope's page makes of a profile, with equal stacks summed.
speedscope() {
    node "$ROOT/tests/browser/speedscope.js" "$1" >shown
    head -n 1 shown
    tail -n +2 shown | folded-tokenize | stack-fold
}

@test "Go's pprof prints the functions and totals that profile-report does" {
    same_top calls.tps
    assert_contains "$(top_by_pprof out.pb.gz)" 'app.Main.run 1000000 10000000'
    same_top calls.tps --weight cpu --signatures
    same_top calls.tps --weight calls
    same_top samples.tps
    same_top samples.tps --event page-faults
    same_top samples.tps --weight samples
    same_top inlined.tps
    same_top jit.tps
    same_top odd.tps
}

@test "it does so for real traces too" {
    need_corpus
    art-tokenize -q "$CORPUS/art/fenix-buffered.trace.gz" | frame-intern -q >art.tps
    same_top art.tps
    perf-tokenize -q "$CORPUS/perf/simpleperf/perf_display_bitmaps.data" | frame-intern -q |
        frame-symbolize -q >perf.tps
    same_top perf.tps
    pprof-tokenize "$CORPUS/pprof/go-sample-cpu.pb.gz" >go.tps
    same_top go.tps
    assert_equal "$(top_by_pprof out.pb.gz)" "$(top_by_pprof "$CORPUS/pprof/go-sample-cpu.pb.gz")"
}

@test "each weight of each event is a sample type, and the options pick the default" {
    assert_equal "$(sample_types calls.tps)" 'calls/count wall/nanoseconds[dflt] cpu/nanoseconds'
    assert_equal "$(sample_types jit.tps --weight samples)" 'samples/count[dflt] cpu/nanoseconds'
    assert_equal "$(sample_types samples.tps --event page-faults)" \
        'cpu-clock_samples/count cpu/nanoseconds page-faults_samples/count page-faults/count[dflt]'
    fails_with 1 "there is no event cycles" pprof-export samples.tps --event cycles -o out.pb.gz

    pprof-export --strict samples.tps -o out.pb.gz # no event is left out, so nothing warns
}

@test "events of one name and two units stay apart" {
    echo '{"kind":"sample","event":"cpu-clock","weight":5,"stack":["f"]}' | record-load >plain.tps
    assert_equal "$(sample_types plain.tps jit.tps)" \
        'cpu-clock_samples/count cpu-clock/count cpu-clock_samples_2/count cpu/nanoseconds[dflt]'
    assert_contains "$(top_by_pprof out.pb.gz)" 'sum 30'
}

@test "a clock is called cpu unless there are two, and reads back under its own name" {
    clocks() {
        jq -nc '$ARGS.positional | to_entries[] | (.key + 1) as $id |
            {kind: "event", id: $id, name: .value, unit: "nanoseconds", has_weight: true, period: 5},
            {kind: "total", event_id: $id, count: 1, weight: 5}' --args "$@" | record-load
    }
    assert_equal "$(clocks cpu-clock task-clock | sample_types --event task-clock)" \
        'cpu-clock_samples/count cpu-clock/nanoseconds task-clock_samples/count task-clock/nanoseconds[dflt]'
    assert_equal "$(clocks task-clock:u | sample_types)" 'samples/count cpu/nanoseconds[dflt]'
    assert_equal "$(pprof-tokenize out.pb.gz | record-dump --kind event --fields name,period)" \
        $'task-clock:u\t5'
}

@test "mappings, addresses, inlined functions, lines and labels arrive" {
    pprof-export inlined.tps -o out.pb.gz
    raw=$(pprof -raw out.pb.gz | tr -s ' \n' ' ')
    assert_contains "$raw" 'Mappings 1: 0x5000/0x9000/0x1000 /opt/game c0ffee'
    assert_contains "$raw" '0x5224 M=1 dot vec.h:30 s=0() step body.h:20 s=0() tick(int) loop.cc:10 s=0(_Z4ticki)'
    assert_contains "$raw" 'input:[stdin] level:[3] process:[game] thread:[render] pid:[5] tid:[6]'
}

@test "labels pick out an input or a thread" {
    pprof-export calls.tps odd.tps -o out.pb.gz
    assert_contains "$(pprof -top -tagfocus=build=old out.pb.gz)" '12ms, 50.00% of 24ms'
    assert_contains "$(pprof -top -tagfocus=input=odd -tagignore=thread=main out.pb.gz)" \
        '2ms, 8.33% of 24ms'
}

@test "a key has one value, and the user's wins" {
    art-tokenize --label input=first --label input=nightly calls.trace | frame-intern |
        pprof-export -o out.pb.gz
    assert_equal "$(pprof -raw out.pb.gz | grep -o 'input:\[[^]]*\]' | sort -u)" 'input:[nightly]'
}

@test "the bytes do not depend on the order or the interleaving of the inputs" {
    pprof-export calls.tps samples.tps jit.tps inlined.tps odd.tps calls.tps -o serial.pb.gz
    pprof-export odd.tps inlined.tps jit.tps calls.tps calls.tps samples.tps | cmp - serial.pb.gz
    interleave inlined.tps calls.tps jit.tps odd.tps samples.tps calls.tps | pprof-export |
        cmp - serial.pb.gz
    art-tokenize --label build=old calls.trace | frame-intern --totals | pprof-export |
        cmp - <(pprof-export calls.tps)
}

@test "a failed input fails the run, or with --keep-going adds nothing" {
    without_end samples.tps >cut.tps
    fails_with 1 "cut" pprof-export calls.tps cut.tps -o out.pb.gz
    pprof-export -q --keep-going cut.tps calls.tps | cmp - <(pprof-export calls.tps)
    fails_with 1 "No space left" pprof-export calls.tps -o /dev/full
}

@test "a stream with no events gives a profile that pprof accepts" {
    echo '{"kind":"fact","key":"arch","value":"arm"}' | record-load >empty.tps
    assert_equal "$(sample_types empty.tps)" 'samples/count[dflt]'
}

@test "speedscope's page shows the stacks, even with names that are not UTF-8" {
    pprof-export odd.tps -o odd.pb.gz
    assert_equal "$(speedscope odd.pb.gz)" "nanoseconds
app.Main.run 1000000
app.Main.run;app.Config.load;app.Disk.r�ad'� 6000000
app.Main.run;app.View.draw 3000000
app.Worker.loop 1000000
app.Worker.loop;app.Disk.r�ad'� 1000000"
}

@test "pprof names the profile after a program, or else a library, and never after what is no file" {
    title() {
        jq -nc '{kind: "event", id: 1, name: "cycles"}, ($ARGS.positional | to_entries[] |
            (.key + 1) as $id | {kind: "mapping", id: $id, name: .value},
            {kind: "frame", id: $id, mapping: $id, name: "f"}, {kind: "callsite", id: $id, frame: $id},
            {kind: "total", event_id: 1, callsite: $id, count: 1})' --args "$@" |
            record-load | pprof-export -o out.pb.gz
        pprof -top out.pb.gz | sed -n 's/^File: //p'
    }
    local others=(/ERROR /kernel //anon '/memfd:jit-cache (deleted)' /system/libc.so)
    assert_equal "$(title "${others[@]}")" libc.so
    assert_equal "$(title "${others[@]}" /apex/boot.oat /data/base.apk /vendor/server)" server
}

@test "pprof finds the period, the time and start lines, and compares two exports" {
    local weight
    for weight in 3000 5000; do
        record-load <<END | pprof-export -o $weight.pb.gz
{"kind":"header","clock":"realtime"}
{"kind":"event","id":1,"name":"cpu-clock","unit":"nanoseconds","has_weight":true,"period":1000}
{"kind":"frame","id":1,"name":"f","file":"a.c","line":12,"start_line":10,"inline_names":["g"],"inline_files":["b.h"],"inline_lines":[22],"inline_start_lines":[20]}
{"kind":"callsite","id":1,"frame":1}
{"kind":"span","start":1700000000000000000,"end":1700000001000000000}
{"kind":"sample","ts":1700000000000000000,"tid":1,"event_id":1,"callsite":1,"weight":$weight}
{"kind":"end"}
END
    done
    raw=$(TZ=UTC pprof -raw 5000.pb.gz | tr -s ' \n' ' ')
    assert_contains "$raw" 'PeriodType: cpu nanoseconds Period: 1000 Time: 2023-11-14 22:13:20'
    assert_contains "$raw" 'g b.h:22 s=20() f a.c:12 s=10()'
    assert_contains "$(pprof -top -unit=ns -diff_base 3000.pb.gz 5000.pb.gz)" '2000ns, 66.67% of 3000ns'
}

@test "a pprof input that has no period is not given one" {
    record-load <<END | pprof-export -o out.pb.gz
{"kind":"fact","key":"period_type","value":""}
{"kind":"fact","key":"period_unit","value":""}
{"kind":"fact","key":"period","value":"0"}
{"kind":"event","id":1,"name":"samples"}
{"kind":"total","event_id":1,"count":1,"weight":1}
{"kind":"end"}
END
    assert_contains "$(pprof -raw out.pb.gz | tr -s ' \n' ' ')" 'PeriodType: Period: 0 '
}
