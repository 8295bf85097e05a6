#!/usr/bin/env bats
# The tracepipe driver.

# bats file_tags=quick
load ../support/common

setup() {
    common_setup
    python "$ROOT/tests/sources/art/art_sample.py" app.trace 20
    art-tokenize app.trace | frame-intern | stack-fold >expected
}

# Starts the driver, in a process group of its own, on a pipe that descriptor 8 keeps open. Sets
# `driver`, and returns when its stages have the whole trace.
start_on_open_pipe() {
    mkfifo input
    /usr/bin/python3 -c 'import os, signal, sys
os.setpgrp()
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])' tracepipe - "$@" <input 2>errors 3>&- &
    driver=$!
    exec 8>input
    cat app.trace >&8
    local tool
    for tool in art-tokenize stack-fold; do
        until stage=$(pgrep -P $driver -x $tool) && grep -q 'SigIgn:.*[2367abef]$' "/proc/$stage/status" &&
            grep -q 'State:.S' "/proc/$stage/status"; do
            sleep 0.01
        done
    done
}

assert_driver_ends_with() {
    local result=0
    wait "$driver" || result=$?
    assert_equal $result "$1"
    run -1 pgrep -g "$driver"
    assert_equal "$(find . -name '.tracepipe.*')" ""
}

@test "the suffix picks the sink, and no -o gives a report" {
    tracepipe app.trace -o out.folded -o out.HTML -o out.svg -o out.tps
    cmp out.folded expected
    assert_contains "$(head -c 200 out.HTML)" "html>"
    assert_contains "$(head -c 200 out.svg)" "<svg"
    stack-fold out.tps | cmp - expected
    assert_equal "$(tracepipe app.trace)" "$(profile-report out.tps)"
    fails_with 2 "its suffix names no output" tracepipe app.trace -o out.xyz
    fails_with 2 "the output is also an input" tracepipe out.tps -o out.tps
}

@test "inputs are recognised by content, in files and pipes" {
    need zstd
    zstd -q app.trace -o packed.data
    art-tokenize app.trace >raw
    frame-intern raw | gzip >resolved
    record-dump raw >rows
    local input
    for input in packed.data raw resolved rows expected; do
        tracepipe --format folded $input | cmp - expected
        tracepipe --format folded <$input | cmp - expected
        trickle 4096 <$input | tracepipe --format folded - | cmp - expected
        tracepipe --format folded <(cat $input) | cmp - expected
    done
}

@test "each stage is handed its options" {
    assert_equal "$(tracepipe -n --weight cpu --label a=b app.trace -o out.folded)" \
        "art-tokenize --label=a=b --totals app.trace | stack-fold --weight=cpu -o out.folded"
    fails_with 2 "--weight takes" tracepipe --weight mass app.trace
    fails_with 0 "--tiers does nothing" tracepipe --tiers app.trace
}

@test "frame-unwind is left out only where the attrs show that there is nothing to unwind" {
    need_corpus
    local chains=$CORPUS/perf/quipper/perf.data.callgraph-3.8
    [[ $(tracepipe -n "$chains") != *frame-unwind* ]]
    assert_contains "$(tracepipe -n "$CORPUS/perf/simpleperf/perf_no_unwind.data")" frame-unwind
    assert_contains "$(tracepipe -n "$CORPUS/perf/linux-perf-data/fibo.compressed2.pipe.data")" frame-unwind
}

@test "-n prints a command that does the same, whatever the paths hold" {
    # shellcheck disable=SC2016 # a name, not an expansion
    local odd='-it'\''s "a" $(file) *.trace'
    cp -- app.trace "$odd"
    art-tokenize app.trace >app.tps
    tracepipe -o "$odd.folded" -o two.svg -- "$odd" app.tps
    mv -- "$odd.folded" direct.folded
    mv two.svg direct.svg
    local command
    command=$(PATH=/usr/bin:/bin "$BUILD/bin/tracepipe" -n -o "$odd.folded" -o two.svg -- "$odd" app.tps)
    PATH=/usr/bin:/bin sh -c "$command"
    cmp -- "$odd.folded" direct.folded
    cmp two.svg direct.svg
    assert_equal "$(total_weight <direct.folded)" $((2 * $(total_weight <expected)))
}

@test "--jobs changes no byte" {
    local seed
    for seed in 1 2 3 4 5; do
        python "$ROOT/tests/sources/art/art_sample.py" $seed.trace 100 $seed
    done
    tracepipe ./?.trace ./?.trace -o one.folded -o one.html -o one.txt -o one.pb.gz
    tracepipe ./?.trace ./?.trace -o four.folded -o four.html -o four.txt -o four.pb.gz --jobs 4
    local suffix
    for suffix in folded html txt pb.gz; do cmp one.$suffix four.$suffix; done
}

@test "--jobs gives each job a pipe of its own" {
    need pgrep
    mkfifo first second
    tracepipe --jobs 2 first second -o out.folded 3>&- &
    local pid=$! tokenizers pipes
    exec 7>first
    cat app.trace >&7
    exec 8>second
    cat app.trace >&8
    until tokenizers=$(pgrep -d ' ' -P $pid -x art-tokenize) && [[ $tokenizers == *' '* ]]; do
        sleep 0.01
    done
    pipes=("$(readlink "/proc/${tokenizers% *}/fd/1")" "$(readlink "/proc/${tokenizers#* }/fd/1")")
    exec 7>&- 8>&-
    wait $pid
    [[ ${pipes[0]} == pipe:* && ${pipes[0]} != "${pipes[1]}" ]]
    assert_equal "$(total_weight <out.folded)" $((2 * $(total_weight <expected)))
}

# Prints all that a command shows on a terminal.
on_terminal() {
    python -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" </dev/null
}

@test "a warning is shown once, on a terminal and with several outputs" {
    head -c -5 app.trace >cut.trace
    local warning
    warning=$(tracepipe cut.trace -o out.folded 2>&1 | sed -n '1s/.*warning: //p')
    [[ -n $warning ]]
    assert_equal "$(on_terminal tracepipe cut.trace | grep -cF -- "$warning")" 1
    assert_equal "$(on_terminal tracepipe cut.trace -o out.txt | grep -cF -- "$warning")" 1
    assert_equal "$(on_terminal profile-diff cut.trace app.trace | grep -cF -- "$warning")" 1
    local outputs=(--keep-going app.trace missing -o out.folded -o out.html)
    assert_equal "$(tracepipe "${outputs[@]}" 2>&1 | grep -c "1 input failed")" 1
    assert_equal "$(on_terminal tracepipe "${outputs[@]}" -o - | grep -c "1 input failed")" 1

    # This one belongs to no stream, so no report can list it.
    assert_contains "$(on_terminal tracepipe app.trace --thread nobody)" "no thread has that name"
}

@test "a bad input is named and fails the job, unless --keep-going" {
    head -c 50 app.trace >cut.trace
    echo 'some words' >text
    echo old >out.folded
    fails_with 1 "cut.trace" tracepipe app.trace cut.trace -o out.folded
    fails_with 1 "text" tracepipe app.trace text -o out.folded
    assert_equal "$(<out.folded)" old
    run -0 tracepipe --keep-going --jobs 2 text cut.trace app.trace -o out.folded
    assert_contains "$output" "cut.trace"
    cmp out.folded expected
}

@test "with --keep-going, the report counts files of no known format too" {
    head -c 50 app.trace >cut.trace
    echo 'some words' >text
    art-tokenize app.trace | frame-intern | stack-fold >app.folded
    local inputs=(text app.trace missing cut.trace app.folded)
    assert_contains "$(tracepipe --keep-going "${inputs[@]}")" "3 inputs failed and are left out"
    assert_contains "$(tracepipe --keep-going --aggregate "${inputs[@]}")" "3 inputs failed and are left out"
    sh -c "$(tracepipe -n --keep-going "${inputs[@]}")" >report
    run -1 tracepipe --keep-going text missing
    assert_contains "$output" "every input failed"
}

@test "a driver that fails makes the reader of its stream fail" {
    head -c 50 app.trace >cut.trace
    echo 'some words' >text
    local bad
    for bad in text cut.trace "--r8-map=missing app.trace"; do
        run -1 sh -c "{ tracepipe --format tps app.trace; tracepipe --format tps $bad; } | stack-fold"
        assert_contains "$output" "stack-fold: "
    done
}

@test "a killed stage is named, the old output survives, and nothing lingers" {
    need pgrep
    echo old >out.folded
    start_on_open_pipe -o out.folded
    kill -KILL "$(pgrep -P "$driver" -x art-tokenize)"
    assert_driver_ends_with 1
    assert_one_line "$(<errors)" "art-tokenize was killed by signal 9"
    assert_equal "$(<out.folded)" old
}

@test "SIGTERM ends every stage and leaves no file" {
    need pgrep
    start_on_open_pipe -o out.folded
    kill -TERM "$driver"
    assert_driver_ends_with 143
    [[ ! -e out.folded ]]
}

@test "on a pipe, the first SIGINT drains" {
    need pgrep
    start_on_open_pipe -o out.folded
    kill -INT -- "-$driver"
    exec 8>&-
    assert_driver_ends_with 0
    cmp out.folded expected
}

@test "on a pipe, the second SIGINT aborts" {
    need pgrep ps
    start_on_open_pipe -o out.folded
    while kill -INT -- "-$driver" 2>/dev/null && [[ $(ps -o state= -p "$driver") == [RSD] ]]; do
        sleep 0.05
    done
    assert_driver_ends_with 130
    [[ ! -e out.folded ]]
}

@test "a closed pipe ends the driver quietly" {
    python "$ROOT/tests/sources/art/art_sample.py" large.trace 2000
    assert_equal "$({ tracepipe --format tps large.trace | head -c 1 >/dev/null; } 2>&1)" ""
}

@test "--totals makes an output stream of sums, and leaves a timeline its events" {
    echo '[{"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 1, "dur": 2},
           {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 5, "dur": 3}]' >calls.json
    tracepipe --totals calls.json -o sums.tps
    assert_equal "$(record-dump --kind total --fields count,weight sums.tps)" $'2\t5000'
    run -0 tracepipe -n --totals calls.json -o sums.tps -o calls.pftrace
    [[ $output != *--totals* ]]
}
