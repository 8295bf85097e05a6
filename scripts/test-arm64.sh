#!/usr/bin/env bash
# test-arm64.sh NATIVE-BUILD ARM64-BUILD SYSROOT [TEST...]: runs the unit tests and the tests of each
# format, or only the named ones, on an arm64 build under qemu-user, and prints the count last. The
# full report is in ARM64-BUILD/test.tap.
set -euo pipefail

native=$(realpath "$1")
build=$(realpath "$2")
sysroot=$(realpath "$3")
shift 3
cd "$(dirname "$0")/.."
shopt -s nullglob
(($# > 0)) || set -- tests/{*,*/*}/*_test.c \
    tests/sources/*/{art,etm,perf,perfetto,perfetto-v8,*-tokenize}.bats \
    tests/filters/*/{jit,r8,unwind}.bats tests/stream/*.bats tests/binary/symbols-dwarf.bats

# A folder that looks like a build, where each program is a script that starts qemu.
emulated=$build/emulated
rm -rf "$emulated"
mkdir -p "$emulated/tests" "$build/test-seconds"
ln -s "$native/tests/programs" "$emulated/tests/programs"

# The real program hides beside its script, because the driver starts the tools that lie beside it.
for program in "$build"/bin/* "$build"/tests/{*,*/*}/*_test; do
    name=${program##*/}
    script=$emulated/${program#"$build"/}
    hidden=${script%/*}/.$name
    mkdir -p "${script%/*}"
    ln "$program" "$hidden"
    printf '#!/bin/sh\nexec %q -L %q -0 %q %q "$@"\n' \
        "$(command -v qemu-aarch64)" "$sysroot" "$name" "$hidden" >"$script"
    chmod +x "$script"
done

ln -s ../test.tap ../test-seconds "$emulated"
exec scripts/test.sh "$emulated" "$@"
