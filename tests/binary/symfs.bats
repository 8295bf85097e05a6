#!/usr/bin/env bats
# What --symfs supplies for a mapping that has no build id, and whose binary is missing.

load ../support/common
load helpers

# recorded_as NAME: builds ./app, and makes app.tps with a local and an exported function of it.
recorded_as() {
    gcc -O2 -g -rdynamic "$SOURCES/nested.c" -o app
    addresses app hidden exported | frames app --name "$1" --build-id "" >app.tps
}

@test "the first folder's debug file wins, even if a later one has more in it" {
    recorded_as /missing/app
    mkdir first second
    objcopy --only-keep-debug --remove-section='.debug_*' app first/app.debug
    objcopy --redefine-sym hidden=other_build app renamed
    objcopy --only-keep-debug renamed second/app.debug
    assert_equal "$(names --quiet --symfs first --symfs second app.tps)" "$(lines hidden exported)"
}

@test "a stripped library from an unpacked APK gives its dynamic symbols" {
    recorded_as "/missing/base.apk!/lib/x86_64/libapp.so"
    mkdir -p unpacked/lib/x86_64
    strip app -o unpacked/lib/x86_64/libapp.so
    assert_equal "$(names --quiet --symfs unpacked app.tps)" "$(lines "" exported)"
}
