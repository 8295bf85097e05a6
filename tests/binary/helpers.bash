# Helpers for the tests of frame-symbolize.

export SOURCES=$ROOT/tests/binary

# The user's build-id cache and symbol servers must play no part.
setup() {
    common_setup
    export HOME=$BATS_TEST_TMPDIR/home
    unset DEBUGINFOD_URLS
}

# frames BINARY [OPTION...]: a stream with a frame for each address on stdin.
frames() {
    python "$ROOT/tests/support/frames.py" "$@" | record-load
}

# names [OPTION...]: the name that each frame of the stream on stdin gets.
names() {
    frame-symbolize "$@" | record-dump --kind frame --fields name
}

# addresses BINARY FUNCTION...: where nm says that each starts.
addresses() {
    local binary=$1 function
    shift
    for function; do
        llvm-nm "$binary" | awk -v name="$function" '$3 == name { print $1 }'
    done
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# id_path BINARY: .build-id/ab/cdef...
id_path() {
    build_id "$1" | sed 's|^..|.build-id/&/|'
}

# put FILE PATH
put() {
    install -D "$1" "$2"
}

# lines WORD...
lines() {
    printf '%s\n' "$@"
}
