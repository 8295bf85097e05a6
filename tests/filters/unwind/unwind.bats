#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/common

CHAIN='main;outer;middle;inner'

need_x86_64() {
    [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"
}

# build_x86_64 FLAGS...: makes ./subject, whose stacks only call frame information can recover.
build_x86_64() {
    need_x86_64
    gcc -O2 -fomit-frame-pointer -Wl,-z,lazy "$@" -o subject "$ROOT/tests/filters/unwind/subject.c"
}

build_arm64() {
    aarch64-linux-gnu-gcc -O2 -static -mbranch-protection=pac-ret+leaf "$@" -o subject \
        "$ROOT/tests/filters/unwind/subject.c"
}

sample_x86_64() {
    env -i "$PWD/subject" "$1"
}

# qemu's `max` processor signs return addresses.
sample_arm64() {
    env -i "$(command -v qemu-aarch64)" -cpu max -seed 1 "$PWD/subject" "$1"
}

# Folds the rows on stdin, from main inwards. Without unwinding, a stack has no main.
stacks() {
    record-load | frame-unwind "$@" | frame-intern | frame-symbolize --quiet "$@" |
        stack-fold --root none --weight samples | sed 's/^.*;main;/main;/'
}

# Prints the name and count of each of frame-unwind's counters, for the rows on stdin.
counters() {
    record-load | frame-unwind --quiet | record-dump |
        jq -r 'select(.kind == "end") | .losses[] | "\(.name) \(.count)"'
}

# edit_sample FILTER: applies a jq filter to each sample on stdin.
edit_sample() {
    jq -c "if .kind == \"raw_sample\" then $1 else . end"
}

# Tests with real recordings

record_chain() {
    need_corpus
    [[ -f $CORPUS/../workloads/chain.c ]] || skip "the workloads are not beside the corpus"
    perf record -q -N -e cpu-clock:u -o probe.data true || skip "perf is not permitted to record"
    gcc -O2 -g "$1" -o chain "$CORPUS/../workloads/chain.c"
    perf record -q -N -e cpu-clock:u -F 1000 --call-graph "$2" -o perf.data ./chain 200000000
}

# Every sample that perf finds in spin has the stack $1.
assert_spin_stacks() {
    local samples
    samples=$(perf script -i perf.data -G -F ip,sym | grep -c ' spin$')
    ((samples >= 10))
    assert_equal "$(perf-tokenize perf.data | frame-unwind | frame-intern | frame-symbolize |
        stack-fold --root none --weight samples | grep 'spin ' | sed 's/^.*;main;/main;/')" \
        "$1 $samples"
}

@test "chain.c with DWARF has the right stack in every sample" {
    record_chain -fomit-frame-pointer dwarf
    assert_spin_stacks "$CHAIN;spin"
}

# Prints each sample's time and callers, for the stream on stdin.
unwound_samples() {
    frame-unwind | record-dump --kind raw_sample --fields ts,pcs
}

@test "little of each stack travels, and a stream that was cut, joined or dumped unwinds the same" {
    record_chain -fomit-frame-pointer dwarf
    perf-tokenize perf.data -o raw.tps
    record-dump raw.tps | record-load -o whole.tps
    (($(wc -c <raw.tps) * 2 < $(wc -c <whole.tps)))

    unwound_samples <raw.tps >all
    assert_equal "$(unwound_samples <whole.tps)" "$(<all)"
    assert_equal "$(cat raw.tps raw.tps | unwound_samples)" "$(cat all all)"

    record-filter --start 20ms raw.tps | unwound_samples >later
    (($(wc -l <later) > 0 && $(wc -l <later) < $(wc -l <all)))
    assert_equal "$(<later)" "$(tail -n "$(wc -l <later)" all)"
}

@test "chain.c with frame pointers has the right stack in every sample" {
    # Above -O0, gcc gives a leaf no frame, and then the kernel itself skips its caller.
    record_chain -O0 fp
    assert_spin_stacks "$CHAIN;spin"
}

@test "real arm64 stack copies are crossed by frame pointer when their binaries are missing" {
    need_corpus
    perf-tokenize "$CORPUS/perf/simpleperf/perf_no_unwind.data" -o raw.tps
    run --separate-stderr frame-unwind raw.tps -o unwound.tps
    assert_one_line "$stderr" "--symfs"
    record-dump --kind raw_sample unwound.tps >rows
    assert_equal "$(wc -l <rows)" 8
    jq -es 'all(.[]; (.pcs | length) > .kernel_pcs and .stack_bytes == "")' rows
}

# x86-64

@test "x86-64: a chain with a frame of run-time size" {
    build_x86_64
    assert_equal "$(sample_x86_64 chain | stacks)" "$CHAIN;leaf 1"
    assert_equal "$(sample_x86_64 chain | counters)" ""
}

@test "x86-64: a program from gold, which puts the index of its rules after them" {
    need ld.gold
    build_x86_64 -fuse-ld=gold
    assert_equal "$(sample_x86_64 chain | stacks)" "$CHAIN;leaf 1"
}

@test "x86-64: every instruction of prologues, epilogues, PLT stubs and lazy binding" {
    build_x86_64
    sample_x86_64 steps >rows
    stacks <rows >folded
    assert_equal "$(grep -v '^main;stepped[; ]' folded)" ""
    assert_equal "$(total_weight <folded)" "$(grep -c raw_sample rows)"
    grep -q '^main;stepped;sized_at_run_time;clobberer ' folded
    grep -q '^main;stepped;getppid@plt ' folded
    # The dynamic linker's own calls
    grep -q '^main;stepped;[^;]*;[^;]*;' folded
    assert_equal "$(counters <rows)" ""
}

@test "x86-64: a signal handler, above a function stopped at its first instruction" {
    build_x86_64 -static
    sample_x86_64 signal >rows
    local expected="$CHAIN;interrupted;__restore_rt;handler;leaf 1"
    assert_equal "$(stacks <rows)" "$expected"
    assert_equal "$(edit_sample '.adjusted = true' <rows | stacks)" "$expected"
}

@test ".debug_frame is found in the binary, its debug file and its MiniDebugInfo" {
    build_x86_64 -g -fno-asynchronous-unwind-tables
    sample_x86_64 chain >rows
    assert_equal "$(stacks <rows)" "$CHAIN;leaf 1"

    objcopy --only-keep-debug --compress-debug-sections subject subject.debug
    objcopy --strip-debug subject bare
    objcopy --add-gnu-debuglink subject.debug bare subject
    assert_equal "$(stacks <rows)" "$CHAIN;leaf 1"

    objcopy --compress-debug-sections=zstd subject.debug
    objcopy --add-gnu-debuglink subject.debug bare subject
    assert_equal "$(stacks <rows)" "$CHAIN;leaf 1"

    xz subject.debug
    objcopy --add-section .gnu_debugdata=subject.debug.xz bare subject
    assert_equal "$(stacks <rows)" "$CHAIN;leaf 1"

    cp bare subject
    [[ $(stacks <rows) != "$CHAIN;leaf 1" ]]
}

@test "code without rules is crossed by its frame pointer" {
    build_x86_64 -O0 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables
    assert_equal "$(sample_x86_64 chain | stacks)" "$CHAIN;leaf 1"
}

# arm64

@test "arm64: a leaf whose caller is in lr, with signed return addresses" {
    build_arm64 -fomit-frame-pointer
    sample_arm64 chain >rows
    # lr has bits above the 48 of an address.
    jq -es 'any(.[]; .kind == "raw_sample" and (.registers[30] | length) > 14)' rows
    assert_equal "$(stacks <rows)" "$CHAIN;leaf 1"
    assert_equal "$(counters <rows)" ""
    assert_equal "$(grep -v '"arch"' rows | stacks)" "$CHAIN;leaf 1"
}

@test "arm64: signed return addresses in .debug_frame" {
    build_arm64 -g -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer
    assert_equal "$(sample_arm64 chain | stacks)" "$CHAIN;leaf 1"
}

@test "arm64: a signal handler, and a PLT stub" {
    build_arm64
    assert_equal "$(sample_arm64 signal | stacks)" "$CHAIN;interrupted;[vdso]+0x4;handler;leaf 1"

    # A stub has no frame either, so the leaf's registers serve for it.
    local stub
    stub=0x$(aarch64-linux-gnu-objdump -h subject | awk '$2 == ".plt" { print $4 }')
    run stacks < <(sample_arm64 chain | edit_sample ".registers[32] = \"$stub\"")
    [[ $output == "$CHAIN;"* && $output != *leaf* && $output != "$CHAIN;"*\;* ]]
}

@test "arm64: rules take over again after code that has only frame pointers" {
    build_arm64 -fno-asynchronous-unwind-tables -fno-unwind-tables -mno-omit-leaf-frame-pointer
    sample_arm64 chain >rows
    assert_equal "$(stacks <rows)" "$CHAIN;leaf 1"
    # The C library's rules lead on from main to the end.
    assert_equal "$(counters <rows)" ""
}

# What becomes of a row

@test "user frames follow the kernel's, and the registers and stack bytes are dropped" {
    build_x86_64
    sample_x86_64 chain >rows
    record-load rows | frame-unwind | record-dump --kind raw_sample >user
    edit_sample '.pcs = ["0xffffffff81000010", "0xffffffff81000020"] | .kernel_pcs = 2' <rows |
        record-load | frame-unwind | record-dump --kind raw_sample >both
    assert_equal "$(jq -c .pcs both)" \
        "$(jq -c '["0xffffffff81000010", "0xffffffff81000020"] + .pcs' user)"
    assert_equal "$(jq -c '[.kernel_pcs, .registers, .stack_bytes]' both)" '[2,[],""]'
}

@test "samples without stack bytes pass unchanged" {
    echo '{"kind":"raw_sample","pid":1,"tid":1,"pcs":["0x10","0x20"],"register_abi":"abi64",
        "register_mask":384,"registers":["0x7000","0x10"]}' | jq -c . | record-load >in.tps
    assert_equal "$(frame-unwind in.tps | record-dump)" "$(record-dump in.tps)"
}

@test "a stack deeper than its copy keeps its inner frames, and warns" {
    build_x86_64
    # outer's frame alone has 2,000 bytes.
    sample_x86_64 chain | edit_sample '.stack_bytes |= .[:2 * 1000]' >rows
    run --separate-stderr stacks <rows
    assert_equal "$output" "outer;middle;inner;leaf 1"
    assert_one_line "$stderr" "--call-graph dwarf,65528"
    record-load rows -o cut.tps
    run frame-unwind --strict cut.tps -o out.tps
    assert_equal "$status" 1
}

@test "a missing binary is named, and --symfs supplies it" {
    build_x86_64
    sample_x86_64 chain >rows
    mkdir elsewhere
    mv subject elsewhere
    run --separate-stderr stacks <rows
    assert_one_line "$stderr" "$PWD/subject (not found). Pass a folder that has the recorded build"
    [[ $output == *subject+0x*" 1" ]]
    assert_equal "$(stacks --symfs elsewhere <rows)" "$CHAIN;leaf 1"
}

@test "a binary of another build is not used" {
    build_x86_64
    sample_x86_64 chain |
        jq -c 'if .kind == "mmap" and (.name | endswith("subject")) then .build_id = "abcd" else . end' >rows
    run --separate-stderr stacks <rows
    assert_one_line "$stderr" "subject (found another build)"
}

@test "a sample that cannot be unwound keeps its pc, and is counted by cause" {
    build_x86_64
    sample_x86_64 chain >rows
    while read -r counter edit; do
        assert_equal "$(edit_sample "$edit" <rows | stacks --quiet)" "leaf 1"
        assert_equal "$(edit_sample "$edit" <rows | counters)" "$counter 1"
    done <<'EDITS'
unwind_unsupported  .register_abi = "abi32" | .pcs = []
unwind_no_registers .register_mask = 1
unwind_no_stack     .stack_bytes = "" | .pcs = []
unwind_bad_rule     .stack_bytes |= gsub("."; "1")
EDITS
    assert_equal "$(sed 's/"x86_64"/"riscv64"/' rows | counters)" "unwind_unsupported 1"
}

@test "a forked child is unwound with its parent's mappings, until it execs" {
    build_x86_64
    sample_x86_64 chain >rows
    {
        grep -v raw_sample rows
        echo '{"kind":"process_change","ts":1,"pid":2,"parent":1,"action":"fork"}'
        grep raw_sample rows | edit_sample '.pid = 2 | .ts = 2'
        echo '{"kind":"process_change","ts":3,"pid":2,"action":"exec"}'
        grep raw_sample rows | edit_sample '.pid = 2 | .ts = 4'
    } | record-load | frame-unwind --quiet | record-dump --kind raw_sample >unwound
    assert_equal "$(jq '.pcs | length > 5' unwound)" $'true\nfalse'
}
