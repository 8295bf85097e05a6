#!/usr/bin/env bats
# Code that has no plain symbol table: debug files alone, stripped programs and packed modules.

load ../support/common
load helpers

stderr='' # bats sets it in `run`

# remap FIELD=EXPRESSION...: changes the mapping of the stream on stdin, by Python on its fields.
remap() {
    record-dump | python -c '
import json, sys
for row in map(json.loads, sys.stdin):
    if row["kind"] == "mapping":
        old = {key: int(str(row.get(key, 0)), 0) for key in ("start", "end", "exact_offset")}
        for field, expression in (change.split("=") for change in sys.argv[1:]):
            row[field] = hex(eval(expression, {}, old))
    print(json.dumps(row))' "$@" | record-load
}

# debug_only LINK_OPTION...: links app, with pages of code before `hidden`, and keeps its debug file.
debug_only() {
    [[ -f nested.o ]] || {
        gcc -O2 -g -fPIE -c "$SOURCES/nested.c"
        echo '.text; .zero 0x3000; .section .note.GNU-stack,""' | gcc -c -x assembler - -o pad.o
    }
    gcc -Wl,--build-id "$@" pad.o nested.o -o app
    mkdir -p symfs
    objcopy --only-keep-debug app symfs/app
    addresses app hidden exported | frames app --name /gone/app >app.tps
}

assert_both_named() {
    assert_equal "$(remap "$@" <app.tps | names --symfs symfs)" "$(lines hidden exported)"
}

@test "a debug file alone names all or part of the code of every linker" {
    for options in "-fuse-ld="{bfd,gold,lld,mold}" "{-pie,-no-pie}; do
        echo "$options"
        # shellcheck disable=SC2086
        debug_only $options
        assert_both_named
        assert_both_named start=start+0x2000 exact_offset=exact_offset+0x2000
    done
}

@test "a debug file alone names a first segment that was mapped as long as the whole binary" {
    debug_only -pie -Wl,-z,noseparate-code
    assert_both_named end=end+0x25000
}

@test "a debug file alone names code on 64 KiB pages" {
    debug_only -pie -fuse-ld=lld -Wl,-z,max-page-size=0x10000
    assert_both_named end=start+0x10000
}

@test "a debug file alone names nothing in a mapping that cannot be its code" {
    debug_only -pie -fuse-ld=lld
    assert_equal "$(remap end=end+0x100000 <app.tps | names --symfs symfs)" ""
}

# each_instruction BINARY FUNCTION...
each_instruction() {
    local binary=$1 IFS=,
    shift
    llvm-objdump -d --no-show-raw-insn --disassemble-symbols="$*" "$binary" |
        awk -F: '/^ *[0-9a-f]+: / && !/nop|int3|xchg/ { print $1 }'
}

@test "stripped code is one row for each function, and can still be named later" {
    for compiler in "gcc -pie" "gcc -static" aarch64-linux-gnu-gcc; do
        $compiler -O2 -Wl,--build-id "$SOURCES/nested.c" -o full
        "$(${compiler% *} -print-prog-name=strip)" full -o app
        each_instruction full hidden exported >instructions
        frames app <instructions | frame-symbolize >app.tps
        starts=$(addresses full hidden exported | frames app | stack-fold | cut -d' ' -f1)
        assert_equal "$(stack-fold app.tps | cut -d' ' -f1)" "$starts"
        assert_equal "$(stack-fold app.tps | total_weight)" "$(wc -l <instructions)"

        put full symfs/app
        assert_equal "$(names --symfs symfs app.tps | sort -u)" "$(lines exported hidden)"
    done
}

@test "an exported label does not name the stripped function after it" {
    gcc -shared -nostdlib -x assembler - -o full <<'EOF'
    .globl label
label: .cfi_startproc; nop; ret; .cfi_endproc
local: .cfi_startproc; nop; ret; .cfi_endproc
EOF
    strip full -o app
    assert_equal "$(addresses full local label | frames app | names)" "$(lines "" label)"
}

# The expected lines come from the DWARF of the same program.
assert_go_like_llvm() {
    GOCACHE=$BATS_FILE_TMPDIR/cache "${GO:-go}" build "$@" -o full "$SOURCES/sums.go"
    strip full -o app
    each_instruction full 'main.(*counter).spin' main.main main.main.func1 >instructions
    sed 's/^ */0x/' instructions | llvm-symbolizer -e full --output-style=JSON |
        jq -r '[.Symbol[] | "\(.FunctionName) \(.FileName):\(.Line)"] | reverse | join(" ")' >expected
    grep -q 'spin .*:21 main.addSquare .*:15 main.square .*:11' expected
    frames app <instructions >app.tps
    assert_equal "$(names app.tps)" "$(cut -d' ' -f1 expected)"
    frame-symbolize --inlines --lines app.tps | record-dump --kind frame | jq -r '
        [[.name] + .inline_names, [.file] + .inline_files, [.line] + .inline_lines] | transpose |
        map("\(.[0]) \(.[1]):\(.[2])") | join(" ")' | diff expected -
}

# Set GO to try another version.
@test "stripped Go has names, inlined functions and lines" {
    assert_go_like_llvm
}

@test "stripped Go from an outside linker, position-independent" {
    CC=gcc CGO_ENABLED=1 assert_go_like_llvm -buildmode=pie \
        -ldflags '-linkmode=external -extldflags=-fuse-ld=lld -compressdwarf=false'
}

@test "a module is named from its file, however that is compressed" {
    gcc -O1 -c "$SOURCES/nested.c" -o ext4.ko
    xz -k ext4.ko
    zstd -q ext4.ko
    gzip -k ext4.ko
    head -c 200 ext4.ko.xz >cut.ko.xz
    python - "$(addresses ext4.ko exported)" <<'EOF'
import sys
from sources.perf.perf_data import *

recording = Recording()
for number, name in enumerate(("cut.ko.xz", "ext4.ko.xz", "ext4.ko.zst", "ext4.ko.gz")):
    start = 0xFFFFFFFFC0000000 + number * 0x10000
    recording.mmap(1, -1, start, 0x1000, "/lib/modules/0/" + name)
    recording.sample(10 + number, 100, kernel=[start + int(sys.argv[1], 16)])
recording.write("perf.data")
EOF
    rm ext4.ko
    assert_equal "$(perf-tokenize perf.data | frame-intern | names --quiet --symfs .)" \
        "$(lines "" exported exported exported)"
}

@test "a module's file names code after stubs of unknown size only if alignment fixes its place" {
    llvm-mc -triple aarch64 -filetype obj -o driver.ko <<'EOF'
    .text
probe: .zero 16
    .section .plt, "ax"
    .zero 1
    .section .text.unlikely, "ax"
complain: .zero 64
    .section .text.checks, "ax"
    .balign 2048
check: .zero 64
EOF
    python - <<'EOF'
from sources.perf.perf_data import *

START = 0xFFFF800000A00000
recording = Recording(arch="aarch64")
recording.mmap(1, -1, START, 0x1000, "/lib/modules/0/driver.ko")
for offset in (2056, 32, 8):
    recording.sample(4000 - offset, 100, kernel=[START + offset])
recording.write("perf.data")
EOF
    assert_equal "$(perf-tokenize perf.data | frame-intern | names --quiet --symfs .)" \
        "$(lines check "" probe)"
}

@test "a warning says that 1 binary shows no inlined functions when only a .dwp has them" {
    gcc -O2 -gdwarf-4 -gsplit-dwarf -c "$SOURCES/nested.c"
    gcc -Wl,--build-id nested.o -o app
    addresses app hidden | frames app >app.tps
    assert_equal "$(names --strict --inlines app.tps)" hidden

    llvm-dwp -o app.dwp nested.dwo
    rm nested.dwo
    assert_equal "$(names --strict app.tps)" hidden
    run --separate-stderr names --inlines app.tps
    assert_equal "$output" hidden
    assert_one_line "$stderr" "1 binary shows no inlined functions"
}

@test "a static function's scope is its file, whichever linker made the table" {
    mkdir a b
    for part in a/util b/util other; do
        echo "static void work(void) {} void (*${part%/*})(void) = work;" >$part.c
    done
    cat >main.c <<'EOF'
__attribute__((visibility("hidden"))) void concealed(void) {}
__attribute__((used)) static void clone(void) __asm__("main.cold");
static void clone(void) {}
int main(void) {}
EOF
    for linker in bfd gold lld mold; do
        gcc -fuse-ld=$linker a/util.c b/util.c other.c main.c -o app
        assert_equal "$(addresses app work | sort | frames app | frame-symbolize |
            record-dump --kind frame --fields scope)" "$(lines util.c util.c#2 other.c)"
        [[ $linker != mold ]] || continue # it lists whatever is not exported as local
        assert_equal "$(addresses app main concealed main.cold | frames app | frame-symbolize |
            record-dump --kind frame --fields scope | uniq)" "[global]"
    done
}

@test "--lines gives the line where each function is declared" {
    gcc -O2 -g "$SOURCES/nested.c" -o app
    each_instruction app hidden >instructions
    sed 's/^ */0x/' instructions | llvm-symbolizer -e app --output-style=JSON |
        jq -c '[.Symbol[].StartLine] | reverse' >expected
    grep -q , expected
    frames app <instructions | frame-symbolize --inlines --lines | record-dump --kind frame |
        jq -c '[.start_line] + .inline_start_lines' | diff expected -
}

@test "a stripped function's start is found with and without the linker's table of .eh_frame" {
    for option in --eh-frame-hdr --no-eh-frame-hdr; do
        gcc -O2 -fuse-ld=lld "-Wl,$option" "$SOURCES/nested.c" -o app
        start=0x$(addresses app hidden)
        strip app
        assert_equal "$(printf '%x\n' $((start)) $((start + 3)) | frames app | frame-symbolize |
            record-dump --kind frame --fields function_offset)" "$(lines 0 3)"
    done
}
