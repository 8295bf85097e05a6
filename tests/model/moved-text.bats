#!/usr/bin/env bats
# Code that a process copied to huge pages keeps its binary, and other anonymous code does not.

load ../support/common

# binaries: runs the Python on stdin to fill `recording`, and prints where each of `pcs` then lies.
binaries() {
    python -c "
from sources.perf.perf_data import *

MIB = 1 << 20
APP, LIB = 0x400000, 0x7F0000000000
recording = Recording()
$(cat)
for number, pc in enumerate(pcs):
    recording.sample(100 + number, 7, user=[pc])
recording.write('perf.data')"
    perf-tokenize perf.data | frame-intern | record-dump | jq -rs '
        (map(select(.kind == "mapping") | {key: "\(.id)", value: .name}) | from_entries) as $names |
        map(select(.kind == "frame") | $names["\(.mapping)"] as $name |
            if $name == "//anon" then $name else "\($name)+\(.rel_pc)" end) | join(" ")'
}

@test "a program's text keeps its binary under any kind of huge page, in a child too" {
    for name in //anon "/anon_hugepage (deleted)" "/mnt/huge/libhugetlbfs.tmp.a1b2c3 (deleted)"; do
        assert_equal "$(
            binaries <<EOF
recording.mmap(1, 6, APP + 0x1000, 5 * MIB, "/app", offset=0x1000)
recording.fork(2, 7, 6)
recording.mmap(3, 7, APP + 2 * MIB, 2 * MIB, "$name")
pcs = [APP + 0x1010, APP + 3 * MIB]
EOF
        )" "/app+0x1010 /app+0x300000"
    done
}

@test "anonymous code beyond the text, or after an exec, is not the program's" {
    assert_equal "$(
        binaries <<'EOF'
recording.mmap(1, 7, APP, MIB, "/app")
recording.mmap(2, 7, APP, 2 * MIB, "//anon")
pcs = [APP + 0x10, APP + MIB]
EOF
    )" "/app+0x10 //anon"
    assert_equal "$(
        binaries <<'EOF'
recording.mmap(1, 7, APP, 2 * MIB, "/app")
recording.comm(2, 7, "other", is_exec=True)
recording.mmap(3, 7, APP, 2 * MIB, "//anon")
pcs = [APP + 0x10]
EOF
    )" //anon
}

@test "a library keeps only a copy of exactly its huge pages, since it may have been unloaded" {
    assert_equal "$(
        binaries <<'EOF'
recording.mmap(1, 7, APP, MIB, "/app")
recording.mmap(2, 7, LIB + MIB, 4 * MIB, "/libmoved.so")
recording.mmap(3, 7, LIB + 2 * MIB, 2 * MIB, "//anon")
recording.mmap(4, 7, LIB + 9 * MIB, 4 * MIB, "/libunloaded.so")
recording.mmap(5, 7, LIB + 10 * MIB, MIB, "//anon")
pcs = [LIB + 3 * MIB, LIB + 10 * MIB]
EOF
    )" "/libmoved.so+0x200000 //anon"
}

@test "a recorder that attaches after the move sees the text's head and tail around the copy" {
    for case in "0x300000 /app+0x200000" "0x100000 //anon"; do
        assert_equal "$(
            binaries <<EOF
recording.mmap(1, 7, APP + MIB, MIB, "/app")
recording.mmap(2, 7, APP + 2 * MIB, 2 * MIB, "//anon")
recording.mmap(3, 7, APP + 4 * MIB, MIB, "/app", offset=${case% *})
pcs = [APP + 3 * MIB]
EOF
        )" "${case#* }"
    done
}

@test "node --use-largepages=on" {
    perf record -q -N -e cpu-clock:u -F 2000 -o perf.data node --use-largepages=on \
        -e 'for (let i = 0; i < 50000; i++) JSON.parse("[" + i + "]")' 2>log ||
        skip "perf is not permitted: $(head -n 2 log)"
    [[ ! -s log ]] || skip "node did not move its text: $(head -n 1 log)"
    tracepipe perf.data --quiet -o out.folded
    grep -q JsonParser out.folded
}
