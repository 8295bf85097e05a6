#!/usr/bin/env bats
# Decoding stops wherever the code at hand may not be the code that ran.

load ../../support/common

setup_file() {
    export SAMPLES=$BATS_FILE_TMPDIR
    python "$ROOT/tests/sources/etm/etm_wrong_code.py" "$SAMPLES"
}

# path NAME [OPTION...]: prints each range's number of instructions, and "gap" for missing code; and
# then each warning's name and count.
path() {
    etm-tokenize "$SAMPLES/$1.data" | etm-decode -q --symfs "$SAMPLES/symfs" "${@:2}" >decoded.tps
    {
        etm-list decoded.tps | awk '$2 == "range" { print $5 } $2 == "missing" { print "gap" }'
        record-dump --kind end decoded.tps |
            jq -r '.losses[] | select(.severity == "warning") | "\(.name) \(.count)"'
    } | xargs
}

@test "an exec within a capture loses the addresses that both programs had, in that capture" {
    assert_equal "$(path exec)" "gap 3 gap 2 etm_replaced_code 2"
    assert_equal "$(record-dump --kind etm_summary --fields binary,gaps,lost_ranges decoded.tps | xargs)" \
        "/opt/two 2 2 /opt/three 0 0"
    assert_equal "$(path shared-buffer)" "gap etm_replaced_code 1"
    assert_contains "$(path missing-bytes)" "gap gap etm_"
}

@test "so does a library that is replaced, even if it comes back" {
    assert_equal "$(path reloaded)" "2 gap 1 2 etm_replaced_code 1"
}

@test "nothing is lost where only one program's code can have run" {
    assert_equal "$(path same-exec)" "1 3 1 1"
    assert_equal "$(path exec-between)" "1 2"
    assert_equal "$(path in-a-hole)" "1 2"
}

@test "JIT code, and code that was ever writable, are lost unless the files are trusted" {
    assert_equal "$(path jit)" "gap 1 etm_generated_code 1"
    assert_equal "$(path writable)" "2 gap 1 etm_generated_code 1"
    assert_equal "$(path jit --trust-files)" "4 1"
    assert_equal "$(path writable --trust-files)" "2 2 1"
}

@test "decoding stops at each patch that may change a branch, in the kernel and in modules" {
    local form expected="1 gap 1 gap 1 gap 3 1 gap 1 gap 3 etm_patched_code 5"
    for form in relative absolute; do
        assert_equal "$(path kernel --vmlinux "$SAMPLES/$form.vmlinux")" "$expected"
        assert_equal "$(path kernel --vmlinux "$SAMPLES/movable-$form.vmlinux")" "$expected"
        assert_equal "$(path $form-module)" "$expected"
    done
    assert_equal "$(path kernel --vmlinux "$SAMPLES/relative.vmlinux" --trust-files)" "3 3 2 3 3 2 3"
}

@test "a module's code after its veneers is followed only if padding fixes its place" {
    assert_equal "$(path tight)" "gap etm_missing_code 1"
    assert_equal "$(path padded)" 2
}

@test "the driver warns of patches, and passes --trust-files on" {
    local kernel=(tracepipe "$SAMPLES/kernel.data" --vmlinux "$SAMPLES/relative.vmlinux" --strict)
    fails_with 1 "5 gaps in the trace are where the kernel rewrites its own code: [kernel.kallsyms]." \
        etm-decode --vmlinux "$SAMPLES/relative.vmlinux" --strict <(etm-tokenize "$SAMPLES/kernel.data") -o x
    assert_equal "$("${kernel[@]}" --trust-files --format folded | total_weight)" 19
}
