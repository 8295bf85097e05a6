# Every source with every sink, through the driver. Each sink's total is read back from its output,
# with another project's reader where there is one.
load ../support/common
load ../support/exports

# total_in FILE EVENT
total_in() {
    case $1 in
    *.folded) total_weight <"$1" ;;
    *.firefox.json.gz) gunzip <"$1" | jq -L "$ROOT/tests/sinks/firefox" 'include "profile"; total' ;;
    *.json) jq .total "$1" ;;
    *.html) python -m support.page "$1" total ;;
    *.pb.gz) pprof -raw "$1" | sum_default_column ;;
    *.db)
        assert_sound_database >&2
        sql "SELECT sum(weight) FROM self_weight JOIN event ON event.id = event_id WHERE name = '$2'"
        ;;
    *) tracepipe -q "$1" -o again.folded && total_weight <again.folded ;;
    esac
}

# Sums the default sample type in what `pprof -raw` prints.
sum_default_column() {
    awk '/^Locations/ { done = 1 }
        previous == "Samples:" {
            types = substr($0, 1, index($0, "[dflt]"))
            column = gsub("/", "", types)
        }
        !done && /^[ 0-9-]+: / { sum += $column }
        { previous = $0 }
        END { printf "%.0f\n", sum }'
}

# Each line of stdin is "INPUT|OPTION|EVENT|TOTAL|TIMES", where TIMES is timed or untimed. A TOTAL
# of "any" stands for that of the folded stacks, if it is not 0.
check_pairings() {
    local input option event expected times output actual rows=0
    while IFS='|' read -r -u 4 input option event expected times; do
        for output in out.folded out.json out.html out.pb.gz out.db out.tps out.pftrace \
            out.firefox.json.gz; do
            if [[ $output == out.pftrace && $times == untimed ]]; then
                fails_with 1 "so it has no timeline" tracepipe -q "$input" -o $output
                continue
            elif [[ $output == out.json ]]; then
                tracepipe -q ${option:+"$option"} "$input" --by function --format json >$output
            else
                tracepipe -q ${option:+"$option"} "$input" -o $output
            fi
            actual=$(total_in $output "$event")
            [[ $expected == any && $actual != 0 ]] && expected=$actual
            assert_equal "$input to $output: $actual" "$input to $output: $expected"
        done
        rows=$((rows + 1))
    done 4<&0 </dev/null
    ((rows > 0))
}

# encode MESSAGE SCHEMA: turns protobuf's text format on stdin into bytes.
encode() {
    protoc --encode "$1" -I "$ROOT/schemas" "$2"
}

@test "every source gives the same total in every sink" {
    cp -r "$BATS_FILE_TMPDIR/snapshot" .
    printf 'main;parse 30\nmain 4\n' >stacks.folded
    cp "$ROOT"/tests/sources/{perf_script/chains,systrace/atrace}.txt .
    record-dump inlined.tps >rows.jsonl
    record-merge --aggregate calls.tps odd.tps >merged.tps
    encode pprof.Profile pprof.proto <<'END' | gzip >heap.pb.gz
sample_type { type: 1 unit: 2 } string_table: ["", "space", "bytes", "f"]
sample { location_id: 1 value: 64 } sample { location_id: [1, 1] value: 32 }
location { id: 1 line { function_id: 1 } } function { id: 1 name: 3 }
END
    encode perfetto.Trace perfetto.proto <<'END' >slices.pftrace
packet { track_descriptor { uuid: 1 thread { pid: 1 tid: 1 thread_name: "main" } } }
packet { timestamp: 100 trusted_packet_sequence_id: 1 track_event { type: 1 track_uuid: 1 name: "f" } }
packet { timestamp: 350 trusted_packet_sequence_id: 1 track_event { type: 2 track_uuid: 1 } }
END
    local frame='"id":1,"callFrame":{"functionName":"f","url":"a.js"}'
    echo "{\"nodes\":[{$frame}],\"samples\":[1,1],\"timeDeltas\":[1,3]}" >app.cpuprofile
    echo "{\"head\":{$frame,\"selfSize\":64}}" >app.heapprofile
    check_pairings <<'END'
calls.trace||methods|12000000|timed
samples.data||cpu-clock|6500|timed
jit.data|--jitdump=jit-42.dump|cpu-clock|30|timed
slices.pftrace||slices|250|timed
trace.json||slices|200000|timed
app.cpuprofile||js-time|6000|timed
app.heapprofile||js-heap|64|untimed
inlined.tps||cycles|42|timed
rows.jsonl||cycles|42|timed
merged.tps||methods|24000000|untimed
heap.pb.gz||space|96|untimed
stacks.folded||samples|34|untimed
chains.txt||cpu-clock:u|1230|timed
atrace.txt||slices|50000000|timed
snapshot||instructions|6|untimed
END
}

@test "so does a real file of each source" {
    need_corpus
    check_pairings <<END
$CORPUS/art/fenix-streaming.trace.gz||methods|any|timed
$CORPUS/perf/simpleperf/perf_with_jit_symbol.data||cpu-cycles|any|timed
$CORPUS/perfetto/real/android-traced-perf.pftrace||cpu-clock|any|timed
$CORPUS/perfetto/real/chrome-track-event.pftrace.gz||slices|any|timed
$CORPUS/timelines/chrome116-devtools.json.zst||slices|any|timed
$CORPUS/perf/simpleperf/perf_display_bitmaps.perf-script||cpu-clock|any|timed
$CORPUS/timelines/systrace-surfaceflinger.html.zst||slices|any|timed
$CORPUS/pprof/go-sample-cpu.pb.gz||cpu|1760000000|untimed
$CORPUS/etm/snapshots/etmv4/juno_r1_1||instructions|40246|untimed
END
}

@test "a stream that skipped a stage is refused with the stage's name" {
    local sink
    art-tokenize calls.trace >raw-calls.tps
    perf-tokenize samples.data >raw-samples.tps
    etm-tokenize "$BATS_FILE_TMPDIR/snapshot" >raw-etm.tps
    for sink in pprof-export perfetto-export sqlite-export firefox-export; do
        fails_with 1 "through frame-intern" $sink raw-calls.tps -o out
        fails_with 1 "through frame-intern" $sink raw-samples.tps -o out
        fails_with 1 "through etm-decode" $sink raw-etm.tps -o out
    done
}

@test "a saved raw stream of samples keeps its mappings on its way through every filter" {
    perf-tokenize samples.data >raw.tps
    tracepipe -q raw.tps -o out.folded
    assert_equal "$(<out.folded)" "compiler;main;emit 1000
init;main 1000
lexer;main;parse 4000
linker;main;emit 500"
}
