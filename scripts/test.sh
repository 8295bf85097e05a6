#!/usr/bin/env bash
# test.sh BUILD [TEST...]: runs the cmocka programs and the bats files against a build, or only the
# named ones, and prints the count last. The full report is in BUILD/test.tap, or $TRACEPIPE_REPORT.
set -uo pipefail

TRACEPIPE_BUILD=$(realpath "$1")
export TRACEPIPE_BUILD
shift
cd "$(dirname "$0")/.." || exit
shopt -s nullglob
(($# > 0)) || set -- tests/{*,*/*}/*{_test.c,.bats}

# A sanitizer's report must never pass for the exit status 1 that a test expects.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1

run_one() {
    case $1 in
    *.c) CMOCKA_MESSAGE_OUTPUT=TAP "$TRACEPIPE_BUILD/${1%.c}" ;;
    *) timeout 900 bats --tap --print-output-on-failure "$1" ;;
    esac
}

for test; do
    echo "# $test"
    report=$(run_one "$test" 2>&1 </dev/null)
    status=$?
    echo "$report"
    if ((status != 0)) && ! grep -q '^not ok' <<<"$report"; then
        echo "not ok - $test ended with status $status"
    fi
done | tee "${TRACEPIPE_REPORT:-$TRACEPIPE_BUILD/test.tap}" | awk -f scripts/summary.awk
