#!/usr/bin/env bats
# folded-tokenize.
# shellcheck disable=SC2154 # run sets stderr

load common

STACKS='app;[unknown] 3
app;main;std::vector<int, alloc>::at(unsigned long) 9007199254740993
app;main;write;vfs_write_[k] 20
thread 7;größe 2 1'

refold() {
    folded-tokenize "$@" | stack-fold
}

@test "folding gives back the lines that were read" {
    assert_equal "$(refold --strict <<<"$STACKS")" "$STACKS"
}

@test "other profilers' folded stacks come back the same" {
    need_corpus
    local file
    for file in "$CORPUS"/perf/simpleperf/*.foldedstack*; do
        assert_equal "$(refold --strict "$file")" "$(sort "$file")"
    done
}

@test "line endings, a byte order mark, comments, blank lines and spacing change nothing" {
    printf '\xef\xbb\xbf# made by a profiler\r\n\r\na;b\t 2 \r\n\n  \na;b 3\r\nc   1' >messy
    assert_equal "$(refold --strict messy)" "a;b 5
c 1"
    assert_equal "$(gzip <messy | refold --strict)" "$(refold messy)"
}

@test "fractions are rounded with a warning, or kept by --scale" {
    printf 'a 2.0\nb 0.07\nc 1.5e2\n' >fractions
    run --separate-stderr folded-tokenize fractions -o t.tps
    assert_one_line "$stderr" "fractional weights rounded: 1 (first on line 2; --scale"
    assert_equal "$(refold --strict --scale 100 fractions | xargs)" "a 200 b 7 c 15000"
}

@test "marks at the end of names give frames their type" {
    assert_equal "$(folded-tokenize <<<'a;b_[j];c_[k] 1' | record-dump --kind frame --fields type |
        xargs)" "native jit kernel"
}

@test "a line with no weight is skipped and its number given" {
    printf 'a 1\nb;c\nd 99999999999999999999\ne nan\n7\nf 2\n' >torn
    run --separate-stderr folded-tokenize torn -o t.tps
    assert_one_line "$stderr" "not ending in a weight: 4 (first on line 2)"
    assert_equal "$(stack-fold t.tps | xargs)" "a 1 f 2"

    echo 'no stacks here' >prose
    fails_with 1 "not folded stacks" folded-tokenize prose -o t.tps
}

@test "other profilers' text is refused by name, though its lines end in numbers" {
    printf '# tracer: nop\napp-7 [000] 1.0: tracing_mark_write: C|7|queue 12\n' >atrace.txt
    printf 'goroutine profile: total 5\n5 @ 0x43a 0x46b\n' >goroutines.txt
    printf '{"traceEvents":[{"ph":"X","name":"a","ts":1,"dur":2}]}\n' >chrome.json
    fails_with 1 "atrace text" tracepipe atrace.txt
    fails_with 1 "go tool pprof -proto" tracepipe goroutines.txt
    fails_with 1 "Chrome's JSON format" tracepipe chrome.json
}
