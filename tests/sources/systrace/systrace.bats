#!/usr/bin/env bats
# systrace-tokenize.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../../support/common

ATRACE=$BATS_TEST_DIRNAME/atrace.txt
STACKS=$'shop;start 20000000\nshop;start;load: a [1] 30000000'

fold() {
    tracepipe --strict --format folded "$@"
}

rows() {
    systrace-tokenize --strict "${@:3}" | record-dump --kind "$1" --fields "$2" | tr '\t' '|'
}

events() {
    grep ' 100\.' "$ATRACE"
}

# As atrace -z does.
pack() {
    printf 'capturing trace... done\nTRACE:\n'
    python -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))'
}

@test "markers become slices, scheduler events and counters" {
    assert_equal "$(fold "$ATRACE")" "$STACKS"
    assert_equal "$(rows thread pid,tid,name,process "$ATRACE")" $'10|10|shop|shop\n10|11|io-2 [3] x|shop'
    assert_equal "$(rows counter_track name,scope,cpu "$ATRACE")" $'queue|process|-1\ncpufreq|cpu|2'
    assert_equal "$(rows counter ts,value "$ATRACE")" $'100013000000|12\n100035000000|300000'
    assert_equal "$(rows sched_event action,thread_id,kernel_state,waker,blocked_function "$ATRACE" |
        sed -n 3,6p)" 'switch_out|1|DK|0|
switch_in|2||0|
wake|1||2|
blocked_reason|1||0|wait_on_page'
}

@test "the header, the process ids and the flags are optional" {
    assert_equal "$(events | fold -)" "$STACKS"
    assert_equal "$(events | sed -E 's/ \([ 0-9-]+\) / /; s/\] [d.]\.\.[0-9] /] /' | fold -)" "$STACKS"
    assert_equal "$({ echo cpus=2 && events; } | sed 's/tracing_mark_write/print:   &/' | fold -)" "$STACKS"
}

@test "atrace's compressed form gives the same, also past one piece and inside gzip" {
    assert_equal "$(events | pack | fold -)" "$STACKS"
    { seq -f '# comment %g' 50000 && events; } | pack >long.ctrace
    assert_equal "$(gzip <long.ctrace | fold -)" "$STACKS"
    head -c -20 long.ctrace >cut.ctrace
    fails_with 0 "in line 500" systrace-tokenize cut.ctrace -o out.tps
    head -c 99 long.ctrace >cut.ctrace
    fails_with 1 "cut short or damaged" systrace-tokenize cut.ctrace -o out.tps
}

@test "in a page, only the data is read, and its list of processes names them" {
    cat >page.html <<END
<!DOCTYPE html>
<title>Android System Trace</title>
<script>
x-1 [000] 1.0: tracing_mark_write: B|1|part of the viewer
</script>
  <script class="trace-data" type="application/text">
PROCESS DUMP
USER PID PPID VSZ RSS WCHAN PC S NAME COMM
u0_a1 10 1 100 50 0 0 S com.example.shop app_process64
USER PID TID CMD
u0_a1 10 10 shop
  </script>
  <script class="trace-data" type="application/text">
$(events)
  </script>
  <script class="trace-data" type="application/text">
{"traceEvents": []}  </script>
END
    assert_equal "$(fold page.html)" "$STACKS"
    assert_equal "$(rows thread process page.html | uniq)" com.example.shop
    {
        printf '<!DOCTYPE HTML>\n<title>Android System Trace</title>\n  var linuxPerfData = "\\\n'
        events | sed 's/$/\\n\\/'
        printf '\\n";\n</script>\n'
    } >old.html
    assert_equal "$(fold old.html)" "$STACKS"
    head -n -5 page.html >cut.html
    fails_with 0 "in line 23" systrace-tokenize cut.html -o out.tps
}

@test "lost events, stray lines and malformed events are reported" {
    sed '/100.035/i CPU:1 [LOST 12 EVENTS]' "$ATRACE" >text
    fails_with 0 "the trace has 1 gap" systrace-tokenize text -o out.tps
    assert_contains "$(record-dump --kind sched_event --fields ts,action out.tps)" $'100033000000\tlost'
    sed '7a stray' "$ATRACE" >text
    fails_with 0 "line 8" systrace-tokenize text -o out.tps
    sed 's/next_pid=11/next_pid=/' "$ATRACE" >text
    fails_with 0 "1 of 12 ftrace events (8%) is malformed" systrace-tokenize text -o out.tps
    head -n 5 "$ATRACE" >text
    fails_with 1 "has no markers" tracepipe text
}

@test "thread states start where every processor's buffer has events" {
    sed '/100.033/i ##### CPU 1 buffer started ####' "$ATRACE" >text
    assert_equal "$(rows sched_event ts text | head -n 1)" 100033000000
}

@test "a real page has the slices, switches and counters that its text has" {
    need_corpus
    need zstd
    local page=$CORPUS/timelines/systrace-surfaceflinger.html.zst
    zstd -dc "$page" >page.html
    assert_equal "$(fold --root none "$page" | total_weight)" "$(awk -F ': tracing_mark_write: ' '
        NF == 2 { n = split($1, words, " "); sub(/\./, "", words[n]); time = words[n] * 1000
            match($1, /-[0-9]+ +\(/); tid = substr($1, RSTART + 1) + 0 }
        $2 ~ /^B/ && depth[tid]++ == 0 { since[tid] = time }
        $2 ~ /^E/ && depth[tid] > 0 && --depth[tid] == 0 { sum += time - since[tid] }
        END { printf "%.0f\n", sum }' page.html)"
    assert_equal "$(rows sched_event action "$page" | grep -c switch_in)" \
        "$(grep -c ': sched_switch: ' page.html)"
    assert_equal "$(rows counter ts "$page" | wc -l)" \
        "$(grep -cE ': (cpu_idle: |cpu_frequency: |clock_set_rate: |C\|)' page.html)"
}

@test "a wait is in the slice that was open" {
    assert_equal "$(fold --weight waiting "$ATRACE" | grep ^shop)" "shop;start;load: a [1] 21000000"
}

@test "in a real page, each thread runs from its switches in to its switches out" {
    need_corpus
    need zstd
    local page=$CORPUS/timelines/systrace-surfaceflinger.html.zst
    assert_equal "$(tracepipe --format tps "$page" |
        record-dump --kind thread_state --fields state,unfinished,dur |
        awk '$1 == "running" && $2 == "false" { sum += $3 } END { printf "%.0f\n", sum }')" \
        "$(zstd -dc "$page" | sed -nE \
            's/.* ([0-9]+)\.([0-9]+): sched_switch:.*prev_pid=([0-9]+).*next_pid=([0-9]+).*/\1\2 \3 \4/p' |
            awk '$2 && since[$2] { sum += $1 - since[$2] } { since[$2] = 0; since[$3] = $1 }
                END { printf "%.0f\n", sum * 1000 }')"
}

@test "only a trace without switches tells later stages that it has none" {
    assert_equal "$(rows fact key,value "$ATRACE")" ""
    events | grep -v sched_switch >markers
    assert_equal "$(rows fact key,value markers)" "context_switches|no"
}
