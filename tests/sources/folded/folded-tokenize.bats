#!/usr/bin/env bats
# folded-tokenize.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../../support/common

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

@test "fractions keep their proportions, however small or late" {
    printf 'a 2.0\nb 0.07\nc 1.5e2\n' >fractions
    assert_equal "$(refold --strict fractions | xargs)" "a 2000000 b 70000 c 150000000"
    assert_equal "$(refold --strict <<<$'a 1e-9\nb 3e-9' | xargs)" "a 1 b 3"
    assert_equal "$({ yes 'a 1' | head -n 100000; echo 'b 0.5'; } | refold --strict | xargs)" \
        "a 100000000000 b 500000"

    assert_equal "$(refold --strict --scale 100 fractions | xargs)" "a 200 b 7 c 15000"
    run --separate-stderr folded-tokenize --scale 1 fractions -o t.tps
    assert_one_line "$stderr" "1 of 3 weights (33%) had a fraction and was rounded"
}

@test "a file with fractions is compared and summed with one that has none" {
    echo 'main;work 2' >whole.folded
    echo 'main;work 2.5' >half.folded
    fails_with 3 "grew by 25.00%" profile-diff --fail-above 5 whole.folded half.folded
    profile-diff --fail-function-above 0 half.folded whole.folded
    assert_equal "$(tracepipe --format folded half.folded half.folded)" "main;work 5000000"
    fails_with 1 "--scale" tracepipe --format folded whole.folded half.folded
    assert_equal "$(tracepipe --scale 10 --format folded whole.folded half.folded)" "main;work 45"
}

@test "a comment is no stack, and a stack that looks like one reads back" {
    assert_equal "$(refold --strict <<<$'# interval: 100\n#took 5\n# a;b 7\n#1;run 2')" "#1;run 2"
    echo '{"kind":"sample","thread":"# 2","stack":["run"]}' | record-load | stack-fold >hash.folded
    assert_equal "$(folded-tokenize hash.folded | record-dump --kind frame --fields name)" $'# 2\nrun'
}

@test "two columns of weights are told from names that end in a number" {
    printf '%s\n' 'main;read 14 20' 'main;parse 30 31' 'main 5 6' >two
    run --separate-stderr tracepipe --format folded two
    assert_equal "$output" $'main 6\nmain;parse 31\nmain;read 20'
    assert_one_line "$stderr" "only the second was read"
    assert_equal "$(refold --strict --columns 1 two)" "$(sort two)"

    local names
    for names in $'a;job 1 5\na;job 2 6' $'job 1 5\njob 1;step 2 6' 'a;DrawFrames 7 5' $'a 5\nb 1 6'; do
        assert_equal "$(refold --strict <<<"$names")" "$names"
    done
    fails_with 1 "give --columns 1" folded-tokenize -o t.tps <<<'a;job 1 5'
}

@test "the first line does not decide what a file is" {
    local first
    for first in ' 12' 'Stacks of app' 'SLOWPATH;x 1' '{ block };x 1' 'fn=1;x 1'; do
        printf '%s\n' "$first" 'main;a 15' 'main;b 25' >stacks
        assert_equal "$(tracepipe -q --format folded stacks | grep ^main | total_weight)" 40
    done
    printf '%s\n' 'Run 7' 'It went well.' 'Nothing was slow.' >prose
    fails_with 1 "line 2 is text" tracepipe prose
    fails_with 1 "such as line 2" folded-tokenize prose -o t.tps
    fails_with 1 "line 2: the weight 1,500 has a comma" tracepipe - <<<$'a;b 900\na;c 1,500'
}

@test "marks at the end of names give frames their type" {
    assert_equal "$(folded-tokenize <<<'a;b_[j];c_[k] 1' | record-dump --kind frame --fields type |
        xargs)" "native jit kernel"
}

@test "a line with no weight is skipped and its number given" {
    printf 'a;b 1\nb;c\nd 99999999999999999999\ne nan\n7\nf 2\n' >torn
    run --separate-stderr folded-tokenize torn -o t.tps
    assert_one_line "$stderr" "4 of 6 lines (67%) do not end in a weight, and were skipped (first on line 2)"
    assert_equal "$(stack-fold t.tps | xargs)" "a;b 1 f 2"

    echo 'no stacks here' >prose
    fails_with 1 "not folded stacks" folded-tokenize prose -o t.tps
}

@test "other profilers' text is refused by name, though its lines end in numbers" {
    need go
    printf 'goroutine profile: total 5\n5 @ 0x43a 0x46b\n' >goroutines.txt
    printf 'version: 1\nevents: Ir\nfn=(1) main\n12 20\n' >callgrind.out
    printf 'threadcreate profile: total 7\n7 @\n' >threads.txt
    printf 'PeriodType: cpu nanoseconds\nPeriod: 10000000\n  1 10000000: 1 2\n' >raw.txt
    fails_with 1 "a callgrind profile" tracepipe callgrind.out
    fails_with 1 "pprof's text format" tracepipe threads.txt
    fails_with 1 "a report from pprof" tracepipe raw.txt
    fails_with 1 "go tool pprof -proto" tracepipe goroutines.txt
}

@test "a JSON row that would lose its weight or its thread is an error with its line" {
    load_row() {
        printf '{"kind":"sample"}\n{"kind":"sample",%s}\n' "$1" | record-load -o t.tps
    }
    fails_with 1 "line 2: weight is null" load_row '"weight":null'
    fails_with 1 "line 2: ts is null" load_row '"ts":null'
    fails_with 1 'line 2: the key "Weight" must be spelt "weight"' load_row '"Weight":3'
    fails_with 1 "line 2: thread is not a string" load_row '"thread":7'
    load_row '"cpu":null,"thread":null'
    assert_equal "$(record-dump --kind sample --fields cpu t.tps | xargs)" "-1 -1"
}

@test "JSON slices with no depth or self time get both from their times" {
    printf '{"kind":"slice","name":"%s","ts":%d,"dur":%d}\n' draw 0 4 frame 0 10 idle 10 3 >rows
    assert_equal "$(record-load rows | stack-fold)" $'frame 6\nframe;draw 4\nidle 3'
    fails_with 1 "line 1: not one JSON object" tracepipe --format tps -o t.tps <(echo Rows; cat rows)
}
