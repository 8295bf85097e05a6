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

@test "the example in docs/extending.md fits the tree, and compiles" {
    cp -r "$ROOT"/{Makefile,lib,schemas,scripts} .
    mkdir tests
    cp "$ROOT"/tests/faults.* tests
    python "$ROOT/tests/project/follow_page.py" "$ROOT/docs/extending.md"
    scripts/layers.sh
    env -u MAKEFLAGS make -s BUILD=build CFLAGS=-Werror \
        build/objects/{lib/{alloc/tokenize,driver/routes,stream/format},tools/alloc-{sizes,tokenize}}.o
}
