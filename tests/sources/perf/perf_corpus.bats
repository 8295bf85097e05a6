#!/usr/bin/env bats
# perf-tokenize on real recordings.
# shellcheck disable=SC2154 # run sets stderr

load ../../support/common

setup() {
    common_setup
    need_corpus
    SIMPLEPERF=$CORPUS/perf/simpleperf
    export HOME=$BATS_TEST_TMPDIR DEBUGINFOD_URLS=
}

check() {
    python "$ROOT/tests/sources/perf/perf_corpus.py" "$@"
}

# folds_like STEM SUFFIX OPTION...
folds_like() {
    assert_equal "$(check folded "$1.data" "${@:3}")" "$(cat "$SIMPLEPERF/$1.foldedstack$2")"
}

@test "every recording has the expected number of samples of each event" {
    check counts
}

@test "each thread has the samples and the period that perf report gives it" {
    assert_equal "$(check threads)" \
        "$(jq '[.files[] | select(.perf_6_1 == "agrees")] | length' "$CORPUS/perf/EXPECTED.json")"
}

@test "our names give simpleperf's folded stacks" {
    folds_like perf_with_jit_symbol '' --jit
    folds_like perf_with_jit_symbol _with_pid --jit --pid
    folds_like perf_with_jit_symbol _with_tid --jit --tid
    folds_like perf_with_jit_symbol _with_kernel --kernel
    folds_like perf_with_jit_symbol _addrs --addrs
    folds_like perf_with_two_event_types ''
    folds_like perf_with_two_event_types _cpu_clock --event-filter cpu-clock
}

@test "every frame has the name that simpleperf's report_sample.py gives it" {
    assert_equal "$(check script perf_display_bitmaps.data perf_display_bitmaps.perf-script)" 525
}

@test "simpleperf's copy of a perf map names code that has no mapping" {
    perf-tokenize "$SIMPLEPERF/perf_with_generic_git_symbols.data" | frame-intern --quiet |
        frame-symbolize --quiet | stack-fold --quiet >out.folded
    assert_contains "$(cat out.folded)" ";generic_jit_symbol_one "
}

@test "perf's messages at the end of a pipe cost no sample" {
    run --separate-stderr perf-tokenize -o out.tps \
        "$CORPUS/perf/linux-perf-data/sleep.compressed2.pipe.data"
    assert_one_line "$stderr" "did perf's messages share the pipe?"
    assert_equal "$(record-dump --kind raw_sample out.tps | wc -l)" 7
}

@test "an ETM recording is sent to etm-tokenize" {
    fails_with 1 "read that with etm-tokenize" \
        perf-tokenize -o out.tps "$CORPUS/etm/simpleperf/perf_etm.data"
}
