#!/usr/bin/env bats
# ART method traces, from file to folded stacks.

# bats file_tags=quick
load ../../support/common

# write FILE EXPRESSION [STATEMENTS]: the bytes of a Python expression over the Trace `t`.
write() {
    python - "$1" <<EOF
import sys
from sources.art.art_trace import *
t = Trace(threads={1: "main", 2: "worker", 3: "never runs"})
${3:-"
t.enter(1, 'a.A.run', 10, 100); t.enter(1, 'a.B.draw(I)V', 20, 105)
t.enter(2, 'a.C.load', 25, 0)
t.exit(1, 'a.B.draw(I)V', 50, 115); t.enter(1, 'a.B.draw(J)V', 55, 116)
t.add(1, 'a.B.draw(J)V', UNWIND, 60, 118); t.exit(1, 'a.A.run', 100, 120)
t.exit(2, 'a.C.load', 95, 7)
"}
open(sys.argv[1], "wb").write($2)
EOF
}

# The answers for the events above, worked out by hand.
WALL=$'main;a.A.run 55000\nmain;a.A.run;a.B.draw 35000\nworker;a.C.load 70000'
CPU=$'main;a.A.run 8000\nmain;a.A.run;a.B.draw 12000\nworker;a.C.load 7000'

# Folds slices, and fails if the tokenizer's own totals give anything else.
fold() {
    art-tokenize "$1" | frame-intern | stack-fold "${@:2}" >sliced.folded || return
    if [[ -f $1 ]]; then
        art-tokenize -q --totals "$1" | stack-fold -q "${@:2}" | cmp - sliced.folded || return
    fi
    cat sliced.folded
}

# Prints the five heaviest leaves as EXPECTED.json has them.
top_leaves() {
    jq -Rnc '[inputs | capture("(?<leaf>[^;]*) (?<weight>[0-9]+)$")] | group_by(.leaf)
        | map([.[0].leaf, (map(.weight | tonumber) | add)]) | sort_by(-.[1], .[0]) | .[:5]'
}

@test "the corpus gives the expected counts, totals and top methods" {
    need jq
    need_corpus
    local name weight checked=0
    for name in $(jq -r '.files | keys[]' "$CORPUS/art/EXPECTED.json"); do
        expected() { jq -c ".files[\"$name\"].$1" "$CORPUS/art/EXPECTED.json"; }
        art-tokenize "$CORPUS/art/$name" >raw.tps
        assert_equal "$(record-dump --kind call raw.tps | wc -l)" "$(expected records)"
        assert_equal "$(record-dump --kind thread --fields tid raw.tps | sort -u | wc -l)" "$(expected threads)"
        assert_equal "$(record-dump --kind method raw.tps | wc -l)" "$(expected methods)"
        frame-intern -q raw.tps >resolved.tps
        for weight in wall cpu; do
            [[ $(expected "total_${weight}_ns") != null ]] || continue
            stack-fold --weight $weight resolved.tps >folded
            assert_equal "$(total_weight <folded)" "$(expected "total_${weight}_ns")"
            assert_equal "$(sed 's/.*;//' folded | top_leaves)" "$(expected "top_self_${weight}_ns")"
            LC_ALL=C sort -c folded
            frame-intern -q --totals raw.tps | stack-fold --weight $weight | cmp - folded
        done
        assert_equal "$(stack-fold --weight calls resolved.tps | sed 's/.*;//' | top_leaves)" "$(expected top_calls)"
        checked=$((checked + 1))
    done
    assert_equal $checked 7
}

@test "sampled traces are told from traced ones" {
    need_corpus
    local name
    for name in fenix-buffered:true fenix-streaming:true yamp-legacy:true perflib-basic:false perflib-exception:false; do
        assert_equal "$(art-tokenize "$CORPUS/art/${name%:*}.trace.gz" |
            record-dump --kind event --fields appearances | tail -n 1)" "${name#*:}"
    done
}

@test "every layout with both clocks gives the same profile" {
    local layout
    for layout in 'buffered()' 'streamed()' 'layout_b()' 'layout_b("usec")' 'layout_b(split=1)' \
        'layout_c()' 'layout_c(from_start=True)'; do
        write t.trace "t.$layout"
        art-tokenize --strict t.trace | frame-intern --strict >t.tps
        assert_equal "$(stack-fold t.tps)" "$WALL"
        assert_equal "$(stack-fold --weight cpu t.tps)" "$CPU"
        assert_equal "$(record-dump --kind header --fields origin t.tps)" 5000000000
        assert_equal "$(record-dump --kind thread --fields name t.tps | sort -u)" $'main\nworker'
    done
}

@test "every layout with one clock gives that clock, also through a pipe" {
    local layout
    for layout in 'buffered(1)' 'buffered(2)' 'buffered(3)' 'streamed(2)' 'streamed(3)' 'layout_b()' 'layout_c()'; do
        write wall.trace "(setattr(t, 'clock', 'wall') or t).$layout"
        assert_equal "$(trickle 7 <wall.trace | fold -)" "$WALL"
        write cpu.trace "(setattr(t, 'clock', 'thread-cpu') or t).$layout"
        assert_equal "$(trickle 7 <cpu.trace | fold -)" "$CPU"
        fails_with 1 "did not record --weight wall" fold cpu.trace --weight wall
    done
}

@test "layout A is refused by name" {
    write t.trace 't.layout_a()'
    fails_with 1 "layout A" tracepipe t.trace
    write t.trace 'b"\3" + sized(t.options(5) + "*end\n") + t.layout_a()'
    fails_with 1 "layout A" tracepipe t.trace
}

@test "a block of over 65,535 events is read whole, and hours of ticks do not overflow" {
    local events='
for i in range(40000):
    t.enter(1, "a.A.f", i * 10**6, i); t.exit(1, "a.A.f", i * 10**6 + 3, i)'
    write b.trace 't.layout_b()' "$events"
    write c.trace 't.layout_c()' "$events"
    assert_equal "$(fold b.trace)" "main;a.A.f 120000000"
    assert_equal "$(fold c.trace)" "main;a.A.f 120000000"
}

@test "32-bit clocks wrap, and a thread that starts after the wrap starts after it" {
    local layout
    for layout in 'buffered()' 'layout_b("usec")'; do
        write t.trace "t.$layout" '
t.enter(1, "a.A.f", 2**32 - 10); t.exit(1, "a.A.f", 2**32 + 20)
t.enter(2, "a.A.g", 2**32 + 30, 0); t.exit(2, "a.A.g", 2**32 + 35, 1)'
        assert_equal "$(art-tokenize t.trace | frame-intern --strict | record-dump --kind slice --fields ts,dur,cpu_dur)" \
            $'4294967286000\t30000\t30000\n4294967326000\t5000\t1000'
    done
}

@test "methods keep their class, name, signature, file and line" {
    write t.trace 't.buffered()' '
t.methods = {0: "a/b/C\tf\t(I)V\tC.java\t12", 4: "a.D\tg\t()V\t\t-1", 8: "a.E"}
for method in t.methods: t.enter(1, method, 1)'
    assert_equal "$(art-tokenize t.trace | record-dump --kind method --fields class,name,signature,file,line)" \
        $'a.b.C\tf\t(I)V\tC.java\t12\na.D\tg\t()V\t\t0\na.E\tunknown\t\t\t0'
}

@test "--signatures tells overloads apart, and --root picks the first frame" {
    write t.trace 't.buffered()'
    assert_contains "$(fold t.trace --signatures)" $'main;a.A.run()V;a.B.draw(I)V 30000\nmain;a.A.run()V;a.B.draw(J)V 5000'
    assert_equal "$(fold t.trace --root none --weight calls)" $'a.A.run 1\na.A.run;a.B.draw 2\na.C.load 1'
    assert_equal "$(fold t.trace --root process | cut -d';' -f1 | uniq)" 1
}

@test "a dual-clock trace needs no copy of piped input" {
    write t.trace 't.streamed()'
    assert_equal "$(gzip <t.trace | TMPDIR=/nonexistent fold -)" "$WALL"
}

@test "a streamed trace with no summary gives a profile and one warning" {
    write t.trace 't.streamed(summary=False)'
    run --separate-stderr fold t.trace
    assert_equal "$output" "$WALL"
    assert_one_line "$stderr" "no whole summary"
}

@test "what follows a trace is left out with one warning" {
    for layout in buffered streamed layout_b layout_c; do
        write t.trace "t.$layout() * 2"
        run --separate-stderr fold t.trace
        assert_equal "$output" "$WALL"
        assert_one_line "$stderr" "byte $(($(stat -c %s t.trace) / 2))"
    done
}

@test "records beyond the declared count are kept" {
    write t.trace 't.buffered().replace(b"calls=8", b"calls=3")'
    grep -qa calls=3 t.trace
    assert_equal "$(fold t.trace --strict)" "$WALL"
}

@test "a buffered trace that ends in zeros gives its records and one warning" {
    write t.trace 't.buffered() + bytes(14 * 1_100_000)'
    run --separate-stderr fold t.trace
    assert_equal "$output" "$WALL"
    assert_one_line "$stderr" "1,100,000 of 1,100,008 records (over 99%) held only zeros"
}

@test "an empty thread name, an empty method line and an undeclared method still give a profile" {
    write t.trace 't.buffered().replace(b"*methods\n", b"*methods\n\n")' '
t.threads = {1: ""}
t.enter(1, "a.A.f", 0); t.enter(1, 0xbeec, 1); t.exit(1, 0xbeec, 3); t.enter(9, "a.A.f", 0); t.exit(9, "a.A.f", 4)'
    assert_equal "$(fold t.trace --strict)" $'1;a.A.f 1000\n1;a.A.f;unknown.0xbeec 2000\n9;a.A.f 4000'
}

@test "a missing exit, an orphan exit and a clock that steps back are repaired and counted" {
    need jq
    write t.trace 't.buffered()' '
t.enter(1, "a.A.f", 0); t.enter(1, "a.A.g", 10); t.exit(1, "a.A.other", 12)
t.enter(1, "a.A.h", 5); t.exit(1, "a.A.h", 20); t.exit(1, "a.A.f", 30); t.exit(1, "a.A.f", 99)'
    run --separate-stderr fold t.trace
    assert_equal "$output" $'main;a.A.f 10000\nmain;a.A.f;a.A.g 12000\nmain;a.A.f;a.A.g;a.A.h 8000'
    assert_equal "$(wc -l <<<"$stderr")" 3
    assert_equal "$(art-tokenize t.trace | frame-intern -q | record-dump --kind end | jq -c '[.losses[] | [.name, .count]]')" \
        '[["clock_stepped_back",1],["missing_exit",1],["orphan_exit",2]]'
    run -1 tracepipe --strict t.trace -o t.folded
    [[ ! -e t.folded ]]
}

@test "a buffer that overflowed on the device is a warning" {
    write t.trace 't.buffered().replace(b"overflow=false", b"overflow=true")'
    fails_with 0 "buffer filled" fold t.trace
}

@test "an empty file, a directory or another format gives one line and exit 1" {
    : >empty
    mkdir folder
    echo 'some words' >text
    printf 'PERFILE2 and so on' >perf.data
    printf '*version\n3\nclock=du' >short
    local tool
    for tool in 'art-tokenize -o out.tps' 'tracepipe -o out.html'; do
        read -ra command <<<"$tool"
        fails_with 1 "empty: the input is empty" "${command[@]}" empty
        fails_with 1 "folder: is a directory" "${command[@]}" folder
        fails_with 1 "text: this is not a" "${command[@]}" text
        fails_with 1 "missing: cannot open" "${command[@]}" missing
        fails_with 1 "cut inside its header" "${command[@]}" short
    done
    fails_with 1 "this is a perf.data recording" art-tokenize -o out.tps perf.data
    [[ ! -e out.tps && ! -e out.html ]]
}

@test "compression that is not read is named as the cause" {
    for module in lzma bz2 gzip; do
        write t.trace "__import__('$module').compress(t.buffered())"
        [[ $module != gzip ]] || { gzip <t.trace >twice && mv twice t.trace; }
        fails_with 1 "only one layer of gzip or zstd" tracepipe t.trace
    done
}

@test "inputs with unlike clocks fold to the clock that all have" {
    write dual.trace 't.buffered()'
    write cpu.trace "(setattr(t, 'clock', 'thread-cpu') or t).buffered()"
    run --separate-stderr tracepipe --format folded dual.trace cpu.trace
    assert_equal "$(total_weight <<<"$output")" 54000
    assert_equal "$stderr" ""
    assert_equal "$(tracepipe -q --format folded --weight wall dual.trace cpu.trace)" "$WALL"
}

@test "--totals writes the rows and counts the repairs that frame-intern would" {
    write damaged.trace "t.streamed()" "
import random
draw = random.Random(7)
for step in range(5000):
    action = draw.choice([ENTER, ENTER, EXIT, EXIT, UNWIND])
    time = 10 * step + draw.randrange(12)
    t.add(draw.choice([1, 1, 1, 2]), f'a.C.m{draw.randrange(6)}', action, time, time // 2)
"
    art-tokenize damaged.trace | frame-intern -q --totals | record-dump | sort >expected
    for repair in orphan_exit missing_exit clock_stepped_back; do
        grep -q "$repair" expected
    done
    art-tokenize -q --totals damaged.trace | record-dump | sort | cmp - expected
    fold damaged.trace >folded 2>/dev/null
    grep -q '^worker;a.C.m' folded
}
