#!/usr/bin/env bats
# Finding binaries, and naming frames from their symbols.

load ../support/common
load helpers

stderr='' # bats sets it in `run`

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export APP=$PWD/app STRIPPED=$PWD/stripped DEBUG=$PWD/app.debug OTHER=$PWD/other
    gcc -O2 -g -rdynamic -Wl,--build-id "$SOURCES/nested.c" -o "$APP"
    gcc -O0 -Wl,--build-id "$SOURCES/nested.c" -o "$OTHER"
    strip "$APP" -o "$STRIPPED"
    objcopy --only-keep-debug "$APP" "$DEBUG"
}

# recorded_as NAME [OPTION...]: makes app.tps, with a local and an exported function of $APP.
recorded_as() {
    addresses "$APP" hidden exported | frames "$APP" --name "$@" >app.tps
}

assert_named() {
    assert_equal "$(names --strict "$@" app.tps)" "$(lines hidden exported)"
}

@test "the first and last byte of each function get nm's name, for each compiler and layout" {
    local command
    for command in "gcc" "gcc -no-pie" "clang -fuse-ld=lld" "clang -shared -fPIC" \
        "clang --target=aarch64-linux-android -shared -fPIC -nostdlib -fuse-ld=lld" \
        "clang --target=thumbv7-linux-androideabi -shared -fPIC -nostdlib -fuse-ld=lld" \
        "clang --target=i686-linux-gnu -shared -fPIC -nostdlib -fuse-ld=lld"; do
        $command -O2 -Wl,--build-id "$SOURCES/nested.c" -o app
        llvm-nm -S app | grep -E ' (hidden|exported|main)$' >symbols
        while read -r start size _; do
            printf '%x\n' $((0x$start & ~1)) $(((0x$start & ~1) + 0x$size - 1))
        done <symbols | frames app >app.tps
        assert_equal "$(names --strict app.tps)" "$(awk '{ print $4; print $4 }' symbols)"
        assert_equal "$(wc -l <symbols)" 3
    done
}

@test "a stripped binary gives its dynamic symbols, and a local function shows as an offset" {
    recorded_as "$STRIPPED"
    offset=$(record-dump --kind frame --fields rel_pc app.tps | sed -n 1p)
    assert_equal "$(frame-symbolize --strict app.tps | stack-fold --root none)" \
        "$(lines "exported 1" "stripped+$offset 1")"
}

@test "a source that knows the load bias gives link-time addresses" {
    gcc -O2 -no-pie "$SOURCES/nested.c" -o app
    record-load >app.tps <<EOF
{"kind": "mapping", "id": 1, "name": "app", "build_id": "$(build_id app)", "load_bias": "0x400000"}
{"kind": "frame", "id": 1, "mapping": 1, "rel_pc": "0x$(addresses app hidden)"}
{"kind": "frame", "id": 2, "mapping": 1, "rel_pc": "0x$(addresses app exported)"}
EOF
    assert_named
}

@test "a label with no size runs to the next symbol, but not over a function that has one" {
    cat >code.s <<'EOF'
.text
.globl _start
_start: .skip 16
.type sized, @function
sized: .skip 8
inner_label: .skip 8
.size sized, 16
.skip 16
.weak weak_alias
.globl __global, global
weak_alias: local_alias: __global: global: .skip 16
EOF
    gcc -nostdlib -static -Wl,--build-id code.s -o app
    start=$((0x$(addresses app _start)))
    printf '%x\n' $((start + 15)) $((start + 28)) $((start + 40)) $((start + 63)) |
        frames app >app.tps
    assert_equal "$(names app.tps)" "$(lines _start sized "" global)"
}

@test "--symfs is searched by recorded path, base name and build id" {
    recorded_as "/opt/x/app (deleted)"
    mkdir empty
    for place in opt/x/app app "$(id_path "$APP")" "$(id_path "$APP")/elf"; do
        rm -rf symfs
        put "$APP" "symfs/$place"
        assert_named --symfs empty --symfs symfs
    done
    fails_with 1 "nowhere: cannot search" frame-symbolize --symfs nowhere app.tps
}

@test "perf's build-id cache serves a binary that has since been rebuilt" {
    recorded_as "$OTHER"
    put "$APP" "$HOME/.debug/$(id_path "$APP")/elf"
    assert_named
}

@test "a binary of another build is refused, by name" {
    recorded_as "$OTHER"
    run --separate-stderr names app.tps
    assert_equal "$output" ""
    assert_one_line "$stderr" "2 of 2 samples have a frame with no function name: $OTHER has changed"
    run ! frame-symbolize --strict app.tps -o named.tps
}

@test "a short build id matches the zero-padded one that perf records" {
    gcc -O2 -Wl,--build-id=md5 "$SOURCES/nested.c" -o app
    addresses app hidden exported |
        frames app --name /gone/app --build-id "$(build_id app)00000000" >app.tps
    put app "symfs/$(id_path app)"
    assert_named --symfs symfs
}

@test "with no recorded build id the binary is used, with a note" {
    recorded_as "$APP" --build-id ""
    assert_named
    assert_contains "$(tracepipe app.tps)" "1 binary could not be checked"
}

@test "with no recorded build id a binary for another processor is refused" {
    { echo '{"kind": "fact", "key": "arch", "value": "aarch64"}' && addresses "$APP" hidden |
        python "$ROOT/tests/support/frames.py" "$APP" --build-id ""; } | record-load >app.tps
    [[ $(uname -m) == x86_64 ]] || skip "the test binary must be for x86-64"
    run --separate-stderr names app.tps
    assert_equal "$output" ""
    assert_one_line "$stderr" "another build"
}

@test "a separate debug file is found by build id" {
    recorded_as "$STRIPPED"
    for place in "$(id_path "$APP").debug" "usr/lib/debug/$(id_path "$APP").debug" \
        "$(id_path "$APP")/debug" "usr/lib/debug$STRIPPED.debug"; do
        rm -rf symfs
        put "$DEBUG" "symfs/$place"
        assert_named --symfs symfs
    done
}

@test "a debug file is enough when the binary is missing" {
    for linker in bfd lld; do
        gcc -O2 -g -fuse-ld=$linker -Wl,--build-id "$SOURCES/nested.c" -o app
        addresses app hidden exported | frames app --name /gone/app >app.tps
        objcopy --only-keep-debug app debug
        put debug "symfs/$(id_path app).debug"
        assert_named --symfs symfs
    done
}

@test "with no build id, .gnu_debuglink's checksum decides" {
    gcc -O2 -g -Wl,--build-id=none "$SOURCES/nested.c" -o full
    mkdir -p bin/.debug
    objcopy --only-keep-debug full bin/.debug/linked.dbg
    objcopy --strip-all --add-gnu-debuglink=bin/.debug/linked.dbg full bin/app
    addresses full hidden | frames bin/app >app.tps
    assert_equal "$(names --quiet app.tps)" hidden
    echo changed >>bin/.debug/linked.dbg
    assert_equal "$(names --quiet app.tps)" ""
}

@test "MiniDebugInfo adds to the dynamic symbols" {
    objcopy --strip-all --keep-symbol=hidden "$DEBUG" mini
    xz mini
    objcopy --add-section .gnu_debugdata=mini.xz "$STRIPPED" app
    recorded_as app
    assert_named

    head -c 100 mini.xz >cut.xz
    objcopy --add-section .gnu_debugdata=cut.xz "$STRIPPED" app
    assert_equal "$(names app.tps)" "$(lines "" exported)"
}

@test "MiniDebugInfo past its limit is left out, with a warning that names the limit" {
    objcopy --strip-all --keep-symbol=hidden "$DEBUG" mini
    truncate --size 257M mini
    xz -0 mini
    objcopy --add-section .gnu_debugdata=mini.xz "$STRIPPED" app
    recorded_as app
    assert_equal "$(names app.tps 2>warnings)" "$(lines "" exported)"
    assert_contains "$(<warnings)" "only in part: in app, its MiniDebugInfo is past the limit of 256 MiB."
}

@test "debuginfod supplies debug files and binaries" {
    served=server/buildid/$(build_id "$APP")
    put "$DEBUG" "$served/debuginfo"
    export DEBUGINFOD_CACHE_PATH=$PWD/cache
    recorded_as "$STRIPPED"
    DEBUGINFOD_URLS=file://$PWD/server assert_named
    assert_equal "$(names app.tps)" "$(lines "" exported)"

    rm -r server cache
    put "$APP" "$served/executable"
    recorded_as /gone/app
    DEBUGINFOD_URLS=file://$PWD/server assert_named
}

@test "PLT stubs get objdump's names" {
    local command cross="-shared -fPIC -nostdlib -fuse-ld=lld"
    for command in "clang --target=x86_64-linux-gnu $cross" \
        "clang --target=x86_64-linux-gnu $cross -fcf-protection -Wl,-z,force-ibt" \
        "clang --target=aarch64-linux-gnu $cross" \
        "clang --target=aarch64-linux-gnu $cross -mbranch-protection=standard -Wl,-z,pac-plt" \
        "arm-linux-gnueabihf-gcc -shared -fPIC -nostdlib" gcc; do
        $command -O2 -Wl,--build-id "$SOURCES/nested.c" -o app 2>/dev/null
        case $command in
        arm*) dump=arm-linux-gnueabihf-objdump ;;
        gcc | *ibt) dump=objdump ;;
        *) dump=llvm-objdump ;;
        esac
        $dump -d app | sed -nE 's/^([0-9a-f]+) <([a-z_]+@plt)>:/\1 \2/p' >stubs
        assert_contains "$(<stubs)" puts@plt
        while read -r start _; do
            printf '%x\n' $((0x$start)) $((0x$start + 5))
        done <stubs | frames app >app.tps
        assert_equal "$(names app.tps)" "$(awk '{ print $2; print $2 }' stubs)"
    done
}

@test "PLT stubs of 32-bit processors follow the order of their relocations" {
    for layout in i686-linux-gnu:16 armv7-linux-androideabi:32; do
        clang --target="${layout%:*}" -O2 -shared -fPIC -nostdlib -fuse-ld=lld -Wl,--build-id \
            "$SOURCES/nested.c" -o app
        plt=$(llvm-objdump -h app | awk '$2 == ".plt" { print $4 }')
        first=$((0x$plt + ${layout#*:}))
        printf '%x\n' $((first - 1)) "$first" $((first + 16)) $((first + 47)) | frames app >app.tps
        assert_equal "$(names app.tps)" \
            "$(echo .plt && readelf -rW app | awk '/JUMP_SLOT/ { print $5 "@plt" }')"
    done
}

@test "a library is read from its APK, by name or by offset" {
    put "$APP" lib/arm64-v8a/libapp.so
    put "$OTHER" lib/x86/libapp.so
    python - >offset <<'EOF'
import zipfile
with zipfile.ZipFile("base.apk", "w") as apk:
    apk.writestr("classes.dex", "x" * 5000, zipfile.ZIP_DEFLATED)
    apk.write("lib/x86/libapp.so")
    apk.write("lib/arm64-v8a/libapp.so")
    apk.comment = b"signed"
print(open("base.apk", "rb").read().index(open("lib/arm64-v8a/libapp.so", "rb").read()))
EOF
    rm -r lib
    recorded_as "/data/app/base.apk!/lib/arm64-v8a/libapp.so"
    assert_named --symfs .
    recorded_as /data/app/base.apk --shift "$(<offset)"
    assert_named --symfs .

    # Perfetto gives the base name, the library's offset, and addresses that count from there.
    recorded_as "/data/app/base.apk!libapp.so"
    record-dump app.tps |
        jq -c --arg at "$(printf 0x%x "$(<offset)")" \
            'if .kind == "mapping" then .start_offset = $at | .exact_offset = $at else . end' |
        record-load -o perfetto.tps
    assert_equal "$(names --strict --symfs . perfetto.tps)" "$(lines hidden exported)"
}

@test "an APK may be zip64" {
    python - "$APP" >offset <<'EOF'
import sys
import zipfile
zipfile.ZIP64_LIMIT = 0
with zipfile.ZipFile("base.apk", "w") as apk:
    apk.writestr("classes.dex", "x" * 5000)
    apk.write(sys.argv[1], "lib/arm64-v8a/libapp.so")
archive = open("base.apk", "rb").read()
# As past 4 GiB, where the narrow end record cannot say where the directory is.
open("base.apk", "wb").write(archive[:-10] + b"\xff" * 8 + archive[-2:])
print(archive.index(b"\x7fELF"))
EOF
    python -m zipfile --test base.apk
    recorded_as "/data/app/base.apk!/lib/arm64-v8a/libapp.so"
    assert_named --symfs .
    recorded_as /data/app/base.apk --shift "$(<offset)"
    assert_named --symfs .
}

@test "a binary that shrinks while in use is named as the cause, and leaves no output" {
    cp "$APP" app
    mkdir out
    mkfifo stream
    addresses app hidden | frames app >first.tps
    addresses app exported | frames app >second.tps
    frame-symbolize stream -o out/named.tps 2>said &
    local pid=$! tries status=0
    {
        cat first.tps
        for ((tries = 0; tries < 600; tries++)); do
            # It has loaded the binary once it has mapped it and waits for more input.
            grep -qs "$PWD/app" /proc/$pid/maps && grep -qs 'State:.S' /proc/$pid/status && break
            sleep 0.1
        done
        : >app
        cat second.tps || true
    } >stream
    wait $pid || status=$?
    assert_equal "$(kill -l "$status")" BUS
    assert_one_line "$(<said)" "frame-symbolize: a binary shrank"
    assert_equal "$(ls -A out)" ""
}

@test "the vdso is this machine's own, if its build id matches" {
    python - <<'EOF' || skip "this system has no vdso"
import ctypes
span = next(line for line in open("/proc/self/maps") if "[vdso]" in line).split()[0]
start, end = (int(address, 16) for address in span.split("-"))
open("vdso", "wb").write(ctypes.string_at(start, end - start))
EOF
    llvm-nm -D vdso | awk '/ T .*clock_getres/ { print $1 }' >address
    frames vdso --name "[vdso]" <address >app.tps
    assert_contains "$(names --strict app.tps)" clock_getres
    frames vdso --name "[vdso]" --build-id 0123456789 <address >app.tps
    assert_equal "$(names --quiet app.tps)" ""

    frames vdso --name "[vdso]" --build-id "" <address | record-dump >rows
    on_release() {
        sed "1a {\"kind\": \"fact\", \"key\": \"kernel_release\", \"value\": \"$1\"}" rows |
            record-load | names --quiet
    }
    assert_contains "$(on_release "$(uname -r)")" clock_getres
    assert_equal "$(on_release 3.4.0)" ""
}

@test "symbols in the recording need no binary, and a later one wins" {
    record-load >app.tps <<'EOF'
{"kind": "symbol", "binary": "/system/lib/liba.so", "start": "0x100", "size": 32, "name": "_Z1fi"}
{"kind": "symbol", "binary": "/system/lib/libb.so", "start": "0x100", "size": 32, "name": "old"}
{"kind": "symbol", "binary": "/system/lib/libb.so", "start": "0x100", "size": 32, "name": "new"}
{"kind": "mapping", "id": 1, "name": "/system/lib/liba.so"}
{"kind": "mapping", "id": 2, "name": "/system/lib/libb.so"}
{"kind": "frame", "id": 1, "mapping": 1, "rel_pc": "0x11f"}
{"kind": "frame", "id": 2, "mapping": 1, "rel_pc": "0x120"}
{"kind": "frame", "id": 3, "mapping": 2, "rel_pc": "0x100"}
{"kind": "frame", "id": 4, "mapping": 2, "rel_pc": "0x100", "name": "given"}
EOF
    assert_equal "$(names --strict app.tps)" "$(lines "f(int)" "" new given)"
}

# named_frames NAME...
named_frames() {
    jq -nc '$ARGS.positional | to_entries[] | {kind: "frame", id: (.key + 1), name: .value}' \
        --args "$@" | record-load
}

@test "C++ names are demangled as c++filt does, and keep their original" {
    mapfile -t symbols < <(nm -D --without-symbol-versions "$(g++ -print-file-name=libstdc++.so)" |
        awk 'NR % 10 == 0 && $3 ~ /^_Z/ { print $3 }')
    ((${#symbols[@]} > 100))
    named_frames "${symbols[@]}" | frame-symbolize >named.tps
    assert_equal "$(record-dump --kind frame --fields name named.tps)" \
        "$(c++filt --no-verbose "${symbols[@]}")"
    assert_equal "$(frame-symbolize named.tps | record-dump --kind frame --fields original_name)" \
        "$(lines "${symbols[@]}")"
}

@test "Rust, versions, stubs and Android's linker read well, and other names stay" {
    named_frames _ZN4core3ptr13drop_in_place17h0123456789abcdefE _RNvNtCs1234_7mycrate3net4send \
        _ZN3app4main17h0123456789abcdefE.llvm.12345 memcpy@@GLIBC_2.14 _Z1fv@plt __dl__Z1fv \
        _Z1fv.cold _Zebra i "run user@example.js:1" >app.tps
    assert_equal "$(names app.tps)" "$(lines core::ptr::drop_in_place mycrate::net::send app::main \
        memcpy "f()@plt" "[linker]f()" "f() [clone .cold]" _Zebra i "run user@example.js:1")"
}

@test "a symbol of over 1,024 bytes is demangled, and no shape of one overflows the stack" {
    local class parameters
    class=$(printf 'a%.0s' {1..3000})
    assert_equal "$(named_frames "_ZN3000${class}3runEi" | names)" "$class::run(int)"
    parameters=$(printf 'RT_1aIiE%.0s' {1..500})
    assert_contains "$(named_frames "_Z1fIiEv$parameters" | names)" "void f<int>(int&, a<int>, int&, "
    symbol=_Z1f$(printf 'P%.0s' {1..60000})i
    assert_equal "$(named_frames "$symbol" | names)" "$symbol"
}

@test "a symbol that would demangle to gigabytes stays mangled" {
    symbol=_Z1f1AIiiE
    for level in {0..9} {A..Y}; do
        symbol+="S_IS${level}_S${level}_E"
    done
    assert_equal "$(named_frames "$symbol" | names)" "$symbol"
}

@test "one warning lists the missing binaries that most samples need" {
    {
        echo '{"kind": "event", "id": 1, "name": "cycles"}'
        for n in 1 2 3 4 5 6 7; do
            jq -nc --argjson n $n '{kind: "mapping", id: $n, name: "/gone/lib\($n).so"},
                {kind: "frame", id: $n, mapping: $n}, {kind: "callsite", id: $n, frame: $n},
                {kind: "total", event_id: 1, callsite: $n, count: ($n * 10)}'
        done
        echo '{"kind": "frame", "id": 8, "name": "callee"}'
        echo '{"kind": "callsite", "id": 8, "parent": 1, "frame": 8}'
        echo '{"kind": "total", "event_id": 1, "callsite": 8, "count": 55}'
        echo '{"kind": "callsite", "id": 9, "frame": 8}'
        echo '{"kind": "total", "event_id": 1, "callsite": 9, "count": 1005}'
    } | record-load >app.tps
    run --separate-stderr frame-symbolize app.tps -o named.tps
    assert_one_line "$stderr" "335 of 1,340 samples (25%) have a frame with no function name: "
    assert_contains "$stderr" "/gone/lib7.so (70), /gone/lib1.so (65), "
    assert_contains "$stderr" "/gone/lib4.so (40) and 2 more were not found."
}

@test "the share of samples includes those before the first missing binary" {
    record-load >app.tps <<'END'
{"kind": "event", "id": 1, "name": "cycles"}
{"kind": "frame", "id": 1, "name": "main"}
{"kind": "callsite", "id": 1, "frame": 1}
{"kind": "sample", "event_id": 1, "callsite": 1}
{"kind": "sample", "event_id": 1, "callsite": 1}
{"kind": "sample", "event_id": 1, "callsite": 1}
{"kind": "mapping", "id": 1, "name": "/gone/libfoo.so"}
{"kind": "frame", "id": 2, "mapping": 1}
{"kind": "callsite", "id": 2, "parent": 1, "frame": 2}
{"kind": "sample", "event_id": 1, "callsite": 2}
END
    run --separate-stderr frame-symbolize app.tps -o named.tps
    assert_one_line "$stderr" "1 of 4 samples (25%) has a frame with no function name: "
    assert_contains "$stderr" "/gone/libfoo.so was not found. Pass its folder with --symfs."

    record-dump app.tps | jq -c 'select(.kind != "sample")' | record-load >bare.tps
    run --separate-stderr frame-symbolize bare.tps -o named.tps
    assert_one_line "$stderr" "1 frame has no function name: /gone/libfoo.so was not found."
}

@test "a saved stream gains names later, and keeps its unknown columns" {
    recorded_as /gone/app
    record-dump app.tps | jq -c 'if .kind == "frame" then .owner = "team \(.id)" else . end' |
        record-load | frame-symbolize --quiet -o saved.tps
    put "$APP" symfs/app
    frame-symbolize --strict --symfs symfs saved.tps -o named.tps
    assert_equal "$(stack-fold --root none named.tps)" "$(lines "exported 1" "hidden 1")"
    assert_equal "$(record-dump --kind frame --fields name,owner named.tps)" \
        "$(lines $'hidden\tteam 1' $'exported\tteam 2')"
}

@test "--list-needed prints each file that frames touch, once" {
    record-load >app.tps <<'EOF'
{"kind": "fact", "key": "needed_file", "value": "/tmp/jit-2.dump"}
{"kind": "fact", "key": "needed_file", "value": "/tmp/jit-1.dump"}
{"kind": "mapping", "id": 1, "name": "/usr/bin/app (deleted)"}
{"kind": "mapping", "id": 2, "name": "/lib/untouched.so"}
{"kind": "mapping", "id": 3, "name": "/data/base.apk!/lib/x86/liba.so"}
{"kind": "mapping", "id": 4, "name": "//anon"}
{"kind": "mapping", "id": 5, "name": "[kernel.kallsyms]", "type": "kernel"}
{"kind": "frame", "id": 1, "mapping": 1}
{"kind": "frame", "id": 2, "mapping": 3}
{"kind": "frame", "id": 3, "mapping": 4}
{"kind": "frame", "id": 4, "mapping": 5}
{"kind": "frame", "id": 5}
EOF
    assert_equal "$(frame-symbolize --list-needed app.tps app.tps)" \
        "$(lines /data/base.apk /proc/kallsyms /tmp/jit-1.dump /tmp/jit-2.dump /usr/bin/app)"
}

@test "a path that is a FIFO, a folder or no ELF file counts as missing" {
    mkfifo fifo
    echo text >text
    for path in fifo . text; do
        recorded_as "$path"
        run --separate-stderr timeout 20 frame-symbolize app.tps -o named.tps
        assert_equal "$status" 0
        assert_one_line "$stderr" "2 of 2 samples have a frame with no function name: $path was not found"
    done
}

@test "cut and damaged binaries are survived" {
    python - "$APP" <<'EOF'
import random, sys
random.seed(1)
whole = open(sys.argv[1], "rb").read()
for number in range(200):
    data = bytearray(whole[: random.randrange(len(whole))] if number % 4 == 0 else whole)
    for _ in range(30):
        data[random.randrange(len(data))] = random.randrange(256)
    open(f"damaged{number}", "wb").write(data)
EOF
    jq -nc --argjson start "$((0x$(addresses "$APP" _init)))" 'range(200) as $n |
        {kind: "mapping", id: ($n + 1), name: "damaged\($n)"},
        (range(50) | {kind: "frame", id: ($n * 50 + . + 1), mapping: ($n + 1),
                      rel_pc: ($start + . * 9)})' | record-load >app.tps
    names --quiet --inlines --lines app.tps >found
    assert_equal "$(wc -l <found)" 10000
    grep -q hidden found
}

@test "a string table of many MiB gives the same names, aliases and scopes as a small one" {
    local long
    long=$(printf 'x%.0s' {1..900})
    python - "$long" >large.s <<'END'
import sys

def function(*names):
    for name in names:
        print(f".type {name},@function; .size {name},1; {name}:")
    print(".byte 0")

print('.file "large.c"; .text; .globl main, __main, outer,', sys.argv[1])
for number in range(5000):
    function(f"filler{number}{sys.argv[1]}")
function("__main", "main", "local_main")
for name in sys.argv[1], "outer", "outer.cold", "inner", "inner.cold", "gone.isra.0":
    function(name)
print('.section .note.GNU-stack,""')
END
    gcc large.s -o app
    addresses app main "$long" outer.cold inner.cold gone.isra.0 | frames app >app.tps
    assert_equal "$(frame-symbolize app.tps | record-dump --kind frame --fields name,scope)" \
        "$(printf '%s\t%s\n' main '[global]' "$long" '[global]' outer.cold '[global]' \
            inner.cold large.c gone.isra.0 large.c)"
}
