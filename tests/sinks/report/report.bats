load ../../support/common
# bats file_tags=quick
load ../../support/totals

# rows FIELDS OPTION...: prints those fields of each row of the JSON report, joined by spaces.
rows() {
    profile-report --format json "${@:2}" | jq -r ".rows[] | [$1] | join(\" \")"
}

@test "the overview keeps an idle thread from burying the main one" {
    make_app
    assert_equal "$(profile-report --top 2 app.tps)" "\
Profile   app
Duration  1.00 s
Event     method calls
Total     1.00 s wall time, 51.0 ms CPU time, 11 calls

Threads by CPU time
  CPU time     %  wall time  calls  tid  thread
   50.0 ms  98.0     100 ms      7  100  main
   1.00 ms   2.0     900 ms      4  101  worker

Functions of the main thread by self wall time (top 2 of 3)
     self     %    total     %  self CPU time  calls  function
  60.0 ms  60.0  60.0 ms  60.0        15.0 ms      5  app.ui.View.draw
  30.0 ms  30.0  30.0 ms  30.0        30.0 ms      1  app.io.Disk\$Reader.read

Hot paths of the main thread by wall time (0.5% or more)
    total      %     self  function
   100 ms  100.0  10.0 ms  app.Main.run
  60.0 ms   60.0  40.0 ms  ├ app.ui.View.draw
  20.0 ms   20.0  20.0 ms  │ app.ui.View.draw
  30.0 ms   30.0  30.0 ms  └ app.io.Disk\$Reader.read

Functions by self CPU time (top 2 of 4)
     self     %    total     %  self wall time  calls  function
  30.0 ms  58.8  30.0 ms  58.8         30.0 ms      1  app.io.Disk\$Reader.read
  15.0 ms  29.4  15.0 ms  29.4         60.0 ms      5  app.ui.View.draw

Hot paths by CPU time (2% or more)
    total     %     self  function
  50.0 ms  98.0  5.00 ms  app.Main.run
  30.0 ms  58.8  30.0 ms  ├ app.io.Disk\$Reader.read
  15.0 ms  29.4  10.0 ms  └ app.ui.View.draw
  5.00 ms   9.8  5.00 ms    app.ui.View.draw"
}

@test "--weight ranks all threads by that weight" {
    make_app
    run profile-report --weight wall --top 1 app.tps
    assert_contains "$output" "900 ms  90.0  900 ms  90.0        1.00 ms      4  java.lang.Object.wait"
    [[ $output != *"main thread"* ]]
}

@test "the calls of a sampled trace are appearances" {
    make_app --sampled
    run profile-report app.tps
    assert_contains "$output" "11 appearances"
    [[ $output != *"  calls  "* ]]
}

@test "samples and instructions are named with their counts" {
    make_node
    assert_contains "$(profile-report node.tps)" "Total     10,000 cycles, 12 samples"
    make_profile etm --event instructions <<<'main loop 1234'
    assert_contains "$(profile-report etm.tps)" "Total     1,234 instructions"
}

@test "totals count each stack once, on random stacks full of recursion" {
    need jq
    awk 'BEGIN { srand(1); for (i = 0; i < 500; i++) { stack = "f" int(rand() * 9)
        while (rand() < 0.85) stack = stack ";f" int(rand() * 9)
        print "t" i % 3, stack, 1 + int(rand() * 99) } }' >table
    make_profile random --event cycles <table
    assert_equal "$(rows .name,.self,.total random.tps | sort)" "$(awk '{
        depth = split($2, frames, ";"); self[frames[depth]] += $3; delete seen
        for (i = 1; i <= depth; i++) if (!seen[frames[i]]++) total[frames[i]] += $3
    } END { for (name in total) print name, self[name], total[name] }' table | sort)"
}

@test "callers and callees split a function's weight, and recursion is neither" {
    need jq
    make_profile calls --event cycles <<'EOF'
main a;sort 1
main a;sort;sort;swap 2
main b;sort;compare 4
main b;sort;compare;sort 8
main sort 16
main b;swap 32
EOF
    assert_equal "$(rows .name,.self,.total --callers '^sort$' calls.tps)" \
        $'[root] 16 16\nb 0 12\ncompare 8 8\na 1 3'
    assert_equal "$(rows .name,.self,.total --callees '^sort$' calls.tps)" $'compare 4 12\nswap 2 2'
    run profile-report --callers sort --callees sort calls.tps
    assert_contains "$output" $'Callers of sort by total cycles\n  The matching functions have 25 self and 31 total.'
    assert_contains "$output" "Callees of sort"
    fails_with 1 "no function matches" profile-report --callers shuffle calls.tps
}

@test "--by groups by binary, line, process and package" {
    need jq
    make_node
    make_app
    assert_equal "$(rows .name,.self,.total --by binary node.tps)" \
        $'[kernel] 4000 4000\n[unknown] 3000 3000\n/bin/redis 2000 2000\n/bin/node 1000 8000'
    assert_equal "$(rows .name,.detail,.total --by line --sort total --top 4 node.tps)" \
        $'[unknown] tcp_send 4000\nserve.c:10 serve 4000\nserve.c:20 serve 4000\npage.js:3 render 3000'
    assert_equal "$(rows .name,.total --by line --callers render node.tps)" "serve.c:20 3000"
    assert_equal "$(rows .name,.detail,.self --by process node.tps)" $'app7 7 8000\napp9 9 2000'
    assert_equal "$(rows .name,.total_calls --by package app.tps)" \
        $'java.lang 4\napp.ui 5\napp.io 1\napp 7'
}

@test "--by input and label trace weight to its run, and threads of several runs go by name" {
    need jq
    make_profile one --event cycles <<<'main|1|1 f 1'
    make_profile two --event cycles <<<'main|2|2 f 2'
    { cat one.tps && record-load --label build=b --label builder=x two; } >both.tps
    assert_equal "$(rows .name,.self --by input both.tps)" $'two 2\none 1'
    assert_equal "$(rows .name,.self --by label:build both.tps)" $'b 2\n[none] 1'
    assert_equal "$(rows .name,.self --by thread both.tps)" "main 3"
}

@test "names stay text in CSV, JSON and the terminal" {
    need jq
    make_profile names --event cycles <<'EOF'
main =1+1 4
main %20@sum 3
main f(a,%20"b") 2
main %1B[2Jx%0Ay 1
EOF
    profile-report --format csv names.tps >names.csv
    assert_equal "$(head -n 1 names.csv)" \
        name,detail,self,self_percent,total,total_percent,unit,self_period,total_period,self_samples,total_samples
    assert_equal "$(python -c 'import csv, sys
for row in csv.DictReader(sys.stdin): print(row["name"], row["self_percent"])' <names.csv)" \
        $'\'=1+1 40\n\' @sum 30\nf(a, "b") 20\n [2Jx y 10'
    assert_equal "$(rows .name --top 1 names.tps)" "=1+1"
    [[ $(profile-report names.tps) != *$'\e'* ]]
}

@test "the report lists what was left out" {
    need jq
    make_app
    make_node
    assert_contains "$(profile-report -q app.tps node.tps)" $'Notes\n  only one of several events is shown'
    assert_equal "$(profile-report -q --format json app.tps node.tps | jq -r '.losses[].cause')" \
        other_events
}

@test "wrong usage is named" {
    make_app
    fails_with 2 "--by takes" profile-report --by label: app.tps
    fails_with 2 "--callers '('" profile-report --callers '(' app.tps
    fails_with 2 "grouped by function" profile-report --callers run --by thread app.tps
    fails_with 2 "one table" profile-report --callers run --callees run --format csv app.tps
}

@test "real method traces give their known totals and top methods" {
    need jq
    need_corpus
    local trace weight key expected=$CORPUS/art/EXPECTED.json
    for trace in "$CORPUS"/art/*.trace.gz; do
        art-tokenize -q "$trace" | frame-intern -q --totals >a.tps
        jq ".files[\"${trace##*/}\"]" "$expected" >known
        for weight in wall cpu calls; do
            key=top_self_${weight}_ns
            [[ $weight != calls ]] || key=top_calls
            [[ $(jq "has(\"$key\")" known) == true ]] || continue
            assert_equal "$(rows .name,.self --weight $weight --top 5 a.tps | grep -v ' 0$')" \
                "$(jq -r ".${key}[] | join(\" \")" known)"
        done
        assert_equal "$(profile-report --format json --weight cpu a.tps | jq .total)" \
            "$(jq .total_cpu_ns known)"
    done
}

@test "on real perf, pprof and ETM input, self weights are those of simpleperf, pprof and OpenCSD" {
    need go jq
    need_corpus
    # Peers spell some names differently, so the sorted weights are compared without them.
    self_weights() {
        rows .self -q "$@" | grep -vx 0 | sort -n
    }

    local stem=$CORPUS/perf/simpleperf/perf_display_bitmaps
    tracepipe -q "$stem.data" --hide-art -o perf.tps
    assert_equal "$(self_weights perf.tps)" "$(awk -v RS= -F '\n' '{
        sub(/^[ \t]*[0-9a-f]+ /, "", $2); sub(/ \([^(]*\)$/, "", $2) # the address and the binary
        count = split($1, heading, " "); self[$2] += heading[count - 1]
    } END { for (leaf in self) printf "%.0f\n", self[leaf] }' "$stem.perf-script" | sort -n)"

    local profile=$CORPUS/pprof/go-sample-cpu.pb.gz
    tracepipe -q "$profile" -o go.tps
    assert_equal "$(self_weights go.tps)" \
        "$(go tool pprof -symbolize=none -unit=ns -nodefraction=0 -top "$profile" |
            awk 'sub(/ns$/, "", $1) && $1 > 0 { print $1 }' | sort -n)"

    tracepipe -q "$CORPUS/etm/snapshots/ete/001-ack_test" -o etm.tps
    assert_equal "$(self_weights etm.tps | total_weight)" \
        "$(jq '[.inputs | to_entries[] | select(.key | test("/001-ack_test:")) | .value[].instructions] | add' \
            "$CORPUS/etm/EXPECTED.json")"
}

@test "a count of one is in the singular" {
    assert_contains "$(echo 'main 1' | tracepipe -)" $'Total     1 sample\n'
    assert_contains "$(echo 'main 2' | tracepipe -)" $'Total     2 samples\n'
}

@test "JIT code in anonymous memory shows as [JIT], and programs get the name of its mapping" {
    python -c 'from support import export_inputs as inputs
recording, dump = inputs.jitted()
recording.mmap(20, 42, inputs.JIT, 0x1000, "//anon")
recording.write("jit.data")
dump.write("jit-42.dump")'
    assert_contains "$(tracepipe jit.data --jitdump jit-42.dump)" "[JIT]   second"
    assert_contains "$(tracepipe jit.data --jitdump jit-42.dump --format csv)" "second,//anon,"
}
