#!/usr/bin/env bats
# BOLT text from branch stacks, against what perf2bolt makes of the same recording.

load ../../support/common

# Calls return to the head of a block: from a function and from a library. A jump leads
# there too, the library calls back, and an interrupt comes in the middle of a range.
record_program() {
    [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"
    gcc -nostdlib -static -no-pie -Wl,-e,main,-Ttext=0x401000,--build-id=none -o app \
        -xassembler - <<'EOF'
        .global main, step
        .type main, @function
main:   test %edi, %edi     # 00
        je 1f               # 02
        call *%rax          # 04
1:      test %esi, %esi     # 06
        je main             # 08
        jmp main            # 0a
        .size main, . - main
        .type step, @function
step:   inc %edx            # 0c
        ret                 # 0e
        .size step, . - step
EOF
    python - <<'EOF'
import os
from sources.perf import perf_data
from sources.perf.perf_data import *

APP, LIBRARY, KERNEL = 0x401000, 0x7F00_0000_0000, 0xFFFF_FFFF_8100_0000
loop = [(APP + 10, APP)]
paths = [
    [(APP + 2, APP + 6)],
    [(APP + 4, APP + 12), (APP + 14, APP + 6)],
    [(APP + 4, LIBRARY), (LIBRARY + 4, APP + 12), (APP + 14, LIBRARY + 6), (LIBRARY + 8, APP + 6)],
    [(APP + 2, APP + 6), (APP + 8, KERNEL), (KERNEL + 8, APP + 8)],
]
perf_data.HAS_CALLCHAIN = 0  # perf2bolt cannot read samples that have one
r = Recording([Event("cycles", type=0, branch_type=BRANCH_ANY)])
r.comm(1, 7, "app")
r.mmap(2, 7, APP, 0x1000, os.path.abspath("app"), 0x1000)
r.mmap(2, 7, LIBRARY, 0x1000, "/absent/library.so")
for number, path in enumerate(paths):
    branches = [word for branch in (loop + path + loop)[::-1] for word in (*branch, 2)]
    body = words([FIRST_ID, APP, 7 << 32 | 7, 10, 0, 1, len(branches) // 3, *branches])
    for _ in range(3**number):
        r.add(SAMPLE, body, MODE_USER)
r.write("perf.data")
EOF
}

@test "branches that enter the binary, returns and interrupts count as perf2bolt counts them" {
    record_program
    tracepipe -q perf.data --binary '/app$' -o app.bolt
    perf2bolt-16 --aggregate-only -pa -p app.bolt -o ours.fdata app
    perf2bolt-16 --aggregate-only --ignore-build-id -p perf.data -o theirs.fdata app
    assert_contains "$(<theirs.fdata)" "0 [unknown] 0 1 step 0 0 9"
    assert_contains "$(<theirs.fdata)" "1 main 4 1 main 6 0 12"
    assert_equal "$(sort ours.fdata)" "$(sort theirs.fdata)"
}

@test "a stripped binary gives the same ranges after returns" {
    record_program
    tracepipe -q perf.data --binary '/app$' -o app.bolt
    mkdir stripped
    strip app -o stripped/app
    rm app
    tracepipe -q perf.data --symfs stripped --binary '/app$' -o stripped.bolt
    grep -q '^f 401006' stripped.bolt
    assert_equal "$(grep '^. 401006' stripped.bolt)" "$(grep '^. 401006' app.bolt)"
}
