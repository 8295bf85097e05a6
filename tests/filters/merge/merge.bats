#!/usr/bin/env bats
# record-merge, and the driver's --merge and --aggregate.

# bats file_tags=quick
load ../../support/common
load ../../support/exports

MODES=(--quiet --aggregate) # the first stands for no option

# rows KIND FIELDS [FILE]
rows() {
    record-dump --kind "$1" --fields "$2" "${@:3}"
}

# load_as NAME [OPTION...]: writes NAME.tps from the JSON lines on stdin.
load_as() {
    cat >"$1"
    record-load "${@:2}" "$1" -o "$1.tps"
}

# one_frame NAME FRAME [MAPPING]: writes NAME.tps, with one sample of weight 1 in a frame that has
# these JSON members.
one_frame() {
    load_as "$1" <<END
{"kind":"event","id":1,"name":"cycles","has_weight":true}
{"kind":"mapping","id":1${3:+,$3}}
{"kind":"frame","id":1,"mapping":$(($# > 2)),$2}
{"kind":"callsite","id":1,"frame":1}
{"kind":"sample","event_id":1,"callsite":1}
END
}

# timed_input NAME CLOCK ORIGIN: a recording of 100 ns, with one call of 10 ns, 5 ns into it.
timed_input() {
    load_as "$1" <<END
{"kind":"header","input":"$1","clock":"$2","origin":"$3","order":"thread"}
{"kind":"span","start":0,"end":100}
{"kind":"slice","ts":5,"dur":10,"self":10,"pid":7,"tid":7,"thread":"main","name":"in_$1"}
{"kind":"end","status":"ok"}
END
}

# by KEY [OPTION|FILE...]: prints "NAME SELF" for each row of the report.
by() {
    profile-report --format json --by "$@" | jq -r '.rows[] | "\(.name) \(.self)"' | sort
}

# assert_folds_alike STREAM...
assert_folds_alike() {
    local mode
    stack-fold -q "$@" >expected
    [[ -s expected ]]
    for mode in "${MODES[@]}"; do
        record-merge "$mode" "$@" | stack-fold -q | diff expected -
    done
}

# Frames

@test "two recordings of a position-independent program share their frames" {
    need perf
    perf record -q -N -e cpu-clock:u -o probe.data true || skip "perf is not permitted to record"
    gcc -O1 -fPIE -pie -x c -o spin - <<<'volatile long n; int main(void) { while (n < 60000000) n++; }'
    local name mode
    for name in a b; do
        perf record -q -N -e cpu-clock:u -F 4000 -o $name.data ./spin
        tracepipe -q $name.data -o $name.tps
    done
    [[ $(rows mapping name,start a.tps b.tps | grep /spin | sort -u | wc -l) == 2 ]] ||
        skip "addresses are not randomised here"

    rows frame name,rel_pc a.tps b.tps | grep ^main | sort >separate
    [[ -n $(uniq -d separate) ]]
    for mode in "${MODES[@]}"; do
        record-merge "$mode" a.tps b.tps -o merged.tps
        assert_equal "$(rows frame name,rel_pc merged.tps | grep ^main | sort)" "$(uniq separate)"
        assert_equal "$(rows mapping name merged.tps | grep -c /spin)" 1
    done
    assert_folds_alike a.tps b.tps
}

@test "kernel and module frames are the same wherever a boot put them" {
    python - <<'END'
from sources.perf.perf_data import Recording
for name, text, module in ("a", 0xFFFFFFFF81000000, 0xFFFFFFFFC0100000), (
    "b", 0xFFFFFFFF9A200000, 0xFFFFFFFFC0744000):
    recording = Recording()
    recording.mmap(1, -1, text, 0x1000000, "[kernel.kallsyms]_text", offset=text)
    recording.mmap(1, -1, module, 0x4000, "/lib/modules/ext4.ko")
    recording.sample(5, 9, kernel=[module + 0x110, text + 0x211])
    recording.write(name + ".data")
    with open(name + ".kallsyms", "w") as file:
        print(f"{text:x} T _text\n{text + 0x200:x} T vfs_read\n{text + 0x300:x} T _etext", file=file)
        print(f"{module + 0x100:x} t ext4_read\t[ext4]\n{module + 0x200:x} t x\t[ext4]", file=file)
END
    local name mode
    for name in a b; do tracepipe --kallsyms $name.kallsyms $name.data -o $name.tps; done
    for mode in "${MODES[@]}"; do
        record-merge "$mode" a.tps b.tps -o merged.tps
        assert_equal "$(rows frame name,rel_pc merged.tps | sort)" $'ext4_read\t0x110\nvfs_read\t0x210'
    done

    # Too late to name them: one list cannot serve two boots.
    tracepipe -q --merge a.data b.data -o unnamed.tps
    tracepipe -q --kallsyms a.kallsyms unnamed.tps --format folded | cmp - <(stack-fold -q unnamed.tps)
}

@test "different builds of a binary stay apart" {
    one_frame a '"name":"f","rel_pc":16' '"name":"/bin/app","build_id":"aa","start":4096,"end":8192'
    one_frame b '"name":"f","rel_pc":16' '"name":"/bin/app","build_id":"bb","start":4096,"end":8192'
    local mode
    for mode in "${MODES[@]}"; do
        assert_equal "$(record-merge "$mode" a.tps b.tps a.tps | rows mapping build_id)" $'aa\nbb'
    done
}

@test "--aggregate keys JIT frames by name and source" {
    local jit='"type":"jit","name":"render"'
    one_frame a "$jit"',"file":"a.js","line":3,"rel_pc":16,"tier":"baseline"' '"name":"/tmp/jitted-7-1.so"'
    one_frame b "$jit"',"file":"a.js","line":3,"rel_pc":99,"tier":"optimized"' '"name":"//anon","start":64'
    one_frame c "$jit"',"file":"a.js","line":3'
    one_frame d "$jit"',"file":"a.js","line":4'
    one_frame e "$jit"',"file":"b.js","line":3'
    record-merge --aggregate {a,b,c,d,e}.tps -o merged.tps
    assert_equal "$(rows frame file,line merged.tps)" $'a.js\t3\na.js\t4\nb.js\t3'
    assert_equal "$(rows total count merged.tps)" $'3\n1\n1'
}

@test "each column of a frame, built in or not, is kept and tells frames apart" {
    need jq
    python - "$ROOT/schemas/profile.toml" >frames <<'END'
import json, sys, tomllib
columns = {name: kind for name, (kind, _) in tomllib.load(open(sys.argv[1], "rb"))["frame"]["columns"].items()}
own = {"owner": "string", "cost": "i64", "tags": "string[]", "sizes": "u32[]", "blob": "bytes"}
values = {"string": "x", "string[]": ["x", "y"], "u32": 5, "i64": -5, "u32[]": [5, 6], "address": "0x5",
          "bytes": "c0de", "ref(mapping)": 1, "enum(native,kernel,jit,managed,other)": "other"}
del columns["code"]  # one run's JIT code
rows = [dict(kind="schema", name="frame", columns=own), dict(kind="mapping", id=1, name="lib")]
for number, (name, kind) in enumerate((columns | own).items(), 1):
    rows += [{"kind": "frame", "id": number, name: values[kind]},
             dict(kind="callsite", id=number, frame=number), dict(kind="sample", callsite=number)]
print(*map(json.dumps, rows), sep="\n")
END
    record-load frames -o frames.tps
    local mode
    frames_in() { record-dump --kind frame | jq -cS 'del(.id)' | sort; }
    for mode in "${MODES[@]}"; do
        assert_equal "$(record-merge "$mode" --strict frames.tps frames.tps | frames_in)" "$(frames_in <frames.tps)"
    done
}

@test "added columns may come in any order, but not with two types" {
    one_frame a '"name":"f","owner":"ui","cost":2'
    one_frame b '"name":"f","cost":2,"unused":"","owner":"ui"'
    one_frame c '"name":"f","cost":"high"'
    local mode
    for mode in "${MODES[@]}"; do
        assert_equal "$(record-merge "$mode" a.tps b.tps | rows frame owner,cost)" $'ui\t2'
        fails_with 1 "c: column frame.cost is declared as string" record-merge "$mode" a.tps c.tps -o out.tps
    done
}

# Totals

@test "--aggregate keeps counts, wall time and CPU time, and drops the rows that have times" {
    record-merge --aggregate calls.tps calls.tps calls.tps -o merged.tps
    assert_equal "$(rows total thread,stack,count,weight,cpu_time merged.tps | grep View)" \
        $'main\tapp.Main.run;app.View.draw\t3\t9000000\t9000000'
    assert_equal "$(stack-fold merged.tps | total_weight)" 36000000
    assert_equal "$(rows slice ts merged.tps)" ""
}

@test "merged and unmerged inputs fold alike, for every source" {
    printf 'main;parse 30\nmain 4\n' | folded-tokenize >folded.tps
    tracepipe samples.tps -o samples.pb.gz -o samples.pftrace --event cpu-clock
    tracepipe -q samples.pb.gz -o pprof.tps
    tracepipe -q samples.pftrace -o perfetto.tps
    load_as idle <<<'{"kind":"thread","id":1}
{"kind":"sample","thread_id":1,"stack":["idle"]}'
    local name
    for name in calls odd samples jit etm inlined folded pprof perfetto idle; do
        assert_folds_alike $name.tps $name.tps
    done
    assert_folds_alike calls.tps odd.tps samples.tps jit.tps inlined.tps folded.tps pprof.tps
}

@test "so do real files" {
    need_corpus
    local file
    for file in art/fenix-streaming.trace.gz perf/simpleperf/perf_with_jit_symbol.data \
        perf/quipper/perf.data.callgraph-3.8 perfetto/derived/android-traced-perf.zstd.pftrace \
        perfetto/synthetic/track-event-tracks.pftrace pprof/go-sample-cpu.pb.gz; do
        tracepipe -q "$CORPUS/$file" -o real.tps
        assert_folds_alike real.tps real.tps
    done
}

@test "--aggregate gives the same bytes under any order, grouping and interleaving" {
    need_msgpack
    one_frame extra '"name":"f","owner":"ui"'
    one_frame other '"name":"g","cost":2,"owner":"db"'
    local option
    for option in --quiet --keep-inputs; do
        python "$ROOT/tests/filters/merge/merge_shuffles.py" "$option" {calls,calls,odd,samples,jit,inlined,extra,other}.tps
    done
}

@test "without --aggregate, any order, grouping and interleaving gives the same rows" {
    need jq
    need_msgpack
    events_in() { rows slice dur,self,pid,tid,thread,name "$1" && rows sample weight,tid,thread,event,stack "$1"; }
    cat calls.tps samples.tps jit.tps >separate.tps
    record-merge jit.tps samples.tps | record-merge calls.tps - >grouped.tps
    interleave samples.tps calls.tps jit.tps | record-merge >interleaved.tps
    local name
    for name in grouped interleaved; do
        assert_equal "$(events_in $name.tps | sort)" "$(events_in separate.tps | sort)"
        assert_equal "$(by input $name.tps)" "$(by input separate.tps)"
    done
}

# Times

@test "times keep their place on the clock, whatever each input's origin" {
    need sqlite3
    timed_input early monotonic 1000
    timed_input late monotonic 5000
    assert_equal "$(record-merge early.tps late.tps | rows slice ts,dur)" $'5\t10\n4005\t10'
    assert_equal "$(record-merge late.tps early.tps | rows slice ts,dur)" $'5\t10\n-3995\t10'
    record-merge late.tps early.tps | sqlite-export -o out.db
    assert_equal "$(sql 'SELECT ts, name FROM slice ORDER BY ts')" $'1005|in_early\n5005|in_late'
    assert_equal "$(sql 'SELECT count(*) FROM process WHERE pid = 7')" 2
    assert_equal "$(record-merge early.tps late.tps | record-filter --start 1us | stack-fold)" "main;in_late 10"

    timed_input other realtime 0
    assert_contains "$(record-merge early.tps other.tps | profile-report)" "1 input uses another clock"
}

@test "a report counts the recordings in a merged stream, and sums their durations" {
    need go jq
    timed_input early monotonic 1000
    timed_input late monotonic 5000
    summary() { profile-report --format json | jq -c '[.inputs, .input_count, .duration_ns]'; }
    assert_equal "$(record-merge late.tps early.tps | summary)" '[["early","late"],2,200]'
    assert_equal "$(record-merge early.tps late.tps | record-filter --start 4030ns | summary)" '[["early","late"],2,70]'
    assert_equal "$(record-merge late.tps early.tps | record-merge --aggregate - late.tps | summary)" '[["merged"],3,300]'
    assert_equal "$(record-merge --aggregate --keep-inputs late.tps early.tps | summary)" '[["early","late"],2,200]'
    assert_equal "$(record-merge --aggregate late.tps early.tps | profile-report | sed -n 1p)" "Profile   2 inputs"
    assert_equal "$(record-merge late.tps | profile-report | sed -n 1p)" "Profile   late"
    record-merge early.tps late.tps | pprof-export -o out.pb.gz
    assert_contains "$(pprof -raw out.pb.gz)" "Duration: 200n"
}

# What cannot be merged

@test "a stream that skipped a stage is refused with the stage's name" {
    art-tokenize calls.trace >raw.tps
    perf-tokenize samples.data | frame-intern >unnamed.tps
    local mode
    for mode in "${MODES[@]}"; do
        fails_with 1 "through frame-intern" record-merge "$mode" raw.tps -o out.tps
        fails_with 1 "frame-symbolize" record-merge "$mode" unnamed.tps -o out.tps
    done
}

@test "kinds and columns that are not built in pass through, or are counted" {
    load_as own <<'END'
{"kind":"header","origin":"100","order":"thread"}
{"kind":"schema","name":"allocation","columns":{"ts":"time","in":"ref(mapping)"}}
{"kind":"mapping","id":1,"name":"[heap]"}
{"kind":"allocation","ts":1,"in":1}
{"kind":"allocation","ts":2,"in":1}
{"kind":"sample","stack":["f"],"request":17}
{"kind":"end","status":"ok"}
END
    record-merge --strict inlined.tps own.tps -o merged.tps
    assert_equal "$(rows allocation ts,in merged.tps)" $'101\t3\n102\t3'
    assert_equal "$(rows mapping id,name merged.tps | tail -n 1)" $'3\t[heap]'
    assert_equal "$(rows sample request merged.tps | tail -n 1)" 17

    run -0 record-merge --aggregate own.tps -o merged.tps
    assert_contains "$output" "2 rows of the custom kind allocation were dropped"
    assert_contains "$output" "1 row lost the custom column sample.request"
    run -1 record-merge --aggregate --strict own.tps -o merged.tps
}

@test "instruction trace keeps its rows and sets, and --aggregate counts the rows that it drops" {
    record-merge etm.tps etm.tps -o merged.tps
    assert_equal "$(rows range start,end merged.tps)" "$(rows range start,end etm.tps etm.tps)"
    assert_equal "$(rows etm_configuration id,set_id merged.tps)" $'1\t1\n2\t2'
    assert_equal "$(rows etm_chunk id,chunk_set_id merged.tps | sort -u)" $'1\t1\n2\t2'
    assert_contains "$(record-merge --aggregate etm.tps | profile-report)" "--aggregate keeps only the totals"
}

@test "a failed input fails the merge, and whatever reads it" {
    without_end odd.tps >cut.tps
    echo old >out.tps
    local mode
    for mode in "${MODES[@]}"; do
        fails_with 1 "cut.tps" record-merge "$mode" calls.tps cut.tps -o out.tps
        assert_equal "$(<out.tps)" old
        run -1 record-merge "$mode" --expect 2 calls.tps -o out.tps
        run -1 sh -c "record-merge $mode calls.tps cut.tps | stack-fold"
    done
}

@test "--keep-going leaves a failed input out whole, and counts it" {
    without_end odd.tps >cut.tps
    run -1 sh -c 'art-tokenize missing.trace >failed.tps'
    stack-fold calls.tps >expected
    record-merge --keep-going --aggregate failed.tps cut.tps calls.tps -o out.tps
    stack-fold out.tps | cmp - expected
    assert_contains "$(profile-report out.tps)" "2 inputs failed and are left out"

    record-merge --keep-going failed.tps calls.tps -o out.tps
    stack-fold out.tps | cmp - expected
    assert_equal "$(rows header origin out.tps)" "$(rows header origin calls.tps)"
    record-merge --keep-going cut.tps calls.tps -o out.tps
    stack-fold out.tps | cmp - expected
    assert_contains "$(profile-report out.tps)" "1 input failed and is left out"
}

@test "--keep-going changes no row or loss of a merge in which nothing fails" {
    local inputs=(calls.tps samples.tps jit.tps etm.tps inlined.tps)
    record-merge "${inputs[@]}" | record-dump | sort >expected
    grep -q merged_clocks_differ expected
    record-merge --keep-going "${inputs[@]}" | record-dump | sort | cmp - expected
}

@test "--keep-going gives the same bytes when a whole share of the inputs fails" {
    without_end odd.tps >cut.tps
    local merge=(record-merge --aggregate --keep-going)
    "${merge[@]}" cut.tps -o share.tps
    "${merge[@]}" share.tps calls.tps | cmp - <("${merge[@]}" cut.tps calls.tps)
    fails_with 1 "every input failed" stack-fold share.tps
}

# Labels

@test "labels and input names reach filters, reports, pprof and SQL" {
    need go jq sqlite3
    art-tokenize --label build=new odd.trace | frame-intern >new.tps
    cp calls.trace again.trace
    art-tokenize --label build=new again.trace | frame-intern >again.tps
    local options
    for options in "" "--aggregate --keep-inputs"; do
        # shellcheck disable=SC2086 # several options
        record-merge $options calls.tps new.tps | record-merge $options --label night=3 - again.tps >merged.tps
        assert_equal "$(by input merged.tps)" $'again.trace 12000000\ncalls.trace 12000000\nodd.trace 12000000'
        assert_equal "$(by label:build merged.tps)" $'new 24000000\nold 12000000'
        assert_equal "$(by label:night merged.tps)" "3 36000000"
        record-filter --label input=odd.trace merged.tps | stack-fold | cmp - <(stack-fold new.tps)
        record-filter --label build=old merged.tps | stack-fold | cmp - <(stack-fold calls.tps)

        pprof-export merged.tps -o out.pb.gz
        assert_contains "$(pprof -top -tagfocus build=new out.pb.gz)" "accounting for 24ms"
        assert_contains "$(pprof -top -tagfocus input=odd.trace out.pb.gz)" "accounting for 12ms"

        sqlite-export merged.tps -o out.db
        assert_equal "$(sql "SELECT key, value, sum(weight) FROM self_weight JOIN label USING (utid)
            WHERE value IN ('new', 'odd.trace', '3') GROUP BY 1, 2")" \
            $'build|new|24000000\ninput|odd.trace|12000000\nnight|3|36000000'
    done

    record-merge --aggregate calls.tps new.tps -o merged.tps
    assert_equal "$(by label:build merged.tps)" $'new 12000000\nold 12000000'
    assert_equal "$(by input merged.tps)" "merged 24000000"
}

@test "weight with no thread is labelled too" {
    need jq
    echo 'f 3' >a.folded
    echo 'f 4' >b.folded
    folded-tokenize a.folded b.folded | record-merge >merged.tps
    assert_equal "$(by input merged.tps)" $'a.folded 3\nb.folded 4'
    assert_equal "$(record-filter --label input=b.folded merged.tps | stack-fold)" "f 4"
    assert_equal "$(stack-fold --root process merged.tps)" "f 7"
}

@test "for one key, --label outranks a thread's label, and that its stream's" {
    need jq
    load_as a --label team=zebra --label site=west <<'END'
{"kind":"thread","id":1,"tid":1,"labels":["team=mouse"]}
{"kind":"sample","thread_id":1,"stack":["f"]}
END
    local mode
    for mode in "${MODES[@]}"; do
        assert_equal "$(record-merge "$mode" a.tps | by label:team)" "$(by label:team a.tps)"
        assert_equal "$(record-merge "$mode" --label team=ant a.tps | by label:team)" "ant 1"
        assert_equal "$(record-merge "$mode" --label team=ant a.tps | by label:site)" "west 1"
    done
}

# The driver

@test "the driver merges any mix of inputs" {
    need jq sqlite3
    tracepipe --aggregate calls.trace samples.data odd.tps -o totals.tps
    tracepipe --aggregate --jobs 3 odd.tps samples.data calls.trace --format tps | cmp - totals.tps
    tracepipe --merge --label night=3 calls.trace samples.data odd.tps -o merged.tps -o out.db
    assert_equal "$(rows header input merged.tps totals.tps)" $'merged\nmerged'
    assert_equal "$(sql 'SELECT count(*) FROM slice')" 14
    assert_equal "$(rows slice ts totals.tps)" ""

    local name
    for name in totals merged; do
        assert_equal "$(tracepipe $name.tps --event methods --format folded | total_weight)" 24000000
        assert_equal "$(tracepipe $name.tps --event cpu-clock --format folded | total_weight)" 6500
    done
    assert_equal "$(by label:night --event methods merged.tps)" "3 24000000"
    tracepipe merged.tps --where input=odd.trace --event methods --format folded | cmp - <(stack-fold odd.tps)
}

@test "the driver runs no stage that merging makes idle, and says what it cannot do" {
    assert_equal "$(tracepipe -n --aggregate calls.trace -o out.tps)" \
        "art-tokenize --totals calls.trace | record-merge --aggregate -o out.tps"
    fails_with 0 "--label does nothing for saved streams" tracepipe --label a=b calls.trace odd.tps
    fails_with 2 "leave out --merge" tracepipe --merge calls.trace -o out.autofdo
}
