#!/usr/bin/env bats
# On a system with no apt, and newer libraries than Debian's in a folder of their own, make demo builds.

load ../support/common
load distribution

# conda-forge has no inih or libiberty, so those two stay the system's.
LIBRARIES=(msgpack-c zlib libdeflate zstd liblzma-devel xxhash yajl elfutils protobuf-c libsqlite)

setup_file() {
    local commands status=0
    cd "$BATS_FILE_TMPDIR" || return
    commands=$("$ROOT/scripts/conda-tool.sh" "${LIBRARIES[@]}" 2>reason) || status=$?
    ((status != 77)) || return 0
    cat reason
    ((status == 0))
    export UPSTREAM=${commands%/bin}

    # Everything of the system's but apt and its protobuf compilers.
    mkdir commands pkgconfig
    ln -s /usr/bin/* commands
    rm -f commands/{apt*,dpkg*,protoc*}
    ln -s "$commands"/protoc{,-gen-c} commands
    cp "$(pkg-config --variable=pcfiledir inih)/inih.pc" pkgconfig

    unpack_sources sources
    PATH=$PWD/commands PKG_CONFIG_LIBDIR=$UPSTREAM/lib/pkgconfig:$UPSTREAM/share/pkgconfig:$PWD/pkgconfig \
        make_in sources demo CPPFLAGS=-Werror LDFLAGS="-Wl,-rpath,$UPSTREAM/lib"
}

setup() {
    common_setup
    [[ -n ${UPSTREAM:-} ]] || skip "$(<"$BATS_FILE_TMPDIR/reason")"
}

installed() {
    "$BATS_FILE_TMPDIR/sources/build/bin/tracepipe" "$@"
}

@test "the demo is drawn, by tools that load the newer libraries" {
    local name
    grep -q 'Synthetic sample' "$BATS_FILE_TMPDIR/sources/build/demo.html"
    ldd "$BATS_FILE_TMPDIR"/sources/build/bin/* >loaded
    for name in msgpack-c z deflate zstd lzma yajl dw elf protobuf-c sqlite3; do
        grep -qF "=> $UPSTREAM/lib/lib$name.so" loaded
    done
}

@test "they read the samples, and name native and JIT code" {
    assert_reads_samples
    assert_names_code
}

@test "they draw a real file of each source" {
    assert_reads_corpus
}
