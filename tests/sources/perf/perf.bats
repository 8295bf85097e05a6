#!/usr/bin/env bats
# perf-tokenize on generated recordings, and on fresh ones where perf may record.
# shellcheck disable=SC2154 # run sets stderr

# bats file_tags=quick
load ../../support/common

# Runs the Python on stdin with a Recording in `r`, and saves that as perf.data and pipe.data.
generate() {
    python -c "from sources.perf.perf_data import *
r = Recording()
$(cat)
r.write('perf.data')
r.write('pipe.data', pipe=True)"
}

# rows KIND JQ-EXPRESSION [FILE]: one line for each row, with the values joined by spaces.
rows() {
    perf-tokenize --quiet "${3:-perf.data}" | record-dump --quiet --kind "$1" |
        jq -r "[$2] | flatten | map(tostring) | join(\" \")"
}

lines() {
    printf '%s\n' "$@"
}

folded() {
    perf-tokenize perf.data | frame-intern --quiet | frame-symbolize --quiet | stack-fold --quiet "$@"
}

# Eight rounds of two processors' buffers, with the times 1 to 800.
generate_rounds() {
    generate <<EOF
r.comm(0, 7, "app")
for start in range(1, 800, 100):
    for cpu in 0, 1:
        for time in range(start + cpu, start + 100, 2):
            r.sample(time, 7, [0x1000 + time, 0x9000], cpu=cpu)
    r.finish_round()
$(cat)
EOF
}

@test "a sample has its time, thread, event, weight and addresses, in file mode and pipe mode" {
    need jq
    generate <<'EOF'
r = Recording([Event("cpu-clock"), Event("cycles:u", type=0)], arch="aarch64")
r.comm(0, 7, "app")
r.comm(0, 7, "worker", tid=8)
r.sample(10, 7, [0x1100, 0x1200], kernel=[0xffff0000], period=5, cpu=3)
r.sample(20, 7, tid=8, ip=0x1300, event=1, period=6)
EOF
    for file in perf.data pipe.data; do
        assert_equal \
            "$(rows raw_sample '.ts, .pid, .tid, .thread, .event, .weight, .cpu, .kernel_pcs, .pcs' $file)" \
            "$(lines '10 7 7 app cpu-clock 5 3 1 0xffff0000 0x1100 0x1200' \
                '20 7 8 worker cycles:u 6 0 0 0x1300')"
        assert_equal "$(rows event '.name, .unit' $file)" "$(lines 'cpu-clock nanoseconds' 'cycles:u ')"
        assert_equal "$(rows fact '.key, .value' $file | head -n 2)" "$(lines 'recorder perf' 'arch aarch64')"
        assert_equal "$(rows span '.start, .end' $file)" "10 20"
        assert_equal "$(rows header '.clock, .order' $file)" "monotonic global"
    done
}

@test "the header tells perf's own clock from the one that jitdumps use" {
    need jq
    generate <<'EOF'
r = Recording(clock=None)
r.add(TIME_CONV, words([31, 2**30, 2**64 - 5]))
r.features[FEATURE_CLOCK_DATA] = words([1, 1700, 12])
EOF
    assert_equal "$(rows header .clock)" perf
    assert_equal "$(rows fact '.key, .value' | grep -E '^(time|clock)' | sort)" \
        "$(lines 'clock_data_time 12' 'clock_data_wall 1700' 'time_mult 1073741824' \
            'time_shift 31' 'time_zero 18446744073709551611')"
}

@test "two events of one name stay apart" {
    need jq
    generate <<'EOF'
r = Recording([Event("cycles"), Event("cycles")])
r.sample(1, 7, [0x1000])
r.sample(2, 7, [0x1000], event=1)
EOF
    assert_equal "$(rows raw_sample .event)" "$(lines cycles 'cycles#2')"
}

@test "stdin, gzip and zstd give the same stream" {
    need zstd
    generate_rounds </dev/null
    for file in perf.data pipe.data; do
        perf-tokenize <$file >plain.tps
        for filter in cat gzip zstd 'dd bs=7 status=none'; do
            $filter <$file | perf-tokenize | cmp - plain.tps
        done
    done
}

@test "samples come out in time order, with rounds and without" {
    need jq
    generate_rounds </dev/null
    assert_equal "$(rows raw_sample .ts)" "$(seq 800)"
    generate_rounds <<<'r.records = [x for x in reversed(r.records) if x != record(FINISHED_ROUND)]'
    assert_equal "$(rows raw_sample .ts)" "$(seq 800)"
}

@test "a round too large for memory is sorted on disk" {
    need jq
    generate <<'EOF'
r = Recording([Event(register_mask=1)])
for first, last in (400, 0), (420, 400):
    for time in range(first, last, -1):
        r.sample(time, 7, [time], registers=[time], stack=b"x", stack_size=60000)
    r.finish_round()
EOF
    assert_equal "$(rows raw_sample '.ts, .registers')" \
        "$(for time in $(seq 420); do printf '%d 0x%x\n' "$time" "$time"; done)"
    TMPDIR=missing fails_with 1 "set TMPDIR" perf-tokenize -o out.tps perf.data
}

@test "a sample that is too late to sort is kept and counted" {
    need jq
    generate_rounds <<<'r.sample(5, 7, [0x1000])'
    assert_equal "$(rows raw_sample .ts | wc -l)" 801
    assert_contains "$(perf-tokenize --strict perf.data | record-dump --kind end)" perf_late_record
}

@test "a mapping names the samples after it in time, wherever it is in the file" {
    generate <<'EOF'
r.sample(10, 7, [0x1010])
r.sample(30, 7, [0x1010])
r.finish_round()
r.mmap(20, 7, 0x1000, 0x1000, "/missing/new", offset=0x3000)
r.mmap(5, 7, 0x1000, 0x1000, "/missing/old")
EOF
    assert_equal "$(folded --root none)" "$(lines 'new+0x3010 1' 'old+0x10 1')"
}

@test "without times, the order of the file decides" {
    generate <<'EOF'
r = Recording(timed=False)
for name in "old", "new":
    r.mmap(0, 7, 0x1000, 0x1000, "/missing/" + name)
    r.sample(0, 7, [0x1010])
EOF
    assert_equal "$(folded --root none)" "$(lines 'new+0x10 1' 'old+0x10 1')"
}

@test "fork inherits the name and the mappings, and exec drops them" {
    need jq
    generate <<'EOF'
r.comm(0, 7, "sh")
r.mmap(0, 7, 0x1000, 0x1000, "/missing/sh")
r.fork(10, 8, parent=7)
r.sample(11, 8, [0x1010])
r.comm(20, 8, "cc", is_exec=True)
r.sample(21, 8, [0x1010], period=2)
r.exit(30, 8)
r.sample(31, 8, [0x1010], period=4)
r.fork(40, 8, parent=7)
r.fork(41, 8, parent=8, tid=9)
r.sample(42, 8, [0x1020], tid=9, period=8)
EOF
    assert_equal "$(folded)" "$(lines 'cc;[unknown] 6' 'sh;sh+0x10 1' 'sh;sh+0x20 8')"
    assert_equal "$(rows thread '.id, .tid, .name, .since, .previous, .pid_reuse, .is_main')" \
        "$(lines '1 8 sh 10 0 0 true' '2 8 cc 20 1 0 true' '3 9 sh 41 0 1 false')"
    assert_equal "$(rows process_change '.ts, .pid, .action')" \
        "$(lines '10 8 fork' '20 8 exec' '40 8 fork')"
}

@test "a first name also names the samples before it" {
    generate <<'EOF'
r.sample(1, 7, [0x1000])
r.comm(2, 7, "app")
EOF
    assert_equal "$(folded)" "app;[unknown] 1"
}

@test "build ids come from the feature or the record, without their padding" {
    need jq
    generate <<'EOF'
r.build_id("/sized", "ab" * 12 + "00" * 4)
r.build_id("/padded", "cd" * 16, sized_id=False)
for path in "/sized", "/padded", "/none":
    r.mmap(0, 7, 0x1000, 0x1000, path)
r.mmap(0, 7, 0x1000, 0x1000, "/sized", build_id="0123")
EOF
    assert_equal "$(rows mmap '.name, .build_id')" \
        "$(lines '/sized abababababababababababab00000000' '/padded cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd' \
            '/none ' '/sized 0123')"
}

@test "kallsyms of another boot names the kernel, and KSYMBOL names each BPF program in its time" {
    generate <<'EOF'
r.mmap(0, -1, 0xffffffff85000000, 0x100000, "[kernel.kallsyms]_text", offset=0xffffffff85000000)
r.sample(1, 7, kernel=[0xffffffff85000110])
for time, name in (2, "bpf_a"), (4, "bpf_b"):
    r.add_timed(KSYMBOL, words([0xffffffffc0000000, 0x40]) + padded(name), time, 7, 7)
    r.sample(time + 1, 7, kernel=[0xffffffffc0000010])
r.sample(9, 7, ip=0xffffffff85000110, mode=MODE_GUEST_KERNEL)
EOF
    lines 'ffffffff81000000 T _text' 'ffffffff81000100 T schedule' 'ffffffff81000200 T next' >kallsyms
    assert_equal \
        "$(perf-tokenize perf.data | frame-intern | frame-symbolize --quiet --kallsyms kallsyms |
            stack-fold --root none)" \
        "$(lines '[guest kernel] 1' 'bpf_a 1' 'bpf_b 1' 'schedule 1')"
}

@test "junk ends a call chain and costs none of the frames before it" {
    need jq
    generate <<'EOF'
r.sample(1, 7, [0x1100, 0x1200, 2**64 - 8, 0x1300])
r.sample(2, 7, [0x1100, 0x1200, MARK_KERNEL, 0x1300])
r.sample(3, 7, [0x1100, 0x1200, 0, 0x1300])
r.sample(4, 7, [0x1100], kernel=[0xf100, 0, 0xf200])
r.sample(5, 7, [0x1100, MARK_USER, 0x1200])
EOF
    assert_equal "$(rows raw_sample '.kernel_pcs, .pcs')" \
        "$(lines '0 0x1100 0x1200' '0 0x1100 0x1200' '0 0x1100 0x1200' '1 0xf100 0x1100' \
            '0 0x1100 0x1200')"
    assert_equal "$(rows end '.losses[] | .name, .count')" "perf_junk_in_chain 4"
}

@test "the leaf is the sample's own address, once" {
    need jq
    generate <<'EOF'
r = Recording([Event(), Event("cycles:pp", precise=True)])
r.sample(1, 7, [0x1200], ip=0xf100, mode=MODE_KERNEL)
r.sample(2, 7, [0x1200], ip=0x1100)
r.sample(3, 7, [0x1104, 0x1200], ip=0x1100, event=1)
r.sample(4, 7, [0x1104, 0x1200], kernel=[0xf100], ip=0x1100, mode=MODE_USER, event=1)
EOF
    assert_equal "$(rows raw_sample '.kernel_pcs, .pcs')" \
        "$(lines '1 0xf100 0x1200' '0 0x1100 0x1200' '0 0x1100 0x1200' '0 0x1100 0x1200')"
}

@test "branches, registers and the valid part of the stack carry through" {
    need jq
    generate <<'EOF'
r = Recording([Event(branch_type=BRANCH_ANY, register_mask=0b101)])
r.sample(1, 7, ip=0x10, branches=[(1, 2, 3), (4, 5, 0), (0, 0, 0)], registers=[8, 9],
         stack=b"12345678", stack_size=64)
r.sample(2, 7, ip=0x10)
EOF
    assert_equal \
        "$(rows raw_sample '.branch_sources, .branch_targets, .branch_flags, .register_abi, .registers, .stack_bytes')" \
        "$(lines '0x1 0x4 0x2 0x5 3 0 abi64 0x8 0x9 3132333435363738' 'none ')"
}

@test "with --call-graph lbr, the open calls are the callers" {
    generate <<'EOF'
r = Recording([Event(branch_type=BRANCH_CALL_STACK)])
r.mmap(0, 7, 0x1000, 0x1000, "/missing/app")
r.sample(1, 7, ip=0x1310, branches=[(0x1210, 0x1300, 0), (0x1110, 0x1200, 0)])
EOF
    assert_equal "$(folded --root none)" "app+0x110;app+0x210;app+0x310 1"
}

@test "records straddle the pieces of one unfinished zstd frame" {
    need zstd
    need jq
    for kind in COMPRESSED COMPRESSED2; do
        generate_rounds <<EOF
import subprocess
plain = b"".join(r.records)
frame = subprocess.run(["zstd", "--no-check", "--target-compressed-block-size=300"],
                       input=plain, stdout=subprocess.PIPE, check=True).stdout
r.records = []
for at in range(0, len(frame), 101):
    piece = frame[at:at + 101]
    r.add($kind, piece if $kind == COMPRESSED else words([len(piece)]) + piece + bytes(3))
    r.add(1000)
EOF
        perf-tokenize --strict -o out.tps perf.data
        assert_equal "$(rows raw_sample .ts)" "$(seq 800)"
    done
}

@test "simpleperf's symbols name every kind of file" {
    generate <<'EOF'
r.simpleperf_meta(clockid="monotonic")
r.simpleperf_file("/new.so", FILE_ELF, [(0x5100, 8, "_Z3newv")], min_vaddr=0x5000, base=0x4000)
r.simpleperf_file("/old.so", FILE_ELF, [(0x5100, 8, "old")], min_vaddr=0x5000)
r.simpleperf_file("/a.vdex", FILE_DEX, [(0x2100, 8, "a.B.run")])
r.simpleperf_file("/m.ko", FILE_MODULE, [(0x20, 8, "in_module")], min_vaddr=0x10, base=0xf0)
kallsyms = b"0000000000f00100 t alias\n0000000000f00100 T in_kernel\n0000000000f00108 T next\n"
r.add(32769, sized(kallsyms))
r.mmap(0, -1, 0xf00000, 0x1000, "[kernel.kallsyms]")
r.mmap(0, -1, 0xe00000, 0x1000, "/m.ko")
r.mmap(0, 7, 0x10000, 0x2000, "/new.so", offset=0x3000)
r.mmap(0, 7, 0x20000, 0x1000, "/old.so", offset=0x3000)
r.mmap(0, 7, 0x30000, 0x1000, "/a.vdex", offset=0x2000, protection=PROT_READ)
r.sample(1, 7, [0x11100, 0x20100, 0x30100], kernel=[0xf00107, 0xe00100])
EOF
    assert_equal "$(folded --root none)" "a.B.run;old;new();in_module;in_kernel 1"
}

@test "ART's JIT code keeps its name when its address is reused" {
    need jq
    generate <<'EOF'
for time, name in enumerate(["first", "second", "third"], 1):
    path = f"perf.data_jit_app_cache:{time}00-{time}99"
    r.simpleperf_file(path, FILE_ELF, [(0x1000, 0x100, name)])
    r.mmap(time * 10, 7, 0x1000, 0x100, path, protection=PROT_ART_JIT)
    r.sample(time * 10 + 1, 7, [0x1010], period=time)
EOF
    assert_equal "$(folded --root none)" "$(lines 'first 1' 'second 2' 'third 3')"
    assert_equal "$(rows mmap '.name, .type' | uniq)" "[JIT app cache] jit"
}

@test "an off-CPU sample weighs the time until its thread runs, as an event of its own" {
    need jq
    generate <<'EOF'
r = Recording([Event(), Event("sched:sched_switch", type=2)])
r.simpleperf_meta(trace_offcpu="true")
r.sample(100, 7, [0x1000], event=1)
r.add_timed(SWITCH, b"", 101, 7, 7, MISC_SWITCH_OUT)
r.sample(110, 7, [0x1000], event=1, tid=8)
r.sample(130, 7, [0x1000], tid=8, period=9)
r.add_timed(SWITCH, b"", 500, 7, 7)
r.sample(600, 7, [0x1000], event=1)
EOF
    assert_equal "$(rows raw_sample '.ts, .event, .weight')" \
        "$(lines '100 sched:sched_switch 400' '110 sched:sched_switch 20' '130 cpu-clock 9' \
            '600 sched:sched_switch 0')"
    assert_equal "$(rows event .unit | uniq)" nanoseconds
}

@test "an off-CPU sample's weight ends where records were lost" {
    need jq
    generate <<'EOF'
r = Recording([Event(), Event("sched:sched_switch", type=2)])
r.simpleperf_meta(trace_offcpu="true")
r.sample(100, 7, [0x1000], event=1)
r.sample(130, 7, [0x1000], tid=8, period=9)
r.add_timed(LOST, words([FIRST_ID, 5]), 800, 7, 8)
r.add_timed(SWITCH, b"", 900, 7, 7)
EOF
    assert_equal "$(rows raw_sample '.ts, .weight' 2>/dev/null)" "$(lines '100 30' '130 9')"
}

@test "a sample that carries its counter weighs what perf script gives it" {
    need jq perf
    perf record -q -N -e '{cpu-clock,page-faults}:uS' -F 2000 -g -o perf.data \
        awk 'BEGIN { for (i = 0; i < 2e6; i++) sum += i }' || skip "perf may not record here"
    assert_equal "$(rows raw_sample .weight)" \
        "$(perf script -G -F period,event | awk '{ print $1 }')"
}

@test "lost records are reported once, although perf adds them up again" {
    generate <<'EOF'
r.add_timed(LOST, words([FIRST_ID, 30]), 5, 7, 7)
r.add_timed(LOST, words([FIRST_ID, 12]), 6, 7, 7)
r.add_timed(LOST_SAMPLES, words([42]), 0, 0, 0)
EOF
    fails_with 1 "42 records of samples or mappings were lost" perf-tokenize --strict -o out.tps perf.data
}

@test "a killed recording gives every sample, with a warning" {
    need jq
    generate_rounds <<<'open("killed.data", "wb").write(r.as_file(killed=True))'
    run -0 --separate-stderr perf-tokenize -o out.tps killed.data
    assert_one_line "$stderr" "the recorder was killed"
    assert_equal "$(rows raw_sample .ts killed.data)" "$(seq 800)"
}

@test "a cut recording gives the samples before the cut, with a warning" {
    generate_rounds <<'EOF'
for mode, whole in ("file", r.as_file()), ("pipe", r.as_pipe()):
    for kept, into in (1, 3), (50, 8), (437, 41):
        first_lost = [x for x in r.records if x[0] == SAMPLE][kept]
        open(f"{kept}.{mode}", "wb").write(whole[:whole.index(first_lost) + into])
open("800.file", "wb").write(r.as_file()[:-20])
EOF
    for file in *.file *.pipe; do
        run -0 --separate-stderr perf-tokenize -o out.tps "$file"
        assert_one_line "$stderr" "cut short"
        assert_equal "$(record-dump --kind raw_sample out.tps | wc -l)" "${file%.*}"
        fails_with 1 "cut short" perf-tokenize --strict -o out.tps "$file"
    done
}

@test "a malformed record costs only itself" {
    need jq
    generate <<'EOF'
r = Recording([Event(), Event("other")])
r.add(SAMPLE, words([FIRST_ID, 0x1000, 7, 1, 0, 1, 2**61]))
r.add(SAMPLE, words([5]))
r.add_timed(MMAP2, bytes(16), 1, 7, 7)
r.sample(2, 7, [0x1000])
EOF
    run -0 --separate-stderr perf-tokenize -o out.tps perf.data
    assert_contains "$stderr" "2 records are malformed"
    assert_contains "$stderr" "1 sample was skipped: the file does not describe its event"
    assert_equal "$(rows raw_sample .ts)" 2
}

@test "text after the last record of a pipe costs no sample" {
    need jq
    generate_rounds </dev/null
    echo '[ perf record: Woken up 1 times to write data ]' >>pipe.data
    fails_with 1 "did perf's messages share the pipe?" perf-tokenize --strict -o out.tps pipe.data
    assert_equal "$(rows raw_sample .ts pipe.data)" "$(seq 800)"
}

@test "what cannot be read is refused by name" {
    generate <<'EOF'
r.add(AUXTRACE_INFO, words([1]))
r.records.append(record(AUXTRACE, words([16, 0, 0, 0, 0])) + b"\xff" * 16)
EOF
    fails_with 1 "Intel PT" perf-tokenize -o out.tps pipe.data
    printf '2ELIFREP%0100d' 0 >big.data
    fails_with 1 "big-endian" perf-tokenize -o out.tps big.data
    head -c 50 perf.data >short.data
    fails_with 1 "ends inside its header" perf-tokenize -o out.tps short.data
    head -c 16 pipe.data >empty.data
    fails_with 1 "before it describes any event" perf-tokenize -o out.tps empty.data
    echo 'main;work 1' >folded.txt
    fails_with 1 "perf.data" perf-tokenize -o out.tps folded.txt
}

@test "pipe mode flows before the input ends" {
    generate_rounds </dev/null
    mkfifo input output
    perf-tokenize <input | record-dump --kind raw_sample --fields ts >output &
    exec {writer}>input {reader}<output
    cat pipe.data >&"$writer"
    assert_equal "$(timeout 60 head -n 700 <&"$reader")" "$(seq 700)"
    exec {writer}>&-
    assert_equal "$(cat <&"$reader")" "$(seq 701 800)"
    wait $!
}

@test "fresh recordings have the samples that perf script finds" {
    need jq perf
    local record=(perf record -q -N -e cpu-clock:u -F 2000 -g)
    local work=(awk 'BEGIN { for (i = 0; i < 2e6; i++) sum += i }')

    "${record[@]}" -o plain.data "${work[@]}" || skip "perf may not record here"
    "${record[@]}" -z --buildid-mmap -o packed.data "${work[@]}"
    "${record[@]}" -z -o - "${work[@]}" >piped.data
    for file in plain.data packed.data piped.data; do
        perf script -G --ns -F tid,time,period -i $file |
            awk '{ sub(/\./, "", $2); sub(/^0*/, "", $2); print $1, $2, $3 }' | tr -d : >expected
        [[ -s expected ]]
        perf-tokenize $file | record-dump --kind raw_sample --fields tid,ts,weight | tr '\t' ' ' |
            diff - expected
    done
    assert_contains "$(rows mmap '.build_id' packed.data)" \
        "$(readelf -n "$(realpath "$(command -v awk)")" | awk '/Build ID/ { print $3 }')"
}
