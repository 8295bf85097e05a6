#!/usr/bin/env bats
# jit-resolve and jit-tokenize on constructed recordings, and on the corpus's dumps and maps.

# bats file_tags=quick
load ../../support/common

stderr='' # bats sets it in `run`

# Runs the Python on stdin with `recording` and `dump` for process 100, which has mapped
# /gone/jit-100.dump and anonymous code over [0x1000, 0x9000). Then it writes both files.
construct() {
    python -c '
import sys
from sources.jit.jitdump import *
from sources.perf.perf_data import *

MS = 1_000_000

def begin(pid=100, marker="/gone/jit-100.dump", at=1, **options):
    recording = Recording(**options)
    recording.comm(0, pid, "app")
    if marker:
        recording.mmap(at, pid, 0xF000, 0x1000, marker)
    recording.mmap(at + 1, pid, 0x1000, 0x8000, "//anon", offset=0x1000)
    return recording

recording, dump = begin(), Dump(100)
exec(sys.stdin.read())
recording.write("perf.data")
if dump:
    dump.write("jit-100.dump")'
}

resolve() {
    perf-tokenize "${RECORDING:-perf.data}" | jit-resolve "$@"
}

# Prints each sample's stack, in time order, with | between the samples.
stacks() {
    frame-intern | record-dump --kind sample | jq -rs 'map(.stack | join(";")) | join("|")'
}

names() {
    resolve "$@" | stacks
}

rows() {
    record-dump --kind "$1" --fields "$2" | tr '\t' ' '
}

# Prints one loss counter of the stream on stdin.
counter() {
    record-dump | jq -s --arg name "$1" '[.. | objects | select(.name == $name) | .count] | add // 0'
}

function_one() {
    cat <<'EOF'
{"kind":"jit_cache","ts":0,"pid":1234,"name":"name","start":"0x0","end":"0x3e8"}
{"kind":"code_change","ts":12345,"pid":1234,"tid":4321,"start":"0x0","size":100,"name":"Function 1","file":"SourceFile","line":10}
{"kind":"raw_sample","ts":12346,"pid":1234,"tid":4321,"pcs":["0x32"]}
EOF
}

function_two() {
    cat <<'EOF'
{"kind":"code_change","ts":23456,"pid":1234,"tid":4321,"start":"0x32","size":150,"name":"Function 2"}
{"kind":"raw_sample","ts":23457,"pid":1234,"tid":4321,"pcs":["0x32"]}
EOF
}

@test "a frame takes the name of the code under it, and links to that code once" {
    { function_one && function_one | tail -n 1; } | record-load | jit-resolve | frame-intern >out.tps
    assert_equal "$(rows frame name,type,code,file,line <out.tps)" "Function 1 jit 1 SourceFile 10"
    assert_equal "$(rows jit_code id,pid,tid,start,size,create_ts <out.tps)" "1 1234 4321 0x0 100 12345"
    assert_equal "$(rows jit_deletion code <out.tps)" ""
    assert_equal "$(rows mapping name <out.tps)" "[jit: name]"
}

@test "a load evicts whole what it overlaps, and a miss keeps its name or shows its offset" {
    need jq
    {
        echo '{"kind":"frame","id":1,"name":"custom"}'
        function_one
        function_two
        echo '{"kind":"raw_sample","ts":23458,"pid":1234,"tid":4321,"pcs":["0x0"],"frames":[1]}'
    } >rows.jsonl
    record-load rows.jsonl | jit-resolve | frame-intern >out.tps
    assert_equal "$(stacks <out.tps)" "Function 1|Function 2|custom"
    assert_equal "$(rows jit_deletion code,ts <out.tps)" "1 23456"
    assert_equal "$(rows frame name,code <out.tps | grep custom | sort -u)" "custom 0"
    assert_equal "$(counter jit_unknown_frame <out.tps)" 1

    echo '{"kind":"raw_sample","ts":23459,"pid":1234,"tid":4321,"pcs":["0x0"]}' >>rows.jsonl
    record-load rows.jsonl | jit-resolve | frame-intern >out.tps
    assert_equal "$(stacks <out.tps)" "Function 1|Function 2|custom|[+0x0]"
    assert_equal "$(counter jit_unknown_frame <out.tps)" 1
}

@test "caches are made disjoint, and code outside any cache keeps its name" {
    need jq
    record-load <<'EOF' | jit-resolve >out.tps
{"kind":"jit_cache","ts":1,"pid":1,"name":"blob","start":"0x20","end":"0x30"}
{"kind":"jit_cache","ts":2,"pid":1,"name":"code","start":"0x10","end":"0x40"}
{"kind":"code_change","ts":3,"pid":1,"start":"0x900","size":16,"name":"wasm","tier":"liftoff"}
{"kind":"raw_sample","ts":4,"pid":1,"tid":1,"pcs":["0x901"]}
EOF
    assert_equal "$(rows jit_cache name,start,end <out.tps)" $'blob 0x20 0x30\ncode 0x10 0x20\ncode 0x30 0x40'
    assert_equal "$(stacks <out.tps)" wasm
    assert_equal "$(jit-resolve out.tps | stacks)" wasm
}

@test "an address is named by time, in either byte order, though the dump is out of order" {
    need jq
    for order in '<' '>'; do
        construct <<EOF
dump = Dump(100, order="$order")
dump.load(30 * MS, 0x1000, 0x100, "second")
dump.load(10 * MS, 0x1000, 0x100, "first")
dump.load(10 * MS, 0x2000, 0x100, "caller")
dump.load(90 * MS, 0x3000, 0x100, "never sampled")
recording.sample(29 * MS, 100, [0x1010, 0x2100])
recording.sample(30 * MS, 100, [0x1010, 0x2100])
EOF
        assert_equal "$(names --strict)" "caller;first|caller;second"
        assert_equal "$(resolve | rows jit_code name | wc -l)" 4
    done
}

@test "callers that repeat from sample to sample are renamed when their code or mapping changes" {
    need jq
    construct <<'EOF'
recording.mmap(3, 100, 0x20000, 0x1000, "/a.so")
dump.load(10 * MS, 0x1000, 0x100, "leaf")
dump.load(10 * MS, 0x2000, 0x100, "first")
dump.load(30 * MS, 0x2000, 0x100, "second")
recording.mmap(50 * MS, 100, 0x20000, 0x1000, "/b.so")
for time in 20, 21, 40, 60:
    recording.sample(time * MS, 100, [0x1000, 0x2010, 0x20011])
recording.sample(61 * MS, 100, [0x2010, 0x20011])
recording.sample(62 * MS, 100, [0x20011])
EOF
    assert_equal "$(names | tr '|' '\n')" "\
a.so+0x10;first;leaf
a.so+0x10;first;leaf
a.so+0x10;second;leaf
b.so+0x10;second;leaf
b.so+0x10;second
b.so+0x11"
}

@test "moved code keeps its identity and lines, and evicts what is at its destination" {
    need jq
    construct <<'EOF'
dump.lines(0x1000, [(0, 7, b"a.c"), (0x10, 8, b"\xff"), (0x20, 99, b"inlined.h")])
dump.load(10 * MS, 0x1000, 0x100, "mover")
dump.load(10 * MS, 0x2080, 0x100, "victim")
dump.move(20 * MS, 0x1000, 0x2000, 0x100)
recording.sample(15 * MS, 100, [0x1010])
for pc in 0x2000, 0x2020, 0x1010, 0x2170:
    recording.sample(25 * MS, 100, [pc])
EOF
    assert_equal "$(names)" "mover|mover|mover|[+0x1010]|[+0x2170]"
    assert_equal "$(resolve | frame-intern | rows frame code,file,line | head -n 3)" $'1 a.c 8\n1 a.c 7\n1 a.c 8'
    assert_equal "$(resolve | frame-intern --totals | rows frame rel_pc,line | head -n 3)" \
        $'0x1000 8\n0x2000 7\n0x1010 0'
    assert_equal "$(resolve | rows jit_deletion code,ts)" "2 20000000"
}

@test "line addresses that are 0x40 too high are mended" {
    construct <<'EOF'
dump.lines(0x1000, [(0x40, 7, b"a.jl"), (0x50, 8, b"a.jl")])
dump.load(10, 0x1000, 0x20, "f", bytes(range(0x20)))
recording.sample(20, 100, [0x100F])
recording.sample(21, 100, [0x1010])
EOF
    assert_equal "$(resolve | frame-intern | rows frame line)" $'7\n8'
    assert_equal "$(resolve | rows jit_code machine_code)" ""
    assert_equal "$(resolve --keep-code | rows jit_code machine_code)" \
        "$(jit-tokenize --keep-code jit-100.dump | rows code_change machine_code)"
    [[ -n $(resolve --keep-code | rows jit_code machine_code) ]]
}

@test "tiers are one function unless --tiers is given" {
    need jq
    construct <<'EOF'
names = [f"{tag}get f /my app/x.js:3:9" for tag in ("JS:~", "JS:^", "LazyCompile:*")]
for index, name in enumerate(names + ["void C::F()[OptimizedTier1]"], 1):
    dump.load(10, index * 0x1000, 0x100, name)
    recording.sample(20, 100, [index * 0x1000])
EOF
    assert_equal "$(resolve | frame-intern | stack-fold --root none)" \
        $'JS:get f /my app/x.js:3:9 3\nvoid C::F() 1'
    assert_equal "$(resolve | frame-intern | rows frame tier,file,line)" "\
interpreted /my app/x.js 3
baseline /my app/x.js 3
optimized /my app/x.js 3
OptimizedTier1  0"
    assert_equal "$(resolve --tiers | frame-intern | stack-fold --root none | cut -d ' ' -f 1)" \
        $'JS:^get\nJS:~get\nLazyCompile:*get\nvoid'
}

@test "a sample just before its load takes that name, unless other code is alive there" {
    need jq
    construct <<'EOF'
dump.load(10 * MS, 0x2000, 0x100, "old")
dump.load(50 * MS, 0x1000, 0x100, "new")
dump.load(50 * MS, 0x2000, 0x100, "newer")
for time, pc in (20, 0x1000), (49, 0x1000), (49, 0x2000):
    recording.sample(time * MS, 100, [pc])
EOF
    assert_equal "$(names)" "[+0x1000]|new|old"
    assert_equal "$(resolve | counter jit_early_frame)" 1
}

@test "code outlives a later anonymous mapping, and can lie inside a file's mapping" {
    need jq
    construct <<'EOF'
recording.mmap(3, 100, 0x20000, 0x1000, "/bin/node")
dump.load(10, 0x1000, 0x100, "f")
dump.load(10, 0x20000, 0x100, "builtin")
recording.mmap(20, 100, 0, 0xA000, "//anon")
recording.sample(30, 100, [0x1000, 0x20010, 0x20801])
EOF
    assert_equal "$(names)" "node+0x800;builtin;f"
}

@test "a file that is mapped over JIT code ends it, but the same file reported again does not" {
    need jq
    construct <<'EOF'
recording.mmap(3, 100, 0x20000, 0x3000, "/bin/node")
dump.load(10 * MS, 0x21000, 0x100, "builtin")
dump.load(10 * MS, 0x1000, 0x100, "sampled")
recording.sample(20 * MS, 100, [0x1010, 0x21011])
dump.load(21 * MS, 0x1200, 0x100, "never sampled")
dump.load(21 * MS, 0x1400, 0x100, "moved")
dump.move(22 * MS, 0x1400, 0x3000, 0x100)
recording.mmap(30 * MS, 100, 0x1000, 0x1000, "/a.so")
recording.mmap(31 * MS, 100, 0x21000, 0x1000, "/bin/node", offset=0x1000)
recording.mmap(32 * MS, 100, 0x20000, 0x3000, "/bin/node (deleted)")
dump.load(35 * MS, 0x1600, 0x100, "later")
recording.sample(40 * MS, 100, [0x1010, 0x1211, 0x3011, 0x1611, 0x21011])
recording.mmap(50 * MS, 100, 0x21000, 0x1000, "/b.so")
recording.sample(60 * MS, 100, [0x21010])
EOF
    assert_equal "$(names --strict)" \
        "builtin;sampled|builtin;later;moved;a.so+0x210;a.so+0x10|b.so+0x10"
    assert_equal "$(resolve | rows jit_deletion ts | xargs)" "30000000 30000000 50000000"
}

@test "builtins that are mapped again keep their names when the dump's times are rough" {
    need jq
    construct <<'EOF'
recording, dump = begin(at=10 * MS, clock=None), Dump(100, time=500 * MS)
recording.mmap(20 * MS, 100, 0x2000, 0x1000, "/bin/node")
dump.load(505 * MS, 0x2000, 0x100, "builtin")
recording.sample(30 * MS, 100, [0x2010])
EOF
    assert_equal "$(names --quiet)" builtin
}

@test "a fork inherits code, and an exec drops it" {
    need jq
    construct <<'EOF'
dump.load(10 * MS, 0x1000, 0x100, "before")
dump.load(30 * MS, 0x1000, 0x100, "after")
recording.fork(20 * MS, 200, 100)
recording.sample(40 * MS, 100, [0x1000])
recording.sample(41 * MS, 200, [0x1000])
recording.comm(50 * MS, 200, "other", is_exec=True)
recording.sample(60 * MS, 200, [0x1000])
EOF
    assert_equal "$(names --strict)" "after|before|[unknown]"
}

@test "a dump is bound through its marker, not its pid" {
    need jq
    construct <<'EOF'
recording = begin(pid=5000)
dump.load(10, 0x1000, 0x100, "inner")
recording.sample(20, 5000, [0x1000])
EOF
    assert_equal "$(names)" inner
    assert_equal "$(resolve | rows jit_code pid,tid)" "5000 5000"
    mv jit-100.dump saved
    assert_equal "$(names --strict --jitdump saved)" inner
}

@test "a dump is found beside the recording, under --symfs or at its place, or else is missed" {
    need jq
    construct <<'EOF'
import os
recording = begin(marker=os.path.abspath("ran/jit-100.dump"))
dump.load(10, 0x1000, 0x100, "f")
recording.sample(20, 100, [0x1000])
EOF
    mkdir -p ran moved "root$PWD/ran"
    mv perf.data moved
    export RECORDING=moved/perf.data
    place=.
    for next in ran moved root "root$PWD/ran"; do
        mv "$place/jit-100.dump" "$next"
        place=$next
        assert_equal "$(names --strict --symfs root)" f
    done

    mkfifo ran/jit-100.dump
    run --separate-stderr names
    assert_one_line "$stderr" "ran/jit-100.dump. Put the file beside the recording"
    assert_equal "$output" "anon+0x1000"
    assert_contains "$(resolve --quiet | rows fact key,value)" "needed_file $PWD/ran/jit-100.dump"
}

@test "a dump that is copied as --list-needed names it is found under --symfs" {
    need jq
    mkdir ran symfs
    construct <<EOF
recording = begin(marker="$PWD/ran/jit-100.dump")
dump.load(10, 0x1000, 0x100, "f")
recording.sample(20, 100, [0x1000])
EOF
    mv perf.data jit-100.dump ran
    assert_equal "$(tracepipe --list-needed ran/perf.data)" "$PWD/ran/jit-100.dump"

    mv ran moved
    tracepipe --list-needed moved/perf.data | xargs cp --parents -t symfs
    rm moved/jit-100.dump
    assert_equal "$(RECORDING=moved/perf.data names --strict --symfs symfs)" f
}

@test "--jitdump needs no marker, and says when a file is wrong or unused" {
    need jq
    construct <<'EOF'
recording = begin(marker="")
dump.load(10, 0x1000, 0x100, "f")
recording.sample(20, 100, [0x1000])
Dump(7).write("other.dump")
EOF
    gzip jit-100.dump
    assert_equal "$(names --strict --jitdump jit-100.dump.gz)" f
    resolve --quiet >in.tps
    fails_with 1 "not a jitdump" jit-resolve --jitdump perf.data in.tps -o out.tps
    fails_with 1 "absent" jit-resolve --perf-map 1=absent in.tps -o out.tps
    run --separate-stderr names --jitdump jit-100.dump.gz --jitdump other.dump
    assert_one_line "$stderr" "other.dump is for process 7"
}

@test "a dump that is cut anywhere gives its whole records and a warning" {
    need jq
    construct <<'EOF'
dump.load(10, 0x1000, 0x100, "kept")
dump.load(11, 0x2000, 0x100, "lost")
recording.sample(20, 100, [0x1000])
EOF
    mv jit-100.dump whole
    for size in 102 116 117 150 161; do
        head -c $size whole >jit-100.dump
        run --separate-stderr names
        assert_equal "$output" kept
        assert_one_line "$stderr" "whole only up to byte 101"
    done
    for size in 0 3 39 60; do
        head -c $size whole >jit-100.dump
        run --separate-stderr names
        assert_equal "$output" "[+0x1000]"
        assert_one_line "$stderr" "cut short"
    done
    { head -c 101 whole && printf '\0\0\0\0\377\377\377\377%8s' ''; } >jit-100.dump
    run --separate-stderr names
    assert_equal "$output" kept
    assert_one_line "$stderr" "16 MiB"
}

@test "processor ticks are converted to perf's clock" {
    need jq
    construct <<'EOF'
recording = begin(clock=None)
recording.records.insert(0, record(TIME_CONV, words([4, 8, 1000 * MS])))  # 2 ticks a nanosecond
dump = Dump(100, ticks=True)
dump.load(20 * MS, 0x1000, 0x100, "first")
dump.load(60 * MS, 0x1000, 0x100, "second")
recording.sample(1029 * MS, 100, [0x1000])
recording.sample(1030 * MS, 100, [0x1000])
EOF
    assert_equal "$(names --strict)" "first|second"
}

@test "on another clock a dump is aligned by its start, and an address has no name around its reuse" {
    need jq
    construct <<'EOF'
recording = begin(clock=None, at=100 * MS)
dump = Dump(100, time=7000 * MS)
dump.load(7010 * MS, 0x1000, 0x100, "first")
dump.load(7010 * MS, 0x2000, 0x100, "only")
dump.load(7300 * MS, 0x2000, 0x100, "only")
dump.load(7300 * MS, 0x1080, 0x100, "second")
for time, pc in (340, 0x1080), (360, 0x1080), (400, 0x2000), (440, 0x1080), (460, 0x1080):
    recording.sample(time * MS, 100, [pc])
EOF
    run --separate-stderr names
    assert_one_line "$stderr" "-k mono"
    assert_equal "$output" "first|[+0x1080]|only|[+0x1080]|second"
}

@test "a dump that cannot be aligned names the addresses that it never reuses, with no warning" {
    need jq
    for case in '0x2000 only --strict' '0x1000 [+0x1000] --quiet'; do
        read -r pc expected option <<<"$case"
        construct <<EOF
recording = begin(clock=None, at=0)
dump.load(7000 * MS, 0x1000, 0x100, "first")
dump.load(8000 * MS, 0x1000, 0x100, "second")
dump.load(9000 * MS, 0x2000, 0x100, "only")
recording.sample(7500 * MS, 100, [$pc])
EOF
        assert_equal "$(names "$option")" "$expected"
    done
}

@test "a dump with a wall-clock header is aligned through the recording's clock data" {
    need jq
    construct <<'EOF'
BOOTTIME, WALL = 7, 1_700_000_000_000 * MS
recording = begin(clock=BOOTTIME, at=0)
recording.features[FEATURE_CLOCK_DATA] = struct.pack("<IIQQ", 1, BOOTTIME, WALL, 500 * MS)
dump = Dump(100, time=(WALL - 400 * MS) // 1000)
dump.load(7000 * MS, 0x1000, 0x100, "first")
dump.load(7300 * MS, 0x1000, 0x100, "second")
recording.sample(340 * MS, 100, [0x1000])
recording.sample(460 * MS, 100, [0x1000])
EOF
    assert_equal "$(names --strict)" "first|second"
}

@test "live samples wait for the part of the dump that the runtime has not written yet" {
    construct <<'EOF'
dump.load(10 * MS, 0x1000, 0x100, "stale")
dump.load(20 * MS, 0x1000, 0x100, "fresh")
for index in range(60_000):
    recording.sample(30 * MS + index * MS, 100, [0x1000, 0x1001 + index % 7])
    if index % 1000 == 0:
        recording.mmap(30 * MS + index * MS, 100, 0x20000 + index, 1, f"/lib/{index}.so")
EOF
    perf-tokenize <perf.data >raw.tps
    mv jit-100.dump whole
    head -c -10 whole >jit-100.dump
    {
        # This is more than a pipe and a reader hold, so samples have been handled when it ends.
        head -c -1000 raw.tps
        tail -c 10 whole >>jit-100.dump
        tail -c 1000 raw.tps
    } | jit-resolve --strict | frame-intern | stack-fold >out.folded
    assert_equal "$(cat out.folded)" "app;fresh;fresh 60000"
}

@test "a perf map names anonymous code however it was saved, but no address that it reuses" {
    need jq
    construct <<'EOF'
recording, dump = begin(marker=""), None
for pc in 0x1A00, 0x2000, 0x3000:
    recording.sample(20, 100, [pc])
EOF
    for text in '1a00 f0 a b\n2000 10 JS:*c\n2000 10 JS:*c\n' \
        '\xef\xbb\xbf0X1A00 0xF0  a b \r\n\r\n0x0002000\t10 JS:*c'; do
        printf %b "$text" >perf-100.map
        assert_equal "$(names --strict)" "a b|JS:c|[+0x3000]"
    done

    printf '1a00 f0 old\n1a00 10 new\n' >perf-100.map
    run --separate-stderr names
    assert_one_line "$stderr" "gives its address to several functions"
    assert_equal "$output" "[+0x1a00]|[+0x2000]|[+0x3000]"

    printf '1a00 f0 old\n1a10 10 new\n2000 10 JS:~c\n2000 20 JS:*c\n' >perf-100.map
    assert_equal "$(names --strict)" "old|JS:c|[+0x3000]"

    printf '2000 10 c\nnonsense\n' >perf-100.map
    run --separate-stderr names
    assert_one_line "$stderr" "perf-100.map, line 2"

    printf '3000 10 given\n' | tee any.txt >perf-7.map
    assert_equal "$(names --strict --perf-map any.txt)" "[+0x1a00]|[+0x2000]|given"
    assert_equal "$(names --strict --perf-map 100=perf-7.map)" "[+0x1a00]|[+0x2000]|given"
    run --separate-stderr names --perf-map perf-7.map
    assert_contains "$stderr" "--perf-map PID=FILE"
}

@test "a live perf map is followed, from the middle of a line" {
    construct <<'EOF'
recording, dump = begin(marker=""), None
for index in range(100_000):
    recording.sample(10 + index, 100, [0x1000, 0x1001 + index % 7])
recording.sample(MS, 100, [0x2000])
EOF
    perf-tokenize <perf.data >raw.tps
    printf '1000 100 early\n2000 10' >perf-100.map
    {
        head -c -1000 raw.tps
        printf '0 late\n' >>perf-100.map
        tail -c 1000 raw.tps
    } | jit-resolve --strict | frame-intern | stack-fold >out.folded
    assert_equal "$(cat out.folded)" $'app;early;early 100000\napp;late 1'
}

@test "a load that is too far out of order is counted" {
    need jq
    construct <<'EOF'
for index in range(2000):
    dump.load(100 * MS + index * MS, 0x2000, 0x10, "filler")
dump.load(10 * MS, 0x1000, 0x100, "late")
recording.sample(20 * MS, 100, [0x1000])
EOF
    assert_equal "$(resolve --quiet | counter jit_late_load)" 1
}

@test "damaged dumps never stop the samples" {
    construct <<'EOF'
import random
dump.lines(0x1000, [(0x40, 7, b"a.js"), (0x50, 8, b"\xff")])
dump.load(10, 0x1000, 0x20, "JS:*f a.js:1:2", bytes(0x20))
dump.move(11, 0x1000, 0x2000, 0x20)
recording.sample(20, 100, [0x2010, 0x1010])
random.seed(1)
for number in range(60):
    damaged = dump.content.copy()
    for _ in range(4):
        damaged[random.randrange(len(damaged))] = random.choice([0, 1, 0x7F, 0x80, 0xFF])
    Path(f"case{number}").mkdir()
    Path(f"case{number}/jit-100.dump").write_bytes(damaged)
    recording.write(f"case{number}/perf.data")
EOF
    perf-tokenize case*/perf.data | jit-resolve --quiet --keep-code | frame-intern >out.tps
    assert_equal "$(stack-fold --quiet out.tps | total_weight)" 60
}

@test "a jitdump outranks a perf map, which names the rest" {
    need jq
    construct <<'EOF'
dump.load(10, 0x1000, 0x100, "dump")
recording.sample(20, 100, [0x1000])
recording.sample(21, 100, [0x2000])
EOF
    printf '1000 100 map\n2000 100 only in map\n' >perf-100.map
    assert_equal "$(names --strict)" "dump|only in map"
    assert_equal "$(names --strict --perf-map perf-100.map)" "dump|only in map"
}

@test "of two dumps of one name, the one that began with the marker is used, wherever it lies" {
    need jq
    for places in 'ran .' '. ran'; do
        read -r right wrong <<<"$places"
        for other_start in 400 1300 90000; do
            mkdir -p ran
            construct <<EOF
recording, dump = begin(marker="$PWD/ran/jit-100.dump", at=1000 * MS), None
for folder, start, name in ("$right", 1000, "this"), ("$wrong", $other_start, "other"):
    run = Dump(100, time=start * MS)
    run.load((start + 1) * MS, 0x1000, 0x100, name)
    run.write(f"{folder}/jit-100.dump")
recording.sample(2000 * MS, 100, [0x1000])
EOF
            assert_equal "$(names --strict)" this
        done
    done
}

@test "a dump or a map that is older than its process is left out, with a warning" {
    need jq
    construct <<'EOF'
recording, dump = begin(marker=""), Dump(100, time=400 * MS)
recording.features[FEATURE_CLOCK_DATA] = struct.pack("<IIQQ", 1, 1, 1_700_000_000_000 * MS, 0)
for pid, marker in (100, "/gone/jit-100.dump"), (200, "/lib/c.so"):
    recording.comm(900 * MS, pid, "app", is_exec=True)
    recording.mmap(1000 * MS, pid, 0xF000, 0x1000, marker)
    recording.mmap(1000 * MS, pid, 0x1000, 0x1000, "//anon")
    recording.sample(2000 * MS, pid, [0x1000])
dump.load(401 * MS, 0x1000, 0x100, "earlier")
EOF
    echo '1000 100 listed' >perf-200.map
    touch -d @1700000000.5 perf-200.map
    run --separate-stderr names
    assert_equal "$output" "anon+0x0|anon+0x0"
    assert_one_line "$stderr" "2 JIT logs were not used, because another run wrote them"

    touch -d @1700000001.5 perf-200.map
    assert_equal "$(names --strict --jitdump jit-100.dump)" "earlier|listed"
}

@test "a container's map is found by the pid in its dump's name, and makes up for a broken dump" {
    need jq
    construct <<'EOF'
recording = begin(pid=5000)
dump.load(10 * MS, 0x1000, 0x100, "kept")
dump.load(10 * MS, 0x2000, 0x100, "replaced")
dump.load(20 * MS, 0x4000, 0x100, "last")
dump.content += bytes(4) + b"\xff" * 60
recording.sample(15 * MS, 5000, [0x2000])
for pc in 0x1000, 0x3000:
    recording.sample(30 * MS, 5000, [pc])
EOF
    printf '%s\n' '1000 100 kept' '2000 100 replaced' '3000 100 listed' '2000 100 later' >perf-100.map
    assert_equal "$(names --strict)" "replaced|kept|listed"
    assert_equal "$(resolve | rows jit_deletion code)" 2
    mkdir given && mv perf-100.map given
    assert_equal "$(names --strict --perf-map given/perf-100.map)" "replaced|kept|listed"
}

@test "a load that lacks only the end of its machine code still names it" {
    need jq
    construct <<'EOF'
dump.load(10, 0x1000, 0x100, "replaced", bytes(0x100))
dump.load(11, 0x1000, 0x100, "cut", bytes(0x100))
del dump.content[-0x80:]
recording.sample(20, 100, [0x1000])
EOF
    assert_equal "$(names --quiet)" cut
}

@test "a map names code in a file that is not ELF, whether the file is there or not" {
    need jq
    echo MZ >image
    printf '\177ELF' >library.bin
    construct <<EOF
recording, dump = Recording(), None
for index, path in enumerate(["$PWD/image", "/gone/App.dll", "$PWD/library.bin", "/gone/a.so"], 1):
    recording.mmap(1, 100, index * 0x1000, 0x1000, path)
    recording.sample(20, 100, [index * 0x1000])
EOF
    assert_equal "$(names --strict)" "image+0x0|App.dll+0x0|library.bin+0x0|a.so+0x0"
    printf '%s\n' '1000 10 a' '2000 10 b' '3000 10 c' '4000 10 d' >perf-100.map
    assert_equal "$(names --strict)" "a|b|library.bin+0x0|a.so+0x0"
}

@test "code that a child logs in its parent's dump is the child's alone" {
    need jq
    construct <<'EOF'
dump.load(10 * MS, 0x1000, 0x100, "parent's")
recording.fork(20 * MS, 200, 100)
dump.pid = 200
dump.load(30 * MS, 0x1000, 0x100, "child's")
recording.sample(40 * MS, 200, [0x1000])
recording.sample(41 * MS, 100, [0x1000])
EOF
    assert_equal "$(names --strict)" "child's|parent's"
}

@test "stacks are unwound by the tables of the code that lived there, in V8's layout and LLVM's" {
    need jq
    construct <<'EOF'
CIE = bytes.fromhex("14000000 00000000 017a5200 01781001 1b0c0708 90010000")

def eh_frame(address, functions):
    """Each function is a start, a size, and how far above the stack pointer its CFA is."""
    section = CIE
    for start, size, cfa in functions:
        field = address + len(section) + 8
        section += struct.pack("<IIiI4B", 16, len(section) + 4, start - field, size, 0, 0x0E, cfa, 0)
    return section

recording = begin(events=[Event(register_mask=0x1C0)])  # bp, sp and ip
dump.load(10 * MS, 0x8000, 0x100, "root")
for time, start, cfa, name in (10, 0x1000, 16, "first"), (30, 0x1000, 24, "second"):
    dump.unwinding(eh_frame(start + 0x18, [(start, 0x13, cfa)]))
    dump.load(time * MS, start, 0x13, name)
dump.move(50 * MS, 0x1000, 0x2000, 0x13)
dump.load(50 * MS, 0x3000, 0x13, "bare")
dump.unwinding(eh_frame(0x500, [(0x4000, 0x10, 8), (0x4010, 0x10, 16)]), address=0x500)
dump.load(50 * MS, 0x4000, 0x10, "one")
dump.load(50 * MS, 0x4010, 0x10, "two")
for time, pc, stack in [
    (20, 0x1012, [1, 0x8001]),
    (40, 0x1000, [1, 1, 0x8001]),
    (60, 0x2000, [1, 1, 0x8001]),
    (61, 0x3000, [1, 1, 0x8001]),
    (62, 0x4000, [0x4011, 1, 0x8001]),
]:
    recording.sample(time * MS, 100, ip=pc, registers=[0, 0x70000, pc], stack=words(stack + [0, 0]))
EOF
    expected="root;first|root;second|root;second|bare|root;two;one"
    assert_equal "$(perf-tokenize perf.data | frame-unwind | jit-resolve | stacks)" "$expected"
    assert_equal "$(perf-tokenize <perf.data | frame-unwind | jit-resolve | stacks)" "$expected"
    mv jit-100.dump saved
    assert_equal "$(tracepipe -q perf.data --jitdump saved --format folded | grep -c 'root;two;one')" 1
}

@test "a stream without JIT code keeps its rows, and frames get their types" {
    need jq
    construct <<'EOF'
recording, dump = Recording(), None
recording.mmap(0, -1, 0xFFFF0000, 0x1000, "[kernel.kallsyms]_text", offset=0xFFFF0000)
recording.mmap(1, 100, 0x1000, 0x1000, "/lib/c.so", offset=0x4000)
recording.mmap(1, 100, 0x2000, 0x1000, "/app/base.vdex")
recording.sample(20, 100, [0x1010, 0x2010], kernel=[0xFFFF0010])
recording.mmap(30, 100, 0x1000, 0x1000, "/lib/d.so")
recording.sample(40, 100, [0x1010])
EOF
    assert_equal "$(resolve --strict | record-dump | sort)" "$(perf-tokenize perf.data | record-dump | sort)"
    assert_equal "$(resolve | frame-intern | rows frame type | xargs)" "managed native kernel native"
    assert_contains "$(names)" "base.vdex+0xf;c.so+0x4010;"
    assert_contains "$(names)" "|d.so+0x10"
}

@test "every jitdump and perf map of the corpus has its expected counts" {
    need jq
    need_corpus
    expected=$CORPUS/perf/EXPECTED.json
    files=$(jq -r '.jitdumps + .perf_maps | keys[]' "$expected")
    [[ -n $files ]]
    for file in $files; do
        jit-tokenize --quiet "$CORPUS/perf/$file" >one.tps
        counts=$(jq -Sc --arg file "$file" '(.jitdumps + .perf_maps)[$file]' "$expected")
        assert_equal "$(record-dump --kind fact one.tps |
            jq -Ssc 'map({(.key): (.value | tonumber)}) | add')" "$counts"
        assert_equal "$(jit-resolve one.tps | rows jit_code id | wc -l)" \
            "$(jq '.code_loads // .entries' <<<"$counts")"
    done
}

@test "-o refuses the dump that a recording leads to" {
    construct <<<'recording.sample(9, 100, [0x1000])'
    cp jit-100.dump saved.dump
    fails_with 1 "jit-100.dump: the output is also an input" \
        tracepipe -q perf.data --format folded -o jit-100.dump
    run -1 profile-diff -q perf.data perf.data --format text -o jit-100.dump
    assert_contains "$output" "jit-100.dump: the output is also an input"
    cmp saved.dump jit-100.dump
}

@test "stacks that share callers are each named after the code of their own time and process" {
    need jq
    construct <<'EOF'
import random

# Every pc is a function's first byte, so it lies in the one before when it is a return address.
generator = random.Random(1)
starts = range(0x1000, 0x1C00, 0x100)
chains = [generator.choices(starts[1:], k=8) for _ in range(4)]
names = {}
recording.comm(0, 200, "other")
with open("expected", "w") as expected:
    for step in range(1, 6000):
        time = step * 1000 * MS
        if generator.random() < 0.02:
            start = generator.choice(starts)
            names[start] = f"f{step}"
            dump.load(time - 1, start, 0x100, names[start])
        if generator.random() < 0.001:
            recording.mmap(time - 1, 100, 0x100000 + step * 0x1000, 0x1000, "//anon")
        pid = generator.choice([100] * 9 + [200])
        user = generator.choice(chains)[generator.choice([0, 0, 1, 5]):]
        user = generator.choices(starts[1:], k=generator.randrange(2)) + user
        kernel = [0xFFFFFFFF81000000] * generator.choice([0, 0, 0, 1, 2])
        recording.sample(time, pid, user, kernel)
        places = user[:1] + [pc - 0x100 for pc in user[1:]]
        stack = [names.get(place, "?") if pid == 100 else "?" for place in reversed(places)]
        print(";".join(stack + ["?"] * len(kernel)), file=expected)
EOF
    resolve | frame-intern | record-dump --kind sample |
        jq -r '.stack | map(if startswith("f") then . else "?" end) | join(";")' >actual
    diff expected actual
}
