# What the tests of each way to install share. A file defines `installed ARGUMENT...`, which runs the
# driver that it installed, in the current folder.

# Takes the build that is being tested as finished.
make_here() {
    env -u MAKEFLAGS make -s -C "$ROOT" --old-file=all BUILD="$BUILD" "$@"
}

# unpack_sources FOLDER: the source archive is left in the current folder.
unpack_sources() {
    make_here dist BUILD="$PWD"
    mkdir "$1"
    tar -xf tracepipe-*.tar.gz -C "$1" --strip-components=1
}

# make_in FOLDER ARGUMENT...: unoptimised, which takes a fraction of the time.
make_in() {
    env -u MAKEFLAGS -u BUILD make -s -j"$(nproc)" -C "$1" CFLAGS=-O0 "${@:2}"
}

# assert_same_answer FILE [OPTION...]: the installation draws FILE, and folds it as the tested build
# does. Both look for binaries in the current folder alone, so that this machine's make no difference.
assert_same_answer() {
    local name=${1##*/} options=(--quiet --symfs . "${@:2}")
    [[ -e $name ]] || cp -rp "$1" .
    rm -f out.*
    tracepipe "${options[@]}" "$name" -o expected.folded
    [[ -s expected.folded ]]
    installed "${options[@]}" "$name" -o out.folded -o out.html
    cmp expected.folded out.folded
    grep -q '</html>' out.html
}

# The samples that need no corpus. Between them, the outputs use the libraries that write.
assert_reads_samples() {
    python "$ROOT/tests/sources/art/art_sample.py" app.trace 5
    zstd -q app.trace
    assert_same_answer app.trace.zst
    installed app.trace -o app.db -o app.pb.gz -o app.pftrace
    assert_equal "$(sqlite3 app.db 'pragma integrity_check')" ok
    assert_same_answer app.pb.gz
    assert_same_answer app.pftrace
    assert_same_answer "$ROOT/tests/sources/perf_script/chains.txt"
    assert_same_answer "$ROOT/tests/sources/systrace/atrace.txt"
    echo 'main;work 3' >stacks.folded
    assert_same_answer stacks.folded
}

# Writes mixed.data, whose one sample is in C++ with compressed DWARF, called from JIT code.
record_mixed_stack() {
    cat >shop.cc <<'END'
static inline int square(int n) { return n * n; }
namespace shop { int total(int n) { return square(n); } }
END
    g++ -O2 -g -gz -fcf-protection=none -shared -fPIC -Wl,--build-id shop.cc -o shop.so
    python "$ROOT/tests/distribution/mixed_recording.py" shop.so \
        "$(nm shop.so | awk '/shop5total/ { print $1 }')"
}

assert_names_code() {
    record_mixed_stack
    assert_equal "$(installed --strict --inlines --symfs . mixed.data --format folded)" \
        'app;checkout;shop::total(int);square 1'
}

assert_reads_corpus() {
    need_corpus
    assert_same_answer "$CORPUS/art/fenix-streaming.trace.gz"
    assert_same_answer "$CORPUS/perf/quipper/perf.data.callgraph-3.8"
    assert_same_answer "$CORPUS/perf/simpleperf/perf_with_jit_symbol.data"
    assert_same_answer "$CORPUS/perfetto/real/android-traced-perf.pftrace"
    assert_same_answer "$CORPUS/pprof/go-sample-cpu.pb.gz"
    assert_same_answer "$CORPUS/etm/snapshots/etmv4/juno_r1_1"
    assert_same_answer "$CORPUS/timelines/chrome116-devtools.json.zst"
}
