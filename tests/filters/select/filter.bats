load ../../support/common
load ../../support/scheduling

checks() {
    python "$ROOT/tests/filters/select/filter_checks.py" "$@"
}

# keeps FILE OPTION...: prints what the filter leaves of the stacks, on one line.
keeps() {
    record-filter "$@" | stack-fold ${WEIGHT:+--weight "$WEIGHT"} | paste -sd ,
}

# Writes app.trace, which names its worker last, and app.tps. The trace starts at 5 s.
make_app() {
    python - <<'EOF'
from pathlib import Path
from sources.art.art_trace import Trace

trace = Trace(pid=40, threads={1: "main", 2: "Thread-2"})
trace.enter(1, "A.run", 0, 0)
trace.enter(1, "A.create", 10, 10)
trace.exit(1, "A.create", 30, 20)
trace.enter(1, "A.draw", 50, 20)
trace.exit(1, "A.draw", 60, 30)
trace.enter(1, "A.draw", 80, 30)
trace.exit(1, "A.draw", 90, 40)
trace.exit(1, "A.run", 100, 44)
trace.enter(2, "A.create", 5, 0)
trace.exit(2, "A.create", 95, 9)
Path("app.trace").write_bytes(trace.streamed().replace(b"2\tThread-2\n", b"2\tloader-2\n"))
trace.clock = "thread-cpu"
Path("cpu.trace").write_bytes(trace.buffered())
EOF
    art-tokenize --label run=1 app.trace | frame-intern -o app.tps
}

# Writes samples.tps, whose clock starts at 1000 s. Each sample's weight is a bit of its own.
make_samples() {
    record-load -o samples.tps <<'EOF'
{"kind":"header","source":"perf","input":"night/perf.data","clock":"monotonic","order":"global","labels":["os=linux"]}
{"kind":"event","id":1,"name":"cycles","has_weight":true}
{"kind":"event","id":2,"name":"faults","has_weight":true}
{"kind":"thread","id":1,"pid":7,"tid":7,"name":"node","process":"node","labels":["run=1"]}
{"kind":"thread","id":2,"pid":7,"tid":8,"name":"io7","process":"node","labels":["run=2"]}
{"kind":"thread","id":3,"pid":9,"tid":9,"name":"redis","process":"redis","labels":["input=b.data"]}
{"kind":"sample","ts":1000000000000,"thread_id":1,"event_id":1,"cpu":0,"weight":1,"stack":["main","load"]}
{"kind":"sample","ts":1001000000000,"thread_id":2,"event_id":1,"cpu":1,"weight":2,"stack":["poll"]}
{"kind":"sample","ts":1001500000000,"thread_id":1,"event_id":1,"cpu":5,"weight":4,"stack":["main","serve","send"]}
{"kind":"sample","ts":1002000000000,"thread_id":3,"event_id":1,"cpu":1,"weight":8,"stack":[]}
{"kind":"sample","ts":1003000000000,"thread_id":1,"event_id":2,"cpu":0,"weight":16,"stack":["main","exit"]}
{"kind":"end","status":"ok"}
EOF
}

weights() {
    record-filter "$@" | record-dump --kind sample --fields weight | xargs
}

@test "with no options the output is the input" {
    make_app
    make_samples
    cat app.tps samples.tps >both.tps
    record-filter both.tps | record-dump | cmp - <(record-dump both.tps)
}

@test "samples are chosen by process, thread, processor, event, label and kind" {
    make_samples
    assert_equal "$(weights samples.tps --process node)" "1 2 4 16"
    assert_equal "$(weights samples.tps --process 9)" "8"
    assert_equal "$(weights samples.tps --thread 7)" "1 4 16"
    assert_equal "$(weights samples.tps --thread '7$' --thread redis)" "2 8"
    assert_equal "$(weights samples.tps --cpu 1,4-7)" "2 4 8"
    assert_equal "$(weights samples.tps --event faults)" "16"
    assert_equal "$(weights samples.tps --event cycles --cpu 0)" "1"
    assert_equal "$(weights samples.tps --label os=linux --label run=2)" "2"
    assert_equal "$(weights samples.tps --label run=1 --label run=2)" "1 2 4 16"
    assert_equal "$(weights samples.tps --label input=b.data)" "8"
    assert_equal "$(weights samples.tps --label input=perf.data)" "1 2 4 16"
    assert_equal "$(weights samples.tps --label input=night/perf.data)" "1 2 4 16"
    make_app
    assert_equal "$(cat app.tps samples.tps | keeps --kind slice)" "$(keeps app.tps)"
}

@test "an option that matches nothing in any input gives a warning" {
    make_app
    make_samples
    record-filter --strict --thread redis app.tps samples.tps >/dev/null
    fails_with 0 "no thread has that name or id" record-filter --thread mian app.tps -o out
    fails_with 1 "no frame matches --focus" record-filter --strict --focus nope app.tps -o out
    fails_with 0 "5 events are left out by --cpu" record-filter --cpu 0 app.tps -o out
}

@test "a method trace's threads go by their last names, before and after frame-intern" {
    make_app
    assert_equal "$(keeps app.tps --thread loader --process 40)" "loader-2;A.create 90000"
    assert_equal "$(art-tokenize app.trace | record-filter --thread loader | frame-intern | keeps)" \
        "loader-2;A.create 90000"
    assert_equal "$(keeps app.tps -q --thread Thread-2)" ""
}

@test "a thread that a live recording names too late is reported" {
    make_samples
    record-dump samples.tps | sed '$i {"kind":"thread","id":3,"tid":9,"name":"late"}' >rows
    { grep -v '"late"\|"end"' rows; seq -f '{"kind":"sample","ts":2%012g,"thread_id":3}' 5000
        tail -n 2 rows; } | sed 's|night/perf.data|stdin|' | record-load -o late.tps
    fails_with 0 "1 thread is only partly selected" record-filter --thread late late.tps -o out
}

@test "a window is half-open, and counts from the start or by the clock" {
    make_samples
    assert_equal "$(weights samples.tps --start 1s --end 2s)" "2 4"
    assert_equal "$(weights samples.tps --time 1.000000001s..0.05min)" "4 8"
    assert_equal "$(weights samples.tps --time '..1500 ms')" "1 2"
    assert_equal "$(weights samples.tps --start @1001.5s --end 2000001us)" "4 8"
    assert_equal "$(record-filter samples.tps --thread io | weights --time 1s..2s)" "2"
    assert_equal "$(record-filter samples.tps --start 0.9s | weights --end 0.6s)" "2"
    make_app
    assert_equal "$(keeps app.tps --time @5.00002s..@5.000055s)" "$(keeps app.tps --time 20us..55us)"
}

@test "a merged stream starts with its earliest input" {
    make_samples
    checks write_recording 1 | perf-tokenize | frame-intern -o long.tps
    local span='{"kind":"span","start":990000000000,"end":993000000000}'
    record-dump samples.tps | sed -e 's/"ts":100/"ts":99/' -e "\$i $span" | record-load -o early.tps
    record-merge long.tps early.tps -o merged.tps
    assert_equal "$(weights merged.tps --time 1s..2s)" "2 4"
}

@test "a call that spans a cut is clipped, counts where it starts and shares its CPU time" {
    make_app
    record-filter app.tps --thread main --time 20us..55us -o cut.tps
    assert_equal "$(record-dump cut.tps --kind slice \
        --fields name,ts,dur,self,cpu_dur,cpu_self,continued,unfinished | tr '\t' ' ')" \
        "A.create 20000 10000 10000 5000 5000 true false
A.draw 50000 5000 5000 5000 5000 false true
A.run 20000 35000 20000 14667 4667 true true"
    assert_equal "$(WEIGHT=calls keeps cut.tps)" "main;A.run;A.draw 1"
    assert_equal "$(record-dump cut.tps --kind span --fields start,end | tail -n 1)" $'20000\t55000'
}

@test "--from and --until cut at the earliest matching call of any thread" {
    make_app
    same_as() { assert_equal "$(keeps app.tps "${@:2}")" "$(keeps app.tps --time "$1")"; }
    same_as 5us.. --from create
    same_as ..50us --until draw
    same_as 5us..50us --from create --until draw
    same_as 50us..80us --from draw --until draw
    same_as 5us..20us --from create --end 20us
    assert_equal "$(keeps app.tps --from create --until draw --thread main)" \
        "main;A.run 25000,main;A.run;A.create 20000"
    fails_with 1 "no call or sample matches --from" record-filter app.tps --from nope -o out
    fails_with 0 "runs to the end" record-filter app.tps --from draw --until create -o out
    make_samples
    assert_equal "$(weights samples.tps --from serve --until exit)" "4 8"
}

@test "windows and stacks are what the calls of a random trace come to" {
    local seed
    for seed in {1..12}; do
        checks check_model "$seed"
    done
}

@test "the windows of generated traces and samples sum to the whole" {
    local seed
    for seed in 1 2; do
        checks write_trace $seed | art-tokenize | frame-intern -q -o random.tps
        checks check_partition random.tps $seed --weight={wall,cpu,calls}
    done
    checks write_recording 3 | perf-tokenize | frame-intern -o random.tps
    checks check_partition random.tps 3 --weight={period,samples}
}

@test "a generated schedule has its known wall time, and its windows sum to the whole" {
    checks write_schedule 4 | load_schedule >raw.tps
    frame-intern --totals raw.tps | stack-fold --weight wall | cmp - expected
    frame-intern raw.tps -o random.tps
    stack-fold --weight wall random.tps | cmp - expected
    checks check_partition random.tps 4 --weight={wall,waiting}
}

@test "the windows of real traces sum to the whole" {
    need_corpus
    local name
    for name in fenix-streaming perflib-mismatched yamp-legacy; do
        tracepipe -q "$CORPUS/art/$name.trace.gz" -o real.tps
        checks check_partition real.tps $name --weight={wall,cpu,calls}
    done
    for name in simpleperf/perf_display_bitmaps.data quipper/perf.data.callgraph-3.8; do
        tracepipe -q "$CORPUS/perf/$name" -o real.tps
        checks check_partition real.tps $name --weight={period,samples}
    done
    tracepipe -q "$CORPUS/perfetto/real/chrome-track-event.pftrace.gz" -o real.tps
    checks check_partition real.tps chrome --weight={wall,calls}
}

@test "raw samples keep the mappings from before the window" {
    need_corpus
    local options=(--time 0.5s..1s --cpu 1-2 --process chrome)
    perf-tokenize "$CORPUS/perf/quipper/perf.data.callgraph-3.8" -o raw.tps
    frame-intern raw.tps | record-filter "${options[@]}" | stack-fold >expected
    record-filter "${options[@]}" raw.tps | frame-intern | stack-fold | cmp - expected
    assert_contains "$(cat expected)" ";chrome+0x"
    tracepipe -q raw.tps "${options[@]}" --format folded | total_weight | cmp - <(total_weight <expected)
}

@test "ETM rows are chosen by processor, and once decoded by thread" {
    python -m sources.etm.etm_mapped .
    record-load processes.jsonl -o raw.tps
    etm-decode --symfs symfs --instructions raw.tps -o decoded.tps
    local kind
    for kind in range instruction; do
        record-dump --kind $kind --fields tid,chunk decoded.tps | grep ^20 >expected
        record-filter --process 20 decoded.tps | record-dump --kind $kind --fields tid,chunk |
            cmp - expected
    done
    record-filter --cpu 0 raw.tps | etm-decode --symfs symfs | record-dump --kind range |
        cmp - <(record-dump --kind range decoded.tps)
    assert_equal "$(record-filter --cpu 1 raw.tps | record-dump --kind etm_data)" ""
    tracepipe -q raw.tps --symfs symfs -o all.folded
    tracepipe -q raw.tps --symfs symfs --cpu 0 --format folded | cmp - all.folded
    assert_equal "$(tracepipe -q raw.tps --symfs symfs --cpu 1 --format folded)" ""
    fails_with 1 "through etm-decode" record-filter --thread 20 raw.tps -o out
}

@test "what an option cannot be applied to is refused, with the remedy" {
    make_app
    refuses() { fails_with 1 "$1" record-filter -o out "${@:2}"; }
    art-tokenize app.trace -o raw.tps
    refuses "through frame-intern" raw.tps --end 1s
    refuses "through frame-intern" raw.tps --from draw
    refuses "through frame-intern" raw.tps --hide draw
    frame-intern --totals raw.tps -o totals.tps
    refuses "totals, which have no times" totals.tps --start 1s
    refuses "totals, which have no times" totals.tps --from draw
    art-tokenize cpu.trace | frame-intern -o cpu.tps
    refuses "only each thread's CPU clock" cpu.tps --until draw
    folded-tokenize <<<'a 1' >folded.tps
    refuses "share no clock" folded.tps --end 1s
    TMPDIR=missing refuses "missing: cannot make a temporary file" app.tps --thread main
}

@test "wrong options are wrong usage" {
    local time
    for time in 5 s 1.5x -1s 1,5s @ 9999999999999h; do
        fails_with 2 "--start takes a time such as 1.5s" record-filter --start="$time"
    done
    fails_with 2 "--time takes START..END" record-filter --time 1s-2s
    fails_with 2 "ends before it starts" record-filter --time 2s..1s
    fails_with 2 "--cpu takes a list" record-filter --cpu 3-1
    fails_with 2 "write [0-9]" record-filter --ignore 'func\d+'
    fails_with 2 "write [0-9]" profile-report --callers '\.\D'
    fails_with 1 "empty" record-filter --ignore 'C:\\dev' </dev/null
    fails_with 2 "--hide '(': " record-filter --hide '('
    fails_with 2 "KEY=VALUE" record-filter --label run
}

@test "expressions see inlined functions, files and binaries" {
    record-load -o inlined.tps <<'EOF'
{"kind":"mapping","id":1,"name":"/lib/libc.so"}
{"kind":"frame","id":1,"name":"main","file":"main.c","inline_names":["walk"]}
{"kind":"frame","id":2,"name":"walk","inline_names":["walk","visit"],"inline_files":["","tree.h"]}
{"kind":"frame","id":3,"mapping":1,"rel_pc":"0x10"}
{"kind":"callsite","id":1,"frame":1}
{"kind":"callsite","id":2,"frame":2,"parent":1}
{"kind":"callsite","id":3,"frame":3,"parent":1}
{"kind":"total","callsite":2,"count":1,"weight":1}
{"kind":"total","callsite":3,"count":2,"weight":2}
{"kind":"total","count":4,"weight":4}
EOF
    assert_equal "$(keeps inlined.tps --focus 'tree\.h')" "main;walk;walk;walk;visit 1"
    assert_equal "$(keeps inlined.tps --ignore visit --ignore unknown)" "main;walk;libc.so+0x10 2"
    assert_equal "$(keeps inlined.tps --hide ^/lib --hide 'main\.c')" \
        "[unknown] 4,walk 2,walk;walk;walk;visit 1"
    assert_equal "$(keeps inlined.tps --focus visit --hide 'walk|visit')" "main 1"
    assert_equal "$(keeps inlined.tps --focus visit --fold-recursion)" "main;walk;visit 1"
}

@test "--focus, --ignore and --hide mean what they do in pprof" {
    need go
    need_corpus
    local profile=$CORPUS/pprof/go-sample-cpu.pb.gz line options
    for line in --focus=tooManyOverflow --ignore=evacuate '--hide=mapassign|busyLoop' \
        '--focus=hashmap_fast.go --hide=tooMany' --hide=^runtime '--ignore=grow --focus=main.main' \
        '--focus=evacuate --hide=evacuate'; do
        read -ra options <<<"$line"
        go tool pprof -symbolize=none -traces -sample_index=0 "${options[@]}" "$profile" |
            checks fold_pprof >expected
        [[ -s expected ]]
        tracepipe "$profile" "${options[@]}" --weight samples -o ours.folded
        assert_equal "$(cat ours.folded)" "$(cat expected)"
    done
}

@test "--hide-art removes the runtime's frames only beside Java code" {
    python - <<'EOF' | record-load -o art.tps
import json

binaries = {"art": "libart.so", "dex": "base.vdex", "oat": "boot.oat", "jit": "memfd:jit-cache", "c": "libc.so"}
types = {"dex": "managed", "oat": "managed"}
for number, binary in enumerate(binaries.values(), 1):
    print(json.dumps({"kind": "mapping", "id": number, "name": "/system/" + binary}))
site = 0
for stack in [
    "c:a art:invoke art:execute dex:run art:bridge",
    "c:b art:collect c:free",
    "dex:c art:bridge oat:art_jni_trampoline art:Object_wait art:Wait c:futex",
    "dex:d art:bridge jit:d jit:d",
    "oat:e art:resolve",
]:
    for depth, frame in enumerate(stack.split()):
        place, name = frame.split(":")
        mapping, site = list(binaries).index(place) + 1, site + 1
        kind = types.get(place, "native")
        print(json.dumps({"kind": "frame", "id": site, "name": name, "type": kind, "mapping": mapping}))
        print(json.dumps({"kind": "callsite", "id": site, "frame": site, "parent": depth and site - 1}))
    print(json.dumps({"kind": "total", "callsite": site, "count": 1, "weight": 1}))
EOF
    assert_equal "$(keeps art.tps --hide-art)" \
        "a;run 1,b;collect;free 1,c;Object_wait;futex 1,d;d 1,e;resolve 1"
}

@test "--hide-art gives simpleperf's stacks" {
    need jq
    need_corpus
    local stem=$CORPUS/perf/simpleperf/perf_with_jit_symbol
    tracepipe -q "$stem.data" --hide-art -o ours.folded
    assert_equal "$(checks fold_like_simpleperf --drop-leaf <ours.folded)" \
        "$(checks fold_like_simpleperf <"$stem.foldedstack")"

    # Its demangler spells some names differently, so here only the depth of each stack is compared.
    stem=$CORPUS/perf/simpleperf/perf_display_bitmaps
    tracepipe -q "$stem.data" --hide-art --format tps | record-dump --kind sample |
        jq '.stack | length' | cmp - <(awk -v RS= -F '\n' '{ print NF - 1 }' "$stem.perf-script")
}

@test "unknown kinds and columns pass through, and follow their call sites" {
    need jq
    record-load -o own.tps <<'EOF'
{"kind":"frame","id":1,"name":"glue"}
{"kind":"frame","id":2,"name":"f","inline_names":["glue"],"owner":"ui"}
{"kind":"callsite","id":1,"frame":1}
{"kind":"callsite","id":2,"frame":2,"parent":1,"note":"hot"}
{"kind":"schema","name":"allocation","columns":{"ts":"time","site":"ref(callsite)"}}
{"kind":"allocation","ts":99,"site":2}
{"kind":"slice","tid":1,"ts":0,"dur":9,"self":9,"depth":1,"callsite":2,"phase":"start"}
EOF
    record-filter own.tps --hide glue --end 5ns --thread 1 | record-dump >rows
    assert_equal "$(jq -r 'select(.kind == "allocation").site' rows)" 1
    assert_equal "$(jq -r '.owner // .note // .phase // empty' rows | xargs)" "ui ui hot start"
    assert_equal "$(record-filter own.tps --kind slice | record-dump --kind allocation)" ""
}

@test "a dropped sample counts for all the samples that it stands for" {
    record-load -o heap.tps <<'EOF'
{"kind":"sample","tid":1,"ts":1,"stack":["kept"],"extra_count":2}
{"kind":"sample","tid":2,"ts":2,"stack":["dropped"],"extra_count":6}
{"kind":"sample","tid":2,"ts":3,"stack":["dropped"]}
EOF
    assert_equal "$(record-filter heap.tps --thread 1 | record-dump --kind filtered --fields count)" 8
}

@test "the driver passes the options on, and keeps times where they are needed" {
    make_app
    assert_equal "$(tracepipe app.trace --label run=1 --where run=1 --thread main --until draw \
        --hide create --format folded)" "main;A.run 50000"
    tracepipe app.trace --time 20us..55us --focus draw -o cut.pftrace
    assert_equal "$(tracepipe cut.pftrace --focus draw --format folded)" "main;A.run;A.draw 5000"
}
