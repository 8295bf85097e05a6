#!/usr/bin/env bats
# perf-script-tokenize, on text that is written by hand.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../../support/common

CHAINS=$BATS_TEST_DIRNAME/chains.txt
STACKS='pool 2: io 7;[unknown];[libz.so.1];std::function<void (int)>::operator()(int) const [clone .cold];read;vfs_read 200
server;main;parse 1000
server;main;serve;lookup;hash 30'

fold() {
    tracepipe --strict --format folded "$@"
}

rows() {
    perf-script-tokenize --strict "${@:3}" | record-dump --kind "$1" --fields "$2" | tr '\t' '|'
}

@test "names, inlined functions and periods are read, and events are kept apart" {
    assert_equal "$(fold "$CHAINS")" "$STACKS"
    assert_equal "$(fold --event page-faults "$CHAINS")" "server;main;parse 4"
    assert_equal "$(gzip <"$CHAINS" | fold -)" "$STACKS"
    assert_equal "$(rows event name,unit "$CHAINS")" $'cpu-clock:u|nanoseconds\npage-faults|'
    assert_equal "$(rows thread pid,tid,name,process "$CHAINS")" \
        $'100|100|server|server\n100|101|pool 2: io 7|server'
    assert_equal "$(rows fact key,value "$CHAINS")" $'hostname|build\narch|aarch64\ncontext_switches|no'
    assert_equal "$(rows mapping name,type "$CHAINS")" '/opt/app/server|user
[kernel.kallsyms]|kernel
/usr/lib/libc.so.6 (deleted)|user
/opt/my (old) app/libio.so|user
/usr/lib/libz.so.1|user'
}

@test "each dialect of a heading gives its thread, processor, time and period" {
    local heading expected
    while IFS='>' read -r heading expected; do
        printf '%b\n\t  1f f (/a)\n\n' "$heading" >text
        assert_equal "$(rows thread name text)|$(rows raw_sample pid,tid,cpu,ts,weight text)" \
            "$expected"
    done <<'END'
java 12 [003] 4.000005: cycles: >java|0|12|3|4000005000|1
a b 7/8 4.000005006: 9 cycles:ppp:>a b|7|8|-1|4000005006|9
a 1     2     4.000005:          9 cpu/event=0x3c/u: >a 1|0|2|-1|4000005000|9
kworker/0:1    12 [000] K      4.000005:          9 cycles: >kworker/0:1|0|12|0|4000005000|9
a    12 2024-03-04 10:00:00.000005     4.000005:          9 cycles: >a|0|12|-1|4000005000|9
:12    12 [-01]     4.000005:          9 cycles: >|0|12|-1|4000005000|9
Jit thread pool\t7/8 [002] 4.000005: 9 cpu-clock:>Jit thread pool|7|8|2|4000005000|9
main\t8 [002] 4.000005:\t\t9 cpu-cycles:>main|0|8|2|4000005000|9
a    12 [001]     4.000005: syscalls:sys_enter_read: fd: 0x3, 1.000000: x>a|0|12|1|4000005000|1
a    12     4.000005:          9 page-faults:     7f0000001000 g (/b)>a|0|12|-1|4000005000|9
db: writer    12 cycles: >db: writer|0|12|-1|0|1
a    12          9 cycles: >a|0|12|-1|0|9
worker 12 >worker 12|0|0|-1|0|1
END
}

@test "a number that ends a name is no id where other lines have none" {
    printf '%s 1.00000%s: cycles:\n\t1 f (/a)\n\n' 'worker 1' 1 main 2 >text
    assert_equal "$(fold text)" $'main;f 1\nworker 1;f 1'
}

@test "samples without call chains have their one address" {
    cat >text <<'END'
              dd    12     4.000001:          5 cycles:      7f0000001000 add (/lib/a.so)
  fourteen chars    13     4.000002:          6 cycles:  ffffffff81000000 idle+0x1 ([kernel.kallsyms]) insn: 0f 1f
  idle.c:7
              dd    12     4.000003:          7 cycles:             beef0 [unknown]      7f0000001000 add (/lib/a.so)
END
    assert_equal "$(fold text)" $'dd;add 12\nfourteen chars;idle 6'
    assert_equal "$(rows frame name,type,file,line text)" $'add|native||0\nidle|kernel|idle.c|7'
}

@test "source lines belong to their frames, and recursion is not taken for inlining" {
    printf '%b\n' 'a 1 1.000000: cycles:' '\t10 leaf' '  a.h:3 (inlined)' '\t10 f+0x1 (/a)' '  a.c:9' \
        '\t10 leaf' '  a.h:3 (inlined)' '\t10 f+0x1 (/a)' '  a.c:9' '\t20 main (/a)' '  a[20]' \
        '\t30 _start (/a)' '  ??:0' >text
    assert_equal "$(fold text)" 'a;_start;main;f;leaf;f;leaf 1'
    assert_equal "$(rows frame name,file,line text)" $'f|a.c|9\nmain||0\n_start||0'
}

@test "simpleperf's fields are passed over, and its unindented frames are read" {
    printf '%b\n' 'ui\t1 [000] 1.000000:\t\t3 sched:sched_switch:' \
        'ffffffc000000000\tschedule ([kernel.kallsyms])' \
        '            1000\tcom.shop.Cart.add (/data/app/base.odex)' '\ttracing data:' \
        '\t\tprev_comm : ui' '' >text
    assert_equal "$(rows frame name,type text)" $'schedule|kernel\ncom.shop.Cart.add|managed'
}

@test "the tiers of a JIT function are one function, and mangled names are made readable" {
    printf 'node 1 1.00000%s: cycles:\n\t1 JS:%sf a.js:1:2 (/tmp/perf-1.map)\n\t2 _Z3runi (/node)\n\n' \
        1 '*' 2 '~' >text
    assert_equal "$(fold text)" 'node;run(int);JS:f a.js:1:2 2'
}

@test "samples come out in time order, and a new name is a new row of the same thread" {
    printf '%s 7 %s.000000: cycles:\n\t1 f (/a)\n\n' cc 3 sh 1 cc 2 >text
    assert_equal "$(rows raw_sample ts,thread_id text)" $'1000000000|1\n2000000000|2\n3000000000|2'
    assert_equal "$(rows thread name,previous text)" $'sh|0\ncc|1'
}

@test "sched_switch and sched_waking are scheduler events, in both spellings" {
    assert_equal "$(rows sched_event ts,action,thread_id,kernel_state,waker "$BATS_TEST_DIRNAME/switches.txt")" \
        '1000000000|switch_out|1|DK|0
1000000000|switch_in|2||0
1030000000|wake|1||2
1032000000|switch_out|2|S|0
1032000000|switch_in|1||0
1040000000|switch_out|1|S|0'
}

@test "so are those whose names lack the system, as from the first versions of perf" {
    sed 's/sched:sched_/sched_/' "$BATS_TEST_DIRNAME/switches.txt" >text
    assert_equal "$(fold --weight waiting text)" "app;main;fsync 32000000"
}

@test "a switch that is both a sample and a record counts once" {
    cat >text <<'END'
a    10 [000]     1.000000: sched:sched_switch: a:10 [120] D ==> b:11 [120]
a    10 [000]     1.000001: PERF_RECORD_SWITCH OUT
a    10 [000]     1.000005: PERF_RECORD_SWITCH IN
a    10 [000]     1.000007: PERF_RECORD_SWITCH_CPU_WIDE OUT preempt  next pid/tid:     0/0
a    10 [000]     1.000008: PERF_RECORD_SWITCH_CPU_WIDE IN           prev pid/tid:     0/0
a    10 [000]     1.000009: PERF_RECORD_EXIT(9:10):(1:1)
END
    assert_equal "$(rows sched_event ts,action,kernel_state text)" '1000000000|switch_out|D
1000005000|switch_in|
1000007000|switch_out|R
1000008000|switch_in|
1000009000|exit|'
    assert_equal "$(rows thread pid,tid text)" '9|10'
}

@test "waits are not timed where the text never shows a thread running again" {
    printf 'a 10 [000] %s.000000: sched:sched_switch: a:10 [120] S ==> b:11 [120]\n' 1 2 3 >text
    assert_equal "$(rows sched_event ts text)" ""
    assert_contains "$(tracepipe text)" "waits were not timed"
}

@test "stray lines are counted, and never join a stack" {
    printf '%b\n' 'My profile' 'a 1 1.000000: cycles:' '\t1 f (/a)' '' 'a 1 torn' '\t2 g (/a)' '' \
        'a 1 2.000000: cycles:' '\t1 f (/a)' '' >text
    fails_with 0 "3 of 10 lines (30%) are not part of a sample" tracepipe text -o out.folded
    assert_equal "$(<out.folded)" 'a;f 2'
}

@test "a stack that was cut is left out, and lost records are reported" {
    head -c -30 "$CHAINS" >text
    fails_with 0 "in line 26" perf-script-tokenize text -o out.tps
    assert_equal "$(record-dump --kind raw_sample --fields weight out.tps)" $'1000\n200\n30'
    { cat "$CHAINS" && echo 'server 100 51.000000: PERF_RECORD_LOST lost 12'; } >text
    fails_with 0 "12 records were lost" perf-script-tokenize text -o out.tps
    head -n 6 "$CHAINS" >text
    fails_with 1 "has no samples" tracepipe text
}

@test "stacks that stop at perf's limit give a warning, unless one is longer" {
    { echo 'a 1 1.000000: cycles:' && seq -f $'\t%g f (/a)' 127; } >text
    fails_with 0 "1 stack reached perf's limit" perf-script-tokenize text -o out.tps
    { echo 'a 1 2.000000: cycles:' && seq -f $'\t%g f (/a)' 128; } >>text
    perf-script-tokenize --strict text -o out.tps
}

@test "a chain that loops on data is not taken for a cut one, but a recursion is" {
    { echo 'a 1 1.000000: cycles:' && printf '\t1f f (/a)\n'; } | tee loop >recursion
    printf '\t55b3759022b0 [unknown] ([unknown])\n%.0s' {1..126} >>loop
    printf '\t40 f (/a)\n%.0s' {1..126} >>recursion
    perf-script-tokenize --strict loop -o out.tps
    fails_with 0 "1 stack reached perf's limit" perf-script-tokenize recursion -o out.tps
}

@test "the zeros that fill a broken chain are no frames, as in the recording" {
    { echo 'a 1 1.000000: cycles:' && printf '\t1f f (/a)\n' &&
        printf '\t0 [unknown] ([unknown])\n%.0s' {1..126}; } >text
    assert_equal "$(tracepipe --strict text --format folded)" "a;f 1"
}

@test "report_sample.py's text has the samples of its recording, and loses no frame" {
    need_corpus
    local name=$CORPUS/perf/simpleperf/perf_display_bitmaps
    rows raw_sample pid,tid,cpu,weight "$name.perf-script" | sort >actual
    perf-tokenize -q "$name.data" | record-dump -q --kind raw_sample --fields pid,tid,cpu,weight |
        tr '\t' '|' | sort | diff - actual
    assert_equal "$(fold --root none "$name.perf-script" |
        awk -F ';' '{ n = split($0, words, " "); sum += NF * words[n] / 250000 } END { print sum }')" \
        "$(grep -c $'^\t' "$name.perf-script")"
}

@test "a log with times is not taken for samples" {
    printf 'boot 1.000000: the disk is ready\nboot 2.000000: so is the network\n' >text
    fails_with 1 "unknown format" perf-script-tokenize text -o out.tps
}
