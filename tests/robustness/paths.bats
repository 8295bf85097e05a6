#!/usr/bin/env bats
# Paths inside a trace are untrusted. Each test puts a link to `snare` wherever a tool may look.

# bats file_tags=quick
load ../support/common
load ../binary/helpers

# plant PATH...
plant() {
    local path
    for path; do
        mkdir -p "$(dirname "$PWD/$path")"
        ln -sfn "$PWD/snare" "$PWD/$path"
    done
}

# survives STATUS PART COMMAND...: it exits with STATUS, prints PART, and changes no file.
survives() {
    local before
    before=$(find . -printf '%p %s %T@\n')
    run timeout 60 "${@:3}"
    assert_contains "$output" "$2"
    assert_equal "$status" "$1"
    assert_equal "$(find . -printf '%p %s %T@\n')" "$before"
}

# unsnared STATUS PART COMMAND...: it survives a FIFO, which it does not even open, and a device.
unsnared() {
    local writer ending=0
    mkfifo snare
    sh -c ': >snare' >/dev/null 2>&1 3>&- & # this waits until anything opens the FIFO
    writer=$!
    survives "$@" || { kill $writer && return 1; }
    kill $writer
    wait $writer || ending=$?
    assert_equal "$ending" 143
    ln -sf /dev/zero snare
    survives "$@"
    rm snare
}

# record PYTHON: writes perf.data, after the code has added to its `recording`.
record() {
    python -c "from sources.perf.perf_data import *
recording = Recording()
$1
recording.write('perf.data')"
}

@test "mappings, APKs and their members, and the places of a build id" {
    plant lib.so app.apk module.ko symfs/{lib.so,app.apk,member.so,vmlinux,kallsyms,proc/kallsyms} \
        {symfs,home/.debug}/.build-id/ab/cdef{/elf,/debug,/kallsyms,.debug}
    record "
for number, path in enumerate(['lib.so', 'app.apk', 'app.apk!/lib/member.so', 'symfs/../lib.so'], 1):
    recording.mmap(1, 42, number << 12, 0x1000, '$PWD/' + path, build_id='abcdef')
    recording.sample(2, 42, [number << 12])
recording.mmap(1, -1, 0xffffffff81000000, 0x1000, '[kernel.kallsyms]_text', build_id='abcdef')
recording.mmap(1, -1, 0xffffffffc0000000, 0x1000, '$PWD/module.ko')
recording.sample(3, 42, kernel=[0xffffffff81000010, 0xffffffffc0000010])"
    unsnared 0 "no function name" tracepipe perf.data --symfs symfs --inlines
}

@test "a build id that is a path" {
    plant symfs/.build-id/{x,elf,x.debug} symfs/{x,elf}
    record-load -o app.tps <<'END'
{"kind":"mapping","id":1,"name":"/absent","build_id":"../x"}
{"kind":"frame","id":1,"mapping":1}
END
    unsnared 0 "no function name" frame-symbolize app.tps --symfs symfs -o /dev/null
}

@test "jitdumps and perf maps" {
    plant jit-4000001.dump perf-4000002.map symfs/{jit-4000001.dump,perf-4000002.map}
    record "
recording.mmap(1, 4000001, 0x9000, 0x1000, '$PWD/jit-4000001.dump')
for pid in 4000001, 4000002:
    recording.mmap(1, pid, 0x1000, 0x1000, '//anon')
    recording.sample(2, pid, [0x1000])"
    unsnared 0 "jit-4000001.dump. Put the file beside" tracepipe perf.data --symfs symfs
}

@test "the files that a binary names: debuglink, dwz's shared file and split DWARF" {
    need dwz llvm-nm
    gcc -O2 -gdwarf-4 "$SOURCES/nested.c" -o linked
    cp linked shrunk && cp linked twin
    dwz -m shared.debug -M "$PWD/shared.debug" shrunk twin
    objcopy --only-keep-debug linked elsewhere.debug
    objcopy --strip-debug --add-gnu-debuglink=elsewhere.debug linked
    gcc -O2 -gdwarf-4 -gsplit-dwarf -c "$SOURCES/nested.c" -o part.o
    gcc part.o -o split
    plant elsewhere.debug .debug/elsewhere.debug shared.debug part.dwo

    local binary
    for binary in linked shrunk split; do
        addresses $binary main | frames "$PWD/$binary" >app.tps
        unsnared 0 "main 1" tracepipe --inlines --lines --format folded app.tps
    done
}

@test "each file of a snapshot" {
    python -m support.export_inputs
    local file expected part
    while read -r file expected part; do
        rm -rf copy && cp -r snapshot copy
        plant "copy/$file"
        unsnared "$expected" "$part" tracepipe copy
    done <<'END'
snapshot.ini 1 no readable snapshot.ini
cpu0.ini 0 for lack of a device file, such as cpu0.
etm0.ini 1 no device file describes the trace source etm0
trace.ini 1 trace.ini: cannot open
trace.bin 1 trace.bin: cannot open
1000.bin 0 cannot be opened, such as 1000.bin.
END
}

@test "--list-needed names nothing that would mislead cp" {
    need jq
    mkdir -p a/b && touch a/file
    mkfifo fifo
    jq -nc '$ARGS.positional | to_entries[] | (.key + 1) as $id |
        {kind: "mapping", id: $id, name: .value}, {kind: "frame", id: $id, mapping: $id}' \
        --args -- "$PWD/fifo" a/b --target-directory=a a/b/../file ../absent /absent >rows
    assert_equal "$(tracepipe --list-needed rows)" \
        "$(lines ./--target-directory=a /absent "$(realpath a/file)")"
}
