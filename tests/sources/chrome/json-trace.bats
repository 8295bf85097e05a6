#!/usr/bin/env bats
# json-trace-tokenize on traces. Times are microseconds in the input, and nanoseconds in the output.
# shellcheck disable=SC2154 # run sets stderr

load ../../support/common

# trace: writes t.json from jq objects on stdin. They are on thread 7 unless they say otherwise.
trace() {
    jq -n "[$(paste -sd,) | {pid: 7, tid: 7} + .]" >t.json
}

folded() {
    tracepipe --strict --format folded --root none "$@"
}

@test "complete events nest in any order, and equal ones by the writer's habit" {
    trace <<'END'
{ph: "X", name: "inner", ts: 10, dur: 5}
{ph: "X", name: "outer", ts: 10, dur: 5}
{ph: "X", name: "next", ts: 15, dur: 2}
{ph: "X", name: "all", ts: 5, dur: 20}
END
    assert_equal "$(folded t.json)" $'all 13000\nall;next 2000\nall;outer;inner 5000'
    jq reverse t.json >parents-first.json
    assert_equal "$(folded parents-first.json)" "$(folded t.json)"
}

@test "a begin and a complete event at one instant nest in the file's order" {
    trace <<'END'
{ph: "X", name: "task", ts: 0, dur: 9}, {ph: "B", name: "layout", ts: 0}
{ph: "X", name: "style", ts: 0, dur: 1}, {ph: "E", ts: 3}
END
    assert_equal "$(folded t.json)" $'task 6000\ntask;layout 2000\ntask;layout;style 1000'
}

@test "shuffled events of random trees give the self times that they were made with" {
    python "$BATS_TEST_DIRNAME/random_trees.py" t.json >expected
    assert_equal "$(folded --exact-names t.json | sort)" "$(sort expected)"
}

@test "a slice that cannot nest keeps its time on another track, and rounding is forgiven" {
    trace <<'END'
{ph: "X", name: "a", ts: 0, dur: 100}
{ph: "X", name: "astride", ts: 50, dur: 100}
{ph: "X", name: "b", ts: 200, dur: 10}
{ph: "X", name: "child", ts: 205, dur: 6}
{ph: "X", name: "c", ts: 300, dur: 11}
{ph: "X", name: "sibling", ts: 310, dur: 10}
END
    assert_equal "$(folded t.json --root thread)" "7;a 100000
7;b 5000
7;b;child 5000
7;c 10000
7;sibling 10000
overlapping slices;astride 100000"
}

@test "an end closes the slice that it names, or else the innermost" {
    trace <<'END'
{ph: "E", name: "began earlier", ts: 0}
{ph: "B", name: "a", ts: 1}, {ph: "B", name: "empty", ts: 2}, {ph: "E", ts: 2}
{ph: "E", name: "stranger", ts: 3}
{ph: "B", name: "b", ts: 4}, {ph: "E", name: "a", ts: 6}, {ph: "E", name: "b", ts: 10}
{ph: "X", name: "still open", ts: 20}, {ph: "i", name: "mark", ts: 25}
END
    assert_equal "$(folded t.json)" $'a 3000\na;b 2000\nb 4000\nstill open 5000'
    assert_contains "$(folded t.json --weight calls)" "still open;mark 1"
}

@test "asynchronous slices pair by category and id, and a local id within its process" {
    trace <<'END'
{ph: "b", name: "load", cat: "net", id: "0x1", ts: 0}
{ph: "b", name: "paint", cat: "gfx", id: "0x1", ts: 1}
{ph: "b", name: "dns", cat: "net", id: "0x1", ts: 2}
{ph: "e", name: "dns", cat: "net", id: "0x1", ts: 5, tid: 8}
{ph: "e", name: "load", cat: "net", id2: {global: "0x1"}, ts: 10, pid: 9}
{ph: "e", name: "paint", cat: "gfx", id: "0x1", ts: 21}
{ph: "b", name: "mine", id2: {local: 5}, ts: 30}, {ph: "b", name: "yours", id2: {local: 5}, ts: 31, pid: 9}
{ph: "e", id2: {local: 5}, ts: 32}, {ph: "e", id2: {local: 5}, ts: 35, pid: 9}
{ph: "S", name: "old", id: 1, ts: 40}, {ph: "F", name: "old", id: 1, ts: 46}
END
    assert_equal "$(folded t.json | xargs)" \
        "load 7000 load;dns 3000 mine 2000 old 6000 paint 20000 yours 4000"
}

@test "times keep their nanoseconds, however they are written" {
    echo '[{"ph":"X","name":"a","ts":1700000000123456.789,"dur":"1.5","tts":7,"tdur":1e-1}]' >t.json
    assert_equal "$(tracepipe t.json --format tps | record-dump --kind slice --fields ts,dur,cpu_dur)" \
        $'1700000000123456789\t1500\t100'
    trace <<<'{ph: "X", name: "launch", ts: -10, dur: 10}, {ph: "X", name: "build", ts: 2, dur: 1}'
    assert_equal "$(tracepipe t.json --strict --format tps | record-dump --kind slice --fields ts | xargs)" \
        "0 12000"
}

@test "names may come last, ids may be text, and thread 0 is the main one unless there is another" {
    trace <<'END'
{ph: "X", name: "a", ts: 1, dur: 1, tid: 0}
{ph: "X", name: "b", ts: 2, dur: 1, pid: "Spans", tid: "stream 7"}
{ph: "X", name: "c", ts: 3, dur: 1, pid: 1, tid: 0}, {ph: "X", name: "d", ts: 3, dur: 1, pid: 1, tid: 1}
{ph: "X", name: "e", ts: 4, dur: 1, tid: 140737353971520}
{ph: "M", name: "process_name", args: {name: "cmake"}}
{ph: "M", name: "thread_name", pid: 1, tid: 0, args: {name: "Critical Path"}}
END
    assert_equal "$(folded t.json --root thread)" "140737353971520;e 1000
1;d 1000
Critical Path;c 1000
cmake;a 1000
stream 7;b 1000"
    assert_contains "$(folded t.json --root process)" "Spans;b 1000"
}

@test "each argument of a counter event is a counter" {
    trace <<'END'
{ph: "C", name: "heap", ts: 2, args: {used: 5, load: "0.25"}}
{ph: "C", name: "heap", ts: 1, args: {used: 3}}
END
    json-trace-tokenize --strict t.json -o t.tps
    assert_equal "$(record-dump --kind counter_track --fields name,scope t.tps)" \
        $'heap used\tprocess\nheap load\tprocess'
    assert_equal "$(record-dump --kind counter --fields ts,track,value,real t.tps | xargs)" \
        "1000 1 3 2000 1 5 2000 2 0 0.25"
}

@test "--slice-arg tells slices apart by an argument" {
    trace <<'END'
{ph: "B", name: "Source", ts: 0, args: {detail: "a.h"}}
{ph: "X", name: "Source", ts: 1, dur: 1, args: {other: {detail: "no"}, detail: "b.h"}}
{ph: "E", name: "Source", ts: 5}
END
    assert_equal "$(folded t.json --slice-arg detail)" $'Source a.h 4000\nSource a.h;Source b.h 1000'
}

@test "the ways that writers leave a file are all whole" {
    local event='{"args":{"ph":"B"},"ph":"X","name":"a","ts":1,"dur":2}' text
    for text in "[$event" "[$event," "[$event, ]" "[$event,{}]" $'\xef\xbb\xbf\r\n'"[$event]" \
        "{\"other\":[{}],\"traceEvents\":[$event,"$'\n'"],\"samples\":[{\"ts\":1}]}" \
        "{\"otherData\":\"$(printf '%0200000d' 0)\",\"traceEvents\":[$event]}"; do
        assert_equal "$(folded - <<<"$text")" "a 2000"
        assert_equal "$(gzip <<<"$text" | folded -)" "a 2000"
    done
}

@test "damage is counted, and what can be read is kept" {
    local event='{"ph":"X","name":"a","ts":1,"dur":2}'
    damaged() {
        run -0 --separate-stderr tracepipe --format folded --root none - <<<"$1"
        assert_equal "$output" "a 2000"
        assert_one_line "$stderr" "$2"
    }
    damaged "[$event,{\"ph\":" "cut short"
    damaged "{\"traceEvents\":[$event" "cut short"
    damaged "[$event,oops,$event]" "near byte 39"
    damaged '[{"args":{"x":NaN,"y":-inf},"ph":"X","name":"a","ts":1,"dur":2}]' "2 values are not valid JSON"
    damaged "[$event,{\"ph\":\"X\",\"ts\":\"soon\"}]" "1 of 2 events"
    fails_with 1 "no slices, samples or counters" tracepipe - <<<'{"traceEvents":[]}'
}

@test "each total equals clang's own" {
    printf '#include <map>\n#include <string>\nint f() { return std::map<std::string, int>()["a"]; }\n' >a.cpp
    clang++ -c -ftime-trace -ftime-trace-granularity=0 a.cpp
    tracepipe --strict a.json --exact-names --by function --top 1000 -o report.json
    python - <<'END'
import json
events = json.load(open("a.json"))["traceEvents"]
totals = {e["name"][6:]: e for e in events if e["name"].startswith("Total ")}
rows = {row["name"]: row for row in json.load(open("report.json"))["rows"]}
assert len(totals) > 5 and rows.keys() == totals.keys(), rows.keys() ^ totals.keys()
for name, total in totals.items():
    # clang sums nanoseconds, and rounds each event's ends to microseconds.
    assert abs(rows[name]["total"] / 1000 - total["dur"]) <= total["args"]["count"] + 1, name
END
}

@test "a DevTools trace has the slices and samples that jq finds in it" {
    need_corpus
    zstd -dc "$CORPUS/timelines/chrome116-devtools.json.zst" >t.json
    tracepipe --strict "$CORPUS/timelines/chrome116-devtools.json.zst" -o t.tps
    assert_equal "$(record-dump --kind slice t.tps | jq -s '[.[] | select(.name == "RunTask") | .dur] | add')" \
        "$(jq '[.traceEvents[] | select(.name == "RunTask") | .dur * 1000] | add' t.json)"
    assert_equal "$(record-dump --kind slice t.tps | wc -l)" \
        "$(jq '[.traceEvents[] | select(.ph | test("[XbIR]"))] | length' t.json)"
    assert_equal "$(folded t.tps --event js-time --weight samples --root thread | awk '/;gamma /' | total_weight)" \
        "$(jq '[.traceEvents[].args.data.cpuProfile? // empty] |
            [.[].nodes[]? | select(.callFrame.functionName == "gamma").id] as $ids |
            [.[].samples[]? | select(IN($ids[]))] | length' t.json)"
    assert_equal "$(folded t.tps --event js-time --root thread | cut -d';' -f1 | uniq)" CrRendererMain
}
