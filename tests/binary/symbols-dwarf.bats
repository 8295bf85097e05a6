#!/usr/bin/env bats
# Inlined functions and source lines, against llvm-symbolizer and addr2line.

load ../support/common
load helpers

# instructions BINARY PATTERN: the address of each instruction in the functions that match.
instructions() {
    llvm-objdump -d --no-show-raw-insn "$1" | awk -v pattern="$2" '
        /^[0-9a-f]+ </ { wanted = $2 ~ pattern }
        wanted && /^ +[0-9a-f]+:/ && !/nop|int3|xchg/ { sub(":", "", $1); print "0x" $1 }'
}

# One line for each frame of a stream: its functions and their places, innermost first.
chains() {
    record-dump --kind frame | jq -r '[[.name] + .inline_names, [.file] + .inline_files,
        [.line] + .inline_lines] | transpose | reverse | map("\(.[0]) \(.[1]):\(.[2])") | join(" < ")'
}

llvm_chains() {
    llvm-symbolizer --obj "$1" --no-demangle --output-style=JSON |
        jq -r '.Symbol | map("\(.FunctionName) \(.FileName):\(.Line)") | join(" < ")' |
        c++filt --no-verbose
}

# assert_like_llvm BINARY PATTERN [RECORDED-BINARY [OPTION...]]
assert_like_llvm() {
    instructions "$1" "$2" >addresses
    llvm_chains "$1" <addresses >expected
    grep -q ' < .* < ' expected
    assert_equal "$(frames "${3:-$1}" <addresses |
        frame-symbolize --strict --inlines --lines "${@:4}" | chains)" "$(<expected)"
}

C_FUNCTIONS='<(hidden|exported|main)>'

@test "C from gcc and clang, in DWARF 4 and 5, compressed, split and for arm64" {
    local command
    for command in "gcc -gdwarf-4" "gcc -gdwarf-5 -gz" "gcc -g -flto -no-pie" "clang -gdwarf-4" \
        "clang -gdwarf-5 -ffunction-sections -fuse-ld=lld" "gcc -gdwarf-4 -gsplit-dwarf" \
        "clang -g --target=aarch64-linux-gnu -shared -fPIC -nostdlib -fuse-ld=lld"; do
        echo "$command"
        $command -O2 -Wl,--build-id "$SOURCES/nested.c" -o app
        assert_like_llvm app "$C_FUNCTIONS"
    done
}

@test "C++ from gcc and clang" {
    for compiler in g++ clang++; do
        $compiler -O2 -g -Wl,--build-id "$SOURCES/templates.cpp" -o app
        assert_like_llvm app '<(main>|_ZN8geometry)'
    done
}

@test "addr2line agrees too" {
    cp "$SOURCES/nested.c" .
    gcc -O2 -g nested.c -o app
    instructions app "$C_FUNCTIONS" >addresses
    assert_equal "$(frames app <addresses | frame-symbolize --inlines --lines | chains |
        sed 's/ < /\n/g')" \
        "$(addr2line -fie app <addresses | sed 's/ (discriminator.*//' | paste -d ' ' - -)"
}

@test "lines of code that the linker dropped do not leak into the code that it kept" {
    {
        echo 'static volatile int unused_sink; void unused(void) {'
        seq -f 'unused_sink = %g;' 1000
        echo '}'
        cat "$SOURCES/nested.c"
    } >dropped.c
    gcc -O2 -g -ffunction-sections -Wl,--gc-sections dropped.c -o app
    gcc -O2 -g -ffunction-sections -D'unused(x)=static_unused(x)' -include <(
        echo 'static void static_unused(void);'
    ) dropped.c -o reference
    instructions app "$C_FUNCTIONS" | frames app >app.tps
    assert_equal "$(frame-symbolize --inlines --lines app.tps | chains)" \
        "$(instructions reference "$C_FUNCTIONS" | llvm_chains reference)"
}

@test "DWARF in a separate file, part of which dwz has moved to a shared one" {
    gcc -O2 -gdwarf-4 -Wl,--build-id "$SOURCES/nested.c" -o app
    strip app -o stripped
    mkdir symfs
    objcopy --only-keep-debug app symfs/stripped.debug
    cp symfs/stripped.debug twin.debug
    dwz -m symfs/shared.debug -M /gone/shared.debug symfs/stripped.debug twin.debug
    assert_like_llvm app "$C_FUNCTIONS" stripped --symfs symfs
}

@test "sections that are compressed with zstd" {
    local target
    for target in aarch64-linux-gnu arm-linux-gnueabihf; do
        clang --target=$target -O2 -g -shared -fPIC -nostdlib -fuse-ld=lld "$SOURCES/nested.c" -o app
        $target-objcopy --compress-debug-sections=zstd app packed
        assert_contains "$(readelf -t packed)" ZSTD
        assert_like_llvm app "$C_FUNCTIONS" packed
    done
}

@test "a section that unpacks past the limit is left out, with a warning that names the limit" {
    gcc -O2 -g -Wl,--build-id "$SOURCES/nested.c" -o app
    objcopy --dump-section .debug_str=strings app
    truncate --size 8M strings
    objcopy --update-section .debug_str=strings app
    objcopy --compress-debug-sections=zstd app
    addresses app hidden | frames app >app.tps
    assert_equal "$(names --inlines app.tps 2>warnings)" hidden
    assert_contains "$(<warnings)" "limit of 1032 to 1"
}

# nested_blocks DEPTH: makes app.tps, with a frame in a function whose blocks nest that deep.
nested_blocks() {
    python -c "print('int main(void)', '{ volatile int n = 0;' * $1, '}' * $1)" >deep.c
    gcc -O0 -g -Wl,--build-id deep.c -o app
    addresses app main | frames app >app.tps
}

@test "scopes nested past the limit are left out, with a warning that names the limit" {
    nested_blocks 1000
    assert_equal "$(names --strict --inlines app.tps 2>&1)" main

    nested_blocks 1001
    objcopy --only-keep-debug app app.debug
    strip app
    assert_equal "$(names --inlines app.tps 2>warnings)" main
    assert_contains "$(<warnings)" "limit of 1000 deep"
}

@test "libdw is kept from opening a FIFO that DWARF names" {
    gcc -O2 -gdwarf-4 "$SOURCES/nested.c" -o app
    cp app twin
    dwz -m shared.debug -M "$PWD/fifo" app twin
    mkfifo fifo
    # To libdw this is the same section.
    objcopy --rename-section .gnu_debugaltlink=.zgnu_debugaltlink app
    instructions app '<hidden>' | frames app >app.tps
    timeout 30 frame-symbolize --inlines --lines app.tps -o named.tps
    assert_equal "$(record-dump --kind frame --fields name named.tps | sort -u)" hidden
}

@test "a name that its section cuts short is not read on into the next section" {
    gcc -O2 -gdwarf-4 "$SOURCES/nested.c" -o app
    objcopy --dump-section .debug_str=strings app
    python - <<'EOF'
strings = open("strings", "rb").read()
open("strings", "wb").write(strings[:strings.index(b"innermost") + len("innermo")])
EOF
    objcopy --update-section .debug_str=strings app
    instructions app '<hidden>' | frames app | frame-symbolize --inlines | chains >found
    grep -q ' < ' found
    run -1 grep innermo found
}

@test "range lists of 64-bit DWARF are read, unless their offsets are negative" {
    local split
    for split in -gsplit-dwarf ""; do
        clang -O2 -gdwarf-5 -gdwarf64 $split -ffunction-sections -c "$SOURCES/nested.c"
        clang -Wl,--build-id nested.o -o app
        assert_like_llvm app "$C_FUNCTIONS"
    done

    llvm-objcopy --dump-section .debug_rnglists=lists app
    python -c '
lists = open("lists", "r+b")
count = int.from_bytes(lists.read(20)[16:], "little")
lists.write((-1 << 44).to_bytes(8, "little", signed=True) * count)'
    llvm-objcopy --update-section .debug_rnglists=lists app
    addresses app hidden | frames app | names --inlines --lines >found
    assert_equal "$(<found)" hidden
}

@test "--inlines and --lines work alone, and add up over a saved stream" {
    gcc -O2 -g "$SOURCES/nested.c" -o app
    instructions app '<hidden>' | frames app >app.tps
    frame-symbolize --inlines --lines app.tps | chains >both

    assert_equal "$(frame-symbolize app.tps | chains | sort -u)" "hidden :0"
    assert_equal "$(frame-symbolize --lines app.tps | chains)" "$(sed 's/.* < //' both)"
    assert_equal "$(frame-symbolize --inlines app.tps | chains)" \
        "$(sed -E 's/[^ ]*:[0-9]+/:0/g' both)"
    assert_equal "$(frame-symbolize --inlines app.tps | frame-symbolize --lines | chains)" "$(<both)"
    assert_equal "$(frame-symbolize --lines app.tps | frame-symbolize --inlines | chains)" "$(<both)"
    assert_contains "$(frame-symbolize --inlines app.tps | stack-fold --root none)" \
        "hidden;middle;innermost "
}
