#!/usr/bin/env bats
# autofdo-export, on ETM recordings and on branch stacks.

load ../../support/common

setup_file() {
    export SAMPLES=$BATS_FILE_TMPDIR
    if [[ $(uname -m) == x86_64 ]]; then
        python "$ROOT/tests/sinks/autofdo/branch_stacks.py" "$SAMPLES"
    fi
}

need_branch_stacks() {
    [[ -f $SAMPLES/loop.data ]] || skip "the program is built with the x86-64 host's compiler"
    cp -r "$SAMPLES"/{*.data,symfs} .
}

# etm FORMAT FILE...
etm() {
    (cd "$CORPUS/etm/simpleperf" && tracepipe -q --symfs "$PROGRAMS" --format "$@")
}

# ETM

@test "simpleperf's recordings give simpleperf's own text" {
    need_programs
    local expected=$CORPUS/etm/simpleperf
    etm autofdo perf_etm.data | cmp - "$expected/perf_inject.data"
    etm autofdo perf_with_unformatted_trace.data | cmp - "$expected/perf_inject.data"
    etm autofdo perf_for_small_binary.data | cmp - "$expected/perf_inject_small.data"

    # simpleperf's text for BOLT has only the direct branches in common with ours.
    assert_equal "$(grep '^B' "$expected/perf_inject_bolt.data" | grep -v '^B [^ ]* 0 ' |
        grep -vFxf <(etm bolt perf_etm.data))" ""

    # This binary is linked 0x1000 above its file offsets.
    assert_contains "$(etm bolt perf_for_small_binary.data)" $'\nB 160c 15f8 7992 0\n'
}

@test "recordings of one binary add up, wherever it was loaded" {
    python -m sinks.autofdo.etm_counts
    assert_equal "$(tracepipe -j2 app.data moved.data --symfs symfs --format autofdo | grep -v '^//')" \
        "$(awk -F: -v OFS=: 'NF == 2 { $2 *= 2 } 1' expected.autofdo)"
}

@test "ETM ranges and branches are counted as QEMU executed them, also from a saved stream" {
    python -m sinks.autofdo.etm_counts
    tracepipe app.data --symfs symfs -o app.bolt -o app.autofdo
    tracepipe app.data --symfs symfs -o app.tps
    diff app.bolt expected.bolt
    assert_equal "$(grep -v '^//' app.autofdo)" "$(<expected.autofdo)"
    tracepipe app.tps --format bolt | diff - expected.bolt

    fails_with 1 "/data/local/tmp/app was not found" \
        tracepipe -q app.data -o empty.autofdo
    [[ ! -e empty.autofdo ]]
    etm-tokenize app.data >raw.tps
    fails_with 1 "pipe the stream through etm-decode" autofdo-export raw.tps
}

# Branch stacks

@test "branch stacks give ranges, sampled addresses and branches, as file offsets" {
    need_branch_stacks
    assert_equal "$(tracepipe --strict loop.data --format autofdo | xargs)" \
        "3 1005-1005:10 100a-100c:10 1010-1012:20 1 100a:10 3 1005->1010:20 100c->1005:10 1012->100a:20 // build_id: 0x$(printf %040d 0) // /opt/loop"
}

@test "filtered branch stacks give branches, no ranges, and a warning" {
    need_branch_stacks
    tracepipe loop.data --symfs symfs -o whole.bolt
    run --separate-stderr tracepipe filtered.data --symfs symfs --format bolt
    assert_equal "$output" "$(grep ^B whole.bolt)"
    assert_one_line "$stderr" "10 branch stacks give no ranges because the recording left out some kinds of branch. Record with -b"

    tracepipe --strict filtered-and-any.data --symfs symfs --format bolt | diff - whole.bolt
    tracepipe --strict no-kind.data --symfs symfs --format bolt | diff - whole.bolt
}

@test "perf2bolt accepts the BOLT text, and finds the calls and the loop in it" {
    need_branch_stacks
    tracepipe --strict loop.data loop.data --symfs symfs -o loop.bolt
    run perf2bolt-16 --aggregate-only -pa -p loop.bolt -o loop.fdata symfs/loop
    assert_equal "$status" 0
    assert_contains "$output" "traces mismatching disassembled function contents: 0"
    assert_contains "$(<loop.fdata)" "1 _start 5 1 step/1 0 0 40"
    assert_contains "$(<loop.fdata)" "1 _start c 1 _start 5 20 20"
}

@test "a file holds one binary, chosen by path or build id" {
    need_branch_stacks
    fails_with 1 "2 ran; choose one with --binary REGEX, or write them all with -o FOLDER/: /lib/loop, /opt/loop" \
        tracepipe -q mixed.data -o out.autofdo

    local binary
    for binary in '^/lib/' abababababababab; do
        assert_equal "$(tracepipe --strict mixed.data --binary $binary --format autofdo | xargs)" \
            "1 5010-5020:1 0 2 5020->5040:1 5030->0:1 // build_id: 0xabababababababab$(printf %024d 0) // /lib/loop"
    done
    fails_with 2 "--binary '(': " autofdo-export --binary '(' /dev/null
}

@test "a folder gets a file for each binary, and the kernel's shift is undone" {
    need_branch_stacks
    tracepipe --strict mixed.data --vmlinux symfs/loop --format autofdo -o out/
    assert_equal "$(cd out && echo *)" "_kernel.kallsyms_.autofdo loop.autofdo loop@2.autofdo"
    assert_equal "$(grep -v // out/_kernel* | xargs)" "1 1010-1012:1 1 100a:1 2 1005->1010:1 1012->100a:1"
    tracepipe mixed.data --binary opt --format autofdo | cmp - out/loop@2.autofdo

    run --separate-stderr tracepipe mixed.data --format autofdo -o out
    assert_one_line "$stderr" "2 branches are left out: [kernel.kallsyms] was not found. Pass its folder with --symfs"
}

@test "a failed input counts for nothing under --keep-going" {
    need_branch_stacks
    perf-tokenize loop.data >whole.tps
    head -c -1 whole.tps >cut.tps
    assert_equal "$(autofdo-export --keep-going whole.tps cut.tps 2>/dev/null)" "$(autofdo-export whole.tps)"
}

@test "an empty profile is an error that says why" {
    need_branch_stacks
    fails_with 1 "--binary 'libc' matches none of /opt/loop" tracepipe loop.data --binary libc -o x.autofdo
    fails_with 1 "/opt/loop was not found" tracepipe -q loop.data -o x.bolt
    tracepipe -q loop.data -o resolved.tps
    fails_with 1 "only call stacks" tracepipe resolved.tps -o x.autofdo
    python -c 'from sources.perf import perf_data; r = perf_data.Recording(); r.sample(1, 1); r.write("plain.data")'
    fails_with 1 "neither ETM trace nor branch stacks" tracepipe plain.data -o x.autofdo
    fails_with 1 "neither ETM trace nor branch stacks" tracepipe open-calls.data -o x.autofdo
    [[ ! -e x.autofdo && ! -e x.bolt ]]
}

@test "-o x.afdo explains the step that makes one" {
    need_branch_stacks
    fails_with 2 "create_llvm_prof --profiler=text" tracepipe loop.data -o x.afdo
    [[ ! -e x.afdo ]]
}
