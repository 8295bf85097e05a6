#!/usr/bin/env bats
# make install and uninstall, and what they install: man pages, completions and the Make include.

load ../support/common

# Takes the build that is being tested as finished.
make_here() {
    env -u MAKEFLAGS make -s -C "$ROOT" --old-file=all BUILD="$BUILD" "$@"
}

setup_file() {
    export INSTALLED="$BATS_FILE_TMPDIR/it's here"
    make_here install PREFIX="$INSTALLED"
}

tool_names() {
    basename -s .c "$ROOT"/tools/*.c
}

page_of() {
    MANWIDTH=80 man --warnings=w --manpath="$INSTALLED/share/man" "$1"
}

without_spaces() {
    tr -d ' \n'
}

# assert_completes SETUP SHELL...: what a user types reaches the tool as it should.
assert_completes() {
    mkdir symbols
    touch 'my app.trace' symbols.txt
    # shellcheck disable=SC2016
    printf '%b\n' "$1" \
        'tracepipe() { local IFS=,; echo "$*" >>typed; }; stack-fold() { tracepipe "$@"; }' \
        'tracepipe --dry\t' \
        'tracepipe --weight inst\t' \
        'tracepipe --weight=inst\t' \
        'tracepipe my\t' \
        'tracepipe --r8-map=my\t' \
        'tracepipe -o my\t' \
        'tracepipe --symfs sym\t' \
        'tracepipe --title my\t' \
        'stack-fold --sig\t' \
        'stack-fold --dry\t' | HOME=$PWD python "$ROOT/tests/project/press_tab.py" "${@:2}"
    assert_equal "$(sed 's,/$,,' typed)" "--dry-run
--weight,instructions
--weight=instructions
my app.trace
--r8-map=my app.trace
-o,my app.trace
--symfs,symbols
--title,my
--signatures
--dry"
}

@test "DESTDIR stages an installation, and uninstall removes that and nothing else" {
    mkdir -p 'st age/usr/local/bin'
    touch 'st age/usr/local/bin/neighbour'
    (umask 077 && make_here install DESTDIR="$PWD/st age")
    assert_equal "$(ls 'st age/usr/local/bin')" "$( (tool_names && echo neighbour) | sort)"
    assert_equal "$(ls 'st age/usr/local/include')" tracepipe.mk
    cmp "$ROOT/docs/records.md" 'st age/usr/local/share/doc/tracepipe/docs/records.md'
    assert_equal "$(find 'st age' ! -perm -o=r)" ""
    run -1 grep -r 'st age' 'st age/usr/local/share/man'

    make_here uninstall DESTDIR="$PWD/st age" BUILD=absent
    assert_equal "$(find 'st age' -type f -o -name tracepipe)" 'st age/usr/local/bin/neighbour'
}

@test "each man page renders cleanly, holds its tool's help, and leads to pages that exist" {
    local tool
    for tool in $(tool_names); do
        page_of "$tool" >page 2>warnings
        assert_equal "$(cat warnings)" ""
        assert_equal "$(cat page <("$tool" --help) | grep '.\{81\}')" ""

        "$tool" --help | sed -E '/^(Options|Example):$/d; s/^Usage://' | tr -d ' ' >lines
        without_spaces <page >text
        assert_equal "$(awk 'NR == FNR { text = $0; next } $0 != "" && !index(text, $0)' text lines)" ""

        sed -n '/^SEE ALSO/,$p' page | grep -oP '[a-z-]+(?=\(1\))' >others
        assert_equal "$(grep -vxFf <(tool_names) others)" ""
    done
}

@test "bash completes options, choices, files and folders" {
    # shellcheck disable=SC2016
    assert_completes 'for f in "$INSTALLED"/share/bash-completion/completions/*; do . "$f"; done' \
        bash --norc --noprofile
}

@test "zsh completes options, choices, files and folders" {
    # shellcheck disable=SC2016
    assert_completes 'fpath+=("$INSTALLED/share/zsh/site-functions"); autoload compinit; compinit -uD' \
        zsh -f
}

@test "make finds the installed include, which runs the installed tools" {
    python "$ROOT/tests/sources/art/art_sample.py" app.trace 5
    echo 'include tracepipe.mk' >Makefile
    env -u MAKEFLAGS PATH="$INSTALLED/bin:/usr/bin:/bin" make -s -I "$INSTALLED/include" app.folded
    grep -q '^main;android.os.Looper.loop' app.folded
}

@test "plain make names a package that is missing, and installs nothing" {
    mkdir stubs
    printf '#!/bin/sh\ntouch "%s/installed"\n' "$PWD" | tee stubs/apt-get >stubs/sudo
    printf '#!/bin/sh\ncase "$*" in *sqlite3*) exit 1 ;; esac\nexec %s "$@"\n' \
        "$(command -v pkg-config)" >stubs/pkg-config
    chmod +x stubs/*
    run -2 env -u MAKEFLAGS PATH="$PWD/stubs:$PATH" make -s -C "$ROOT" BUILD="$PWD/build"
    assert_equal "${lines[0]}" "missing packages: libsqlite3-dev"
    [[ ! -e installed && ! -e build/objects ]]
}

@test "with no apt, make demo names the libraries that are missing" {
    mkdir commands pkgconfig
    ln -s /usr/bin/* commands
    rm commands/apt*
    ln -s "$(pkg-config --variable=pcfiledir libdw)"/*.pc pkgconfig
    rm pkgconfig/{msgpack*,sqlite3}.pc
    PATH=$PWD/commands PKG_CONFIG_LIBDIR=$PWD/pkgconfig run -2 make_here demo BUILD="$PWD/build"
    assert_equal "$(grep -v '^make' <<<"$output")" "\
there is no apt-get here, so install these with your package manager:
  the pkg-config library msgpack-c or msgpack, from Debian's libmsgpack-dev
  the pkg-config library sqlite3, from Debian's libsqlite3-dev"
    [[ ! -e build ]]
}

@test "make demo draws its sample, or the trace that it is given" {
    mkdir build
    ln -s "$BUILD/bin" build/bin
    # MAKE=true leaves out the second make, which would only build.
    run -0 make_here demo BUILD="$PWD/build" MAKE=true
    assert_contains "$output" "$PWD/build/demo.html"
    grep -q 'Synthetic sample' build/demo.html

    echo 'main;only_here 1' >"it's a b.trace"
    make_here demo BUILD="$PWD/build" MAKE=true TRACE="$PWD/it's a b.trace"
    assert_contains "$(python -m support.page build/demo.html names)" only_here
}
