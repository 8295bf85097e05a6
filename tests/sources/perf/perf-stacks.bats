#!/usr/bin/env bats
# Frames that a recorded chain lacks: the caller of an arm64 leaf, and deferred user parts.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/common

# leaf_stack ARGUMENTS: the stack of one arm64 sample that has only the link register. MAIN, OUTER
# and MIDDLE are the return addresses in those functions.
leaf_stack() {
    [[ -f app ]] || aarch64-linux-gnu-gcc -nostdlib -static -no-pie -o app \
        -Wl,-e,main,--eh-frame-hdr,--build-id=none,-Ttext=0x400000 "$ROOT/tests/filters/unwind/frames.s"
    python - <<EOF
from sources.perf import perf_data
perf_data.HAS_STACK = 0
MAIN, OUTER, MIDDLE, LEAF = 0x40000C, 0x400020, 0x400034, 0x40003C
r = perf_data.Recording([perf_data.Event(register_mask=1 << 30)], arch="${ARCH-aarch64}")
r.mmap(1, 7, 0x400000, 0x1000, "$PWD/app", 0x10000)
r.sample(2, 7, $1)
r.write("perf.data")
EOF
    tracepipe -q perf.data --root none --format folded | sed 's/ 1$//'
}

@test "arm64: a function without a frame record regains its caller" {
    local whole='main;outer;middle;leaf'
    assert_equal "$(leaf_stack '[LEAF, OUTER, MAIN], registers=[MIDDLE]')" "$whole"
    # It has saved another register; the return address is signed; the recorder was killed.
    assert_equal "$(leaf_stack '[LEAF + 4, OUTER, MAIN], registers=[MIDDLE | 0x2A << 48]')" "$whole"
    assert_equal "$(ARCH='' leaf_stack '[LEAF, OUTER, MAIN], registers=[MIDDLE]')" "$whole"
    [[ $(leaf_stack '[LEAF, OUTER, MAIN], [2**64 - 2**32], registers=[MIDDLE]') == "$whole;"* ]]

    # A recursion whose one call site leads on to the leaf
    assert_equal "$(leaf_stack '[LEAF, MIDDLE, OUTER], registers=[MIDDLE]')" 'outer;middle;middle;leaf'

    # Before the prologue, and after the epilogue
    assert_equal "$(leaf_stack '[MIDDLE - 12, MAIN], registers=[OUTER]')" 'main;outer;middle'
    assert_equal "$(leaf_stack '[MIDDLE + 4, MAIN], registers=[OUTER]')" 'main;outer;middle'
}

@test "arm64: a link register that may be stale adds no frame" {
    assert_equal "$(leaf_stack '[MIDDLE, OUTER, MAIN], registers=[MIDDLE]')" 'main;outer;middle'
    assert_equal "$(leaf_stack '[0x400048, MAIN], registers=[MIDDLE]')" 'main;no_rules'
    assert_equal "$(leaf_stack '[MIDDLE - 12, OUTER, MAIN], registers=[OUTER]')" 'main;outer;middle'
    assert_equal "$(leaf_stack '[LEAF, MAIN], registers=[12345]')" 'main;leaf'

    leaf_stack 'kernel=[2**64 - 2**32], registers=[MIDDLE]'
    perf-tokenize perf.data | frame-unwind --strict -o out.tps
}

@test "every deferred chain joins its samples, however long they wait, and their order stays" {
    python - <<'EOF'
import random
from sources.perf.perf_data import *

random.seed(1)
r = Recording()
cookies = {tid: tid << 32 for tid in range(1, 5)}
chains = lambda cookie: [0x1000 + cookie % 997, 0x9000 + (cookie >> 32)]

def leave_kernel(time, tid):
    r.add_timed(CALLCHAIN_DEFERRED, words([cookies[tid], 2, *chains(cookies[tid])]), time, 1, tid)

with open("expected", "w") as expected:
    def sample(time, tid, pcs):
        r.sample(time, 1, kernel=[0xF100, MARK_DEFERRED, cookies[tid]], tid=tid)
        print(time, *map(hex, [0xF100, *pcs]), file=expected)

    # Thread 1 stays in one call, for more records than are held in memory.
    for time in range(10, 300_000, 10):
        tid = random.randint(1, 4)
        sample(time, tid, chains(cookies[tid]))
        if tid > 1 and random.random() < 0.3:
            leave_kernel(time + 1, tid)
            sample(time + 2, tid, chains(cookies[tid]))  # on its way out
            cookies[tid] += 1
        if time % 1000 == 0:
            r.finish_round()
    for tid in cookies:
        leave_kernel(300_000, tid)

    # One chain is lost, and the recording ends before another.
    for time in 300_001, 300_002:
        cookies[1] += 1
        sample(time, 1, [])
r.write("perf.data")
r.write("pipe.data", pipe=True)
EOF
    perf-tokenize --quiet perf.data | record-dump --quiet --kind raw_sample --fields ts,pcs >rows
    tr '\t,' ' ' <rows | cmp - expected
    perf-tokenize --quiet <pipe.data | record-dump --quiet --kind raw_sample --fields ts,pcs | cmp - rows
    TMPDIR=/absent fails_with 1 "set TMPDIR" perf-tokenize --quiet perf.data -o out.tps
}

# cut_chains DEPTH...: the warning about cut chains, for one sample of each depth.
cut_chains() {
    python - "$@" <<'EOF'
import sys
from sources.perf import perf_data
r = perf_data.Recording()
for time, depth in enumerate(sys.argv[1:], 1):
    r.sample(time, 7, [0x400000 + 8 * level for level in range(int(depth))])
r.write("perf.data")
EOF
    perf-tokenize perf.data >perf.tps 2>warnings
    sed -n '/limit on frames/p' warnings
}

@test "stacks that reach the kernel's limit are counted, unless a longer one shows it was raised" {
    [[ $(cut_chains 3 127 126 127 127 127) =~ warning.*[^0-9]4([^0-9]|$) ]]
    assert_equal "$(cut_chains 3 126)" ""
    assert_equal "$(cut_chains 127 128 127)" ""
}

@test "a chain that loops on data is not taken for a cut one, but a recursion is" {
    python - <<'EOF'
from sources.perf import perf_data
for name, repeated in ("loop", 0x55B3759022B0), ("recursion", 0x400040):
    r = perf_data.Recording()
    r.sample(1, 7, [0x400010] + [repeated] * 126)
    r.write(name)
EOF
    perf-tokenize --strict loop -o out.tps
    fails_with 0 "limit on frames" perf-tokenize recursion -o out.tps
}
