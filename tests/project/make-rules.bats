#!/usr/bin/env bats
# The pattern rules of tracepipe.mk.

load ../support/common

setup() {
    common_setup
    unset MAKEFLAGS MAKELEVEL
    echo "include $ROOT/scripts/tracepipe.mk" >Makefile
    python "$ROOT/tests/sources/art/art_sample.py" app.trace 5
    art-tokenize app.trace | frame-intern | stack-fold >expected
}

@test "a rule writes what the driver writes, once" {
    local suffix
    for suffix in folded html svg txt csv json pb.gz pprof pftrace tps; do
        make -s "app.$suffix"
        tracepipe app.trace -o "direct.$suffix"
        cmp "app.$suffix" "direct.$suffix"
        make -q "app.$suffix"
    done
    make -s app.db
    assert_equal "$(head -c 6 app.db)" SQLite
}

@test "each suffix of a source is found, compressed or not" {
    local suffix name
    for suffix in trace data perfetto-trace jsonl pftrace tps pb.gz pprof; do
        name=${suffix/./-}
        cp app.trace "$name.$suffix"
        gzip <app.trace >"$name-gzip.$suffix.gz"
        zstd <app.trace >"$name-zstd.$suffix.zst"
        make -s "$name"{,-gzip,-zstd}.folded
        cat "$name"{,-gzip,-zstd}.folded | cmp - <(cat expected expected expected)
    done
}

@test "a source is not overwritten by what was made from it" {
    tracepipe app.trace -o go.pb.gz
    export TRACEPIPE_FLAGS=--weight=wall
    touch -d yesterday go.pb.gz
    cp go.pb.gz original
    make -s go.folded
    run make -s go.html go.pb.gz
    assert_equal "$status:$output" 0:
    cmp original go.pb.gz
}

@test "names stay text" {
    local name
    # shellcheck disable=SC2016
    for name in 'a b' "it's" '"q"' -n '`touch hit`' '$(touch hit)' 'a&b'; do
        cp -- app.trace "$name.trace"
        make -s -- "$name.folded"
        cmp -- expected "$name.folded"
    done
    [[ ! -e hit ]]
}

@test "flags can be set for one target, and TRACEPIPE_RUN adds inputs together" {
    cp app.trace "it's.trace"
    cat >>Makefile <<'END'
app.folded: TRACEPIPE_FLAGS += --weight calls
both.folded: app.trace it's.trace ; $(TRACEPIPE_RUN)
END
    make -s app.folded both.folded TRACEPIPE="$BUILD/bin/tracepipe"
    art-tokenize app.trace | frame-intern | stack-fold --weight calls | cmp - app.folded
    assert_equal "$(total_weight <both.folded)" "$((2 * $(total_weight <expected)))"
}

@test "a bad source fails the build and leaves no target" {
    echo nonsense >bad.trace
    run make -s bad.html
    assert_equal "$status" 2
    assert_contains "$output" bad.trace
    [[ ! -e bad.html ]]
}
