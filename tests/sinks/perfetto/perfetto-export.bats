load ../../support/common
load ../../support/exports

# Prints a trace as protoc reads it, one packet a line. protoc complains of text that is not UTF-8.
packets() {
    protoc --decode perfetto.Trace -I "$ROOT/schemas" perfetto.proto 2>complaints |
        tr -s ' \n' ' ' | sed 's/ packet {/\n&/g'
    [[ ! -s complaints ]]
}

# Prints "TRACK TIME NAME CPU_TIME" for each begin, and "end" for an end's name, in the order that
# Perfetto takes them: by time, and ties as they were written.
edges() {
    packets | awk '
        function field(name,    i) {
            for (i = 1; i < NF; i++)
                if ($i == name ":")
                    return $(i + 1)
        }
        /event_names/ { names[field("iid")] = field("name") }
        /track_event/ {
            name = field("type") == 1 ? names[field("name_iid")] : "end"
            print field("track_uuid"), field("timestamp"), name, field("extra_counter_values")
        }' | tr -d '"' | sort --stable -k1,1n -k2,2n
}

read_back() {
    perfetto-tokenize --strict | frame-intern --strict
}

# same_profile STREAM OPTIONS...: for each set of options, folding gives the same before and after.
same_profile() {
    local stream=$1 options
    shift
    perfetto-export "$stream" | read_back >back.tps
    for options; do
        # shellcheck disable=SC2086
        stack-fold -q $options "$stream" >before && stack-fold -q $options back.tps >after
        [[ -s before ]]
        assert_equal "$(<after)" "$(<before)"
    done
}

@test "callers begin before their callees at the same instant, on the trace's clock" {
    assert_equal "$(perfetto-export calls.tps | edges | cut -d ' ' -f 2-)" \
        "5000000000 app.Main.run 0
5000000000 app.Config.load 0
5000000000 app.Log.flush 0
5000000000 end 0
5000000000 app.Disk.read 0
5006000000 end 100000
5006000000 end 100000
5006000000 app.View.draw 100000
5009000000 end 3100000
5010000000 end 4100000
5001000000 app.Worker.loop 50000
5002000000 app.Disk.read 150000
5003000000 end 160000
5003000000 end 160000"
}

@test "threads have their process, name and counter of CPU time" {
    perfetto-export calls.tps | packets >text
    assert_contains "$(<text)" 'process { pid: 7 process_labels: "calls.trace" process_labels: "build=old" }'
    assert_contains "$(<text)" 'uuid: 2 thread { pid: 7 tid: 7 thread_name: "main" }'
    assert_contains "$(<text)" 'uuid: 3 parent_uuid: 2 counter { type: 1 }'
    assert_contains "$(perfetto-export --signatures calls.tps | packets)" '"app.View.draw(I)V"'
}

@test "calls and samples read back to the same profile" {
    same_profile calls.tps '--weight wall' '--weight cpu' '--weight calls'
    same_profile samples.tps '--event cpu-clock' '--event page-faults' '--weight samples'
    same_profile jit.tps '--root process'
    same_profile inlined.tps '--root thread'
}

@test "samples keep their time, processor, unit, binary and source line" {
    local fields=(record-dump --kind sample --fields 'ts,cpu,mode,event,weight')
    perfetto-export samples.tps | read_back >back.tps
    assert_equal "$("${fields[@]}" back.tps)" "$("${fields[@]}" samples.tps)"
    assert_equal "$(record-dump --kind event --fields name,unit back.tps)" \
        $'cpu-clock\tnanoseconds\npage-faults\t'

    perfetto-export inlined.tps | read_back >back.tps
    assert_contains "$(record-dump --kind mapping --fields name,build_id,load_bias back.tps)" \
        $'/opt/game\tc0ffee\t0x10'
    assert_contains "$(record-dump --kind frame --fields name,file,line,rel_pc back.tps)" \
        $'dot\tvec.h\t30\t0x1234'
}

@test "real traces read back to the same profile" {
    need_corpus
    local name
    for name in fenix-buffered fenix-streaming perflib-mismatched yamp-legacy; do
        art-tokenize -q "$CORPUS/art/$name.trace.gz" | frame-intern -q >real.tps
        same_profile real.tps '--weight wall' '--weight cpu' '--weight calls'
    done
    for name in simpleperf/perf_display_bitmaps.data quipper/perf.data.callgraph-3.8; do
        perf-tokenize -q "$CORPUS/perf/$name" | frame-intern -q | frame-symbolize -q >real.tps
        same_profile real.tps '--weight period' '--weight samples'
    done
}

@test "inputs that share thread ids and times stay apart, however they interleave" {
    interleave calls.tps samples.tps odd.tps calls.tps jit.tps >all.tps
    same_profile all.tps '--weight wall' '--weight cpu' '--event cpu-clock'
    assert_equal "$(perfetto-export all.tps | packets | grep -o 'tid: [0-9]* thread_name: "main"' |
        sort -u | wc -l)" 3
}

@test "calls whose caller was filtered out are still written" {
    record-dump calls.tps | grep -v '"kind":"slice".*"depth":0' | record-load >orphans.tps
    assert_equal "$(perfetto-export orphans.tps | edges | cut -d ' ' -f 3 | xargs)" \
        "app.Config.load app.Log.flush end app.Disk.read end end app.View.draw end app.Disk.read end"
}

@test "names that are not UTF-8 break no reader" {
    assert_contains "$(perfetto-export odd.tps | packets)" '"w\357\277\275rker"'
    same_profile odd.tps '--weight wall'
}

@test "totals among timed events are counted as left out" {
    record-load >mixed.tps <<'END'
{"kind":"sample","ts":5,"tid":1,"stack":["timed"]}
{"kind":"total","count":1,"stack":["untimed"]}
END
    fails_with 0 "1 total was left out of the timeline" perfetto-export mixed.tps -o out
}

@test "--keep-going says that a failed input's earlier events stay" {
    without_end calls.tps >cut.tps
    fails_with 1 "cut" perfetto-export cut.tps jit.tps -o out.pftrace
    [[ ! -e out.pftrace ]]

    perfetto-export --keep-going cut.tps jit.tps -o out.pftrace 2>warnings
    assert_contains "$(<warnings)" "1 input failed partway"
    assert_equal "$(read_back <out.pftrace | stack-fold -q --weight wall | total_weight)" 12000000
    fails_with 1 "No space left" perfetto-export calls.tps -o /dev/full
}
