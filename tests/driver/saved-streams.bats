#!/usr/bin/env bats
# What the driver does with saved streams.

# bats file_tags=quick
load ../support/common
load ../support/exports

stages() {
    tracepipe -n "$@" | grep -oE '(^|\| )[a-z-]+' | tr -d '|' | xargs
}

@test "only the stages that have work left are run" {
    perf-tokenize samples.data | gzip >raw.tps
    etm-tokenize "$BATS_FILE_TMPDIR/snapshot" -o trace.tps
    local naming="frame-intern frame-symbolize profile-report"
    assert_equal "$(stages calls.tps jit.tps etm.tps)" "$naming"
    assert_equal "$(stages calls.tps raw.tps)" "frame-unwind jit-resolve $naming"
    cat calls.tps trace.tps >both.tps
    assert_equal "$(stages both.tps)" "etm-decode frame-unwind jit-resolve $naming"

    without_end calls.tps >cut.tps
    fails_with 1 "frame-intern: cut.tps: " tracepipe cut.tps
}

@test "a stream gives the same rows as through every stage, however far it has come" {
    art-tokenize calls.trace -o 1.tps
    perf-tokenize jit.data -o 2.tps
    jit-resolve --jitdump jit-42.dump 2.tps -o 3.tps
    perf-tokenize samples.data | frame-intern -o 4.tps
    etm-tokenize "$BATS_FILE_TMPDIR/snapshot" | etm-decode --quiet -o 5.tps
    local stream
    for stream in *.tps; do
        echo "$stream"
        assert_equal "$(tracepipe --format tps "$stream" | record-dump | sort)" \
            "$(etm-decode "$stream" | frame-unwind | jit-resolve | frame-intern | frame-symbolize |
                record-dump | sort)"
    done
}

@test "a binary with no build id to check is noted once, when it first gives a name" {
    local warning="could not be checked" binary
    gcc -O2 "$ROOT/tests/binary/nested.c" -o app
    for binary in first second; do # one frame is in main, and no symbol covers the other
        nm app | awk '$3 == "main" { print $1, "1" }' |
            python -m support.frames app --name "$PWD/$binary" --build-id '' | record-load >$binary.tps
    done
    cp app first
    record-merge first.tps second.tps | frame-symbolize --quiet -o once.tps
    run -0 tracepipe once.tps --lines
    assert_equal "$(grep -o "[0-9]* binar[a-z]* $warning" <<<"$output")" "1 binary $warning"

    cp app second
    run -0 --separate-stderr tracepipe once.tps
    assert_equal "$stderr" ""
    assert_contains "$output" "2 binaries $warning"
}
