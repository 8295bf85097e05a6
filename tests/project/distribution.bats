#!/usr/bin/env bats
# The Debian package, the source archive and a git clone each install tools that stand alone.

load ../support/common

is_sanitized() {
    [[ -n ${SANITIZE:-} || $BUILD == */sanitize ]]
}

setup() {
    common_setup
    ! is_sanitized || skip "this makes a build of its own"
}

make_in() {
    env -u MAKEFLAGS -u BUILD make -s -j"$(nproc)" -C "$1" CFLAGS=-O0 "${@:2}"
}

# The sources are compiled once, unoptimised, from the archive. The clone is shown to hold the same
# files, and borrows those objects.
setup_file() {
    is_sanitized && return
    cd "$BATS_FILE_TMPDIR" || return
    make_in "$ROOT" dist BUILD="$PWD"
    mkdir unpacked
    tar -xf tracepipe-*.tar.gz -C unpacked --strip-components=1

    cp -r unpacked origin
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm Sources
    git clone -q "file://$PWD/origin" clone
    diff -r --exclude=.git unpacked clone

    make_in unpacked install deb PREFIX="$PWD/from archive"
    cp unpacked/build/*.deb tracepipe.deb
    dpkg-deb --extract tracepipe.deb "from package"

    mv unpacked/build clone
    find clone/build -exec touch --reference=clone {} +
    make_in clone install PREFIX="$PWD/from clone"
    rm -rf unpacked origin clone
}

# assert_same_answer FILE: each installation draws FILE, and folds it as the tested build does.
assert_same_answer() {
    local prefix
    tracepipe --quiet "$1" -o expected.folded
    [[ -s expected.folded ]]
    for prefix in archive clone package/usr; do
        rm -f out.*
        env -i PATH="$BATS_FILE_TMPDIR/from $prefix/bin" HOME="$HOME" \
            tracepipe --quiet "$1" -o out.folded -o out.html
        cmp expected.folded out.folded
        grep -q '</html>' out.html
    done
}

@test "each installation draws the sample" {
    python "$ROOT/tests/sources/art/art_sample.py" app.trace 5
    assert_same_answer app.trace
}

@test "each installation draws a real file of each source" {
    need_corpus
    assert_same_answer "$CORPUS/art/fenix-streaming.trace.gz"
    assert_same_answer "$CORPUS/perf/quipper/perf.data.callgraph-3.8"
    assert_same_answer "$CORPUS/perf/simpleperf/perf_with_jit_symbol.data"
    assert_same_answer "$CORPUS/perfetto/real/android-traced-perf.pftrace"
    assert_same_answer "$CORPUS/pprof/go-sample-cpu.pb.gz"
    assert_same_answer "$CORPUS/etm/snapshots/etmv4/juno_r1_1"
}

@test "the archive holds every file that git tracks" {
    git -C "$ROOT" ls-files >tracked || skip "this is not a git checkout"
    tar -tf "$BATS_FILE_TMPDIR"/tracepipe-*.tar.gz | cut -d/ -f2- >packed
    assert_equal "$(grep -vxFf packed tracked)" ""
}

@test "the package depends on the owner of each library that it links, and ships no header" {
    local package=$BATS_FILE_TMPDIR/tracepipe.deb tree="$BATS_FILE_TMPDIR/from package"
    objdump -p "$tree"/usr/bin/* | awk '$1 == "NEEDED" { print "*/" $2 }' | sort -u >libraries
    xargs dpkg-query --search <libraries | grep ":$(dpkg --print-architecture): " | cut -d: -f1 |
        sort -u >owners
    assert_equal "$(dpkg-deb --field "$package" Depends | grep -oP '(^|, )\K[^ ,]+' | sort)" "$(<owners)"
    assert_equal "$(dpkg-deb --field "$package" Recommends)" libdebuginfod1

    assert_equal "$(ls "$tree/usr/include")" tracepipe.mk
    [[ -f $tree/usr/share/zsh/vendor-completions/_tracepipe ]]
    assert_contains "$(man --manpath="$tree/usr/share/man" stack-fold)" /usr/share/doc/tracepipe
}
