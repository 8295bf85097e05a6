#!/usr/bin/env bats
# The README and docs/extending.md agree with the tree.

load ../support/common

@test "the README lists every tool and every page, and the manual's links lead to files" {
    local page target
    assert_equal "$(grep -oP '\| \x60\K[a-z-]+(?=\x60 \| [A-Z])' "$ROOT/README.md" | sort)" \
        "$(basename -s .c "$ROOT"/tools/*.c | sort)"
    for page in "$ROOT"/docs/*.md; do
        grep -qF "(docs/${page##*/})" "$ROOT/README.md" || echo "the README lacks $page"
    done >faults
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        while read -r target; do
            [[ -e ${page%/*}/$target ]] || echo "$page links to $target"
        done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
    done >>faults
    assert_equal "$(cat faults)" ""
}

@test "the example in docs/extending.md works, and edits no existing file" {
    cp -rp "$ROOT"/{Makefile,lib,schemas,scripts,tools} .
    python "$ROOT/tests/project/follow_page.py" "$ROOT/docs/extending.md"
    python scripts/layers/check.py 2>&1 | grep -E 'alloc|sinks/sum' >faults || true
    assert_equal "$(cat faults)" ""

    # Only the new files and the catalogue are compiled. The rest is in the library already.
    env -u MAKEFLAGS make -s BUILD=build CFLAGS=-Werror build/generated/catalog/entries.o \
        build/objects/{lib/{sources/alloc,sinks/sum}/descriptor,tools/{alloc-tokenize,total-sum}}.o
    local tool objects=(build/generated/catalog/entries.o build/objects/lib/*/*/descriptor.o)
    mkdir build/bin
    cp "$BUILD/objects/tools/tracepipe.o" build/objects/tools
    for tool in alloc-tokenize total-sum tracepipe; do
        # shellcheck disable=SC2016 # these are make's variables
        env -u MAKEFLAGS make -s BUILD=build --eval "link: build/objects/tools/$tool.o \
            ${objects[*]} $BUILD/libtracepipe.a"' ; $(LINK)' link
        mv link "build/bin/$tool"
    done
    assert_equal "$(build/bin/tracepipe app.allocs --format sum --kib)" 4
    build/bin/tracepipe app.allocs -o app.sum
    assert_equal "$(<app.sum)" 4120
    assert_equal "$(build/bin/alloc-tokenize app.allocs | stack-fold)" $'load 4096\nparse 24'
    assert_contains "$(build/bin/tracepipe --help)" "an allocation log"
    fails_with 1 "read it with alloc-tokenize" build/bin/total-sum app.allocs
}
