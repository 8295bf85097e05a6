# The Firefox Profiler's own loader reads our profiles, and finds the weights that our report has.
load ../../support/common

setup_file() {
    local node_folder status=0
    node_folder=$("$ROOT/scripts/conda-tool.sh" nodejs=24 2>"$BATS_FILE_TMPDIR/reason") || status=$?
    if ((status == 77)); then
        SKIP_REASON=$(<"$BATS_FILE_TMPDIR/reason")
        export SKIP_REASON
        return
    fi
    cat "$BATS_FILE_TMPDIR/reason"
    ((status == 0))

    local folder=$ROOT/tests/sinks/firefox
    export PATH=$PATH:$folder/node_modules/.bin NODE_FOLDER=$node_folder
    [[ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] ||
        (cd "$folder" && PATH=$node_folder:$PATH npm ci --loglevel=error)
}

setup() {
    [[ -z ${SKIP_REASON:-} ]] || skip "$SKIP_REASON"
    common_setup

    # It holds the socket of the loader's daemon, whose path must be short.
    PROFILER_CLI_SESSION_DIR=$(mktemp -d)
    export PROFILER_CLI_SESSION_DIR
}

teardown() {
    [[ -z ${SKIP_REASON:-} ]] || return 0
    viewer stop --all
    rm -rf "$PROFILER_CLI_SESSION_DIR"
}

viewer() {
    PATH=$NODE_FOLDER:$PATH profiler-cli "$@" 3>&-
}

# The loader waits only 500 ms for its daemon. On a busy machine it then fails, while the daemon
# goes on to load the profile.
load_profile() {
    viewer stop --all
    viewer load "$1" && return
    for _ in {1..30}; do
        sleep 1
        viewer status && return
    done
    return 1
}

# assert_same_weights ARGUMENT...: each function has the same self and total weight in both. The
# viewer is asked about one thread at a time, because it drops the weights when it merges threads.
assert_same_weights() {
    local thread
    tracepipe -q "$@" -o out.firefox.json.gz -o report.json
    load_profile out.firefox.json.gz
    for thread in $(gunzip <out.firefox.json.gz | jq '.threads | keys[]'); do
        viewer thread functions --thread "t-$thread" --json --limit 0 --include-idle
    done >threads.json
    jq --slurp -c 'map((if .weightType == "tracing-ms" then 1e6 else 1 end) as $scale | .functions[]
            | [.name, (.selfSamples, .totalSamples | . * $scale | round)])
        | group_by(.[0])[] | [.[0][0], (map(.[1]), map(.[2]) | add)]' threads.json | sort >theirs
    jq -c '.rows[] | select(.total != 0) | [.name, .self, .total]' report.json | sort >ours
    [[ -s ours ]]
    assert_equal "$(grep -v ',0,0]$' theirs)" "$(<ours)"
}

@test "a method trace, a JIT recording and folded stacks" {
    python -m support.export_inputs
    printf 'main;parse;parse 30\nmain 4\n' >stacks.folded
    assert_same_weights calls.trace
    assert_contains "$(viewer thread markers --thread t-0 --list)" app.View.draw
    assert_same_weights jit.data --jitdump jit-42.dump
    assert_same_weights stacks.folded
}

@test "a real ART trace, by wall time and by CPU time" {
    need_corpus
    assert_same_weights "$CORPUS/art/fenix-streaming.trace.gz" --thread '^(main|Java Sampler)$'
    assert_same_weights "$CORPUS/art/perflib-basic.trace.gz" --weight cpu
}

@test "a real JIT recording" {
    need_corpus
    assert_same_weights "$CORPUS/perf/simpleperf/perf_with_jit_symbol.data"
}

@test "a real pprof profile" {
    need_corpus
    assert_same_weights "$CORPUS/pprof/go-sample-cpu.pb.gz"
}
