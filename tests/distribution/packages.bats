#!/usr/bin/env bats
# The Debian package, the source archive and a git clone each install tools that stand alone.

load ../support/common
load distribution

# The sources are compiled once, unoptimised, from the archive. The clone is shown to hold the same
# files, and borrows those objects.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    unpack_sources unpacked

    cp -r unpacked origin
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm Sources
    git clone -q "file://$PWD/origin" clone
    diff -r --exclude=.git unpacked clone

    make_in unpacked install deb PREFIX="$PWD/from archive"
    cp unpacked/build/*.deb tracepipe.deb

    # The new root has no other package, so the libraries that this one depends on are the system's.
    mkdir -p "from package/var/lib/dpkg"
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/from package" --log=dpkg.log \
        --force-not-root,depends --install tracepipe.deb

    mv unpacked/build clone
    find clone/build -exec touch --reference=clone {} +
    make_in clone install PREFIX="$PWD/from clone"
    rm -rf unpacked origin clone
}

installed() {
    env -i PATH="$BATS_FILE_TMPDIR/from $prefix/bin" HOME="$HOME" tracepipe "$@"
}

for_each_installation() {
    local prefix
    for prefix in archive clone package/usr; do
        mkdir -p "$BATS_TEST_TMPDIR/$prefix"
        cd "$BATS_TEST_TMPDIR/$prefix" || return
        "$@"
    done
}

@test "each installation reads the samples, and names native and JIT code" {
    for_each_installation assert_reads_samples
    for_each_installation assert_names_code
}

@test "each installation draws a real file of each source" {
    for_each_installation assert_reads_corpus
}

@test "the version that the tools print heads the changelog" {
    assert_equal "$(prefix=archive installed --version)" \
        "tracepipe $(sed -n 's/^## //p' "$ROOT/CHANGELOG.md" | sed -n 1p)"
}

@test "the archive holds every file that git tracks" {
    git -C "$ROOT" ls-files >tracked || skip "this is not a git checkout"
    tar -tf "$BATS_FILE_TMPDIR"/tracepipe-*.tar.gz | cut -d/ -f2- >packed
    assert_equal "$(grep -vxFf packed tracked)" ""
}

@test "the package depends on the owner of each library that it links, and ships no header" {
    local package=$BATS_FILE_TMPDIR/tracepipe.deb tree=$PWD/tree
    dpkg-deb --extract "$package" "$tree"
    objdump -p "$tree"/usr/bin/* | awk '$1 == "NEEDED" { print "*/" $2 }' | sort -u >libraries
    xargs dpkg-query --search <libraries | grep ":$(dpkg --print-architecture): " | cut -d: -f1 |
        sort -u >owners
    assert_equal "$(dpkg-deb --field "$package" Depends | grep -oP '(^|, )\K[^ ,]+' | sort)" "$(<owners)"
    assert_equal "$(dpkg-deb --field "$package" Recommends)" libdebuginfod1

    assert_equal "$(ls "$tree/usr/include")" tracepipe.mk
    [[ -f $tree/usr/share/zsh/vendor-completions/_tracepipe ]]
    assert_contains "$(man --manpath="$tree/usr/share/man" stack-fold)" /usr/share/doc/tracepipe
}
