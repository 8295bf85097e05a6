load ../../support/common
load ../../support/totals

# changes FILTER OPTION...: runs a jq filter that gives arrays on the comparison, and prints them.
changes() {
    profile-diff --format json "${@:2}" | jq -r "$1 | map(tostring) | join(\" \")"
}

# The total goes from 100 ms to 110 ms.
make_pair() {
    make_profile base <<<$'main run;slower 40\nmain run;same 40\nmain run;removed 20'
    make_profile new <<<$'main run;slower 60\nmain run;same 40\nmain run;added 10'
}

# make_runs NAME WEIGHT...: a run for each weight, NAME1.tps and so on.
make_runs() {
    local name=$1 number=0 weight
    for weight in "${@:2}"; do
        make_profile "$name$((++number))" <<<"main run;work $weight"
    done
}

@test "the table lists what grew and shrank" {
    make_pair
    assert_equal "$(profile-diff --top 3 base.tps new.tps)" "\
Event   method calls, by wall time
Base    100 ms in base
New     110 ms in new
Change  +10.0 ms (+10.0%)

Functions by change in self wall time
    change       %     base      new  function
  -20.0 ms    gone  20.0 ms     0 ns  removed
  +20.0 ms  +50.0%  40.0 ms  60.0 ms  slower
  +10.0 ms     new     0 ns  10.0 ms  added

Functions by change in total wall time (top 3 of 4)
    change       %     base      new  function
  -20.0 ms    gone  20.0 ms     0 ns  removed
  +20.0 ms  +50.0%  40.0 ms  60.0 ms  slower
  +10.0 ms     new     0 ns  10.0 ms  added"
}

@test "a profile compared with itself shows nothing, even from standard input" {
    make_app
    cp app.tps copy.tps
    assert_contains "$(profile-diff --fail-above 0 --fail-function-above 0 - app.tps <copy.tps)" \
        "No function changed."
    assert_equal "$(changes '[.self, .total, .threads, .failures]' app.tps app.tps)" "[] [] [] []"
}

@test "--normalize compares shares, and leaves the overall change real" {
    make_profile base <<<$'main a 30\nmain b 10'
    make_profile twice <<<$'main a 60\nmain b 20'
    make_profile other <<<$'main a 40\nmain b 40'
    assert_equal "$(changes '[.self, .overall.percent]' --normalize base.tps twice.tps)" "[] 100"
    assert_equal "$(changes '.self[] | [.name, .change]' --normalize base.tps other.tps)" \
        $'b 10000000\na -10000000'
}

@test "names match across lambda hashes and numbered threads" {
    make_profile base <<'EOF'
pool-1-thread-2 a.-$$Lambda$A$aaaaaaaaaaaaaaaaaaaaaaaaaaa.run;a.A.lambda$start$0 5
EOF
    make_profile new <<'EOF'
pool-3-thread-14 a.-$$Lambda$A$bbbbbbbbbbbbbbbbbbbbbbbbbbb.run;a.A.lambda$start$4 5
EOF
    assert_equal "$(changes '[.total, .threads] | map(length)' base.tps new.tps)" "0 0"
    assert_equal "$(changes '[.total, .threads] | map(length)' --exact-names base.tps new.tps)" "4 2"
    assert_equal "$(profile-diff --format svg base.tps new.tps | grep -c '^<g>')" 4
}

@test "--fail-above exits with 3 above the limit, and still writes the output" {
    make_pair
    profile-diff --fail-above 10 base.tps new.tps
    profile-diff --fail-above 0 new.tps base.tps
    fails_with 3 "wall time grew by 10.00%, over the limit of 9.5%" \
        profile-diff --fail-above 9.5% base.tps new.tps -o change.json
    assert_equal "$(jq -r '.failures[].gate' change.json)" overall
}

@test "the function gate leaves out functions below the minimum share" {
    make_pair
    run -3 --separate-stderr changes '.failures[] | [.gate, .name]' --fail-function-above 20 base.tps new.tps
    assert_equal "$output" $'self slower\nself added\ntotal slower\ntotal added'
    run -3 profile-diff --fail-function-above 60 --min-share 9 base.tps new.tps
    profile-diff --fail-function-above 60 --min-share 10 base.tps new.tps
}

@test "several runs show their spread, and noise fails no gate" {
    make_runs base 90 100 110
    make_runs noisy 95 110 125
    make_runs slow 140 150 160
    local gates=(--fail-above 5 --fail-function-above 5)
    run -0 profile-diff "${gates[@]}" --base base?.tps --new noisy?.tps
    assert_contains "$output" "Base    100 ms ± 10.0 ms in 3 runs"
    assert_contains "$output" "Change  +10.0 ms (+10.0%, within noise)"
    assert_contains "$output" "+10.0 ms  +10.0%  noise  100 ms  ± 10.0 ms  110 ms  ± 15.0 ms  work"
    run -3 profile-diff "${gates[@]}" --base base?.tps --new slow?.tps
    run -3 profile-diff "${gates[@]}" base2.tps noisy2.tps
}

@test "a function counts as zero in the runs that lack it, and noise is ranked last" {
    make_profile base1 <<<'main steady 10'
    make_profile base2 <<<'main steady 10'
    make_profile new1 <<<'main steady 11'
    make_profile new2 <<<$'main steady 11\nmain spike 100'
    assert_equal "$(changes '.self[] | [.name, .new, .noise]' --base base?.tps --new new?.tps)" \
        $'steady 11000000 false\nspike 50000000 true'
}

@test "each stream is a run, however the files are given" {
    make_runs base 90 100 110
    make_runs new 140 150
    cat base3.tps base1.tps base2.tps >all.tps
    cp new2.tps ./-new.tps
    cmp <(profile-diff --base base?.tps --new new?.tps) \
        <(profile-diff --new new1.tps --base all.tps --new=-new.tps)
}

@test "files of one side stay separate runs, whatever their formats, and a bad one is named" {
    echo 'work 10' >a.folded
    echo 'work 20' >b.folded
    echo 'work 40' >c.folded
    echo '{"traceEvents": 1' >bad.json
    folded-tokenize b.folded >b.tps
    assert_equal "$(changes '[.overall.base, .overall.new, (.base_inputs, .new_inputs | length)]' \
        --base a.folded b.tps a.folded c.folded --new c.folded b.folded)" "20 30 4 2"

    run -1 profile-diff --base a.folded bad.json b.folded --new c.folded
    [[ $output == *"bad.json: "* ]]
    assert_equal "$(changes '[.overall.base, .overall.new]' --quiet --keep-going \
        --base a.folded bad.json b.folded --new missing c.folded 2>/dev/null)" "15 40"
}

@test "the differential flame graph colours growth red and shrinkage blue" {
    make_profile base <<<$'main run;slower 40\nmain run;same 40\nmain run;removed 20'
    make_profile new <<<$'main run;slower 60\nmain run;same 40'
    profile-diff base.tps new.tps -o change.html
    node "$ROOT/tests/browser/flame.js" difference change.html
    profile-diff base.tps new.tps -o change.svg
    grep -q 'slower (base: 40.0 ms, 40.0%; new: 60.0 ms, 60.0%).*fill="#e' change.svg
    grep -q 'removed (base: 20.0 ms.*fill="#5b9cf0"' change.svg
}

@test "filters apply to both sides, and one that leaves nothing is no pass" {
    make_profile base <<<$'main run 100\nidle wait 9000'
    make_profile new <<<$'main run 110\nidle wait 9000'
    profile-diff --fail-above 5 base.tps new.tps
    run -3 profile-diff --fail-above 5 --thread main base.tps new.tps
    run -1 profile-diff --fail-above 5 --thread mian base.tps new.tps
    assert_contains "$output" "no weight to compare"
}

@test "each side takes its own R8 map, on raw traces" {
    python - <<'EOF'
from pathlib import Path
from sources.art.art_trace import Trace

for side, short in (("base", "a.a"), ("new", "b.c")):
    trace = Trace()
    trace.enter(1, f"{short}.x", wall=0)
    trace.exit(1, f"{short}.x", wall=50)
    Path(f"{side}.trace").write_bytes(trace.buffered())
    Path(f"{side}.map").write_text(f"com.app.Feed -> {short}:\n    void load() -> x\n")
EOF
    assert_equal "$(changes '[.self[].name]' base.trace new.trace)" "b.c.x a.a.x"
    assert_equal "$(changes '[.self]' --base-r8-map base.map --new-r8-map new.map base.trace new.trace)" "[]"
}

@test "each side takes its own binaries" {
    local side address
    for side in base new; do
        mkdir -p "$side/app"
        echo "int in_$side(void) { return 1; }" | cc -shared -x c - -o "$side/app/lib.so"
    done
    address=0x$(nm base/app/lib.so | awk '/in_base/ { print $1 }')
    record-load -o unnamed.tps <<EOF
{"kind": "mapping", "id": 1, "name": "/app/lib.so"}
{"kind": "frame", "id": 1, "mapping": 1, "rel_pc": "$address"}
{"kind": "callsite", "id": 1, "frame": 1}
{"kind": "sample", "thread": "main", "callsite": 1}
EOF
    assert_equal "$(changes '.self[] | [.name, .change]' --base-symfs base --new-symfs new \
        unnamed.tps unnamed.tps)" $'in_new 1\nin_base -1'
}

@test "bad input fails and leaves the old output" {
    make_pair
    make_node
    echo old >change.txt
    fails_with 1 missing.tps profile-diff base.tps missing.tps -o change.txt
    head -c 300 new.tps >cut.tps
    fails_with 1 cut.tps profile-diff --base base.tps --new new.tps cut.tps -o change.txt
    fails_with 1 "no event method calls, which the base measures" profile-diff base.tps node.tps -o change.txt
    assert_equal "$(cat change.txt)" old
    profile-diff --keep-going --base base.tps --new new.tps cut.tps
}

@test "wrong usage is named" {
    make_pair
    fails_with 2 "BASE and NEW" profile-diff base.tps
    fails_with 2 "BASE and NEW" profile-diff --base base.tps
    fails_with 2 "BASE and NEW" profile-diff base.tps --new new.tps
    fails_with 2 "standard input" profile-diff - -
    fails_with 2 "percentage" profile-diff --fail-above nan base.tps new.tps
    fails_with 2 "also an input" profile-diff base.tps new.tps -o new.tps
}

@test "a 10% slowdown planted in a real main thread is ranked first and trips a gate on it" {
    need_corpus
    local base=$CORPUS/art/fenix-buffered.trace.gz method=android.view.View.layout
    assert_contains "$(profile-diff "$base" "$base")" "No function changed."

    # Delays the main thread's clock by a tenth of its length, just after one entry to the method.
    python - "$base" <<'EOF'
import re, sys
from pathlib import Path
from sources.art.art_trace import DUAL_RECORD, ENTER, read_buffered

head, events = read_buffered(Path(sys.argv[1]))
main = int(re.search(rb"\n(\d+)\tmain\n", head)[1])
layout = int(re.search(rb"\n(0x\w+)\tandroid.view.View\tlayout\t", head)[1], 16)
times = [event.wall for event in events if event.tid == main]
records, delay = [], 0
for tid, method, action, wall, cpu in events:
    records.append(DUAL_RECORD.pack(tid, method | action, cpu, wall + delay * (tid == main)))
    if (tid, method, action) == (main, layout, ENTER):
        delay = (times[-1] - times[0]) // 10
Path("slow.trace").write_bytes(head + b"".join(records))
EOF
    assert_equal "$(changes '[.self[].name]' "$base" slow.trace)" $method
    assert_equal "$(changes '.threads[] | [.name, (.percent | round)]' "$base" slow.trace)" "main 10"
    profile-diff --fail-above 5 "$base" slow.trace
    fails_with 3 "grew by 10.00%" profile-diff --fail-above 5 --thread main "$base" slow.trace
}

@test "--scale keeps the fractions of folded input on both sides" {
    echo 'main;work 0.25' >base.folded
    echo 'main;work 0.75' >new.folded
    assert_equal "$(profile-diff --strict --scale 100 --format json base.folded new.folded |
        jq -c '.overall | [.base, .new]')" "[25,75]"
}
