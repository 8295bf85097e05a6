#!/usr/bin/env bats
# The ETM decoder, on snapshots and on mapped code.

load ../../support/common

setup_file() {
    export SAMPLES=$BATS_FILE_TMPDIR
    python "$ROOT/tests/sources/etm/etm_samples.py" "$SAMPLES"
    python "$ROOT/tests/sources/etm/etm_mapped.py" "$SAMPLES"
}

decode() {
    etm-tokenize "$@" | etm-decode
}

# Each prints a snapshot's elements, by trace id.
ours() {
    etm-tokenize "$1" | etm-decode --quiet | etm-list | sort -s -k1,1
}

opencsd() {
    local arguments
    mapfile -t arguments < <(python "$ROOT/tests/sources/etm/etm_snapshot.py" "$1")
    # The library never frees its callback object.
    ASAN_OPTIONS=detect_leaks=0 opencsd-list list "${arguments[@]}" | sort -s -k1,1
}

# losses NAME: the count of that loss in the stream on stdin.
losses() {
    record-dump --kind end | jq --arg name "$1" '[.losses[] | select(.name == $name).count] | add'
}

copy_of() {
    cp -r "$SAMPLES/$1" copy
}

# Public snapshots

@test "every public snapshot gives its listed ranges, instructions, exceptions and hash" {
    need_corpus
    cd "$CORPUS/etm"
    local expected folder
    expected=$(jq -r '.inputs | to_entries[] | select(.key | test("^snapshots/") and (test("ete_ip") | not))
        | (.key | sub(":"; " ")) as $buffer | .value | to_entries[]
        | [$buffer, .key, (.value | .ranges, .instructions, .exceptions, .hash)] | join(" ")' \
        EXPECTED.json | sort)
    (($(wc -l <<<"$expected") > 60))
    assert_equal "$(for folder in $(cut -d' ' -f1 <<<"$expected" | uniq); do
        decode "$folder" 2>/dev/null | etm-list --digest | sed "s|^|$folder |"
    done | sort)" "$expected"
}

@test "ete_ip differs from its listing only by the range that never ran" {
    need_corpus
    decode "$CORPUS/etm/snapshots/ete/ete_ip" | etm-list >list
    python - "$CORPUS/etm/EXPECTED.json" <<'PYTHON'
import json, sys
expected = json.load(open(sys.argv[1]))["inputs"]["snapshots/ete/ete_ip:ETB_1"]["0x02"]
lines = [line.split() for line in open("list")]
never_ran = ["02", "range", "1aa948", "1b37f4", "9131"]
at = [i for i, words in enumerate(lines) if words[1] == "exception" and words[3] == never_ran[3]]
lines.insert(at[0], never_ran)
ranges = [words for words in lines if words[1] == "range"]
digest = 0
for words in ranges:
    digest = ((digest * 31 + int(words[2], 16)) * 31 + int(words[3], 16)) % 2**64
assert f"{digest:016x}" == expected["hash"]
assert len(ranges) == expected["ranges"]
assert sum(int(words[4]) for words in ranges) == expected["instructions"]
assert sum(words[1] == "exception" for words in lines) == expected["exceptions"]
PYTHON
}

@test "exceptions, timestamps, cycle counts and unknown paths are those of the public listings" {
    need_corpus
    local name
    for name in 001-ack_test ete_spec_2 event_test maxspec0_commopt1 maxspec78_commopt0 src_addr ts_bit64_set q_elem; do
        decode "$CORPUS/etm/snapshots/ete/$name" 2>/dev/null | etm-list
    done >found
    python - "$CORPUS/etm/listings/ete" >listed <<'PYTHON'
import gzip, re, sys
forms = {
    "exception {1} {0:x}": r"EXCEPTION\(pref ret addr:(\w+).*excep num \((\w+)",
    "timestamp {} 0": r"TIMESTAMP\( \[ TS=(\w+)",
    "cycles {}": r"CYCLE_COUNT\( \[CC=(\d+)",
    "event {}": r"EVENT\( Numbered:(\d+)",
    "unknown {}": r"I_RANGE_NOPATH\(.*num_i\((\d+)",
}
for name in "001-ack_test ete_spec_2 event_test maxspec0_commopt1 maxspec78_commopt0 src_addr ts_bit64_set q_elem_multi_sess".split():
    for line in gzip.open(f"{sys.argv[1]}/{name}.ppl.gz", "rt"):
        for form, pattern in forms.items() if "_ELEM_" in line and "INSTR_RANGE" not in line else []:
            if match := re.search("ELEM_" + pattern, line):
                print(form.format(*(int(number, 0) for number in match.groups())))
PYTHON
    (($(wc -l <listed) > 1000))
    cut -d' ' -f2- found | grep -Ev '^(range|context) ' | diff - listed
}

@test "--buffer picks one buffer, and names the others if it is not there" {
    need_corpus
    local snapshot=$CORPUS/etm/snapshots/ete/q_elem
    assert_equal "$(decode "$snapshot" --buffer ETB_2 | etm-list --digest | cut -d' ' -f1-5)" \
        "ETB_2 0x01 376 1177 2"
    fails_with 1 "no buffer is named ETB_9; there are: ETB_2, ETB_1" \
        etm-tokenize "$snapshot" --buffer ETB_9 -o out.tps
}

@test "a PTM snapshot is refused by name" {
    need_corpus
    fails_with 1 "this is PTM trace" etm-tokenize "$CORPUS/etm/snapshots/unsupported/trace_cov_a15" -o x
}

# Constructed traces

@test "every form of packet and frame gives what QEMU executed" {
    local expected count=0
    for expected in "$SAMPLES"/*/expected; do
        echo "$expected"
        assert_equal "$(ours "${expected%/*}")" "$(<"$expected")"
        count=$((count + 1))
    done
    assert_equal "$count" 23
}

@test "OpenCSD finds the same in the same bytes" {
    local sample
    for sample in "$SAMPLES"/{aarch64,arm}-{plain,busy,returns,sources,speculation,coresight,dstream_coresight,barrier}; do
        echo "$sample"
        assert_equal "$(opencsd "$sample")" "$(ours "$sample")"
    done

    # It calls the last branch of a Q element taken wherever that led.
    for sample in "$SAMPLES"/{aarch64,arm}-q; do
        assert_equal "$(opencsd "$sample" | sed 's/ taken//')" "$(ours "$sample" | sed 's/ taken//')"
    done
}

@test "the 32-bit sample switches instruction sets both ways, directly and not" {
    decode "$SAMPLES/arm-plain" | record-dump --kind etm_block,range >rows
    assert_equal "$(jq -rs '(map(select(.kind == "etm_block")) | INDEX(.id)) as $blocks
        | map(select(.kind == "range") | $blocks[.block | tostring]) as $ran
        | [range(1; $ran | length) | [$ran[. - 1], $ran[.]] | select(.[0].isa != .[1].isa and .[0].branch == "call")
            | "\(.[0].isa) \(.[0].indirect)"] | unique[]' rows)" $'a32 false\nt32 false\nt32 true'
}

@test "waypoints, sizes and targets agree with OpenCSD's on a sweep of opcodes" {
    local isa
    for isa in a64 a32 t32; do
        ours "$SAMPLES/sweep-$isa" >found
        (($(grep -c ' 1 direct' found) > 200 && $(grep -c ' 1 indirect' found) > 200))
        (($(grep -c ' 1 none' found) > 200))
        opencsd "$SAMPLES/sweep-$isa" | diff found -
    done
}

@test "--instructions lists each executed instruction as objdump has it" {
    local machine
    for machine in aarch64 arm; do
        etm-tokenize "$SAMPLES/$machine-plain" | etm-decode --instructions |
            record-dump --kind instruction --fields address,opcode,size |
            diff - "$SAMPLES/$machine.instructions"
    done
    assert_equal "$(etm-tokenize "$SAMPLES/self-loop" | etm-decode --instructions |
        record-dump --kind instruction --fields type,taken,target | head -n 3)" \
        $'other\tfalse\t0x0\nreturn\ttrue\t0x0\njump\ttrue\t0x1008'
}

@test "what is classed as a return goes back to the latest call, in A64, A32 and T32" {
    local machine
    for machine in aarch64 arm; do
        decode "$SAMPLES/$machine-plain" | record-dump --kind range --fields start,end,branch,taken |
            awk 'returned { wrong += $1 != stack[depth--]; returns++ }
                 { returned = $3 == "return" && $4 == "true" }
                 $3 == "call" && $4 == "true" { stack[++depth] = $2 }
                 END { exit !(wrong == 0 && returns > 300 && depth <= 1) }'
    done
}

@test "a range written by hand keeps its processor, even if that is 0" {
    for cpu in 0 1; do
        echo '{"kind":"range","cpu":'$cpu',"start":16,"end":32,"instructions":'$((cpu + 3))'}'
    done | record-load -o ranges.tps
    assert_equal "$(record-filter --cpu 0 ranges.tps | record-dump --kind range --fields instructions)" 3
}

# Mapped code

mapped() {
    record-load "$SAMPLES/$1.jsonl" | etm-decode "${@:2}"
}

@test "threads find their process's code, through fork and exec, however the chunks are cut" {
    mapped processes --symfs "$SAMPLES/symfs" --strict >decoded.tps
    etm-list decoded.tps | diff - "$SAMPLES/processes.expected"
    assert_equal "$(record-dump --kind range --fields chunk,tid,binary decoded.tps | uniq)" \
        $'1\t11\t/opt/fast\n2\t20\t/opt/fast\n3\t20\t/opt/small\n4\t11\t/opt/fast'
    assert_equal "$(record-dump --kind etm_block --fields start,file_offset,link_address decoded.tps |
        while read -r start offset address; do echo $((start - offset)) $((address - offset)); done |
        uniq)" "$((0x700000)) $((0x400000))"
}

@test "a mapping over a part of another redirects the branches into it" {
    mapped overlay --symfs "$SAMPLES/symfs" | etm-list | diff - "$SAMPLES/overlay.expected"
}

@test "the kernel's shift is undone, and a module is laid out and relocated" {
    mapped kernel --symfs "$SAMPLES/symfs" --vmlinux "$SAMPLES/vmlinux" >decoded.tps
    etm-list decoded.tps | diff - "$SAMPLES/kernel.expected"
    assert_contains "$(record-dump --kind etm_block --fields link_address decoded.tps)" \
        0xffff800008000008
}

@test "a module's empty section may claim to lie past the end of its file" {
    mkdir symfs
    python - "$SAMPLES/symfs/driver.ko" <<'END'
import struct, sys
PROGBITS, NOBITS, ALLOCATED_CODE = 1, 8, 6
module = bytearray(open(sys.argv[1], "rb").read())
plt = module.index(struct.pack("<IQ", NOBITS, ALLOCATED_CODE))
struct.pack_into("<IQQQQ", module, plt, PROGBITS, ALLOCATED_CODE, 0, len(module) + 1, 0)
open("symfs/driver.ko", "wb").write(module)
END
    mapped kernel --symfs symfs --vmlinux "$SAMPLES/vmlinux" >decoded.tps
    etm-list decoded.tps | diff - "$SAMPLES/kernel.expected"
}

@test "--vmlinux supplies the kernel code that a snapshot lacks" {
    assert_equal "$(etm-tokenize "$SAMPLES/bare-kernel" | etm-decode --vmlinux "$SAMPLES/vmlinux" --strict |
        record-dump --kind range --fields start,instructions)" $'0xffff800008000000\t4'
}

@test "without the kernel's image, a module's own calls are followed, and the others are gaps" {
    run --separate-stderr mapped kernel --symfs "$SAMPLES/symfs" -o decoded.tps
    assert_one_line "$stderr" "/lib/modules/driver.ko. Calls into the kernel need its image, with --vmlinux."
    assert_equal "$(losses etm_unrelocated_branches <decoded.tps)" 2
    etm-list decoded.tps | diff - <(sed 's/range ffff80000aa00008 .*/missing 0/' "$SAMPLES/kernel.expected")
}

@test "a missing binary is named, with the flag that supplies it" {
    run --separate-stderr mapped processes -o decoded.tps
    assert_one_line "$stderr" "/opt/fast, /opt/small. Pass their folder with --symfs"
    assert_equal "$status" 0

    sed 's/"kind": "mmap", "pid": -1, "name": "\[kernel.kallsyms\]"/&, "build_id": "00"/
        s/"start": "0xffff80000aa00000"/"start": "0xffff800009000000"/; /driver.ko/d' \
        "$SAMPLES/kernel.jsonl" | record-load -o kernel.tps
    fails_with 1 "[kernel.kallsyms]. Pass it with --vmlinux." etm-decode --strict kernel.tps -o x
}

@test "a binary of another build is not used" {
    sed 's|"name": "/opt/small"|&, "build_id": "0123456789abcdef"|' "$SAMPLES/processes.jsonl" |
        record-load -o other.tps
    run --separate-stderr etm-decode --symfs "$SAMPLES/symfs" other.tps -o decoded.tps
    assert_one_line "$stderr" "only another build was found"
    assert_equal "$(record-dump --kind range --fields binary decoded.tps | uniq)" /opt/fast
}

@test "the summary gives decoded and lost trace by binary" {
    mkdir some && cp "$SAMPLES/symfs/fast" some/
    run --separate-stderr mapped processes --symfs some --summary --quiet -o decoded.tps

    # Chunk 3 is the missing program's. Its system calls end ranges without an atom.
    mapped processes --symfs "$SAMPLES/symfs" | record-dump --kind range >all
    local decoded lost
    decoded=$(jq -rs 'map(select(.chunk != 3)) | "\(map(.instructions) | add) \(length)"' all)
    lost=$(jq -s 'map(select(.chunk == 3 and .branch != "none")) | length' all)
    read -r name instructions ranges lost_ranges < <(record-dump --kind etm_summary \
        --fields binary,instructions,ranges,lost_ranges decoded.tps)
    assert_equal "$name $instructions $ranges" "/opt/small 0 0"
    ((lost_ranges >= lost && lost_ranges <= lost + 5))
    assert_contains "$(tr -s ' ' <<<"$stderr")" " $decoded 0 0 /opt/fast"
}

# Faults

@test "a fault loses only the stretch up to the next synchronisation or address, and is counted" {
    local sample loss reason between
    while read -r sample loss reason between; do
        echo "$sample"
        run --separate-stderr decode "$SAMPLES/$sample" --quiet
        assert_one_line "$stderr" warning
        decode "$SAMPLES/$sample" >decoded.tps
        assert_equal "$(losses "$loss" <decoded.tps)" 1
        assert_equal "$(record-dump --kind range,etm_element decoded.tps |
            jq -r 'select(.type != "context" and .type != "end") | .start // .reason' | xargs)" \
            "0x1000 ${between:+$between }$reason 0x1000"
    done <<'TABLE'
overflow         etm_overflows     overflow
reserved-header  etm_damage        damage
long-varint      etm_damage        damage
excess-commit    etm_damage        damage
zeros            etm_damage        discard
no-code          etm_missing_code  missing_code
end-of-code      etm_missing_code  missing_code  0x100c
endless          etm_wrong_code    damage
TABLE
}

@test "a branch to itself runs once for each atom" {
    assert_equal "$(ours "$SAMPLES/self-loop" | grep -c 'range 1008 100c')" 3
}

@test "unused zeros at the end of a buffer are no damage" {
    copy_of aarch64-plain
    head -c 4096 /dev/zero >>copy/trace.bin
    etm-tokenize copy | etm-decode --strict | etm-list | diff - copy/expected
}

@test "a cut trace gives a prefix, and a damaged one all that follows the next synchronisation" {
    copy_of arm-everything
    local whole=$SAMPLES/arm-everything/trace.bin size seed
    size=$(stat -c %s "$whole")
    for seed in 1 2 3 4 5 6 7 8; do
        head -c $((size * seed / 9)) "$whole" >copy/trace.bin
        ours copy | grep range >found
        grep range copy/expected | sed -n "1,$(wc -l <found)p" | diff - found
    done

    rm -r copy && copy_of arm-busy
    for seed in 1 2 3 4 5 6 7 8; do
        python - "$seed" "$SAMPLES/arm-busy/trace.bin" <<'PYTHON'
import random, sys
chooser, trace = random.Random(sys.argv[1]), bytearray(open(sys.argv[2], "rb").read())
for _ in range(30):
    trace[chooser.randrange(len(trace) // 2)] = chooser.getrandbits(8)
open("copy/trace.bin", "wb").write(trace)
PYTHON
        assert_equal "$(ours copy | tail -n 1000)" "$(tail -n 1000 copy/expected)"
    done
}

@test "a trace port's frames are found again after a lost byte" {
    copy_of arm-dstream_coresight
    python - <<'PYTHON'
trace = bytearray(open("copy/trace.bin", "rb").read())
trace[100:504] = trace[101:504] + b"\x00"
open("copy/trace.bin", "wb").write(trace)
PYTHON
    assert_equal "$(ours copy | tail -n 2000)" "$(tail -n 2000 copy/expected)"
}

@test "unsupported trace is refused by name" {
    fails_with 1 "has data trace" etm-tokenize "$SAMPLES/data-trace" -o x
    fails_with 1 "has conditional instruction trace" etm-tokenize "$SAMPLES/conditional-trace" -o x
    copy_of M
    sed -i 's/^type=.*/type=ETM3.5/' copy/etm0.ini
    fails_with 1 "this is ETMv3 trace" etm-tokenize copy -o x
    sed -i 's/^type=.*/type=PTM1.1/' copy/etm0.ini
    fails_with 1 "this is PTM trace" etm-tokenize copy -o x
}

# Snapshot files

@test "INI files read the same as people save them" {
    copy_of arm-coresight
    sed -i -E 's/^(TRC\w+)=0x(.*)/  \1(id:0x4, size:32) = 0X\U\2 ; note/; s/^(name=.*)/\t\1  # note/
        s/^\[device\]/[Device]/; s/^buffers=.*/& ,/; s/$/ \r/; 1s/^/\xef\xbb\xbf; saved on Windows\r\n/' copy/*.ini
    truncate -s -2 copy/*.ini
    assert_equal "$(ours copy)" "$(<copy/expected)"
    assert_equal "$(ours copy/snapshot.ini)" "$(<copy/expected)"
}

@test "a key that is given two values gets a warning with both lines" {
    copy_of arm-coresight
    sed -i '/^TRCIDR0=/p' copy/etm0.ini
    etm-tokenize --strict copy -o same.tps
    sed -i '10s/=.*/=0/' copy/etm0.ini
    fails_with 1 "etm0.ini, line 10: TRCIDR0 is set on line 9" etm-tokenize --strict copy -o x
    assert_equal "$(ours copy)" "$(<copy/expected)"
}

@test "a section's name may be long" {
    local name
    name=$(printf 'buffer%.0s' {1..20})
    copy_of arm-coresight
    grep -q '^\[buffer0\]' copy/trace.ini
    sed -i "s/^\[buffer0\]/[$name]/; /^buffers=/s/buffer0/$name/" copy/trace.ini
    assert_equal "$(ours copy)" "$(<copy/expected)"
}

@test "a dump can be a part of a file, and sections can share a name" {
    copy_of M
    { echo -n junk && cat copy/1000.bin; } >copy/padded.bin
    sed -i '/^\[dump/,$d' copy/cpu0.ini
    printf '[dump]\nfile=padded.bin\naddress=%s\noffset=%s\nlength=%s\n' 0x1000 4 8 4104 12 8 >>copy/cpu0.ini
    assert_equal "$(ours copy | grep -c 'range 1008 100c')" 2
    assert_contains "$(ours copy)" "range 1000 1004"
}

@test "of two dumps that overlap, the later wins, however long its line" {
    copy_of self-loop
    printf '\xc0\x03\x5f\xd6' >copy/return.bin
    printf '[dump9]\nfile=%sreturn.bin\naddress=0x1008\n' "$(printf './%.0s' {1..300})" >>copy/cpu0.ini
    assert_contains "$(ours copy)" "range 1008 100c 1 indirect taken"
}

@test "a broken snapshot gets a message that says where" {
    mkdir empty
    fails_with 1 "no readable snapshot.ini" etm-tokenize empty -o x

    local edit file message
    while IFS='|' read -r file edit message; do
        rm -rf copy && copy_of arm-coresight
        sed -i "$edit" "copy/$file"
        fails_with 1 "$message" etm-tokenize copy -o x
    done <<'TABLE'
etm0.ini|s/^TRCIDR0=.*/TRCIDR0=12ab/|etm0.ini: line 9: TRCIDR0 is not a decimal or 0x number
etm0.ini|/^TRCIDR2/d|etm0.ini: [regs] lacks TRCIDR2
etm1.ini|s/^TRCTRACEIDR=.*/TRCTRACEIDR=0x10/|two sources of buffer trace have trace id 0x10
cpu0.ini|/^address/d|cpu0.ini: line 6: [dump0] needs a file and an address
trace.ini|s/^cpu1=/cpu0=/|CPU 0 has two trace configurations
trace.ini|s/^format=.*/format=zip/|has the format "zip"
trace.ini|s/^file=.*/file=gone.bin/|gone.bin: cannot open
trace.ini|s/^etm\(.\)=/ptm\1=/|no device file describes the trace source ptm2
trace.ini|s/^name=.*/name=other/|trace.ini: [source_buffers] gives no buffer a source
trace.ini|2s/=/ /|trace.ini: line 2: expected [SECTION] or KEY=VALUE
TABLE
}

@test "a dump that is absent, or a FIFO, is missing memory" {
    copy_of M
    rm copy/1000.bin && mkfifo copy/1000.bin
    run --separate-stderr timeout 20 etm-tokenize copy -o out.tps
    assert_one_line "$stderr" "1 memory dump that the snapshot lists cannot be opened, such as 1000.bin."
    assert_equal "$(etm-decode out.tps | etm-list --digest | cut -d' ' -f3-5)" "0 0 2"
}

@test "a chunk's size is that of its packets, over several pieces" {
    assert_equal "$(etm-tokenize "$SAMPLES/sweep-a64" | record-dump --kind etm_chunk --fields size | tail -n 1)" \
        "$(stat -c %s "$SAMPLES/sweep-a64/trace.bin")"
}

# JSON lines

@test "range rows survive record-dump and record-load, with or without their definitions" {
    decode "$SAMPLES/arm-coresight" >decoded.tps
    record-dump --kind range,etm_element decoded.tps >rows
    record-dump decoded.tps | record-load | record-dump --kind range,etm_element | diff - rows
    assert_equal "$(grep -m 1 '"range"' rows | jq -c '[.tid, (.start | test("^0x")), .instructions > 0]')" \
        '[4321,true,true]'

    local fields=(--kind range --fields 'trace_id,cpu,tid,start,end,instructions,branch,taken,binary')
    record-load rows | record-dump "${fields[@]}" | diff - <(record-dump "${fields[@]}" decoded.tps)
    fails_with 1 'a range needs the key "start"' record-load -o x <<<'{"kind":"range","end":4}'
}

@test "streams without ETM data pass through the decoder" {
    echo '{"kind":"sample","ts":1,"tid":7,"thread":"t","stack":["a","b"]}' | record-load >sample.tps
    assert_equal "$(etm-decode sample.tps | stack-fold)" "t;a;b 1"
}
