#!/usr/bin/env bats
# ETM recordings in perf.data, and the call stacks that are rebuilt from them.

load ../../support/common

setup_file() {
    export SAMPLES=$BATS_FILE_TMPDIR
    python "$ROOT/tests/sources/etm/etm_recordings.py" "$SAMPLES"
}

decode() {
    etm-tokenize "$SAMPLES/$1.data" "${@:2}" | etm-decode --symfs "$SAMPLES/symfs" "${@:2}"
}

fold() {
    tracepipe "$SAMPLES/$1.data" --symfs "$SAMPLES/symfs" --format folded "${@:2}"
}

opencsd() {
    local snapshot arguments
    for snapshot in "$SAMPLES/$1".*.snapshot; do
        mapfile -t arguments < <(python "$ROOT/tests/sources/etm/etm_snapshot.py" "$snapshot")
        ASAN_OPTIONS=detect_leaks=0 opencsd-list list "${arguments[@]}" # OpenCSD leaks
    done
}

# Prints the name and count of each loss in the stream on stdin.
losses() {
    record-dump --kind end | jq -r '.losses[] | "\(.name) \(.count)"'
}

# Recordings

@test "simpleperf's recordings give their listed ranges, instructions, exceptions and hash" {
    need_programs
    cd "$CORPUS/etm"
    local expected file

    # The listed result for perf_kernel.data follows a module's branch without its relocation.
    expected=$(jq -r '.inputs | to_entries[] | select(.key | test("^simpleperf/(?!perf_kernel)")) | .key as $file
        | .value | to_entries[] | [$file, .key, (.value | .ranges, .instructions, .exceptions, .hash)]
        | join(" ")' EXPECTED.json | sort)
    assert_equal "$(wc -l <<<"$expected")" 19
    assert_equal "$(for file in $(cut -d' ' -f1 <<<"$expected" | uniq); do
        etm-tokenize -q "$file" | etm-decode -q --symfs "$PROGRAMS" | etm-list --digest |
            sed "s|^-|$file|"
    done | sort)" "$expected"
}

# perf_records FILE TYPE: the records of that type in a simpleperf recording, as perf lists them.
perf_records() {
    perf report -D -i "$CORPUS/etm/simpleperf/$1" 2>/dev/null | grep -a ": PERF_RECORD_$2 "
}

@test "a real recording has the sessions and captures that perf finds in it" {
    need_corpus
    etm-tokenize "$CORPUS/etm/simpleperf/perf_etm.data" --strict >etm.tps
    assert_equal "$(record-dump --kind etm_configuration --fields set_id etm.tps | uniq -c | xargs)" \
        "$(perf report -i "$CORPUS/etm/simpleperf/perf_etm.data" -D 2>/dev/null | grep -ac 'Magic number') 1"

    # A record's line starts with its CPU and its time. The configurations count CPUs from 1.
    assert_equal "$(record-dump --kind etm_session --fields configuration,start_ts etm.tps)" \
        "$(perf_records perf_etm.data ITRACE_START | awk '{ print $1 + 1 "\t" $2 }')"

    # Each AUX record is a chunk of the latest session, whose first chunk names the set.
    assert_equal "$(record-dump --kind etm_chunk --fields session,chunk_set_id etm.tps)" \
        "$(perf_records perf_etm.data '\(ITRACE_START\|AUX\)' |
            awk '/ITRACE_START/ { session++; first = chunks + 1; next } { chunks++; print session "\t" first }')"
}

@test "the captures that perf lists in a real recording with no trace are counted as missing" {
    need_corpus
    local file=perf_with_missing_aux_data.data size captured=0
    run -1 perf_records $file AUXTRACE
    for size in $(perf_records $file AUX | grep -oP 'size: \K\w+'); do
        captured=$((captured + size))
    done
    assert_equal "$(etm-tokenize -q "$CORPUS/etm/simpleperf/$file" | losses)" "etm_missing_bytes $captured"
}

@test "every kind of container gives what QEMU executed, as OpenCSD does from the same bytes" {
    local name
    for name in version-0 version-1 pipe announced per-thread overwritten padded lives zstd; do
        echo $name
        decode $name --strict | etm-list | sort -s -k1,1 | diff - "$SAMPLES/$name.expected"
        opencsd $name | diff - "$SAMPLES/$name.expected"
    done
}

@test "a kernel that KASLR moved gives what QEMU executed, as OpenCSD does from the same bytes" {
    etm-tokenize --strict "$SAMPLES/kernel-run.data" |
        etm-decode --strict --vmlinux "$SAMPLES/workload.vmlinux" | etm-list >found
    (($(grep -c ' range ffff8' found) > 1000))
    diff found "$SAMPLES/kernel-run.expected"
    opencsd kernel-run | diff - found
}

@test "kernel code outside the recorded mapping is decoded, named and counted like the rest" {
    local format kernel=(--quiet --vmlinux "$SAMPLES/workload.vmlinux")
    for format in bolt folded; do
        tracepipe "$SAMPLES/kernel-run.data" "${kernel[@]}" --format $format >expected
        tracepipe "$SAMPLES/kernel-part.data" "${kernel[@]}" --format $format | diff - expected
    done
    assert_contains "$(<expected)" "_start;spin "
}

@test "ranges belong to the right CPU, thread and binary" {
    local name expected
    while read -r name expected; do
        assert_equal "$name $(decode "$name" | record-dump --kind range --fields cpu,tid,binary |
            sort -u | xargs)" "$name $expected"
    done <<'TABLE'
version-0   0 10 /opt/fast 1 21 /opt/small
announced   1 10 /opt/fast 2 20 /opt/small
per-thread  0 10 /opt/fast 0 20 /opt/small
zstd        0 20 /opt/fast 0 20 /opt/small
TABLE
}

@test "the driver recognises a recording as a file, compressed, and in a pipe" {
    local name
    for name in version-1 pipe zstd; do
        fold $name >expected
        assert_contains "$(<expected)" ";_start;spin "
        gzip <"$SAMPLES/$name.data" >packed
        tracepipe packed --symfs "$SAMPLES/symfs" --format folded | diff - expected
        trickle 4096 <"$SAMPLES/$name.data" | tracepipe - --symfs "$SAMPLES/symfs" --format folded |
            diff - expected
    done
}

@test "the driver takes a snapshot by its folder or its snapshot.ini" {
    tracepipe "$SAMPLES/padded.1.snapshot" --format folded >expected
    [[ -s expected ]]
    tracepipe "$SAMPLES/padded.1.snapshot/snapshot.ini" --format folded | diff - expected
}

@test "lost trace is counted, and none is decoded twice" {
    decode losses -q >decoded.tps
    assert_equal "$(etm-list decoded.tps | grep -c range)" "$(grep -c range "$SAMPLES/overwritten.expected")"
    assert_equal "$(losses <decoded.tps | grep -E 'truncated|missing' | sort)" \
        $'etm_missing_bytes 500\netm_truncated_capture 1'
    assert_contains "$(losses <decoded.tps)" etm_unclaimed_bytes
    assert_contains "$(decode overwritten | losses)" "etm_overwritten_bytes 4096"
}

@test "a cut recording gives a prefix of its ranges, and a warning" {
    local name size
    for name in lives zstd; do
        size=$(stat -c %s "$SAMPLES/$name.data")
        head -c $((size - 1500)) "$SAMPLES/$name.data" >cut.data
        run --separate-stderr etm-tokenize cut.data -o cut.tps
        assert_equal "$status" 0
        assert_contains "$stderr" "captured but are not in the file"
    done
    head -c $(($(stat -c %s "$SAMPLES/lives.data") - 1500)) "$SAMPLES/lives.data" |
        etm-tokenize -q | etm-decode -q --symfs "$SAMPLES/symfs" | etm-list >found
    (($(wc -l <found) > 1000))
    head -n "$(wc -l <found)" "$SAMPLES/lives.expected" | diff - found
}

@test "each description of the units is a set, in which a CPU appears once" {
    assert_equal "$(etm-tokenize "$SAMPLES/two-sets.data" |
        record-dump --kind etm_configuration --fields set_id,cpu | xargs)" "1 0 2 0 2 1"
    fails_with 1 "CPU 3 has two trace configurations" etm-tokenize "$SAMPLES/same-cpu.data" -o x
    fails_with 1 "CPU 0 has two trace ids, 0x1 and 0x2" etm-tokenize "$SAMPLES/two-ids.data" -o x
}

@test "other kinds of trace are refused by name" {
    local tool
    printf '\n\030simpleperf:EtmBranchList\022\000' >branch_list.data
    for tool in etm-tokenize tracepipe; do
        fails_with 1 "ETMv3 or PTM" $tool "$SAMPLES/etmv3.data" -o x.tps
        fails_with 1 "Intel PT" $tool "$SAMPLES/intel-pt.data" -o x.tps
        fails_with 1 "has version 3" $tool "$SAMPLES/version-3.data" -o x.tps
        fails_with 1 "reduced this trace to branch lists" $tool "$SAMPLES/branch-lists.data" -o x.tps
        fails_with 1 "a branch list from simpleperf" $tool branch_list.data -o x.tps
    done
    python -c 'from sources.perf import perf_data; r = perf_data.Recording(); r.sample(1, 1); r.write("samples.data")'
    fails_with 1 "holds no ETM trace; read samples with perf-tokenize" etm-tokenize samples.data -o x
}

@test "a missing binary or kernel is named, with the flag that supplies it" {
    run --separate-stderr tracepipe "$SAMPLES/fast.data" -o out.folded
    assert_one_line "$stderr" "not found: /opt/fast. Pass their folder with --symfs."
    run --separate-stderr fold kernel
    assert_contains "$stderr" "[kernel.kallsyms]. Pass it with --vmlinux."
}

# Stacks

@test "stacks and their instructions are those that QEMU executed, in A64, A32 and T32" {
    fold fast | diff - "$SAMPLES/fast.folded"
    fold thumb | diff - "$SAMPLES/thumb.folded"
}

@test "a system call runs below its caller, through a moved kernel and a module" {
    assert_equal "$(fold kernel --vmlinux "$SAMPLES/vmlinux" --root none)" "caller 2
caller;system_call 2
caller;system_call;vector 2
caller;system_call;vector;probe 2
caller;system_call;vector;probe;helper 3"
    assert_equal "$(tracepipe "$SAMPLES/kernel.data" --symfs "$SAMPLES/symfs" --format tps \
        --vmlinux "$SAMPLES/vmlinux" | record-dump --kind frame --fields type,name | sort -u | xargs)" \
        "kernel helper kernel probe kernel vector native caller native system_call"
}

@test "a real module's ranges are named from its file" {
    need_programs
    # readelf has __cfi_check in the first 0xf8 bytes of .text, where most of the instructions lie.
    assert_contains "$(tracepipe -q "$CORPUS/etm/simpleperf/perf_kernel.data" --symfs "$PROGRAMS" \
        --format folded)" "sleep;__cfi_check "
}

@test "tail calls, gaps and calls that never return do not make stacks grow without end" {
    assert_equal "$(fold tail-calls --root none)" $'ping 5000\npong 5000'
    assert_equal "$(fold lost-returns -q --root none)" $'main 3000\nmain;outside 3000'
    fold runaway --root none >deep
    assert_equal "$(wc -l <deep) $(total_weight <deep)" "1025 10000"
}

@test "callers outlast missing code and the end of a capture, but not an overflow" {
    assert_equal "$(fold callback -q --root none | xargs)" \
        "callback 2 callback;leaf 2 main 4 main;first 2 main;first;leaf 2 main;outside 1"
    assert_equal "$(fold resumed --root none | xargs)" "main 1 main;first 2 main;first;leaf 2"
    assert_equal "$(fold overflowed -q --root none | xargs)" "first 1 leaf 2 main 1 main;first 1"
}

@test "BOLT's text has the branches from missing code, and runs on across a system call and a capture" {
    bolt() {
        tracepipe -q "$SAMPLES/$1.data" --symfs "$SAMPLES/symfs" --vmlinux "$SAMPLES/vmlinux" \
            --binary paths --format bolt | sed 's/7000//g' | paste -sd,
    }
    assert_contains "$(bolt callback)" "f 08 0c 1,f 14 14 1,f 1c 1c 1,f 20 20 1,B 0 00 1 0,B 0 08 1 0,B 0 1c 1 0,"
    assert_equal "$(bolt kernel)" \
        "F 40 44 1,f 38 38 1,f 3c 3c 1,B 0 38 1 0,B 38 40 1 0,B 3c 0 1 0,B 44 3c 1 0"
    assert_contains "$(bolt resumed)" ",B 0 00 1 0,B 00 10 1 0,B 10 24 1 0,"
}

@test "a resolved stream keeps its ranges, and resolving it again counts nothing twice" {
    tracepipe "$SAMPLES/fast.data" --symfs "$SAMPLES/symfs" -o once.tps
    tracepipe once.tps -o twice.tps
    tracepipe twice.tps --format folded | diff - "$SAMPLES/fast.folded"
    assert_equal "$(etm-list twice.tps)" "$(decode fast | etm-list)"
    assert_equal "$(decode fast | frame-intern --totals | record-dump --kind range,etm_block)" ""
}

@test "a real snapshot's stacks hold each of its instructions" {
    need_corpus
    assert_equal "$(tracepipe -q "$CORPUS/etm/snapshots/etmv4/juno_r1_1" --format folded | total_weight)" \
        "$(jq '[.inputs | to_entries[] | select(.key | test("/juno_r1_1:")) | .value[].instructions] | add' \
            "$CORPUS/etm/EXPECTED.json")"
}

@test "--buffer on a recording is a warning" {
    fails_with 0 "--buffer does nothing here" etm-tokenize --buffer ETB_0 "$SAMPLES/padded.data" -o out.tps
}
