#!/usr/bin/env bats
# json-trace-tokenize on V8's CPU and heap profiles.
# shellcheck disable=SC2154,SC2016 # run sets stderr, and jq has its own variables

load ../../support/common

NODE='def node($id; $name; $line): {id: $id, callFrame:
    {functionName: $name, url: "file:///app/a.js", lineNumber: $line, columnNumber: 0}};'

# The samples are at 110, 140, 130 and 170 microseconds, so they last 20, 30, 10 and 5.
cpu_profile() {
    jq -n "$NODE"'{samples: [2, 3, 4, 3], timeDeltas: [10, 30, -10, 40], startTime: 100, endTime: 175,
        nodes: [node(3; "run"; 4) + {positionTicks: [{line: 6, ticks: 1}, {line: 7, ticks: 1}]},
                node(1; "(root)"; -1) + {children: [2]}, node(2; ""; 0) + {children: [3, 4]},
                node(4; "run"; 9)]}'
}

folded() {
    tracepipe --strict --format folded --root none "$@"
}

@test "a sample lasts until the next in time, and has its script and line" {
    cpu_profile >t.cpuprofile
    assert_equal "$(folded t.cpuprofile)" $'(anonymous) a.js:1:1 20000\n(anonymous) a.js:1:1;run 45000'
    assert_equal "$(tracepipe t.cpuprofile --format json --by function |
        jq -c '[.rows[] | select(.name == "run").self]')" "[35000,10000]"
    assert_equal "$(json-trace-tokenize t.cpuprofile | record-dump --kind frame --fields file,line | sort | xargs)" \
        "/app/a.js 1 /app/a.js 10 /app/a.js 6 /app/a.js 7"
}

@test "chunks add up by process and id, on the thread that started the profile" {
    jq -n "$NODE"'def chunk($pid; $data): {args: {data: $data}, ph: "P", name: "ProfileChunk", id: "0x1", pid: $pid, tid: 99};
        [{ph: "M", name: "thread_name", pid: 1, tid: 2, args: {name: "js"}},
         {ph: "P", name: "Profile", id: "0x1", pid: 1, tid: 2, args: {data: {startTime: 100}}},
         chunk(1; {cpuProfile: {nodes: [node(1; "(root)"; -1), node(2; "f"; 0) + {parent: 1}], samples: [2]}, timeDeltas: [1]}),
         chunk(5; {cpuProfile: {nodes: [node(2; "other"; 0)], samples: [2, 2]}, timeDeltas: [1, 7]}),
         {ph: "i", name: "mark", ts: 1, args: {data: {startTime: 5, timeDeltas: [50]}}},
         chunk(1; {cpuProfile: {nodes: [node(3; "g"; 1) + {parent: 2}], samples: [3, 2]}, timeDeltas: [2, 3], lines: [8, 0]})]' >t.json
    assert_equal "$(folded t.json --event js-time --root thread | xargs)" \
        "99;other 14000 js;f 5000 js;f;g 3000"
    assert_equal "$(json-trace-tokenize t.json | record-dump --kind sample --fields ts | tail -n 3 | xargs)" \
        "101000 103000 106000"
    assert_contains "$(json-trace-tokenize t.json | record-dump --kind frame --fields name,line)" $'g\t8'
}

@test "a whole profile inside a trace event reads as it does alone" {
    cpu_profile >t.cpuprofile
    jq '[{ph: "I", name: "CpuProfile", ts: 1, args: {data: {cpuProfile: .}}}]' t.cpuprofile >t.json
    assert_equal "$(folded t.json)" "$(folded t.cpuprofile)"
}

@test "a damaged profile loses only what it lacks, and a loop or a snapshot is refused" {
    cpu_profile | jq '.samples[0] = 77' >t.cpuprofile
    run -0 --separate-stderr tracepipe t.cpuprofile --format folded
    assert_equal "$(total_weight <<<"$output")" 45000
    assert_one_line "$stderr" "1 of 4 samples (25%) was skipped: the profile lacks its node"
    cpu_profile | jq '.timeDeltas |= .[:2]' >t.cpuprofile
    run -0 --separate-stderr tracepipe t.cpuprofile --format folded
    assert_one_line "$stderr" "2 of 4 samples (50%) were skipped: the profile lacks their time"
    cpu_profile | jq '.nodes[0].children = [1]' >t.cpuprofile
    fails_with 1 "its own ancestor" tracepipe t.cpuprofile
    fails_with 1 "node --heap-prof" tracepipe - <<<'{"snapshot":{"meta":{"node_fields":[]}},"nodes":[1]}'
}

@test "node's own profiles have the samples and bytes that jq finds in them" {
    cat >app.js <<'END'
const kept = [];
function fill() { for (let i = 0; i < 100; i++) kept.push(new Array(10000).fill(i)); }
function spin() { const end = Date.now() + 50; while (Date.now() < end); }
fill();
spin();
END
    node --cpu-prof --cpu-prof-name=t.cpuprofile --heap-prof --heap-prof-name=t.heapprofile app.js
    assert_equal "$(folded t.cpuprofile | total_weight)" \
        "$(jq '(.endTime - .startTime - .timeDeltas[0]) * 1000' t.cpuprofile)"
    assert_equal "$(folded t.cpuprofile --weight samples | grep ';spin [0-9]' | total_weight)" \
        "$(jq '[.nodes[] | select(.callFrame.functionName == "spin").id] as $ids |
            [.samples[] | select(IN($ids[]))] | length' t.cpuprofile)"
    assert_equal "$(folded t.heapprofile | total_weight)" "$(jq '[.. | .selfSize? // 0] | add' t.heapprofile)"
    assert_equal "$(folded t.heapprofile --weight samples | total_weight)" "$(jq '.samples | length' t.heapprofile)"
}
