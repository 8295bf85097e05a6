#!/usr/bin/env bats
# The static archives need nothing installed. `make test-install` writes them before it runs this.

load ../support/common
load distribution

# unpack ARCH FOLDER
unpack() {
    local version
    version=$(tracepipe --version)
    mkdir -p "$2"
    tar -xf "$BUILD/tracepipe-${version#* }-linux-$1.tar.gz" -C "$2" --strip-components=1
}

# The root holds the archive and the test's files: no C library, shell, /proc, /dev or /tmp.
enter_empty_root() {
    launcher=("$(type -P unshare)")
    ((EUID == 0)) || launcher+=(--map-root-user)
    "${launcher[@]}" --root=/ true || skip "this user may not change the root folder"
    launcher+=(--root="$PWD/root" --wd=/recordings)
    folder=/opt/bin

    unpack "$(uname -m)" root/opt
    mkdir root/recordings
    cd root/recordings || return
}

# Each link becomes a script that starts qemu, which is given no libraries. The executable stays
# beside them, because the driver starts the tools that lie beside it.
emulate_arm64() {
    local tool
    unpack aarch64 arm64
    launcher=() folder=$PWD/arm64/bin
    cp "$folder/tracepipe" "$folder/.executable"
    for tool in "$folder"/*; do
        rm "$tool"
        printf '#!/bin/sh\nexec %q -0 %q %q "$@"\n' \
            "$(type -P qemu-aarch64)" "${tool##*/}" "$folder/.executable" >"$tool"
        chmod +x "$tool"
    done
    mkdir recordings
    cd recordings || return
}

installed() {
    env -i PATH="$folder" TMPDIR=. "${launcher[@]}" tracepipe "$@"
}

@test "in an empty root, it reads the samples, and names native and JIT code" {
    enter_empty_root
    assert_reads_samples
    assert_names_code
}

@test "in an empty root, it draws a real file of each source" {
    enter_empty_root
    assert_reads_corpus
}

@test "on arm64, it reads the samples, and names native and JIT code" {
    emulate_arm64
    assert_reads_samples
    assert_names_code
}

@test "on arm64, it draws a real file of each source" {
    emulate_arm64
    assert_reads_corpus
}

@test "each link is its tool, with a man page and completions" {
    local tool
    unpack "$(uname -m)" .
    for tool in $(basename -s .c "$ROOT"/tools/*.c); do
        assert_equal "$("bin/$tool" --help)" "$("$tool" --help)"
        [[ -s share/man/man1/$tool.1 && -s share/bash-completion/completions/$tool ]]
        [[ -s share/zsh/site-functions/_$tool ]]
    done
    assert_equal "$(find bin -type f)" bin/tracepipe
}

@test "a link of any name, from another folder, is the driver and finds the tools" {
    unpack "$(uname -m)" 'my tools'
    ln -s 'my tools/bin/tracepipe' tp
    echo 'main;work 3' >stacks.folded
    assert_equal "$(env -i PATH=/absent ./tp stacks.folded --format folded)" 'main;work 3'
}

@test "it says that it cannot use debuginfod, and still writes the profile" {
    unpack "$(uname -m)" static
    record_mixed_stack
    rm shop.so
    run -0 --separate-stderr env DEBUGINFOD_URLS="file://$PWD" \
        static/bin/tracepipe mixed.data --format folded
    assert_contains "$stderr" "a static build of tracepipe cannot load libdebuginfod"
    assert_contains "$output" "checkout;shop.so+0x"
}

@test "it has the licence of each library that the linker took code from" {
    local library package source
    unpack "$(uname -m)" .
    cd share/doc/tracepipe/licences
    grep -oP '(?<!\S)(/usr)?/lib/\S+\.a(?=\()' "$BUILD/static/tracepipe.map" | sort -u >libraries
    grep -q libdw libraries
    while read -r library; do
        package=$(dpkg-query --search "$(realpath "$library")")
        # shellcheck disable=SC2016 # dpkg-query expands it
        source=$(dpkg-query --show --showformat='${source:Package}' "${package%%: *}")
        grep -qi copyright "$source"
        grep -q "^$source=." README
    done <libraries
    [[ -s common-licenses/LGPL-2.1 && -s common-licenses/LGPL-3 ]]
}
