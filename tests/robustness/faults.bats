#!/usr/bin/env bats
# Full disks, closed pipes, signals and odd targets. faults.py finds the tools and formats.

load ../support/common

stderr='' # bats sets it in `run`

setup_file() {
    set -o pipefail
    cd "$BATS_FILE_TMPDIR" || return
    python -m support.export_inputs
    mkdir symfs
    python -c 'from support import export_inputs; export_inputs.samples().write("live.data", pipe=True)'
    python -c 'from sources.etm import etm_recordings as etm; import pathlib
etm.write_padded(pathlib.Path("etm"), etm.build(pathlib.Path("."), "fast", "aarch64"))'
    perf-tokenize samples.data -o raw.tps
    etm-tokenize snapshot -o snapshot.tps
    etm-decode --quiet snapshot.tps -o decoded.tps
    tracepipe calls.trace -o calls.tps -o calls.folded -o calls.pftrace -o calls.pb.gz
    gunzip calls.pb.gz
    cp "$ROOT"/tests/sources/{perf_script/chains,systrace/atrace}.txt .
    record-dump calls.tps -o calls.jsonl
}

check() {
    cp -r "$BATS_FILE_TMPDIR"/*.* .
    python -u "$ROOT/tests/robustness/faults.py" "$1" 2>&1 3>&- | tail -n 12
}

@test "every tokenizer has a sample" {
    check every_tool
}

@test "a full disk fails with one line, and leaves the old output and no temporary file" {
    check full_disk
}

@test "a full TMPDIR is named" {
    check full_scratch
}

@test "a closed pipe ends each tool quietly" {
    check closed_pipe
}

@test "an unwritable target is named" {
    check unwritable
}

@test "a file or folder without permission is named, and the old output survives" {
    local user=(env)
    ((EUID != 0)) || user=(setpriv --inh-caps=-all --bounding-set=-all) # root then heeds modes
    echo 'a;b 3' | tee in.folded >unreadable.folded
    mkdir closed
    echo old | tee read-only.folded >closed/out.folded
    chmod a-r unreadable.folded
    chmod a-w read-only.folded closed

    fails_with 1 "unreadable.folded: cannot open: Permission denied" \
        "${user[@]}" tracepipe unreadable.folded
    local target
    for target in read-only.folded closed/out.folded; do
        fails_with 1 "$target: cannot write: Permission denied" \
            "${user[@]}" tracepipe in.folded -o $target
        assert_equal "$(<$target)" old
    done
    chmod u+w closed # so that it can be removed
}

@test "SIGTERM and SIGHUP leave the old output, and no file or process" {
    check fatal_signals
}

@test "the first SIGINT drains live input" {
    check interrupt
}

@test "the first SIGINT spares a stage that is not yet reading" {
    check interrupt_while_loading
}

@test "the second SIGINT leaves the old output, and no file or process" {
    check interrupt_twice
}

@test "no stage takes being stopped for the end of its input" {
    check stop_inside_record
}

@test "whichever stage is killed, the driver names it and writes nothing" {
    check killed_stage
}

@test "a non-blocking stdin and stdout are waited for" {
    check non_blocking
}

@test "-o writes a device, a FIFO, a dangling link, and /dev/stdout as it was opened" {
    check special_targets
}

@test "-o refuses an input by any name, on stdin, or given to an option" {
    check onto_input
}

@test "-o refuses the files of a snapshot that is read" {
    local file
    cp -r "$BATS_FILE_TMPDIR/snapshot" copy
    for file in copy/*; do
        fails_with 1 "$file: the output is also an input" etm-tokenize copy -o "$file"
        fails_with 1 "$file: the output is also an input" tracepipe -q copy --format tps -o "$file"
    done
    diff -r "$BATS_FILE_TMPDIR/snapshot" copy
}

@test "two formats cannot go to one file, under any name" {
    echo 'a;b 3' >in.folded
    ln -s out.folded link.svg
    fails_with 2 "the same file as the output ./out.folded" \
        tracepipe in.folded -o ./out.folded -o link.svg
    [[ ! -e out.folded ]]
    tracepipe in.folded -o out.folded -o ./out.folded
    cmp in.folded out.folded
}

@test "a closed pipe on one output leaves the others to finish" {
    seq -f 'main;f%.0f 1' 200000 >in.folded
    mkfifo early.tps
    head -c1 <early.tps >/dev/null 3>&- &
    run --separate-stderr tracepipe in.folded -o early.tps -o out.folded
    assert_equal "$status $stderr" "0 "
    sort in.folded | cmp - out.folded
}
