#!/usr/bin/env bats
# Runs each recipe of docs/cookbook.md from the page. A test has its recipe's title as its name.
#
# A block fenced as "sh" is run, one fenced as "sh record" only where this machine can make that
# recording, and one fenced as "LANGUAGE FILE" is saved as FILE.

load ../support/common

stderr='' # bats sets it in `run`

FIXTURES=$ROOT/tests/project/cookbook
PAGE=$ROOT/docs/cookbook.md

setup() {
    common_setup
    mkdir .recipe
    awk -v title="## $BATS_TEST_DESCRIPTION" '
        /^## / && !file { inside = $0 == title }
        !inside { next }
        $0 == "```" { file = ""; next }
        $0 == "```sh" { file = ".recipe/step" ++steps; next }
        $0 == "```sh record" { file = ".recipe/record"; next }
        /^```/ { file = $2; next }
        file { print >file }' "$PAGE"
}

teardown() {
    [[ -z ${JVM_MAP:-} ]] || rm -f "$JVM_MAP"
}

# As on a fresh Debian with tracepipe installed: Debian's Python, and an include that Make finds.
as_user() {
    HOME=$PWD PATH=$BUILD/bin:/usr/bin:$PATH MAKEFLAGS="-I$ROOT/scripts" \
        bash -e -o pipefail "$@"
}

# follow [STATUS [STEP]]: runs the recipe, or one block of it, and sets `output`.
follow() {
    cat .recipe/step"${2:-}"* >.recipe/all
    run --separate-stderr as_user .recipe/all
    echo "$stderr"
    assert_equal "$status" "${1:-0}"
}

record() {
    perf record -q -N -o probe.data true 2>probe.log || skip "perf is not permitted: $(head -n 2 probe.log)"
    as_user .recipe/record
}

make_trace() {
    python "$FIXTURES/traces.py" "$@"
}

# first_row TABLE: the first row of the TABLEth table that profile-report printed.
first_row() {
    awk -v wanted="$1" '/  %  / && ++table == wanted { getline; print }' <<<"$output"
}

@test "every recipe has a test, and a link at the top" {
    local title anchor
    while read -r title; do
        grep -qF "@test \"$title\"" "$BATS_TEST_FILENAME"
        anchor=$(tr -d ',?' <<<"${title,,}" | tr ' ' -)
        grep -qF "[$title](#$anchor)" "$PAGE"
    done < <(sed -n 's/^## //p' "$PAGE")
}

@test "Cut out an Android start-up" {
    make_trace startup.trace 30000
    follow
    assert_contains "$(first_row 1)" android.Database.open
    assert_equal "$(stack-fold startup.tps | total_weight)" 35000000
    assert_contains "$(python -m support.page startup.html names)" LayoutInflater
}

@test "Explain slow frames with SQL" {
    make_trace scroll.trace 30000
    follow
    assert_equal "$(awk 'NR == 3 || NR == 4 { print $1, $2, $3 }' <<<"$output")" \
        $'android.Bitmaps.decodeFile 2 40.0\nandroid.text.Text.measure 2 8.0'
}

@test "Read an obfuscated release build" {
    need_corpus
    cp "$CORPUS/perf/simpleperf/perf_need_proguard_mapping.data" perf.data
    echo 'com.example.gallery.Grid -> b.a.a.b.c.b:' >mapping.txt
    follow
    assert_contains "$output" ' com.example.gallery'
    stack-fold release.tps >folded
    grep -qF ';com.example.gallery.Grid.onItemClick;' folded
    run -1 grep -F b.a.a.b.c.b. folded
}

@test "Take a Perfetto profile to pprof" {
    need_corpus
    cp "$CORPUS/perfetto/real/android-traced-perf.pftrace" system.pftrace
    follow
    assert_equal "$(grep -A1 'flat%' <<<"$output" | awk 'NR == 2 { print $6, $1 }')" \
        "$(jq -r '.files["real/android-traced-perf.pftrace"].top_leaves[0] | join(" ")' \
            "$CORPUS/perfetto/EXPECTED.json")"
}

@test "Why is this slow on Android though the CPU is idle?" {
    python "$ROOT/tests/sinks/report/shop_launch.py" launch.pftrace \
        10 'S|5|launching: com.shop|0' 110 'F|5|launching: com.shop|0'
    follow
    [[ $output == *"Launch    100.0 ms"*"40.0 ms  bindApplication"*"Wakers by"*binder* ]]
    grep -q inflate waits.svg
}

@test "Who allocates?" {
    python -c '
from sources.perfetto.heap_dumps import Trace, shop
trace = Trace()
shop(trace)
open("app.heapprofd", "wb").write(trace.encoded())'
    follow
    [[ $(first_row 1) == *"8.00 MiB"*decode ]]
    [[ $(first_row 2) == *"3.00 MiB"*cache ]]
    assert_contains "$(python -m support.page kept.html names)" cache
    assert_equal "$(python -m support.page kept.html total)" $((3 << 20))
}

@test "Profile a Node service" {
    cp "$FIXTURES/server.js" .
    record
    follow
    assert_contains "$(first_row 1)" 'JS:renderPage '
}

@test "Profile a JVM" {
    javac -J-XX:TieredStopAtLevel=1 -d classes "$FIXTURES/App.java"
    jar -J-XX:TieredStopAtLevel=1 --create --file app.jar --main-class App -C classes .
    record
    JVM_MAP=/tmp/perf-$(perf script -F pid | awk 'END { print $1 }').map
    follow
    assert_contains "$(first_row 1)" java
    assert_contains "$(first_row 2)" App.checksum
}

@test "Find the hot line in native code" {
    cc -O2 -g -fomit-frame-pointer -o solver "$FIXTURES/solver.c"
    record
    follow
    assert_contains "$(first_row 1)" "solver.c:$(grep -n '/\* hot' "$FIXTURES/solver.c" | cut -d: -f1)"
    assert_contains "$(first_row 2)" search
    assert_contains "$(stack-fold solver.tps)" ';main;search;distance '
}

@test "Why is this slow though the CPU is idle?" {
    cc -g -pthread -o service "$ROOT/tests/sources/perf/blocker.c"
    record >measured
    [[ $(perf evlist -i perf.data) != *:u* ]] || skip "perf may not sample the kernel here"
    follow
    [[ $output == *"Thread states"*running*runnable*blocked*service* ]]
    (($(grep ';main;await_timeout;' wall.folded | total_weight) > 100000000))
}

@test "Work on another machine" {
    cc -O2 -o solver "$FIXTURES/solver.c"
    record
    follow 0 1
    rm -r solver .debug sysroot
    tracepipe perf.data -o unnamed.folded
    grep -q 'solver+0x' unnamed.folded
    rm perf.data
    follow 0 2
    assert_contains "$(first_row 1)" search
}

# Follows a recipe's first step for hot_path.c, and records one run as etm.data and stacks.data.
build_and_record_hot_path() {
    export CFLAGS='--target=aarch64-linux-gnu -nostdlib -static'
    cp "$ROOT/tests/sinks/autofdo/hot_path.c" app.c
    follow 0 1
    python -m sinks.autofdo.record_run app

    # QEMU saw the calls that the source promises.
    assert_equal "$(xargs <calls.txt)" \
        "_start 1 by_pointer 500 by_tail_call 250 cold 4 hot 996 pass_on 250 recurse 5 run 1 step 1000"
}

@test "Optimise with clang and AutoFDO" {
    local recording
    build_and_record_hot_path
    for recording in stacks etm; do
        cp $recording.data perf.data
        follow 0 2
        qemu-aarch64 app-optimised
        assert_contains "$stderr" \
            "app.c:$(grep -n ' hot(round)' app.c | cut -d: -f1):9: remark: most popular destination"

        llvm-profdata merge --sample --text app.afdo -o profile.txt
        assert_equal "$(awk -F: '/^(hot|cold|never|step):/ { print $1, $3 }' profile.txt | sort)" \
            "$(grep -E '^(hot|cold|step) ' calls.txt)"
    done

    # A trace has every range, so each line's count is exact too.
    assert_contains "$(<profile.txt)" $'\n 3: 4 cold:4\n 5: 996 hot:996\n'
}

@test "Optimise with BOLT" {
    local recording
    build_and_record_hot_path
    for recording in stacks etm; do
        cp $recording.data perf.data
        follow 0 2
        assert_contains "$output" "traces mismatching disassembled function contents: 0 "
        qemu-aarch64 app-optimised
        llvm-bolt-16 app --data app.fdata --print-cfg -o /dev/null >functions.txt
        assert_equal "$(awk -F'[": ]+' '/^Binary Function/ { name = $3 }
            /^  Exec Count  :/ && $4 { print name, $4 }' functions.txt | LC_ALL=C sort)" "$(<calls.txt)"
    done

    # A trace has every range, so the branches that were not taken are exact too.
    (($(wc -l <edges.txt) >= 10))
    assert_equal "$(grep -Fxf edges.txt app.fdata | sort)" "$(sort edges.txt)"
}

@test "Optimise a Go program" {
    local folder status=0
    folder=$("$ROOT/scripts/conda-tool.sh" go-nocgo 2>reason) || status=$?
    ((status != 77)) || skip "$(<reason)"
    assert_equal "$status" 0

    export GO=$folder/go GOCACHE=$BUILD/conda/go-cache GOTOOLCHAIN=local CGO_ENABLED=0
    cp "$FIXTURES"/*.go .
    record
    follow 0 1
    assert_contains "$("$GO" version -m app-optimised)" "-pgo=$PWD/perf.pprof"
    assert_equal "$(./app-optimised 2>&1)" "$(./app 2>&1)"

    # Only a profile makes Go inline a function of this size.
    assert_contains "$("$GO" tool nm app)" main.mix
    run -1 grep -F main.mix <("$GO" tool nm app-optimised)

    "$GO" build -o profiled main.go profile.go
    ./profiled
    follow 0 2
    assert_contains "$output" "Type: cpu"

    # pprof matches functions by name.
    assert_equal "$("$GO" tool pprof -top perf.pprof | awk '$1 == "flat" { getline; print $NF }')" \
        "$("$GO" tool pprof -top go.pprof | awk '$1 == "flat" { getline; print $NF }')"
}

@test "Fail CI on a regression" {
    mkdir base new
    local seed
    for seed in 1 2 3 4; do
        make_trace "base/$seed.trace" 30000 "$seed"
        make_trace "new/$seed.trace" 30000 "1$seed"
    done
    follow

    # This adds under 5% to the thread, so only the function's gate can catch it.
    for seed in 1 2 3 4; do
        make_trace "new/$seed.trace" 42000 "1$seed"
    done
    follow 3
    assert_contains "$(grep -m1 -E 'android\.|com\.example' <<<"$output")" android.Database.open
    assert_contains "$(python -m support.page change.html names)" Database.open
}

@test "Sum a night of runs, and find the spike" {
    mkdir -p runs/late
    make_trace runs/1.trace 30000
    make_trace "runs/late/it's slow.trace" 80000
    make_trace runs/3.trace 31000
    follow
    assert_contains "$(first_row 1)" "it's slow.trace"
    assert_equal "$(stack-fold night.tps | grep Database.open | total_weight)" 141000000

    rm night.tps
    echo nonsense >runs/4.trace
    follow 1
    assert_contains "$stderr" runs/4.trace
    [[ ! -e night.tps ]]
}

@test "Keep a folder of profiles up to date" {
    mkdir runs
    make_trace runs/1.trace 30000
    make_trace runs/2.trace 31000
    follow
    make_trace runs/3.trace 32000
    follow
    assert_equal "$(grep -oE 'runs/[0-9]\.trace' <<<"$output" | sort -u)" runs/3.trace
    assert_equal "$(grep Database.open all.folded | total_weight)" 93000000
    assert_equal "$(echo runs/*.html)" "runs/1.html runs/2.html runs/3.html"
}

@test "Add a stage of your own" {
    (($(wc -l <owners.py) <= 30))
    make_trace app.trace 30000
    follow
    assert_equal "$(python -c 'import csv, sys
for row in csv.DictReader(sys.stdin): print(row["name"], int(row["total"]) // 10**6)' <<<"$output")" \
        $'team:storefront 240\nteam:catalogue 70\nteam:media 40\nteam:platform 30'
}
