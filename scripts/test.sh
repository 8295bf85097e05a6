#!/usr/bin/env bash
# test.sh BUILD [--quick | TEST...]: runs the unit tests and the bats files against a build, one file
# on each processor, and prints the count last. The full report is in BUILD/test.tap, or has the
# name that TEST_REPORT gives. The files in tests/distribution run only when they are named.
set -uo pipefail

TRACEPIPE_BUILD=$(realpath "$1")
export TRACEPIPE_BUILD
shift
cd "$(dirname "$0")/.." || exit
shopt -s nullglob

is_quick() {
    [[ $1 == *.c ]] || grep -qx '# bats file_tags=quick' "$1"
}

tests=("$@")
if [[ $# == 0 || $1 == --quick ]]; then
    tests=()
    for test in tests/{*,*/*}/*{_test.c,.bats}; do
        [[ $test != tests/distribution/* ]] || continue
        if (($# == 0)) || is_quick "$test"; then tests+=("$test"); fi
    done
fi

# A sanitizer's report must never pass for the exit status 1 that a test expects.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1

reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
durations=$TRACEPIPE_BUILD/test-seconds
mkdir -p "$durations"
export reports durations

# Runs one file, keeps its report and its duration, and prints its name when it is done.
run_file() {
    local test=$1 name=${1//\//_} start=$SECONDS report status
    case $test in
    *.c) report=$(CMOCKA_MESSAGE_OUTPUT=TAP "$TRACEPIPE_BUILD/${test%.c}" 2>&1) ;;
    *) report=$(timeout 900 bats --tap --print-output-on-failure "$test" 2>&1) ;;
    esac </dev/null
    status=$?
    if ((status != 0)) && ! grep -q '^not ok' <<<"$report"; then
        report+=$'\n'"not ok - $test ended with status $status"
    fi
    printf '# %s\n%s\n' "$test" "$report" >"$reports/$name"
    echo $((SECONDS - start)) >"$durations/$name"
    echo "$test"
}
export -f run_file

# Starting the longest files first keeps every processor busy to the end. A file that has not run in
# this build before is taken to be long, unless it says that it is quick.
longest_first() {
    local test seconds
    for test in "${tests[@]}"; do
        if [[ -s $durations/${test//\//_} ]]; then
            seconds=$(<"$durations/${test//\//_}")
        elif is_quick "$test"; then
            seconds=0
        else
            seconds=900
        fi
        echo "$seconds $test"
    done | sort --stable -k1,1nr | cut -d' ' -f2-
}

# Reads the names of finished files, and prints their reports in the order of `tests`.
print_in_order() {
    local -A finished
    local test name
    for test in "${tests[@]}"; do
        while [[ -z ${finished[$test]:-} ]] && read -r name; do
            finished[$name]=yes
        done
        cat "$reports/${test//\//_}" 2>/dev/null || echo "not ok - $test left no report"
    done
}

# shellcheck disable=SC2016 # the inner shell expands it
longest_first | xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'run_file "$1"' bash | print_in_order |
    tee "$TRACEPIPE_BUILD/${TEST_REPORT:-test.tap}" | awk -f scripts/summary.awk
