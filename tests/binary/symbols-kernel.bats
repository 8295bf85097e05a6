#!/usr/bin/env bats
# Naming the kernel's frames.

load ../support/common
load helpers

stderr='' # bats sets it in `run`

KALLSYMS='0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff81000100 t local_alias
ffffffff81000100 T schedule
ffffffff81000200 W weak_function
ffffffff82000000 D jiffies
ffffffffc0001000 t ext4_write	[ext4]
ffffffffc0000000 t ext4_read	[ext4]'

# kernel_frames RELEASE BUILD-ID TEXT-ADDRESS OFFSET...: makes kernel.tps.
kernel_frames() {
    local id=0 offset
    {
        jq -nc --arg release "$1" --arg id "$2" --arg text "$3" --arg stop "${END:-0x0}" '
            {kind: "fact", key: "kernel_release", value: $release},
            {kind: "fact", key: "kernel_symbol", value: "_text"},
            {kind: "fact", key: "kernel_symbol_address", value: $text},
            {kind: "mapping", id: 1, type: "kernel", name: "[kernel.kallsyms]", build_id: $id,
             "end": $stop}'
        for offset in "${@:4}"; do
            printf '{"kind": "frame", "id": %d, "type": "kernel", "mapping": 1, "rel_pc": "0x%x"}\n' \
                $((++id)) $(($3 + offset))
        done
    } | record-load >kernel.tps
}

@test "--kallsyms names the kernel, wherever that boot placed it" {
    echo "$KALLSYMS" >kallsyms
    for text in 0xffffffff81000000 0xffffffff9a400000; do
        kernel_frames 4.4 "" $text 0x100 0x1ff 0x200 0x1000000
        assert_equal "$(names --strict --kallsyms kallsyms kernel.tps)" \
            "$(lines schedule schedule weak_function "")"
    done
}

@test "a 64-bit system call is not named after its 32-bit alias" {
    lines "ffffffff81000000 T _text" "ffffffff81000100 t __do_sys_getpid" \
        "ffffffff81000100 T __ia32_sys_getpid" "ffffffff81000100 T __x64_sys_getpid" \
        "ffffffff81000200 T __ia32_sys_read" >kallsyms
    kernel_frames 4.4 "" 0xffffffff81000000 0x100 0x200
    assert_equal "$(names --kallsyms kallsyms kernel.tps)" "$(lines __x64_sys_getpid __ia32_sys_read)"
}

@test "kallsyms may be in any order" {
    sort -k 3 <<<"$KALLSYMS" >kallsyms
    kernel_frames 4.4 "" 0xffffffff9a400000 0x100 0x200
    assert_equal "$(names --kallsyms kallsyms kernel.tps)" "$(lines schedule weak_function)"
}

@test "a file that is no kallsyms, or hides its addresses, is refused" {
    kernel_frames 4.4 "" 0xffffffff81000000 0
    lines "ffffffff81000000 T _text" "schedule T ffffffff81000100" >wrong
    fails_with 1 "wrong: line 2: expected ADDRESS" frame-symbolize --kallsyms wrong kernel.tps
    lines "0000000000000000 T _text" >hidden
    fails_with 1 "as root" frame-symbolize --kallsyms hidden kernel.tps
}

@test "kallsyms is found under --symfs and in perf's cache" {
    kernel_frames 4.4 abcdef12 0xffffffff81000000 -1 0 0x100 0x1ff 0x200 0x1000000 0x3f001001
    expected=$(lines "" _text schedule schedule weak_function "" ext4_write)
    echo "$KALLSYMS" >kallsyms
    put kallsyms symfs/proc/kallsyms
    assert_equal "$(names --strict --symfs symfs kernel.tps)" "$expected"
    put kallsyms "$HOME/.debug/.build-id/ab/cdef12/kallsyms"
    assert_equal "$(names --strict kernel.tps)" "$expected"
}

# module_frame TEXT-ADDRESS
module_frame() {
    record-load >module.tps <<EOF
{"kind": "fact", "key": "kernel_symbol", "value": "_text"}
{"kind": "fact", "key": "kernel_symbol_address", "value": "$1"}
{"kind": "mapping", "id": 1, "type": "module", "name": "/lib/modules/0/ext4.ko", "start": "0xffffffffc0000000"}
{"kind": "frame", "id": 1, "type": "kernel", "mapping": 1, "rel_pc": "$2"}
EOF
}

@test "modules are named from kallsyms of the same boot, or else from their file" {
    echo "$KALLSYMS" >kallsyms
    gcc -O1 -c "$SOURCES/nested.c" -o ext4.ko
    module_frame 0xffffffff81000000 0x1004
    assert_equal "$(names --strict --kallsyms kallsyms module.tps)" ext4_write
    module_frame 0xffffffff9a400000 "0x$(addresses ext4.ko exported)"
    assert_equal "$(names --quiet --kallsyms kallsyms module.tps)" ""
    assert_equal "$(names --quiet --kallsyms kallsyms --symfs . module.tps)" exported
}

@test "a module's file names each section of code, at the addresses that perf records" {
    llvm-mc -triple aarch64 -filetype obj -o driver.ko <<'EOF'
    .text
    .balign 4
probe: .zero 20
    .section .init.text, "ax"
set_up: .zero 256
    .section .text.unlikely, "ax"
    .balign 64
complain: .zero 8
give_up: .zero 8
EOF
    python - <<'EOF'
from sources.perf.perf_data import *

START = 0xFFFF800000A00000
recording = Recording(arch="aarch64")
recording.mmap(1, -1, START, 0x1000, "/lib/modules/0/driver.ko")
for offset in (16, 24, 64, 76):
    recording.sample(10 + offset, 100, kernel=[START + offset])
recording.write("perf.data")
EOF
    assert_equal "$(perf-tokenize perf.data | frame-intern | names --quiet --symfs .)" \
        "$(lines probe "" complain give_up)"
}

@test "--vmlinux gives names and lines, unless it is another build" {
    gcc -O2 -g -nostdlib -static -Wl,--build-id,--unresolved-symbols=ignore-all,-e,main \
        -Wl,--defsym,_text=main "$SOURCES/nested.c" -o vmlinux
    hidden=$((0x$(addresses vmlinux hidden)))
    offset=$((hidden - 0x$(addresses vmlinux _text)))
    kernel_frames 4.4 "$(build_id vmlinux)" 0xffffffff9a400000 $offset
    assert_equal "$(frame-symbolize --strict --vmlinux vmlinux --lines kernel.tps |
        record-dump --kind frame --fields name,line)" \
        "hidden	$(addr2line -ie vmlinux "$(printf %x $hidden)" | sed -n '$s/.*:\([0-9]*\).*/\1/p')"

    kernel_frames 4.4 0123456789 0xffffffff9a400000 $offset
    run --separate-stderr names --vmlinux vmlinux kernel.tps
    assert_equal "$output" ""
    assert_one_line "$stderr" "another build"
    fails_with 1 "not an ELF file" frame-symbolize --vmlinux kernel.tps kernel.tps
}

@test "/proc/kallsyms is used only for the running kernel" {
    awk '$3 ~ /^(_text|_etext|schedule)$/ { print $3, $1 }' /proc/kallsyms >known || true
    text=0x$(awk '$1 == "_text" { print $2 }' known)
    [[ $text == 0xf* ]] || skip "/proc/kallsyms shows no addresses"
    offset=$((0x$(awk '$1 == "schedule" { print $2 }' known) - text))

    kernel_frames "$(uname -r)" "" "$text" $offset
    assert_equal "$(names --quiet kernel.tps)" schedule
    kernel_frames 2.6.32 "" "$text" $offset
    assert_equal "$(names --quiet kernel.tps)" ""

    # All that a killed recorder leaves is the kernel's extent.
    end=0x$(awk '$1 == "_etext" { print $2 }' known)
    END=$end kernel_frames "" "" "$text" $offset
    assert_equal "$(names --quiet kernel.tps)" schedule
    END=$(printf 0x%x $((end + 16))) kernel_frames "" "" "$text" $offset
    assert_equal "$(names --quiet kernel.tps)" ""

    kernel_frames "$(uname -r)" 0123456789 "$text" $offset
    run --separate-stderr names kernel.tps
    assert_equal "$output" ""
    assert_one_line "$stderr" "the kernel's symbols with --kallsyms"
}
